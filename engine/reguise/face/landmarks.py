"""Our own landmark regressor. It corrects a rough guess at a face, and says whether there is a face at all."""

import numpy as np

from reguise.arrays import Array
from reguise.face.geometry import LAYOUT, Face, Grey, inverse, moved, warp, zoomed_out
from reguise.face.light import evenly_lit
from reguise.models import parameters
from reguise_resources import PARAMETERS

FILE = PARAMETERS / "face-landmarks-1.onnx"
SIDE, ZOOM = 64, 0.45
USUAL = moved(LAYOUT, zoomed_out(np.eye(2, 3), ZOOM, SIDE))
"""Where the landmarks lie in the network's view when the guess is right. It gives their distances from here."""
STEP = 4.0
"""The pixels of the view in one unit of the network's output."""
MIRRORED = [1, 0, 2, 4, 3]
"""The order of the landmarks in a mirror."""
MIN_FACE_LOG_ODDS = (0.0, 4.0, 6.5)
"""For each round of correction, the log odds of a face under which the guess is dropped. Faces end above 7."""


def to_view(face: Face) -> Array:
    return zoomed_out(face.to_crop, ZOOM, SIDE)


class Landmarker:
    def __init__(self) -> None:
        self._network = parameters.network(FILE.name)

    def __call__(self, picture: Grey, guess: Face) -> Face | None:
        face = guess
        for least in MIN_FACE_LOG_ODDS:
            transform = to_view(face)
            view = warp(picture, transform, (SIDE, SIDE))
            direct, mirror = self._network(evenly_lit([view, view[:, ::-1]])).astype(np.float64)
            if not (direct[-1] + mirror[-1]) / 2 >= least:
                return None
            points, reflected = (USUAL + STEP * output[:-1].reshape(5, 2) for output in (direct, mirror))
            points = (points + reflected[MIRRORED] * [-1, 1] + [SIDE - 1, 0]) / 2
            face = Face.around(moved(points, inverse(transform)))
        return face
