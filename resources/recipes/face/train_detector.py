"""Trains the face detector on grey scenes that are put together from faces that YuNet has labelled.

Some pasted faces are sideways or upside down and count as background, so the seam of a paste gives nothing away.
"""

import functools
import math
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from recipes.archives import read_archives
from recipes.export import save_in_halves, traced
from recipes.face.augmentation import in_glasses, refilmed, smooth_field
from recipes.face.pack import decoded
from recipes.layers import Residual, layer
from recipes.training import Run, channels_last, train, training_command
from reguise.arrays import Array
from reguise.face.detector import CLOSE_SIDE, CLOSE_ZOOM, STRIDES, Detector
from reguise.face.geometry import CROP, LAYOUT, Face, Grey, grey, moved, warp
from reguise.face.landmarks import MIRRORED
from reguise.models.catalogue import YUNET
from reguise.models.prepared import prepared

FILE = "face-detector-2.onnx"
SIDE, BATCH, MOST_FACES = CLOSE_SIDE, 24, 4
TIGHT_FACES = 8000
MAX_TILT, MIN_BACKGROUND_TILT = 50, 80
_CELLS = [(x, y, stride) for stride in STRIDES for y in range(0, SIDE, stride) for x in range(0, SIDE, stride)]
CORNERS, CELL_SIDES = torch.tensor(_CELLS).float().split([2, 1], 1)


class FaceDetector(nn.Module):
    """From N x 1 x H x W grey levels, with sides that divide by 32, to N x cells x 15.

    The cells are those of each grid in turn, by rows. Each has the log odds of a face, then its box's centre, the
    logarithm of its box's sides, and its five landmarks, in strides from the cell's top left corner.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(1, 24, 7, 4), layer(24, 32, 3, 2), layer(32, 32)),
                nn.Sequential(layer(32, 64, 3, 2), Residual(64)),
                nn.Sequential(layer(64, 80, 3, 2), Residual(80)),
            ]
        )
        self.across = nn.ModuleList([layer(64, 32, 1), layer(80, 64, 1)])
        self.up = nn.ModuleList([layer(32, 32), layer(64, 64)])
        self.heads = nn.ModuleList(nn.Conv2d(width, 15, 1) for width in (32, 64, 80))
        for head in self.heads:
            nn.init.normal_(head.weight, std=0.01)
            head.bias.data = torch.tensor([-4, 0.5, 0.5, 1.2, 1.5, *(0.5 + (LAYOUT - [56, 60]).ravel() / 24).tolist()])

    def forward(self, x: Tensor) -> Tensor:
        # In logarithms, and less their surroundings, a dim face has the same edges as a bright one.
        x, grids = torch.log(x + 6), []
        surroundings = functional.avg_pool2d(functional.avg_pool2d(x, 8), 3, 1, 1, count_include_pad=False)
        x = channels_last(torch.tanh(2 * (x - functional.interpolate(surroundings, scale_factor=8.0, mode="bilinear"))))
        for stage in self.down:
            grids.append(x := stage(x))
        for level in (1, 0):
            coarse = functional.interpolate(self.across[level](grids[level + 1]), scale_factor=2.0)
            grids[level] = self.up[level](grids[level] + coarse)
        cells = [head(grid).flatten(2) for head, grid in zip(self.heads, grids, strict=True)]
        return torch.cat(cells, 2).transpose(1, 2)


class AsYuNet(nn.Module):
    """With YuNet's input, BGR, and its rows, whose score is the geometric mean of the first two columns."""

    def __init__(self, detector: FaceDetector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, x: Tensor) -> Tensor:
        cells = self.detector(0.114 * x[:, :1] + 0.587 * x[:, 1:2] + 0.299 * x[:, 2:])
        score = cells[..., :1].sigmoid()
        return torch.cat([score, score, cells[..., 1:]], 2)


