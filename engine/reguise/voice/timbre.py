"""The speaker network of `voice-builtin` 1, distilled from CAM++. It gives a row for each moment of speech."""

import functools

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.voice.spectrum import Bands

NETWORK = "voice-timbre-1.onnx"
STEP = 4
"""The frames of speech that share a row of the network's output."""

_FLOOR = 3e-5
"""As a share of the mean power. It hides what a codec or a resampler leaves in empty bands."""


def timbres(powers: Bands) -> Array:
    """Rows whose mean has length 1."""
    rows = _network()(network_input(powers))[0, :, 0].T.astype(np.float64)
    scaled: Array = rows / np.linalg.norm(rows.mean(axis=0))
    return scaled


def network_input(powers: Bands) -> NDArray[np.float32]:
    """Taking away each band's mean takes away the microphone's colour."""
    bands = np.log(powers + np.float32(_FLOOR) * powers.mean())
    centred: NDArray[np.float32] = (bands - bands.mean(axis=0)).T[None, None] / 2
    return centred


@functools.cache
def _network() -> Network:
    return parameters.network(NETWORK)
