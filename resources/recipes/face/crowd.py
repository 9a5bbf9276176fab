"""Find where an engine's descriptions crowd together, as the centres of clusters of several people. From `resources`:

python -m recipes.face.crowd --packs FOLDER --engine ENGINE [--version N]
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np

from recipes.archives import read_archives
from recipes.face.augmentation import misshaping, remapped
from recipes.face.disguises import (
    badly_lit,
    coarsened,
    cropped,
    distorted,
    doubled,
    dressed,
    harshly_lit,
    hooded,
    in_a_beam,
    unpacked,
)
from recipes.face.trials import engine_options, face_engine
from reguise.arrays import Array, Frame, unit
from reguise.face.geometry import LAYOUT, Face
from reguise.face.quality import Sighting
from reguise.models import parameters
from reguise_resources import PARAMETERS

FACES = {"face-fairface.tar": 6400, "wide-aaf.tar": 1600}
CHANGES: list[Callable[[np.random.Generator, Frame], Frame]] = [
    *[lambda _, face: face] * 9,
    *[lambda rng, face: dressed(rng, face)[0]] * 3,
    *[lambda rng, face: remapped(face, misshaping(rng, len(face), rng.uniform(0.4, 1))[0])] * 2,
    lambda rng, face: coarsened(rng, face, rng.uniform(12, 30)),
    lambda rng, face: badly_lit(rng, face, 1.2) if rng.random() < 0.5 else harshly_lit(rng, face),
    distorted,
    doubled,
    in_a_beam,
    hooded,
]
"""Taken in turn. The crowd holds spoiled faces too, since a probe that is near to those says little of its person."""
CLUSTERS, MIN_MEMBERS, ROUNDS = 800, 4, 6


def crops(packs: Path) -> Iterator[Frame]:
    rng = np.random.default_rng(0)
    members = [member for archive, count in FACES.items() for member in read_archives(packs, archive)[:count]]
    for number, (_, content) in enumerate(members):
        yield cropped(rng, CHANGES[number % len(CHANGES)](rng, unpacked(content)), 0.5)


def centres(rows: Array) -> Array:
    """By k-means on the sphere. On the plane, a few short means would draw in most of the rows."""
    means = rows[:: len(rows) // CLUSTERS]
    for _ in range(ROUNDS):
        labels = (rows @ means.T).argmax(axis=1)
        large = np.flatnonzero(np.bincount(labels) >= MIN_MEMBERS)
        means = unit(np.array([rows[labels == label].mean(axis=0) for label in large]))
    return means


@click.command(help=__doc__)
@click.option("--packs", type=Path, required=True, help="What recipes.face.pack wrote.")
@engine_options
def main(packs: Path, name: str, version: int | None) -> None:
    engine = face_engine(name, version)
    rows = np.concatenate([engine.describe(Sighting(crop, Face.around(LAYOUT), 0.0)) for crop in crops(packs)])
    file = f"{engine.listing.stem}-crowd.npy"
    np.save(PARAMETERS / file, found := centres(rows).astype(np.float16))
    parameters.record(file)
    click.echo(f"{len(found)} centres of {len(rows):,} faces.")


if __name__ == "__main__":
    main()
