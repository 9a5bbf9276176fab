"""What the built-in networks learn from: LFW's training people, as YuNet and SFace see them.

Three thousand people are too few to learn faces from, so many more are invented, by blending parts of real ones and
bending the result. SFace describes each invented face as it would any other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from torch.nn import functional

from recipes.face_variation import Levels, smooth_field
from recipes.people import Part, people
from reguise.arrays import Array, unit
from reguise.face.geometry import CROP, LAYOUT, Face, Grey, grey, moved, warp
from reguise.face.landmarks import MIRRORED
from reguise.face.yunet import YuNet
from reguise.models.catalogue import SFACE

HINT_LAYER, HINT_WIDTH = 22, 96
"""SFace's last layer of 14 x 14, and how many of its principal components the pupil must also predict."""
BATCH = 8


@dataclass(frozen=True)
class Photos:
    """Each photo, and then its mirror image."""

    pictures: Grey
    landmarks: Array
    person: NDArray[np.int64]

    def face(self, number: int) -> Face:
        return Face.around(self.landmarks[number])


@dataclass(frozen=True)
class Lessons:
    """Aligned grey faces with SFace's view of each. The real ones come first, in the order of `Photos`."""

    crops: Grey
    descriptions: NDArray[np.float32]
    hints: NDArray[np.float16]


def training_photos(data: Path) -> Photos:
    find, pictures, landmarks, owners = YuNet(sides=(160,)), [], [], []
    for number, person in enumerate(people(data, "face/lfw", Part.TRAIN)):
        for file in person.files:
            frame = np.asarray(cv2.imread(str(file)), np.uint8)
            middle = np.array(frame.shape[1::-1]) / 2
            for face in [f for f in find(frame, thorough=False) if np.linalg.norm(f.centre - middle) < 30][:1]:
                pictures += [grey(frame), grey(frame)[:, ::-1]]
                landmarks += [face.landmarks, face.landmarks[MIRRORED] * [-1, 1] + [frame.shape[1] - 1, 0]]
                owners += [number, number]
    return Photos(np.array(pictures), np.array(landmarks), np.array(owners))


