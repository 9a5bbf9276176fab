"""Hears spoken English digits as they arrive, with a small network of our own. It never sees what was asked for."""

import functools
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.voice import spectrum
from reguise.voice.spectrum import Bands

RECOGNISER = "voice-digits.onnx"
STEP = 4
"""The frames that share one of the network's outputs."""
PLACES = "-ab"
"""The first outputs say whether a step is outside any word, in the first half of one, or in the second half."""
OTHER_WORD = 10
"""The rest say which word it is: each digit, and then any other."""
TILT = np.logspace(0, -2, spectrum.BANDS, dtype=np.float32)
"""It undoes most of the pre-emphasis, after which an s would be far louder than any vowel."""

_STEP_SECONDS = STEP / spectrum.FRAMES_PER_SECOND
_WINDOW_SECONDS = 3.0
_SETTLING_SECONDS = 0.14
"""The sound that must follow a word before it is reported."""
_WORD = re.compile("a+-?b+")
_WORD_STEPS = range(3, 33)
"""A longer sound is not a digit, and could carry another person's voice into the sample."""
_FLOOR = 1e-5
"""A share of the loudest frame's mean power."""


@dataclass(frozen=True)
class Word:
    start: float
    end: float
    """In seconds from the first sound."""
    digits: Array
    """The probability of each digit, given that it is one."""
    other: float
    """The probability that it is not a digit."""


class DigitRecogniser:
    """One stream of sound. Each word is reported once and never revised."""

    def __init__(self) -> None:
        self._window = np.zeros(0, np.float32)
        self._seconds = self._reported_until = 0.0

    def hear(self, block: Recording) -> list[Word]:
        """The words that this block completes. A block is at most a second long."""
        self._seconds += block.seconds
        self._window = np.concatenate([self._window, block.samples])[-round(_WINDOW_SECONDS * block.rate) :]
        window = Recording(self._window, block.rate)
        if window.seconds < 2 * _SETTLING_SECONDS or not np.ptp(window.samples):
            return []
        words = [
            word
            for word in _words_in(window, self._seconds - window.seconds)
            if (word.start + word.end) / 2 > self._reported_until and word.end <= self._seconds - _SETTLING_SECONDS
        ]
        self._reported_until = max((word.end for word in words), default=self._reported_until)
        return words


def recogniser_input(powers: Bands) -> NDArray[np.float32]:
    """Half as many bands, which blurs the pitch, as logarithms relative to the loudest frame."""
    tilted = powers * TILT
    bands = tilted[:, ::2] + tilted[:, 1::2]
    relative = bands / (bands.mean(axis=1).max() + np.float32(1e-30))
    return np.asarray(np.log(relative.T + np.float32(_FLOOR))[None, None] / 4 + 1.5, np.float32)


def _words_in(window: Recording, offset: float) -> list[Word]:
    outputs = _network()(recogniser_input(spectrum.band_powers(window.at(spectrum.RATE))))[0, :, 0].T
    places, names = _softmax(outputs[:, : len(PLACES)]), outputs[:, len(PLACES) :]
    # The two halves of a word vote together against a pause.
    halves = np.where(places[:, 0] > 0.5, 0, 1 + places[:, 1:].argmax(axis=1))
    words = []
    for found in _WORD.finditer("".join(PLACES[half] for half in halves)):
        first, last = found.span()
        if last - first in _WORD_STEPS:
            scores = names[first:last].mean(axis=0)
            start, end = offset + first * _STEP_SECONDS, offset + last * _STEP_SECONDS
            words.append(Word(start, end, _softmax(scores[:OTHER_WORD]), float(_softmax(scores)[OTHER_WORD])))
    return words


def _softmax(scores: NDArray[np.float32]) -> Array:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=np.float64)
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


@functools.cache
def _network() -> Network:
    return parameters.network(RECOGNISER)
