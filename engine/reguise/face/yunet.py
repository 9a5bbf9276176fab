"""Finding faces with YuNet: roughly in a small copy of the frame, then exactly in an upright crop of each."""

from typing import cast

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.errors import ModelError
from reguise.face.geometry import CROP, Face, distinct, inverse, moved, scale_of, warp
from reguise.face.spares import Spares
from reguise.models.catalogue import YUNET

SEARCH_SIDES = (160, 640)
"""The longer side of the copy that is searched. The first finds anyone near enough to a camera."""
CLOSE_SIDE = 128
CLOSE_ZOOM = 0.85
SUSPECTED, CONFIRMED = 0.5, 0.75
MOST_FACES = 4


class YuNet:
    def __init__(self) -> None:
        self._path = YUNET.require()
        # A detector plans its work again whenever its input changes size, so each use has its own.
        self._searchers, self._confirmers = Spares(self._load), Spares(self._load)

    def __call__(self, frame: Frame, *, thorough: bool) -> list[Face]:
        for side in SEARCH_SIDES if thorough else SEARCH_SIDES[:1]:
            suspects = self._search(frame, side)[:MOST_FACES]
            if faces := [face for suspect in suspects if (face := self._confirm(frame, suspect))]:
                return distinct(faces)
        return []

    def _search(self, frame: Frame, side: int) -> list[Face]:
        height, width = frame.shape[:2]
        zoom = min(1.0, side / max(height, width))
        size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
        small = cast(Frame, cv2.resize(frame, size, interpolation=cv2.INTER_AREA))
        back = np.array([[1 / zoom, 0, (1 / zoom - 1) / 2], [0, 1 / zoom, (1 / zoom - 1) / 2]])
        return distinct(_detect(self._searchers, small, back, SUSPECTED))

    def _confirm(self, frame: Frame, suspect: Face) -> Face | None:
        to_close = suspect.to_crop * CLOSE_ZOOM + [[0, 0, (CLOSE_SIDE - CROP * CLOSE_ZOOM) / 2]] * 2
        close = warp(frame, to_close, (CLOSE_SIDE, CLOSE_SIDE))
        found = _detect(self._confirmers, close, inverse(to_close), CONFIRMED)
        return next((face for face in found if np.linalg.norm(face.centre - suspect.centre) < suspect.size / 4), None)

    def _load(self) -> cv2.FaceDetectorYN:
        try:
            # From bytes, because OpenCV cannot open every path on Windows.
            weights = np.frombuffer(self._path.read_bytes(), np.uint8)
            return cv2.FaceDetectorYN.create("onnx", weights, np.empty(0, np.uint8), (CLOSE_SIDE, CLOSE_SIDE))
        except (OSError, cv2.error) as error:
            raise ModelError(f"{self._path.name} is damaged or is not a model. Install it again.") from error


def _detect(detectors: Spares[cv2.FaceDetectorYN], picture: Frame, to_frame: Array, least: float) -> list[Face]:
    """The surest first."""
    height, width = picture.shape[:2]
    # On less than two of its coarsest cells a side, the network's output is not a number.
    padded = cv2.copyMakeBorder(picture, 0, max(0, 64 - height), 0, max(0, 64 - width), cv2.BORDER_CONSTANT)
    with detectors.borrow() as detector:
        detector.setInputSize((padded.shape[1], padded.shape[0]))
        detector.setScoreThreshold(least)
        rows = detector.detect(padded)[1]
    faces = []
    for row in np.empty((0, 15)) if rows is None else np.asarray(rows, np.float64):
        centre, extent = moved(row[:2] + row[2:4] / 2, to_frame), row[2:4] * scale_of(to_frame)
        faces.append(Face(moved(row[4:14].reshape(5, 2), to_frame), np.concatenate([centre - extent / 2, extent])))
    return faces
