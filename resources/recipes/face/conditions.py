"""Conditions that everyone at a station might share, applied to whole photos, for measuring and for the tests.

They share no drawing with `disguises`, which trains. `CONDITIONS` help to set the thresholds. `UNSEEN` only test them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from reguise.arrays import Array, Frame
from reguise.face.geometry import CROP, Face

Condition = Callable[[Frame, Face], Any]
"""From a photo and the face in it to another photo."""
Shape = tuple[Sequence[tuple[float, float]], tuple[int, ...], int]
"""Points in the aligned crop, a colour with perhaps its opacity, and the width of the line, or 0 to fill them."""

ZOOM, MARGIN = 3, 60
"""Things are drawn enlarged, and may reach so many pixels beyond the aligned crop."""
INK, BLUE, WHITE, SKIN, RED = (14, 13, 13), (180, 160, 120), (225, 225, 225), (115, 135, 175), (40, 40, 150)
YELLOW, FOLD, SHADOW, CLEAR = (20, 200, 235), (150, 150, 150), (0, 0, 0, 110), (0, 0, 0, 0)


def _oval(x: float, y: float, wide: float, high: float) -> list[tuple[float, float]]:
    return [(x + wide * np.cos(angle), y + high * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 25)]


def _box(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def _headscarf(cloth: tuple[int, ...], folds: tuple[int, ...], opening: tuple[float, ...]) -> list[Shape]:
    pleats: list[Shape] = [(_oval(56, 66, wide, 1.4 * wide), folds, 1) for wide in range(44, 70, 7)]
    return [(_oval(56, 60, 70, 100), cloth, 0), *pleats, (_oval(56, *opening), CLEAR, 0)]


EYES = (37, 75)
BRIDGE: Shape = ([(52, 47), (60, 47)], INK, 3)
WORN: dict[str, list[Shape]] = {
    "thin glasses": [(_oval(x, 53, 14, 9), (60, 60, 70), 1) for x in EYES],
    "thick frames": [BRIDGE, *((_box(x - 15, 43, x + 15, 62), INK, 3) for x in EYES)],
    "white frames": [(_oval(x, 53, 16, 14), WHITE, 4) for x in EYES],
    "sunglasses": [([(12, 46), (100, 46)], INK, 3), *((_oval(x, 53, 17, 12), INK, 0) for x in EYES)],
    "eye patch": [([(14, 56), (96, 22)], INK, 2), (_oval(37, 52, 13, 11), INK, 0)],
    "mask": [([(14, 66), (40, 64), (56, 58), (72, 64), (98, 66), (94, 94), (78, 114), (34, 114), (18, 94)], BLUE, 0)],
    "scarf": [(_box(0, 79, 112, 140), RED, 0), *(([(0, y), (112, y + 5)], WHITE, 2) for y in range(84, 130, 9))],
    "hand": [(_oval(84, 100, 24, 22), SKIN, 0), *(([(84, y + 8), (30, y)], SKIN, 9) for y in range(78, 112, 10))],
    "cap": [(_oval(56, 8, 52, 32), RED, 0), ([(10, 36), (56, 39), (102, 36)], INK, 5)],
    "false beard": [(_oval(56, 106, 36, 26), WHITE, 0), (_oval(56, 93, 12, 3), INK, 0)],
    "face paint": [([(x, 64), (x + (x - 56) / 2, 84)], RED, 5) for x in (26, 38, 74, 86)]
    + [(_oval(56, 70, 8, 8), RED, 0)],
    "veil": [(_box(-10, 61, 122, 150), INK, 0), (_box(-10, -10, 122, 40), INK, 0), ([(56, 40), (56, 62)], INK, 2)],
    "balaclava": [(_oval(56, 68, 48, 66), INK, 26), (_box(20, 62, 92, 84), INK, 0)],
    "goggles": [([(14, 38), (98, 38), (100, 66), (66, 68), (56, 58), (46, 68), (12, 66), (14, 38)], BLUE, 4)],
    "headset": [([(6, 50), (16, 88), (40, 98)], INK, 3), (_oval(46, 98, 9, 6), INK, 0), (_oval(4, 56, 10, 18), INK, 0)],
    "moustache": [([(32, 90), (44, 82), (56, 81), (68, 82), (80, 90)], INK, 7)],
    "plaster": [(_box(34, 58, 78, 70), WHITE, 0)],
    "fringe": [([(x, -10), (x + 3, 42 + x % 7)], INK, 6) for x in range(14, 100, 5)],
    "hood": [(_oval(56, 66, 44, 56), BLUE, 20)],
    "pale headscarf": _headscarf((215, 215, 215), FOLD, (70, 36, 44)),
    "dark headscarf": _headscarf((35, 30, 30), INK, (68, 38, 46)),
    "tight headscarf": _headscarf((200, 215, 235), (170, 180, 200), (73, 33, 40)),
    "hard hat": [
        (_box(12, 30, 100, 60), SHADOW, 0),
        (_oval(56, 32, 56, 58)[12:], YELLOW, 0),
        (_oval(56, 32, 64, 6), (10, 150, 190), 0),
        ([(12, 36), (20, 90), (44, 116), (68, 116), (92, 90), (100, 36)], INK, 2),
    ],
    "woollen hat": [(_oval(56, 33, 50, 60)[12:], (120, 110, 100), 0), (_box(6, 20, 106, 35), (100, 90, 80), 0)],
    "bars": [([(x, -20), (x + 20, 140)], INK, 2) for x in range(-20, 130, 17)],
}


def wearing(things: tuple[str, ...], photo: Frame, face: Face) -> Frame:
    layer = np.zeros(((CROP + 2 * MARGIN) * ZOOM,) * 2 + (4,), np.uint8)
    for points, colour, width in (shape for thing in things for shape in WORN[thing]):
        outline = [((np.array(points) + MARGIN) * ZOOM).astype(np.int32)]
        if width:
            cv2.polylines(layer, outline, False, (*colour, 255)[:4], width * ZOOM)
        else:
            cv2.fillPoly(layer, outline, (*colour, 255)[:4])
    back = cv2.invertAffineTransform((face.to_crop + np.array([0, 0, MARGIN])) * ZOOM)
    drawn = cv2.warpAffine(cv2.blur(layer, (5, 5)), back, (photo.shape[1], photo.shape[0]))
    uncovered = cv2.multiply(photo, cv2.merge([255 - drawn[..., 3]] * 3), scale=1 / 255)
    return np.asarray(cv2.add(uncovered, drawn[..., :3]), np.uint8)


def _shrunk(head_pixels: float, photo: Frame, face: Face) -> Any:
    return cv2.resize(photo, None, fx=head_pixels / face.size, fy=head_pixels / face.size, interpolation=cv2.INTER_AREA)


def _pixelated(cells: float, photo: Frame, face: Face) -> Any:
    return cv2.resize(_shrunk(cells, photo, face), (photo.shape[1], photo.shape[0]), interpolation=cv2.INTER_NEAREST)


def _noisy(gain: float, noise: float, photo: Frame, _: Face) -> Any:
    grain = np.random.default_rng(int(photo.sum())).standard_normal(photo.shape, np.float32)
    return (photo * np.float32(gain) + grain * noise).clip(0, 255).astype(np.uint8)


def _askew(photo: Frame, face: Face) -> Any:
    turn = cv2.getRotationMatrix2D(tuple(face.centre), 45, 1)
    return cv2.warpAffine(photo, turn, (photo.shape[1], photo.shape[0]), borderMode=cv2.BORDER_REPLICATE)


def _compressed(photo: Frame, face: Face) -> Any:
    return cv2.imdecode(cv2.imencode(".jpg", _shrunk(80, photo, face), [cv2.IMWRITE_JPEG_QUALITY, 6])[1], 1)


def _watermarked(photo: Frame, face: Face) -> Any:
    corner, scale = (face.centre + face.size * np.array([-0.45, 0.05])).astype(int).tolist(), face.size / 125
    marked = cv2.putText(photo.copy(), "SAMPLE", corner, cv2.FONT_HERSHEY_SIMPLEX, scale, WHITE, round(2.5 * scale))
    return cv2.addWeighted(photo, 0.3, marked, 0.7, 0)


def _lit(light: Callable[[Array, Array], Array], photo: Frame, face: Face) -> Any:
    """`light` gives the gain from the place across and down the face, in heads from its centre."""
    down, across = (np.indices(photo.shape[:2]) - face.centre[::-1, None, None]) / face.size
    return (photo * light(across, down)[..., None]).clip(0, 255).astype(np.uint8)


def _bulged(strength: float, photo: Frame, face: Face) -> Any:
    offsets = np.indices(photo.shape[:2])[::-1].transpose(1, 2, 0) - face.centre
    nearness = np.exp(-(offsets**2).sum(2, keepdims=True) / (0.45 * face.size) ** 2)
    places = face.centre + offsets * (1 - strength * nearness)
    return cv2.remap(photo, places.astype(np.float32), np.empty(0), cv2.INTER_LINEAR)


def _mirrored(photo: Frame, face: Face) -> Any:
    half = photo[:, : round(face.centre[0])]
    return np.hstack([half, half[:, ::-1]])


def _ghosted(photo: Frame, face: Face) -> Any:
    return cv2.addWeighted(photo, 0.55, np.roll(photo, round(face.size / 12), 1), 0.45, 0)


def _embossed(photo: Frame, face: Face) -> Any:
    return cv2.addWeighted(photo, 2, np.roll(photo, round(face.size / 60), (0, 1)), -2, 128)


UNSEEN_THINGS = ("veil", "goggles", "headset", "woollen hat")
OUTFITS = [
    *((thing,) for thing in WORN if thing not in UNSEEN_THINGS),
    ("mask", "sunglasses"),
    ("cap", "mask"),
    ("cap", "thick frames"),
]
CONDITIONS: dict[str, Condition] = {
    "upside down": lambda photo, _: cv2.rotate(photo, cv2.ROTATE_180),
    "sideways": lambda photo, _: cv2.rotate(photo, cv2.ROTATE_90_CLOCKWISE),
    "askew": _askew,
    **{" and ".join(things): partial(wearing, things) for things in OUTFITS},
    "blurred": lambda photo, face: cv2.GaussianBlur(photo, (0, 0), face.size / 40),
    "shaken": lambda photo, face: cv2.blur(photo, (round(face.size / 7), 1)),
    "tiny": partial(_shrunk, 40),
    "pixelated": partial(_pixelated, 20),
    "coarsely pixelated": partial(_pixelated, 13),
    "very dark": partial(_noisy, 0.15, 4),
    "dim": partial(_noisy, 0.2, 3),
    "grainy": partial(_noisy, 1, 40),
    "blown out": partial(_noisy, 2.4, 0),
    "compressed": _compressed,
    "squeezed": lambda photo, _: cv2.resize(photo, None, fx=0.6, fy=1, interpolation=cv2.INTER_AREA),
    "stretched": lambda photo, _: cv2.resize(photo, None, fx=1.5, fy=1),
    "negative": lambda photo, _: 255 - photo,
    "half in shadow": partial(_lit, lambda across, _: np.where(across > 0, 0.1, 1.2)),
    "lit from below": partial(_lit, lambda _, down: (0.6 + 2.2 * down).clip(0.08, 1.6)),
    "lit from above": partial(_lit, lambda _, down: (0.6 - 2.2 * down).clip(0.08, 1.6)),
    "ghosted": _ghosted,
    "wide lens": partial(_bulged, 0.25),
    "fisheye": partial(_bulged, 0.45),
    "spotlit": partial(_lit, lambda across, down: 0.1 + 1.3 * np.exp(-(across**2 + down**2) / 0.05)),
    "pinched": partial(_bulged, -0.6),
    "embossed": _embossed,
    "watermark": _watermarked,
    "posterised": lambda photo, _: photo // 86 * 127,
    "fogged": lambda photo, _: photo // 6 + 170,
}
UNSEEN: dict[str, Condition] = {
    **{thing: partial(wearing, (thing,)) for thing in UNSEEN_THINGS},
    "blinds": partial(_lit, lambda _, down: 0.75 + 0.45 * np.sign(np.sin(40 * down))),
    "blue light": lambda photo, _: (photo * np.array([1, 0.35, 0.15])).astype(np.uint8),
    "scan lines": partial(_lit, lambda _, down: 0.8 + 0.3 * np.sign(np.sin(130 * down))),
    "widened": lambda photo, _: cv2.resize(photo, None, fx=1.33, fy=1),
    "mirrored halves": _mirrored,
    "oversharpened": lambda photo, face: cv2.addWeighted(
        photo, 6, cv2.blur(photo, (round(face.size / 20),) * 2), -5, 0
    ),
    "smoothed": lambda photo, face: cv2.medianBlur(photo, round(face.size / 30) * 2 + 1),
}
