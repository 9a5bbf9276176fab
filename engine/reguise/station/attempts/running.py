"""An attempt: capture, count it as a failure, score, decide, and record one event."""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from reguise.engines.base import CaptureOptions, Comparison, Engine, Guidance, Purpose, Reference, Sample
from reguise.engines.catalogue import load_engine
from reguise.engines.live import Live
from reguise.errors import (
    Cancelled,
    Cause,
    Locked,
    NotAcquired,
    PinRequired,
    Spoof,
    StationError,
    UnreadableInput,
    UsageError,
)
from reguise.protection.keys import Key
from reguise.protection.scheme import Matcher
from reguise.protection.translated_rp import TranslatedRP
from reguise.station.attempts.gallery import gallery_of
from reguise.station.attempts.lockout import lockout_of
from reguise.station.attempts.policy import Attempt, Decision, Outcome, Score, decide, must_answer_prompts
from reguise.station.attempts.sources import Given, gather
from reguise.station.enrolments.templates import template_of
from reguise.station.history.activity import Action, event, save
from reguise.station.members import people
from reguise.station.members.people import Who
from reguise.station.records import PIN_ONLY, EnrolmentRecord, Factor, PersonRecord, read_settings
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Store

PIN_SCHEME, PIN_FEATURES = TranslatedRP(32, 32), np.eye(1, 32)
"""A PIN alone protects a fixed vector, so that it is kept, reissued and revoked like any other enrolment."""
_PIN_THRESHOLD = 0.99

PIN_REQUIRED = Cause("pin-required", "The {modality} enrolment of {name} needs its PIN.")
HAS_NO_PIN = Cause("has-no-pin", "The {modality} enrolment of {name} has no PIN.")
ENROLLED_AGAIN = Cause("enrolled-again", "The enrolment of {name} changed during this attempt. Try again.")


class Probe:
    """What someone presents for one enrolment. It counts as one failure, however often it is scored."""

    def __init__(self, store: Store, person: PersonRecord, enrolment: EnrolmentRecord, pin: str | None) -> None:
        self._store, self._person, self._enrolment, self._pin = store, person, enrolment, pin
        self.engine = None if enrolment.factor == PIN_ONLY else load_engine(enrolment.engine, enrolment.version)
        self.samples: Sequence[Sample] = ()
        self.spoof: Cause | None = None
        self.counted = False
        self._matcher: tuple[Key, Matcher] | None = None

    def capture(self, sources: Given) -> "Probe":
        """Raises `NotAcquired`. A PIN alone needs no capture."""
        if self.engine is None:
            return self
        terms = CaptureOptions(Purpose.VERIFY)
        if isinstance(sources, Live):
            with self._store.session() as session:
                prompts = must_answer_prompts(self._enrolment.pin, self._enrolment.prompts, read_settings(session))
                self._prepare(session, self.engine)
            terms = CaptureOptions(Purpose.VERIFY, prompts, self._unsure)
        self.samples, self.spoof = present(self._store, self.engine, sources, terms, self._count)
        return self

    def score(self, session: Session) -> Score:
        """Against the enrolment as it is now, so that a revoke holds at once."""
        return Score(self._enrolment.factor, self._enrolment.pin, self._compare(session, self.samples))

    def whole(self, session: Session) -> EnrolmentRecord:
        """The enrolment as it is now. Its template and key are read again only if its head shows another template."""
        before = self._enrolment
        now = people.active_record(session, self._person, before.factor)
        if (now.engine, now.version, now.pin) != (before.engine, before.version, before.pin):
            raise StationError(ENROLLED_AGAIN(name=self._person.name))
        if before.key is None or now.template_digest != before.template_digest:
            self._enrolment = people.active_record(session, self._person, before.factor, whole=True)
        return self._enrolment

    def matcher(self, key: Key) -> Matcher:
        """Stretching a PIN and expanding a key are slow, so they are done once."""
        if self._matcher is None or self._matcher[0] != key:
            self._matcher = key, (self.engine.scheme if self.engine else PIN_SCHEME).under(key.present(self._pin))
        return self._matcher[1]

    def _prepare(self, session: Session, engine: Engine[Any]) -> None:
        """Do the slow work before the person starts, so that the answer follows their last move at once."""
        self.matcher(template_of(self.whole(session))[1])
        gallery_of(self._store).cohort(session, engine, self._person.subject)

    def _unsure(self, samples: Sequence[Sample]) -> bool:
        with self._store.session() as session, suppress(NotAcquired):
            assert self.engine is not None
            self.engine.features(samples, Purpose.VERIFY)
            return self._compare(session, samples).unsure
        return False

    def _count(self, session: Session) -> None:
        if not self.counted:
            lockout_of(self._person.subject, self._enrolment.factor).count_failure(session)
            self.counted = True

    def _compare(self, session: Session, samples: Sequence[Sample]) -> Comparison:
        template, key = template_of(self.whole(session))
        self._count(session)
        reference, engine, with_pin = Reference(self.matcher(key), template), self.engine, self._enrolment.pin
        if engine is None:
            return Comparison(float(reference.scores([PIN_FEATURES])[0]), _PIN_THRESHOLD)
        if self.spoof:
            return Comparison(math.nan, engine.threshold(with_pin), self.spoof)
        cohort = gallery_of(self._store).cohort(session, engine, self._person.subject)
        return engine.compare(samples, reference, cohort, with_pin)


