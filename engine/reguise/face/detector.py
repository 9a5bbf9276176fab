"""Finding faces with a network: roughly in a small copy of the frame, then exactly in an upright crop of each."""

import functools

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.face.geometry import Face, distinct, inverse, moved, scale_of, shrunk, warp, zoomed_out
from reguise.models.runtime import Network

SEARCH_SIDES = (160, 320, 640)
"""The longer side of the copy that is searched. The first two find anyone near enough to a camera."""
CLOSE_SIDE, CLOSE_ZOOM = 128, 0.85
SUSPECTED, CONFIRMED = 0.5, 0.75
MOST_FACES = 4
STRIDES = (8, 16, 32)
"""The pixels between the cells of each of the network's grids."""


class Detector:
    """The network is YuNet, or our own with the same output: two scores, a box and five landmarks for each cell."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, frame: Frame, *, thorough: bool) -> list[Face]:
        for side in SEARCH_SIDES if thorough else SEARCH_SIDES[:2]:
            suspects = distinct(self._detect(*shrunk(frame, side), SUSPECTED))[:MOST_FACES]
            if faces := [face for suspect in suspects if (face := self.follow(frame, suspect))]:
                return distinct(faces)
        return []

    def follow(self, frame: Frame, near: Face) -> Face | None:
        to_close = zoomed_out(near.to_crop, CLOSE_ZOOM, CLOSE_SIDE)
        found = self._detect(warp(frame, to_close, (CLOSE_SIDE, CLOSE_SIDE)), inverse(to_close), CONFIRMED)
        return next((face for face in found if np.linalg.norm(face.centre - near.centre) < near.size / 4), None)

    def _detect(self, picture: Frame, to_frame: Array, least: float) -> list[Face]:
        """The surest first. Each is the mean of the cells that saw it, which is steadier than the surest cell."""
        height, width = picture.shape[:2]
        padded = cv2.copyMakeBorder(picture, 0, -height % STRIDES[-1], 0, -width % STRIDES[-1], cv2.BORDER_CONSTANT)
        cells = self._network(padded[None].transpose(0, 3, 1, 2).astype(np.float32, order="C"))[0]
        scores = np.sqrt(cells[:, :2].clip(0, 1).prod(axis=1))
        sure = np.flatnonzero(scores >= least)
        scores, cells, grid = scores[sure], cells[sure], _grid(*padded.shape[:2])[sure]
        corners, strides = grid[:, :2], grid[:, 2:]
        centres, extents = corners + cells[:, 2:4] * strides, np.exp(cells[:, 4:6]) * strides
        rows = np.hstack([centres, np.tile(corners, 5) + cells[:, 6:] * strides, extents])
        faces = []
        while scores.any():
            best = scores.argmax()
            same = np.linalg.norm(centres - centres[best], axis=1) <= extents[best].min() / 3
            row = np.average(rows[same], axis=0, weights=scores[same] ** 8).reshape(7, 2)
            points, extent = moved(row[:6], to_frame), row[6] * scale_of(to_frame)
            faces.append(Face(points[1:], np.concatenate([points[0] - extent / 2, extent])))
            scores[same] = 0
        return faces


@functools.lru_cache(maxsize=16)
def _grid(height: int, width: int) -> Array:
    """The left, top and stride of each cell, in the order of the network's rows."""
    cells = [(x, y, stride) for stride in STRIDES for y in range(0, height, stride) for x in range(0, width, stride)]
    return np.array(cells, np.float64)
