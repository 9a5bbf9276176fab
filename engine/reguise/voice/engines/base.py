"""What the voice engines share: speech that is fit to compare, one speaker only, and what is measured of an attempt."""

from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.base import CaptureOptions, Collector, Engine, Purpose, Reference, Sample
from reguise.engines.listing import Listing
from reguise.engines.rule import Evidence
from reguise.errors import Cause, NotAcquired
from reguise.protection.scheme import Scheme
from reguise.voice.engines.agreement import Split, total_seconds, worst_split
from reguise.voice.engines.degradations import Degradations
from reguise.voice.engines.threshold import COHORT_SIZE, VoiceRule, cohort_measures, reliability
from reguise.voice.quality import Quality, quality_of
from reguise.voice.speech import NO_SIGNAL, NO_SPEECH, Speech, find_speech
from reguise.voice.talkers import near_talker

TOO_LITTLE_SPEECH = Cause(
    "too-little-speech", "There is too little speech: {heard} of the {needed:g} seconds needed. Speak for longer."
)
TOO_MUCH_SPEECH = Cause("too-much-speech", "There are over {minutes:g} minutes of speech. Use fewer recordings.")
TWO_VOICES = Cause("two-voices", "This sounds like more than one person. Use one voice, with nobody else speaking.")
OTHER_VOICE = Cause(
    "other-voice", "This voice is unlike the rest, so there may be more than one person. Use one person's recordings."
)

MIN_SAMPLE_SECONDS = 0.5
MAX_SAMPLE_SECONDS = 60.0
"""Of one recording's speech. More adds nothing but time and memory, and is left out."""
MAX_TOTAL_SECONDS = 900.0
PART_SECONDS = 2.0
"""A second speaker is looked for in parts of at least this length."""
LONG_SECONDS = 20.0
"""More speech than this is not described a second time: the pieces that give its features serve as its parts."""
STEADY_NOISE_DECIBELS = (-27.0, -12.0)
"""Between these, steady noise goes from nothing to an engine's `noise_share`. Most quiet rooms have under the first."""
SAME_RECORDINGS = 0.82
"""Two templates whose voiceprints are this alike, each under its own projection, hold the same recordings."""
_THREADS = 2
"""Pieces that are described at once. Each holds a network's working memory."""


@dataclass(frozen=True)
class Needs:
    """Seconds of speech, pauses left out."""

    least: float
    """Less is refused."""
    live: float
    """A live capture goes on until it has this much."""


@dataclass(frozen=True, kw_only=True)
class VoiceSample(Sample):
    """Its weight is its seconds of speech."""

    closeness: Array = field(repr=False)
    """To each known degradation."""
    steady_noise: float
    parts: Sequence[Sample] = field(repr=False)
    """Stretches of a long sample, each of which must be of the same speaker. A short one has none."""


