"""Describing an aligned face with SFace."""

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.models.catalogue import SFACE
from reguise.models.prepared import prepared

LENGTH = 128


class SFace:
    def __init__(self) -> None:
        self._network = prepared(SFACE)

    def __call__(self, crop: Frame) -> Array:
        """One row of length 1."""
        rgb = crop[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return unit(self._network(rgb).astype(np.float64))
