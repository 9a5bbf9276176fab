"""Train the built-in face descriptor to imitate SFace. It takes 35 minutes on one core. From `resources`:

python -m recipes.face_descriptor --data DIR --work DIR

The work folder takes 1.7 GB. A run that is stopped resumes from it.
"""

from pathlib import Path

import click
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from recipes.face_lessons import HINT_WIDTH, Lessons, Photos, lessons, training_photos
from recipes.face_network import Pupil, save, train
from recipes.face_variation import misplaced, refilmed, surrounded
from recipes.people import data_option
from reguise.arrays import Array, unit
from reguise.face.descriptor import FILE, LEFT, LENGTH, SIDE, TOP
from reguise.face.geometry import Grey, warp
from reguise.face.light import evenly_lit
from reguise.files import replacing

INVENTED, STEPS, BATCH, REAL_SHARE = 72_000, 8000, 96, 0.25
STAGES = [(32, 0), (64, 2), (128, 3)]
HINT_WEIGHT = 1.0


def varied(rng: np.random.Generator, crop: Grey) -> Grey:
    if rng.random() < 0.3:
        crop = surrounded(rng, crop, np.array([56.0, 58.0]), np.array([44.0, 62.0]))
    view = warp(crop, misplaced(rng, np.array([[1.0, 0, -LEFT], [0, 1, -TOP]]), SIDE, 1.1), (SIDE, SIDE))
    return refilmed(rng, view) if rng.random() < 0.8 else view


def targets(photos: Photos, given: Lessons) -> Array:
    """SFace's descriptions, centred. A real photo's is drawn towards those of the person's other photos."""
    wanted, real = unit(given.descriptions.astype(np.float64)), len(photos.person)
    wanted[:real] = unit(wanted[:real] + unit(_totals(wanted[:real], photos.person)))
    return unit(wanted - wanted.mean(axis=0))


def _totals(rows: Array, person: NDArray[np.int64]) -> Array:
    """For each row, the sum of its person's rows."""
    totals = np.zeros((person.max() + 1, LENGTH))
    np.add.at(totals, person, rows)
    return totals[person]


def taught(photos: Photos, given: Lessons, steps: int, checkpoint: Path) -> Pupil:
    torch.manual_seed(0)
    pupil = Pupil(SIDE, STAGES, neck=96, outputs=LENGTH)
    # SFace's inner layer is not symmetrical, so mirrored views predict it through weights of their own.
    hinters = nn.ModuleList(nn.Linear(STAGES[-1][0], HINT_WIDTH) for _ in range(2))
    wanted, real, half = torch.from_numpy(targets(photos, given)).float(), len(photos.person), BATCH // 2
    chances = np.bincount(photos.person)[photos.person] ** -0.5

    def losses(rng: np.random.Generator) -> list[torch.Tensor]:
        photographed = rng.choice(real, BATCH, p=chances / chances.sum())
        chosen = np.where(rng.random(BATCH) < REAL_SHARE, photographed, rng.integers(real, len(wanted), BATCH))
        views = [varied(rng, given.crops[number]) for number in chosen]
        output, inner = pupil(evenly_lit([*views[:half], *(view[:, ::-1] for view in views[half:])]))
        hints = torch.cat([hinters[0](inner[:half]), hinters[1](inner[half:].flip(2))])
        return [
            1 - torch.cosine_similarity(output, wanted[chosen]).mean(),
            HINT_WEIGHT * nn.functional.mse_loss(hints, torch.from_numpy(given.hints[chosen]).float()),
        ]

    train(nn.ModuleList([pupil, hinters]), losses, steps, decay=0.1, checkpoint=checkpoint)
    return pupil


@click.command(help=__doc__)
@data_option
@click.option("--work", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--steps", type=click.IntRange(1), default=STEPS, show_default=True)
def main(data: Path, work: Path, steps: int) -> None:
    torch.set_num_threads(1)
    work.mkdir(parents=True, exist_ok=True)
    photos, kept = training_photos(data), work / "lessons.npz"
    if not kept.exists():
        with replacing(kept) as draft, draft.open("wb") as file:
            np.savez(file, **vars(lessons(photos, INVENTED, seed=0)))
    given = Lessons(**np.load(kept))
    pupil = taught(photos, given, steps, work / f"descriptor-{steps}.pt")
    save(pupil, FILE)


if __name__ == "__main__":
    main()
