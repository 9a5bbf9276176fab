"""Gathers a voice from a microphone: any speech, digits read to enrol, or the answer to a challenge."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from reguise.capture.microphone import listen
from reguise.capture.recordings import Recording
from reguise.engines.base import CaptureOptions, Collector, Guidance, Purpose, Sample
from reguise.errors import Cause, NotAcquired, Spoof
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.live import challenge
from reguise.voice.live.challenge import Answer
from reguise.voice.live.digits import DigitRecogniser
from reguise.voice.live.listening import Listener

WRONG_DIGITS = Cause(
    "wrong-digits", "The digits that were shown were not heard. Read them aloud in English, one by one."
)

LIVE_EVIDENCE = 1_000
"""An attempt's evidence is the product of its rounds', so a recording reaches this at most 1 time in as many."""
USABLE_EVIDENCE = 100
"""A round with less gives no sample, and so can only lower the attempt's evidence."""
KEPT_STAKE = 0.3
"""The share of the evidence that is not staked on a round, so that a stumble can be made up for."""
MOST_ROUNDS = 3

ROUND_SECONDS = 20.0
SILENT_SECONDS = 10.0
"""A round in which nobody has spoken ends after this."""
READING_SECONDS = 4.0
"""A person may be silent for this long, before or among the digits."""
FINISHED_SECONDS = 1.2
"""The pause that ends a reading that is about as long as the prompt."""
_LAG_SECONDS = 10.0
"""Rounds are timed by the sound itself, which a busy machine takes in late."""


def voice_collector(engine: VoiceEngine, terms: CaptureOptions) -> Collector[Recording]:
    if not terms.challenge:
        return AnySpeech(engine, terms)
    return DigitEnrolment(engine) if terms.purpose is Purpose.ENROLL else DigitChallenge(engine, terms)


def microphone_test(name: str, cancel: threading.Event) -> Generator[Guidance, None, None]:
    """The level, a hint and the speech heard so far, until it is closed or cancelled."""
    listener, earlier = Listener(), 0.0
    with closing(listen(name, cancel)) as blocks:
        for block in blocks:
            listener.hear(block)
            yield Guidance(listener.hint, 0, level=listener.level, speech_seconds=earlier + listener.speech_seconds)
            if listener.seconds > ROUND_SECONDS:
                listener, earlier = Listener(), earlier + listener.speech_seconds


class AnySpeech:
    """It proves nothing about liveness."""

    def __init__(self, engine: VoiceEngine, terms: CaptureOptions) -> None:
        self._engine, self._terms = engine, terms
        self._wanted = engine.needs(terms.purpose).live
        self._listener = Listener()
        self._samples: list[Sample] = []
        self.patience = 5 + 3 * self._wanted

    def feed(self, piece: Recording, at: float) -> Guidance:
        listener = self._listener
        listener.hear(piece)
        progress = min(1.0, listener.speech_seconds / self._wanted)
        if progress == 1 and self._wants_more():
            self._listener, self.patience, progress = Listener(), at + 5 + 3 * self._wanted, 0
        return Guidance(listener.hint, progress, level=listener.level, speech_seconds=listener.speech_seconds)

    def samples(self) -> list[Sample]:
        try:
            return [*self._samples, _sample(self._engine, self._listener.recording(), self._terms.purpose)]
        except NotAcquired:
            if not self._samples:
                raise
            return self._samples

    def _wants_more(self) -> bool:
        if self._terms.purpose is Purpose.ENROLL or len(self._samples) + 1 >= MOST_ROUNDS:
            return False
        try:
            samples = [*self._samples, _sample(self._engine, self._listener.recording(), Purpose.VERIFY)]
        except NotAcquired:
            return False
        if unsure := self._terms.is_near_miss(samples):
            self._samples = samples
        return unsure


class Round:
    """One prompt, and the sound from the moment that it was drawn."""

    def __init__(self, prompt: str, preface: str = "") -> None:
        self.answer, self.listener = Answer(prompt), Listener(quiet_seconds=READING_SECONDS)
        self._preface, self._recogniser = preface, DigitRecogniser()
        self._last_word_at = 0.0

    def hear(self, block: Recording) -> None:
        self.listener.hear(block)
        for word in self._recogniser.hear(block):
            self.answer.add(word)
            self._last_word_at = word.end

    @property
    def silent(self) -> bool:
        return not self.listener.speech_seconds

    @property
    def over(self) -> bool:
        best, heard, seconds = self.answer.best, self.answer.digits_heard, self.listener.seconds
        if best.complete and best.evidence >= LIVE_EVIDENCE:
            return True
        if self.silent:
            return seconds > SILENT_SECONDS
        # Someone who stops one digit short may only be looking at the screen.
        finished = heard > challenge.LENGTH - 0.5 and best.evidence >= USABLE_EVIDENCE
        pause = (
            FINISHED_SECONDS if finished else READING_SECONDS / 2 if heard > challenge.LENGTH - 1.5 else READING_SECONDS
        )
        stopped = self.listener.speech_seconds > 1 and seconds - max(self._last_word_at, self.listener.spoke_at) > pause
        return stopped or heard > 3 * challenge.LENGTH or seconds > ROUND_SECONDS

    def guidance(self, progress: float, speech_seconds: float) -> Guidance:
        prompt, advice, level = self.answer.prompt, self.listener.hint or self._preface, self.listener.level
        hint = f"{advice} Say these digits: {' '.join(prompt)}".lstrip()
        return Guidance(hint, progress, digits=prompt, advice=advice, level=level, speech_seconds=speech_seconds)


