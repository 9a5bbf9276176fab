"""Every attempt of a set against every enrolment, measured and judged by the code that a station uses.

Every impostor holds the victim's key. A live attempt is imitated by up to three of a person's files, of which the next
is added for as long as the attempt is a near miss.
"""

import csv
import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from recipes.voice import rooms
from recipes.voice.conditions import Change
from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.engines.base import Purpose, Reference, Sample
from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.engines.rule import Evidence, Flags, Rule, judge
from reguise.errors import NotAcquired
from reguise.protection.keys import PresentedKey
from reguise.voice.engines.base import VoiceEngine, parts_of, prompted, shortness
from reguise.voice.live.collector import MOST_ROUNDS
from reguise.voice.spectrum import RATE

KEY = PresentedKey(bytes(32), bytes(32))


@dataclass(frozen=True)
class Speaker:
    enrolment: Sequence[Sample]
    probes: Sequence[Sample]
    files: int
    """How many were offered as probes."""


@dataclass(frozen=True)
class Trials:
    evidence: Evidence
    """Its arrays have a row for each round of an attempt, and a column for each attempt at a claim."""
    genuine: Flags
    refused: float = 0.0
    """The share of probe files that were not acquired, or whose speaker could not enrol."""

    @property
    def strangers(self) -> int:
        return int((~self.genuine).sum())

    def accepted(self, rule: Rule, with_pin: bool = False) -> Flags:
        """Two rows: from one file, and in a whole live attempt."""
        verdict = judge(rule, self.evidence, with_pin=with_pin)
        reached = np.logical_and.accumulate(verdict.accepted | verdict.near_miss)
        return np.array([verdict.accepted[0], (verdict.accepted & reached).any(axis=0)])

    def false_matches(self, rule: Rule, with_pin: bool = False) -> int:
        return int(self.accepted(rule, with_pin)[1, ~self.genuine].sum())

    def misses(self, rule: Rule, with_pin: bool = False) -> tuple[float, float]:
        """The share of owners turned away, from one file and live."""
        file, live = 1 - self.accepted(rule, with_pin)[:, self.genuine].mean(axis=1)
        return float(file), float(live)


def listen(engine: VoiceEngine, people: Sequence[Sequence[Path]], enroll: int, change: Change) -> list[Speaker]:
    """A person's first `enroll` files enrol, or all but the last if they have no more.

    They count as a live enrolment, which may have more behind the voice than one from files.
    """

    def samples(files: Sequence[Path], purpose: Purpose) -> list[Sample]:
        good = []
        for file in files:
            with suppress(NotAcquired):
                good.append(engine.sample(Recording(change(rooms.read_sound(file)), RATE), purpose))
        return good

    speakers = []
    for files in people:
        cut = min(enroll, len(files) - 1)
        probes = [probe for probe in samples(files[cut:], Purpose.VERIFY) if probe.weight >= engine.to_verify.least]
        speakers.append(Speaker([*map(prompted, samples(files[:cut], Purpose.ENROLL))], probes, len(files[cut:])))
    return speakers


def run(
    engine: VoiceEngine, offered: Sequence[Speaker], learned: Callable[[Speaker], Reference] | None = None
) -> Trials | None:
    """None if fewer than two people can enrol and make an attempt. `learned` replaces each one's first template."""
    matcher, speakers, templates = engine.scheme.under(KEY), [], []
    for speaker in (speaker for speaker in offered if speaker.probes):
        with suppress(NotAcquired):
            templates.append(matcher.protect(engine.features(speaker.enrolment, Purpose.ENROLL)))
            speakers.append(speaker)
    if len(speakers) < 2:
        return None
    if learned:
        templates = [learned(speaker).template for speaker in speakers]
    enrolled = np.array([engine.enrolled_voiceprint(Reference(matcher, template)) for template in templates])
    rounds: list[list[Array]] = [[] for _ in range(MOST_ROUNDS)]
    for speaker in speakers:
        apart = [matcher.scores(templates, [engine.combine([p]) for p in parts_of([each])]) for each in speaker.probes]
        for first, (count, found) in itertools.product(range(len(apart)), enumerate(rounds, 1)):
            chosen = np.roll(range(len(apart)), -first)[:count]
            samples = [speaker.probes[place] for place in chosen]
            score, measures = (
                matcher.scores(templates, [engine.combine(samples)])[:, 0],
                engine.measures(samples, enrolled),
            )
            odd = engine.odd_parts(parts_of(samples), np.hstack([apart[place] for place in chosen]), score)
            found.append(np.array(np.broadcast_arrays(score, odd.any(axis=1), *measures.values())))
    scores, objections, *values = np.stack([np.hstack(found) for found in rounds], axis=1)
    evidence = Evidence(scores, dict(zip(measures, values, strict=True)), objections > 0)
    who = np.repeat(range(len(speakers)), [len(speaker.probes) for speaker in speakers])
    refused = 1 - len(who) / sum(speaker.files for speaker in offered)
    return Trials(evidence, (who[:, None] == np.arange(len(speakers))).ravel(), refused)


def from_scores(file: Path, engine: VoiceEngine, measures: Sequence[str]) -> Trials:
    """Trials that come with no sound. Each measure that they lack counts as 0, which gives the lowest threshold."""
    with file.open(encoding="utf-8", newline="") as lines:
        rows = [row for row in csv.DictReader(lines) if row.pop("engine") == engine.name]
    given = {name: np.array([[float(row[name]) for row in rows]]) for name in rows[0]}
    known = {"shortness": shortness(given["probe_seconds"]), "degradation": given["degradation"]}
    lacking = dict.fromkeys(measures, np.zeros_like(given["score"]))
    return Trials(Evidence(given["score"], lacking | known), given["same_person"][0] == 1)


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    names = [name for name, listing in ENGINES.items() if listing.modality is Modality.VOICE]
    command = click.option("--version", type=int, help="The newest if left out.")(command)
    return click.option("--engine", "name", type=click.Choice(names), required=True)(command)


def voice_engine(name: str, version: int | None) -> VoiceEngine:
    engine = load_engine(name, version)
    assert isinstance(engine, VoiceEngine)
    return engine
