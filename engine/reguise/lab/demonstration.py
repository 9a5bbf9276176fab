"""The live demonstration. It has keys of its own and holds everything in memory: no station, and no file written."""

import functools
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from reguise.arrays import Array, Frame
from reguise.capture.recordings import Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import Engine, Purpose, Sample, Terms
from reguise.engines.catalogue import Modality, load_engine
from reguise.engines.face import FaceEngine
from reguise.engines.live import Live, collect
from reguise.errors import NotAcquired
from reguise.lab import formulas, pictures
from reguise.lab import thief as steal
from reguise.lab.bench import SAMPLES
from reguise.lab.catalogue import PAPERS_ENGINES
from reguise.lab.cohort import extract
from reguise.lab.folders import list_people
from reguise.lab.results import Picture
from reguise.lab.trials import Scenario, run_trials
from reguise.lab.variants import Keyed, Untranslated, scheme_of, width_of
from reguise.protection.keys import Key
from reguise.settings import Settings
from reguise.voice import spectrum

LARGEST_M = 400
MOST_LEAKS = 90
FRAMES_KEPT = 10
SAMPLES_ENROLLED = 5


class Turn(StrEnum):
    RIGHT_KEY = "right-key"
    WRONG_KEY = "wrong-key"
    STOLEN_KEY = "stolen-key"
    REISSUE = "reissue"


@dataclass(frozen=True)
class Capture:
    pictures: tuple[Picture, Picture]
    """What the device gave, and what the engine looks at."""
    features: Array


@dataclass(frozen=True)
class Scene:
    steps: Sequence[Picture]
    score: float
    threshold: float
    story: str

    @property
    def accepted(self) -> bool:
        return self.score >= self.threshold


@dataclass(frozen=True)
class Demonstration:
    """Each change gives a new one, so a window can work out a scene on any thread."""

    engine: Engine[Any]
    enrolment: Capture
    probe: Capture
    stranger: Capture
    m: int
    threshold: float
    translated: bool = True
    turn: Turn = Turn.RIGHT_KEY
    key: Key = field(default_factory=Key.generate)
    other_key: Key = field(default_factory=Key.generate)
    """The wrong key or, after a reissue, the old one."""

    @classmethod
    def of_sample(cls, engine_name: str, person: int = 0) -> "Demonstration":
        engine = load_engine(engine_name)
        people, enroll = list_people(SAMPLES[engine.modality]), SAMPLES_ENROLLED
        own, other = (people[(person + step) % len(people)].files for step in (0, 1))
        enrolment = _from_files(engine, own[:enroll], Purpose.ENROLL)
        probe, stranger = (_from_files(engine, [files[enroll]], Purpose.VERIFY) for files in (own, other))
        return cls(engine, enrolment, probe, stranger, scheme_of(engine).m, _threshold(engine))

    @property
    def sizes(self) -> range:
        """The values that M can take."""
        return range(2, min(LARGEST_M, width_of(scheme_of(self.engine))) + 1)

    def with_volunteer(self, live: Live, settings: Settings) -> "Demonstration":
        """Enrol whoever is at the camera or the microphone. Follow it with `with_attempt`."""
        enrolment = _from_device(self.engine, Purpose.ENROLL, live, settings)
        return replace(self, enrolment=enrolment, probe=enrolment, key=Key.generate())

    def with_attempt(self, live: Live, settings: Settings) -> "Demonstration":
        return replace(self, probe=_from_device(self.engine, Purpose.VERIFY, live, settings), turn=Turn.RIGHT_KEY)

    def taking(self, turn: Turn) -> "Demonstration":
        if turn is Turn.REISSUE:
            return replace(self, turn=turn, key=self.key.reissued(), other_key=self.key)
        return replace(self, turn=turn, other_key=Key.generate())

    def _under(self, key: Key) -> Keyed:
        scheme = scheme_of(self.engine, self.m)
        return (scheme if self.translated else Untranslated(scheme)).under(key.present())

    def scene(self) -> Scene:
        matcher = self._under(self.key)
        other = self._under(self.other_key) if self.turn in (Turn.WRONG_KEY, Turn.REISSUE) else matcher
        template = matcher.protect(self.enrolment.features)
        shown = self.stranger if self.turn is Turn.STOLEN_KEY else self.probe
        tried = other.protect(self.enrolment.features) if self.turn is Turn.REISSUE else template
        score = (other if self.turn is Turn.WRONG_KEY else matcher).scores([tried], [shown.features]).item()
        stored = Picture("Stored template", pictures.tiles(template))
        if self.turn is Turn.REISSUE:
            stored = Picture("Old and new templates", pictures.side_by_side(pictures.tiles(tried), stored.pixels))
        steps = [*shown.pictures, stored]
        story = self._story(score >= self.threshold, matcher.scores([template], [self.probe.features]).item())
        return Scene(steps, score, self.threshold, story)

    def _story(self, accepted: bool, own_score: float) -> str:
        match self.turn:
            case Turn.RIGHT_KEY:
                mistake = "" if accepted else " They were turned away: a false non-match."
                return f"A new capture, under the key of the person who enrolled.{mistake}"
            case Turn.STOLEN_KEY:
                why = "They got in: a false match." if accepted else f"Only the {self.engine.modality} keeps them out."
                return f"A stranger with the person's key. {why}"
            case Turn.REISSUE:
                return f"This score is the old template's, under the new key. The new template scores {own_score:.3f}."
            case Turn.WRONG_KEY:
                if self.translated:
                    why = "The translation throws the score off the scale."
                elif accepted:
                    why = "Without translation it got in by chance."
                else:
                    why = "Without translation only chance keeps it out: try a small M."
                return f"The same capture, under another key. {why}"

    def theft(self) -> list[Picture]:
        """What was enrolled, and what a thief rebuilds of it. It is slower than a scene, and no turn changes it."""
        matcher, guess = self._under(self.key), self._under(Key.generate())
        template = matcher.protect(self.enrolment.features)
        thief = steal.Thief(scheme_of(self.engine, self.m))
        prize, coarse = thief.prize(self.enrolment.features), steal.Coarse(thief.scheme)
        alone, keyed = (steal.least_norm(steal.projection_of(m), thief.read(m, template)) for m in (guess, matcher))
        leaks = min(MOST_LEAKS, formulas.leaks_to_recover(width_of(thief.scheme), self.m) + 2)
        matchers = [coarse.scheme.under(Key.generate().present()) for _ in range(leaks)]
        several = steal.cross_match(coarse, [self.enrolment.features], matchers, [leaks])[0][0]
        hauls = (("Template alone", alone), ("With its key", keyed), (f"{leaks} fresh keys", several))
        return [
            Picture("What was enrolled\n", pictures.picture_of(prize)),
            *(
                Picture(f"{name}\nlikeness {steal.likeness(haul, prize):z.2f}", pictures.picture_of(haul))
                for name, haul in hauls
            ),
        ]


