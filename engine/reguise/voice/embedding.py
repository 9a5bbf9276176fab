"""The speaker network of `voice-builtin` 2, distilled from CAM++. It gives a row for each fifth of a second."""

import functools

import numpy as np

from reguise.arrays import Array
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.voice.spectrum import Bands

NETWORK = "voice-embedding-2.onnx"

_FLOOR = 1e-4
"""As a share of the mean power. It hides what a codec or a resampler leaves in empty bands."""


def embeddings(powers: Bands) -> Array:
    """Rows whose mean has length 1. Taking away each band's mean takes away the microphone's colour."""
    bands = np.log(powers + np.float32(_FLOOR) * powers.mean() + np.float32(1e-12))
    rows = _network()((bands - bands.mean(axis=0)).T[None, None])[0].astype(np.float64)
    scaled: Array = rows / np.linalg.norm(rows.mean(axis=0))
    return scaled


@functools.cache
def _network() -> Network:
    return parameters.network(NETWORK)
