"""The threshold for one voice attempt, which allows for what the speaker shares with strangers.

If a share `a` of two voiceprints comes from something that they have in common, such as a telephone line, a room or
an accent, a cosine of `s` becomes `a + (1 - a) s`. The threshold moves up in the same way. That share is estimated
twice: from the known ways in which sound is degraded, and from how well the probe matches the station's other people.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array
from reguise.engines.rule import Rule, Values

COHORT_SIZE = 24
MIN_COHORT, FULL_COHORT = 3, 16
"""Between these numbers of other people, the threshold goes from the cautious one to the station's own."""
RIVAL_LEAD = 0.1
"""A probe that matches someone else better by this much is theirs. A smaller lead may be one person enrolled twice."""
USUAL_SECONDS = 3.0
_SHORTEST_SECONDS = 1.3
"""Below this, chance adds as much to a stranger's score as the lack of speech takes from it."""


@dataclass(frozen=True)
class VoiceRule(Rule):
    """Each level is for three seconds of clean speech. `strict` holds where too few others are enrolled to go by.

    The calibration has `station`, which a stranger reaches beyond the share that the others show; `floor`, the lowest
    that the others can bring the threshold; and `noisy_seconds`, for `reliability`.
    """

    def threshold(self, measures: Mapping[str, Values], lenient: bool) -> Values:
        levels, degradation, others = self.calibration, measures["degradation"], measures["others"]
        seconds, noisy = np.maximum(measures["seconds"], _SHORTEST_SECONDS), levels["noisy_seconds"]
        gain = reliability(seconds, noisy) / reliability(USUAL_SECONDS, noisy)
        threshold = raised(np.maximum(gain, 1) * self.strict, degradation)
        if others > MIN_COHORT:
            floor = raised(gain * levels["floor"], degradation)
            informed = np.maximum(floor, raised(gain * levels["station"], measures["nearest_others"]))
            doubt = np.interp(others, (MIN_COHORT, FULL_COHORT), (1, 0))
            threshold = informed + doubt * np.maximum(threshold - informed, 0)
        threshold = np.maximum(threshold, measures["best_other"] - RIVAL_LEAD)
        return np.minimum(threshold, raised(gain * self.lenient, degradation)) if lenient else threshold


def cohort_measures(cohort_scores: Array) -> dict[str, Values]:
    """`cohort_scores` has a row for each other person."""
    near = nearest(cohort_scores) if len(cohort_scores) > MIN_COHORT else 0.0
    return {"others": len(cohort_scores), "nearest_others": near, "best_other": cohort_scores.max(0, initial=-np.inf)}


def raised(level: ArrayLike, shared: ArrayLike) -> Array:
    return np.asarray(level + np.clip(shared, 0, 1) * np.maximum(np.subtract(1, level), 0), np.float64)


def reliability(seconds: ArrayLike, noisy_seconds: float) -> Array:
    """The factor by which a cosine shrinks when one side has this little speech. At `noisy_seconds`, half is chance."""
    return np.asarray(1 / np.sqrt(1 + np.divide(noisy_seconds, seconds)), np.float64)


def nearest(cohort_scores: Array) -> Array:
    """The mean score of the nearest fifth of the cohort, after the very nearest, who may be the speaker."""
    mean: Array = np.sort(cohort_scores, axis=0)[-1 - max(2, round(len(cohort_scores) / 5)) : -1].mean(axis=0)
    return mean
