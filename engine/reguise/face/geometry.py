"""Where a face is, and how to cut it out so that its landmarks fall on fixed pixels."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, Frame

Grey = NDArray[np.uint8]
"""A picture of one channel."""

CROP = 112
LAYOUT = np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]])
"""ArcFace's places, in a crop of 112 pixels a side, for the eyes, the nose's tip and the mouth's corners."""


@dataclass(frozen=True)
class Face:
    """In the frame's pixels. Of each pair of landmarks, the one on the picture's left comes first."""

    landmarks: Array
    box: Array
    """Left, top, width and height."""
    turns: int = 0
    """The quarter turns anticlockwise that set the camera's picture upright. The pixels are those of the result."""

    @classmethod
    def around(cls, landmarks: Array) -> "Face":
        to_crop = similarity(landmarks, LAYOUT)
        centre, extent = moved(np.array([56.0, 60.0]), inverse(to_crop)), np.array([78, 104]) / scale_of(to_crop)
        return cls(landmarks, np.concatenate([centre - extent / 2, extent]))

    @cached_property
    def to_crop(self) -> Array:
        return similarity(self.landmarks, LAYOUT)

    @cached_property
    def size(self) -> float:
        """The side of the aligned crop in the frame, which is about the height of the head."""
        return CROP / scale_of(self.to_crop)

    @property
    def tilt(self) -> float:
        """Degrees from upright, towards either shoulder."""
        return abs(math.degrees(math.atan2(self.to_crop[1, 0], self.to_crop[0, 0])))

    @cached_property
    def centre(self) -> Array:
        centre: Array = self.landmarks.mean(axis=0)
        return centre

    def covers(self, other: "Face") -> bool:
        """Whether the two are finds of one face."""
        return math.dist(self.centre, other.centre) < 0.3 * max(self.size, other.size)

    @cached_property
    def yaw_ratio(self) -> float:
        """How far the nose is towards the picture's right of the line from the eyes to the mouth, in eye distances.

        A head that turns by 20 degrees changes it by about 0.15.
        """
        left, right, nose, *corners = _as_complex(self.landmarks)
        eyes = (left + right) / 2
        down = (sum(corners) / 2 - eyes).conjugate()
        return ((nose - eyes) * down).imag / (((right - left) * down).imag or 1e-9)

    @property
    def stretch(self) -> float:
        """How much nearer or further apart the eyes are than is usual for this turn, as in a squeezed picture."""
        eyes, mouth = self.landmarks[:2], self.landmarks[3:]
        proportion = math.dist(*eyes) / max(math.dist(eyes.mean(axis=0), mouth.mean(axis=0)), 1e-9)
        return max(0.0, 1.01 - proportion - 0.7 * abs(self.yaw_ratio), proportion - 1.15)


class Finder(Protocol):
    def __call__(self, frame: Frame, *, thorough: bool) -> list[Face]:
        """The faces, largest first. A `thorough` search takes longer to give up on small and tilted ones."""

    def follow(self, frame: Frame, near: Face) -> Face | None:
        """The face that is at about this place, found without a search."""


def similarity(source: Array, target: Array) -> Array:
    """The 2 x 3 rotation, scaling and shift that takes one set of points nearest to another."""
    a, b = _as_complex(source), _as_complex(target)
    middle = sum(a) / len(a)
    spread = sum(abs(point - middle) ** 2 for point in a)
    turn = sum((one - middle).conjugate() * other for one, other in zip(a, b, strict=True)) / max(spread, 1e-9)
    shift = sum(b) / len(b) - turn * middle
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _as_complex(points: Array) -> list[complex]:
    """For five points, Python's own numbers are several times quicker than NumPy's."""
    return [complex(x, y) for x, y in points.tolist()]


def scale_of(transform: Array) -> float:
    return max(math.hypot(transform[0, 0], transform[1, 0]), 1e-9)


def moved(points: Array, transform: Array) -> Array:
    result: Array = points @ transform[:, :2].T + transform[:, 2]
    return result


def inverse(transform: Array) -> Array:
    return cast(Array, cv2.invertAffineTransform(transform))


def warp(picture: Frame, transform: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE) -> Frame:
    """Cut out a picture of this width and height. A large face is averaged down, since sampling it would alias."""
    factor = min(4, max(1, int(1 / scale_of(transform) + 0.4)))
    finer = transform * factor + [[0, 0, (factor - 1) / 2]] * 2
    cut = cv2.warpAffine(picture, finer, (size[0] * factor, size[1] * factor), borderMode=border)
    return cast(Frame, cv2.resize(cut, size, interpolation=cv2.INTER_AREA))


def shrunk(picture: Frame, side: int) -> tuple[Frame, Array]:
    """A copy whose longer side is at most `side`, and the way from its pixels back to the picture's."""
    height, width = picture.shape[:2]
    factor = max(1.0, max(height, width) / side)
    size = (max(1, round(width / factor)), max(1, round(height / factor)))
    if factor > 2:  # Averaging by exactly two is many times faster than by any other factor.
        picture = cast(Frame, cv2.resize(picture, (2 * size[0], 2 * size[1])))
    small = cast(Frame, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    return small, np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2]])


def turned(frame: Frame, turns: int) -> Frame:
    """By so many quarter turns anticlockwise."""
    ways = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
    return cast(Frame, cv2.rotate(frame, ways[turns - 1])) if turns else frame


def aligned(frame: Frame, face: Face) -> Frame:
    return warp(frame, face.to_crop, (CROP, CROP))


def grey(picture: Frame) -> Grey:
    return cast(Grey, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def distinct(faces: list[Face]) -> list[Face]:
    """Largest first, and of several finds of one face only the first that was given."""
    kept: list[Face] = []
    for face in faces:
        if not any(other.covers(face) for other in kept):
            kept.append(face)
    return sorted(kept, key=lambda face: -face.size)


def zoomed_out(to_crop: Array, zoom: float, side: int) -> Array:
    """The cut of this side that has the aligned crop, scaled by `zoom`, in its middle."""
    cut: Array = to_crop * zoom + np.array([[0, 0, (side - CROP * zoom) / 2]] * 2)
    return cut
