"""Train the built-in landmark regressor on YuNet's landmarks. It takes six minutes on one core. From `resources`:

python -m recipes.face_landmarks --data DIR
"""

from pathlib import Path

import click
import cv2
import numpy as np
import torch
from torch.nn import functional

from recipes.face_lessons import Photos, training_photos
from recipes.face_network import Pupil, save, train
from recipes.face_variation import misplaced, refilmed, smooth_field, surrounded
from recipes.people import data_option
from reguise.arrays import Array
from reguise.face.geometry import Grey, moved, scale_of, warp
from reguise.face.landmarks import FILE, SIDE, STEP, USUAL, to_view
from reguise.face.light import evenly_lit

STEPS, FACES, OTHERS = 4000, 76, 20
"""Each step learns from this many views of faces, and of other things."""


def face_view(rng: np.random.Generator, photos: Photos) -> tuple[Grey, Array]:
    """A face as a rough guess would cut it out, and where its landmarks then lie."""
    number = int(rng.integers(len(photos.pictures)))
    picture, face = photos.pictures[number], photos.face(number)
    transform = misplaced(rng, to_view(face), SIDE, 1 + 10 * rng.random() ** 2)
    landmarks = moved(face.landmarks, transform)
    if rng.random() < 0.25:  # A passport crop.
        left, top = np.maximum(0, face.centre - face.size * rng.uniform([0.33, 0.35], [0.55, 0.8])).astype(int)
        right, bottom = (face.centre + face.size * rng.uniform([0.33, 0.3], [0.55, 0.6])).astype(int)
        picture = picture[top:bottom, left:right]
        transform[:, 2] = moved(np.array([left, top]), transform)
    view = warp(picture, transform, (SIDE, SIDE))
    if rng.random() < 0.3:
        radii = np.array([0.4, 0.6]) * face.size * scale_of(transform)
        view = surrounded(rng, view, landmarks[[0, 1, 0, 1, 3, 4]].mean(axis=0), radii)
    return refilmed(rng, view), landmarks


def other_view(rng: np.random.Generator, photos: Photos) -> Grey:
    """Noise, a part of a face or of its surroundings, or a face that is far from upright or from the middle."""
    number, kind = int(rng.integers(len(photos.pictures))), rng.random()
    if kind < 0.15:
        noise = 128 + rng.uniform(1, 90) * smooth_field(rng, SIDE, rng.integers(3, SIDE))
        return refilmed(rng, np.asarray(noise.clip(0, 255), np.uint8))
    picture = photos.pictures[number]
    if kind < 0.3:
        turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(80, 280), 1)
        transform = turn @ np.vstack([to_view(photos.face(number)), [0, 0, 1]])
    elif kind < 0.55:
        transform, angle = misplaced(rng, to_view(photos.face(number)), SIDE, 8), rng.uniform(0, 2 * np.pi)
        transform[:, 2] += rng.uniform(0.5, 0.8) * SIDE * np.array([np.cos(angle), np.sin(angle)])
    else:
        centre = rng.uniform(20, len(picture) - 20, 2)
        transform = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 40), rng.uniform(0.85, 2))
        transform[:, 2] = transform[:, 2] + (SIDE / 2 - centre)
    return refilmed(rng, warp(picture, np.asarray(transform, np.float64), (SIDE, SIDE)))


def taught(photos: Photos) -> Pupil:
    torch.manual_seed(0)
    pupil = Pupil(SIDE, [(32, 0), (48, 1), (96, 1)], neck=48, outputs=11)

    def losses(rng: np.random.Generator) -> list[torch.Tensor]:
        views, landmarks = zip(*(face_view(rng, photos) for _ in range(FACES)), strict=True)
        output, _ = pupil(evenly_lit([*views, *(other_view(rng, photos) for _ in range(OTHERS))]))
        wanted = torch.from_numpy((np.array(landmarks) - USUAL) / STEP).flatten(1).float()
        is_face = (torch.arange(FACES + OTHERS) < FACES).float()
        return [
            functional.smooth_l1_loss(output[:FACES, :-1], wanted, beta=0.05),
            0.3 * functional.binary_cross_entropy_with_logits(output[:, -1], is_face),
        ]

    train(pupil, losses, STEPS, decay=0.05)
    return pupil


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    torch.set_num_threads(1)
    save(taught(training_photos(data)), FILE)


if __name__ == "__main__":
    main()
