"""Whether the parts of an enrolment are of one speaker, and if not, which are the odd ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array
from reguise.engines.base import Sample
from reguise.protection.scheme import Matcher

MIN_GROUP_SECONDS = 1.0
"""Less speech than this says too little to be called another person's."""


@dataclass(frozen=True)
class Split:
    """The parts in the two groups that are least alike."""

    agreement: float
    """The score of one group against the other, scaled up to what long speech would give."""
    minority: Sequence[Sample] = ()
    majority: Sequence[Sample] = ()


def worst_split(
    parts: Sequence[Sample], matcher: Matcher, combine: Callable[[Sequence[Sample]], Array], noisy_seconds: float
) -> Split:
    """Tries the parts that stand apart together, and the one that is least like the rest."""
    if len(parts) < 2:
        return Split(np.inf)
    seconds, features = np.array([part.weight for part in parts]), [combine([part]) for part in parts]
    scores = matcher.scores([matcher.protect(rows) for rows in features], features)
    likeness = (scores + scores.T) / np.outer(*[reliability(seconds, noisy_seconds)] * 2)

    def weakest(groups: Sequence[Array]) -> list[Array]:
        usable = [g for g in groups if min(seconds @ g, seconds @ (1 - g)) >= MIN_GROUP_SECONDS]
        weighted = [(seconds * g, seconds * (1 - g)) for g in usable]
        return [usable[np.argmin([a @ likeness @ b / (a.sum() * b.sum()) for a, b in weighted])]] if usable else []

    def split(group: Array) -> Split:
        sides = [[part for part, member in zip(parts, group, strict=True) if member == side] for side in (1, 0)]
        minority, majority = sorted(sides, key=total_seconds)
        score = matcher.scores([matcher.protect(combine(majority))], [combine(minority)])[0, 0]
        shrinkage = reliability([total_seconds(minority), total_seconds(majority)], noisy_seconds).prod()
        return Split(float(score / shrinkage), minority, majority)

    ranks = np.argsort(np.argsort(_along_main_difference(likeness)))
    cuts = [(ranks < cut).astype(np.float64) for cut in range(1, len(parts))]
    splits = [split(group) for group in weakest(cuts) + weakest(list(np.eye(len(parts))))]
    return min(splits, key=lambda each: each.agreement, default=Split(np.inf))


def reliability(seconds: ArrayLike, noisy_seconds: float) -> Array:
    """The factor by which a cosine shrinks when one side has this little speech. At `noisy_seconds`, half is chance."""
    return np.asarray(1 / np.sqrt(1 + np.divide(noisy_seconds, seconds)), np.float64)


def total_seconds(samples: Sequence[Sample]) -> float:
    return sum(sample.weight for sample in samples)


def _along_main_difference(likeness: Array) -> Array:
    """A place on a line for each row, by classical scaling to one dimension."""
    # A part's score against itself is out of all proportion, so it takes its best score against another.
    itself = np.eye(len(likeness), dtype=bool)
    best = np.where(itself, likeness.min(), likeness).max(axis=1)
    centring = itself - 1 / len(likeness)
    places: Array = np.linalg.eigh(centring @ np.where(itself, best, likeness) @ centring)[1][:, -1]
    return places
