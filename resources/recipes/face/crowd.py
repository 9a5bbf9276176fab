"""Find where an engine's descriptions crowd together, as the centres of clusters of several people. From `resources`:

python -m recipes.face.crowd --packs FOLDER --engine ENGINE [--version N]
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from recipes.archives import read_archives
from recipes.face.disguises import badly_lit, coarsened, cropped, dressed, unpacked
from recipes.face.trials import engine_options, face_engine
from reguise.arrays import Array, Frame, unit
from reguise.engines.face import crowd_file
from reguise.face.geometry import LAYOUT, Face
from reguise.face.quality import Sighting
from reguise.models import parameters
from reguise_resources import PARAMETERS

FACES = {"face-fairface.tar": 4800, "wide-aaf.tar": 1200}
CYCLE = ("plain", "dressed", "plain", "plain", "dressed", "plain", "plain", "spoiled")
CLUSTERS, MIN_MEMBERS, ROUNDS = 600, 4, 6


def crops(packs: Path) -> Iterator[Frame]:
    rng = np.random.default_rng(0)
    members = [member for archive, count in FACES.items() for member in read_archives(packs, archive)[:count]]
    for number, (_, content) in enumerate(members):
        kind, face = CYCLE[number % len(CYCLE)], unpacked(content)
        if kind == "dressed":
            face = dressed(rng, face)[0]
        if kind == "spoiled":
            face = coarsened(rng, face, rng.uniform(12, 30)) if rng.random() < 0.6 else badly_lit(rng, face, 1.2)
        yield cropped(rng, face, 0 if kind == "plain" else 1)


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
    np.save(PARAMETERS / crowd_file(engine.listing), found := centres(rows).astype(np.float16))
    parameters.record(crowd_file(engine.listing))
    click.echo(f"{len(found)} centres of {len(rows):,} faces.")


if __name__ == "__main__":
    main()
