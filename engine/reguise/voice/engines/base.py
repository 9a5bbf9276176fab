"""What the voice engines share: speech that is fit to compare, one speaker only, and what is measured of an attempt."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.engines.base import CaptureOptions, Collector, Engine, Facts, Purpose, Reference, Sample
from reguise.engines.rule import Evidence, Flags, Values
from reguise.errors import Cause, NotAcquired
from reguise.voice.engines.agreement import Split, reliability, total_seconds, worst_split
from reguise.voice.engines.degradations import Degradations
from reguise.voice.overlap import overlapped_share
from reguise.voice.passband import OTHER_MICROPHONE, Passband
from reguise.voice.quality import Quality, quality_of
from reguise.voice.spectrum import Bands
from reguise.voice.speech import NO_SIGNAL, NO_SPEECH, Speech, find_speech
from reguise.voice.talkers import RIVAL_TALKER, has_background_talker, has_rival, least_likeness, near_talker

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
"""Any more of one recording's speech adds nothing but time and memory, and is left out."""
MAX_TOTAL_SECONDS = 900.0
RIVAL_DECIBELS = 9
"""A far talker who is nearer than this to the speaker's level is also heard under their words."""
MAX_RIVAL_SHARE = 0.4
"""The share of an enrolment that may have a rival. Soft words can be taken for one, but a television stays on."""
MAX_OVERLAP = 0.04
"""The `overlapped_share` of an enrolment. One voice seldom gives any, and a television gives 0.1 to 0.5."""
PART_SECONDS = 2.0
"""A second speaker is looked for in parts of at least this length."""
LONG_SECONDS = 20.0
ONE_TALKER = 0.3
"""The `least_likeness` that shows one voice. Of recordings with two people in them, 19 in 20 stay under it."""
SHORT_SECONDS = (1.8, 5.0)
"""Between these lengths, less speech lowers every score. Under the first, strangers' best scores hardly fall."""
STEADY_NOISE_DECIBELS = (-27.0, -12.0)
"""Steady noise counts for nothing at the first, as in a quiet room, and for an engine's `noise_share` at the second."""
DRY_DECAY_DECIBELS = 12.0
"""Speech that dies away more slowly than this has an echo. See `Quality.decay`."""
ADULT_COSINE = 0.15
"""Few adults' voiceprints are nearer than this to the children's direction."""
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

    voiceprint: Array = field(repr=False)
    quality: Quality
    mean_powers: Bands = field(repr=False)
    rival: bool = False
    """Whether another talker was nearly as loud. It is looked for only in an enrolment."""
    overlap: float = 0.0
    """The share of an enrolment's speech that has two voices in it, unless the louder is known to be the person's."""
    parts: Sequence[Sample] = field(repr=False)
    """Stretches that must each be of the same speaker. A short sample is one stretch."""


