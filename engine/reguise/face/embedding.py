"""Describing an aligned face with SFace, or with our own network that it taught."""

from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.models.runtime import Network

LENGTH = 128


@dataclass(frozen=True)
class Embedding:
    network: Network

    def __call__(self, crop: Frame) -> Array:
        """One row of length 1."""
        rgb = crop[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return unit(self.network(rgb).astype(np.float64))
