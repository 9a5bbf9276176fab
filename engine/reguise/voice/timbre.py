"""Our own small network, taught by CAM++, which describes the voice around each moment of speech."""

import numpy as np
from numpy.typing import NDArray

from reguise.voice.spectrum import Bands
from reguise_resources import PARAMETERS

NETWORK = PARAMETERS / "voice-timbre-1.onnx"

STEP = 4
"""The frames of speech that share a row of the network's output."""

_FLOOR = 3e-5
"""As a share of the mean power. It hides what a codec or a resampler leaves in empty bands."""


def network_input(powers: Bands) -> NDArray[np.float32]:
    """Taking away each band's mean takes away the microphone's colour."""
    bands = np.log(powers + np.float32(_FLOOR) * powers.mean())
    centred: NDArray[np.float32] = (bands - bands.mean(axis=0)).T[None, None] / 2
    return centred
