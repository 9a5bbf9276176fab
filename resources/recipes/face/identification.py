"""Open-set identification: how often a search names an outsider, and how often it names a member."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import click
import numpy as np

from recipes.face.trials import CHILDREN, ENROLLED_PHOTOS, Person, Photos, trials
from reguise.arrays import Array
from reguise.cli.common import table
from reguise.face.engines.base import FaceEngine

GALLERIES = {10: 100, 100: 50, 1000: 3}
"""How many are drawn of each size."""
OUTSIDER_RATE = 1e-3
"""The limit itself, with no margin: some outsiders that count against it are likely to be repeats of a member."""


@dataclass(frozen=True)
class Searches:
    """For each search: by how much the best score passes its threshold to verify, and leads the second."""

    passes: Array
    leads: Array
    rightly: Array
    member: Array
    """Whether the probe is of someone in the gallery. Their enrolled photos are not searched with."""

    def named(self, engine: FaceEngine, people: int) -> Array:
        rise = engine.identification_threshold(people, 0.0)
        return np.asarray((self.passes >= rise) & (self.leads >= engine.identification_margin))


def searches(engine: FaceEngine, persons: Sequence[Person], photos: int, strict: float) -> dict[int, Array]:
    """For each size of gallery that there are people for, the fields of `Searches` as rows."""
    rng, tried, found = np.random.default_rng(0), trials(engine, persons, photos), {}
    margins = tried.margins(engine, strict)
    for size in (size for size in GALLERIES if size < len(margins)):
        parts = []
        for _ in range(GALLERIES[size]):
            gallery = rng.choice(len(margins), size, replace=False)
            scores, own = tried.scores[gallery], tried.own[gallery]
            # Everyone also tries as an outsider, against the gallery without their own enrolment.
            for member, seen in enumerate((np.where(own, -1, scores), scores)):
                probes = np.flatnonzero(tried.genuine[gallery].any(axis=0) | (not member))
                best = gallery[seen[:, probes].argmax(axis=0)], probes
                second, first = np.partition(seen[:, probes], -2, axis=0)[-2:]
                parts.append(np.array([margins[best], first - second, tried.own[best], np.full(len(probes), member)]))
        found[size] = np.hstack(parts)
    return found


@cache
def populations(engine: FaceEngine, photos: Photos, strict: float) -> list[tuple[str, int, Searches]]:
    def pooled(name: str, *crowds: Sequence[Person], enrolled: int) -> Iterator[tuple[str, int, Searches]]:
        each = [searches(engine, persons, enrolled, strict) for persons in crowds]
        for size in GALLERIES:
            if parts := [found[size] for found in each if size in found]:
                yield name, size, Searches(*np.hstack(parts))

    groups = [persons for name, persons in photos.without_repeats.items() if name != CHILDREN]
    adults = [person for persons in groups for person in persons]
    return [
        *pooled("lfw", photos.sets["lfw"], enrolled=ENROLLED_PHOTOS),
        *pooled("cfp", photos.sets["cfp"], enrolled=ENROLLED_PHOTOS),
        *pooled("adults of one group", *groups, enrolled=1),
        *pooled("all adult groups", adults, enrolled=1),
    ]


def per_tenfold(engine: FaceEngine, photos: Photos, strict: float) -> float:
    """The least step at which no population names too many outsiders, at any size."""
    for step in np.arange(0.02, 0.2, 0.0025).round(4).tolist():
        engine.calibration = replace(engine.calibration, per_tenfold=step)
        rates = (s.named(engine, size)[s.member == 0].mean() for _, size, s in populations(engine, photos, strict))
        if max(rates) <= OUTSIDER_RATE:
            return float(step)
    raise click.ClickException("No threshold keeps outsiders from being named.")


def report(engine: FaceEngine, photos: Photos, strict: float) -> str:
    rows = []
    for name, size, searched in populations(engine, photos, strict):
        named, member, rightly = searched.named(engine, size), searched.member == 1, searched.rightly == 1
        shares = [f"{(named & kind)[member].mean():.2%}" if member.any() else "" for kind in (rightly, ~rightly)]
        rows.append((name, size, int((~member).sum()), f"{1000 * named[~member].mean():.2f}", *shares))
    return table(("Searched", "People", "Outsiders", "Named in 1,000", "Members named", "Misnamed"), rows)
