"""Gathers a voice from a microphone: the answer to a challenge, or any speech from someone who is excused."""

import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from reguise.capture.microphone import listen
from reguise.capture.recordings import Recording
from reguise.engines.base import CaptureOptions, Collector, Guidance, Purpose, Sample
from reguise.errors import Cause, NotAcquired, Spoof
from reguise.voice.engines.agreement import total_seconds
from reguise.voice.engines.base import VoiceEngine, prompted
from reguise.voice.live import challenge
from reguise.voice.live.challenge import Answer
from reguise.voice.live.digits import DigitRecogniser
from reguise.voice.live.listening import Listener
from reguise.voice.talkers import RIVAL_TALKER

WRONG_DIGITS = Cause(
    "wrong-digits", "The digits that were shown were not heard. Read them aloud in English, one by one."
)
SAY_DIGITS = "Say these digits: {digits}"
ONE_BY_ONE = "That was not clear. Say each digit by itself, one by one."
A_FEW_MORE = "A few more."

LIVE_EVIDENCE = 1_000
"""An attempt's evidence is the product of its rounds', so a recording reaches this at most 1 time in as many."""
USABLE_EVIDENCE = 100
"""A round with less gives no sample, and so can only lower the attempt's evidence."""
USABLE_TO_ENROLL = 20
"""An enrolment asks less of each round, since it has more of them."""
KEPT_STAKE = 0.3
"""The share of the evidence that is not staked on a round, so that a stumble can be made up for."""
MOST_ROUNDS = 3
"""The prompts that an attempt may take."""
MOST_STUMBLES = 4
"""The rounds that give no sample, after which an enrolment gives up."""

ROUND_SECONDS = 20.0
SILENT_SECONDS = 10.0
"""A round in which nobody has spoken ends after this."""
READING_SECONDS = 4.0
"""A person may be silent for this long, before or among the digits."""
FINISHED_SECONDS = 1.2
"""The pause that ends a reading that is about as long as the prompt."""
RIVAL_SECONDS = 0.7
"""An enrolment listens for this long after each answer, to hear whether anyone else is speaking."""
_USUAL_ANSWER_SECONDS = 3.0
_LAG_SECONDS = 10.0
"""Rounds are timed by the sound itself, which a busy machine takes in late."""


def voice_collector(engine: VoiceEngine, options: CaptureOptions) -> Collector[Recording]:
    return DigitChallenge(engine, options) if options.challenge else AnySpeech(engine, options)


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
    """Gathers whatever is said, for someone who is excused the prompts. It proves nothing about liveness."""

    def __init__(self, engine: VoiceEngine, options: CaptureOptions) -> None:
        self._engine, self._options = engine, options
        self._wanted = engine.needs(options.purpose).live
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
            return self._with_this_round()
        except NotAcquired:
            if not self._samples:
                raise
            return self._samples

    def _with_this_round(self) -> list[Sample]:
        latest = _sample_with_media(self._engine, self._listener.without_long_pauses(), self._options.purpose)
        return [*self._samples, latest]

    def _wants_more(self) -> bool:
        if self._options.purpose is Purpose.ENROLL or len(self._samples) + 1 >= MOST_ROUNDS:
            return False
        try:
            samples = self._with_this_round()
        except NotAcquired:
            return False
        if near_miss := self._options.is_near_miss(samples):
            self._samples = samples
        return near_miss


class Round:
    """One prompt, and the sound from the moment that it was drawn."""

    def __init__(self, prompt: str, preface: str = "", pause_after: float = 0.0) -> None:
        """It goes on for `pause_after` seconds after a whole answer."""
        self.answer, self.listener = Answer(prompt), Listener(quiet_seconds=READING_SECONDS)
        self._preface, self._pause_after, self._recogniser = preface, pause_after, DigitRecogniser()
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
            return seconds >= best.words[-1].end + self._pause_after
        if self.silent:
            return seconds > SILENT_SECONDS
        pause = seconds - max(self._last_word_at, self.listener.spoke_at)
        stopped = self.listener.speech_seconds > 1 and pause > self._final_pause()
        return stopped or heard > 3 * challenge.LENGTH or seconds > ROUND_SECONDS

    def _final_pause(self) -> float:
        """The silence that ends the round. Someone who stops one digit short may only be looking at the screen."""
        unread = challenge.LENGTH - self.answer.digits_heard
        if unread < 0.5 and self.answer.best.evidence >= USABLE_EVIDENCE:
            return FINISHED_SECONDS
        return READING_SECONDS / 2 if unread < 1.5 else READING_SECONDS

    def guidance(self, progress: float, speech_seconds: float) -> Guidance:
        prompt, advice, level = self.answer.prompt, self.listener.hint or self._preface, self.listener.level
        hint = f"{advice} {SAY_DIGITS.format(digits=' '.join(prompt))}".lstrip()
        return Guidance(hint, progress, digits=prompt, advice=advice, level=level, speech_seconds=speech_seconds)


