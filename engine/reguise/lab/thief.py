"""What a thief can work out from stolen templates and keys: the face paper's section III-D, on our own templates.

What the thief is after is a matrix with a row for each vector of the template: a face's features, or how far each
of a speaker's Gaussians lies from the public background model. Arrays with one more axis hold one for each victim.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from reguise.arrays import Array, unit
from reguise.face import pixels
from reguise.lab.variants import Keyed, Projecting, width_of
from reguise.protection.normalised_prp import NormalisedMatcher
from reguise.protection.translated_rp import TranslatedRP

SHRINKAGE = 0.3
"""How much of a thief's few examples is put down to chance, as a share of their mean variance."""
BLOCK = 3
"""The side, in pixels, of the blocks that `Coarse` averages."""


class Thief:
    def __init__(self, scheme: Projecting) -> None:
        self.scheme = scheme
        self._plain = scheme.unprotected()
        self._centre = np.zeros((1, scheme.n)) if isinstance(scheme, TranslatedRP) else scheme.background.means
        # Translated RP scales a projected vector to length 1, and this is about the length that it had.
        shortened = isinstance(scheme, TranslatedRP) and scheme.orthonormal
        self._scale = math.sqrt(scheme.m / width_of(scheme)) if shortened else 1.0

    def prize(self, features: Array) -> Array:
        """What a perfect attack would give."""
        return self._plain.protect(features) - self._centre

    def read(self, matcher: Keyed, templates: Array) -> Array:
        """Take off the layers with whatever key the matcher has, which leaves R'x if it is the right one."""
        return self._scale * (matcher.layers.reveal(templates) - self._centre @ projection_of(matcher))

    def scores(self, rebuilt: Array, probes: Sequence[Array]) -> Array:
        """What an unprotected matcher makes of the rebuilt features beside the victim's own files.

        They are first scaled as an enrolment's are, or a short guess would lie close to everyone.
        """
        stolen = unit(rebuilt) if isinstance(self.scheme, TranslatedRP) else self._centre + rebuilt
        if isinstance(self._plain, NormalisedMatcher):
            stolen = self._plain.normalised(stolen)
        scores: Array = self._plain.scores([stolen], probes)[0]
        return scores


def projection_of(matcher: Keyed) -> Array:
    if matcher.projection is None:
        raise ValueError("An unprotected matcher has no projection.")
    return matcher.projection


def likeness(rebuilt: Array, prize: Array) -> float:
    """The cosine between them: 0 for chance and 1 for a perfect copy."""
    return float(np.nan_to_num(unit(rebuilt.ravel()) @ unit(prize.ravel())))


def least_norm(projection: Array, readings: Array) -> Array:
    """The paper's R (R'R)^-1 x: the shortest vector that gives these readings."""
    return _each_row(_each_row(readings, np.linalg.inv(projection.T @ projection)), projection.T)


def guided(projection: Array, readings: Array, examples: Array) -> Array:
    """The likeliest vector that gives these readings, if vectors are Gaussian like the examples from other people."""
    rows = examples.reshape(-1, examples.shape[-1])
    mean = rows.mean(axis=0)
    spread = (rows - mean) / math.sqrt(len(rows))
    floor = SHRINKAGE * np.sum(spread**2) / len(mean) + 1e-12
    reach = spread.T @ (spread @ projection) + floor * projection
    weights = _each_row(readings - mean @ projection, np.linalg.inv(projection.T @ reach))
    rebuilt: Array = mean + _each_row(weights, reach.T)
    return rebuilt


