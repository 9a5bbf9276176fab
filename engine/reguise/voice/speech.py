"""Finds the speech in a recording, with a small network of our own that ignores noise, tones and buzzes."""

import functools
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, Sound
from reguise.capture.recordings import Recording
from reguise.errors import Cause
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.voice import spectrum
from reguise.voice.embedding import SpeakerNetwork
from reguise.voice.spectrum import Bands

NO_SIGNAL = Cause(
    "no-signal",
    "The microphone gives only silence. Check that it is not muted and that Reguise has permission to use it.",
)
NO_SPEECH = Cause("no-speech", "No speech was heard. Speak closer to the microphone, somewhere quiet.")

DETECTOR = "voice-detector-1.onnx"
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
    far: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows that were left out as another talker's."""
    _embeddings: dict[SpeakerNetwork, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def seconds(self) -> float:
        return len(self.spoken) / spectrum.FRAMES_PER_SECOND

    @property
    def spoken_powers(self) -> Bands:
        return self.powers[self.spoken]

    def embeddings(self, network: SpeakerNetwork) -> Array:
        """They are kept, so that one pass serves an engine and the search for a second talker."""
        if network not in self._embeddings:
            self._embeddings[network] = network.embeddings(self.spoken_powers)
        return self._embeddings[network]

    def pieces(self) -> list["Speech"]:
        """Equal parts of a few seconds, each of which an engine describes by itself."""
        return self.split(max(1, round(self.seconds / PIECE_SECONDS)))

    def split(self, count: int) -> list["Speech"]:
        return [replace(self, spoken=part) for part in np.array_split(self.spoken, count)]

    def first(self, seconds: float) -> "Speech":
        """No more than this much speech. It keeps none of the rest of a long recording in memory."""
        if self.seconds <= seconds:
            return self
        spoken = self.spoken[: round(seconds * spectrum.FRAMES_PER_SECOND)]
        end = spoken[-1] + 1
        return Speech(self.sound[: end * spectrum.HOP + spectrum.WINDOW].copy(), self.powers[:end].copy(), spoken)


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
    return parameters.network(DETECTOR)
