"""Error rates, as pure functions of scores.

A higher score means more alike, and a score at or above the threshold is a match. NaN stands for a trial that
was not acquired: it is a false non-match if genuine, and is left out if an impostor's, so it flatters neither rate.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array

Indices = NDArray[np.intp]
Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    """A proportion and its 95% confidence interval."""

    value: float
    low: float
    high: float
    errors: int
    trials: int


@dataclass(frozen=True)
class Curve:
    """Both error rates at each threshold, in rising order of threshold."""

    thresholds: Array
    false_match: Array
    false_non_match: Array


def share_at_or_above(scores: Array, thresholds: Array) -> Array:
    return 1 - np.searchsorted(np.sort(scores, axis=None), thresholds) / scores.size


def det_curve(genuine: Array, impostor: Array) -> Curve:
    """The detection error trade-off at each of its corners."""
    from sklearn.metrics import roc_curve

    acquired, impostor = (np.sort(scores[~np.isnan(scores)]) for scores in (genuine, impostor))
    if not genuine.size or not impostor.size:
        raise ValueError(f"A curve needs both kinds of score; got {genuine.size} genuine, {impostor.size} impostor.")
    above_all = np.nextafter(max(impostor[-1], acquired.max(initial=-np.inf)), np.inf)
    if not acquired.size:
        return Curve(np.array([impostor[0], above_all]), np.array([1.0, 0.0]), np.ones(2))
    # scikit-learn sorts two runs that are already in order several times faster.
    is_genuine = np.arange(acquired.size + impostor.size) < acquired.size
    false_match, matched, thresholds = roc_curve(is_genuine, np.append(acquired, impostor))
    thresholds[0] = above_all
    return Curve(thresholds[::-1], false_match[::-1], 1 - matched[::-1] * (acquired.size / genuine.size))


def at_false_match(genuine: Array, impostor: Array, most: float) -> tuple[float, float]:
    """The loosest threshold whose false match rate is at most this, and its false non-match rate."""
    allowed = min(math.floor(most * impostor.size + 1e-9), impostor.size - 1)
    refused = np.sort(impostor)[-1 - allowed]
    # Just above that score, so that the threshold still refuses it when both are printed to nine digits.
    threshold = float(refused + 2e-8 * abs(refused) + 1e-12)
    return threshold, float(np.mean(~(genuine >= threshold)))


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    """Where the two rates cross, with straight lines between the curve's corners."""
    curve = det_curve(genuine, impostor)
    return float(np.interp(0, curve.false_non_match - curve.false_match, curve.false_non_match))


def errors_nearest_equal(genuine: Array, impostor: Array) -> tuple[float, float]:
    """The false match and false non-match rates at the corner where they differ least."""
    curve = det_curve(genuine, impostor)
    nearest = np.argmin(np.abs(curve.false_match - curve.false_non_match))
    return float(curve.false_match[nearest]), float(curve.false_non_match[nearest])


def rate(errors: NDArray[np.bool_], claimed: Indices, actual: Indices) -> Rate:
    """The share of trials that are errors, given the two people in each trial, numbered from 0.

    Trials that share a person are not independent, so this is Wilson's interval at an effective number of
    trials, which comes from the variance summed over all pairs of trials with a person in common. With no errors,
    or nothing else, that variance cannot be seen, and each distinct pair of people counts as one trial.
    """
    trials, count = errors.size, int(errors.sum())
    if not trials:
        raise ValueError("A rate needs at least one trial; got none.")
    value = count / trials
    people = int(max(claimed.max(), actual.max())) + 1
    pairs, pair_of = np.unique(np.minimum(claimed, actual) * people + np.maximum(claimed, actual), return_inverse=True)
    effective = float(len(pairs))
    if 0 < count < trials and len(pairs) > 1:
        by_pair = np.bincount(pair_of, errors - value)
        first, second = np.divmod(pairs, people)
        two = first != second
        by_person = np.bincount(first, by_pair, people) + np.bincount(second, by_pair * two, people)
        # A pair of two people is in both of their sums, so it is taken off once.
        spread = max(np.sum(by_person**2) - np.sum(by_pair[two] ** 2), np.sum(by_pair**2))
        spread *= len(pairs) / (len(pairs) - 1)
        effective = trials / max(1.0, spread / (trials * value * (1 - value)))
    return Rate(value, *wilson_interval(value, effective), count, trials)


def wilson_interval(value: float, trials: float) -> tuple[float, float]:
    pull = Z_95**2 / trials
    centre = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return (centre - reach if value > 0 else 0.0), (centre + reach if value < 1 else 1.0)


def local_linkability(mated: Array, non_mated: Array) -> tuple[Array, Array, Array]:
    """D(s) of Gomez-Barrero et al. (2018), at equal priors: the middle of each bin, D there, and its mated share.

    With LR(s) the ratio of the two densities, D(s) is max(0, (LR - 1) / (LR + 1)). The bins hold equal shares of all
    the scores, so any rising or falling function of the scores gives the same.
    """
    bins = max(2, round(2 * min(mated.size, non_mated.size) ** (1 / 3)))
    marks = np.quantile(np.append(mated, non_mated), np.linspace(0, 1, 2 * bins + 1)[1:-1])
    middles, edges = marks[::2], marks[1::2]
    same, other = (np.bincount(np.searchsorted(edges, s), minlength=bins) / s.size for s in (mated, non_mated))
    return middles, np.maximum(same - other, 0) / np.maximum(same + other, 1e-300), same


def linkability(mated: Array, non_mated: Array) -> float:
    """D-sys, the mean of D(s) over mated scores: 0 is unlinkable and 1 is fully linkable.

    Finite samples never give 0: compare with what two unrelated samples of the same size give.
    """
    _, local, mated_share = local_linkability(mated, non_mated)
    return float(local @ mated_share)
