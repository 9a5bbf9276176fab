"""Taking the room's light out of a picture."""

from collections.abc import Iterable, Iterator
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Frame
from reguise.face.geometry import Grey

WELL_LIT, MIN_GAIN, MAX_GAIN = 200, 1.6, 8.0
"""A dim frame's highlights are raised to the first level, by a gain between the other two."""


def exposures(frame: Frame) -> Iterator[tuple[Frame, float]]:
    """The frame, and then a brighter copy if it is dim, each with its gain. The copy is smoothed against noise."""
    yield frame, 1.0
    gain = min(MAX_GAIN, WELL_LIT / max(1.0, float(np.quantile(frame[::8, ::8], 0.98))))
    if gain >= MIN_GAIN:
        yield cast(Frame, cv2.convertScaleAbs(cv2.GaussianBlur(frame, (0, 0), 1), alpha=gain)), gain


def evenly_lit(pictures: Iterable[Grey]) -> NDArray[np.float32]:
    """A batch of one channel, in which each pixel is measured against the brightness and contrast around it."""
    batch = []
    for picture in pictures:
        levels, window = picture.astype(np.float32), (len(picture) // 10 * 2 + 1,) * 2
        detail = levels - cv2.blur(cv2.blur(levels, window), window)
        contrast = cv2.blur(cv2.blur(np.abs(detail), window), window)
        batch.append(detail / (contrast + 0.25 * float(contrast.mean()) + 0.5))
    return np.array(batch, np.float32)[:, None]
