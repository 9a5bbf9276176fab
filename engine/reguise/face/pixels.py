"""The face paper's features: eyes on fixed pixels of 150 x 130, a mask, an equalised histogram, unit variance."""

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.face.geometry import Face, Grey, grey, similarity, warp

HEIGHT, WIDTH = 150, 130
LENGTH = 17_154
"""The paper's N: the pixels that its mask keeps."""
EYES = np.array([[32.0, 45.0], [97.0, 45.0]])


def _mask() -> np.typing.NDArray[np.bool_]:
    """The paper does not give its mask. This is the rounded shape about the centre with as many pixels."""
    down, across = np.meshgrid(np.linspace(-1, 1, HEIGHT), np.linspace(-1, 1, WIDTH), indexing="ij")
    distance = np.abs(down) ** 3 + np.abs(across) ** 3
    ranks = np.argsort(np.argsort(distance.round(9), axis=None, kind="stable"))
    return (ranks < LENGTH).reshape(HEIGHT, WIDTH)


MASK = _mask()


def to_vector(frame: Frame, face: Face) -> Array:
    crop = grey(warp(frame, similarity(face.landmarks[:2], EYES), (WIDTH, HEIGHT)))
    levels = cv2.equalizeHist(crop[MASK]).ravel().astype(np.float64)
    vector: Array = (levels - levels.mean()) / max(float(levels.std()), 1e-9)
    return vector


def to_picture(vector: Array) -> Grey:
    """Draw a vector of any scale, such as one that an attack rebuilt. What the mask hides is black."""
    low, high = np.percentile(vector, (0.5, 99.5))
    picture = np.zeros((HEIGHT, WIDTH), np.uint8)
    picture[MASK] = np.clip((vector.ravel() - low) / max(high - low, 1e-12) * 255, 0, 255)
    return picture
