"""Find how each condition shifts an engine's descriptions, for `likeness.shared_condition`. From `resources`:

python -m recipes.face.shifts --data DIR --engine ENGINE [--version N]
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from recipes.face.conditions import CONDITIONS
from recipes.face.trials import PLAIN, Photos, cache_option, engine_options, face_engine
from recipes.people import data_option
from reguise.arrays import Array
from reguise.models import parameters
from reguise_resources import PARAMETERS

SHIFTED_SET = "cfp"
"""Its people in conditions give the shifts, and so are in no condition's trials."""
MIN_PHOTOS, MIN_SHIFT = 16, 0.12
"""A condition that is nearly always refused, or that shifts descriptions by less, is left out."""
RIDGE = 0.002
MAX_SQUARE = 0.2
"""Scores stop at 1, so a great shift adds less than its square to them."""


def shifts(photos: Photos) -> Iterator[Array]:
    plain = [photo.sample for person in photos.sharing(PLAIN, SHIFTED_SET) for photo in person]
    for name in CONDITIONS:
        changed = [photo.sample for person in photos.sharing(name, SHIFTED_SET) for photo in person]
        each = [new.features[0] - old.features[0] for old, new in zip(plain, changed, strict=True) if old and new]
        if len(each) >= MIN_PHOTOS and np.linalg.norm(shift := np.mean(each, axis=0)) >= MIN_SHIFT:
            yield shift


def discriminants(photos: Photos) -> Array:
    """Fisher's, against the spread of every other person of `lfw` and of the groups."""
    persons = [person for persons in (photos.sets["lfw"], *photos.groups.values()) for person in persons[::2]]
    rows = np.concatenate([person[0].sample.features for person in persons if person[0].sample])
    shifted = np.array([*shifts(photos)])
    directions = np.linalg.solve(rows.T @ rows / len(rows) + RIDGE * np.eye(rows.shape[1]), shifted.T).T
    squares = np.minimum((shifted**2).sum(axis=1), MAX_SQUARE)
    return np.column_stack([squares, directions / (directions * shifted).sum(axis=1, keepdims=True)])


@click.command(help=__doc__)
@data_option
@engine_options
@cache_option
def main(data: Path, name: str, version: int | None, cache: Path | None) -> None:
    engine = face_engine(name, version)
    file = f"{engine.listing.stem}-conditions.npy"
    np.save(PARAMETERS / file, found := discriminants(Photos(engine, data, cache)).astype(np.float16))
    parameters.record(file)
    click.echo(f"{len(found)} conditions.")


if __name__ == "__main__":
    main()
