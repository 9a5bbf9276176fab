"""Sets of photos of one person and of several: how alike the photos of an enrolment must be."""

import bisect
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recipes.face.trials import CHILDREN, Person, Photos
from reguise.arrays import Array
from reguise.cli.common import table
from reguise.face.engines.base import FaceEngine
from reguise.face.likeness import main_person

DRAWS = 300
REFUSED = 0.05
"""The share of true pairs, and of true threes, that may be refused on the worst set."""
MAX_SAME_PERSON = 0.31
"""Stricter than this gains little, and leaves no room for a change of glasses or light that the sets lack."""
MAKE_UPS = ((2,), (3,), (5,), (1, 1), (2, 1), (1, 1, 1))
"""The photos that each person gives."""


def drawn(persons: Sequence[Person], make_up: tuple[int, ...]) -> list[Array]:
    rng = np.random.default_rng(0)
    owned = ([photo.sample.features[0] for photo in person if photo.sample and photo.enrols] for person in persons)
    able = [np.array(rows) for rows in owned if len(rows) >= max(make_up)]
    if len(able) < len(make_up):
        return []
    picks = (zip(rng.choice(len(able), len(make_up), replace=False), make_up, strict=True) for _ in range(DRAWS))
    return [np.vstack([rng.permutation(able[who])[:count] for who, count in pick]) for pick in picks]


def strictest(engine: FaceEngine, photos: Photos) -> dict[str, float]:
    """The highest limits that refuse few enough sets of photos of one person."""
    counts = {"same_in_pair": 2, "same_among_more": 3}
    engine.rule = replace(engine.rule, calibration=dict.fromkeys(counts, 0.0))
    return {name: _strictest(engine, photos, count) for name, count in counts.items()}


def _strictest(engine: FaceEngine, photos: Photos, count: int) -> float:
    sets = [[(rows, engine.min_cosine(rows)) for rows in drawn(persons, (count,))] for persons in photos.sets.values()]

    def too_strict(limit: float) -> bool:
        return any(
            np.mean([not main_person(rows, limit + rise).all() for rows, rise in each]) > REFUSED for each in sets
        )

    limits = np.arange(0.1, MAX_SAME_PERSON, 0.005).round(3).tolist()
    return float(limits[bisect.bisect(limits, False, key=too_strict) - 1])


def report(engine: FaceEngine, photos: Photos) -> str:
    def refused(persons: Sequence[Person], make_up: tuple[int, ...]) -> str:
        verdicts = [not main_person(rows, engine.min_cosine(rows)).all() for rows in drawn(persons, make_up)]
        return f"{np.mean(verdicts):.1%}" if verdicts else ""

    sets = photos.sets | {CHILDREN: photos.groups[CHILDREN]}
    rows = [(name, *(refused(persons, make_up) for make_up in MAKE_UPS)) for name, persons in sets.items()]
    return table(("Enrolments refused", *(" + ".join(map(str, make_up)) for make_up in MAKE_UPS)), rows)
