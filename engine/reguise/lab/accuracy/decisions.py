"""Which trials are accepted: by one threshold, or as a station decides each attempt."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.engines.base import Engine, Reference
from reguise.engines.rule import judge
from reguise.lab.accuracy.trials import Scenario, Trials
from reguise.lab.progress import Progress, in_parallel
from reguise.protection.keys import PresentedKey

HOPELESS = 0.6
"""No threshold falls below this share of the lenient level, so lower scores are not measured."""


@dataclass(frozen=True)
class Decisions:
    trials: Trials
    thresholds: Array | float
    """One for all the trials, or one for each."""

    def accepted(self, scenario: Scenario) -> NDArray[np.bool_]:
        return self.trials.scores[scenario] >= self.thresholds


def as_at_a_station(engine: Engine[Any], trials: Trials, with_pin: bool, progress: Progress) -> Decisions:
    """As if all these people were enrolled at one station, where each attempt has a threshold of its own.

    An attempt keeps its threshold in every scenario, so that they differ only in their scores.
    """
    thresholds = np.full(trials.claimed.shape, engine.rule.level(with_pin))
    probes = [probe for subject in trials.subjects for probe in subject.probes]
    enrolled = {at: s.enrolment.features for at, s in enumerate(trials.subjects) if s.enrolment.features is not None}
    close = np.argwhere(np.any([each >= HOPELESS * engine.rule.lenient for each in trials.scores.values()], axis=0))
    by_key: dict[bytes, list[tuple[int, int]]] = {}
    for row, column in close.tolist():
        by_key.setdefault(trials.keys[trials.claimed[row, column]].secret, []).append((row, column))

    def references(key: PresentedKey, people: set[int]) -> dict[int, Reference]:
        matcher = engine.scheme.under(key)
        return {person: Reference(matcher, matcher.protect(enrolled[person])) for person in people}

    # A station cannot read an enrolment that has a PIN. One spare stands in for whoever is claimed.
    drawn = sorted(enrolled, key=lambda person: trials.keys[person].secret)[: engine.cohort_size + 1]
    cohort = {at: references(trials.keys[at], {at})[at] for at in drawn if engine.cohort_size and not with_pin}

    def decide(places: list[tuple[int, int]]) -> None:
        claims = [int(trials.claimed[place]) for place in places]
        claimed = references(trials.keys[claims[0]], set(claims))
        for place, person in zip(places, claims, strict=True):
            others = [each for other, each in cohort.items() if other != person][: engine.cohort_size]
            evidence = engine.measure(probes[place[0]].samples, replace(claimed[person], cohort=others))
            verdict = judge(engine.rule, evidence, with_pin=with_pin)
            thresholds[place] = np.inf if verdict.objected else verdict.threshold

    in_parallel(decide, by_key.values(), progress)
    return Decisions(trials, thresholds)
