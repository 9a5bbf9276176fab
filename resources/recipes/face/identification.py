"""Open-set identification: how often a search names an outsider, and how often it names a member."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import click
import numpy as np

from recipes.face.trials import CHILDREN, ENROLLED_PHOTOS, Person, Photos, trials
from reguise.cli.common import table
from reguise.engines.rule import Evidence, Flags, Rule, judge
from reguise.face.engines.base import FaceEngine

GALLERIES = {10: 100, 100: 30, 1000: 3}
"""How many are drawn of each size."""
OUTSIDER_RATE = 5e-4
"""Half the limit, because the largest galleries are tried by only a few thousand outsiders."""


@dataclass(frozen=True)
class Searches:
    """Searches of galleries of one size, each with the evidence against the member who scored best."""

    population: str
    size: int
    evidence: Evidence
    rightly: Flags
    member: Flags
    """Whether the probe is of someone in the gallery. Their enrolled photos are not searched with."""

    def named(self, rule: Rule) -> Flags:
        return judge(rule, self.evidence, among=self.size).accepted


def searches(engine: FaceEngine, name: str, persons: Sequence[Person], photos: int) -> Iterator[Searches]:
    rng, tried = np.random.default_rng(0), trials(engine, persons, photos)
    assert tried
    for size in (size for size in GALLERIES if size < len(tried.people)):
        parts = []
        for _ in range(GALLERIES[size]):
            gallery = rng.choice(len(tried.people), size, replace=False)
            scores = np.asarray(tried.evidence.score)[gallery]
            # Everyone also tries as an outsider, against the gallery without their own enrolment.
            for member, seen in enumerate((np.where(tried.own[gallery], -1, scores), scores)):
                probes = np.flatnonzero(tried.genuine[gallery].any(axis=0) | (not member))
                best, second = gallery[seen[:, probes].argmax(axis=0)], np.partition(seen[:, probes], -2, axis=0)[-2]
                parts.append([best, probes, second, np.full(len(probes), member)])
        rows, columns, seconds, members = (np.hstack(each) for each in zip(*parts, strict=True))
        evidence = replace(tried.at((rows, columns)), runner_up=seconds)
        yield Searches(name, size, evidence, tried.own[rows, columns], members == 1)


def populations(engine: FaceEngine, photos: Photos) -> list[Searches]:
    groups = [persons for name, persons in photos.without_repeats.items() if name != CHILDREN]
    return [
        *searches(engine, "lfw", photos.sets["lfw"], ENROLLED_PHOTOS),
        *searches(engine, "cfp", photos.sets["cfp"], ENROLLED_PHOTOS),
        *(each for persons in groups for each in searches(engine, "adults of one group", persons, 1)),
        *searches(engine, "all adult groups", [person for persons in groups for person in persons], 1),
    ]


def _pooled(rule: Rule, given: Sequence[Searches]) -> Iterator[tuple[str, int, Flags, Flags, Flags]]:
    for key in dict.fromkeys((each.population, each.size) for each in given):
        parts = [(s.named(rule), s.member, s.rightly) for s in given if (s.population, s.size) == key]
        named, member, rightly = np.hstack(parts)
        yield *key, named, member, rightly


def per_tenfold(rule: Rule, given: Sequence[Searches]) -> float:
    """The least step at which no population names too many outsiders, at any size."""
    for step in np.arange(0.02, 0.2, 0.0025).round(4).tolist():
        pooled = _pooled(replace(rule, per_tenfold=step), given)
        if max(named[~member].mean() for _, _, named, member, _ in pooled) <= OUTSIDER_RATE:
            return float(step)
    raise click.ClickException("No threshold keeps outsiders from being named.")


def report(rule: Rule, given: Sequence[Searches]) -> str:
    rows = []
    for name, size, named, member, rightly in _pooled(rule, given):
        shares = [f"{(named & kind)[member].mean():.2%}" if member.any() else "" for kind in (rightly, ~rightly)]
        rows.append((name, size, int((~member).sum()), f"{1000 * named[~member].mean():.2f}", *shares))
    return table(("Searched", "People", "Outsiders", "Named in 1,000", "Members named", "Misnamed"), rows)
