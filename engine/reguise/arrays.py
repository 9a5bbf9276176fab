"""Names for the arrays that travel between layers."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
"""Features, templates and scores. Templates need all 64 bits: their offsets dwarf what they hold."""

Frame = NDArray[np.uint8]
"""A picture: height x width x 3, in OpenCV's blue, green, red order."""

Sound = NDArray[np.float32]
"""One channel of samples between -1 and 1."""


def unit(vectors: Array) -> Array:
    """Scale each vector along the last axis to length 1. A zero vector becomes NaN, which never matches."""
    with np.errstate(invalid="ignore", divide="ignore"):
        scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