def present(
    store: Store, engine: Engine[Any], sources: Given, terms: CaptureOptions, count_failure: Callable[[Session], None]
) -> tuple[list[Sample], Cause | None]:
    """Samples that the engine can compare, or else why they were not live. Raises `NotAcquired`.

    Cancelling after a prompt to move counts as a failure, or prompts could be drawn until they suited a video.
    """
    prompted, shown = threading.Event(), sources.on_guidance if isinstance(sources, Live) else None

    def watch(guidance: Guidance) -> None:
        if guidance.turn or guidance.nod:
            prompted.set()
        if shown:
            shown(guidance)

    try:
        watched = replace(sources, on_guidance=watch) if isinstance(sources, Live) else sources
        samples = gather(store, engine, watched, terms)
    except Spoof as spoof:
        return [], spoof.cause
    except (Cancelled, KeyboardInterrupt):
        if prompted.is_set():
            with store.session() as session, suppress(Locked):
                count_failure(session)
        raise
    engine.features(samples, Purpose.VERIFY)
    return samples, None


def verify(
    store: Store, who: Who, factor: Factor, sources: Given, pin: str | None, action: Action = Action.VERIFY
) -> Attempt:
    with store.session() as session:
        person = people.find(session, who)
        enrolment = claimed(session, person, factor, pin)
    try:
        with store.session() as session:
            lockout_of(person.subject, factor).require_open(session)
        probe = Probe(store, person, enrolment, pin).capture(sources)
        with store.session() as session:
            person, score = people.again(session, person), probe.score(session)
            decision = conclude(session, action, person, [score], [factor])
        return attempt_of(person, enrolment, decision, score)
    except (NotAcquired, Locked) as error:
        return _about(cut_short(store, error, sources, action, person, factor), person, enrolment)


def cut_short(
    store: Store,
    error: NotAcquired | Locked,
    sources: Given,
    action: Action,
    person: PersonRecord | None,
    factor: Factor,
) -> Attempt:
    """Log an attempt that came to no decision. A file that cannot be read is an error, and is raised again."""
    if isinstance(error, UnreadableInput):
        raise error
    attempt = Attempt.ending_in(error)
    if isinstance(error, Locked) or isinstance(sources, Live):  # A file with nobody in it is nobody's attempt.
        with store.session() as session:
            save(session, event(action, person, factor, attempt.outcome, error.cause))
    return attempt


def claimed(session: Session, person: PersonRecord, factor: Factor, pin: str | None) -> EnrolmentRecord:
    """The head of the enrolment that an attempt is on, once the PIN is known to be given just if it is needed."""
    enrolment = people.active_record(session, person, factor)
    if enrolment.pin and pin is None:
        raise PinRequired(PIN_REQUIRED(modality=factor, name=person.name))
    if not enrolment.pin and pin is not None:
        raise UsageError(HAS_NO_PIN(modality=factor, name=person.name))
    return enrolment


def conclude(
    session: Session,
    action: Action,
    person: PersonRecord,
    scores: Sequence[Score],
    needed: Sequence[Factor],
    *more: Change,
) -> Decision:
    """Decide and record in the session that scored, so that parallel attempts are counted in turn."""
    decision = decide(scores, needed, person, people.today())
    passed = [lockout_of(person.subject, score.factor).passed() for score in scores if score.comparison.matches]
    outcome = Outcome.REJECTED if decision.cause else Outcome.ACCEPTED
    save(session, *passed, *more, event(action, person, " and ".join(needed), outcome, decision.cause or ""))
    return decision


def attempt_of(person: PersonRecord, enrolment: EnrolmentRecord, decision: Decision, score: Score) -> Attempt:
    cause = decision.cause
    attempt = Attempt(
        person.name,
        Outcome.REJECTED if cause else Outcome.ACCEPTED,
        score.value,
        None if enrolment.factor == PIN_ONLY else score.comparison.threshold,
        reason=str(cause) if cause else None,
        cause=cause.code if cause else None,
        upgradable=cause is None and people.superseded(enrolment.engine, enrolment.version),
    )
    return _about(attempt, person, enrolment)


def _about(attempt: Attempt, person: PersonRecord, enrolment: EnrolmentRecord) -> Attempt:
    engine = enrolment.engine or None
    return replace(attempt, name=person.name, engine=engine, number=person.number, person_id=person.subject.hex())
