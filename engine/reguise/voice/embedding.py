"""Our own speaker networks, distilled from CAM++."""

import functools
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array
from reguise.models import parameters
from reguise.voice.spectrum import Bands

_load = functools.cache(parameters.network)


@dataclass(frozen=True)
class SpeakerNetwork:
    """A shipped network, with the input that it was trained on."""

    file: str
    floor: float
    """A share of the mean power. It hides what a codec or a resampler leaves in empty bands."""
    input_scale: float = 1.0
    channels_first: bool = False

    def embeddings(self, powers: Bands) -> Array:
        """A row for every few frames. The rows' mean has length 1."""
        bands = np.log(powers + np.float32(self.floor) * powers.mean())
        # Each band's mean is the microphone's colour.
        output = _load(self.file)((bands - bands.mean(axis=0)).T[None, None] * np.float32(self.input_scale))[0]
        rows = (output[:, 0].T if self.channels_first else output).astype(np.float64)
        scaled: Array = rows / np.linalg.norm(rows.mean(axis=0))
        return scaled
