"""Scoring probes against enrolments, under a seeded key for each person."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.lab.accuracy.metrics import Indices
from reguise.lab.data.extraction import Subject
from reguise.lab.data.seeds import seeded_key
from reguise.lab.progress import Progress, in_parallel, silent, staged
from reguise.lab.schemes.variants import FEW_KEYS, Keyable, Scorer, costly
from reguise.protection.keys import PresentedKey

MAX_TRIALS = 5_000_000
BATCH_BYTES = 16 * 2**20
"""A matcher copies the probes that it is given, so it gets this much of them at a time."""
GROUP = 64
"""The most templates that are scored together under one key."""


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
    keys: Mapping[int, PresentedKey]
    """Each person's own."""

    @property
    def actual(self) -> Indices:
        return np.broadcast_to(self.claimed[:, :1], self.claimed.shape)

    def square(self, values: NDArray[Any]) -> NDArray[Any]:
        """For `first_attempts`: a value for each trial, with a row for each attempt and a column for each template."""
        return np.take_along_axis(values, np.argsort(self.claimed, axis=1), axis=1)

    def genuine(self, scenario: Scenario = Scenario.STOLEN_KEY) -> Array:
        return self.scores[scenario][:, 0]

    def impostor(self, scenario: Scenario = Scenario.STOLEN_KEY) -> Array:
        """Those that were acquired."""
        scores = self.scores[scenario][:, 1:]
        return scores[~np.isnan(scores)]


def run_trials(
    scheme: Keyable,
    subjects: Sequence[Subject],
    scenarios: Collection[Scenario] = tuple(Scenario),
    seed: int = 0,
    progress: Progress = silent,
    max_trials: int = MAX_TRIALS,
    *,
    one_key: bool = False,
) -> Trials:
    """Try every probe against every enrolment or, past `max_trials`, against a seeded sample of the others.

    Each person has a key of their own, unless the scheme is costly, when people share a few. With `one_key`, the
    stolen-key scenario puts everyone under the same key, as both papers do, which is quicker.
    """
    ring = _Ring(subjects, seed, max_trials)
    scores = {scenario: np.full(ring.claimed.shape, np.nan) for scenario in Scenario if scenario in scenarios}
    enrolled = {person: s.enrolment.features for person, s in enumerate(subjects) if s.enrolment.features is not None}
    stolen = None if one_key else scores.get(Scenario.STOLEN_KEY)
    own = scores.get(Scenario.OWN_KEY)
    holders = ring.arcs(FEW_KEYS if costly(scheme) else len(subjects))
    keys = {person: seeded_key(seed, subjects[people[0]].name) for people in holders for person in people}
    templates: dict[int, Array] = {}

    def enroll(people: list[int]) -> None:
        matcher = scheme.under(keys[people[0]])
        made = {person: matcher.protect(enrolled[person]) for person in people if person in enrolled}
        templates.update(made)
        if stolen is not None and made:
            ring.fill(stolen, matcher, made)
        if own is not None:
            for person, template in made.items():
                own[ring.rows_of(person), 0] = ring.score(matcher, [template], ring.rows_of(person))[0]

    # A second pass, because it needs every template and a matcher can be too large to keep one for each person.
    def present_own_key(into: Array, people: list[int]) -> None:
        matcher = scheme.under(seeded_key(seed, subjects[people[0]].name, "impostor"))
        for person in people:
            others = enumerate(ring.claims_of(person).tolist()[1:], start=1)
            claims = {column: templates[other] for column, other in others if other in templates}
            if claims:
                rows = ring.rows_of(person)
                into[np.ix_(rows, np.array([*claims]))] = ring.score(matcher, [*claims.values()], rows).T

    def under_one(matcher: Scorer, into: Array, part: Progress) -> None:
        def fill(people: list[int]) -> None:
            ring.fill(into, matcher, {person: matcher.protect(enrolled[person]) for person in people})

        in_parallel(fill, ring.neighbours(enrolled), part)

    passes: list[Callable[[Progress], object]] = []
    if stolen is not None or own is not None:
        passes.append(partial(in_parallel, enroll, holders))
    if own is not None:
        passes.append(partial(in_parallel, partial(present_own_key, own), holders))
    if one_key and Scenario.STOLEN_KEY in scores:
        passes.append(partial(under_one, scheme.under(seeded_key(seed)), scores[Scenario.STOLEN_KEY]))
    if Scenario.UNPROTECTED in scores:
        passes.append(partial(under_one, scheme.unprotected(), scores[Scenario.UNPROTECTED]))
    for run, part in staged(passes, progress):
        run(part)
    return Trials(subjects, ring.claimed, scores, keys)


