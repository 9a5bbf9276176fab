"""Follows a live microphone: its level, what is wrong with it, and how much speech it has given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.errors import Cause
from reguise.voice.live.digits import Word
from reguise.voice.spectrum import FRAMES_PER_SECOND
from reguise.voice.speech import NO_SIGNAL, NO_SPEECH, find_speech
from reguise.voice.talkers import has_rival

TOO_LOUD = "Too loud. Move back from the microphone."

_METER_DECIBELS = 60
_CLIPPED_SHARE = 0.01
_CLIPPING_HINT_SECONDS = 1.0
_ANALYSIS_SECONDS = 0.3
_WORD_MARGINS = (0.04, 0.06)
_ECHO_MARGINS = (0.1, 0.15)
_KEPT_PAUSE_FRAMES = 12
_RIVAL_DECIBELS = 7
_ENDING_SECONDS = 0.5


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

    def without_long_pauses(self) -> Recording:
        """Between long pauses, a soft word would be taken for a far talker's."""
        whole = self.recording()
        spoken = find_speech(whole).spoken
        if not len(spoken):
            return whole
        near = spoken[:, None] + np.arange(-_KEPT_PAUSE_FRAMES, _KEPT_PAUSE_FRAMES + 1)
        frames = np.arange(len(whole.samples)) * FRAMES_PER_SECOND // whole.rate
        return Recording(whole.samples[np.isin(frames, near, kind="table")], whole.rate)

    def only(self, words: Sequence[Word]) -> Recording:
        """These words, joined with no pauses, and no other speech."""
        whole = self.recording()
        kept = _within(words, np.arange(len(whole.samples)) / whole.rate, _WORD_MARGINS)
        return Recording(whole.samples[kept], whole.rate)

    def hears_rival(self, words: Sequence[Word]) -> bool:
        """Whether someone else, such as a television, speaks beside these words and nearly as loudly.

        The speaker's own asides and misheard digits are few, and stop before the recording does.
        """
        speech = find_speech(self.recording())
        times = speech.spoken / FRAMES_PER_SECOND
        own, rest = _within(words, times, _WORD_MARGINS), ~_within(words, times, _ECHO_MARGINS)
        at_the_end = times[rest] > self.seconds - _ENDING_SECONDS
        if at_the_end.sum() < _ENDING_SECONDS * FRAMES_PER_SECOND / 2 and rest.sum() < 2 * own.sum():
            return False
        return has_rival(replace(speech, spoken=speech.spoken[own], far=speech.spoken[rest]), _RIVAL_DECIBELS)


def _within(words: Sequence[Word], times: Array, margins: tuple[float, float]) -> NDArray[np.bool_]:
    """Which times lie in a word, or within the margins before and after it."""
    inside = np.zeros(len(times), bool)
    for word in words:
        inside |= (times >= word.start - margins[0]) & (times < word.end + margins[1])
    return inside