@functools.cache
def _threshold(engine: Engine[Any]) -> float:
    """The shipped one. That turns most people away from the papers' engines, which get one fitted to the samples."""
    if engine.name not in PAPERS_ENGINES:
        return engine.threshold(with_pin=False)
    subjects = extract(engine, list_people(SAMPLES[engine.modality]), SAMPLES_ENROLLED)
    trials = run_trials(engine.scheme, subjects, [Scenario.UNPROTECTED])
    genuine, impostor = trials.genuine(Scenario.UNPROTECTED), trials.impostor(Scenario.UNPROTECTED)
    return float(np.nanmedian(genuine) + np.quantile(impostor, 0.75)) / 2


def _from_files(engine: Engine[Any], files: Sequence[Path], purpose: Purpose) -> Capture:
    return _capture(engine, engine.read(files[0]), acquire(engine, files, purpose), purpose)


def _from_device(engine: Engine[Any], purpose: Purpose, live: Live, settings: Settings) -> Capture:
    pieces: deque[Any] = deque(maxlen=FRAMES_KEPT if engine.modality is Modality.FACE else None)
    samples = collect(engine, Terms(purpose, challenge=False), replace(live, on_piece=pieces.append), settings)
    return _capture(engine, pieces, samples, purpose)


def _capture(engine: Engine[Any], pieces: Sequence[Any], samples: Sequence[Sample], purpose: Purpose) -> Capture:
    shown = _face(engine, pieces) if isinstance(engine, FaceEngine) else _voice(pieces)
    return Capture(shown, engine.features(samples, purpose))


def _face(engine: FaceEngine, frames: Sequence[Frame]) -> tuple[Picture, Picture]:
    for frame in reversed(frames):
        with suppress(NotAcquired):
            return Picture("Camera", frame), Picture("Aligned face", engine.crop(frame))
    raise NotAcquired("The face left the picture. Stay in view until the capture ends.")


def _voice(blocks: Sequence[Recording]) -> tuple[Picture, Picture]:
    sound = Recording(np.concatenate([block.samples for block in blocks]), blocks[0].rate).at(spectrum.RATE)
    return Picture("Microphone", pictures.waveform(sound)), Picture("Spectrum", pictures.spectrogram(sound))