class DigitChallenge:
    """Only the words that gave evidence are described, so the voice that counts is the one that answered."""

    def __init__(self, engine: VoiceEngine, options: CaptureOptions) -> None:
        self._engine, self._options = engine, options
        self._enrolling, self._needs = options.purpose is Purpose.ENROLL, engine.needs(options.purpose)
        self._round: Round | None = self._new_round("")
        self._rounds = self._stumbles = 0
        self._evidence = 1.0
        self._samples: list[Sample] = []
        self._failure: NotAcquired | Spoof | None = None
        self.patience = ROUND_SECONDS + _LAG_SECONDS

    def feed(self, piece: Recording, at: float) -> Guidance:
        if current := self._round:
            current.hear(piece)
            if current.over:
                self._close(current)
                self._round = self._new_round(self._preface()) if self._goes_on(current) else None
                self.patience = at + ROUND_SECONDS + _LAG_SECONDS
        speech = total_seconds(self._samples)
        if not (current := self._round):
            return Guidance("", 1, speech_seconds=speech)
        progress = min(1.0, current.answer.digits_heard / challenge.LENGTH)
        if self._enrolling:
            progress = (speech + progress * _USUAL_ANSWER_SECONDS) / (self._needs.live + _USUAL_ANSWER_SECONDS)
        return current.guidance(min(0.95, progress), speech + current.listener.speech_seconds)

    def samples(self) -> list[Sample]:
        if self._round:
            self._close(self._round)
            self._round = None
        if self._evidence < LIVE_EVIDENCE or (self._enrolling and total_seconds(self._samples) < self._needs.live):
            failure = self._failure or Spoof(WRONG_DIGITS)
            raise NotAcquired(failure.cause) if self._enrolling else failure
        return self._samples

    def _new_round(self, preface: str) -> Round:
        return Round(challenge.draw_prompt(), preface, RIVAL_SECONDS if self._enrolling else 0)

    def _close(self, ended: Round) -> None:
        """Once the capture is shown to be live it stays so: later rounds only add speech."""
        self._rounds += 1
        gain = KEPT_STAKE + (1 - KEPT_STAKE) * ended.answer.best.evidence
        try:
            self._samples.append(self._sample_of(ended))
            self._failure = None
        except (NotAcquired, Spoof) as failure:
            gain, self._stumbles = min(gain, 1), self._stumbles + 1
            # Falling silent does not take back a wrong answer.
            if self._rounds == 1 or self._enrolling or not ended.silent:
                self._failure = failure
        if self._evidence < LIVE_EVIDENCE:
            self._evidence *= gain

    def _sample_of(self, ended: Round) -> Sample:
        reading = ended.answer.best
        if reading.evidence < (USABLE_TO_ENROLL if self._enrolling else USABLE_EVIDENCE):
            raise NotAcquired(ended.listener.silence) if ended.silent else Spoof(WRONG_DIGITS)
        if self._enrolling and ended.listener.hears_rival(reading.words):
            self._samples.clear()  # They may have been speaking in earlier rounds too.
            raise NotAcquired(RIVAL_TALKER)
        return prompted(_sample_with_media(self._engine, ended.listener.only(reading.words), self._options.purpose))

    def _goes_on(self, ended: Round) -> bool:
        speech = total_seconds(self._samples)
        if self._enrolling:
            enough = speech >= self._needs.live and self._evidence >= LIVE_EVIDENCE
            return not enough and self._stumbles < MOST_STUMBLES
        if ended.silent or self._rounds >= MOST_ROUNDS:
            return False
        return self._evidence < LIVE_EVIDENCE or speech < self._needs.least or self._options.is_near_miss(self._samples)

    def _preface(self) -> str:
        if isinstance(self._failure, Spoof):
            return ONE_BY_ONE
        return str(self._failure) if self._failure else A_FEW_MORE


def _sample_with_media(engine: VoiceEngine, recording: Recording, purpose: Purpose) -> Sample:
    return replace(engine.sample(recording, purpose), media=recording)
