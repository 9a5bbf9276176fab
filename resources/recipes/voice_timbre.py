"""Train `voice-builtin`'s network to say, from two seconds in a bad room, what CAM++ says of six clean ones.

From `resources`, with CAM++ installed:

    python -m recipes.voice_timbre --data DIR --work FOLDER
"""

from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, normalize

from recipes import voice_lessons as lessons
from recipes.face_network import train
from recipes.people import data_option
from recipes.voice_lessons import CROP_FRAMES, HINT_WIDTH, Lesson, Take
from recipes.voice_network import Residual, as_batch, layer, save
from reguise.voice import timbre
from reguise.voice.spectrum import BANDS, Bands

BATCH = 32
WIDTH = 224
WIDEST = 512
SHARPNESS = 16.0


class Body(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.plane = nn.Sequential(
            *(layer(1, 32, (5, 3), (2, 2)), nn.ReLU(inplace=True)),
            *(layer(32, 32, (3, 3), (2, 1)), nn.ReLU(inplace=True), Residual(32, (3, 3), (3, 3))),
            *(layer(32, 64, (3, 3), (2, 2)), nn.ReLU(inplace=True), Residual(64, (3, 3), (3, 3))),
        )
        self.line = nn.Sequential(
            *(layer(64 * BANDS // 8, WIDTH, (1, 1)), nn.ReLU(inplace=True)),
            *(Residual(WIDTH, (1, 3), (1, 1), reach) for reach in (1, 2, 3)),
            *(layer(WIDTH, WIDEST, (1, 1)), nn.ReLU(inplace=True)),
        )

    def forward(self, bands: Tensor) -> Tensor:
        made: Tensor = self.line(self.plane(bands).flatten(1, 2).unsqueeze(2))
        return made


@dataclass(frozen=True)
class Classroom:
    """Draws stretches of lessons, with noise and a microphone's colour added to their band powers."""

    takes: list[Take]
    lessons: list[Lesson]
    noises: list[Bands]

    def heard(self, lesson: Lesson, start: int, random: Generator) -> Bands:
        version = self.takes[lesson.take].versions[lessons.some_version(random), lesson.frames]
        powers = np.exp(lessons.shifted(version[start : start + CROP_FRAMES], lesson.shifts))
        return lessons.in_a_room(powers, self.noises, random)

    def batch(self, random: Generator) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]:
        """The lessons' numbers, the network's inputs and the teacher's hints."""
        chosen, inputs, hints = random.integers(len(self.lessons), size=BATCH), [], []
        for number in chosen:
            lesson, rows = self.lessons[number], CROP_FRAMES // timbre.STEP
            row = int(random.integers(len(lesson.hints) - rows + 1))
            inputs.append(timbre.network_input(self.heard(lesson, row * timbre.STEP, random)))
            hints.append(lesson.hints[row : row + rows].T)
        return chosen, np.concatenate(inputs), np.stack(hints).astype(np.float32)


def trained(room: Classroom, steps: int, checkpoint: Path) -> nn.Sequential:
    embeddings = normalize(torch.from_numpy(np.stack([lesson.embedding for lesson in room.lessons])))
    embeddings = normalize(embeddings - embeddings.mean(dim=0))
    spread = np.concatenate([lesson.hints for lesson in room.lessons[:500]], dtype=np.float32).std(axis=0)
    # Half way to equal weights, so that the teacher's few strongest directions are not all that is learned.
    hint_scale = torch.from_numpy(1 / np.sqrt(spread * spread.mean()))[:, None]
    body, head, hinter = Body(), nn.Conv2d(WIDEST, embeddings.shape[1], 1), nn.Conv2d(WIDEST, HINT_WIDTH, 1)
    parts = nn.ModuleList([body, head, hinter]).to(memory_format=torch.channels_last)

    def losses(random: Generator) -> list[Tensor]:
        chosen, inputs, hints = room.batch(random)
        with torch.autocast("cpu", torch.bfloat16):
            frames = body(as_batch(inputs))
            guesses = hinter(frames)[:, :, 0]
        said, wanted = normalize(head(frames.float().mean(dim=3, keepdim=True)).flatten(1)), embeddings[chosen]
        likeness = torch.softmax(SHARPNESS * wanted @ embeddings.T, dim=1)
        return [
            1 - (said * wanted).sum(dim=1).mean(),
            0.05 * cross_entropy(SHARPNESS * said @ embeddings.T, likeness),
            mse_loss(guesses.float(), torch.from_numpy(hints) * hint_scale),
        ]

    train(parts, losses, steps, decay=0.1, checkpoint=checkpoint)
    return nn.Sequential(body, head)


@click.command(help=__doc__)
@data_option
@click.option("--work", type=click.Path(path_type=Path), required=True, help="Where slow steps are kept.")
@click.option("--steps", default=4000, show_default=True)
def main(data: Path, work: Path, steps: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    room = Classroom(lessons.takes_in(data, work), lessons.lessons_in(data, work), lessons.noises_in(data, work))
    network = trained(room, steps, work / "timbre.checkpoint")
    save(network, np.zeros((1, 1, BANDS, CROP_FRAMES), np.float32), timbre.NETWORK)


if __name__ == "__main__":
    main()
