"""Gathers a voice from a microphone."""

from dataclasses import dataclass, field

from reguise.capture.recordings import Recording
from reguise.engines.base import Guidance, Purpose, Sample, Terms
from reguise.engines.voice import VoiceEngine
from reguise.voice.listening import Listener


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


def voice_collector(engine: VoiceEngine, terms: Terms) -> VoiceCollector:
    return VoiceCollector(engine, terms.purpose)
