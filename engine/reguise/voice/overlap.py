"""Hears two people speaking at once, with a small network of our own.

A speaker network describes the louder of two such voices and gives no sign of the other. So a television that never
stops would be enrolled in place of the person who speaks over it.
"""

import functools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.voice.spectrum import Bands
from reguise.voice.speech import Speech

DETECTOR = "voice-overlap.onnx"
STEP = 4
"""The frames that share one of the detector's outputs."""
BANDS = 56
"""Sound of every sample rate has these."""

_SURE = 2.0
"""The log odds from which an output counts. Echoes and music often reach less."""
_FLOOR = 1e-4
"""A share of the mean power."""


def overlapped_share(speech: Speech) -> float:
    """How much of the speech, a far talker's included, surely has two voices in it. It hears one 15 dB down."""
    pieces = replace(speech, spoken=np.union1d(speech.spoken, speech.far)).pieces()
    odds = np.concatenate([_detector()(detector_input(piece.spoken_powers)).ravel() for piece in pieces])
    return float(np.mean(odds > _SURE))


def detector_input(powers: Bands) -> NDArray[np.float32]:
    """Logarithms, less each band's mean, which is the microphone's colour."""
    narrow = powers[:, :BANDS]
    bands = np.log(narrow + np.float32(_FLOOR) * narrow.mean())
    return np.asarray((bands - bands.mean(axis=0)).T[None, None] / 2, np.float32)


@functools.cache
def _detector() -> Network:
    return parameters.network(DETECTOR)
