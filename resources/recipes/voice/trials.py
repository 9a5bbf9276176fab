"""Every attempt of a set against every enrolment, decided as a station decides them.

Every impostor holds the victim's key, and is not enrolled. A live attempt is imitated by up to three of a person's
files, of which the next is added for as long as the engine is unsure.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import click
import numpy as np
from numpy.typing import NDArray

from recipes.voice import rooms
from recipes.voice.conditions import Change
from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.engines.base import Purpose, Reference, Sample
from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.errors import NotAcquired
from reguise.protection.keys import PresentedKey
from reguise.voice.engines.agreement import total_seconds
from reguise.voice.engines.base import UNSURE_SHARE, VoiceEngine, parts_of
from reguise.voice.engines.threshold import ThresholdRule
from reguise.voice.spectrum import RATE

ROUNDS = 3
KEY = PresentedKey(bytes(32), bytes(32))
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Speaker:
    enrolment: Sequence[Sample]
    probes: Sequence[Sample]
    files: int
    """How many were offered as probes."""


@dataclass(frozen=True)
class Trials:
    """The arrays' axes are the round, the person claimed and the attempt. One that does not matter has length 1."""

    scores: Array
    degradation: Array
    seconds: Array
    weakest_part: Array
    """The lowest score of a part, after `VoiceEngine.part_gains`."""
    speakers: NDArray[np.intp]
    """Who made each attempt."""
    refused: float
    """The share of probe files that were not acquired, or whose speaker could not enrol."""
    _cohorts: dict[int, Array] = field(default_factory=dict)

    @property
    def genuine(self) -> Flags:
        flags: Flags = np.arange(self.scores.shape[1])[:, None] == self.speakers
        return flags

    @property
    def strangers(self) -> int:
        return int((~self.genuine).sum())

    def cohort_scores(self, size: int) -> Array:
        """A first axis for people drawn at random from those who are neither claimed nor speaking."""
        if size not in self._cohorts:
            count, random = self.scores.shape[1], np.random.default_rng(size)
            attempts, drawn = np.arange(len(self.speakers)), []
            for claimed in range(count):
                others = random.permutation(np.delete(np.arange(count), claimed))
                order = np.argsort(others[:, None] == self.speakers, axis=0, kind="stable")
                drawn.append(self.scores[:, others[order[: min(size, count - 2)]], attempts])
            # The rule reads no more than their order, and sorts faster what is in order already.
            self._cohorts[size] = np.sort(np.transpose(drawn, (2, 1, 0, 3)), axis=0)
        return self._cohorts[size]

    def accepted(self, rule: ThresholdRule, part_share: float, others: int, with_pin: bool = False) -> Flags:
        """The first axis has two places: from one file, and in a whole live attempt."""
        thresholds = rule.threshold(self.seconds, self.degradation, self.cohort_scores(others), with_pin)
        one_voice = self.weakest_part >= part_share * self.scores
        matches = one_voice & (self.scores >= thresholds)
        goes_on = np.logical_and.accumulate(one_voice & (self.scores >= UNSURE_SHARE * thresholds))
        return np.array([matches[0], (matches & goes_on).any(axis=0)])


def listen(engine: VoiceEngine, people: Sequence[Sequence[Path]], enroll: int, change: Change) -> list[Speaker]:
    """A person's first `enroll` files enrol, or all but the last if they have no more."""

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
        speakers.append(Speaker(samples(files[:cut], Purpose.ENROLL), probes, len(files[cut:])))
    return speakers


def run(engine: VoiceEngine, offered: Sequence[Speaker], min_agreement: float) -> Trials | None:
    """None if fewer than two people can enrol and make an attempt."""
    speakers = [s for s in offered if s.probes and total_seconds(s.enrolment) >= engine.to_enroll.least]
    speakers = [s for s in speakers if engine.worst_split(s.enrolment).agreement >= min_agreement]
    if len(speakers) < 2:
        return None
    matcher = engine.scheme.under(KEY)
    templates = [matcher.protect(engine.combine(s.enrolment)) for s in speakers]
    voiceprints = [engine.enrolled_voiceprint(Reference(matcher, template)) for template in templates]
    enrolled = engine.degradations.closeness(np.array(voiceprints))

    starts = [(who, start) for who, speaker in enumerate(speakers) for start in range(len(speaker.probes))]
    parts = {(who, probe): parts_of([speakers[who].probes[probe]]) for who, probe in starts}
    columns = matcher.scores(templates, [engine.combine([part]) for each in parts.values() for part in each])
    part_scores = dict(zip(parts, np.hsplit(columns, np.cumsum([len(each) for each in parts.values()])), strict=False))

    def weakest_part(who: int, probes: Sequence[int]) -> Array:
        gains = engine.part_gains([part.weight for probe in probes for part in parts[who, probe]])
        weakest: Array = (np.hstack([part_scores[who, probe] for probe in probes]) * gains).min(axis=1)
        return weakest

    scores, degradation, seconds, weakest = [], [], [], []
    for count in range(1, ROUNDS + 1):
        chosen = [(who, np.roll(range(len(speakers[who].probes)), -start)[:count].tolist()) for who, start in starts]
        attempts = [[speakers[who].probes[probe] for probe in probes] for who, probes in chosen]
        scores.append(matcher.scores(templates, [engine.combine(attempt) for attempt in attempts]))
        degradation.append(np.transpose([engine.degradation(enrolled, attempt) for attempt in attempts]))
        seconds.append([[total_seconds(attempt) for attempt in attempts]])
        weakest.append(np.transpose([weakest_part(who, probes) for who, probes in chosen]))
    refused = 1 - len(starts) / sum(speaker.files for speaker in offered)
    who = np.array(starts)[:, 0]
    return Trials(np.array(scores), np.array(degradation), np.array(seconds), np.array(weakest), who, refused)


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    names = [name for name, listing in ENGINES.items() if listing.modality is Modality.VOICE]
    command = click.option("--version", type=int, help="The newest if left out.")(command)
    return click.option("--engine", "name", type=click.Choice(names), required=True)(command)


def voice_engine(name: str, version: int | None) -> VoiceEngine:
    return cast(VoiceEngine, load_engine(name, version))
