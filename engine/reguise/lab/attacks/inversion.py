"""What a thief can work out from stolen templates and keys: the face paper's section III-D, under any scheme.

The thief's target is a matrix with a row for each vector of the template: a face's features, or how far each of a
speaker's Gaussians lies from the public background model. Arrays with one more axis hold one for each victim.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, unit
from reguise.errors import Cause, UsageError
from reguise.face import pixels
from reguise.lab.schemes.paper import Measure, Projection
from reguise.lab.schemes.variants import Keyed, Projecting, VectorMatcher, VectorScheme, width_of
from reguise.protection.keys import PresentedKey
from reguise.protection.normalised_prp import NormalisedMatcher
from reguise.protection.prp import PRP, MixtureMatcher
from reguise.protection.translated_rp import TranslatedRP

TOO_LONG_TO_ATTACK = Cause("too-long-to-attack", "This attack takes vectors of at most {most:,} numbers; got {n:,}.")

SHRINKAGE = 0.3
"""How much of a thief's few examples is put down to chance, as a share of their mean variance."""
OVERSHOOT = 3
"""Adaptation leaves a mixture's means short of the speech, so a forger goes this many times as far."""
BLOCK = 3
"""The side, in pixels, of the blocks that `shrink` averages."""
FULL_SIZE_EQUATIONS = 1000
"""More equations than this in all the pixels would take too much memory, and the pictures are shrunk."""
MOST_UNKNOWNS = 6000
_EXACT = 1e-9


@dataclass(frozen=True)
class Leak:
    """Templates and their key, as linear equations: each row of `readings` is a row of a target times `projection`."""

    projection: Array
    readings: Array
    noise: float = _EXACT
    """What the equations miss, as when only signs are kept, as a share of the readings' variance."""

    @functools.cached_property
    def _gram(self) -> Array:
        return self.projection.T @ self.projection

    def least_norm(self) -> Array:
        """The paper's R (R'R)^-1 x: the shortest vector that gives these readings."""
        return _each_row(self._solved(self._gram.copy(), self.readings), self.projection.T)

    def guided(self, examples: Array) -> Array:
        """The likeliest vector that gives these readings, if vectors are Gaussian like other people's.

        With their covariance C = S'S + floor I, that is the mean plus C R (R'CR)^-1 times what the mean leaves of x.
        """
        rows = examples.reshape(-1, examples.shape[-1])
        mean = rows.mean(axis=0)
        spread = (rows - mean) / math.sqrt(len(rows))
        floor = SHRINKAGE * np.sum(spread**2) / len(mean) + 1e-12
        seen = spread @ self.projection
        weights = self._solved(seen.T @ seen + floor * self._gram, self.readings - mean @ self.projection)
        rebuilt: Array = mean + _each_row(weights @ seen.T, spread) + floor * _each_row(weights, self.projection.T)
        return rebuilt

    def _solved(self, gram: Array, readings: Array) -> Array:
        return _each_row(readings, np.linalg.inv(_damped(gram, self.noise)))


class Inverter:
    """For the features that `native` is the engine's own scheme for, whatever scheme protects them."""

    def __init__(self, native: Projecting) -> None:
        self.native = native
        self._plain = native.unprotected()
        self._centre = native.background.means if isinstance(native, PRP) else np.zeros((1, native.n))

    def target(self, features: Array) -> Array:
        """What a perfect attack would give."""
        return self._plain.protect(features) - self._centre

    def leak(self, matcher: Keyed | VectorMatcher, templates: Array) -> Leak:
        """Read the templates with whatever key the matcher has."""
        if isinstance(matcher, VectorMatcher):
            return _linearised(matcher, width_of(self.native), templates)
        projection, revealed = _projection_of(matcher), matcher.layers.reveal(templates)
        if isinstance(self.native, PRP):
            return Leak(projection, revealed - self._centre @ projection)
        # Translated RP scales a projected vector to length 1, and this is about the length that it had.
        scale = math.sqrt(projection.shape[1] / len(projection)) if self.native.orthonormal else 1.0
        return Leak(projection, scale * revealed)

    def forged(self, rebuilt: Array) -> Array:
        """Features to present to a matcher. For a mixture, they are one frame beyond each of its rebuilt means."""
        return self._centre + OVERSHOOT * rebuilt if isinstance(self.native, PRP) else rebuilt

    def stored_matrix(self, matcher: Keyed | VectorMatcher) -> Array:
        """R as it acts on stored templates, so with the wrap's rotation."""
        if isinstance(matcher, VectorMatcher):
            return _matrix_of(matcher, width_of(self.native))
        rows = _projection_of(matcher)[:, None]
        return np.asarray(matcher.layers.conceal(rows) - matcher.layers.conceal(0 * rows[:1]))[:, 0]

    def scores(self, rebuilt: Array, probes: Sequence[Array]) -> Array:
        """What an unprotected matcher makes of the rebuilt features beside the victim's own files.

        They are first scaled as an enrolment's are, or a short guess would lie close to everyone.
        """
        stolen = unit(rebuilt) if isinstance(self.native, TranslatedRP) else self._centre + rebuilt
        if isinstance(self._plain, NormalisedMatcher):
            stolen = self._plain.normalised(stolen)
        scores: Array = self._plain.scores([stolen], probes)[0]
        return scores


