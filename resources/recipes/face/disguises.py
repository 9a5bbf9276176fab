"""Things that people share or that hide them, painted at random on packed faces, for training.

A packed face is 128 pixels a side, with the aligned crop in its middle.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from reguise.arrays import Array, Frame
from reguise.face.geometry import CROP

SIDE = 128
MARGIN = (SIDE - CROP) // 2
Pixels = NDArray[np.float32]
Layer = tuple[Pixels, Pixels]
"""What is painted, and how opaque it is at each pixel."""

FINE = 4
"""The fractional bits of the points that OpenCV draws with."""
CIRCLE = np.linspace(0, 2 * np.pi, 32, endpoint=False)


def unpacked(content: bytes) -> Frame:
    """The middle of a picture that `recipes.face.pack` wrote."""
    face = np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR))
    spare = (len(face) - SIDE) // 2
    return np.ascontiguousarray(face[spare : spare + SIDE, spare : spare + SIDE])


def _drawn(*outlines: Array, width: int = 0, closed: bool = True) -> Pixels:
    """Outlines in the crop's pixels, filled or else traced with this width."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    for outline in outlines:
        points = [np.round((outline + MARGIN) * 2**FINE).astype(np.int32)]
        if width:
            cv2.polylines(canvas, points, closed, (255,), width, cv2.LINE_AA, FINE)
        else:
            cv2.fillPoly(canvas, points, (255,), cv2.LINE_AA, FINE)
    return np.divide(canvas, 255, dtype=np.float32)


def _field(rng: Generator, rows: int, columns: int) -> Pixels:
    noise = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.float32)[..., None]


def _cloth(rng: Generator, face: Pixels) -> Pixels:
    """Plain, shaded, pleated or patterned, and at times the colour of the skin."""
    tint = rng.uniform(0, 255) * np.exp(rng.normal(0, rng.uniform(0, 0.4), 3))
    colour = face[70:80, 40:88].mean(axis=(0, 1)) * rng.uniform(0.8, 1.2) if rng.random() < 0.25 else tint
    shade = _field(rng, 3, 3) * rng.uniform(0, 0.2) * (rng.random() < 0.8)
    if rng.random() < 0.6:
        shade += _field(rng, *rng.integers(2, 30, 2)) * rng.uniform(0, 0.6) ** 2
    return np.asarray((colour.astype(np.float32) * (1 + shade)).clip(0, 255), np.float32)


def _lenses(rng: Generator, least_height: float) -> tuple[list[Array], list[Array]]:
    """Two lenses, and the bridge and arms."""
    half = np.array([rng.uniform(12.5, 18), rng.uniform(least_height, 14)])
    round_ = np.column_stack([np.cos(CIRCLE), np.sin(CIRCLE)])
    lens = np.sign(round_) * np.abs(round_) ** rng.uniform(0.15, 1) * half
    lens[:, 0] += lens[:, 1] * rng.uniform(-0.1, 0.25)
    centre, apart = rng.normal([56, 53], [1.5, 1.5]), max(18.5, half[0] + rng.uniform(0, 3))
    rise = -half[1] * rng.uniform(0.2, 0.8)
    bars = [[[half[0] - apart, rise], [apart - half[0], rise]]]
    bars += [[[side * (apart + half[0]), rise], [side * rng.uniform(38, 46), rise - 2]] for side in (-1, 1)]
    return [centre + (lens - [apart, 0]) * [side, 1] for side in (-1, 1)], [centre + np.array(bar) for bar in bars]


def _rims(rng: Generator, lenses: list[Array], bars: list[Array], width: int) -> Layer:
    colour = 255 * rng.random() ** rng.choice([4, 4, 0.4]) * np.exp(rng.normal(0, 0.3, 3))
    opacity = np.maximum(_drawn(*lenses, width=width), _drawn(*bars, width=width, closed=False))
    return np.full((SIDE, SIDE, 3), colour.clip(0, 255), np.float32), opacity


def glasses(rng: Generator, face: Pixels) -> list[Layer]:
    return [_rims(rng, *_lenses(rng, 7), width=1)]


def frames(rng: Generator, face: Pixels) -> list[Layer]:
    return [_rims(rng, *_lenses(rng, 8), width=int(rng.integers(2, 6)))]


def sunglasses(rng: Generator, face: Pixels) -> list[Layer]:
    """Dark, or at times mirrored."""
    lenses, bars = _lenses(rng, 9)
    tint = _cloth(rng, face) * (rng.uniform(0, 0.25) if rng.random() < 0.8 else 1)
    glints = np.maximum(_field(rng, *rng.integers(6, 24, 2)) - 1, 0) * rng.uniform(0, 11) ** 2
    lens = (tint + glints).clip(0, 255), _drawn(*lenses) * min(1, rng.uniform(0.88, 1.2))
    return [lens, _rims(rng, lenses, bars, int(rng.integers(1, 5)))]


