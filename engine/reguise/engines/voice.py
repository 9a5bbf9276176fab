"""What the voice engines share: finding speech, how much of it is enough, and one speaker only."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reguise.arrays import Array
from reguise.capture.recordings import Recording, read_recording
from reguise.engines.base import Engine, Purpose, Sample
from reguise.errors import NotAcquired
from reguise.voice.listening import NO_SIGNAL, NO_SPEECH
from reguise.voice.speech import Speech, find_speech, pieces_in

TWO_PEOPLE = "This sounds like more than one person. Enrol from one person's voice, with nobody else speaking."

SHORTEST_SAMPLE = 0.5
"""Seconds of speech."""
SHORTEST_SECOND_VOICE = 2.0
"""Less speech than this says too little to be called another person's."""


@dataclass(frozen=True)
class Needs:
    """Seconds of speech, pauses left out."""

    least: float
    """Less is refused."""
    live: float
    """A live capture goes on until it has this much."""


class VoiceEngine(Engine[Recording]):
    """A sample's weight is its seconds of speech, and its rows are in the order in which they were spoken."""

    to_enroll = Needs(least=5.0, live=15.0)
    to_verify = Needs(least=0.8, live=3.5)
    least_agreement: float
    """An enrolment whose `agreement` is lower is of two people."""
    noisy_seconds = 0.0
    """The speech at which half of a description is chance, for an engine whose scores do not allow for that."""

    def needs(self, purpose: Purpose) -> Needs:
        return self.to_enroll if purpose is Purpose.ENROLL else self.to_verify

    @abstractmethod
    def describe(self, speech: Speech) -> Array:
        """The features of one piece."""

    def describe_to_enroll(self, speech: Speech) -> Array:
        return self.describe(speech)

    def combine(self, samples: Sequence[Sample]) -> Array:
        return np.concatenate([sample.features for sample in samples])

    def read(self, path: Path) -> Sequence[Recording]:
        return [read_recording(path)]

    def sample(self, media: Recording, purpose: Purpose) -> Sample:
        speech = find_speech(media)
        if speech.seconds < SHORTEST_SAMPLE:
            raise NotAcquired(NO_SPEECH if media.samples.any() else NO_SIGNAL)
        describe = self.describe_to_enroll if purpose is Purpose.ENROLL else self.describe
        return Sample(np.concatenate([describe(piece) for piece in speech.pieces()]), speech.seconds)

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        seconds, least = _seconds(samples), self.needs(purpose).least
        if seconds < least:
            heard = int(10 * seconds) / 10
            raise NotAcquired(f"There is too little speech: {heard} of the {least:g} seconds needed. Speak for longer.")
        if purpose is Purpose.ENROLL and self.agreement(samples) < self.least_agreement:
            raise NotAcquired(TWO_PEOPLE)
        return self.combine(samples)

    def agreement(self, samples: Sequence[Sample]) -> float:
        """Sort the pieces of speech into the two groups that are least alike, and score one against the other."""
        pieces = [piece for sample in samples for piece in _pieces(sample)]
        matcher, features = self.scheme.unprotected(), [self.combine([piece]) for piece in pieces]
        scores = matcher.scores([matcher.protect(rows) for rows in features], features)
        order = _along_main_difference(scores + scores.T)
        ranked, scores = [pieces[place] for place in order], scores[np.ix_(order, order)]
        cuts = {
            cut: scores[:cut, cut:].mean() + scores[cut:, :cut].mean()
            for cut in range(1, len(ranked))
            if min(_seconds(ranked[:cut]), _seconds(ranked[cut:])) >= SHORTEST_SECOND_VOICE
        }
        if not cuts:
            return np.inf
        cut = min(cuts, key=cuts.__getitem__)
        fewer, more = sorted((ranked[:cut], ranked[cut:]), key=_seconds)
        score = matcher.scores([matcher.protect(self.combine(more))], [self.combine(fewer)])[0, 0]
        return float(score * np.sqrt(1 + self.noisy_seconds / _seconds(fewer)))


def _seconds(samples: Sequence[Sample]) -> float:
    return sum(sample.weight for sample in samples)


def _pieces(sample: Sample) -> list[Sample]:
    count = pieces_in(sample.weight)
    return [Sample(rows, sample.weight / count) for rows in np.array_split(sample.features, count)]


def _along_main_difference(likeness: Array) -> list[int]:
    """An order of the rows, by classical scaling to one dimension."""
    # A piece's score against itself is out of all proportion, so it takes its best score against another.
    itself = np.eye(len(likeness), dtype=bool)
    best = np.where(itself, likeness.min(), likeness).max(axis=1)
    centring = itself - 1 / len(likeness)
    places = np.linalg.eigh(centring @ np.where(itself, best, likeness) @ centring)[1][:, -1]
    order: list[int] = np.argsort(places).tolist()
    return order