def _projection_of(matcher: Keyed) -> Array:
    if matcher.projection is None:
        raise ValueError("An unprotected matcher has no projection.")
    return matcher.projection


def templates_of(matcher: Keyed | VectorMatcher, enrolments: Sequence[Array]) -> Array:
    if isinstance(matcher, MixtureMatcher):
        return np.array([matcher.protect(features) for features in enrolments])
    return matcher.protect(np.concatenate(enrolments))[:, None]


def likeness(rebuilt: Array, target: Array) -> float:
    """The cosine between them: 0 for chance and 1 for a perfect copy."""
    return float(np.nan_to_num(unit(rebuilt.ravel()) @ unit(target.ravel())))


def _linearised(matcher: VectorMatcher, n: int, templates: Array) -> Leak:
    """A thief with the key can protect vectors of their own, and see how near to linear the scheme is."""
    known = matcher.protection
    if isinstance(known, Projection) and known.matrix is not None and known.measure is not Measure.HAMMING:
        return Leak(known.matrix, templates - known.shift)
    matrix = _matrix_of(matcher, n)
    tried = unit(np.random.default_rng(0).standard_normal((64, n)))
    odd, offset = _odd_and_even(matcher, tried)
    linear = tried @ matrix
    gain = np.sum(odd * linear) / max(np.sum(linear**2), 1e-300)
    noise = np.sum((odd - gain * linear) ** 2) / max(np.sum((gain * linear) ** 2), 1e-12)
    return Leak(gain * matrix, templates - offset, max(float(noise), _EXACT))


def _matrix_of(matcher: VectorMatcher, n: int) -> Array:
    """The scheme's own if it shows one, or else the best linear fit to what it makes of a few orthonormal bases."""
    shown = matcher.protection.matrix
    if shown is not None and matcher.protect(unit(np.ones((1, n)))).shape[1] == shown.shape[1]:
        return shown
    bases = _bases(n)
    return bases.T @ _odd_and_even(matcher, bases)[0] * (n / len(bases))


