"""Our own speaker networks, distilled from CAM++. Each gives rows whose mean has length 1."""

import functools

import numpy as np

from reguise.arrays import Array
from reguise.models import parameters
from reguise.voice.spectrum import Bands

_network = functools.cache(parameters.network)


def timbres(powers: Bands) -> Array:
    """`voice-builtin` 1's: a row for every four frames."""
    return _scaled(_network("voice-timbre-1.onnx")(_centred(powers, 3e-5) / np.float32(2))[0, :, 0].T)


def embeddings(powers: Bands) -> Array:
    """`voice-builtin` 2's: a row for every twenty."""
    return _scaled(_network("voice-embedding-2.onnx")(_centred(powers, 1e-4))[0])


def _centred(powers: Bands, floor: float) -> Bands:
    """Log bands less each band's mean, which is the microphone's colour.

    The floor is a share of the mean power. It hides what a codec or a resampler leaves in empty bands.
    """
    bands = np.log(powers + np.float32(floor) * powers.mean())
    centred: Bands = (bands - bands.mean(axis=0)).T[None, None]
    return centred


def _scaled(rows: Bands) -> Array:
    wide = rows.astype(np.float64)
    scaled: Array = wide / np.linalg.norm(wide.mean(axis=0))
    return scaled
