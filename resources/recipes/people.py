"""The one split of each public set's people into those we train on, calibrate on and report on.

People are ranked by the SHA-256 of their folder's name, and each part takes a fixed share of that ranking.
To lay a part out for `reguise lab evaluate`, from the `resources` folder:

    python -m recipes.people --data DIR --set face/lfw --part report --out FOLDER
"""

import hashlib
from enum import StrEnum
from pathlib import Path

import click

from reguise.lab.data.folders import PersonFolder, list_people


class Part(StrEnum):
    TRAIN = "train"
    CALIBRATE = "calibrate"
    REPORT = "report"


SHARES = {
    "face/lfw": (0.70, 0.12),
    "face/orl": (0.0, 0.5),
    "face/caltech": (0.0, 0.5),
    "face/webcam": (0.0, 0.5),
    "face/cfp": (0.0, 0.5),
    "face/poses": (0.0, 0.5),
    "voice/background": (1.0, 0.0),
    "voice/chapters": (0.0, 0.5),
    "voice/phrases": (0.0, 0.5),
    "voice/digits": (0.0, 0.5),
    "voice/an4": (0.0, 0.5),
    "voice/days": (0.0, 0.5),
    "voice/accented-digits": (0.0, 0.5),
}
"""The shares of a set's people that train and that calibrate. The rest report."""


def people(data: Path, set_name: str, part: Part, borrowed: float = 0.0) -> list[PersonFolder]:
    """One part of a set, in name order.

    `borrowed` is the share of the calibration people that a recipe takes for training, from a set that has no
    training people. Calibrate that engine with the same value. It never changes who is reported on.
    """
    if not 0 <= borrowed <= 1:
        raise ValueError(f"The borrowed share must be from 0 to 1; got {borrowed}.")
    ranked = sorted(list_people(data / set_name), key=lambda person: hashlib.sha256(person.name.encode()).digest())
    train, calibrate = SHARES[set_name]
    first, second = (round(share * len(ranked)) for share in (train or borrowed * calibrate, train + calibrate))
    parts = {Part.TRAIN: ranked[:first], Part.CALIBRATE: ranked[first:second], Part.REPORT: ranked[second:]}
    return sorted(parts[part], key=lambda person: person.name)


def lay_out(chosen: list[PersonFolder], folder: Path) -> Path:
    """Make a new folder with a link to each person's files."""
    folder.mkdir(parents=True)
    for person in chosen:
        (folder / person.name).symlink_to(person.files[0].parent.resolve(), target_is_directory=True)
    return folder


data_option = click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)


@click.command(help=__doc__)
@data_option
@click.option("--set", "set_name", type=click.Choice(list(SHARES)), required=True)
@click.option("--part", type=click.Choice([part.value for part in Part]), required=True)
@click.option("--out", type=click.Path(path_type=Path), required=True)
def main(data: Path, set_name: str, part: str, out: Path) -> None:
    if out.exists():
        raise click.UsageError(f"{out} exists. Name a new folder.")
    chosen = people(data, set_name, Part(part))
    click.echo(f"{len(chosen)} people in {lay_out(chosen, out)}")


if __name__ == "__main__":
    main()