def first_attempts(scheme: Keyable, subjects: Sequence[Subject], scenario: Scenario, seed: int = 0) -> Trials:
    """Each person's first usable probe, against everyone."""
    firsts = [replace(each, probes=tuple(p for p in each.probes if p.features is not None)[:1]) for each in subjects]
    return run_trials(scheme, firsts, [scenario], seed, max_trials=len(firsts) ** 2, one_key=costly(scheme))


class _Ring:
    """People stand in a shuffled ring, and each claims to be themselves and then the next ones around it."""

    def __init__(self, subjects: Sequence[Subject], seed: int, max_trials: int) -> None:
        probes = [probe.features for subject in subjects for probe in subject.probes]
        self._features = {row: features for row, features in enumerate(probes) if features is not None}
        self._batch = max(1, BATCH_BYTES // max((features.nbytes for features in self._features.values()), default=1))
        self._order = np.random.default_rng(seed).permutation(len(subjects))
        self._place = np.argsort(self._order)
        self._steps = np.arange(min(len(subjects), max(2, max_trials // max(1, len(probes)))))
        actual = np.repeat(np.arange(len(subjects)), [len(subject.probes) for subject in subjects])
        self.claimed = self.claims_of(actual)
        self._acquired = np.array([features is not None for features in probes], bool)

    def claims_of(self, people: int | Indices) -> Indices:
        claims: Indices = self._order[np.add.outer(self._place[people], self._steps) % len(self._order)]
        return claims

    def rows_of(self, person: int) -> Indices:
        """The person's probes that were acquired."""
        return np.flatnonzero(self._acquired & (self.claimed[:, 0] == person))

    def arcs(self, most: int) -> list[list[int]]:
        """The ring, cut into at most this many parts."""
        return [arc.tolist() for arc in np.array_split(self._order, max(1, most)) if arc.size]

    def neighbours(self, people: Collection[int]) -> list[list[int]]:
        """Groups from around the ring, whom nearly the same probes claim."""
        ordered = [person for person in self._order.tolist() if person in people]
        size = GROUP if len(self._steps) == len(self._order) else min(GROUP, 1 + len(self._steps) // 4)
        return [ordered[at : at + size] for at in range(0, len(ordered), size)]

    def fill(self, into: Array, matcher: Scorer, templates: Mapping[int, Array]) -> None:
        """Score the trials that claim these people."""
        claims = [self._claiming(person) for person in templates]
        wanted = np.unique(np.concatenate([rows for rows, _ in claims]))
        for (rows, columns), scores in zip(claims, self.score(matcher, [*templates.values()], wanted), strict=True):
            into[rows, columns] = scores[np.searchsorted(wanted, rows)]

    def _claiming(self, person: int) -> tuple[Indices, Indices]:
        """The rows and columns of the acquired trials that claim this person."""
        columns = (self._place[person] - self._place[self.claimed[:, 0]]) % len(self._order)
        rows = np.flatnonzero(self._acquired & (columns < len(self._steps)))
        return rows, columns[rows]

    def score(self, matcher: Scorer, templates: Sequence[Array], rows: Indices) -> Array:
        probes = [self._features[row] for row in rows.tolist()]
        batches = [
            matcher.scores(templates, probes[at : at + self._batch]) for at in range(0, len(probes), self._batch)
        ]
        return np.hstack([np.empty((len(templates), 0)), *batches])
