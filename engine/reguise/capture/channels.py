"""Choosing the channel that holds the speech. An average would halve a voice beside a silent channel, or cancel it.

Speech swings in loudness from one syllable to the next. Hum, hiss and a constant offset do not, however loud they are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array

FRAME_SECONDS = 0.064
SPEECH_BAND = (300, 3400)
SYLLABLE_FRAMES = 2
SWING = 2.0
"""The ratio of amplitudes, a syllable apart, that steady noise does not reach."""
MIN_SWINGING_SHARE = 0.15
"""Of a channel's amplitude in the speech band. Noise that only starts and stops has less."""
CLEARER = 2.0
"""Another channel takes the loudest one's place if it has this many times the speech for its loudness."""
_FRAMES_AT_ONCE = 64


def speech_channel(sound: NDArray[Any], rate: int) -> int:
    """`sound` has a column for each channel. Where several hold the speech about equally well, the loudest is taken."""
    if sound.shape[1] == 1 or not len(sound):
        return 0
    energy = np.einsum("ij,ij->j", sound, sound, dtype=np.float64)
    speech = np.array([_speech_in(channel, rate) for channel in sound.T])
    if not speech.any():
        return int(np.argmax(energy - sound.sum(axis=0, dtype=np.float64) ** 2 / len(sound)))
    loudest, best = int(np.argmax(energy)), int(np.argmax(speech))
    clarity = speech / np.sqrt(energy + 1e-30)
    return best if clarity[best] > CLEARER * clarity[loudest] else loudest


def _speech_in(channel: NDArray[Any], rate: int) -> float:
    """The summed amplitude of the frames that swing, or 0 if too few do."""
    levels = _band_levels(channel, rate)
    earlier, later = levels[:-SYLLABLE_FRAMES], levels[SYLLABLE_FRAMES:]
    louder = np.maximum(earlier, later)
    swinging = float(louder[louder > SWING * np.minimum(earlier, later)].sum())
    return swinging if swinging >= MIN_SWINGING_SHARE * louder.sum() else 0.0


def _band_levels(channel: NDArray[Any], rate: int) -> Array:
    length = round(FRAME_SECONDS * rate)
    frames = channel[: len(channel) // length * length].reshape(-1, length)
    band = slice(*(round(edge * FRAME_SECONDS) for edge in SPEECH_BAND))
    window, levels = np.hanning(length).astype(np.float32), np.zeros(len(frames))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        some = slice(start, start + _FRAMES_AT_ONCE)
        levels[some] = np.linalg.norm(np.fft.rfft(frames[some] * window)[:, band], axis=1)
    return levels
