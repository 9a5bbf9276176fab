"""The face paper's formulas, each beside a simulation that draws its matrices as the product does."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array, unit
from reguise.errors import UsageError
from reguise.lab import formulas
from reguise.lab.catalogue import Setup
from reguise.lab.progress import Progress, in_parallel, tracked
from reguise.lab.results import Axis, Chart, Result, Scale, Series, Share, Style, bins_for, histogram
from reguise.lab.seeds import seeded_normals
from reguise.lab.wording import percent
from reguise.plurals import counted

M_AXIS = Axis("M, dimensions after projection")
CHANCE = Axis("Probability", percent=True, limits=(-0.02, 1.02))
BATCH = 10_000


def _method(setup: Setup, what: str) -> str:
    return f"Simulated on {what} under {counted(setup.keys, 'key')}, seed {setup.seed}."


def _beside(label: str, fine: Array, formula: Array, coarse: Array, simulated: Array) -> list[Series]:
    return [Series(label, fine, formula, Style.CURVE, 0), Series("Simulation", coarse, simulated, Style.POINTS, 1)]


def distances(setup: Setup, progress: Progress) -> Result:
    m, epsilon, points = setup.m, setup.epsilon, setup.points
    needed, achlioptas = formulas.lemma_m(epsilon, points), formulas.achlioptas_m(epsilon, points)
    grid = np.unique([*np.geomspace(1, achlioptas, 9).round(), *np.linspace(1, achlioptas, 25).round(), m]).astype(int)
    upper = np.triu_indices(points, 1)

    def kept(key: int) -> Array:
        """At each M, the share of distances that are kept. The points are axes, so their images are R's rows."""
        rows, gram, shares = seeded_normals((points, grid[-1]), setup.seed, key), np.zeros((points, points)), []
        for start, end in zip([0, *grid], grid, strict=False):
            gram += rows[:, start:end] @ rows[:, start:end].T
            ratios = (gram.diagonal()[upper[0]] + gram.diagonal()[upper[1]] - 2 * gram[upper]) / (2 * end)
            shares.append(np.mean(np.abs(ratios - 1) <= epsilon))
        return np.array(shares)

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
    one = _beside("Equation 6", fine, 1 - formulas.pair_distorted(fine, epsilon), grid, pair)
    many = _beside("Lemma 3.6", fine, formulas.all_kept(fine, epsilon, points), grid, every)
    return Result(
        f"At M = {m}, one squared distance is kept within ±{100 * epsilon:g}% with probability "
        f"{percent(pair_formula[here])} (simulated: {percent(pair[here])}). To keep all distances between {points} "
        f"points with probability {percent(1 - 1 / points)}, lemma 3.6 needs M = {needed:,} "
        f"and Achlioptas's bound {achlioptas:,}.",
        "Equation 6 is exact, so the simulation should lie on it. Lemma 3.6 adds up every pair's chance of failing, "
        "so it is a lower bound and the simulation lies on or above it. Neither depends on N, and the M that is "
        "needed grows only with the logarithm of the number of points.",
        _method(setup, f"{points} equidistant points"),
        [
            Chart("One distance is kept", M_AXIS, CHANCE, one, (m, f"M = {m}")),
            Chart(f"All distances between {points} points are kept", M_AXIS, CHANCE, many, (m, f"M = {m}")),
            Chart("The M that is needed", Axis("n, points", Scale.LOG), Axis("M", limits=(0, None)), [*bounds, first]),
        ],
        ("M", "One kept, equation 6", "One kept, simulated", "All kept, lemma 3.6", "All kept, simulated"),
        [
            (size, *map(Share, shares))
            for size, *shares in zip(grid.tolist(), pair_formula, pair, every_formula, every, strict=True)
        ],
    )


@dataclass(frozen=True)
class _Rule:
    """A formula for the chance of a match, given M and the length."""

    name: str
    chance: Callable[[ArrayLike, ArrayLike], Array]
    style: Style
    colour: int

    def series(self, x: ArrayLike, m: ArrayLike, length: ArrayLike) -> Series:
        return Series(self.name, x, self.chance(m, length), self.style, self.colour)


