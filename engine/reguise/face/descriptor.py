"""Our own face descriptor: a small network that was taught by SFace, on grey pictures."""

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.face.geometry import grey
from reguise.face.light import evenly_lit
from reguise.models import parameters
from reguise_resources import PARAMETERS

FILE = PARAMETERS / "face-builtin-1.onnx"
SIDE, LENGTH = 96, 128
LEFT, TOP = 8, 16
"""Where the network's view starts in the aligned crop. It leaves out most of the hair and the room."""


class Descriptor:
    def __init__(self) -> None:
        self._network = parameters.network(FILE.name)

    def __call__(self, crop: Frame) -> Array:
        view = grey(crop)[TOP : TOP + SIDE, LEFT : LEFT + SIDE]
        return unit(self._network(evenly_lit([view, view[:, ::-1]])).sum(axis=0, keepdims=True, dtype=np.float64))
