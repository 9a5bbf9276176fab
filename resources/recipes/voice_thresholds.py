"""Calibrate a voice engine for the worst set in the worst condition, by the rule of `recipes.thresholds`.

From `resources`:

    python -m recipes.voice_thresholds --data DIR --engine ENGINE
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from recipes.people import Part, people
from recipes.thresholds import Condition, both_enrolments, calibrate
from recipes.voice_conditions import SETS, alterations
from recipes.voice_lessons import BORROWED
from reguise.engines.base import Engine
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.lab.cohort import extract
from reguise.lab.evaluation import USUAL_ENROLMENT

HARD = ("2 s probes", "shortest probes", "8 kHz", "cafe at 10 dB", "echoing room")
"""Strangers sound most alike when they speak little, or through the same noise as the person enrolled."""


def conditions(engine: Engine[Any], data: Path) -> Iterator[Condition]:
    enroll, changes = USUAL_ENROLMENT[engine.modality], alterations(data)
    for name in SETS:
        chosen = people(data, name, Part.CALIBRATE, BORROWED.get(name, 0.0))
        yield from both_enrolments(engine, name, extract(engine, chosen, enroll))
        for change in HARD:
            yield Condition(f"{name}, {change}", extract(engine, chosen, enroll, alter=changes[change]))


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--engine", "name", type=click.Choice([name for name in ENGINES if "voice" in name]), required=True)
@click.option("--dry-run", is_flag=True, help="Print the table and write nothing.")
def main(data: Path, name: str, dry_run: bool) -> None:
    engine = load_engine(name)
    calibrate(engine, conditions(engine, data), write=not dry_run)


if __name__ == "__main__":
    main()
