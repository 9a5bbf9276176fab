"""Our own small network that says which way up an aligned crop is, and what hides the face in it."""

import functools
import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Frame
from reguise.face.geometry import Grey, grey
from reguise.models import parameters

FILE = "face-visibility.onnx"
SIDE = 56
INNER = np.s_[16:52, 14:42]
"""From the brows to the mouth, at that side."""
MIN_UPRIGHT = 0.95


@dataclass(frozen=True)
class Visibility:
    """Each value but the grain and the shading is from 0 to 1."""

    turns: tuple[float, ...]
    """The chance that the crop needs no, one, two or three quarter turns anticlockwise to be upright."""
    left_eye: float
    """The share of it that is hidden, as for the next four."""
    right_eye: float
    nose: float
    mouth: float
    face: float
    coarseness: float
    """From blur, pixelation or compression: 0 at 49 cells across the crop or more, and 1 at 6."""
    distortion: float
    """The chance that no ordinary camera would show a face so: in negative, in outline, rippled or lost in noise."""
    bending: float
    """How far a lens or a filter has pulled the face out of shape. At 1 it is grotesque."""
    grain: float
    """The camera's noise, as a share of the face's contrast."""
    shading: float
    """The logarithm of how many times brighter one half of the face is than the other."""

    @property
    def upright(self) -> bool:
        return self.turns[0] >= MIN_UPRIGHT


def network_input(crop: Frame) -> NDArray[np.float32]:
    """One grey channel, so that it serves infrared cameras too and does not go by the colour of the skin."""
    levels = np.sqrt(_small(crop), dtype=np.float32)
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(levels[INNER]))
    return ((levels - mean) / (spread + 0.1)).clip(-5, 5)[None]


def visibility_of(crop: Frame) -> Visibility:
    output = _network(FILE)(network_input(crop)[None])[0].astype(np.float64)
    odds = np.exp(output[:4] - output[:4].max())
    shares = (0.5 + 0.5 * np.tanh(output[4:] / 2)).tolist()
    levels = _small(crop)[INNER].astype(np.float32)
    return Visibility(tuple((odds / odds.sum()).tolist()), *[*shares, _grain(levels), _shading(levels)])


def _small(crop: Frame) -> Grey:
    return cast(Grey, cv2.resize(grey(crop), (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def _grain(levels: NDArray[np.float32]) -> float:
    """Immerkaer's filter passes noise and little else. The median leaves out the edges that it does pass."""
    second_difference = np.array([1, -2, 1], np.float32)
    noise = np.sort(np.abs(cv2.sepFilter2D(levels, -1, second_difference, second_difference)), axis=None)
    return float(noise[noise.size // 2] / (np.std(cv2.blur(levels, (3, 3))) + 1))


def _shading(levels: NDArray[np.float32]) -> float:
    (a, b), (c, d) = (np.asarray(cv2.resize(levels, (2, 2), interpolation=cv2.INTER_AREA)) + 2).tolist()
    return max(abs(math.log((a + b) / (c + d))), abs(math.log((a + c) / (b + d))))


_network = functools.cache(parameters.network)