def regressed(templates: Array, known_templates: Array, known_prizes: Array) -> Array:
    """With no key: ridge regression from templates to what they hide, learned on other people's."""
    inputs, outputs = (known.reshape(len(known), -1) for known in (known_templates, known_prizes))
    centred = inputs - inputs.mean(axis=0)
    gram = centred @ centred.T
    gram += (SHRINKAGE * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
    weights = np.linalg.solve(gram, centred @ (templates.reshape(len(templates), -1) - inputs.mean(axis=0)).T).T
    rebuilt: Array = outputs.mean(axis=0) + weights @ (outputs - outputs.mean(axis=0))
    return rebuilt.reshape(-1, *known_prizes.shape[1:])


def pooled(projections: Sequence[Array], readings: Array, counts: Sequence[int], *, scaled: bool) -> list[Array]:
    """The least-norm vectors from the first `count` leaks, for each count. `readings` is leaks x victims x rows x M.

    A leak that repeats the first projection adds no equation. A template that was `scaled` to length 1 hides the
    length of its vector, so each leak's scale is solved for too, and a leak is worth M - 1 equations.
    """
    if all(np.array_equal(projection, projections[0]) for projection in projections):
        return [least_norm(projections[0], readings[:count].mean(axis=0)) for count in counts]
    stacked, m = np.hstack(projections), readings.shape[-1]
    gram = stacked.T @ stacked
    gram[np.diag_indices_from(gram)] *= 1 + 1e-9
    # The leading blocks of a triangular inverse are those of the fewer leaks, so one factorisation serves all counts.
    whiten = linalg.lapack.dtrtri(linalg.cholesky(gram, lower=True, overwrite_a=True), lower=True, overwrite_c=True)[0]
    parts = np.stack([_each_row(leak, whiten[:, i * m : (i + 1) * m].T) for i, leak in enumerate(readings)], axis=1)
    found = []
    for count in counts:
        size = count * m
        used = parts[:, :count, :, :size].reshape(len(parts), count, -1)
        scales: NDArray[np.floating] = np.ones((len(parts), count))
        if scaled:
            scales = np.linalg.solve(used @ used.transpose(0, 2, 1), np.ones(count))
        mixed = (count * scales / scales.sum(axis=-1, keepdims=True))[:, None] @ used
        weights = _each_row(mixed.reshape(len(parts), -1, size), whiten[:size, :size])
        found.append(_each_row(weights, stacked[:, :size].T))
    return found


def _each_row(rows: Array, matrix: NDArray[np.floating]) -> Array:
    """One matrix product for a whole stack."""
    return (rows.reshape(-1, rows.shape[-1]) @ matrix).reshape(*rows.shape[:-1], -1)


class Coarse:
    """Pooling 86 leaks of 17,154 pixels would take gigabytes, so blocks of pixels are averaged.

    M shrinks with N, so that about as many leaks are needed. Any other scheme is left as it is.
    """

    def __init__(self, scheme: Projecting) -> None:
        self.scheme, self.applies = scheme, width_of(scheme) == pixels.LENGTH
        if self.applies:
            down, across = np.nonzero(pixels.MASK)
            blocks = down // BLOCK * pixels.WIDTH + across // BLOCK
            _, self._block, self._sizes = np.unique(blocks, return_inverse=True, return_counts=True)
            equations = max(1, round(len(self._sizes) * (scheme.m - 1) / pixels.LENGTH))
            self.scheme = TranslatedRP(len(self._sizes), equations + 1, orthonormal=False)

    def shrink(self, features: Array) -> Array:
        return (np.bincount(self._block, features[0]) / self._sizes)[None] if self.applies else features

    def enlarge(self, rebuilt: Array) -> Array:
        return rebuilt[..., self._block] if self.applies else rebuilt


def cross_match(
    coarse: Coarse, enrolments: Sequence[Array], matchers: Sequence[Keyed], counts: Sequence[int]
) -> list[Array]:
    """Enrol the same features under each matcher, and rebuild them from the first `count` templates and keys."""
    thief, features = Thief(coarse.scheme), [coarse.shrink(enrolment) for enrolment in enrolments]
    readings = np.array([thief.read(matcher, np.array([*map(matcher.protect, features)])) for matcher in matchers])
    scaled = isinstance(coarse.scheme, TranslatedRP)
    return [*map(coarse.enlarge, pooled([*map(projection_of, matchers)], readings, counts, scaled=scaled))]
