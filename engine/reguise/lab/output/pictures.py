"""Features, templates and sound as small pictures."""

import math

import cv2
import numpy as np

from reguise.arrays import Array, Frame, Sound
from reguise.engines.catalogue import Modality, load_engine
from reguise.face import pixels
from reguise.face.engines.base import FaceEngine
from reguise.face.geometry import grey, similarity, warp
from reguise.lab.catalogue import papers_engine
from reguise.lab.output.results import Picture
from reguise.voice import spectrum

MOST_TILES = 400
_SHADES = np.array([[170, 84, 24], [245, 245, 245], [16, 82, 204]])
"""Blue for negative, through white, to orange for positive."""
_WAVE = ((255, 171, 108), (30, 20, 18))
_SOUND_SIZE = (360, 300)


def picture_of(values: Array) -> Frame:
    """A face for the paper's pixels, and tiles for any other features."""
    return np.dstack([pixels.to_picture(values)] * 3) if values.size == pixels.LENGTH else tiles(values)


def mirrored(vectors: Array) -> Array:
    """The paper's pixels, flipped from left to right."""
    places = np.cumsum(pixels.MASK).reshape(pixels.MASK.shape) - 1
    return vectors[..., places[:, ::-1][pixels.MASK]]


def tiles(values: Array) -> Frame:
    """A tile for each of the first values, scaled to their spread, in a picture the shape of a face's."""
    count = min(values.size, MOST_TILES)
    across = max(1, round(math.sqrt(count * pixels.WIDTH / pixels.HEIGHT)))
    down = count // across
    shown = values.ravel()[: down * across]
    levels = shown / max(2 * math.sqrt(np.mean(shown**2)), 1e-12)
    colours = np.transpose([np.interp(levels, (-1, 0, 1), channel) for channel in _SHADES.T]).astype(np.uint8)
    rows, columns = (
        np.arange(2 * size) * tiled // (2 * size) for size, tiled in zip(pixels.MASK.shape, (down, across), strict=True)
    )
    picture: Frame = colours.reshape(down, across, 3)[np.ix_(rows, columns)]
    return picture


def pixels_engine() -> FaceEngine:
    engine = load_engine(papers_engine(Modality.FACE))
    assert isinstance(engine, FaceEngine)
    return engine


def preprocessing(frame: Frame) -> list[Picture]:
    """The face paper's figure 5. Raises `NotAcquired` if there is no face."""
    face = pixels_engine().sight(frame).face
    aligned = grey(warp(frame, similarity(face.landmarks[:2], pixels.EYES), (pixels.WIDTH, pixels.HEIGHT)))
    steps = {
        "Aligned": aligned,
        "Masked": aligned * pixels.MASK,
        "Equalised": pixels.to_picture(pixels.to_vector(frame, face)),
    }
    return [Picture("Capture", frame), *(Picture(name, np.dstack([step] * 3)) for name, step in steps.items())]


def at_most(frame: Frame, side: int) -> Frame:
    scale = side / max(frame.shape)
    return frame if scale >= 1 else np.asarray(cv2.resize(frame, None, None, scale, scale, cv2.INTER_AREA), np.uint8)


def waveform(sound: Sound) -> Frame:
    width, height = _SOUND_SIZE
    peaks = np.array([np.abs(part).max(initial=0) for part in np.array_split(sound, width)])
    inside = np.abs(np.linspace(-1.15, 1.15, height))[:, None] <= peaks / max(peaks.max(), 1e-9) + 0.005
    return np.asarray(np.where(inside[..., None], *_WAVE), np.uint8)


def spectrogram(sound: Sound) -> Frame:
    """Time runs to the right and pitch upwards, over the loudest 60 dB."""
    decibels = 10 * np.log10(spectrum.band_powers(sound).T[::-1] + 1e-12)
    levels = np.interp(decibels - decibels.max(), (-60, 0), (0, 255)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(cv2.resize(levels, _SOUND_SIZE), cv2.COLORMAP_MAGMA), np.uint8)