class DigitEnrolment:
    """Reading digits makes the enrolment sound like the attempts. Any speech counts, misread or not."""

    def __init__(self, engine: VoiceEngine) -> None:
        self._engine, self._wanted = engine, engine.needs(Purpose.ENROLL).live
        self._prompts = challenge.enrolment_prompts()
        self._round, self._listener = Round(next(self._prompts)), Listener()
        self.patience = _LAG_SECONDS + 6 * self._wanted

    def feed(self, piece: Recording, at: float) -> Guidance:
        self._round.hear(piece)
        self._listener.hear(piece)
        speech, over = self._listener.speech_seconds, self._round.over
        # It waits for the end of the string, but not for long.
        if (over and speech >= self._wanted) or speech >= self._wanted + READING_SECONDS:
            return Guidance("", 1, speech_seconds=speech)
        if over and not self._round.silent:
            self._round = Round(next(self._prompts))
        return self._round.guidance(min(0.95, speech / self._wanted), speech)

    def samples(self) -> list[Sample]:
        return [_sample(self._engine, self._listener.recording(), Purpose.ENROLL)]


class DigitChallenge:
    """Only the words that gave evidence are described, so the voice that is matched is the one that answered."""

    def __init__(self, engine: VoiceEngine, terms: CaptureOptions) -> None:
        self._engine, self._unsure = engine, terms.is_near_miss
        self._round: Round | None = Round(challenge.draw_prompt())
        self._rounds = 0
        self._evidence = 1.0
        self._samples: list[Sample] = []
        self._failure: NotAcquired | Spoof | None = None
        self.patience = ROUND_SECONDS + _LAG_SECONDS

    def feed(self, piece: Recording, at: float) -> Guidance:
        if current := self._round:
            current.hear(piece)
            if current.over:
                self._close(current)
                self._round = self._next_after(current)
                self.patience = at + ROUND_SECONDS + _LAG_SECONDS
        speech = sum(sample.weight for sample in self._samples)
        if not (current := self._round):
            return Guidance("", 1, speech_seconds=speech)
        progress = min(0.95, current.answer.digits_heard / challenge.LENGTH)
        return current.guidance(progress, speech + current.listener.speech_seconds)

    def samples(self) -> list[Sample]:
        if self._round:
            self._close(self._round)
            self._round = None
        if self._evidence < LIVE_EVIDENCE:
            raise self._failure or Spoof(WRONG_DIGITS)
        return self._samples

    def _close(self, ended: Round) -> None:
        """Once the attempt is shown to be live it stays so: later rounds only add speech."""
        best, self._rounds = ended.answer.best, self._rounds + 1
        gain, before = KEPT_STAKE + (1 - KEPT_STAKE) * best.evidence, len(self._samples)
        if best.evidence >= USABLE_EVIDENCE:
            spoken = ended.listener.only([(word.start, word.end) for word in best.words])
            try:
                self._samples.append(self._engine.sample(spoken, Purpose.VERIFY))
                self._failure = None
            except NotAcquired as refusal:
                self._failure = refusal
        elif not ended.silent:
            self._failure = Spoof(WRONG_DIGITS)
        elif self._rounds == 1:
            self._failure = NotAcquired(ended.listener.silence)
        usable = len(self._samples) > before
        if self._evidence < LIVE_EVIDENCE:
            self._evidence *= gain if usable else min(gain, 1)

    def _next_after(self, ended: Round) -> Round | None:
        if ended.silent or self._rounds >= MOST_ROUNDS:
            return None
        if self._evidence >= LIVE_EVIDENCE:
            short = sum(sample.weight for sample in self._samples) < self._engine.needs(Purpose.VERIFY).least
            return Round(challenge.draw_prompt(), "A few more.") if short or self._unsure(self._samples) else None
        refused = isinstance(self._failure, NotAcquired)
        return Round(challenge.draw_prompt(), str(self._failure) if refused else "That was not clear.")


def _sample(engine: VoiceEngine, recording: Recording, purpose: Purpose) -> Sample:
    return replace(engine.sample(recording, purpose), media=recording if purpose is Purpose.ENROLL else None)
