"""Simulated things in front of a camera: a head with depth, and a printed photo that may be bent."""

import functools

import cv2
import numpy as np

from reguise.face.geometry import LAYOUT, similarity
from support.faces import HEIGHT, WIDTH, photo, room

LANDMARKS = {
    "s10": (5, [[31, 65], [65, 64], [48, 83], [35, 95], [62, 95]]),
    "s12": (6, [[30, 56], [64, 56], [46, 74], [33, 88], [62, 87]]),
    "s22": (6, [[29, 50], [66, 48], [49, 68], [35, 85], [67, 82]]),
    "s24": (7, [[29, 51], [64, 51], [47, 71], [33, 87], [61, 86]]),
}
"""Of each sample person's most frontal photo: its number, and the eyes, the nose and the mouth's corners in it."""
SIDE = 240
TO_TEXTURE = 1.5
"""A texture holds the aligned crop, enlarged this much, in its middle."""
MILLIMETRES = 63 / 35.2 / TO_TEXTURE
"""In one pixel of a texture, for eyes that are 63 mm apart."""
PLACES = (LAYOUT - 56) * TO_TEXTURE + SIDE / 2
FOCAL = 600.0
Y, X = (np.indices((SIDE, SIDE), np.float32) - SIDE / 2) * MILLIMETRES
RAY_SPACING, LAYERS = 4, 16
BENDS = {
    "curve": lambda across: 1 - across**2,
    "roll": lambda across: np.sqrt(np.clip(1 - (1.5 * across) ** 2, 0, 1)),
    "fold": lambda across: 1 - np.abs(across),
    "wave": lambda across: np.cos(2 * np.pi * across) / 3,
}
"""A sheet's height, from one edge at -1 to the other at 1."""


def texture_of(picture, landmarks):
    transform = similarity(np.array(landmarks, float), PLACES)
    return cv2.warpAffine(picture, transform, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@functools.cache
def texture(person):
    number, landmarks = LANDMARKS[person]
    return texture_of(photo(person, number), landmarks)


def head(picture, yaw=0.0, pitch=0.0, *, nose=20.0, **placing):
    """A frame of a head with this texture. Positive degrees turn it to the picture's right, and down."""
    relief = _head_relief(nose)
    return _film(picture, relief, cv2.dilate(np.uint8(relief > 1) * 255, np.ones((9, 9))), yaw, pitch, **placing)


def printed(picture, yaw=0.0, pitch=0.0, *, bend=0.0, shape="curve", slant=0.0, **placing):
    """A frame of a photo whose middle stands out by `bend` millimetres, along a line `slant` degrees from upright."""
    across = (X * np.cos(np.radians(slant)) + Y * np.sin(np.radians(slant))) / X.max()
    return _film(picture, bend * BENDS[shape](across), np.full((SIDE, SIDE), 255, np.uint8), yaw, pitch, **placing)


@functools.cache
def _head_relief(nose):
    """Millimetres towards the camera for each pixel of a texture: an egg with a nose and two eye sockets."""
    left_eye, _, tip, *_ = (PLACES - SIDE / 2) * MILLIMETRES
    egg = 85 * np.sqrt(np.clip(1 - (X / 80) ** 2 - ((Y - 5) / 130) ** 2, 0, 1))
    ridge = nose * np.exp(-((X / 14) ** 2) - ((Y - tip[1]) / np.where(tip[1] > Y, 30, 13)) ** 2)
    sockets = 8 * np.exp(-(((np.abs(X) + left_eye[0]) / 18) ** 2) - ((Y - left_eye[1]) / 12) ** 2)
    return egg + ridge - sockets


def _film(picture, relief, shown, yaw, pitch, roll=0.0, distance=520.0, at=(0.5, 0.5), behind=None):
    """Hold a relief before a pinhole camera, with its highest point `distance` millimetres away."""
    about_x, about_y, about_z = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([pitch, -yaw, roll])))
    to_object = (about_z @ about_y @ about_x).T
    centre = np.array([(at[0] - 0.5) * WIDTH / FOCAL, (at[1] - 0.5) * HEIGHT / FOCAL, 1]) * (distance + relief.max())
    rows, columns = (np.indices((HEIGHT // RAY_SPACING, WIDTH // RAY_SPACING)) + 0.5) * RAY_SPACING
    rays = np.dstack([columns - WIDTH / 2, rows - HEIGHT / 2, np.full_like(rows, FOCAL)]) @ to_object.T
    eye, slopes = -to_object @ centre, rays[..., :2] / np.maximum(rays[..., 2:], 1)
    at_base = np.float32((eye[:2] - eye[2] * slopes) / MILLIMETRES + SIDE / 2)
    sources = _first_hits(np.float32(relief), at_base, np.float32(-slopes / MILLIMETRES))
    sources = cv2.resize(sources, (WIDTH, HEIGHT))
    frame = (room() if behind is None else behind).copy()
    mask = cv2.remap(shown, sources, None, cv2.INTER_NEAREST)
    return cv2.copyTo(cv2.remap(picture, sources, None, cv2.INTER_LINEAR), mask, frame)


def _first_hits(relief, at_base, per_height):
    """The texture's pixel at which each ray meets the relief, found by following it down through layers."""
    heights, step = np.linspace(relief.max() + 0.01, relief.min() - 0.01, LAYERS, retstep=True, dtype=np.float32)
    hit, clearance = np.full(at_base.shape[:2], np.nan, np.float32), None
    for height in heights:
        ground = cv2.remap(relief, at_base + height * per_height, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        before, clearance = clearance, height - ground
        if (under := np.isnan(hit) & (clearance < 0)).any():
            hit[under] = height + step * clearance[under] / (before[under] - clearance[under])
    return at_base + hit[..., None] * per_height
