"""The passive check: MiniFASNet judges from one colour frame whether a face is live, or a print or a screen."""

import cv2
import numpy as np

from reguise.arrays import Frame
from reguise.face.geometry import Face
from reguise.face.quality import Sighting
from reguise.models.catalogue import MINIFASNET
from reguise.models.prepared import prepared

SIDE, CONTEXT = 80, 2.7
"""The network sees this many times the face's box, so that it sees a photo's edges and the hands that hold it."""
LIVE = 1
"""The place of "live" among its three outputs."""
LEAST_COLOUR, LEAST_BRIGHTNESS = 1.5, 100


class AntiSpoof:
    def __init__(self) -> None:
        self._network = prepared(MINIFASNET)

    def __call__(self, frame: Frame, face: Face) -> float:
        """The log odds that the face is live."""
        extent = np.array(frame.shape[1::-1])
        # A square of the box's area. Given YuNet's tall box itself, the network doubts one real face in twelve.
        size = min(CONTEXT * np.sqrt(face.box[2:].prod()), *extent)
        corner = np.clip(face.box[:2] + (face.box[2:] - size) / 2, 0, extent - size)
        (left, top), (right, bottom) = corner.astype(int), (corner + size).astype(int)
        # Sampled and not averaged down, as in its training: it reads the texture that this leaves.
        view = cv2.resize(frame[top:bottom, left:right], (SIDE, SIDE))
        logits = self._network(view[None].transpose(0, 3, 1, 2).astype(np.float32, order="C"))[0]
        return float(logits[LIVE] - np.logaddexp.reduce(np.delete(logits, LIVE)))


def can_judge(sighting: Sighting) -> bool:
    """Whether the light and the camera are such that MiniFASNet's doubts mean anything."""
    return sighting.brightness >= LEAST_BRIGHTNESS and not sighting.backlit and not is_monochrome(sighting.frame)


def is_monochrome(frame: Frame) -> bool:
    """Whether the whole frame is grey, or one tint, as an infrared camera's is. MiniFASNet rejects all such faces."""
    colours = frame[4::8, 4::8].reshape(-1, 3).astype(np.float32)
    return bool(np.linalg.eigvalsh(np.cov(colours.T))[1] < LEAST_COLOUR**2)
