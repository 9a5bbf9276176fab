"""Which trials are accepted: by one threshold, or as a station decides each attempt."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reguise.engines.base import Engine, Reference
from reguise.engines.rule import Flags, judge
from reguise.lab.accuracy.trials import Scenario, Trials
from reguise.lab.progress import Progress, in_parallel
from reguise.protection.keys import PresentedKey


@dataclass(frozen=True)
class Decisions:
    trials: Trials
    accepted: Mapping[Scenario, Flags]


def at_thresholds(trials: Trials, thresholds: Mapping[Scenario, float]) -> Decisions:
    """For what has no rule of a station's: another scheme, another M, or a threshold that was given or fitted."""
    return Decisions(trials, {scenario: scores >= thresholds[scenario] for scenario, scores in trials.scores.items()})


def as_at_a_station(engine: Engine, trials: Trials, with_pin: bool, progress: Progress) -> Decisions:
    """Each attempt has a threshold of its own. Only its score differs between scenarios, not its other evidence."""
    scores = np.stack([*trials.scores.values()], axis=-1)
    accepted = np.zeros(scores.shape, bool)
    probes = [probe for subject in trials.subjects for probe in subject.probes]
    enrolled = {at: s.enrolment.features for at, s in enumerate(trials.subjects) if s.enrolment.features is not None}
    close = np.argwhere((scores >= engine.rule.least_score).any(axis=-1))
    by_key: dict[bytes, list[tuple[int, int]]] = {}
    for row, column in close.tolist():
        by_key.setdefault(trials.keys[trials.claimed[row, column]].secret, []).append((row, column))

    def references(key: PresentedKey, people: set[int]) -> dict[int, Reference]:
        matcher = engine.scheme.under(key)
        return {
            person: Reference(
                matcher, matcher.protect(enrolled[person]), engine.facts_of(trials.subjects[person].samples)
            )
            for person in people
        }

    def decide(places: list[tuple[int, int]]) -> None:
        claims = [int(trials.claimed[place]) for place in places]
        claimed = references(trials.keys[claims[0]], set(claims))
        for place, person in zip(places, claims, strict=True):
            evidence = engine.measure(probes[place[0]].samples, claimed[person])
            accepted[place] = judge(engine.rule, replace(evidence, score=scores[place]), with_pin=with_pin).accepted

    in_parallel(decide, by_key.values(), progress)
    return Decisions(trials, dict(zip(trials.scores, np.moveaxis(accepted, -1, 0), strict=True)))
