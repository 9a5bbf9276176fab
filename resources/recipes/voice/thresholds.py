"""Fit a voice engine's rule, write it, and print its error rates. From `resources`:

    python -m recipes.voice.thresholds --data DIR --engine ENGINE [--version N]

Each set is also judged by the rule that the other sets give, so those rates are for people and a room that the rule had
not seen. The blind conditions take no part in any rule.
"""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from recipes.fitting import lowest_level
from recipes.people import data_option
from recipes.voice import conditions
from recipes.voice.calibration import CLEAN, Measured, fitted, levelled, refined
from recipes.voice.trials import KEY, Speaker, Trials, engine_options, from_scores, listen, run, voice_engine
from reguise.cli.common import table
from reguise.engines.base import Reference
from reguise.engines.rule import Rule, judge
from reguise.lab.data.folders import list_people
from reguise.voice.engines.base import Needs, VoiceEngine, parts_of
from reguise_resources import THRESHOLDS

ONE_SITTING, OTHER_SITTINGS = ("phrases", "digits", "an4"), ("days", "chapters")
SETS = (*ONE_SITTING, *OTHER_SITTINGS)
CHILDREN, VISITS = "accented-digits", "visits"
CHILDS_ENROLMENT = Needs(least=3.0, live=3.0)
"""The children said too little for a real enrolment."""
ALSO_ON_DIGITS = ("echoing room", "telephone")
"""Every condition is tried on half of `phrases`, and these also on `digits`, whose speakers say the same words."""
ALSO_ON_ATTEMPTS_ALONE = ("headset", "8 kHz", "MP3 at 32 kbit/s", "1.3 s of speech")
BLIND = (
    "cafe 5 dB down",
    "dropouts",
    "muffled",
    "8 kHz",
    "1.3 s of speech",
    "television 7 dB down, briefly alone",
)
FEWEST_FITTED = 500
"""A condition that is mostly refused leaves too few trials to fit weights on. It still has to meet its limit."""
MEASURES = {
    "voice-neural": ("shortness", "degradation", "childlike"),
    "voice-builtin": ("shortness", "degradation", "childlike", "echo", "narrow_band"),
}
TRUE_SETS_REFUSED, MIXED_SETS_REFUSED = 0.02, 0.96
"""The most true enrolments that may be refused, and the share of mixed ones that is enough."""
PART_MISSES = 0.005
"""The share of owners' attempts of three files that may be taken for two people's."""
BASIS = (
    "Fitted on {sets} sets of speakers and under {conditions} shared conditions, with {trials:,} impostor trials in "
    "which the impostor holds the victim's key and may speak three times: 1 false match in 10,000 over all sets and 1 "
    "in 1,000 on any one (1 in 100 with a PIN). An attempt's own threshold falls for short speech, and rises with what "
    "strangers can share, such as poor sound. The share of owners turned away is for live attempts before any "
    "learning, and is the mean over sets that were each left out of the fit."
)

Heard = Mapping[tuple[str, str], Sequence[Speaker]]


def hear(engine: VoiceEngine, data: Path) -> Heard:
    changes = conditions.measured(data)
    files = {name: [person.files for person in list_people(data / "voice" / name)] for name in (*SETS, CHILDREN)}
    heard = {(name, CLEAN): listen(engine, own, 5, changes[CLEAN]) for name, own in files.items()}
    for name, step, chosen in (("phrases", 2, changes.keys() - {CLEAN}), ("digits", 1, ALSO_ON_DIGITS)):
        fewer = [own[:7] for own in files[name][::step]]
        heard |= {(name, each): listen(engine, fewer, 4, changes[each]) for each in sorted(chosen)}
    for each in ALSO_ON_ATTEMPTS_ALONE:
        pairs = zip(heard["phrases", CLEAN][::2], heard["phrases", each], strict=True)
        heard["phrases", f"{each}, attempt only"] = [replace(b, enrolment=a.enrolment[:4]) for a, b in pairs]
    return heard


def agreements(engine: VoiceEngine, speakers: Sequence[Speaker]) -> tuple[list[float], list[float]]:
    """Of enrolments of one person, some across sittings, and of those with one or two files of another person."""
    able = [speaker for speaker in speakers if len(speaker.enrolment) > 3 and len(speaker.probes) > 1]
    true = [each for s in able for each in (s.enrolment, [*s.enrolment[:3], *s.probes[-2:]])]
    mixed = [[*a.enrolment[: 4 - n % 2], *b.probes[: 1 + n % 2]] for n, (a, b) in enumerate(pairwise(able))]
    return [engine.worst_split(each).agreement for each in true], [engine.worst_split(each).agreement for each in mixed]


def calibrate(engine: VoiceEngine, **values: float) -> None:
    engine.rule = replace(engine.rule, calibration={**engine.rule.calibration, **values})


def calibrate_part_share(engine: VoiceEngine, speakers: Sequence[Speaker]) -> None:
    matcher, attempts = engine.scheme.under(KEY), []
    for speaker in (speaker for speaker in speakers if speaker.enrolment):
        claimed = Reference(matcher, matcher.protect(engine.combine(speaker.enrolment)))
        for samples in zip(speaker.probes, speaker.probes[1:], speaker.probes[2:], strict=False):
            parts = parts_of(samples)
            score, *apart = claimed.scores([engine.combine(samples), *(engine.combine([part]) for part in parts)])
            attempts.append((parts, np.array(apart), score))

    def costs_too_much(share: float) -> bool:
        calibrate(engine, min_part_share=share)
        return bool(np.mean([engine.odd_parts(*attempt).any() for attempt in attempts]) > PART_MISSES)

    calibrate(engine, min_part_share=round(lowest_level(costs_too_much) - 0.002, 3))


