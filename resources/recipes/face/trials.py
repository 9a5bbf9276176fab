"""Every face set as trials in which the impostor holds the victim's key, measured by the engine itself."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import cast

import click
import numpy as np

from recipes.face.conditions import CONDITIONS, UNSEEN
from recipes.people import Part, people
from reguise.arrays import Array, Frame
from reguise.capture.pictures import read_frames
from reguise.engines.base import Purpose, Reference
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import Evidence, Flags, Values
from reguise.errors import NotAcquired
from reguise.face.engines.base import FaceEngine, FaceSample
from reguise.face.geometry import Face
from reguise.face.quality import TO_ENROLL
from reguise.lab.data.folders import list_people
from reguise.lab.data.seeds import seeded_key
from reguise.protection.translated_rp import ProjectionMatcher

SETS = ("orl", "caltech", "webcam", "poses", "cfp", "lfw")
CHILDREN, PLAIN = "children", "plain"
ENROLLED_PHOTOS, KEYS = 3, 16
IN_CONDITIONS = {"webcam": (8, np.s_[::4]), "caltech": (13, np.s_[:4]), "orl": (20, np.s_[:4]), "cfp": (20, np.s_[:4])}
"""How many people of each set are put in every condition, and which of their photos."""
REPEAT_COSINE, OWN_REPEAT_COSINE = 0.6, 0.65
"""FairFace shows some people more than once. Adults' photos that `face-neural` finds this alike count as one's: no two
strangers of `lfw` or `cfp` reach the first. Its own trials use the second, so that it excuses fewer of its own errors.
"""


@dataclass(frozen=True)
class Photo:
    sample: FaceSample | None
    """None if it was refused."""
    enrols: bool = False


Person = Sequence[Photo]


@dataclass(frozen=True)
class Trials:
    """A row for each enrolment, and a column for each attempt that was acquired."""

    evidence: Evidence
    people: Array
    """The place of each row's person."""
    own: Flags
    genuine: Flags
    """The person's own attempts with photos that were not enrolled."""

    def at(self, index: object) -> Evidence:
        """The evidence of some of the trials."""

        def part(values: Values) -> Array:
            return cast(Array, np.broadcast_to(values, self.own.shape)[index])  # type: ignore[call-overload]

        return Evidence(part(self.evidence.score), {name: part(each) for name, each in self.evidence.measures.items()})


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    version = click.option("--version", type=int, help="The newest, unless this is given.")
    return click.option("--engine", "name", required=True)(version(command))


cache_option = click.option(
    "--cache", type=Path, help="Keeps the photos' descriptions. Empty it when the quality checks change."
)


def face_engine(name: str, version: int | None = None) -> FaceEngine:
    return cast(FaceEngine, load_engine(name, version))


def described(engine: FaceEngine, frame: Frame) -> Photo:
    try:
        sighting = engine.sight(frame)
        return Photo(engine.sample_of(sighting, Purpose.VERIFY), not sighting.fault(TO_ENROLL))
    except NotAcquired:
        return Photo(None)


class Photos:
    """The sets, as one engine describes them. Of `lfw`, only the people whom nothing was trained on."""

    def __init__(self, engine: FaceEngine, data: Path, cache: Path | None = None) -> None:
        self._engine, self._data, self._cache = engine, data, cache

    @cached_property
    def sets(self) -> dict[str, list[Person]]:
        return {name: self._described(f"set-{name}", partial(_frames, self._data, name)) for name in SETS}

    @cached_property
    def groups(self) -> dict[str, list[Person]]:
        def alone(files: Sequence[Path]) -> Iterator[Sequence[Frame]]:
            return map(read_frames, files)

        folders = list_people(self._data / "face/groups")
        return {group.name: self._described(f"group-{group.name}", partial(alone, group.files)) for group in folders}

    @cached_property
    def without_repeats(self) -> dict[str, list[Person]]:
        """The groups, without the adults who appear more than once, or whom `face-neural` cannot check for that."""
        neural = face_engine("face-neural")
        labelled = self if self._engine is neural else Photos(neural, self._data, self._cache)
        adults = {name: group for name, group in labelled.groups.items() if name != CHILDREN}
        samples = [photo.sample for group in adults.values() for (photo,) in group]
        rows = np.concatenate([sample.features if sample else np.zeros((1, 128)) for sample in samples])
        least = OWN_REPEAT_COSINE if labelled is self else REPEAT_COSINE
        repeats = iter((rows @ rows.T >= least).sum(axis=0) != 1)
        return self.groups | {name: [one for one in self.groups[name] if not next(repeats)] for name in adults}

    def sharing(self, condition: str, set_name: str) -> list[Person]:
        """Some people of a set, all in one condition. `PLAIN` gives the same photos as they are."""

        def changed() -> Iterator[list[Frame]]:
            change = (CONDITIONS | UNSEEN | {PLAIN: lambda photo, _: photo})[condition]
            return ([change(*pair) for pair in own] for own in _placed(self._data, set_name))

        return self._described(f"cond-{condition}-{set_name}", changed)

    def _described(self, name: str, frames: Callable[[], Iterable[Iterable[Frame]]]) -> list[Person]:
        file = self._cache and self._cache / f"{self._engine.listing.stem}-{name}.pickle"
        if file and file.exists():
            return cast(list[Person], pickle.loads(file.read_bytes()))
        persons: list[Person] = [[described(self._engine, frame) for frame in own] for own in frames()]
        if file:
            file.write_bytes(pickle.dumps(persons))
        return persons


