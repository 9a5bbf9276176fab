"""The rule, and `judge`: the one place where a score becomes a yes, for the station, the lab and the recipes alike.

An attempt's threshold is a level plus a weighted sum of its measures. Every value here is a number for one attempt, or
an array with one for each of many; arrays broadcast against each other.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.engines.listing import Listing
from reguise.errors import Cause
from reguise_resources import THRESHOLDS

Values = Array | float
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Evidence:
    """What `Engine.measure` finds."""

    score: Values
    """Depends on the engine's version, the template and the probe alone."""
    measures: Mapping[str, Values] = field(default_factory=dict)
    """Of the probe and the enrolment, by the names that the rule weighs."""
    objection: Cause | Flags | None = None
    """Why it fails whatever the score, as when one of its samples is of someone else. For many attempts, whether."""
    runner_up: Values = -math.inf
    """In a search, the best score of anyone else."""


@dataclass(frozen=True)
class Rule:
    """How one engine's evidence is weighed. Its levels are for an impostor who holds the victim's key."""

    strict: float
    """The threshold of a usual attempt: 1 false match in 10,000."""
    lenient: float
    """The same with a second factor: 1 false match in 100."""
    basis: str = ""
    """A sentence for the operator on the data that gave these."""
    strict_misses: float = math.nan
    """The share of held-out people's own attempts that `strict` turns away: the one figure that operators are shown."""
    lenient_misses: float = math.nan
    weights: Mapping[str, float] = field(default_factory=dict)
    """What the threshold rises by for each unit by which a measure is above its usual value."""
    usual: Mapping[str, float] = field(default_factory=dict)
    relaxes_with_pin: bool = True
    near_share: float = 1.0
    near_margin: float = 0.0
    """A score is near if it reaches `near_share` of its threshold, less `near_margin`."""
    objects_only_if_near: bool = False
    """For an engine whose objections are mere chance when the score is far off."""
    per_tenfold: float = 0.0
    """What a search adds to the threshold for each tenfold of the number of people searched."""
    lead: float = 0.0
    """How far the best score of a search must be above the runner-up's."""
    calibration: Mapping[str, float] = field(default_factory=dict)
    """Whatever else the engine's calibration sets, such as how alike an enrolment's samples must be."""

    @classmethod
    def shipped(cls, listing: Listing) -> Self:
        return cls(**json.loads((THRESHOLDS / f"{listing.stem}.json").read_bytes()))

    def level(self, with_pin: bool) -> float:
        """The threshold of a usual attempt."""
        return self.lenient if with_pin and self.relaxes_with_pin else self.strict

    @property
    def least_score(self) -> float:
        """No measure lets a lower score pass."""
        return 0.6 * self.lenient

    def rise(self, measures: Mapping[str, Values]) -> Values:
        return sum(weight * (measures[name] - self.usual[name]) for name, weight in self.weights.items())

    def threshold(self, measures: Mapping[str, Values], lenient: bool) -> Values:
        return (self.lenient if lenient else self.strict) + self.rise(measures)


@dataclass(frozen=True)
class Verdict:
    threshold: Array
    accepted: Flags
    near_miss: Flags
    """Whether it fails so narrowly that a live attempt should gather more."""
    objected: Flags
    """Whether the evidence's objection is why it fails."""
    close_second: Flags
    """Whether it fails only because the runner-up is too near."""


def judge(rule: Rule, evidence: Evidence, *, with_pin: bool = False, vouched: bool = False, among: int = 1) -> Verdict:
    """A pure function. What is not a finite number is refused.

    `vouched` says that the person has just shown who they are in another way. `among` is how many people were searched.
    """
    threshold = rule.threshold(evidence.measures, lenient=vouched or (with_pin and rule.relaxes_with_pin))
    threshold = np.asarray(threshold + rule.per_tenfold * math.log10(among))
    score = np.where(np.isfinite(evidence.score), evidence.score, math.nan)
    reaches, near = (
        (score >= threshold) & (score >= rule.least_score) & np.isfinite(threshold),
        score >= rule.near_share * threshold - rule.near_margin,
    )
    objected = np.asarray(evidence.objection, bool) & (near | (not rule.objects_only_if_near))
    passes, leads = reaches & ~objected, score - evidence.runner_up >= rule.lead
    return Verdict(threshold, passes & leads, near & ~reaches & ~objected, objected, passes & ~leads)