def mask(rng: Generator, face: Pixels) -> list[Layer]:
    top, wide, chin = rng.uniform(55, 70), rng.uniform(32, 46), rng.uniform(108, 124)
    half = np.array([[0, top], [14, top + rng.uniform(0, 7)], [wide, top + rng.uniform(0, 14)], [wide - 5, 96]])
    half = np.vstack([half, [[rng.uniform(12, 24), chin - 5], [0, chin]]])
    outline = np.vstack([half, half[::-1] * [-1, 1]]) + rng.normal(0, 1, (12, 2)) + [rng.normal(56, 3), 0]
    return [(_cloth(rng, face), _drawn(outline))]


def scarf(rng: Generator, face: Pixels) -> list[Layer]:
    edge = np.column_stack([np.linspace(-8, 120, 6), rng.uniform(62, 84) + rng.normal(0, 2.5, 6)])
    return [(_cloth(rng, face), _drawn(np.vstack([edge, [[120, 120], [-8, 120]]])))]


def cap(rng: Generator, face: Pixels) -> list[Layer]:
    """It leaves the eyes in view, though its peak may shade them."""
    across = np.linspace(-8, 120, 9)
    edge = np.column_stack([across, rng.uniform(22, 44) + rng.uniform(-0.002, 0.008) * (across - 56) ** 2])
    crown = np.vstack([edge, [[120, -8], [-8, -8]]])
    shadow = cv2.blur(_drawn(crown + np.array([0, rng.uniform(0, 16)])), (9, 9)) * rng.uniform(0, 0.45)
    return [(np.zeros_like(face), np.asarray(shadow, np.float32)), (_cloth(rng, face), _drawn(crown))]


def beard(rng: Generator, face: Pixels) -> list[Layer]:
    """A false moustache, with or without the rest."""
    wide, droop = rng.uniform(14, 28), rng.uniform(0, 12)
    lip = np.array([[-wide, droop], [-wide / 2, 1], [0, 0], [wide / 2, 1], [wide, droop]]) + rng.normal([56, 82], 1.5)
    opacity = _drawn(lip, width=int(rng.integers(3, 9)), closed=False)
    if rng.random() < 0.5:
        round_ = np.column_stack([np.cos(CIRCLE), np.sin(CIRCLE)])
        chin = _drawn(round_ * rng.uniform([16, 16], [42, 30]) + [56, rng.uniform(102, 112)])
        opacity = np.maximum(opacity, chin * (1 - _drawn(round_ * [13, 4] + [56, 93])))
    return [(_cloth(rng, face), opacity)]


def hand(rng: Generator, face: Pixels) -> list[Layer]:
    """A palm and four fingers, anywhere on the face."""
    turn, width = np.exp(1j * rng.uniform(0, 2 * np.pi)), int(rng.integers(9, 14))
    centre = rng.normal(56, 12) + 1j * rng.choice([rng.normal(90, 7), rng.uniform(40, 100)])
    skin = face[70:80, 40:88].mean(axis=(0, 1)) * rng.uniform(0.7, 1.3) * (1 + 0.1 * _field(rng, 5, 5))
    ends = [[-60 + 1j * y * width, rng.uniform(22, 40) + 1j * y * width * rng.uniform(1, 1.15)] for y in range(4)]
    lines = [np.column_stack([z.real, z.imag]) for z in centre + turn * (np.array(ends) - 1.5j * width)]
    cores = cv2.blur(_drawn(*lines, width=width - 4, closed=False), (3, 3))[..., None]
    shaded = skin * (1 - rng.uniform(0, 0.5) * (1 - cores))
    return [(shaded.clip(0, 255).astype(np.float32), _drawn(*lines, width=width + 1, closed=False))]


def thing(rng: Generator, face: Pixels) -> list[Layer]:
    """A card, a band or a cup, anywhere on the face."""
    angles = CIRCLE if rng.random() < 0.5 else CIRCLE[4::8]
    z = rng.uniform(18, 70) * np.cos(angles) + 1j * rng.uniform(12, 36) * np.sin(angles)
    z = z * np.exp(1j * rng.normal(0, rng.choice([0.1, 1.5]))) + rng.normal(56, 16) + 1j * rng.uniform(40, 105)
    return [(_cloth(rng, face), _drawn(np.column_stack([z.real, z.imag])))]


