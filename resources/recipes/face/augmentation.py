"""Other rooms, cameras and glasses, so that the face networks learn to ignore them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array
from reguise.face.geometry import CROP, LAYOUT, Grey, similarity

Levels = NDArray[np.float32]


def smooth_field(rng: np.random.Generator, side: int, cells: int | np.integer) -> Levels:
    """Normal noise that changes `cells` times across the picture."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def misplaced(rng: np.random.Generator, transform: Array, side: int, amount: float) -> Array:
    """The same cut with an error. At 1, its deviation is 1% of the side, 1.5 degrees and 1.5% in size."""
    shift, angle, zoom, stretch = rng.normal(0, amount * side / 100, 2), *rng.normal(0, amount, 3)
    error = np.asarray(cv2.getRotationMatrix2D((side / 2, side / 2), 1.5 * angle, np.exp(0.015 * zoom)), np.float64)
    error[0] = (error[0] - [0, 0, side / 2]) * np.exp(0.005 * stretch) + [0, 0, side / 2]
    error[:, 2] += shift
    return np.asarray(error @ np.vstack([transform, [0, 0, 1]]), np.float64)


def misshaping(rng: np.random.Generator, side: int, amount: float) -> tuple[Levels, float]:
    """A map for `cv2.remap` that bends an aligned face as a lens or a filter might, and aligns it again.

    An `amount` of 1 is grotesque. With the map comes the amount as it is seen: a squeeze or a slant counts for half.
    """
    margin, kind, sign = (side - CROP) / 2, rng.integers(7), rng.choice([1, -1])
    centre = (56 + margin) + 1j * (70 + margin) + rng.normal(0, 5) + 1j * rng.normal(0, 5)
    reach, axis = rng.uniform(30, 70), np.exp(1j * rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]))

    def source(places: Any) -> Any:
        z = places - centre
        near = np.exp(-(np.abs(z / reach) ** 2))
        if kind < 2:  # Squeezed or sheared.
            return centre + z + 0.4 * amount * axis**2 * z.conj()
        if kind < 5:  # Bulging or pinched.
            return centre + z * (1 - amount * near * (0.7 if kind < 4 else -1.3))
        if kind == 5:  # Seen at a slant.
            return centre + z / np.maximum(1 + sign * amount * (z / axis).real / 80, 0.2)
        return centre + z * np.exp(1.2j * sign * amount * near)

    steps = (np.arange(side // 2) + 0.5) * 2 - 0.5
    grid, usual = steps + 1j * steps[:, None], LAYOUT + margin
    wide = (2 * grid - centre).ravel()
    went = wide[np.abs(source(wide)[:, None] - usual @ [1, 1j]).argmin(axis=0)]
    back = np.array([1, 1j]) @ similarity(usual, np.column_stack([went.real, went.imag]))
    sources = source(back[0] * grid + back[2])
    coarse = np.dstack([sources.real, sources.imag]).astype(np.float32)
    return np.asarray(cv2.resize(coarse, (side, side)), np.float32), amount / 2 if kind in (0, 1, 5) else amount


def remapped(picture: Grey, sources: Levels) -> Grey:
    return np.asarray(cv2.remap(picture, sources, np.empty(0), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8)


def surrounded(rng: np.random.Generator, picture: Grey, centre: Array, radii: Array) -> Grey:
    """Put something else outside an ellipse about the head: a dark wall, a bright window or clutter."""
    side = len(picture)
    inside = np.zeros((side, side), np.float32)
    cv2.ellipse(inside, (tuple(centre), tuple(2 * radii * rng.uniform(1, 1.25, 2)), 0), (1.0,), -1)
    share = np.asarray(cv2.blur(inside, (5, 5)))
    behind = rng.uniform(-30, 300) + rng.uniform(0, 60) * smooth_field(rng, side, rng.integers(2, 14))
    return np.asarray(share * picture + (1 - share) * behind.clip(0, 255), np.uint8)


def in_glasses(rng: np.random.Generator, picture: Grey) -> Grey:
    """Round or square frames, some with tinted lenses, on the aligned face in the middle of the picture."""
    eyes = LAYOUT[:2] + (len(picture) - CROP) / 2 + rng.normal(0, 1.2, 2)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = np.sign(circle) * np.abs(circle) ** rng.uniform(0.3, 1) * rng.uniform((12, 8), (16, 13))
    lenses = [(eye + outline).round().astype(np.int32) for eye in eyes]
    bridge = np.array([lenses[0][22], lenses[1][14]])
    drawn = picture.copy()
    if rng.random() < 0.2:
        tint = cv2.fillPoly(np.ones(picture.shape, np.float32), lenses, (rng.uniform(0.35, 0.9),))
        drawn = np.asarray(drawn * tint, np.uint8)
    cv2.polylines(drawn, [*lenses, bridge], True, (255 * rng.random() ** 3,), int(rng.integers(1, 4)), cv2.LINE_AA)
    return drawn


def refilmed(rng: np.random.Generator, picture: Grey, darkest: float = 25) -> Grey:
    """Change the light, the exposure, the focus, the noise and the compression."""
    side, chance = len(picture), rng.random(8)
    levels = cv2.LUT(picture, np.linspace(0, 1, 256, dtype=np.float32) ** float(np.exp(rng.normal(0, 0.35))))
    levels = levels * np.exp(smooth_field(rng, side, rng.integers(2, 6)) * rng.uniform(0, 0.35))
    if chance[0] < 0.3:  # A lamp to one side leaves a shadow that starts near the nose.
        edge = np.linspace(-1, 1, side, dtype=np.float32) + rng.normal(0, 0.15) + 0.12 * smooth_field(rng, side, 6)
        levels *= 1 + rng.uniform(-0.75, 0.75) * np.tanh(edge * rng.uniform(2, 16))
    exposure = rng.uniform(190, 270) if chance[1] < 0.12 else rng.uniform(darkest, 70) if chance[1] < 0.35 else 120
    middle = slice(side // 4, -side // 4)
    levels *= exposure / (float(levels[middle, middle].mean()) + 0.02)
    if chance[2] < 0.25:  # Glare from behind.
        levels += rng.uniform(0, 35) * (1 + 0.4 * smooth_field(rng, side, 3))
    if chance[3] < 0.3:
        levels = cv2.GaussianBlur(levels, (0, 0), rng.uniform(0.3, 0.017 * side), sigmaY=rng.uniform(0.3, 0.017 * side))
    elif chance[3] < 0.65:  # LFW is softer than most cameras.
        levels += rng.uniform(0.3, 2) * (levels - cv2.GaussianBlur(levels, (0, 0), rng.uniform(0.7, 2)))
    if chance[4] < 0.5:
        levels += rng.uniform(0, 4) * smooth_field(rng, side, int(side * rng.uniform(0.5, 1)))
    filmed = np.asarray(levels.clip(0, 255), np.uint8)
    if chance[5] < 0.2:
        packed = cv2.imencode(".jpg", filmed, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
        filmed = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), np.uint8)
    return filmed
