"""Finding faces with no download: OpenCV's cascade proposes, and our own network places the landmarks."""

from pathlib import Path

import cv2
import numpy as np

from reguise.arrays import Frame
from reguise.face.geometry import LAYOUT, Face, distinct, grey
from reguise.face.spares import Spares

CASCADE = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"


class Cascade:
    def __init__(self) -> None:
        self._cascades = Spares(lambda: cv2.CascadeClassifier(str(CASCADE)))

    def __call__(self, frame: Frame, *, thorough: bool) -> list[Face]:
        zoom = 160 / max(frame.shape)
        small = cv2.resize(grey(frame), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        with self._cascades.borrow() as cascade:
            boxes = cascade.detectMultiScale(np.pad(small, 20, "edge"), 1.1, 3, minSize=(24, 24))
        found = [(np.array(box) - [20, 20, 0, 0]) / zoom for box in boxes]
        return distinct([Face(box[:2] + (LAYOUT - [9, 15]) / 94 * box[2], box) for box in found])
