"""Every face set as trials in which the impostor holds the victim's key."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import click
import numpy as np
from numpy.typing import NDArray

from recipes.face.conditions import Condition
from recipes.people import Part, people
from reguise.arrays import Array, Frame
from reguise.capture.pictures import read_frames
from reguise.engines.base import Purpose
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import Evidence, judge
from reguise.errors import NotAcquired
from reguise.face.engines.base import FaceEngine, FaceSample
from reguise.face.quality import TO_ENROLL
from reguise.lab.folders import list_people
from reguise.lab.seeds import seeded_key
from reguise.protection.translated_rp import ProjectionMatcher

SETS = ("orl", "caltech", "webcam", "poses", "cfp", "lfw")
CHILDREN = "children"
ENROLLED_PHOTOS, KEYS = 3, 16
IN_CONDITIONS = {"webcam": 8, "caltech": 13, "orl": 20, "cfp": 20}
"""The people of each set who are put in every condition."""
REPEAT_COSINE = 0.65
"""FairFace shows some people more than once. Adults' photos that `face-neural` finds this alike count as one's."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Photo:
    sample: FaceSample | None
    """None if it was refused."""
    enrols: bool = False


Person = Sequence[Photo]


@dataclass(frozen=True)
class Trials:
    """A row for each enrolment and a column for each photo that was acquired."""

    scores: Array
    crowded: Array
    obscurity: Array
    own: Mask
    genuine: Mask
    """The person's own photos that were not enrolled."""
    attempts: int
    """The genuine attempts, with those whose photo or enrolment was refused."""

    def margins(self, engine: FaceEngine, threshold: float) -> Array:
        """By how much each score passes the threshold of its own attempt."""
        evidence = Evidence(self.scores, {"cohort_similarity": self.crowded, "occlusion": self.obscurity})
        return self.scores - judge(replace(engine.rule, strict=threshold), evidence).threshold


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    version = click.option("--version", type=int, help="The newest, unless this is given.")
    return click.option("--engine", "name", required=True)(version(command))


def face_engine(name: str, version: int | None = None) -> FaceEngine:
    return cast(FaceEngine, load_engine(name, version))


class Photos:
    """The sets, as one engine describes them. Of `lfw`, only the people whom nothing was trained on."""

    def __init__(self, engine: FaceEngine, data: Path, in_conditions: Iterable[str] = IN_CONDITIONS) -> None:
        self._in_conditions = {name: IN_CONDITIONS[name] for name in in_conditions}
        self._engine, self._data, self._neural = engine, data, face_engine("face-neural")

    @cached_property
    def sets(self) -> dict[str, list[Person]]:
        return {name: [self._described(map(_frame, files)) for files in self._files(name)] for name in SETS}

    @cached_property
    def groups(self) -> dict[str, list[Person]]:
        folders = list_people(self._data / "face/groups")
        return {group.name: [self._described([_frame(file)]) for file in group.files] for group in folders}

    @cached_property
    def without_repeats(self) -> dict[str, list[Person]]:
        """The groups, without the adults who appear more than once."""
        labelled = self if self._engine is self._neural else Photos(self._neural, self._data)
        adults = {name: group for name, group in labelled.groups.items() if name != CHILDREN}
        samples = [photo.sample for group in adults.values() for (photo,) in group]
        rows = np.concatenate([sample.features if sample else np.zeros((1, 128)) for sample in samples])
        repeats = iter((rows @ rows.T >= REPEAT_COSINE).sum(axis=0) > 1)
        return self.groups | {name: [one for one in self.groups[name] if not next(repeats)] for name in adults}

    def sharing(self, conditions: dict[str, Condition]) -> dict[str, list[list[Person]]]:
        """For each condition, the people of several sets in it."""
        found: dict[str, list[list[Person]]] = {name: [] for name in conditions}
        for set_name, count in self._in_conditions.items():
            frames = [[*map(_frame, files[: ENROLLED_PHOTOS + 1])] for files in self._files(set_name)[:count]]
            placed = [[(frame, self._neural.sight(frame).face) for frame in own] for own in frames]
            for name, change in conditions.items():
                found[name].append([self._described(change(*pair) for pair in own) for own in placed])
        return found

    def _files(self, name: str) -> list[Sequence[Path]]:
        parts = (people(self._data, f"face/{name}", part) for part in (Part.CALIBRATE, Part.REPORT))
        return [one.files for one in sorted((one for part in parts for one in part), key=lambda one: one.name)]

    def _described(self, frames: Iterable[Frame]) -> Person:
        photos = []
        for frame in frames:
            try:
                sighting = self._engine.sight(frame)
                photos.append(Photo(self._engine.sample_of(sighting, Purpose.VERIFY), not sighting.fault(TO_ENROLL)))
            except NotAcquired:
                photos.append(Photo(None))
        return photos


def _frame(file: Path) -> Frame:
    return read_frames(file)[0]


def enrolments(engine: FaceEngine, persons: Sequence[Person], photos: int) -> Iterator[tuple[int, Array]]:
    """The place and features of each person whose first photos enrol."""
    for place, person in enumerate(persons):
        with suppress(NotAcquired):
            if samples := [photo.sample for photo in person[:photos] if photo.sample and photo.enrols]:
                yield place, engine.features(samples, Purpose.ENROLL)


def trials(engine: FaceEngine, persons: Sequence[Person], photos: int = ENROLLED_PHOTOS) -> Trials:
    """Every photo against every enrolment, including other people's enrolled photos."""
    attempts = sum(len(person[photos:]) for person in persons)
    enrolled = dict(enrolments(engine, persons, photos))
    probes = [(who, n, p.sample) for who, person in enumerate(persons) for n, p in enumerate(person) if p.sample]
    if not enrolled:
        nothing: Any = np.empty((0, 0), bool)
        return Trials(nothing, nothing, nothing, nothing, nothing, attempts)
    owners, numbers, samples = zip(*probes, strict=True)
    rows, features = np.concatenate([sample.features for sample in samples]), np.concatenate([*enrolled.values()])
    scores, directions = np.empty((len(enrolled), len(rows))), np.empty_like(features)
    for key in range(min(KEYS, len(enrolled))):
        matcher = cast(ProjectionMatcher, engine.scheme.under(seeded_key(0, key)))
        templates = matcher.protect(features[key::KEYS])
        scores[key::KEYS], directions[key::KEYS] = matcher.scores([templates], [rows]), matcher.direction(templates)
    crowded = np.add.outer(engine.crowding(directions), engine.crowding(rows)) / 2
    own, obscurity = np.equal.outer([*enrolled], owners), np.array([sample.obscurity for sample in samples])
    return Trials(scores, crowded, obscurity, own, own & (np.array(numbers) >= photos), attempts)