def mixed_attempts(engine: VoiceEngine, speakers: Sequence[Speaker]) -> Iterator[bool]:
    """Whether one file of the owner and one of a stranger pass together, with a PIN."""
    matcher = engine.scheme.under(KEY)
    for owner, stranger in pairwise(speaker for speaker in speakers if speaker.enrolment and speaker.probes):
        claimed = Reference(matcher, matcher.protect(engine.combine(owner.enrolment)))
        evidence = engine.measure([owner.probes[0], stranger.probes[0]], claimed)
        yield bool(judge(engine.rule, evidence, with_pin=True).accepted)


def measure(engine: VoiceEngine, heard: Heard, data: Path) -> Measured:
    """A condition that is always refused is left out."""
    runs = {}
    for place, speakers in heard.items():
        engine.to_enroll = CHILDS_ENROLMENT if place[0] == CHILDREN else VoiceEngine.to_enroll
        runs[place] = run(engine, speakers)
    runs[VISITS, CLEAN] = from_scores(data / "voice/visits-scores.csv", engine, MEASURES[engine.name])
    return {place: trials for place, trials in runs.items() if trials}


def rule_from(engine: VoiceEngine, measured: Measured, without: str = "") -> Rule:
    """The regression sees only one sitting and one microphone, where a low score has no other reason."""
    seen = {at: trials for at, trials in measured.items() if at[0] != without and not at[1].startswith(BLIND)}
    many = {at: trials for at, trials in seen.items() if trials.strangers >= FEWEST_FITTED}
    alike = {at: trials for at, trials in many.items() if at[0] not in OTHER_SITTINGS and "attempt only" not in at[1]}
    return levelled(refined(fitted(engine.rule, alike, MEASURES[engine.name]), many), seen)


def error_rates(rule: Rule, trials: Trials) -> list[str]:
    cells = [f"{trials.strangers:,}", f"{trials.refused:.0%}"]
    for with_pin in (False, True):
        misses = " / ".join(f"{share:.1%}" for share in trials.misses(rule, with_pin))
        cells += [misses, str(trials.false_matches(rule, with_pin))]
    return cells


def write(engine: VoiceEngine, heard: Heard, data: Path) -> None:
    sets = {name: agreements(engine, heard[name, CLEAN]) for name in SETS}
    true, mixed = (np.concatenate(each) for each in zip(*sets.values(), strict=True))
    min_agreement = round(float(min(np.quantile(true, TRUE_SETS_REFUSED), np.quantile(mixed, MIXED_SETS_REFUSED))), 2)
    calibrate(engine, min_agreement=min_agreement)
    calibrate_part_share(engine, [speaker for name in ONE_SITTING for speaker in heard[name, CLEAN]])
    measured = measure(engine, heard, data)
    left_out = {name: rule_from(engine, measured, name) for name, condition in measured if condition == CLEAN}
    strict_misses, lenient_misses = (
        round(float(np.mean([measured[name, CLEAN].misses(left_out[name], pin)[1] for name in SETS])), 3)
        for pin in (False, True)
    )
    seen = {at: trials for at, trials in measured.items() if not at[1].startswith(BLIND)}
    kinds, count = {kind for _, kind in seen} - {CLEAN}, sum(trials.strangers for trials in seen.values())
    basis = BASIS.format(sets=len(left_out), conditions=len(kinds), trials=count)
    rule = replace(rule_from(engine, measured), basis=basis, strict_misses=strict_misses, lenient_misses=lenient_misses)
    engine.rule, plain = rule, dataclasses.asdict(Rule(0, 0))
    fields = {name: value for name, value in dataclasses.asdict(rule).items() if value != plain[name]}
    (THRESHOLDS / f"{engine.listing.stem}.json").write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")

    click.echo("Misses are from one file / live. False matches are in whole live attempts.")
    rates = ("Trials", "Refused", "Misses", "False", "Misses with a PIN", "False")
    click.echo(table(("Left out", *rates), [(n, *error_rates(r, measured[n, CLEAN])) for n, r in left_out.items()]))
    for title, places in (("As shipped", seen.keys()), ("Blind", measured.keys() - seen.keys())):
        click.echo(table((title, *rates), [(", ".join(at), *error_rates(rule, measured[at])) for at in sorted(places)]))
    click.echo(f"Always refused: {'; '.join(', '.join(at) for at in heard.keys() - measured.keys()) or 'none'}")
    for name, both in sets.items():
        refused = [f"{np.less(each, min_agreement).sum()} of {len(each)}" for each in both]
        passed = list(mixed_attempts(engine, heard[name, CLEAN]))
        click.echo(
            f"{name}: refused {refused[0]} true and {refused[1]} mixed enrolments, "
            f"and {len(passed) - sum(passed)} of {len(passed)} mixed attempts"
        )


@click.command(help=__doc__)
@data_option
@engine_options
def main(data: Path, name: str, version: int | None) -> None:
    if name not in MEASURES:
        raise click.UsageError(f"Choose {' or '.join(MEASURES)}. A teaching engine keeps its plain thresholds.")
    engine = voice_engine(name, version)
    write(engine, hear(engine, data), data)


if __name__ == "__main__":
    main()
