"""Calibrate a voice engine, write its thresholds, and print its error rates. From `resources`:

    python -m recipes.voice.thresholds --data DIR --engine ENGINE [--version N]

Each set's error rates are at the thresholds that the other sets give, so they are for people and a room that those
thresholds had not seen. The shipped thresholds come from all the sets.
"""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from recipes.people import data_option
from recipes.voice import conditions
from recipes.voice.calibration import CLEAN, Calibration, Measured, calibrate
from recipes.voice.trials import KEY, Speaker, Trials, engine_options, listen, run, voice_engine
from reguise.cli.common import table
from reguise.engines.base import Reference
from reguise.engines.rule import Rule
from reguise.lab.folders import list_people
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.engines.threshold import COHORT_SIZE
from reguise_resources import THRESHOLDS

SETS = ("phrases", "digits", "an4", "days", "chapters")
ALSO_ON_DIGITS = ("echoing room", "telephone")
"""Every condition is tried on half of `phrases`, and these also on `digits`, whose speakers say the same words."""
TRUE_SETS_REFUSED, MIXED_SETS_REFUSED = 0.02, 0.96
"""The most true enrolments that may be refused, and the share of mixed ones that is enough."""
NOISY_SECONDS = 0.6
"""Of strangers' highest scores, on an engine whose scores do not allow for the length of speech."""
BASIS = (
    "Set on {sets} sets of speakers and under {conditions} shared conditions, with {trials:,} impostor trials in which "
    "the impostor holds the victim's key and may speak three times: 1 false match in 10,000 over all sets and 1 in "
    "1,000 on any one (1 in 100 with a PIN). An attempt's own threshold rises with poor sound, and follows how alike "
    "the station's other people are. The share of owners turned away is for live attempts, at a station with others "
    "enrolled, and is the mean over sets that were each left out of the calibration."
)

Heard = Mapping[tuple[str, str], Sequence[Speaker]]


def hear(engine: VoiceEngine, data: Path) -> Heard:
    changes = conditions.measured(data)
    files = {name: [person.files for person in list_people(data / "voice" / name)] for name in SETS}
    heard = {(name, CLEAN): listen(engine, files[name], 5, changes[CLEAN]) for name in SETS}
    for name, step, chosen in (("phrases", 2, changes.keys() - {CLEAN}), ("digits", 1, ALSO_ON_DIGITS)):
        fewer = [own[:7] for own in files[name][::step]]
        heard |= {(name, each): listen(engine, fewer, 4, changes[each]) for each in sorted(chosen)}
    return heard


def agreements(engine: VoiceEngine, speakers: Sequence[Speaker]) -> tuple[list[float], list[float]]:
    """Of enrolments of one person, some across sittings, and of those with one or two files of another person."""
    able = [speaker for speaker in speakers if len(speaker.enrolment) > 3 and len(speaker.probes) > 1]
    true = [each for s in able for each in (s.enrolment, [*s.enrolment[:3], *s.probes[-2:]])]
    mixed = [[*a.enrolment[: 4 - n % 2], *b.probes[: 1 + n % 2]] for n, (a, b) in enumerate(pairwise(able))]
    return [engine.worst_split(each).agreement for each in true], [engine.worst_split(each).agreement for each in mixed]


def mixed_attempts(engine: VoiceEngine, speakers: Sequence[Speaker]) -> Iterator[bool]:
    """Whether one file of the owner and one of a stranger pass together, with a PIN."""
    matcher = engine.scheme.under(KEY)
    for owner, stranger in pairwise(speaker for speaker in speakers if speaker.enrolment and speaker.probes):
        claimed = Reference(matcher, matcher.protect(engine.combine(owner.enrolment)))
        yield engine.compare([owner.probes[0], stranger.probes[0]], claimed, (), with_pin=True).matches


def error_rates(calibration: Calibration, trials: Trials) -> list[str]:
    cells = [f"{trials.strangers:,}", f"{trials.refused:.0%}"]
    for others, with_pin in ((COHORT_SIZE, False), (0, False), (0, True)):
        misses = " / ".join(f"{share:.0%}" for share in calibration.misses(trials, others, with_pin))
        cells += [misses, str(calibration.false_matches(trials, others, with_pin))]
    return cells


def thresholds_of(
    measured: Measured, shipped: Calibration, left_out: Mapping[str, Calibration], min_agreement: float
) -> Rule:
    strict_misses, lenient_misses = (
        round(float(np.mean([left_out[n].misses(measured[n, CLEAN], COHORT_SIZE, pin)[1] for n in SETS])), 3)
        for pin in (False, True)
    )
    trials, kinds = sum(each.strangers for each in measured.values()), {kind for _, kind in measured} - {CLEAN}
    levels = dataclasses.asdict(shipped.rule) | {"min_part_share": shipped.part_share, "min_agreement": min_agreement}
    basis = BASIS.format(sets=len(SETS), conditions=len(kinds), trials=trials)
    return Rule(levels.pop("cautious"), levels.pop("lenient"), basis, strict_misses, lenient_misses, levels)


def write(engine: VoiceEngine, heard: Heard) -> None:
    sets = {name: agreements(engine, heard[name, CLEAN]) for name in SETS}
    true, mixed = (np.concatenate(each) for each in zip(*sets.values(), strict=True))
    min_agreement = round(float(min(np.quantile(true, TRUE_SETS_REFUSED), np.quantile(mixed, MIXED_SETS_REFUSED))), 2)
    runs = {place: run(engine, speakers, min_agreement) for place, speakers in heard.items()}
    measured = {place: trials for place, trials in runs.items() if trials}
    noisy = NOISY_SECONDS if engine.noisy_seconds else 0
    shipped = calibrate(measured, noisy)
    left_out = {
        name: calibrate({at: trials for at, trials in measured.items() if at[0] != name}, noisy) for name in SETS
    }
    engine.thresholds = thresholds_of(measured, shipped, left_out, min_agreement)
    text = json.dumps(dataclasses.asdict(engine.thresholds), indent=2)
    (THRESHOLDS / f"{engine.listing.stem}.json").write_text(text + "\n", encoding="utf-8")

    click.echo("Misses are from one file / live. False matches are in whole live attempts.")
    rates = ("Trials", "Refused", "Misses", "False", "Alone", "False", "Alone with a PIN", "False")
    click.echo(table(("Left out", *rates), [(n, *error_rates(left_out[n], measured[n, CLEAN])) for n in SETS]))
    rows = [(", ".join(at), *error_rates(shipped, trials)) for at, trials in measured.items()]
    click.echo(table(("As shipped", *rates), rows))
    click.echo(f"Always refused: {'; '.join(', '.join(at) for at in runs.keys() - measured.keys()) or 'none'}")
    for name, kinds in sets.items():
        refused = [f"{np.less(each, min_agreement).sum()} of {len(each)}" for each in kinds]
        passed = list(mixed_attempts(engine, heard[name, CLEAN]))
        click.echo(
            f"{name}: refused {refused[0]} true and {refused[1]} mixed enrolments, "
            f"and {len(passed) - sum(passed)} of {len(passed)} mixed attempts"
        )


@click.command(help=__doc__)
@data_option
@engine_options
def main(data: Path, name: str, version: int | None) -> None:
    engine = voice_engine(name, version)
    write(engine, hear(engine, data))


if __name__ == "__main__":
    main()
