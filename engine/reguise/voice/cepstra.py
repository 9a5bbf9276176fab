"""Mel cepstra and their slopes, from the bands that every sample rate has."""

import numpy as np

from reguise.arrays import Array
from reguise.voice.spectrum import NARROW_BANDS, Bands

ORDERS = 36
SLOPES = 28
CENTRED = 3
"""Level and tilt are the microphone's, so these orders lose their mean. The finer shape is mostly the speaker's."""

_FLOOR = 3e-4
"""As a share of the mean power. Anything quieter is the room's or the codec's."""
_COSINES = np.cos(np.pi / NARROW_BANDS * np.outer(np.arange(NARROW_BANDS) + 0.5, np.arange(ORDERS)))


def mel_cepstra(powers: Bands) -> Array:
    narrow = powers[:, :NARROW_BANDS]
    cepstra = np.log(narrow + np.float32(_FLOOR) * narrow.mean()) @ _COSINES
    cepstra[:, :CENTRED] -= cepstra[:, :CENTRED].mean(axis=0)
    padded = np.pad(cepstra[:, :SLOPES], ((2, 2), (0, 0)), "edge")
    return np.hstack([cepstra, (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10])
