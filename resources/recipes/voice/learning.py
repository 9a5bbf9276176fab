"""Measure what learning gives a voice's owner, and what it gives a stranger. From `resources`:

    python -m recipes.voice.learning --data DIR --engine ENGINE [--version N] [--pin]

A visit is imitated by up to three of a person's files. An engine that needs a PIN is always judged with one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from recipes.people import data_option
from recipes.voice.thresholds import ONE_SITTING, OTHER_SITTINGS
from recipes.voice.trials import KEY, Speaker, engine_options, listen, run, voice_engine
from reguise.cli.common import table
from reguise.engines.base import Purpose, Reference, Sample
from reguise.engines.learning import Learner
from reguise.engines.rule import judge
from reguise.lab.data.folders import list_people
from reguise.voice.engines.base import VoiceEngine, VoiceSample
from reguise.voice.live.collector import MOST_ROUNDS

VISITS, MANY_VISITS, MORPH_STEPS, PUSHES = 3, 20, 30, 6
Files = Sequence[Sample]


def enrolled(engine: VoiceEngine, speaker: Speaker) -> Learner:
    matcher = engine.scheme.under(KEY)
    return Learner(engine, Reference(matcher, matcher.protect(engine.combine(speaker.enrolment))))


def visits_of(speaker: Speaker, count: int, first: int = 0) -> list[Files]:
    """From the `first` probe on, and round again."""
    places = (first + np.arange(count * MOST_ROUNDS)) % len(speaker.probes)
    return [[speaker.probes[place] for place in each] for each in places.reshape(count, -1)]


def visit(learner: Learner, files: Files, vouched: bool = False) -> tuple[bool, Learner]:
    """Whether the voice is accepted, and what is then learned. `vouched` is for someone who has another way in."""
    engine, with_pin = learner.engine, learner.engine.listing.needs_pin
    for count in range(1, len(files) + 1):
        evidence = engine.measure(files[:count], learner.reference)
        verdict = judge(engine.rule, evidence, with_pin=with_pin)
        if not verdict.near_miss:
            break
    taught = learner.taught(files[:count], evidence, vouched=vouched and not verdict.accepted, with_pin=with_pin)
    return bool(verdict.accepted), taught or learner


def after(learner: Learner, visits: Sequence[Files], vouched: bool = False) -> Learner:
    for files in visits:
        learner = visit(learner, files, vouched)[1]
    return learner


def owners_turned_away(engine: VoiceEngine, speakers: Sequence[Speaker]) -> list[str]:
    """At first, and after a few visits without and with another way in. The last attempt's files taught nothing."""
    refused = []
    for speaker in (speaker for speaker in speakers if len(speaker.probes) > VISITS * MOST_ROUNDS):
        for first in range(len(speaker.probes)):
            *earlier, last = visits_of(speaker, VISITS + 1, first)
            learner, unheard = enrolled(engine, speaker), last[: len(speaker.probes) - VISITS * MOST_ROUNDS]
            learners = learner, after(learner, earlier), after(learner, earlier, vouched=True)
            refused.append([not visit(each, unheard)[0] for each in learners])
    return [f"{len(refused)}", *(f"{share:.1%}" for share in np.mean(refused, axis=0))]


def false_matches(engine: VoiceEngine, speakers: Sequence[Speaker]) -> list[str]:
    def learned(speaker: Speaker) -> Reference:
        return after(enrolled(engine, speaker), visits_of(speaker, MANY_VISITS), vouched=True).reference

    runs = [trials for trials in (run(engine, speakers), run(engine, speakers, learned)) if trials]
    counts = (trials.false_matches(engine.rule, with_pin) for with_pin in (False, True) for trials in runs)
    return [f"{runs[0].strangers:,}", *map(str, counts)]


