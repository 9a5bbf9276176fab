"""Mel cepstra, from the bands that every sample rate has. Their slopes would say more of the words than the voice."""

import numpy as np

from reguise.arrays import Array
from reguise.voice.spectrum import NARROW_BANDS, Bands

ORDERS = 34
CENTRED = 3
"""Level and tilt are the microphone's, so these orders lose their mean. The finer shape is mostly the speaker's."""

_FLOOR = 3e-4
"""As a share of the mean power. Anything quieter is the room's or the codec's."""
_COSINES = np.cos(np.pi / NARROW_BANDS * np.outer(np.arange(NARROW_BANDS) + 0.5, np.arange(ORDERS)))


def mel_cepstra(powers: Bands) -> Array:
    narrow = powers[:, :NARROW_BANDS]
    cepstra: Array = np.log(narrow + np.float32(_FLOOR) * narrow.mean()) @ _COSINES
    cepstra[:, :CENTRED] -= cepstra[:, :CENTRED].mean(axis=0)
    return cepstra
