"""The face paper's formulas for keeping distances, beside a simulation."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from reguise.arrays import Array
from reguise.lab.choices import Setup
from reguise.lab.data.seeds import seeded_normals
from reguise.lab.experiments import formulas
from reguise.lab.output.results import Axis, Chart, Result, Scale, Series, Share, Style
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, in_parallel
from reguise.plurals import counted

M_AXIS = Axis("M, dimensions after projection")
CHANCE = Axis("Probability", percent=True, limits=(-0.02, 1.02))
SWEPT_ERRORS = (0.1, 0.2, 0.3, 0.5)
SWEPT_POINTS = (10, 100, 1000, 10_000)


def simulated_on(setup: Setup, what: str) -> str:
    return f"Simulated on {what} under {counted(setup.keys, 'key')}, seed {setup.seed}."


def beside_simulation(label: str, fine: Array, formula: Array, coarse: Array, simulated: Array) -> list[Series]:
    return [Series(label, fine, formula, Style.CURVE, 0), Series("Simulation", coarse, simulated, Style.POINTS, 1)]


def distances(setup: Setup, progress: Progress) -> Result:
    m, epsilon, points = setup.m, setup.epsilon, setup.points
    needed, achlioptas = formulas.lemma_m(epsilon, points), formulas.achlioptas_m(epsilon, points)
    grid = np.unique([*np.geomspace(1, achlioptas, 9).round(), *np.linspace(1, achlioptas, 25).round(), m]).astype(int)

    def kept(key: int) -> Array:
        """At each M, the share of distances that are kept. The points are axes, so their images are R's rows."""
        rows = seeded_normals((points, grid[-1]), setup.seed, key)
        gram, counts = np.zeros((points, points)), []
        for start, end in zip([0, *grid], grid, strict=False):
            gram += rows[:, start:end] @ rows[:, start:end].T
            # Half of each squared distance should be `end`. A point's distance to itself is never counted as kept.
            halves = gram.diagonal() / 2
            counts.append(np.count_nonzero(np.abs(halves[:, None] + (halves - end) - gram) <= epsilon * end))
        return np.array(counts) / (points * (points - 1))

    runs = np.array(in_parallel(kept, range(setup.keys), progress))
    pair, every = runs.mean(axis=0), np.mean(runs == 1, axis=0)
    pair_formula, every_formula = 1 - formulas.pair_distorted(grid, epsilon), formulas.all_kept(grid, epsilon, points)
    fine, here = np.unique(np.geomspace(1, grid[-1], 400).round()), grid.tolist().index(m)
    counts = np.unique(np.geomspace(2, 100_000, 40).astype(int)).tolist()
    bounds = [
        Series(label, counts, [rule(epsilon, count) for count in counts], Style.CURVE, colour)
        for label, rule, colour in (("Achlioptas", formulas.achlioptas_m, 2), ("Lemma 3.6", formulas.lemma_m, 0))
    ]
    first = Series("Simulation", [points], grid[every >= 1 - 1 / points][:1].tolist() or [math.nan], Style.POINTS, 1)
    one = beside_simulation("Equation 6", fine, 1 - formulas.pair_distorted(fine, epsilon), grid, pair)
    many = beside_simulation("Lemma 3.6", fine, formulas.all_kept(fine, epsilon, points), grid, every)
    return Result(
        f"At M = {m}, one squared distance is kept within ±{100 * epsilon:g}% with probability "
        f"{percent(pair_formula[here])} (simulated: {percent(pair[here])}). To keep all distances between {points} "
        f"points with probability {percent(1 - 1 / points)}, lemma 3.6 needs M = {needed:,} "
        f"and Achlioptas's bound {achlioptas:,}.",
        "Equation 6 is exact, so the simulation should lie on it. Lemma 3.6 adds up every pair's chance of failing, "
        "so it is a lower bound and the simulation lies on or above it. Neither depends on N, and the M that is "
        "needed grows only with the logarithm of the number of points.",
        simulated_on(setup, f"{points} equidistant points"),
        [
            Chart("One distance is kept", M_AXIS, CHANCE, one, (m, f"M = {m}")),
            Chart(f"All distances between {points} points are kept", M_AXIS, CHANCE, many, (m, f"M = {m}")),
            *_sweeps(epsilon, points),
            Chart(
                "The M that is needed (figure 2d)",
                Axis("n, points", Scale.LOG),
                Axis("M", limits=(0, None)),
                [*bounds, first],
            ),
        ],
        ("M", "One kept, equation 6", "One kept, simulated", "All kept, lemma 3.6", "All kept, simulated"),
        [
            (size, *map(Share, shares))
            for size, *shares in zip(grid.tolist(), pair_formula, pair, every_formula, every, strict=True)
        ],
    )


def _sweeps(epsilon: float, points: int) -> list[Chart]:
    """Figures 2a to 2c, around the chosen error and number of points."""
    errors, counts = sorted({*SWEPT_ERRORS, epsilon}), sorted({*SWEPT_POINTS, points})

    def chart(title: str, most: int, curves: Mapping[str, Callable[[Array], Array]]) -> Chart:
        sizes = np.unique(np.linspace(1, most, 300).round())
        lines = [Series(name, sizes, curve(sizes), Style.CURVE, at) for at, (name, curve) in enumerate(curves.items())]
        return Chart(title, M_AXIS, CHANCE, lines)

    def one_kept(sizes: Array, error: float) -> Array:
        return 1 - formulas.pair_distorted(sizes, error)

    def all_kept(error: float, count: int) -> Callable[[Array], Array]:
        return partial(formulas.all_kept, epsilon=error, points=count)

    return [
        chart("One distance, by ε (figure 2a)", 1000, {f"ε = {e:g}": partial(one_kept, error=e) for e in errors}),
        chart(
            f"All of {points} points, by ε (figure 2b)",
            formulas.achlioptas_m(errors[0], points),
            {f"ε = {e:g}": all_kept(e, points) for e in errors},
        ),
        chart(
            f"All points at ε = {epsilon:g}, by n (figure 2c)",
            formulas.lemma_m(epsilon, counts[-1]),
            {f"n = {count:,}": all_kept(epsilon, count) for count in counts},
        ),
    ]