@functools.lru_cache(1)
def _bases(n: int) -> Array:
    if n > MOST_UNKNOWNS:
        raise UsageError(TOO_LONG_TO_ATTACK(most=MOST_UNKNOWNS, n=n))
    random = np.random.default_rng(0)
    basis = np.linalg.qr(random.standard_normal((n, n)))[0]
    return np.concatenate([basis * random.choice((-1, 1), n) for _ in range(np.clip(4096 // n, 1, 16))])


def _odd_and_even(matcher: VectorMatcher, vectors: Array) -> tuple[Array, Array]:
    """The part of each template that changes sign with its vector, and the mean of the part that does not."""
    ahead, behind = (matcher.protect(sign * vectors).astype(np.float64) for sign in (1, -1))
    return (ahead - behind) / 2, (ahead + behind).mean(axis=0) / 2


def together(leaks: Sequence[Leak]) -> Leak:
    """Several leaks of one target, as one."""
    readings = np.concatenate([leak.readings for leak in leaks], axis=-1)
    return Leak(np.hstack([leak.projection for leak in leaks]), readings, leaks[0].noise)


def estimated_matrix(targets: Array, templates: Array) -> Array:
    """The paper's R = (X Z^-1)' from known pairs, by least squares, with as much ridge as they turn out to need."""
    from sklearn.linear_model import RidgeCV

    inputs, outputs = ((known - known.mean(axis=0)).reshape(-1, known.shape[-1]) for known in (targets, templates))
    ridges = np.geomspace(1e-9, 1, 10) * max(np.sum(inputs**2) / min(inputs.shape), 1e-12)
    matrix: Array = RidgeCV(ridges, fit_intercept=False).fit(inputs, outputs).coef_.reshape(outputs.shape[1], -1).T
    return matrix


def regressed(templates: Array, known_templates: Array, known_targets: Array) -> Array:
    """With no key: ridge regression from templates to what they hide, learned on other people's."""
    inputs, outputs = (known.reshape(len(known), -1) for known in (known_templates, known_targets))
    centred = inputs - inputs.mean(axis=0)
    asked = centred @ (templates.reshape(len(templates), -1) - inputs.mean(axis=0)).T
    weights = np.linalg.solve(_damped(centred @ centred.T, SHRINKAGE), asked).T
    rebuilt: Array = outputs.mean(axis=0) + weights @ (outputs - outputs.mean(axis=0))
    return rebuilt.reshape(-1, *known_targets.shape[1:])


def pooled(leaks: Sequence[Leak], counts: Sequence[int], *, scaled: bool) -> list[Array]:
    """The least-norm vectors from the first `count` leaks, for each count.

    A template that was `scaled` to length 1 hides the length of its vector, so each leak's scale is solved for too,
    and a leak is worth M - 1 equations.
    """
    stacked, m = np.hstack([leak.projection for leak in leaks]), leaks[0].readings.shape[-1]
    gram = _damped(stacked.T @ stacked, leaks[0].noise)
    # The leading blocks of a triangular inverse are those of the fewer leaks, so one factorisation serves all counts.
    whiten = _inverse_of_lower(np.linalg.cholesky(gram))
    parts = np.stack(
        [_each_row(leak.readings, whiten[:, i * m : (i + 1) * m].T) for i, leak in enumerate(leaks)], axis=1
    )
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


def cross_match(
    scheme: Projecting | VectorScheme,
    enrolments: Sequence[Array],
    key_of: Callable[[int], PresentedKey],
    counts: Sequence[int],
) -> list[Array]:
    """Enrol the same features under a fresh key again and again, and rebuild them from the first `count` leaks.

    86 leaks of 17,154 pixels would take gigabytes. For so many, the pictures are shrunk, and the thief gets the same
    number of equations for each unknown.
    """
    n = width_of(scheme)
    if n != pixels.LENGTH or isinstance(scheme, PRP):
        if min(n, counts[-1] * scheme.m) > MOST_UNKNOWNS:
            raise UsageError(TOO_LONG_TO_ATTACK(most=MOST_UNKNOWNS, n=n))
        return _cross_match(scheme, enrolments, key_of, counts)
    few = [count for count in counts if count * scheme.m <= FULL_SIZE_EQUATIONS]
    equations = max(20, round(SHRUNK * scheme.m / n))
    many = [round(count * scheme.m / n * SHRUNK / equations) for count in counts[len(few) :]]
    # Translated RP hides each vector's length, which costs the thief an equation.
    small = replace(scheme, n=SHRUNK, m=min(SHRUNK, equations + 1 if isinstance(scheme, TranslatedRP) else equations))
    shrunk = _cross_match(small, [*map(shrink, enrolments)], key_of, many)
    return [*_cross_match(scheme, enrolments, key_of, few), *map(enlarge, shrunk)]


def _cross_match(
    scheme: Projecting | VectorScheme,
    enrolments: Sequence[Array],
    key_of: Callable[[int], PresentedKey],
    counts: Sequence[int],
) -> list[Array]:
    if not counts:
        return []
    inverter = Inverter(TranslatedRP(scheme.n, 1) if isinstance(scheme, VectorScheme) else scheme)
    matchers = (scheme.under(key_of(place)) for place in range(counts[-1]))
    leaks = [inverter.leak(matcher, templates_of(matcher, enrolments)) for matcher in matchers]
    return pooled(leaks, counts, scaled=isinstance(scheme, TranslatedRP))


def _damped(gram: Array, share: float) -> Array:
    """In place, with this share of its mean diagonal added to the diagonal, so that it can be inverted."""
    gram[np.diag_indices_from(gram)] += share * np.trace(gram) / len(gram) + 1e-30
    return gram


def _inverse_of_lower(lower: NDArray[np.floating]) -> NDArray[np.floating]:
    """In place, by halves. SciPy's triangular routines keep Python's lock, which would freeze a window."""
    half = len(lower) // 2
    if half < 64:
        lower[:] = np.linalg.inv(lower)
    else:
        first, second = _inverse_of_lower(lower[:half, :half]), _inverse_of_lower(lower[half:, half:])
        lower[half:, :half] = -second @ lower[half:, :half] @ first
    return lower


def _each_row(rows: Array, matrix: NDArray[np.floating]) -> Array:
    """One matrix product for a whole stack."""
    return (rows.reshape(-1, rows.shape[-1]) @ matrix).reshape(*rows.shape[:-1], -1)


_DOWN, _ACROSS = np.nonzero(pixels.MASK)
_, _BLOCK_OF, _BLOCK_SIZES = np.unique(
    _DOWN // BLOCK * pixels.WIDTH + _ACROSS // BLOCK, return_inverse=True, return_counts=True
)
SHRUNK = len(_BLOCK_SIZES)


def shrink(features: Array) -> Array:
    return unit(np.bincount(_BLOCK_OF, features[0]) / _BLOCK_SIZES)[None]


def enlarge(rebuilt: Array) -> Array:
    return rebuilt[..., _BLOCK_OF]
