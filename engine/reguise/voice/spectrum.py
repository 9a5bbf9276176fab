"""Kaldi's mel filter bank: 80 bands over 25 ms of 16 kHz sound, every 10 ms."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reguise.arrays import Sound

RATE = 16_000
WINDOW = 400
HOP = 160
FRAMES_PER_SECOND = RATE // HOP
BANDS = 80
NARROW_BANDS = 58
"""The bands under 3.7 kHz, which sound sampled at 8 kHz still has."""

BAND_HERTZ = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(RATE / 2 / 700), BANDS + 2)[1:-1])
"""The middle of each band."""

Bands = NDArray[np.float32]
"""A row for each frame and a column for each band."""

_FFT = 512


def windows(sound: Sound, length: int, hop: int) -> Sound:
    """A row for each whole window."""
    if len(sound) < length:
        return np.empty((0, length), np.float32)
    return sliding_window_view(sound, length)[::hop]


def band_powers(sound: Sound) -> Bands:
    frames = windows(sound, WINDOW, HOP)
    emphasised = np.zeros((len(frames), _FFT), np.float32)
    # The window is zero at its first sample, so that sample needs no predecessor.
    emphasised[:, 1:WINDOW] = frames[:, 1:] - 0.97 * frames[:, :-1] - 0.03 * frames.mean(axis=1, keepdims=True)
    emphasised[:, :WINDOW] *= _povey_window()
    # A faster scaling of the FFT rounds differently, which moves stored enrolments' scores in the fourth decimal.
    spectrum = np.fft.rfft(emphasised)
    return np.asarray((spectrum.real**2 + spectrum.imag**2) @ _filters(), np.float32)


def log_bands(powers: Bands) -> Bands:
    logs: Bands = np.log(np.maximum(powers, np.finfo(np.float32).eps))
    return logs


@functools.cache
def deemphasis() -> Sound:
    """The weight for each band that undoes the pre-emphasis. The bands under 80 Hz, which hold no speech, get none."""
    gains = np.abs(1 - 0.97 * np.exp(-2j * np.pi * np.fft.rfftfreq(_FFT))) ** 2
    return np.asarray(_filters().sum(axis=0) / (gains @ _filters()) * (np.arange(BANDS) >= 2), np.float32)


@functools.cache
def _povey_window() -> Sound:
    return (np.hanning(WINDOW) ** 0.85).astype(np.float32)


@functools.cache
def _filters() -> Bands:
    bins = np.log1p(np.fft.rfftfreq(_FFT, 1 / RATE) / 700)[:, None]
    edges, step = np.linspace(np.log1p(20 / 700), np.log1p(RATE / 2 / 700), BANDS + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - np.abs(bins - edges[1:-1]) / step), np.float32)