class VoiceEngine(Engine[Recording]):
    cohort_size = COHORT_SIZE
    to_enroll = Needs(least=5.0, live=10.0)
    to_verify = Needs(least=0.8, live=3.5)
    noisy_seconds = 0.0
    """The speech at which half of a description is chance, for an engine whose scores do not allow for that."""
    noise_share = 0.0
    """The share of a score that a loud hum can give, for an engine that hears the room as well as the voice."""

    def __init__(self, listing: Listing, scheme: Scheme) -> None:
        super().__init__(listing, scheme)
        self.rule = VoiceRule.shipped(listing)

    def needs(self, purpose: Purpose) -> Needs:
        return self.to_enroll if purpose is Purpose.ENROLL else self.to_verify

    @abstractmethod
    def describe(self, speech: Speech) -> Array:
        """The features of one piece."""

    def describe_to_enroll(self, speech: Speech) -> Array:
        return self.describe(speech)

    def combine(self, samples: Sequence[Sample]) -> Array:
        return np.concatenate([sample.features for sample in samples])

    @abstractmethod
    def voiceprint(self, features: Array) -> Array:
        """One unprotected vector of length 1, of which the cosine to another is close to their score."""

    @abstractmethod
    def enrolled_voiceprint(self, reference: Reference) -> Array:
        """What the key's projection has kept of the template's voiceprint."""

    def check(self, features: Array) -> None:
        """Raise `NotAcquired` if one recording's features are of no use to this engine."""

    @cached_property
    def degradations(self) -> Degradations:
        return Degradations.shipped(self.listing)

    def read(self, path: Path) -> Sequence[Recording]:
        return [read_recording(path)]

    def collector(self, options: CaptureOptions) -> Collector[Recording]:
        from reguise.voice.live.collector import voice_collector

        return voice_collector(self, options)

    def sample(self, media: Recording, purpose: Purpose) -> Sample:
        speech, quality = _usable_speech(media)
        describe = self.describe_to_enroll if purpose is Purpose.ENROLL else self.describe
        pieces, count = speech.pieces(), int(speech.seconds / PART_SECONDS)
        stretches = speech.split(count) if count > 1 and speech.seconds <= LONG_SECONDS else []
        with ThreadPoolExecutor(_THREADS) as pool:
            whole, apart = pool.map(describe, pieces), pool.map(self.describe, stretches)
            described, parts_described = list(whole), list(apart)
        features = np.concatenate(described)
        self.check(features)
        closeness = self.degradations.closeness(self.voiceprint(features))
        if fault := self.degradations.fault(closeness):
            raise NotAcquired(fault)
        if speech.seconds > LONG_SECONDS:
            # As views of the whole, they take no more memory.
            stretches, parts_described = pieces, np.split(features, np.cumsum([len(rows) for rows in described[:-1]]))
        parts = [Sample(rows, stretch.seconds) for rows, stretch in zip(parts_described, stretches, strict=True)]
        return VoiceSample(
            features, speech.seconds, closeness=closeness, steady_noise=quality.steady_noise, parts=parts
        )

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """An attempt's samples are not compared with each other here: `measure` holds each against the template."""
        seconds, least = total_seconds(samples), self.needs(purpose).least
        if seconds < least:
            raise NotAcquired(TOO_LITTLE_SPEECH(heard=int(10 * seconds) / 10, needed=least))
        if seconds > MAX_TOTAL_SECONDS:
            raise NotAcquired(TOO_MUCH_SPEECH(minutes=MAX_TOTAL_SECONDS / 60))
        if purpose is Purpose.ENROLL:
            split = self.worst_split(samples)
            if not split.agreement >= self.rule.calibration["min_agreement"]:
                raise NotAcquired(_second_voice(split.minority, split.majority))
        return self.combine(samples)

    def worst_split(self, samples: Sequence[Sample]) -> Split:
        return worst_split(parts_of(samples), self.scheme.unprotected(), self.combine, self.noisy_seconds)

    def measure(self, samples: Sequence[Sample], claimed: Reference) -> Evidence:
        features, enrolled = self.features(samples, Purpose.VERIFY), self.enrolled_voiceprint(claimed)
        score = float(claimed.scores([features])[0])
        distinct = [other for other in claimed.cohort if self.enrolled_voiceprint(other) @ enrolled < SAME_RECORDINGS]
        others = np.array([other.scores([features])[0] for other in distinct])
        degradation = self.degradation(self.degradations.closeness(enrolled), samples)
        # A score below -1 is of a template that is damaged or has another key.
        measures = cohort_measures(others[others >= -1])
        measures |= {"seconds": total_seconds(samples), "degradation": degradation}
        return Evidence(score, measures, self._objection(samples, claimed, score))

    def degradation(self, enrolled: Array, samples: Sequence[Sample]) -> Array:
        """The share of a score that poor sound may give. `enrolled` is the closeness of a template, or of several."""
        heard = [sample for sample in samples if isinstance(sample, VoiceSample)]
        if len(samples) == len(heard) == 1:
            presented = heard[0].closeness
        else:
            presented = self.degradations.closeness(self.voiceprint(self.combine(samples)))
        noise = max((sample.steady_noise for sample in heard), default=-np.inf)
        from_noise = np.interp(noise, STEADY_NOISE_DECIBELS, (0, self.noise_share))
        return np.asarray(np.maximum(np.max(enrolled * presented, axis=-1), from_noise))

    def part_gains(self, seconds: ArrayLike) -> Array:
        """What scales each part's score up to what the speech of them all would give."""
        return reliability(np.sum(seconds), self.noisy_seconds) / reliability(seconds, self.noisy_seconds)

    def _objection(self, samples: Sequence[Sample], claimed: Reference, score: float) -> Cause | None:
        """Every part must be near the template by itself, or a recording of the owner could carry a stranger in."""
        parts = parts_of(samples)
        if len(parts) < 2:
            return None
        scores = claimed.scores([self.combine([part]) for part in parts])
        near = (
            scores * self.part_gains([part.weight for part in parts]) >= self.rule.calibration["min_part_share"] * score
        )
        if near.all():
            return None
        odd, rest = ([part for part, each in zip(parts, near, strict=True) if each == side] for side in (False, True))
        return _second_voice(odd, rest)


def parts_of(samples: Sequence[Sample]) -> list[Sample]:
    """A short sample whole, and a long one in parts that each bear its source."""
    parts: list[Sample] = []
    for sample in samples:
        own = sample.parts if isinstance(sample, VoiceSample) else ()
        parts += [replace(part, source=sample.source) for part in own] or [sample]
    return parts


def _usable_speech(recording: Recording) -> tuple[Speech, Quality]:
    speech = find_speech(recording)
    if speech.seconds >= MIN_SAMPLE_SECONDS:
        speech = near_talker(speech.first(MAX_SAMPLE_SECONDS))
        quality = quality_of(speech)
        if quality.fault:
            raise NotAcquired(quality.fault)
        return speech, quality
    raise NotAcquired(NO_SPEECH if recording.samples.any() else NO_SIGNAL)


def _second_voice(odd: Sequence[Sample], rest: Sequence[Sample]) -> Cause:
    """Names the files that are wholly of another voice, or else those that hold two."""
    sources = dict.fromkeys(part.source for part in odd)
    whole = [source for source in sources if source not in {part.source for part in rest}]
    return OTHER_VOICE(source=", ".join(whole)) if whole else TWO_VOICES(source=", ".join(sources))