class Teacher:
    """SFace in torch, which runs batches at half precision and shows an inner layer."""

    def __init__(self) -> None:
        model = onnx.load(SFACE.require())
        feed = {"data": np.zeros((1, 3, CROP, CROP), np.float32)}
        values = ReferenceEvaluator(model).run(None, feed, intermediate=True)

        def inputs(kind: str) -> list[list[torch.Tensor]]:
            nodes = [node for node in model.graph.node if node.op_type == kind]
            return [[torch.tensor(values[name]) for name in (*node.input, *node.output)] for node in nodes]

        def affine(norm: list[torch.Tensor], epsilon: float) -> tuple[torch.Tensor, torch.Tensor]:
            gain = norm[1] / (norm[4] + epsilon).sqrt()
            return gain, norm[2] - norm[3] * gain

        norms, self._layers = inputs("BatchNormalization"), []
        for (given, weight, made), norm, (_, slope, _) in zip(inputs("Conv"), norms, inputs("PRelu"), strict=False):
            gain, bias = affine(norm, 1e-3)
            weight = (weight * gain[:, None, None, None]).bfloat16().contiguous(memory_format=torch.channels_last)
            shape = (given.shape[2] // made.shape[2], weight.shape[2] // 2, 1, given.shape[1] // weight.shape[1])
            self._layers.append((weight, bias.bfloat16(), shape, slope.flatten().bfloat16()))
        self._before, self._after = affine(norms[-2], 2e-5), affine(norms[-1], 2e-5)
        weight, self._bias = inputs("Gemm")[0][1:3]
        self._weight = weight.view(128, 1024, 49).transpose(1, 2).flatten(1).bfloat16()

    def __call__(self, crops: Grey) -> tuple[torch.Tensor, torch.Tensor]:
        """The descriptions, and the inner layer at the 6 x 6 places that the pupil has."""
        x = ((torch.from_numpy(crops)[..., None] - 127.5) / 128).repeat(1, 1, 1, 3).bfloat16().permute(0, 3, 1, 2)
        for number, (weight, bias, shape, slope) in enumerate(self._layers):
            x = functional.prelu(functional.conv2d(x, weight, bias, *shape), slope)
            if number == HINT_LAYER:
                inner = functional.avg_pool2d(x[:, :, 2:, 1:13], 2).permute(0, 2, 3, 1).float()
        flat = (x.permute(0, 2, 3, 1) * self._before[0] + self._before[1]).flatten(1).bfloat16()
        return (functional.linear(flat, self._weight) + self._bias) * self._after[0] + self._after[1], inner


def lessons(photos: Photos, invented: int, seed: int) -> Lessons:
    teacher, rng, real = Teacher(), np.random.default_rng(seed), len(photos.pictures)
    crops = np.empty((real + invented, CROP, CROP), np.uint8)
    for number, picture in enumerate(photos.pictures):
        crops[number] = warp(picture, photos.face(number).to_crop, (CROP, CROP))
    inner = torch.cat([teacher(crops[rng.choice(real, BATCH)])[1] for _ in range(100)])
    mean = inner.mean(dim=0)
    spreads, axes = torch.linalg.eigh(torch.cov((inner - mean).flatten(0, 2).T))
    basis = axes[:, -HINT_WIDTH:] / spreads[-HINT_WIDTH:] ** 0.25
    basis /= ((inner - mean) @ basis).std()
    made = Lessons(crops, np.empty((len(crops), 128), np.float32), np.empty((len(crops), 6, 6, HINT_WIDTH), np.float16))

    def label(start: int, stop: int) -> None:
        for at in range(start, stop, BATCH):
            part = slice(at, min(at + BATCH, stop))
            descriptions, inner = teacher(crops[part])
            made.descriptions[part], made.hints[part] = descriptions.numpy(), ((inner - mean) @ basis).numpy()

    label(0, real)
    families = _families(photos, made.descriptions[:real].astype(np.float64), rng)
    for number in range(real, len(crops)):
        crops[number] = _invent(crops[next(families)].astype(np.float32), rng)
    label(real, len(crops))
    return made


def _families(photos: Photos, descriptions: Array, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Three photos at a time, of different people who are posed alike and broadly resemble each other.

    Kinds of face that LFW has few of are drawn more often than their share.
    """
    described = unit(descriptions) - unit(descriptions).mean(axis=0)
    weights = 1 / np.bincount(photos.person)[photos.person]
    kinds = described @ np.linalg.eigh(np.cov(described.T, aweights=weights))[1][:, -10:]
    kinds = unit(kinds).astype(np.float32)
    poses = np.array([(moved(f.landmarks, f.to_crop) - LAYOUT).ravel() for f in map(photos.face, range(len(kinds)))])
    poses = poses.astype(np.float32)
    relatives, crowding = np.empty((len(kinds), 200), np.int64), np.empty(len(kinds))
    for number, kind in enumerate(kinds):
        likeness = kinds @ kind
        crowding[number] = np.exp(5 * likeness) @ weights
        distance = np.linalg.norm(poses - poses[number], axis=1) - 6 * likeness
        distance[photos.person == photos.person[number]] = np.inf
        relatives[number] = np.argpartition(distance, 200)[:200]
    chances = weights**0.7 / crowding
    while True:
        for first in rng.choice(len(kinds), 10_000, p=chances / chances.sum()):
            yield np.append(first, rng.choice(relatives[first], 2))


def _invent(family: Levels, rng: np.random.Generator) -> Grey:
    """Shading comes from the first face, and detail from each of them in a part that is symmetrical about the nose."""
    shading = np.array([cv2.GaussianBlur(face, (0, 0), 7) for face in family]) + 12
    detail = (family + 12) / shading
    claims = np.array([smooth_field(rng, CROP, rng.integers(3, 6)) for _ in family])
    shares = np.exp((claims + claims[..., ::-1]) * rng.uniform(0.5, 3.5))
    shares /= shares.sum(axis=0)
    # Averaging faces flattens them, which is partly undone.
    blend = 1 + (shares * (detail - 1)).sum(axis=0) / (shares**2).sum(axis=0) ** 0.25
    face = blend * shading[0] - 12
    across, down = (smooth_field(rng, CROP, rng.integers(4, 8)) * rng.uniform(0.3, 1.5) for _ in range(2))
    rows, columns = np.indices((CROP, CROP), np.float32)
    x, y = columns + across - across[:, ::-1], rows + (down + down[:, ::-1]) * 0.8
    bent = cv2.remap(face.astype(np.float32), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(bent.clip(0, 255), np.uint8)
