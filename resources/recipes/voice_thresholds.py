"""Calibrate a voice engine for the worst set in the worst condition.

The largest set, as recorded, must meet the goals of `recipes.thresholds`. The small sets and every hard condition, a
language that the engine has never heard among them, must meet the limits for any one set. From `resources`:

    python -m recipes.voice_thresholds --data DIR --engine ENGINE
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast

import click

from recipes.people import Part, data_option, people
from recipes.thresholds import LENIENT, STRICT, Condition, Goal, both_enrolments, calibrate
from recipes.voice_conditions import SETS, alterations
from recipes.voice_lessons import BORROWED, LAST_SET
from reguise.engines.base import Sample
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.engines.voice import VoiceEngine
from reguise.engines.voice_builtin import BuiltinEngine
from reguise.engines.voice_neural import NeuralEngine
from reguise.lab.cohort import Probe, Subject, extract
from reguise.lab.evaluation import USUAL_ENROLMENT
from reguise.voice.parameters import load_parameters

HARD = ("2 s probes", "shortest probes", "8 kHz", "cafe at 10 dB")
"""Strangers sound most alike when they speak little, or through the same noise as the person enrolled."""
LARGEST_SET = "voice/phrases"
"""Only this one has enough people for a rate of 1 in 10,000, or for losing some of them to echoes."""
HARD_STRICT, HARD_LENIENT = Goal(STRICT.limit, 1e-2), Goal(LENIENT.limit, 1e-1)
BASIS = (
    "Set with impostors who hold the victim's key, on three sets of speakers: an estimated 1 false match in 10,000 "
    "(1 in 100 with a PIN) on the largest set, and 1 in 1,000 (3 in 100) on each set with short or long speech, a "
    "telephone's band, cafe noise or an unfamiliar language. A condition has at most a few thousand impostor trials, "
    "so rates too rare to count come from a fit to the tail of the scores, with a margin where there are few people."
)


def hard(name: str, subjects: Sequence[Subject]) -> Condition:
    return Condition(name, subjects, strict=HARD_STRICT, lenient=HARD_LENIENT)


def with_long_probes(engine: VoiceEngine, subject: Subject) -> Subject:
    """Longer speech shows more clearly what strangers share. Each probe is joined with the next two."""
    samples = [Sample(features) for features in subject.usable]
    runs = [(samples + samples)[start : start + 3] for start in range(len(samples))]
    return replace(subject, probes=tuple(Probe(engine.combine(run)) for run in runs))


def conditions(engine: VoiceEngine, data: Path) -> Iterator[Condition]:
    enroll, changes = USUAL_ENROLMENT[engine.modality], alterations(data)
    for name in SETS:
        chosen = people(data, name, Part.CALIBRATE, BORROWED.get(name, 0.0))
        subjects = extract(engine, chosen, enroll)
        for condition in both_enrolments(engine, name, subjects):
            yield condition if name == LARGEST_SET else hard(condition.name, condition.subjects)
        yield hard(f"{name}, long probes", [with_long_probes(engine, subject) for subject in subjects])
        for change in (*HARD, "echoing room") if name == LARGEST_SET else HARD:
            yield hard(f"{name}, {change}", extract(engine, chosen, enroll, alter=changes[change]))


def unfamiliar_language(engine: VoiceEngine, data: Path) -> Iterator[Condition]:
    """The last set again, without the one direction that the engine learned from its calibration people."""
    if isinstance(engine, NeuralEngine | BuiltinEngine):
        trained = load_parameters(engine.name, engine.version)
        stranger = type(engine)(ENGINES[engine.name], {**trained, "nuisances": trained["nuisances"][:-1]})
        subjects = extract(stranger, people(data, LAST_SET, Part.CALIBRATE), USUAL_ENROLMENT[engine.modality])
        yield replace(hard(f"{LAST_SET}, as an unfamiliar language", subjects), scheme=stranger.scheme)


@click.command(help=__doc__)
@data_option
@click.option("--engine", "name", type=click.Choice([name for name in ENGINES if "voice" in name]), required=True)
@click.option("--dry-run", is_flag=True, help="Print the table and write nothing.")
def main(data: Path, name: str, dry_run: bool) -> None:
    engine = cast(VoiceEngine, load_engine(name))
    calibrate(
        engine, chain(conditions(engine, data), unfamiliar_language(engine, data)), write=not dry_run, basis=BASIS
    )


if __name__ == "__main__":
    main()
