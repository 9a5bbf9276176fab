"""What the voice engines share: finding speech, how much of it is enough, and live capture."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reguise.arrays import Array
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.base import Engine, Guidance, Purpose, Sample
from reguise.errors import NotAcquired
from reguise.voice.listening import NO_SIGNAL, NO_SPEECH, Listener
from reguise.voice.speech import Speech, find_speech

SHORTEST_SAMPLE = 0.5


@dataclass(frozen=True)
class Needs:
    """Seconds of speech, pauses left out."""

    least: float
    """Less is refused."""
    live: float
    """A live capture goes on until it has this much."""


class VoiceEngine(Engine[Recording]):
    """A sample's weight is its seconds of speech."""

    to_enroll = Needs(least=4.0, live=15.0)
    to_verify = Needs(least=0.7, live=3.5)

    def needs(self, purpose: Purpose) -> Needs:
        return self.to_enroll if purpose is Purpose.ENROLL else self.to_verify

    @abstractmethod
    def describe(self, speech: Speech) -> Array: ...

    def combine(self, samples: Sequence[Sample]) -> Array:
        return np.concatenate([sample.features for sample in samples])

    def read(self, path: Path) -> Sequence[Recording]:
        return [read_recording(path)]

    def sample(self, media: Recording, purpose: Purpose) -> Sample:
        speech = find_speech(media)
        if speech.seconds < SHORTEST_SAMPLE:
            raise NotAcquired(NO_SPEECH if media.samples.any() else NO_SIGNAL)
        return Sample(self.describe(speech), speech.seconds)

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        if sum(sample.weight for sample in samples) < self.needs(purpose).least:
            raise NotAcquired("There is too little speech. Speak for longer.")
        return self.combine(samples)

    def collector(self, purpose: Purpose, *, challenge: bool = False) -> "VoiceCollector":
        return VoiceCollector(self, purpose)


@dataclass(frozen=True)
class VoiceCollector:
    engine: VoiceEngine
    purpose: Purpose
    _listener: Listener = field(default_factory=Listener)

    @property
    def patience(self) -> float:
        return 5 + 3 * self.engine.needs(self.purpose).live

    def feed(self, piece: Recording, at: float) -> Guidance:
        listener = self._listener
        listener.hear(piece)
        progress = min(1.0, listener.speech_seconds / self.engine.needs(self.purpose).live)
        return Guidance(listener.hint, progress, level=listener.level, speech_seconds=listener.speech_seconds)

    def samples(self) -> list[Sample]:
        return [self.engine.sample(self._listener.recording(), self.purpose)]
