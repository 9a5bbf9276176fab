"""Dense optical flow between two cuts of a face."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.face.geometry import Grey, warp
from reguise.face.light import evenly_lit

Flow = NDArray[np.float32]
"""For each pixel of the first picture, how far right and down it is in the second."""
MILLIMETRES = 63 / 35.2
"""In one pixel of the aligned crop, for eyes that are 63 mm apart."""


def trackable(picture: Grey, transform: Array, side: int) -> Grey:
    """A square cut at one brightness and contrast, since both change as a head turns."""
    cut = cast(Grey, cv2.GaussianBlur(warp(picture, transform, (side, side)), (0, 0), 0.7))
    return np.asarray(np.clip(128 + 35 * evenly_lit([cut])[0, 0], 0, 255), np.uint8)


def flow_between(first: Grey, second: Grey) -> Flow:
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    tracker.setFinestScale(0)
    tracker.setPatchStride(4)
    return cast(Flow, tracker.calc(first, second, np.empty(0, np.float32)))


def pulled_back(picture: NDArray[np.uint8 | np.float32], flow: Flow) -> NDArray[np.float32]:
    """The second picture of a flow, moved onto the first."""
    rows, columns = np.indices(flow.shape[:2], np.float32)
    places = columns + flow[..., 0], rows + flow[..., 1]
    return cast(Flow, cv2.remap(picture.astype(np.float32), *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
