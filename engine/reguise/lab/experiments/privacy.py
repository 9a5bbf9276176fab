"""The face paper's formulas for what a template and its key give away, beside simulations."""

import math

import numpy as np

from reguise.arrays import Array, unit
from reguise.errors import Cause, UsageError
from reguise.lab.choices import Setup
from reguise.lab.data.seeds import seeded_normals
from reguise.lab.experiments import formulas
from reguise.lab.experiments.distances import CHANCE, M_AXIS, simulated_on
from reguise.lab.output.results import (
    Axis,
    Cell,
    Chart,
    Result,
    Scale,
    Series,
    Share,
    Style,
    bins_for,
    histogram,
    normal_density,
)
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, tracked
from reguise.lab.schemes.paper import TRANSLATION
from reguise.plurals import counted

M_ABOVE_N = Cause("m-above-n", "M must be at most N = {n}; got {m}.")

SECRET_LENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, TRANSLATION)
SECRET_KEYS = 20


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
        raise UsageError(M_ABOVE_N(n=n, m=m))
    vector = unit(seeded_normals((n,), setup.seed))
    # R looks the same from every direction, so the first element needs only the plane of the vector and that axis.
    in_plane = np.array([vector[0], np.linalg.norm(vector[1:])])
    first = np.array([estimate(in_plane, m, setup.seed, key)[0] for key in tracked(range(setup.keys), progress)])
    first -= vector[0]
    variance = formulas.element_variance(m, vector[0])
    fine = np.linspace(-4, 4, 200) * math.sqrt(variance)
    element = [
        Series("Equations 14 and 15", fine, normal_density(fine, 0, math.sqrt(variance)), Style.CURVE, 0),
        histogram("Simulation", first, bins_for(first), 1),
    ]
    trade_off, rows = _trade_off(setup)
    leaks = formulas.leaks_to_recover(n, m)
    error, with_secret = formulas.squared_error(n, m, (0, TRANSLATION))
    return Result(
        f"The squared error is above τ = {tau:g} with probability {percent(float(formulas.privacy_kept(n, m, tau)))} "
        f"by equation 16 (exactly: {percent(float(formulas.privacy_exact(n, m, tau)))}). Its mean is {error:,.1f}, "
        f"or {with_secret:,.0f} while the paper's d is secret. One element's error has variance {variance:.3g} by "
        f"equation 15 (simulated: {np.mean(first**2):.3g}). Exact recovery takes ceil({n:,} / {m:,}) = "
        f"{counted(leaks, 'template')} with keys{'; the paper prints 85' if (n, m) == (17_154, 200) else ''}.",
        "The vector has length 1, so no two pictures are further apart than τ = 4, and the squared error is about "
        "N/M. Equation 16 falls near M = N/τ. It takes the elements' errors as independent, so it falls a little too "
        "steeply there, and is right everywhere else. A secret d multiplies the error by about its squared length; a "
        "known one adds nothing. This is one poor estimate, not the best: Known matrix shows what a thief really gets.",
        simulated_on(setup, "one random vector"),
        [
            Chart("The error in one element (figure 4)", Axis("Estimate minus true value"), Axis("Density"), element),
            trade_off,
            _secret_translation(vector, setup),
        ],
        ("M", "Private, equation 16", "Private, exact", "Private, simulated"),
        rows,
    )


def _trade_off(setup: Setup) -> tuple[Chart, list[tuple[Cell, ...]]]:
    """Around the M at which privacy is lost, and at the one chosen."""
    n, tau, random = setup.n, setup.tau, np.random.default_rng(setup.seed)
    middle = min(n, n / tau)
    reach = min(0.95, 7 / math.sqrt(middle)) * middle
    around = np.unique(np.linspace(middle - reach, middle + reach, 21).round().clip(1, n)).astype(int).tolist()
    rows = {}
    for m in sorted({*around, setup.m}):
        # The two parts of R in `estimate`, by their squared lengths alone.
        along, across = random.chisquare(m, setup.keys) / m, random.chisquare(n - 1, setup.keys) / m
        simulated = np.mean((along - 1) ** 2 + along * across > tau)
        rows[m] = (formulas.privacy_kept(n, m, tau), formulas.privacy_exact(n, m, tau), simulated)
    formula, exact, points = np.transpose([rows[m] for m in around])
    series = [
        Series("Equation 16", around, formula, Style.CURVE, 0),
        Series("Exact", around, exact, Style.CURVE, 2),
        Series("Simulation", around, points, Style.POINTS, 1),
    ]
    chart = Chart(f"Where privacy is lost, at τ = {tau:g}", M_AXIS, CHANCE, series)
    return chart, [(m, *map(Share, shares)) for m, shares in rows.items()]


def _secret_translation(vector: Array, setup: Setup) -> Chart:
    """The thief can only estimate z + d."""
    direction, simulated = unit(seeded_normals(vector.shape, setup.seed, "d")), []
    for length in SECRET_LENGTHS:
        moved = vector + length * direction
        guesses = (
            np.linalg.norm(moved) * estimate(unit(moved), setup.m, setup.seed, key) for key in range(SECRET_KEYS)
        )
        simulated.append(np.mean([np.sum((guess - vector) ** 2) for guess in guesses]))
    fine = np.geomspace(SECRET_LENGTHS[0], SECRET_LENGTHS[-1], 100)
    series = [
        Series("d is secret", fine, formulas.squared_error(setup.n, setup.m, fine), Style.CURVE, 0),
        Series("d is known", fine, formulas.squared_error(setup.n, setup.m, 0 * fine), Style.REFERENCE, 2),
        Series("Simulation", SECRET_LENGTHS, simulated, Style.POINTS, 1),
    ]
    x, y = Axis("Length of d ÷ length of z", Scale.LOG), Axis("The thief's squared error", Scale.LOG)
    return Chart("The privacy that a secret d adds", x, y, series)