def morph(engine: VoiceEngine, owner: Speaker, stranger: Speaker) -> Iterator[Files]:
    """Attempts whose features go from one person's to the other's, with no part that gives the blend away."""
    random = np.random.default_rng(0)
    for step, pair in enumerate(zip(*(visits_of(each, MORPH_STEPS) for each in (owner, stranger)), strict=True), 1):
        shares, sides = (1 - step / MORPH_STEPS, step / MORPH_STEPS), []
        for files, share in zip(pair, shares, strict=True):
            rows = random.permutation(engine.combine(files))
            sides.append(Sample(rows[: max(1, round(share * len(rows)))], share))
        blend, like = Sample(engine.combine(sides), sum(file.weight for file in pair[0])), pair[0][0]
        assert isinstance(like, VoiceSample)
        voiceprint = engine.voiceprint(blend.features)
        yield [replace(like, features=blend.features, weight=blend.weight, voiceprint=voiceprint, parts=[blend])]


def pushed(learner: Learner, blends: Sequence[Files]) -> Learner:
    """After a stranger has shown, again and again, the blend with most of their own voice that still teaches."""
    for _ in range(PUSHES):
        tried = (visit(learner, blend)[1] for blend in blends[::-2])
        if not (taught := next((each for each in tried if each is not learner), None)):
            break
        learner = taught
    return learner


def takeovers(engine: VoiceEngine, speakers: Sequence[Speaker]) -> list[str]:
    """Whether each owner's nearest stranger is accepted, on files that taught nothing.

    They try at first; after getting in once with a blend of the two voices; after a slow morph; and after pushing.
    """
    voices = [engine.features(speaker.enrolment, Purpose.VERIFY) for speaker in speakers]
    accepted = []
    for owner in speakers:
        learner = enrolled(engine, owner)
        ranked = [speakers[place] for place in np.argsort(-learner.first.scores(voices))]
        stranger = next(speaker for speaker in ranked if speaker is not owner)
        blends = list(morph(engine, owner, stranger))
        lucky = next((taught for passed, taught in (visit(learner, b) for b in blends[::-1]) if passed), learner)
        once, morphed = after(lucky, visits_of(stranger, VISITS)), after(learner, blends)
        unheard = sorted(stranger.enrolment, key=lambda file: -file.weight)[:MOST_ROUNDS]
        strangers = [visit(each, unheard)[0] for each in (learner, once, morphed, pushed(learner, blends))]
        accepted.append([*strangers, *(visit(each, visits_of(owner, 1)[0])[0] for each in (learner, morphed))])
    return [str(len(accepted)), *map(str, np.sum(accepted, axis=0))]


def report(engine: VoiceEngine, heard: Mapping[str, Sequence[Speaker]]) -> None:
    able = {name: [s for s in each if len(s.enrolment) > 2 and len(s.probes) > 2] for name, each in heard.items()}
    tables = (
        (owners_turned_away, OTHER_SITTINGS, ("Attempts", "Turned away", "After three visits", "With another way in")),
        (false_matches, tuple(heard), ("Trials", "False", "After twenty visits", "With a PIN", "After twenty visits")),
        (takeovers, ONE_SITTING, ("Owners", "Stranger", "Once in", "Morphed", "Pushed", "Owner", "Morphed")),
    )
    for measure, names, header in tables:
        click.echo(table(("Set", *header), [(name, *measure(engine, able[name])) for name in names]))


@click.command(help=__doc__)
@data_option
@engine_options
@click.option("--pin", is_flag=True, help="Everyone has a PIN, and every stranger knows it.")
def main(data: Path, name: str, version: int | None, pin: bool) -> None:
    engine = voice_engine(name, version)
    engine.listing = replace(engine.listing, needs_pin=pin or engine.listing.needs_pin)
    sets = {each: [p.files for p in list_people(data / "voice" / each)] for each in (*ONE_SITTING, *OTHER_SITTINGS)}
    report(engine, {each: listen(engine, files, 5, lambda sound: sound) for each, files in sets.items()})


if __name__ == "__main__":
    main()