class Pictures:
    """Packed faces, each labelled when it is first drawn."""

    def __init__(self, packs: Path) -> None:
        self._wide, self._tight = (read_archives(packs, pattern) for pattern in ("wide-*.tar", "face-fairface.tar"))
        self.tiles = [grey(decoded(content)) for _, content in read_archives(packs, "backgrounds.tar")]
        self._labelled = functools.cache(functools.partial(_labelled, Detector(prepared(YUNET))))

    def draw(self, rng: Generator) -> tuple[Grey, Face]:
        """Turned heads are harder, so they are drawn up to three times as often."""
        while True:
            members = self._wide if rng.random() < 0.55 else self._tight[:TIGHT_FACES]
            picture, face, turn = self._labelled(members[rng.integers(len(members))][1])
            if face and rng.random() < 0.33 + 2 * turn:
                return (picture, face) if rng.random() < 0.5 else (picture[:, ::-1], _mirrored(face, len(picture)))


def _mirrored(face: Face, width: int) -> Face:
    left, top, *extent = face.box
    return Face(
        face.landmarks[MIRRORED] * [-1, 1] + [width - 1, 0], np.array([width - 1 - left - extent[0], top, *extent])
    )


def _labelled(yunet: Detector, content: bytes) -> tuple[Grey, Face | None, float]:
    """YuNet's landmarks jitter, so they are the mean of a look at the picture and one at its mirror image."""
    picture = decoded(content)
    side = len(picture)
    first = yunet.follow(picture, Face.around(LAYOUT + (side - CROP) / 2))
    if not first or not (seen := yunet.follow(picture[:, ::-1].copy(), _mirrored(first, side))):
        return grey(picture), None, 0
    second = _mirrored(seen, side)
    face = Face((first.landmarks + second.landmarks) / 2, (first.box + second.box) / 2)
    return grey(picture), face, abs(face.yaw_ratio)


def backdrop(rng: Generator, tiles: list[Grey]) -> Grey:
    """A photo without people, or a plain wall, some under flat shapes."""
    turn = cv2.getRotationMatrix2D((96, 96), 90 * rng.integers(4) + rng.normal(0, 12), rng.uniform(0.7, 1.5))
    scene = warp(tiles[rng.integers(len(tiles))], turn - np.array([0, 0, 32]), (SIDE, SIDE), cv2.BORDER_REFLECT)
    if rng.random() < 0.12:
        scene[:] = rng.integers(256)
    if rng.random() < 0.25:
        scene[smooth_field(rng, SIDE, rng.integers(3, 16)) > rng.uniform(0.3, 1.3)] = rng.integers(256)
    return scene


