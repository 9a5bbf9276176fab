"""Follows a live microphone: its level, what is wrong with it, and how much speech it has given."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reguise.capture.recordings import Recording
from reguise.errors import Cause
from reguise.voice.spectrum import FRAMES_PER_SECOND
from reguise.voice.speech import NO_SIGNAL, NO_SPEECH, find_speech

TOO_LOUD = "Too loud. Move back from the microphone."

_METER_DECIBELS = 60
_CLIPPED_SHARE = 0.01
_CLIPPING_HINT_SECONDS = 1.0
_ANALYSIS_SECONDS = 0.3
_WORD_MARGINS = (0.04, 0.06)
_PAUSE_SECONDS = 0.3


class Listener:
    """Speech is counted by the code that later describes it, so what the count promises is there."""

    def __init__(self, quiet_seconds: float = 0.0) -> None:
        """Silence brings no hint for `quiet_seconds`. Some microphones give none of the room's noise."""
        self._quiet_seconds = quiet_seconds
        self.level = 0.0
        """The last block's, from 0 (60 dB under full scale) to 1."""
        self.speech_seconds = 0.0
        self._blocks: list[Recording] = []
        self.seconds = 0.0
        self.spoke_at = 0.0
        """When the speech last ended."""
        self._analysed_at = self._signal_at = 0.0
        self._clipped_at = -np.inf

    def hear(self, block: Recording) -> None:
        if not len(block.samples):
            return
        self._blocks.append(block)
        self.seconds += block.seconds
        strength = float(block.samples.std())
        self.level = float(np.clip(1 + 20 * np.log10(strength + 1e-9) / _METER_DECIBELS, 0, 1))
        if np.ptp(block.samples) > 0:
            self._signal_at = self.seconds
        if np.mean(np.abs(block.samples) > 0.98) > _CLIPPED_SHARE:
            self._clipped_at = self.seconds
        # The whole recording is analysed each time, so a long one is analysed less often.
        if self.seconds - self._analysed_at >= max(_ANALYSIS_SECONDS, self.seconds / 50) - 1e-6:
            self._analysed_at, speech = self.seconds, find_speech(self.recording())
            self.speech_seconds = speech.seconds
            self.spoke_at = float(speech.spoken.max(initial=0)) / FRAMES_PER_SECOND

    @property
    def hint(self) -> str:
        if not self._signal_at and self.seconds >= max(0.5, self._quiet_seconds):
            return str(NO_SIGNAL)
        if self.seconds - self._clipped_at < _CLIPPING_HINT_SECONDS:
            return TOO_LOUD
        return str(NO_SPEECH) if self.seconds - self.spoke_at > max(2.5, self._quiet_seconds) else ""

    @property
    def silence(self) -> Cause:
        """Why there is no speech."""
        return NO_SPEECH if self._signal_at else NO_SIGNAL

    def recording(self) -> Recording:
        """All that was heard."""
        if not self._blocks:
            return Recording(np.zeros(0), 16_000)
        return Recording(np.concatenate([block.samples for block in self._blocks]), self._blocks[0].rate)

    def only(self, words: Sequence[tuple[float, float]]) -> Recording:
        """The recording without any speech but these words, given by their start and end in seconds.

        Some of each pause stays, as the room's noise is judged from it.
        """
        whole = self.recording()
        times = np.arange(int(whole.seconds * FRAMES_PER_SECOND) + 1)[:, None] / FRAMES_PER_SECOND
        starts, ends = np.transpose(words)

        def within(before: float, after: float) -> NDArray[np.bool_]:
            return np.asarray(((times >= starts - before) & (times < ends + after)).any(axis=1))

        pauses = within(_PAUSE_SECONDS, _PAUSE_SECONDS)
        pauses[find_speech(whole).spoken] = False
        kept = within(*_WORD_MARGINS) | pauses
        return Recording(
            whole.samples[kept[np.arange(len(whole.samples)) * FRAMES_PER_SECOND // whole.rate]], whole.rate
        )
