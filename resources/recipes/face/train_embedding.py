"""Trains version 1's face network further, on more kinds of people and in worse conditions.

SFace has described each clean face. The student sees people in groups that share a room, a camera and what they wear.
"""

import cv2
import numpy as np
import onnx
import torch
from numpy.random import Generator
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from recipes.export import save_in_halves, traced
from recipes.face import disguises, label
from recipes.face.augmentation import misplaced, misshaping, refilmed, remapped, surrounded
from recipes.layers import Residual, convolution, layer
from recipes.training import GROUP, SAME_PERSON, Run, channels_last, distillation_loss, train, training_command
from recipes.winograd import Blocks
from reguise.face.descriptor import LEFT, LENGTH, SIDE, TOP
from reguise.face.geometry import CROP, Grey
from reguise.models import parameters
from reguise.models.runtime import simplified
from reguise_resources import PARAMETERS

FILE, VERSION_1 = "face-embedding-2.onnx", "face-builtin-1.onnx"
GROUPS, UNSEEN = 32, 400
"""Of a batch, and the faces that are kept out of training to check it."""
WEIGHT_SIZE = 0.06
"""The root mean square that each layer starts at, since the optimiser's steps have a fixed size."""
MOST_PHOTOS = 10
WORN = (disguises.glasses, disguises.frames, disguises.frames, disguises.cap, disguises.beard, disguises.marks)


class FaceEmbedding(nn.Module):
    """From N x 1 x 96 x 96 grey levels to N x 128."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.PixelUnshuffle(4),
            layer(16, 32),
            layer(32, 64, 3, 2),
            Blocks(*(Residual(64) for _ in range(2))),
            layer(64, 128, 3, 2),
            Blocks(*(Residual(128) for _ in range(3))),
            convolution(128, 96, 1),
            nn.Flatten(),
        )
        self.head = nn.Linear(96 * 6 * 6, LENGTH, bias=False)
        self.centre = nn.Parameter(torch.zeros(LENGTH))
        self.register_buffer("gain", torch.ones(()))
        box = torch.from_numpy(cv2.blur(np.eye(SIDE, dtype=np.float32), (1, SIDE // 10 * 2 + 1)))
        self._blur = box @ box

    def forward(self, x: Tensor) -> Tensor:
        # This is `reguise.face.light.evenly_lit`, which version 1 learnt behind.
        detail = x - self._blur @ x @ self._blur.T
        contrast = self._blur @ detail.abs() @ self._blur.T
        x = detail / (contrast + 0.25 * contrast.mean((2, 3), keepdim=True) + 0.5)
        return self.head(self.body[1:](channels_last(self.body[0](x)))) * self.gain - self.centre / 16


class BothWays(nn.Module):
    """From 1 x 3 x 112 x 112, aligned RGB from 0 to 255, to the mean embedding of the face and its mirror image."""

    def __init__(self, embedding: FaceEmbedding) -> None:
        super().__init__()
        self.embedding = embedding

    def forward(self, x: Tensor) -> Tensor:
        x = view_of(0.299 * x[:, :1] + 0.587 * x[:, 1:2] + 0.114 * x[:, 2:])
        return self.embedding(torch.cat([x, x.flip(3)])).mean(0, keepdim=True)


def view_of(crops: Tensor) -> Tensor:
    return crops[..., TOP : TOP + SIDE, LEFT : LEFT + SIDE].float()


@torch.no_grad()  # type: ignore[untyped-decorator]
def from_version_1(views: Tensor, targets: Tensor) -> FaceEmbedding:
    """Its file has each normalisation folded into a convolution, so the examples are used to part them again."""
    graph = onnx.load_from_string(simplified(PARAMETERS / VERSION_1, parameters.read(VERSION_1))).graph
    constants = {constant.name: torch.tensor(numpy_helper.to_array(constant)) for constant in graph.initializer}
    *layers, (head, _) = (
        [constants[name] for name in node.input[1:]] for node in graph.node if node.op_type in ("Conv", "Gemm")
    )
    student = FaceEmbedding()
    student.eval()
    pairs = [pair for pair in student.modules() if isinstance(pair, nn.Sequential) and isinstance(pair[0], nn.Conv2d)]

    def unfold(pair: nn.Sequential, inputs: tuple[Tensor]) -> None:
        (kernel, norm), (weights, bias) = pair, layers[pairs.index(pair)]
        scales = WEIGHT_SIZE / weights.square().mean((1, 2, 3)).sqrt()
        kernel.weight.copy_(weights * scales[:, None, None, None])
        variance, mean = torch.var_mean(kernel(*inputs), (0, 2, 3))
        norm.running_mean, norm.running_var = mean, variance
        norm.weight.copy_((variance + norm.eps).sqrt() / scales)
        norm.bias.copy_(mean / scales + bias)

    hooks = [pair.register_forward_pre_hook(unfold) for pair in pairs]
    student.head.weight.copy_(head * WEIGHT_SIZE / head.std())
    outputs = student(views)
    for hook in hooks:
        hook.remove()
    centred = outputs - outputs.mean(0)
    student.gain.copy_((centred * targets).sum() / centred.square().sum())
    student.centre.copy_(16 * student.gain * outputs.mean(0))
    student.to(memory_format=torch.channels_last)
    return student


def wearing(rng: Generator, crops: Grey) -> Grey:
    inner = np.s_[disguises.MARGIN : -disguises.MARGIN, disguises.MARGIN : -disguises.MARGIN]
    skin = np.full((disguises.SIDE, disguises.SIDE, 3), crops.mean(), np.float32)
    for paint, sharp in WORN[rng.integers(len(WORN))](rng, skin):
        opacity = cv2.GaussianBlur(sharp, (0, 0), rng.uniform(0.3, 1.1))[inner]
        crops = (crops * (1 - opacity) + paint[inner][..., 1] * opacity).astype(np.uint8)
    return crops


def spoiled(rng: Generator, crops: Grey) -> list[Grey]:
    """All alike, but that each is mirrored and misaligned in its own way."""
    crops = np.array([crop[:, :: rng.choice([1, -1])] for crop in crops])
    if rng.random() < 0.33:
        crops = wearing(rng, crops)
    if rng.random() < 0.18:
        sources = misshaping(rng, CROP, rng.uniform(0.1, 0.7))[0]
        crops = np.array([remapped(crop, sources) for crop in crops])
    if rng.random() < 0.05:
        jolt = rng.integers(2**32)
        crops = np.array([disguises.doubled(np.random.default_rng(jolt), crop) for crop in crops])
    room, views = rng.integers(2**32), []
    for crop in crops:
        shared = np.random.default_rng(room)
        placed = surrounded(shared, crop, np.array([56.0, 58.0]), np.array([44.0, 62.0])) if room % 4 == 0 else crop
        cut = misplaced(rng, np.array([[1.0, 0, -LEFT], [0, 1, -TOP]]), SIDE, 1.2)
        view = np.asarray(cv2.warpAffine(placed, cut, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE), np.uint8)
        views.append(refilmed(shared, view) if shared.random() < 0.7 else view)
    return views


def of_each_person(descriptions: Tensor) -> Tensor:
    """Each becomes the mean of those that are near enough to be one person's, which leaves out its pose and light."""
    nearest = ((part @ descriptions.T).topk(MOST_PHOTOS) for part in descriptions.split(512))
    sums = [(descriptions[places] * (cosines >= SAME_PERSON)[..., None]).sum(1) for cosines, places in nearest]
    return functional.normalize(torch.cat(sums))