def _files(data: Path, name: str) -> list[Sequence[Path]]:
    parts = (people(data, f"face/{name}", part) for part in (Part.CALIBRATE, Part.REPORT))
    return [one.files for one in sorted((one for part in parts for one in part), key=lambda one: one.name)]


def _frames(data: Path, name: str) -> Iterator[list[Frame]]:
    return ([read_frames(file)[0] for file in files] for files in _files(data, name))


@cache
def _placed(data: Path, name: str) -> list[list[tuple[Frame, Face]]]:
    count, photos = IN_CONDITIONS[name]
    frames = ([read_frames(file)[0] for file in files[photos]] for files in _files(data, name)[:count])
    return [[(frame, face_engine("face-neural").sight(frame).face) for frame in own] for own in frames]


def enrolments(engine: FaceEngine, persons: Sequence[Person], photos: int) -> Iterator[tuple[int, Array]]:
    """The place and features of each person whose first photos enrol."""
    for place, person in enumerate(persons):
        with suppress(NotAcquired):
            if samples := [photo.sample for photo in person[:photos] if photo.sample and photo.enrols]:
                yield place, engine.features(samples, Purpose.ENROLL)


@cache
def matcher_of(engine: FaceEngine, number: int) -> ProjectionMatcher:
    return cast(ProjectionMatcher, engine.scheme.under(seeded_key(0, number)))


def trials(
    engine: FaceEngine,
    persons: Sequence[Person],
    photos: int = ENROLLED_PHOTOS,
    presented: int = 1,
    teach: Callable[[int, Reference], Reference] | None = None,
) -> Trials | None:
    """Every photo against every enrolment. An attempt is a photo and those after it, up to `presented` in all.

    `teach` may change the enrolment of the person at a place. None if nobody could be enrolled.
    """
    enrolled: Mapping[int, Array] = dict(enrolments(engine, persons, photos))
    if not enrolled:
        return None
    starts = [(who, n) for who, person in enumerate(persons) for n, photo in enumerate(person) if photo.sample]
    attempts = [[photo.sample for photo in persons[who][n : n + presented] if photo.sample] for who, n in starts]
    probes = np.concatenate([engine.features(samples, Purpose.VERIFY) for samples in attempts])
    features = np.concatenate([*enrolled.values()])
    scores, directions = np.empty((len(features), len(probes))), np.empty_like(features)
    for key in range(min(KEYS, len(features))):
        matcher = matcher_of(engine, key)
        templates = matcher.protect(features[key::KEYS])
        for row, place in enumerate([*enrolled][key::KEYS]):
            if teach:
                templates[row] = teach(place, Reference(matcher, templates[row : row + 1].copy())).template[0]
        scores[key::KEYS], directions[key::KEYS] = matcher.scores([templates], [probes]), matcher.direction(templates)
    owners, numbers = np.array(starts).T
    own = np.equal.outer([*enrolled], owners)
    evidence = Evidence(scores, engine.measures(directions, attempts))
    return Trials(evidence, np.array([*enrolled]), own, own & (numbers >= photos))