def change_bound(setup: Setup, progress: Progress) -> Result:
    m, length = setup.m, setup.length
    lengths = np.unique([*np.geomspace(0.4, 10, 15).round(2), length])
    sizes = np.unique([1, 2, 3, 5, 7, 10, 15, 20, m])
    by_length, by_size = np.zeros(len(lengths)), np.zeros(len(sizes))
    for start in tracked(range(0, setup.keys, BATCH), progress):
        # The vector lies along an axis, so each of its two templates is a row of that key's matrix.
        old, new = seeded_normals((2, min(BATCH, setup.keys - start), sizes[-1]), setup.seed, start)
        gaps = np.sqrt(np.cumsum((old - new) ** 2, axis=1) / np.arange(1, sizes[-1] + 1))
        by_length += np.sum(gaps[:, m - 1, None] * lengths <= 1, axis=0) / setup.keys
        by_size += np.sum(gaps[:, sizes - 1] * length <= 1, axis=0) / setup.keys
    rules = (
        _Rule("Equation 11", formulas.false_accept_bound, Style.CURVE, 0),
        _Rule("Equation 12", formulas.shell_bound, Style.REFERENCE, 3),
        _Rule("Exact", formulas.false_accept, Style.CURVE, 2),
    )
    chance = Axis("Chance of a match", Scale.LOG, limits=(1e-10, 2))
    fine_lengths, fine_sizes = np.geomspace(lengths[0], lengths[-1], 200), np.arange(1, sizes[-1] + 1)
    along_length = [rule.series(fine_lengths, m, fine_lengths) for rule in rules]
    along_size = [rule.series(fine_sizes, fine_sizes, length) for rule in rules]
    bound, _, exact = (float(rule.chance(m, length)) for rule in rules)
    return Result(
        f"At M = {m}, with a template {length:g} thresholds long, the old template matches under a new key with "
        f"probability at most {percent(bound)} by equation 11. The exact value is {percent(exact)}, and the "
        f"simulation gave {percent(by_length[lengths == length][0])}.",
        "A new key turns a template to a random direction, so the longer it is, the further it lands from the old "
        "one. Translation makes it as long as you like, and every curve falls to zero (equation 13). Equation 12 "
        "drops the first term of equation 11 and can lie below the exact value, so it shows the trend and is no "
        "bound. A simulated point is missing where no template matched.",
        f"Simulated on one vector under {counted(setup.keys, 'pair')} of keys, seed {setup.seed}.",
        [
            Chart(
                f"Translation lengthens the template (M = {m})",
                Axis("Template's length ÷ threshold", Scale.LOG),
                chance,
                [*along_length, Series("Simulation", lengths, by_length, Style.POINTS, 1)],
                (length, f"Length {length:g}"),
            ),
            Chart(
                f"More dimensions help too (length {length:g})",
                M_AXIS,
                chance,
                [*along_size, Series("Simulation", sizes, by_size, Style.POINTS, 1)],
                (m, f"M = {m}"),
            ),
        ],
        ("M", "Length", *(rule.name for rule in rules), "Simulated"),
        [
            (int(size), float(long), *(Share(rule.chance(size, long)) for rule in rules), Share(share))
            for size, long, share in [*np.broadcast(m, lengths, by_length), *np.broadcast(sizes, length, by_size)]
        ],
    )


def estimate(vector: Array, m: int, seed: int, key: int) -> Array:
    """The paper's (N/M) R R' z for a unit vector, without the N x M matrix.

    R splits into its part along z, which is the template x, and an independent rest, which turns x into normal noise.
    """
    draws = seeded_normals((m + len(vector),), seed, key) / math.sqrt(m)
    squared, noise = float(draws[:m] @ draws[:m]), draws[m:]
    rebuilt: Array = squared * vector + math.sqrt(squared) * (noise - (noise @ vector) * vector)
    return rebuilt


def privacy(setup: Setup, progress: Progress) -> Result:
    n, m, tau = setup.n, setup.m, setup.tau
    if m > n:
        raise UsageError(f"M must be at most N = {n}; got {m}.")
    vector = unit(seeded_normals((n,), setup.seed))
    errors = (estimate(vector, m, setup.seed, key) - vector for key in tracked(range(setup.keys), progress))
    first, squared = np.array([(error[0], error @ error) for error in errors]).T
    variance, edges = formulas.element_variance(m, vector[0]), bins_for(first)
    fine = np.linspace(-4, 4, 200) * math.sqrt(variance)
    normal = np.exp(-(fine**2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)
    taus = np.unique([*np.linspace(0.9 * squared.min(), 1.05 * squared.max(), 20), tau])
    fine_taus, simulated = np.linspace(taus[0], taus[-1], 300), np.mean(squared[:, None] > taus, axis=0)
    formula, exact = formulas.privacy_kept(n, m, taus), formulas.privacy_exact(n, m, taus)
    here = taus.tolist().index(tau)
    beside = _beside("Equation 16", fine_taus, formulas.privacy_kept(n, m, fine_taus), taus, simulated)
    beside.insert(1, Series("Exact", fine_taus, formulas.privacy_exact(n, m, fine_taus), Style.CURVE, 2))
    leaks = formulas.leaks_to_recover(n, m)
    return Result(
        f"The squared error is above τ = {tau:g} with probability {percent(formula[here])} by equation 16, but "
        f"exactly {percent(exact[here])} (simulated: {percent(simulated[here])}). One element's error has variance "
        f"{variance:.3g} by equation 15 (simulated: {np.mean(first**2):.3g}). "
        f"Exact recovery takes ceil({n:,} / {m:,}) = "
        f"{counted(leaks, 'template')} with keys{'; the paper prints 85' if (n, m) == (17_154, 200) else ''}.",
        "The vector has length 1, so its squared error is about N/M. Equations 14 and 15 are exact. Equation 16 "
        "treats the elements' errors as independent, but they all scale with the template's length, so the exact "
        "curve is wider. This is one poor estimate, not the best: Known matrix shows what a thief really gets.",
        _method(setup, "one random vector"),
        [
            Chart(
                "The error in one element",
                Axis("Estimate minus true value"),
                Axis("Density"),
                [Series("Equations 14 and 15", fine, normal, Style.CURVE, 0), histogram("Simulation", first, edges, 1)],
            ),
            Chart(
                "The whole estimate is further off than τ",
                Axis("τ, squared error"),
                CHANCE,
                beside,
                (tau, f"τ = {tau:g}"),
            ),
        ],
        ("Tau", "Private, equation 16", "Private, exact", "Private, simulated"),
        [(float(at), *map(Share, shares)) for at, *shares in zip(taus, formula, exact, simulated, strict=True)],
    )
