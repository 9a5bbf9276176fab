"""Taking the room's light out of a picture, for the built-in networks."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.face.geometry import Grey


def evenly_lit(pictures: Iterable[Grey]) -> NDArray[np.float32]:
    """A batch of one channel, in which each pixel is measured against the brightness and contrast around it."""
    batch = []
    for picture in pictures:
        levels, window = picture.astype(np.float32), (len(picture) // 10 * 2 + 1,) * 2
        detail = levels - cv2.blur(cv2.blur(levels, window), window)
        contrast = cv2.blur(cv2.blur(np.abs(detail), window), window)
        batch.append(detail / (contrast + 0.25 * float(contrast.mean()) + 0.5))
    return np.array(batch, np.float32)[:, None]