def marks(rng: Generator, face: Pixels) -> list[Layer]:
    """Paint, strands, cracks or the bars of a visor: strokes that are scattered, mirrored or repeated."""
    kind, count = rng.integers(3), rng.integers(2, 7)
    strokes = [rng.uniform(20, 100, 2) + rng.normal(0, rng.uniform(4, 22), (3, 2)).cumsum(0) for _ in range(count)]
    if kind == 1:
        strokes += [[112, 0] + stroke * [-1, 1] for stroke in strokes]
    if kind == 2:
        turns = np.exp(1j * (rng.uniform(0, np.pi) + np.pi / 2 * np.arange(rng.integers(1, 3))))
        places = np.arange(-80 + rng.uniform(0, 20), 80, rng.uniform(9, 34))
        lines = [(np.array([-90, 90]) + 1j * place) * turn + 56 + 56j for place in places for turn in turns]
        strokes = [np.column_stack([line.real, line.imag]) for line in lines]
    width = int(rng.integers(1, 5 if kind == 2 else 10))
    return [(_cloth(rng, face), _drawn(*strokes, width=width, closed=False) * min(1, rng.uniform(0.55, 1.6)))]


def blotches(rng: Generator, face: Pixels) -> list[Layer]:
    """Dirt on the lens, stickers or a pattern, of any fineness."""
    knots = int(np.exp(rng.uniform(np.log(4), np.log(36))))
    opacity = (8 * (_field(rng, knots, knots)[..., 0] - rng.uniform(0.2, 1.4))).clip(0, 1)
    return [(_cloth(rng, face), np.asarray(opacity * min(1, rng.uniform(0.55, 1.6)), np.float32))]


Garment = Callable[[Generator, Pixels], list[Layer]]
OUTFITS: dict[tuple[Garment, ...], float] = {
    (glasses,): 1.5,
    (frames,): 4,
    (cap,): 2,
    (frames, cap): 1,
    (sunglasses,): 3,
    (sunglasses, cap): 0.5,
    (mask,): 2.5,
    (scarf,): 1,
    (hand,): 2.5,
    (thing,): 2.5,
    (marks,): 4,
    (blotches,): 2,
    (mask, sunglasses): 1,
    (scarf, sunglasses, cap): 0.3,
    (mask, cap): 0.5,
    (mask, frames): 0.5,
}
"""How often each is worn."""


def dressed(rng: Generator, face: Frame) -> tuple[Frame, Pixels]:
    """The face in an outfit, and how much of each pixel that hides."""
    odds = np.array(list(OUTFITS.values()))
    original = face.astype(np.float32)
    pixels, shown = original, np.ones((SIDE, SIDE), np.float32)
    for garment in list(OUTFITS)[rng.choice(len(odds), p=odds / odds.sum())]:
        for paint, sharp in garment(rng, original):
            opacity = cv2.GaussianBlur(sharp, (0, 0), rng.uniform(0.3, 1.1))
            pixels = np.asarray(cv2.blendLinear(pixels, paint, 1 - opacity, opacity), np.float32)
            shown = shown * (1 - opacity)
    return pixels.astype(np.uint8), 1 - shown


def coarsened(rng: Generator, face: Frame, cells: float) -> Frame:
    """Blurred, shaken, pixelated or compressed, to about this many cells across."""
    kind, cell = rng.random(), SIDE / cells
    if kind < 0.3:
        return np.asarray(cv2.GaussianBlur(face, (0, 0), 0.55 * cell), np.uint8)
    if kind < 0.42:
        return np.asarray(cv2.blur(face, (round(3 * cell), 1)[:: rng.choice([1, -1])]), np.uint8)
    small = cv2.resize(face, (round(cells * (3 if kind < 0.57 else 1)),) * 2, interpolation=cv2.INTER_AREA)
    if kind < 0.57:
        packed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(5, 14))])[1]
        small = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    way = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_NEAREST, cv2.INTER_LINEAR]))
    return np.asarray(cv2.resize(small, (SIDE, SIDE), interpolation=way), np.uint8)


