"""Finds the speech in a recording."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.voice import spectrum
from reguise.voice.spectrum import Bands


@dataclass(frozen=True)
class Speech:
    sound: Sound
    powers: Bands
    spoken: NDArray[np.intp]

    @property
    def seconds(self) -> float:
        return len(self.spoken) / spectrum.FRAMES_PER_SECOND


def find_speech(recording: Recording) -> Speech:
    sound = recording.at(spectrum.RATE)
    if len(sound) < spectrum.RATE // 4 or np.ptp(sound) == 0:
        return Speech(sound, spectrum.band_powers(sound), np.empty(0, np.intp))
    sound = (sound - sound.mean()) * (0.05 / sound.std())
    powers = spectrum.band_powers(sound)
    loudness = 10 * np.log10(powers[:, : spectrum.NARROW_BANDS].sum(axis=1) + 1e-9)
    floor, top = np.percentile(loudness, [3, 99])
    return Speech(sound, powers, np.flatnonzero(loudness > max(top - 35, floor + 7)))
