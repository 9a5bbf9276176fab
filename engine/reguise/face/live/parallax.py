"""Whether a turning face has depth, which no photo has, however it is held.

Paper bends along lines, so a photo's motion is a smooth function of place plus any function of the distance from one
line. The flow between two views is fitted with that and with the relief of a nose and eye sockets. What falls to the
relief is the parallax. Two photos of different poses show it too, so the head must also be seen on its way.
"""

import functools
from collections import deque

import cv2
import numpy as np

from reguise.arrays import Array
from reguise.face.geometry import LAYOUT, Grey
from reguise.face.live.flow import MILLIMETRES, flow_between, pulled_back, trackable
from reguise.face.live.head_pose import HeadView

SIDE, CORNER = 96, (8, 16)
"""The part of the aligned crop that is compared."""
EYES_AND_MOUTH, NOSE = [0, 1, 3, 4], 2
BEND_SLANTS = (0, -15, 15, -30, 30, -45, 45)
"""Degrees from upright of the lines along which a photo is supposed to be bent."""
BEND_DETAIL = 10
"""Millimetres between the places where it may be creased."""

MIN_SWEEP, MAX_SWEEP, NEW_VIEW = 7.0, 38.0, 1.5
"""Degrees of yaw. A view is judged if it is this far from the front view, and from the last that was judged."""
FLAT, DEEP = 0.15, 0.42
"""A head's 15 degrees give a parallax of about 0.9. A bent photo's give about -0.2, and rarely more than the first."""
ENOUGH = 2.0
"""The evidence that shows depth. A view that is deep both there and back gives 1. The sum stays above `-ENOUGH`."""
ONE_WAY = (0.0, 0.6), (-0.5, 0.7)
"""Between these parallaxes, any other view gives between these amounts of evidence."""
MIN_CUT, MAX_AROUND_CUT = 5.0, 0.3
"""A step of so many degrees is a cut if the steps before and after it add up to less than this share of it."""


class DepthCheck:
    """Compares the views of a turning head with a view of its front. Give it only the face that will be matched."""

    def __init__(self, front: HeadView) -> None:
        self._front, self._front_cut = front, inner_face(front)
        self._recent = deque([front] * 4, maxlen=4)
        self._unbroken = True
        """Whether the head has been seen all the way since it last faced the front."""
        self._evidence = self._judged_sweep = 0.0

    @property
    def shown(self) -> bool:
        return self._evidence >= ENOUGH

    def watch(self, newest: HeadView) -> None:
        """The view before this one is judged, since only now can it be told whether a cut led to it."""
        self._recent.append(newest)
        view = self._recent[2]
        earlier, before, sweep, later = (each.yaw - self._front.yaw for each in self._recent)
        step = sweep - before
        if abs(step) >= MIN_CUT and (later - earlier - step) / step < MAX_AROUND_CUT:
            self._unbroken = abs(sweep) < MIN_CUT
        elif abs(sweep) < MIN_CUT or before * sweep < 0:
            self._unbroken = True
        if not max(MIN_SWEEP, abs(view.pitch - self._front.pitch)) <= abs(sweep) <= MAX_SWEEP:
            self._judged_sweep = 0.0
        elif self._unbroken and abs(sweep - self._judged_sweep) >= NEW_VIEW and not self.shown:
            self._judged_sweep = sweep
            self._judge(inner_face(view), sweep)

    def _judge(self, cut: Grey, sweep: float) -> None:
        """Flow that goes astray can look like parallax one way. But in a wide turn, a head's often shows only so."""
        there = parallax(self._front_cut, cut, sweep)
        back = parallax(cut, self._front_cut, -sweep) if there > FLAT else there
        deep = min(there, back) > FLAT and there + back >= 2 * DEEP
        self._evidence = max(-ENOUGH, self._evidence + (1.0 if deep else float(np.interp(there, *ONE_WAY))))


def inner_face(view: HeadView) -> Grey:
    """Aligned by the eyes and the mouth alone, which takes out most of a photo's motion and leaves a nose's."""
    corners = np.column_stack([view.face.landmarks[EYES_AND_MOUTH], np.ones(4)])
    return trackable(view.picture, np.linalg.lstsq(corners, LAYOUT[EYES_AND_MOUTH] - CORNER)[0].T, SIDE)


def parallax(first: Grey, second: Grey, towards: float) -> float:
    """Pixels that the nose moved to the side that `towards` gives by its sign, under the bend that explains most."""
    rough = np.asarray(cv2.GaussianBlur(flow_between(first, second), (0, 0), 3), np.float32)
    rest = flow_between(first, pulled_back(second, rough).clip(0, 255).astype(np.uint8))
    flow = rest + pulled_back(rough, rest)
    # Flow is believed where both pictures have the same upright edges.
    one, other = first.astype(np.float32), pulled_back(second, flow)
    edges = cv2.GaussianBlur(np.gradient(one, axis=1) * np.gradient(other, axis=1), (0, 0), 2).clip(0)
    trust = (edges / (cv2.GaussianBlur((one - other) ** 2, (0, 0), 2) + 30)) ** 0.75
    places, models = _models()
    weighted = models.transpose(0, 2, 1) * (trust.flat[places] / (trust.flat[places].mean() + 1e-9) + 1e-3)
    motion = np.sign(towards) * flow[..., 0].flat[places]
    fits = np.linalg.solve(weighted @ models + 1e-3 * np.eye(models.shape[2]), (weighted @ motion)[..., None])
    return float(fits[:, 0].min())


@functools.cache
def _models() -> tuple[np.typing.NDArray[np.intp], Array]:
    """The pixels that are fitted, and for each slant their terms. The first term is a face's relief."""
    rows, columns = np.indices((SIDE, SIDE)).reshape(2, -1)
    x, y = (np.column_stack([columns, rows]) + CORNER - LAYOUT[NOSE]).T * MILLIMETRES
    places = np.flatnonzero((np.hypot(x / 42, (y + 1.5) / 56.5) < 1) & (rows % 2 == 1) & (columns % 2 == 1))
    x, y = x[places], y[places]
    nose = np.exp(-((x / 17) ** 2) - ((y - 2) / np.where(y < 2, 20, 13)) ** 2)
    sockets = np.exp(-(((np.abs(x) - 30) / 18) ** 2) - ((y + 35) / 12) ** 2)
    common = [nose - 0.4 * sockets, x / 50, y / 50, x * x / 2500, x * y / 2500, y * y / 2500]
    models = []
    for slant in np.radians(BEND_SLANTS):
        across = x * np.cos(slant) + y * np.sin(slant)
        creases = [np.maximum(0, 1 - np.abs(across - at) / BEND_DETAIL) for at in range(-70, 71, BEND_DETAIL)]
        models.append(np.column_stack(common + creases))
    return places, np.array(models)
