"""Copy ORL, the sample faces, from a folder of the public sets. From `resources`:

python -m recipes.sample_faces --data DATA
"""

from pathlib import Path

import click
from PIL import Image

from recipes.people import data_option
from reguise.lab.data.folders import list_people
from reguise_resources import LAB_FACES, SAMPLE_FACES

FIRST_EIGHT = (1, 2, 3, 4, 5, 6, 7, 8)
DEMO = {"s10": FIRST_EIGHT, "s12": FIRST_EIGHT, "s22": FIRST_EIGHT, "s24": (1, 2, 3, 4, 5, 6, 8, 9)}
"""The pictures of the demo and the tests. Nothing was trained or calibrated on these four people."""


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    for person in list_people(data / "face" / "orl"):
        demo = [person.files[number - 1] for number in DEMO.get(person.name, ())]
        for number, file in enumerate([*demo, *(file for file in person.files if file not in demo)], start=1):
            folder = (SAMPLE_FACES if file in demo else LAB_FACES) / person.name
            folder.mkdir(parents=True, exist_ok=True)
            Image.open(file).convert("L").save(folder / f"{number:02}.png", optimize=True)


if __name__ == "__main__":
    main()
