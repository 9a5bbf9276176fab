"""Calibrate a voice engine for the worst set in the worst condition, by the rule of `recipes.thresholds`.

From `resources`:

    python -m recipes.voice_thresholds --data DIR --engine ENGINE
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

import click

from recipes.people import Part, people
from recipes.thresholds import Condition, both_enrolments, calibrate
from recipes.voice_conditions import SETS, alterations
from recipes.voice_lessons import BORROWED
from recipes.voice_neural import LAST_SET
from reguise.engines.base import Sample
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.engines.voice import VoiceEngine
from reguise.engines.voice_neural import NeuralEngine
from reguise.lab.cohort import Probe, Subject, extract
from reguise.lab.evaluation import USUAL_ENROLMENT
from reguise.voice.parameters import load_parameters

HARD = ("2 s probes", "shortest probes", "8 kHz", "cafe at 10 dB", "echoing room")
"""Strangers sound most alike when they speak little, or through the same noise as the person enrolled."""


def untrained_on(name: str, engine: VoiceEngine) -> VoiceEngine:
    """The engine without what it learned from a set's calibration people, who then stand for an unseen language."""
    if isinstance(engine, NeuralEngine) and name == LAST_SET:
        return NeuralEngine(ENGINES[engine.name], load_parameters(engine.name, engine.version)["shared"][:-1])
    return engine


def with_long_probes(engine: VoiceEngine, subject: Subject) -> Subject:
    """Longer speech shows more clearly what strangers share. Each probe is joined with the next two."""
    samples = [Sample(features) for features in subject.usable]
    runs = [(samples + samples)[start : start + 3] for start in range(len(samples))]
    return replace(subject, probes=tuple(Probe(engine.combine(run)) for run in runs))


def conditions(shipped: VoiceEngine, data: Path) -> Iterator[Condition]:
    enroll, changes = USUAL_ENROLMENT[shipped.modality], alterations(data)
    for name in SETS:
        engine = untrained_on(name, shipped)
        chosen = people(data, name, Part.CALIBRATE, BORROWED.get(name, 0.0))
        subjects = extract(engine, chosen, enroll)
        yield from both_enrolments(engine, name, subjects)
        yield Condition(f"{name}, long probes", [with_long_probes(engine, subject) for subject in subjects])
        for change in HARD:
            yield Condition(f"{name}, {change}", extract(engine, chosen, enroll, alter=changes[change]))


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--engine", "name", type=click.Choice([name for name in ENGINES if "voice" in name]), required=True)
@click.option("--dry-run", is_flag=True, help="Print the table and write nothing.")
def main(data: Path, name: str, dry_run: bool) -> None:
    engine = cast(VoiceEngine, load_engine(name))
    calibrate(engine, conditions(engine, data), write=not dry_run)


if __name__ == "__main__":
    main()
