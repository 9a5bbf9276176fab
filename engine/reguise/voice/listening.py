"""Follows a live microphone: its level, what is wrong with it, and how much speech it has given."""

import numpy as np

from reguise.capture.recordings import Recording
from reguise.voice.speech import find_speech

NO_SIGNAL = "The microphone gives only silence. Check that it is not muted and that Reguise has permission to use it."
TOO_LOUD = "Too loud. Move back from the microphone."
NO_SPEECH = "No speech was heard. Speak closer to the microphone, somewhere quiet."

_METER_DECIBELS = 60
_CLIPPED_SHARE = 0.01
_CLIPPING_HINT_SECONDS = 1.0
_SILENCE_HINT_SECONDS = 2.5
_ANALYSIS_SECONDS = 0.3


class Listener:
    """Speech is counted by the code that later describes it, so what the count promises is there."""

    def __init__(self) -> None:
        self.level = 0.0
        """The last block's, from 0 (60 dB under full scale) to 1."""
        self.speech_seconds = 0.0
        self._blocks: list[Recording] = []
        self._seconds = 0.0
        self._analysed_at = self._spoke_at = self._signal_at = 0.0
        self._clipped_at = -np.inf

    def hear(self, block: Recording) -> None:
        if not len(block.samples):
            return
        self._blocks.append(block)
        self._seconds += block.seconds
        strength = float(block.samples.std())
        self.level = float(np.clip(1 + 20 * np.log10(strength + 1e-9) / _METER_DECIBELS, 0, 1))
        if np.ptp(block.samples) > 0:
            self._signal_at = self._seconds
        if np.mean(np.abs(block.samples) > 0.98) > _CLIPPED_SHARE:
            self._clipped_at = self._seconds
        # The whole recording is analysed each time, so a long one is analysed less often.
        if self._seconds - self._analysed_at >= max(_ANALYSIS_SECONDS, self._seconds / 50) - 1e-6:
            self._analysed_at, before = self._seconds, self.speech_seconds
            self.speech_seconds = find_speech(self.recording()).seconds
            if self.speech_seconds > before:
                self._spoke_at = self._seconds

    @property
    def hint(self) -> str:
        if not self._signal_at and self._seconds >= 0.5:
            return NO_SIGNAL
        if self._seconds - self._clipped_at < _CLIPPING_HINT_SECONDS:
            return TOO_LOUD
        return NO_SPEECH if self._seconds - self._spoke_at > _SILENCE_HINT_SECONDS else ""

    def recording(self) -> Recording:
        """All that was heard."""
        if not self._blocks:
            return Recording(np.zeros(0), 16_000)
        return Recording(np.concatenate([block.samples for block in self._blocks]), self._blocks[0].rate)
