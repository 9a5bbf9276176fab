"""Trains the network that sees a turned, covered, bent or spoiled face, on faces that `disguises` has painted."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from recipes.archives import read_archives
from recipes.export import save_in_halves, traced
from recipes.face.augmentation import misshaping, remapped
from recipes.face.disguises import (
    MARGIN,
    Pixels,
    badly_lit,
    coarsened,
    cropped,
    distorted,
    doubled,
    dressed,
    unpacked,
)
from recipes.layers import Residual, layer
from recipes.training import DEVICE, Run, channels_last, train, training_command
from reguise.arrays import Frame
from reguise.face.visibility import FILE, SIDE, network_input

EXAMPLES, BATCH = 90_000, 96
PARTS = ((30, 47, 47, 57), (65, 47, 82, 57), (47, 64, 65, 79), (41, 85, 71, 100), (22, 22, 90, 104))
"""The left, top, right and bottom in the aligned crop of each eye, the nose, the mouth and the whole face."""
FINEST, COARSEST = 56, 7
"""The cells across a packed face at which its coarseness is 0 and 1."""
DOUBLED = 0.5
"""The coarseness that a double image counts as."""
MIRRORED = [0, 3, 2, 1, 5, 4, 6, 7, 8, 9, 10, 11]
"""The order of the outputs for a mirror image."""


def example(rng: Generator, face: Frame) -> tuple[Pixels, list[float]]:
    """An input, and its outputs. Those that cannot be known are NaN."""
    hidden, kind = [0.0] * len(PARTS), rng.random()
    bending = 0.0
    if rng.random() < 0.35:
        sources, bending = misshaping(rng, len(face), rng.uniform(0.15, 1))
        face = remapped(face, sources)
    if rng.random() < (0.2 if bending else 0.55):
        face, cover = dressed(rng, face)
        hidden = [float(cover[MARGIN:, MARGIN:][top:bottom, left:right].mean()) for left, top, right, bottom in PARTS]
    coarseness, unnatural = rng.random() if kind < 0.25 else 0.0, kind > 0.94
    if coarseness:
        face = coarsened(rng, face, FINEST * (COARSEST / FINEST) ** coarseness)
    elif kind < 0.31:
        face, coarseness = doubled(rng, face), DOUBLED
    if unnatural:
        face = distorted(rng, face)
    if rng.random() < 0.5:
        face = badly_lit(rng, face, rng.random())
    if rng.random() < 0.25:  # Or the streaks above a tight photo would tell which way is up.
        top, bottom, left, right = (rng.integers(2, 30, 4) * [1, 0.6, 1, 1]).astype(int).tolist()
        padded = cv2.copyMakeBorder(face[top:-bottom, left:-right], top, bottom, left, right, cv2.BORDER_REPLICATE)
        face = np.asarray(padded)
    turns = int(rng.integers(1, 4)) if rng.random() < 0.15 else 0
    error = rng.uniform(2, 10) if turns else 1 + 4 * rng.random() ** 2
    crop = cropped(rng, face, error, rng.normal(-90 * turns, 12 if turns else 5))
    if turns or unnatural or coarseness > 0.7:
        hidden, bending = [np.nan] * len(PARTS), np.nan
    return network_input(crop), [*np.eye(4)[turns], *hidden, np.nan if unnatural else coarseness, unnatural, bending]


def all_examples(packs: Path) -> tuple[Tensor, Tensor]:
    faces = [content for pattern in ("face-*.tar", "wide-lfw.tar") for _, content in read_archives(packs, pattern)]
    rng = np.random.default_rng(0)
    made = (example(rng, unpacked(faces[number])) for number in rng.integers(len(faces), size=EXAMPLES))
    inputs, outputs = (torch.from_numpy(np.array(part, np.float32)).to(DEVICE) for part in zip(*made, strict=True))
    return inputs, outputs


def loss(output: Tensor, wanted: Tensor, forgiving: bool) -> Tensor:
    """Some packed faces wear real sunglasses or masks, unlabelled. A `forgiving` loss lets the network say so."""
    shares = wanted[:, 4:]
    known = ~shares.isnan()
    if forgiving:
        known[:, :4] &= ~((shares[:, :4] < 0.3) & (output[:, 4:8] > 0))
    errors = functional.binary_cross_entropy_with_logits(output[:, 4:], shares.nan_to_num(), reduction="none")
    errors = errors * known
    return (
        functional.cross_entropy(output[:, :4], wanted[:, :4])
        + (errors.sum(1) + 3 * errors[:, 4] + 2 * errors[:, 7]).mean()
    )


@training_command
def main(run: Run) -> None:
    """Train the visibility network, and write it beside its checkpoint as it ships."""
    inputs, outputs = all_examples(run.packs)
    body = [layer(1, 16, 5, 2), layer(16, 32, 3, 2), layer(32, 32), layer(32, 64, 3, 2), Residual(64)]
    network = nn.Sequential(*body, layer(64, 64, 3, 2), nn.Flatten(), nn.Linear(64 * 16, len(MIRRORED)))
    network.to(DEVICE, memory_format=torch.channels_last)
    half_time = run.seconds_left / 2

    def next_loss() -> Tensor:
        batch = torch.randint(BATCH, len(inputs), (2, BATCH // 2), device=DEVICE)
        pictures = torch.cat([inputs[batch[0]], inputs[batch[1]].flip(3)]).float()
        wanted = torch.cat([outputs[batch[0]], outputs[batch[1]][:, MIRRORED]])
        return loss(network(channels_last(pictures)), wanted, forgiving=run.seconds_left < half_time)

    def check() -> str:
        return f"loss on unseen examples {loss(network(inputs[:BATCH].float()), outputs[:BATCH], False):.4f}"

    train(run, network, next_loss, check)
    save_in_halves(traced(network, torch.zeros(1, 1, SIDE, SIDE), {0: "batch"}), run.checkpoint.with_name(FILE))


if __name__ == "__main__":
    main()
