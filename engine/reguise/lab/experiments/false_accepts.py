"""The face paper's formulas for an old template's chance of matching under a new key, beside simulations."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array
from reguise.lab.choices import Setup
from reguise.lab.data.seeds import seeded_normals
from reguise.lab.experiments import formulas
from reguise.lab.experiments.distances import M_AXIS, beside_simulation, simulated_on
from reguise.lab.output.results import Axis, Chart, Result, Scale, Series, Share, Style
from reguise.lab.output.wording import percent
from reguise.lab.progress import Progress, tracked
from reguise.plurals import counted

BATCH = 10_000
DOTS = 150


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
        "bound. A simulated point is missing where no template matched. In figure 3, at M = 2, equations 8 and 9 are "
        "the green disc's share of the blue region.",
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
            _geometry("A template shorter than t (figure 3)", 0.7, setup.seed),
            _geometry("A template longer than t (figure 3)", max(length, 2.0), setup.seed),
        ],
        ("M", "Length", *(rule.name for rule in rules), "Simulated"),
        [
            (int(size), float(long), *(Share(rule.chance(size, long)) for rule in rules), Share(share))
            for size, long, share in [*np.broadcast(m, lengths, by_length), *np.broadcast(sizes, length, by_size)]
        ],
    )


def _geometry(title: str, length: float, seed: int) -> Chart:
    """Figure 3, in units of the threshold t. A new key turns the same vector to any direction, at about its length."""
    turn = np.exp(2j * np.pi * np.linspace(0, 1, 120))
    shell, disc = np.append((length + 1) * turn, max(length - 1, 0) * turn[::-1]), length + turn
    old = length / math.sqrt(2) * seeded_normals((2, DOTS), seed, "geometry")
    reach = 1.1 * (length + 1)
    series = [
        Series("Lengths within t of its own", shell.real, shell.imag, Style.AREA, 0),
        Series("Matches", disc.real, disc.imag, Style.AREA, 2),
        Series("Under other keys", old[0], old[1], Style.DOTS),
        Series("The template", [length], [0], Style.POINTS, 1),
    ]
    return Chart(
        title, Axis("x₁ ÷ t", limits=(-reach, reach)), Axis("x₂ ÷ t", limits=(-reach, reach)), series, square=True
    )


def biohash_bound(setup: Setup, progress: Progress) -> Result:
    m, share = setup.m, setup.differing
    allowed, sizes = math.floor(share * m + 1e-9), np.unique([10, 20, 50, 100, 150, 200, 300, 400, m])
    bits = np.unique([*np.linspace(0.2 * m, 0.6 * m, 17).astype(int), allowed])
    by_bits, by_size = np.zeros(len(bits)), np.zeros(len(sizes))
    for start in tracked(range(0, setup.keys, BATCH // 10), progress):
        # The vector lies along an axis, so each of its two codes is the signs of a row of that key's matrix.
        old, new = seeded_normals((2, min(BATCH // 10, setup.keys - start), sizes[-1]), setup.seed, start) >= 0
        differing = np.cumsum(old != new, axis=1)
        by_bits += np.sum(differing[:, m - 1, None] <= bits, axis=0) / setup.keys
        by_size += np.sum(differing[:, sizes - 1] <= share * sizes + 1e-9, axis=0) / setup.keys
    every, chance = np.arange(bits[0], bits[-1] + 1), Axis("Chance of a match", Scale.LOG, limits=(1e-8, 2))
    along_bits = beside_simulation("Formula", every, formulas.biohash_false_accept(m, every), bits, by_bits)
    along_size = beside_simulation(
        "Formula", sizes, formulas.biohash_false_accept(sizes, share * sizes), sizes, by_size
    )
    cases = [*np.broadcast(m, bits, by_bits), *np.broadcast(sizes, np.floor(share * sizes + 1e-9), by_size)]
    return Result(
        f"With M = {m} bits, of which t = {allowed} may differ, the old code matches under a new key with probability "
        f"{percent(float(formulas.biohash_false_accept(m, allowed)))} "
        f"(simulated: {percent(by_bits[bits == allowed][0])}).",
        "Under a new key each bit is a coin toss, so the chance is the sum of C(M, i) / 2^M for i up to t. The "
        "threshold t must be loose enough to accept a person's own captures, so how well BioHashing cancels a code "
        "depends on the features, and no translation can help. A simulated point is missing where no code matched.",
        simulated_on(setup, "one vector"),
        [
            Chart(
                f"A looser threshold (M = {m})",
                Axis("t, bits that may differ"),
                chance,
                along_bits,
                (allowed, f"t = {allowed}"),
            ),
            Chart(f"More bits (t = {share:g} M)", M_AXIS, chance, along_size, (m, f"M = {m}")),
        ],
        ("M", "t", "Formula", "Simulated"),
        [(int(size), int(t), Share(formulas.biohash_false_accept(size, t)), Share(found)) for size, t, found in cases],
    )