class VoiceEngine(Engine):
    to_enroll = Needs(least=5.0, live=10.0)
    to_verify = Needs(least=0.8, live=3.5)
    noisy_seconds = 0.0
    """The speech at which half of a description is chance, for an engine whose scores do not allow for that."""
    noise_share = 0.0
    """The share of a score that a loud hum can give, for an engine that hears the room as well as the voice."""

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

    def collector(self, options: CaptureOptions) -> Collector[Recording]:
        from reguise.voice.live.collector import voice_collector

        return voice_collector(self, options)

    def sample(self, media: Recording, purpose: Purpose) -> Sample:
        return self.sample_of(*_usable_speech(media), purpose)

    def sample_of(self, speech: Speech, quality: Quality, purpose: Purpose) -> VoiceSample:
        pieces = speech.pieces()
        described = _each(self.describe_to_enroll if purpose is Purpose.ENROLL else self.describe, pieces)
        features = np.concatenate(described)
        self.check(features)
        voiceprint = self.voiceprint(features)
        if fault := self.degradations.fault(voiceprint):
            raise NotAcquired(fault)
        if finer := _finer_parts(speech, pieces, purpose):
            pieces, described = finer, _each(self.describe, finer)
        else:  # As views of the whole, the parts take no more memory.
            described = np.split(features, np.cumsum([len(rows) for rows in described[:-1]], dtype=int))
        parts = [Sample(rows, piece.seconds) for rows, piece in zip(described, pieces, strict=True)]
        powers = speech.spoken_powers.mean(axis=0)
        sample = VoiceSample(
            features, speech.seconds, voiceprint=voiceprint, quality=quality, mean_powers=powers, parts=parts
        )
        if purpose is Purpose.VERIFY:
            return sample
        # A television does not stop. So where the quieter voice outlasts the louder, the louder is the person's.
        overlap = 0.0 if has_background_talker(speech, RIVAL_DECIBELS) else overlapped_share(speech)
        return replace(sample, rival=has_rival(speech, RIVAL_DECIBELS), overlap=overlap)

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """An attempt's samples are not compared with each other here: `measure` holds each against the template."""
        seconds, least = total_seconds(samples), self.needs(purpose).least
        if seconds < least:
            raise NotAcquired(TOO_LITTLE_SPEECH(heard=int(10 * seconds) / 10, needed=least))
        if seconds > MAX_TOTAL_SECONDS:
            raise NotAcquired(TOO_MUCH_SPEECH(minutes=MAX_TOTAL_SECONDS / 60))
        if purpose is Purpose.ENROLL:
            if _has_second_talker(_heard(samples)):
                raise NotAcquired(RIVAL_TALKER)
            split = self.worst_split(samples)
            if not split.agreement >= self.rule.calibration["min_agreement"]:
                raise NotAcquired(_second_voice(split.minority, split.majority))
        return self.combine(samples)

    def worst_split(self, samples: Sequence[Sample]) -> Split:
        return worst_split(parts_of(samples), self.scheme.unprotected(), self.combine, self.noisy_seconds)

    def facts_of(self, samples: Sequence[Sample]) -> Facts:
        return asdict(_passband(samples))

    def hindrance(self, samples: Sequence[Sample], facts: Facts) -> Cause | None:
        return OTHER_MICROPHONE if _passband(samples).differs_from(Passband.in_facts(facts)) else None

    def measure(self, samples: Sequence[Sample], claimed: Reference) -> Evidence:
        parts, whole = parts_of(samples), self.features(samples, Purpose.VERIFY)
        scores = claimed.scores([whole, *(self.combine([part]) for part in parts)] if len(parts) > 1 else [whole])
        objection = None
        if len(parts) > 1 and (odd := self.odd_parts(parts, scores[1:], scores[0])).any():
            objection = _second_voice(list(compress(parts, odd)), list(compress(parts, ~odd)))
        return Evidence(float(scores[0]), self.measures(samples, self.enrolled_voiceprint(claimed)), objection)

    def measures(self, samples: Sequence[Sample], enrolled: Array) -> dict[str, Values]:
        """What a rule may weigh. `enrolled` is a template's voiceprint, or has a row for each of several.

        All but the first measure something that strangers can share, which brings their scores closer.
        """
        heard, known = _heard(samples), self.degradations
        presented = heard[0].voiceprint if len(heard) == 1 else self.voiceprint(self.combine(heard))
        shared = np.max(known.closeness(enrolled) * known.closeness(presented), axis=-1)
        noise = max(sample.quality.steady_noise for sample in heard)
        decay = np.average([sample.quality.decay for sample in heard], weights=[sample.weight for sample in heard])
        return {
            "shortness": shortness(total_seconds(heard)),
            "degradation": np.maximum(shared, np.interp(noise, STEADY_NOISE_DECIBELS, (0, self.noise_share))),
            "echo": max(DRY_DECAY_DECIBELS - float(decay), 0),
            "narrow_band": _passband(heard).narrowness,
            "childlike": np.maximum((enrolled + presented) @ known.child / 2 - ADULT_COSINE, 0),
        }

    def odd_parts(self, parts: Sequence[Sample], part_scores: Array, score: Values) -> Flags:
        """Every part must be near the template by itself, or a recording of the owner could carry a stranger in.

        `part_scores` has a column for each part. Each is first scaled up to what all the speech would give.
        """
        seconds = [part.weight for part in parts]
        gains = reliability(sum(seconds), self.noisy_seconds) / reliability(seconds, self.noisy_seconds)
        near: Flags = part_scores * gains >= self.rule.calibration["min_part_share"] * np.asarray(score)[..., None]
        return ~near & (len(parts) > 1)


def prompted(sample: Sample) -> Sample:
    """A sample of someone who read what they were shown, which proves that the louder voice in it is theirs."""
    assert isinstance(sample, VoiceSample)
    return replace(sample, overlap=0.0)


def shortness(seconds: Values) -> Array:
    return np.asarray(1 / np.clip(seconds, *SHORT_SECONDS) - 1 / SHORT_SECONDS[1])


def parts_of(samples: Sequence[Sample]) -> list[Sample]:
    """Each bears the source of its sample."""
    return [replace(part, source=sample.source) for sample in _heard(samples) for part in sample.parts]


def _heard(samples: Sequence[Sample]) -> list[VoiceSample]:
    return [sample for sample in samples if isinstance(sample, VoiceSample)]


def _has_second_talker(heard: Sequence[VoiceSample]) -> bool:
    rival, overlap = np.average([(each.rival, each.overlap) for each in heard], 0, [each.weight for each in heard])
    return bool(rival > MAX_RIVAL_SHARE or overlap > MAX_OVERLAP)


def _passband(samples: Sequence[Sample]) -> Passband:
    return Passband.of(np.sum([sample.weight * sample.mean_powers for sample in _heard(samples)], axis=0))


def _finer_parts(speech: Speech, pieces: Sequence[Speech], purpose: Purpose) -> list[Speech]:
    """Shorter stretches in which to look for a second speaker, or none if the pieces will do.

    They cost a second description. So long speech does without, and so does an attempt that is plainly of one voice.
    """
    count = int(speech.seconds / PART_SECONDS)
    if count < 2 or speech.seconds > LONG_SECONDS:
        return []
    return speech.split(count) if purpose is Purpose.ENROLL or least_likeness(pieces, count) < ONE_TALKER else []


def _each(describe: Callable[[Speech], Array], pieces: Sequence[Speech]) -> list[Array]:
    if len(pieces) == 1:
        return [describe(pieces[0])]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(describe, pieces))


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
