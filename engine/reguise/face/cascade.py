"""Finding faces with no download: OpenCV's cascade proposes, and our own network confirms and places the landmarks."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.errors import ModelError
from reguise.face.geometry import CROP, LAYOUT, Face, Grey, distinct, grey, inverse, moved, shrunk, warp
from reguise.face.landmarks import Landmarker
from reguise.models.parameters import DAMAGED_PARAMETERS

CASCADE = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
IN_BOX = (LAYOUT - [9, 15]) / 94
"""Where the landmarks usually lie in the cascade's box, in fractions of its side."""
NEAR_SIDE, FAR_SIDE = 160, 400
"""The longer side of the copy that is searched. The first finds anyone near enough to a camera."""
TILTS = (28, -28)
"""In degrees. The cascade sees a head that is within about 15 of upright."""
MARGIN = 10
"""The copy is padded, since the cascade's box reaches beyond a tight crop."""
MOST_GUESSES = 6


class Cascade:
    def __init__(self) -> None:
        # A cascade keeps state during a call.
        self._cascade, self._in_use = _load_cascade(), threading.Lock()
        self._landmarker = Landmarker()

    def __call__(self, frame: Frame, *, thorough: bool) -> list[Face]:
        picture = grey(frame)
        for guesses in self._guesses(picture, thorough):
            if faces := [face for guess in guesses if (face := self._landmarker(picture, guess))]:
                return distinct(faces)
        return []

    def follow(self, frame: Frame, near: Face) -> Face | None:
        return self._landmarker(grey(frame), near)

    def _guesses(self, picture: Grey, thorough: bool) -> Iterator[list[Face]]:
        """The likeliest first."""
        near = shrunk(picture, NEAR_SIDE)
        yield self._propose(*near)
        yield [guess for tilt in TILTS for guess in self._propose(*near, tilt)]
        if thorough and max(picture.shape) > NEAR_SIDE:
            yield self._propose(*shrunk(picture, FAR_SIDE))
        yield [_in_the_middle(picture, share) for share in (1.0, 0.6)]

    def _propose(self, small: Grey, to_frame: Array, tilt: float = 0) -> list[Face]:
        """The boxes that most of the cascade's windows agree on."""
        extent = np.array(small.shape[::-1])
        turn = np.asarray(cv2.getRotationMatrix2D(extent / 2, tilt, 1), np.float64)
        turn[:, 2] += MARGIN
        width, height = extent + 2 * MARGIN
        with self._in_use:
            boxes, votes = self._cascade.detectMultiScale2(warp(small, turn, (width, height)), 1.15, 1)
        surest = sorted(zip(votes, np.asarray(boxes).tolist(), strict=True), reverse=True)[:MOST_GUESSES]
        places = [moved(IN_BOX * side + [left, top], inverse(turn)) for _, (left, top, side, _) in surest]
        return [Face.around(moved(landmarks, to_frame)) for landmarks in places]


def _load_cascade() -> cv2.CascadeClassifier:
    """Python reads the file, since on Windows OpenCV cannot open a path with an accent, and does not say so."""
    cascade = cv2.CascadeClassifier()
    with suppress(OSError, ValueError, cv2.error, SystemError):
        stored = cv2.FileStorage(CASCADE.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        cascade.read(stored.getFirstTopLevelNode())
    if cascade.empty():
        raise ModelError(DAMAGED_PARAMETERS(file=CASCADE.name))
    return cascade


def _in_the_middle(picture: Grey, share: float) -> Face:
    """Where a passport photo or someone at a camera has the face, though it be too dark or turned for the cascade."""
    extent = np.array(picture.shape[::-1])
    return Face.around((LAYOUT / CROP - 0.5) * share * extent.min() + extent / 2)