def distorted(rng: Generator, face: Frame) -> Frame:
    """As a filter or a broken camera would show it: in negative, in a few tones, in outline, in snow, or rippled."""
    pixels, kind = face.astype(np.float32), rng.integers(7)
    middle = float(np.quantile(pixels[40:110, 36:92], rng.uniform(0.15, 0.7)))
    if kind == 0:
        pixels = 255 - pixels
    elif kind == 1:
        pixels = 128 + (pixels.mean(axis=2, keepdims=True).repeat(3, 2) - middle) * rng.uniform(20, 100)
    elif kind == 2:
        detail = pixels - cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.8, 2))
        pixels = np.abs(detail) * rng.uniform(6, 20) if rng.random() < 0.5 else 255 + detail * rng.uniform(6, 20)
    elif kind == 3:
        grain = _field(rng, *(int(rng.integers(60, SIDE)),) * 2)
        pixels += grain * pixels[40:110, 36:92].std() * rng.uniform(0.9, 2.5)
    elif kind == 4:
        pixels = 2 * np.abs(pixels - middle)
    elif kind == 5:
        step = pixels[40:110, 36:92].std() * rng.uniform(1.4, 2.6) + 1
        pixels = middle + step * np.round((pixels - middle) / step)
    else:
        knots = int(rng.integers(5, 14))
        ripples = np.dstack([_field(rng, knots, knots) for _ in "xy"]) * rng.uniform(36, 60) / knots
        places = np.indices((SIDE, SIDE))[::-1].transpose(1, 2, 0) + ripples
        pixels = np.asarray(cv2.remap(pixels, places.astype(np.float32), np.empty(0), cv2.INTER_LINEAR))
    return pixels.clip(0, 255).astype(np.uint8)


def badly_lit(rng: Generator, face: Frame, most: float) -> Frame:
    """From one side, too dimly or too brightly, with a camera's noise. `most` is from 0 to 1."""
    gain = np.exp(most * (rng.uniform(-2.6, 1.4) + _field(rng, 2, 3) * rng.uniform(0, 0.7)))
    noise = rng.standard_normal((SIDE, SIDE, 1), np.float32) * rng.uniform(0, 2.6) ** 2 * most
    return np.asarray((face * gain + noise + most * rng.uniform(0, 4) ** 2).clip(0, 255), np.uint8)


def doubled(rng: Generator, face: Frame) -> Frame:
    """Seen twice, as through glass or in a jolt."""
    shift = rng.uniform(5, 14) * np.exp(1j * rng.choice([0, rng.uniform(0, np.pi)])) / 2
    one, other = (np.roll(face, (round(way.imag), round(way.real)), (0, 1)) for way in (shift, -shift))
    share = rng.uniform(0.35, 0.65)
    return np.asarray(cv2.addWeighted(one, share, other, 1 - share, 0), np.uint8)


def harshly_lit(rng: Generator, face: Frame) -> Frame:
    """With a shadow's edge across it, in any direction."""
    down, across = np.indices((SIDE, SIDE), np.float32) - np.float32(SIDE / 2)
    angle = rng.choice([0, np.pi, rng.uniform(0, 2 * np.pi)])
    shade = np.tanh((across * np.cos(angle) + down * np.sin(angle) + rng.normal(0, 6)) / rng.uniform(0.5, 5) ** 2)
    return np.asarray((face * (0.75 + rng.uniform(0.4, 0.7) * shade[..., None])).clip(0, 255), np.uint8)


def in_a_beam(rng: Generator, face: Frame) -> Frame:
    """Lit by a torch or a spotlight, which falls off towards the sides."""
    down, across = np.indices((SIDE, SIDE)) - rng.normal([72, 64], 8)[:, None, None]
    gain = rng.uniform(0, 0.3) + rng.uniform(0.9, 1.5) * np.exp(-(across**2 + down**2) / rng.uniform(22, 48) ** 2)
    return np.asarray((face * gain[..., None]).clip(0, 255), np.uint8)


def hooded(rng: Generator, face: Frame) -> Frame:
    """With cloth or hair all round it, as in a hood, a headscarf or a helmet."""
    opening = np.column_stack([np.cos(CIRCLE), np.sin(CIRCLE)]) * rng.uniform([28, 34], [42, 52])
    shown = cv2.blur(_drawn(opening + rng.normal([56, 70], [1, 4])), (3, 3))[..., None]
    return np.asarray(face * shown + _cloth(rng, face.astype(np.float32)) * (1 - shown), np.uint8)


def cropped(rng: Generator, face: Frame, error: float, degrees: float = 0.0) -> Frame:
    """The aligned crop, as a detector that errs by about this many pixels would cut it from a turned picture."""
    zoom = float(np.exp(rng.normal(0, error / 40)))
    cut = np.asarray(
        cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2 + 8), degrees + rng.normal(0, 2 * error), zoom), np.float64
    )
    cut[:, 2] += rng.normal(-MARGIN, error, 2)
    return np.asarray(cv2.warpAffine(face, cut, (CROP, CROP), borderMode=cv2.BORDER_REPLICATE), np.uint8)