@functools.cache
def _cover(side: int, shape: int) -> Grey:
    """How much of a packed picture is pasted: a square or a rounder shape, with a hard edge or a soft one."""
    line, power = np.abs(np.linspace(-1, 1, side)), (2.5, 4, 30)[shape % 3]
    radius = (line**power + line[:, None] ** power) ** (1 / power)
    return np.asarray(255 * ((1 - radius) * (6, 40)[shape // 3]).clip(0, 1), np.uint8)


def paste(rng: Generator, scene: Grey, picture: Grey, face: Face, size: float, centre: Array) -> Array:
    """Put the face on the scene, and give its label: the box's centre, its sides, the landmarks and the size."""
    upright = rng.random() < 0.87
    tilt = rng.normal(0, 7) if rng.random() < 0.7 else rng.uniform(-MAX_TILT, MAX_TILT)
    tilt = tilt if upright else rng.uniform(MIN_BACKGROUND_TILT, 360 - MIN_BACKGROUND_TILT)
    middle = face.box[:2] + face.box[2:] / 2
    place = np.asarray(cv2.getRotationMatrix2D(tuple(middle), tilt, size / CROP), np.float64)
    place[:, 2] += centre - middle
    picture = np.ascontiguousarray(in_glasses(rng, picture) if rng.random() < 0.15 else picture)
    if size < 70:
        picture = np.asarray(cv2.blur(picture, (int(CROP / size + 0.5) | 1,) * 2), np.uint8)
    pixels = cv2.warpAffine(picture, place, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    if size > 70 and rng.random() < 0.35:
        scene[:] = pixels
    else:
        share = cv2.warpAffine(_cover(len(picture), int(rng.integers(6))), place, (SIDE, SIDE)) / np.float32(255)
        scene[:] = cv2.blendLinear(pixels, scene, share, 1 - share)
    return np.concatenate([centre, face.box[2:] * size / CROP, moved(face.landmarks, place).ravel(), [size * upright]])


def composed(rng: Generator, pictures: Pictures) -> tuple[Grey, Array]:
    """A scene and the labels of its faces: one as in a close look, one of any size, or one in each quarter."""
    scene, labels, kind = backdrop(rng, pictures.tiles), np.zeros((MOST_FACES, 15)), rng.random()
    middle = np.full(2, SIDE / 2)
    if kind < 0.42:
        places = [(CROP * CLOSE_ZOOM * math.exp(rng.normal(0, 0.12)), middle + rng.uniform(-17, 17, 2))]
    elif kind < 0.7:
        places = [(math.exp(rng.uniform(math.log(42), math.log(210))), middle + rng.uniform(-30, 30, 2))]
    elif kind < 0.94:
        quarters = middle + SIDE / 4 * np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)]) + rng.uniform(-8, 8, (4, 2))
        places = [(math.exp(rng.uniform(math.log(18), math.log(46))), centre) for centre in quarters]
    else:
        places = []
    for number, (size, centre) in enumerate(places):
        labels[number] = paste(rng, scene, *pictures.draw(rng), size, centre)
    scene = refilmed(rng, scene, darkest=8) if rng.random() < 0.6 else scene
    if rng.random() < 0.15:  # The finder pads a frame with black.
        scene[rng.integers(104, SIDE) :] = 0
    return scene, labels


def loss(cells: Tensor, labels: Tensor) -> Tensor:
    """The focal loss of the scores, and the error of the cells that see a face, as a share of the face's size."""
    present = labels[..., 14] > 0
    scenes = present.nonzero()[:, 0]
    centres, extents, landmarks, sizes = labels[present][:, None].split([2, 2, 10, 1], 2)
    span, offsets = sizes / CELL_SIDES, (centres - CORNERS) / CELL_SIDES
    distance = (offsets - 0.5).abs().amax(2, keepdim=True)
    finest, coarsest = CELL_SIDES.eq(STRIDES[0]), CELL_SIDES.eq(STRIDES[-1])
    should = (distance < (0.15 * span).clamp(0.6, 1.0)) & ((span > 3.8) | finest) & ((span < 8) | coarsest)
    may = (distance < (0.25 * span).clamp(min=1.1)) & ((span > 3.1) | finest) & ((span < 10) | coarsest)

    own = cells[scenes]
    misses = (own[..., 5:] - (landmarks - CORNERS.repeat(1, 5)) / CELL_SIDES) / span
    box = ((own[..., 1:3] - offsets) / span).abs() + 0.3 * (own[..., 3:5] - (extents / CELL_SIDES).log()).abs()
    errors = misses.square().unflatten(2, (5, 2)).sum(3).add(1e-5).sqrt().mean(2) + 0.2 * box.mean(2)
    # Cells that may see a face must be right about it too, since the finder averages all that do.
    weights = ((should + 0.25 * may) * (sizes / 90).clamp(max=1))[..., 0]

    odds = cells[..., :1]
    positive, ignored = (torch.zeros_like(odds).index_add(0, scenes, mask.float()) > 0 for mask in (should, may))
    missed = -functional.logsigmoid(odds) * positive
    invented = -functional.logsigmoid(-odds) * 2 * odds.sigmoid() * ~ignored
    return (missed + invented).sum() / positive.sum() + 25 * (errors * weights).sum() / weights.sum()


@training_command
def main(run: Run) -> None:
    """Train the face detector of `face-builtin` version 2, and write it beside its checkpoint as it ships."""
    rng, pictures = np.random.default_rng(torch.initial_seed()), Pictures(run.packs)
    detector = FaceDetector().to(memory_format=torch.channels_last)

    def batch(count: int) -> tuple[Tensor, Tensor]:
        scenes, labels = zip(*(composed(rng, pictures) for _ in range(count)), strict=True)
        return torch.from_numpy(np.array(scenes, np.float32)[:, None]), torch.from_numpy(np.array(labels, np.float32))

    def loss_on(scenes: Tensor, labels: Tensor) -> Tensor:
        return loss(detector(scenes), labels)

    fixed = batch(96)
    train(run, detector, lambda: loss_on(*batch(BATCH)), lambda: f"fixed scenes {loss_on(*fixed):.3f}", 0.05, 7e-3)
    model = traced(AsYuNet(detector), torch.zeros(1, 3, SIDE, SIDE), {2: "height", 3: "width"})
    save_in_halves(model, run.checkpoint.with_name(FILE))


if __name__ == "__main__":
    main()
