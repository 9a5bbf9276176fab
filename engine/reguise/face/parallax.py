"""How far a nose has moved against the face around it, which only a face with depth can show.

However a photo is tilted, moved or gently bent, its points move as a smooth function of their place. So the motion of
the brows, eyes, cheeks and mouth is fitted with a quadratic, and the nose is measured against that.
"""

import functools

import cv2
import numpy as np

from reguise.arrays import Array
from reguise.face.geometry import CROP, LAYOUT, Grey


@functools.cache
def _nose_against_face() -> Array:
    """The weights that take the sideways motion of each pixel to the nose's distance from the fit."""
    rows, columns = np.indices((CROP, CROP)).reshape(2, -1)
    x, y = (columns - LAYOUT[2, 0]) / 28, (rows - LAYOUT[2, 1]) / 28
    nose = np.hypot(x / 0.22, y / 0.22) < 1
    around = (np.hypot(x / 1.0, (y + 0.08) / 1.15) < 1) & (np.hypot(x / 0.5, (y + 0.1) / 0.6) > 1)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    weights = nose / nose.sum()
    weights[around] = -terms[nose].mean(axis=0) @ np.linalg.pinv(terms[around])
    return np.asarray(weights, np.float64)


def parallax(front: Grey, turned: Grey) -> float:
    """Between two aligned crops, in their pixels. It is positive when the nose went to the picture's right."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    tracker.setFinestScale(0)
    tracker.setPatchStride(4)
    flow = tracker.calc(_stretched(front), _stretched(turned), np.empty(0, np.float32))
    return float(flow[..., 0].ravel() @ _nose_against_face())


def _stretched(crop: Grey) -> Grey:
    """At one brightness and contrast, since cameras change their exposure as a head turns."""
    levels = cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 0.8)
    middle = levels[38:102, 28:84]
    return np.asarray(np.clip(128 + 40 * (levels - middle.mean()) / (middle.std() + 1), 0, 255), np.uint8)
