"""The threshold for one voice attempt, which allows for what the speaker shares with strangers.

If a share `a` of two voiceprints comes from something that they have in common, such as a telephone line, a room or
an accent, a cosine of `s` becomes `a + (1 - a) s`. The threshold moves up in the same way. That share is estimated
twice: from the known ways in which sound is degraded, and from how well the probe matches the station's other people.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array

COHORT_SIZE = 24
MIN_COHORT, FULL_COHORT = 3, 16
"""Between these numbers of other people, the threshold goes from the cautious one to the station's own."""
RIVAL_LEAD = 0.1
"""A probe that matches someone else better by this much is theirs. A smaller lead may be one person enrolled twice."""
USUAL_SECONDS = 3.0
_SHORTEST_SECONDS = 1.3
"""Below this, chance adds as much to a stranger's score as the lack of speech takes from it."""


@dataclass(frozen=True)
class ThresholdRule:
    """Each level is for three seconds of clean speech. Its methods also take arrays, with a value for each attempt."""

    cautious: float
    """Where too few others are enrolled to show how alike the station's strangers are."""
    station: float
    """What a stranger reaches beyond the share that the others show."""
    floor: float
    """The lowest that others can bring it. They may all be unlike the person claimed and the stranger who tries."""
    lenient: float
    """With a PIN."""
    noisy_seconds: float
    """How strangers' highest scores grow with the length of speech: see `reliability`."""

    def threshold(self, seconds: ArrayLike, degradation: ArrayLike, cohort_scores: Array, with_pin: bool) -> Array:
        """`cohort_scores` has a row for each other person."""
        gain = self._gain(seconds)
        threshold = raised(np.maximum(gain, 1) * self.cautious, degradation)
        if len(cohort_scores) > MIN_COHORT:
            floor, station = raised(gain * self.floor, degradation), raised(gain * self.station, nearest(cohort_scores))
            informed = np.maximum(floor, station)
            doubt = np.interp(len(cohort_scores), (MIN_COHORT, FULL_COHORT), (1, 0))
            threshold = informed + doubt * np.maximum(threshold - informed, 0)
        if len(cohort_scores):
            threshold = np.maximum(threshold, cohort_scores.max(axis=0) - RIVAL_LEAD)
        return np.minimum(threshold, raised(gain * self.lenient, degradation)) if with_pin else threshold

    def lowest(self, with_pin: bool) -> float:
        return float(self._gain(0) * min(self.cautious, self.floor, self.lenient if with_pin else self.floor))

    def _gain(self, seconds: ArrayLike) -> Array:
        counted = np.maximum(seconds, _SHORTEST_SECONDS)
        return reliability(counted, self.noisy_seconds) / reliability(USUAL_SECONDS, self.noisy_seconds)


def raised(level: ArrayLike, shared: ArrayLike) -> Array:
    return np.asarray(level + np.clip(shared, 0, 1) * np.maximum(np.subtract(1, level), 0), np.float64)


def reliability(seconds: ArrayLike, noisy_seconds: float) -> Array:
    """The factor by which a cosine shrinks when one side has this little speech. At `noisy_seconds`, half is chance."""
    return np.asarray(1 / np.sqrt(1 + np.divide(noisy_seconds, seconds)), np.float64)


def nearest(cohort_scores: Array) -> Array:
    """The mean score of the nearest fifth of the cohort, after the very nearest, who may be the speaker."""
    mean: Array = np.sort(cohort_scores, axis=0)[-1 - max(2, round(len(cohort_scores) / 5)) : -1].mean(axis=0)
    return mean
