"""Whether a turning face has depth, which no photo has, however it is held.

Paper bends along lines, so a photo's motion is a smooth function of place plus any function of the distance from one
line. The flow between two views is fitted with that and with the relief of a nose and eye sockets. What falls to the
relief is the parallax. Two photos of different poses show it too, so it must also be seen to come gradually.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from reguise.arrays import Array
from reguise.face.flow import MILLIMETRES, flow_between, pulled_back, trackable
from reguise.face.geometry import LAYOUT, Grey
from reguise.face.head_pose import HeadView

SIDE, CORNER = 96, (8, 16)
"""The part of the aligned crop that is compared."""
EYES_AND_MOUTH, NOSE = [0, 1, 3, 4], 2
BEND_SLANTS = (0, -15, 15, -30, 30, -45, 45)
"""Degrees from upright of the lines along which a photo is supposed to be bent."""
BEND_DETAIL = 10
"""Millimetres between the places where it may be creased."""

MIN_SWEEP, FULL_SWEEP = 6.0, 17.0
"""Degrees of yaw. A sweep is judged when it stops, or when it is this long."""
PHOTO_PARALLAX, ENOUGH_EXCESS = 0.3, 0.35
"""Each sweep adds its parallax less the first, and the sum must reach the second. A head's 15 degrees give about 1."""
MIN_HALF_PARALLAX = 0.12
MIN_CUT, MAX_AROUND_CUT = 5.0, 0.3
"""A step of so many degrees is a cut if the steps before and after it add up to less than this share of it."""


@dataclass(frozen=True)
class _Step:
    yaw: float
    cut: Grey
    recognised: bool


class DepthCheck:
    """Splits a head's path into sweeps to one side, and weighs the parallax of each."""

    def __init__(self) -> None:
        self._path: list[_Step] = []
        self._start = 0
        self._excess = 0.0

    @property
    def shown(self) -> bool:
        return self._excess >= ENOUGH_EXCESS

    def watch(self, view: HeadView, recognised: bool) -> None:
        """`recognised` is whether this view is surely of the face that will be matched."""
        if self.shown:
            return
        self._path.append(_Step(view.yaw, inner_face(view), recognised))
        # The newest view only says whether the step before it was a cut.
        yaws = np.array([step.yaw for step in self._path[self._start : -1]])
        if len(yaws) < 2:
            return
        first, last = sorted((int(yaws.argmin()), int(yaws.argmax())))
        if np.ptp(yaws) >= FULL_SWEEP or (np.ptp(yaws) >= MIN_SWEEP and last < len(yaws) - 2):
            self._judge(self._start + first, self._start + last)
            self._start += last

    def _judge(self, first: int, last: int) -> None:
        if any(self._is_cut(index) for index in range(first + 1, last + 1)):
            return
        start, end = self._path[first], self._path[last]
        sweep, halfway = end.yaw - start.yaw, (start.yaw + end.yaw) / 2
        middle = min(self._path[first:last], key=lambda step: abs(step.yaw - halfway))
        if abs(middle.yaw - halfway) > 0.35 * abs(sweep) or start.recognised + middle.recognised + end.recognised < 2:
            return
        excess = parallax(start.cut, end.cut, sweep) - PHOTO_PARALLAX
        halves = (parallax(one.cut, other.cut, sweep) for one, other in ((start, middle), (middle, end)))
        if excess < 0 or all(half >= MIN_HALF_PARALLAX for half in halves):
            self._excess = max(0.0, self._excess + excess)

    def _is_cut(self, index: int) -> bool:
        earlier, before, after, later = (self._path[max(0, index + offset)].yaw for offset in (-2, -1, 0, 1))
        step = after - before
        return abs(step) >= MIN_CUT and (later - earlier - step) / step < MAX_AROUND_CUT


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
