"""Scoring probes against enrolments, under a seeded key for each person."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from reguise.arrays import Array
from reguise.lab.cohort import Subject
from reguise.lab.metrics import Indices
from reguise.lab.progress import Progress, silent, stage, tracked
from reguise.lab.seeds import seeded_key
from reguise.protection.scheme import Matcher, Scheme

MAX_TRIALS = 5_000_000
BATCH_BYTES = 16 * 2**20
"""A matcher copies the probes that it is given, so it gets this much of them at a time."""


class Scenario(StrEnum):
    STOLEN_KEY = "stolen-key"
    """The impostor presents the key of the person claimed, as everyone does at a station."""
    OWN_KEY = "own-key"
    """The impostor presents a key of their own."""
    UNPROTECTED = "unprotected"


@dataclass(frozen=True)
class Trials:
    """A row for each probe. Its first column claims the probe's own person, and the others claim someone else."""

    subjects: Sequence[Subject]
    claimed: Indices
    """Places in `subjects`."""
    scores: dict[Scenario, Array]
    """NaN where the probe or the enrolment was not acquired."""

    @property
    def actual(self) -> Indices:
        return np.broadcast_to(self.claimed[:, :1], self.claimed.shape)

    def genuine(self, scenario: Scenario = Scenario.STOLEN_KEY) -> Array:
        return self.scores[scenario][:, 0]

    def impostor(self, scenario: Scenario = Scenario.STOLEN_KEY) -> Array:
        """Those that were acquired."""
        scores = self.scores[scenario][:, 1:]
        return scores[~np.isnan(scores)]


def run_trials(
    scheme: Scheme,
    subjects: Sequence[Subject],
    scenarios: Collection[Scenario] = tuple(Scenario),
    seed: int = 0,
    progress: Progress = silent,
    max_trials: int = MAX_TRIALS,
) -> Trials:
    """Try every probe against every enrolment or, past `max_trials`, against a seeded sample of the others."""
    plan = _Plan(subjects, seed, max_trials)
    scores = {scenario: np.full(plan.claimed.shape, np.nan) for scenario in Scenario if scenario in scenarios}
    split = 0.6 if Scenario.OWN_KEY in scores else 1.0
    templates: dict[int, Array] = {}
    baseline = scheme.unprotected() if Scenario.UNPROTECTED in scores else None
    for person, subject in enumerate(tracked(subjects, stage(progress, 0, split))):
        if (features := subject.enrolment.features) is None:
            continue
        rows, columns = plan.claiming(person)
        if scores.keys() - {Scenario.UNPROTECTED}:
            matcher = scheme.under(seeded_key(seed, subject.name))
            templates[person] = matcher.protect(features)
            if Scenario.STOLEN_KEY in scores:
                scores[Scenario.STOLEN_KEY][rows, columns] = plan.score(matcher, [templates[person]], rows)[0]
        if baseline:
            scores[Scenario.UNPROTECTED][rows, columns] = plan.score(baseline, [baseline.protect(features)], rows)[0]
    if Scenario.OWN_KEY in scores:
        # A second pass, because it needs every template and a matcher can be too large to keep one for each person.
        for person, subject in enumerate(tracked(subjects, stage(progress, split, 1))):
            rows = np.flatnonzero(plan.acquired & (plan.claimed[:, 0] == person))
            claims = {column: templates[c] for column, c in enumerate(plan.claims_of(person)) if c in templates}
            if rows.size and claims:
                matcher = scheme.under(seeded_key(seed, subject.name))
                scores[Scenario.OWN_KEY][np.ix_(rows, list(claims))] = plan.score(matcher, [*claims.values()], rows).T
    return Trials(subjects, plan.claimed, scores)


class _Plan:
    """People stand in a shuffled ring, and each claims to be themselves and then the next ones around it."""

    def __init__(self, subjects: Sequence[Subject], seed: int, max_trials: int) -> None:
        probes = [probe.features for subject in subjects for probe in subject.probes]
        self._features = {row: features for row, features in enumerate(probes) if features is not None}
        self._batch = max(1, BATCH_BYTES // max((features.nbytes for features in self._features.values()), default=1))
        self._ring = np.random.default_rng(seed).permutation(len(subjects))
        self._place = np.argsort(self._ring)
        self._steps = np.arange(min(len(subjects), max(2, max_trials // max(1, len(probes)))))
        actual = np.repeat(np.arange(len(subjects)), [len(subject.probes) for subject in subjects])
        self.claimed = self.claims_of(actual)
        self.acquired = np.array([features is not None for features in probes], bool)

    def claims_of(self, people: int | Indices) -> Indices:
        claims: Indices = self._ring[np.add.outer(self._place[people], self._steps) % len(self._ring)]
        return claims

    def claiming(self, person: int) -> tuple[Indices, Indices]:
        """The rows and columns of the acquired trials that claim this person."""
        columns = (self._place[person] - self._place[self.claimed[:, 0]]) % len(self._ring)
        rows = np.flatnonzero(self.acquired & (columns < len(self._steps)))
        return rows, columns[rows]

    def score(self, matcher: Matcher, templates: Sequence[Array], rows: Indices) -> Array:
        probes = [self._features[row] for row in rows.tolist()]
        batches = [
            matcher.scores(templates, probes[at : at + self._batch]) for at in range(0, len(probes), self._batch)
        ]
        return np.hstack([np.empty((len(templates), 0)), *batches])
