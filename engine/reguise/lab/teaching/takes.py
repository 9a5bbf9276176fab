"""Someone's pictures or speech, held in memory for a demonstration so that any engine can describe them."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from reguise.arrays import Array, Frame
from reguise.capture.recordings import Recording
from reguise.engines.acquire import Source, acquire, read_media
from reguise.engines.base import CaptureOptions, Engine, Purpose, Sample
from reguise.engines.catalogue import Modality, load_engine
from reguise.engines.live import Live, collect
from reguise.errors import NotAcquired
from reguise.face.engines.base import FaceEngine
from reguise.lab.data.folders import list_people
from reguise.lab.output import pictures
from reguise.settings import Settings
from reguise.voice import spectrum
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES

DEMO_FOLDERS = {Modality.FACE: SAMPLE_FACES, Modality.VOICE: SAMPLE_VOICES}
FRAMES_KEPT = 6
SAMPLES_ENROLLED = 5
LONGEST_SIDE = 640


class Role(StrEnum):
    OWNER = "owner"
    ATTEMPT = "attempt"
    """The owner, captured again."""
    IMPOSTOR = "impostor"

    @property
    def purpose(self) -> Purpose:
        return Purpose.ENROLL if self is Role.OWNER else Purpose.VERIFY


@dataclass(frozen=True)
class Capture:
    """What one engine made of a take."""

    samples: Sequence[Sample]
    features: Array
    media: Frame | Recording
    """The frame in which the face was found, or the first recording."""
    picture: Frame


@dataclass(frozen=True, eq=False)
class Take:
    sources: tuple[Source, ...]
    """Files, or what a device captured."""
    _described: dict[tuple[str, Purpose], Capture] = field(default_factory=dict, repr=False)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(each for each in self.sources if isinstance(each, Path))

    @property
    def is_sample(self) -> bool:
        return any(file.is_relative_to(folder) for file in self.files for folder in DEMO_FOLDERS.values())

    @classmethod
    def filmed(cls, engine_name: str, role: Role, live: Live, settings: Settings) -> "Take":
        """Whoever is at the camera or the microphone. No prompt is asked of them."""
        engine = load_engine(engine_name)
        pieces: deque[Any] = deque(maxlen=FRAMES_KEPT if engine.modality is Modality.FACE else None)
        samples = collect(
            engine, CaptureOptions(role.purpose, challenge=False), replace(live, on_piece=pieces.append), settings
        )
        if engine.modality is Modality.VOICE:
            take = cls((Recording(np.concatenate([block.samples for block in pieces]), pieces[0].rate),))
        else:
            take = cls(tuple([each.media for each in samples if each.media is not None][:FRAMES_KEPT] or pieces))
        take._described[engine.name, role.purpose] = take._capture(engine, samples, role)
        return take

    def described(self, engine: Engine, role: Role) -> Capture:
        """Raises `NotAcquired` if this engine cannot use it."""
        if (wanted := (engine.name, role.purpose)) not in self._described:
            self._described[wanted] = self._capture(engine, acquire(engine, self.sources, role.purpose), role)
        return self._described[wanted]

    def _capture(self, engine: Engine, samples: Sequence[Sample], role: Role) -> Capture:
        features = engine.features(samples, role.purpose)
        media: Iterator[Any] = (
            read_media(engine.modality, each)[0] if isinstance(each, Path) else each for each in self.sources
        )
        if not isinstance(engine, FaceEngine):
            recording = next(media)
            return Capture(samples, features, recording, pictures.spectrogram(recording.at(spectrum.RATE)))
        for frame in media:
            with suppress(NotAcquired):
                engine.sight(frame)
                break
        return Capture(samples, features, frame, pictures.at_most(frame, LONGEST_SIDE))


def takes_of(role: Role, files: Sequence[Path]) -> dict[Role, Take]:
    """Of the owner's files, the last is their attempt and the others enrol. A single one does both."""
    if role is not Role.OWNER:
        return {role: Take(tuple(files))}
    return {role: Take(tuple(files[:-1] or files)), Role.ATTEMPT: Take((files[-1],))}


def sample_takes(modality: Modality, owner: int = 0, impostor: int = 0) -> dict[Role, Take]:
    """The sample people in turn. The impostor is counted from the one after the owner, and is never the owner."""
    people = list_people(DEMO_FOLDERS[modality])
    own, other = (people[place % len(people)].files for place in (owner, owner + 1 + impostor % (len(people) - 1)))
    return takes_of(Role.OWNER, own[: SAMPLES_ENROLLED + 1]) | takes_of(Role.IMPOSTOR, [other[SAMPLES_ENROLLED]])
