"""Finds the speech in a recording, with a small network of our own that ignores noise, tones and buzzes."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.models.runtime import Network
from reguise.voice import spectrum
from reguise.voice.spectrum import Bands
from reguise_resources import PARAMETERS

DETECTOR = PARAMETERS / "voice-detector-1.onnx"
DETECTOR_STEP = 2
"""The frames that share one of the detector's outputs."""
PIECE_SECONDS = 4.0

_SURE = 5.0
"""The log odds of speech that a recording must reach somewhere. Tunes and a far crowd come close."""
_LIKELY = 2.5
"""And those that each run of speech in it must then reach."""
_MARGIN = 6
"""Frames kept on each side of a run, where weak consonants are."""


@dataclass(frozen=True)
class Speech:
    sound: Sound
    """The whole recording, at 16 kHz and a standard level."""
    powers: Bands
    spoken: NDArray[np.intp]
    """The rows of `powers` that hold speech."""

    @property
    def seconds(self) -> float:
        return len(self.spoken) / spectrum.FRAMES_PER_SECOND

    def pieces(self) -> list["Speech"]:
        """Equal parts of a few seconds, which bound the memory needed and can be compared with each other."""
        return [replace(self, spoken=part) for part in np.array_split(self.spoken, pieces_in(self.seconds))]


def pieces_in(seconds: float) -> int:
    return max(1, round(seconds / PIECE_SECONDS))


def find_speech(recording: Recording) -> Speech:
    sound = recording.at(spectrum.RATE)
    if len(sound) < spectrum.RATE // 4 or sound.min() == sound.max():
        return Speech(sound, spectrum.band_powers(sound[:0]), np.empty(0, np.intp))
    sound = levelled(sound)
    powers = spectrum.band_powers(sound)
    odds = _detector()(detector_input(powers)).ravel().repeat(DETECTOR_STEP)[: len(powers)]
    runs = np.cumsum(odds <= 0)
    spoken = (odds > 0) & np.isin(runs, runs[odds > _LIKELY]) & (odds.max() > _SURE)
    return Speech(sound, powers, np.flatnonzero(np.convolve(spoken, np.ones(2 * _MARGIN + 1), "same")))


def levelled(sound: Sound) -> Sound:
    centred = sound - sound.mean(dtype=np.float64)
    return np.asarray(centred * (0.05 / (centred.std() + 1e-30)), np.float32)


def detector_input(powers: Bands) -> NDArray[np.float32]:
    """The bands that every sample rate has, as they are and above their own background."""
    bands = np.log(powers[:, : spectrum.NARROW_BANDS].T + np.float32(1e-6))
    background = np.sort(bands, axis=1)[:, len(powers) // 5, None]
    return np.asarray(np.concatenate([bands + 5, bands - background])[None, :, None] / 4, np.float32)


@functools.cache
def _detector() -> Network:
    return Network(DETECTOR, threads=1)
