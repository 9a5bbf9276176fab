"""Distils CAM++ into a small network. CAM++ has described each clean piece, and the student hears it in a poor room.

Rooms and microphones are imitated band by band, which costs far less than filtering the sound.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recipes.export import save_in_halves, traced
from recipes.layers import Residual, layer
from recipes.training import GROUP, Run, channels_last, distillation_loss, train, training_command
from recipes.voice import label
from reguise.voice.spectrum import BANDS

FILE = "voice-embedding-2.onnx"
BATCH, UNSEEN = 16 * GROUP, 200
"""`UNSEEN` pieces are kept out of training to check it."""
FRAME_COUNTS = (120, 160, 200, 280)
FLOOR = 1e-4
"""The share of a piece's mean power that is added to every band."""


class VoiceEmbedding(nn.Module):
    """From N x 1 x 80 x frames, log mel bands less each band's mean, to N x 192."""

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(layer(1, 16, 5, 2), layer(16, 32, 3, 2), Residual(32), layer(32, 32, 3, (2, 1)))
        blocks = (Residual(256, (1, 3), 1, dilation, gated=True) for dilation in (1, 2, 3))
        self.temporal = nn.Sequential(layer(320, 256, 1), *blocks, layer(256, 640, 1))
        self.head = nn.Sequential(nn.BatchNorm1d(1280), nn.Linear(1280, 192))

    def forward(self, bands: Tensor) -> Tensor:
        return self.head(self.statistics(bands).mean((2, 3))) / 16

    def statistics(self, bands: Tensor) -> Tensor:
        """N x 1280 x 1 x steps of 4 frames. Their mean over time is each channel's mean and standard deviation."""
        steps = self.temporal(self.spectral(bands / 2).reshape(bands.shape[0], 320, 1, -1))
        deviations = steps - steps.mean(3, keepdim=True)
        squares = deviations * deviations + 1e-5
        return torch.cat([steps, squares / squares.mean(3, keepdim=True).sqrt()], 1)


class AsRows(nn.Module):
    """For one piece of speech, 1 x rows x 192: a row for each 20 frames, whose mean is the embedding."""

    def __init__(self, embedding: VoiceEmbedding) -> None:
        super().__init__()
        self.embedding = embedding

    def forward(self, bands: Tensor) -> Tensor:
        steps = self.embedding.statistics(bands)
        rows = functional.avg_pool2d(steps, (1, 5), ceil_mode=True, count_include_pad=False)
        # The last row may stand for fewer steps than the others.
        rows = rows + (steps.mean(3, keepdim=True) - rows.mean(3, keepdim=True))
        return self.embedding.head(rows.reshape(1280, -1).T)[None] / 16


def spoiled(powers: Tensor) -> Tensor:
    """N x frames x bands of powers with echo, noise, another talker, another microphone and a narrow band.

    Each group of them has the same room, noise and microphone.
    """
    count, frames, _ = powers.shape

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count // GROUP, 1, 1).uniform_(low, high).repeat_interleave(GROUP, 0)

    def chance(probability: float) -> Tensor:
        return uniform(0, 1) < probability

    def curve(knots: int) -> Tensor:
        coarse = torch.randn(count // GROUP, 1, knots).repeat_interleave(GROUP, 0)
        return functional.interpolate(coarse, BANDS, mode="linear", align_corners=True)

    bands, lags = torch.arange(BANDS), torch.arange(frames)[:, None] - torch.arange(frames)
    tail = torch.exp(-13.8 * lags.abs() / uniform(12, 90)) * (lags > 0)
    grain = torch.exp(0.6 * torch.randn_like(powers))
    echo = (tail / tail[:, -1:].sum(2, keepdim=True)) @ powers * grain
    powers = levelled(powers + echo * 10 ** uniform(-1.8, 0.3) * chance(0.3))
    noise = levelled(grain.flip(1) * torch.exp(1.5 * curve(6))) * 10 ** uniform(-3.8, -0.7) * chance(0.4)
    hum = levelled(torch.exp(2 * curve(BANDS) - uniform(0, 0.15) * bands)) * 10 ** uniform(-3, -0.9) * chance(0.12)
    talker = powers.roll(1, 0) * 10 ** uniform(-2.4, -0.9) * chance(0.12)
    passed = torch.sigmoid((torch.where(chance(0.2), uniform(45, 78), 2 * BANDS) - bands) * uniform(0.7, 4))
    passed = passed * torch.sigmoid((bands - torch.where(chance(0.2), uniform(2, 16), -BANDS)) * uniform(0.6, 2))
    return (powers + noise + hum + talker) * torch.exp(curve(8) * uniform(0, 1) * chance(0.4)) * passed


def levelled(powers: Tensor) -> Tensor:
    return powers / powers.mean((1, 2), keepdim=True)


def network_input(powers: Tensor) -> Tensor:
    logs = torch.log(levelled(powers) + FLOOR)
    return channels_last((logs - logs.mean(1, keepdim=True)).mT[:, None])


@training_command
def main(run: Run) -> None:
    """Train the voice embedding of `voice-builtin` version 2, and write it beside its checkpoint as it ships."""
    labels = np.load(run.packs / label.FILE)
    logs, lengths, descriptions = (torch.from_numpy(labels[name]) for name in ("logs", "lengths", "descriptions"))
    starts, described = lengths.cumsum(0) - lengths, functional.normalize(descriptions)
    targets, order = functional.normalize(described - described.mean(0)), torch.randperm(len(lengths))
    unseen, seen = order[:UNSEEN], order[UNSEEN:]
    student = VoiceEmbedding().to(memory_format=torch.channels_last)

    def excerpts(chosen: Tensor, frames: int) -> Tensor:
        """A piece that is too short wraps round."""
        offsets = (torch.rand(len(chosen)) * (lengths[chosen] - frames + 1).clamp(min=1)).long()
        places = (offsets[:, None] + torch.arange(frames)) % lengths[chosen, None]
        return logs[starts[chosen, None] + places].float().exp()

    def next_loss() -> Tensor:
        chosen, frames = seen[torch.randint(len(seen), (BATCH,))], FRAME_COUNTS[torch.randint(len(FRAME_COUNTS), ())]
        outputs = student(network_input(spoiled(excerpts(chosen, frames))))
        return distillation_loss(outputs, targets[chosen])

    fixed = network_input(excerpts(unseen, FRAME_COUNTS[-1]))

    def check() -> str:
        return f"cosine to the teacher {functional.cosine_similarity(student(fixed), targets[unseen]).mean():.4f}"

    train(run, student, next_loss, check, decay=0.1, rate=2e-3)
    save_in_halves(traced(AsRows(student), fixed[:1], {3: "frames"}), run.checkpoint.with_name(FILE))


if __name__ == "__main__":
    main()
