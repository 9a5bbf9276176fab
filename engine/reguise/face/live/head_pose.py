"""Which way a head points, from frame to frame. A bent photo can imitate this: `parallax.py` tells the two apart."""

import functools
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array
from reguise.face.geometry import Face, Grey, grey, zoomed_out
from reguise.face.landmarks import Landmarker
from reguise.face.live.flow import MILLIMETRES, flow_between, trackable
from reguise.face.quality import Sighting

DEGREES_PER_YAW_RATIO = 105.0
SIDE, ZOOM = 64, 0.42
"""The cut in which pitch is measured. It holds the whole head."""
MAX_YAW_FOR_PITCH = 24.0
"""Degrees from the reference view. Further round, the flow is not to be trusted."""


@dataclass(frozen=True)
class HeadView:
    picture: Grey
    face: Face
    yaw: float
    """Rough degrees towards the picture's right."""
    pitch: float
    """Rough degrees downwards from the first view."""


class HeadTracker:
    """Yaw comes from the landmarks. They barely show a nod, so pitch comes from the flow since a reference view."""

    def __init__(self, first: Sighting) -> None:
        # The built-in landmarks make the angles the same on every engine. Where they fail, the engine's own serve.
        self._refines = _landmarker()(grey(first.frame), first.face) is not None
        self._reference: tuple[HeadView, Grey] | None = None

    def view(self, sighting: Sighting) -> HeadView | None:
        picture = grey(sighting.frame)
        face = _landmarker()(picture, sighting.face) if self._refines else sighting.face
        if face is None:
            return None
        yaw = face.yaw_ratio * DEGREES_PER_YAW_RATIO
        if self._reference is None:
            self.refer_to(view := HeadView(picture, face, yaw, 0.0))
            return view
        reference, cut = self._reference
        pitch = reference.pitch
        if abs(yaw - reference.yaw) < MAX_YAW_FOR_PITCH:
            pitch += float(flow_between(cut, _head(picture, face))[..., 1].ravel() @ _degrees_per_pixel())
        return HeadView(picture, face, yaw, pitch)

    def refer_to(self, view: HeadView) -> None:
        """Measure later views against this one. The nearer it is to the head's resting pose, the better."""
        self._reference = view, _head(view.picture, view.face)


def _head(picture: Grey, face: Face) -> Grey:
    return trackable(picture, zoomed_out(face.to_crop, ZOOM, SIDE), SIDE)


@functools.cache
def _degrees_per_pixel() -> Array:
    """The weights that fit a flow with the rotation of an egg that has a nose, plus any affine motion."""
    y, x = (np.indices((SIDE, SIDE)).reshape(2, -1) - SIDE / 2) * MILLIMETRES / ZOOM - [[10], [0]]
    egg = 90 * np.sqrt(np.clip(1 - (x / 78) ** 2 - (y / 115) ** 2, 0, 1))
    nose = 20 * np.exp(-((x / 14) ** 2) - ((y - 18) / np.where(y < 18, 30, 13)) ** 2)
    terms = np.column_stack([(egg + nose) / MILLIMETRES * ZOOM, np.ones_like(x), x, y])
    terms[(x / 74) ** 2 + (y / 108) ** 2 >= 1] = 0
    return np.asarray(np.degrees(np.linalg.pinv(terms)[0]), np.float64)


_landmarker = functools.cache(Landmarker)