@training_command
def main(run: Run) -> None:
    """Train the face embedding of `face-builtin` version 2, and write it beside its checkpoint as it ships."""
    rng, labels = np.random.default_rng(torch.initial_seed()), np.load(run.packs / label.FILE)
    crops, described = labels["crops"], functional.normalize(torch.from_numpy(labels["descriptions"]))
    targets, repeated = functional.normalize(described - described.mean(0)), torch.from_numpy(labels["repeated"])
    targets[repeated] = of_each_person(targets[repeated])
    views = view_of(torch.from_numpy(crops[: 2 * UNSEEN, None]))
    student = from_version_1(views[UNSEEN:], targets[UNSEEN : 2 * UNSEEN])
    student.train()

    def next_loss() -> Tensor:
        chosen = rng.integers(UNSEEN, len(crops), (GROUPS, GROUP))
        seen = np.array([view for group in chosen for view in spoiled(rng, crops[group])], np.float32)
        return distillation_loss(student(torch.from_numpy(seen[:, None])), targets[chosen.ravel()])

    def check() -> str:
        cosines = functional.cosine_similarity(student(views[:UNSEEN]), targets[:UNSEEN])
        return f"cosine to the teacher {cosines.mean():.4f}"

    train(run, student, next_loss, check, decay=0.1, rate=2.5e-3)
    model = traced(BothWays(student), torch.zeros(1, 3, CROP, CROP), {})
    save_in_halves(model, run.checkpoint.with_name(FILE))


if __name__ == "__main__":
    main()
