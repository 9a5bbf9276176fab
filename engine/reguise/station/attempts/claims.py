"""What an attempt is about: who is claimed, what they must present, and the enrolments that it is held against."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reguise.engines.base import Engine, Facts, Purpose, Reference, Sample
from reguise.engines.catalogue import load_engine
from reguise.engines.learning import Learner
from reguise.engines.rule import Evidence, Rule, Verdict, judge
from reguise.errors import Cause, PinRequired, StationError, UsageError
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.scheme import Scheme
from reguise.protection.translated_rp import TranslatedRP
from reguise.station.attempts.lockout import Lockout, lockout_of
from reguise.station.attempts.policy import NO_MATCH, must_answer_prompts
from reguise.station.attempts.sources import Given
from reguise.station.enrolments.templates import learned_of, template_of
from reguise.station.history.activity import Action
from reguise.station.members import people
from reguise.station.records import PIN_ONLY, EnrolmentRecord, Factor, PersonRecord, read_settings
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Store

PIN_FEATURES = np.eye(1, 32)
"""A PIN alone protects a fixed vector, so that it is kept, reissued and revoked like any other enrolment."""
_PIN_SCHEME, _PIN_RULE = TranslatedRP(32, 32), Rule(0.99, 0.99)

PIN_REQUIRED = Cause("pin-required", "The {modality} enrolment of {name} needs its PIN.")
HAS_NO_PIN = Cause("has-no-pin", "The {modality} enrolment of {name} has no PIN.")
ENROLLED_AGAIN = Cause("enrolled-again", "The enrolment of {name} changed during this attempt. Try again.")


def scheme_of(engine: Engine | None) -> Scheme:
    """A PIN alone has no engine."""
    return engine.scheme if engine else _PIN_SCHEME


@dataclass(frozen=True)
class Probe:
    """What was presented for one step. A PIN alone, and a capture that was not live, have no samples."""

    sources: Given = ()
    samples: Sequence[Sample] = ()
    spoof: Cause | None = None
    prompted: bool = False
    """Whether it was live, and answered prompts."""
    hindrance: Cause | None = None


@dataclass(frozen=True)
class Finding:
    """How a probe compared with one enrolment."""

    enrolment: "OpenEnrolment"
    probe: Probe
    evidence: Evidence
    verdict: Verdict

    @property
    def cause(self) -> Cause | None:
        """None if it matches."""
        record, objection = self.enrolment.record, self.evidence.objection
        if self.verdict.accepted:
            return None
        if isinstance(objection, Cause) and (self.verdict.objected or self.probe.spoof):
            return objection
        what = "PIN" if record.factor == PIN_ONLY else f"{record.factor} or the PIN" if record.pin else record.factor
        return NO_MATCH(what=what)


@dataclass(frozen=True)
class OpenEnrolment:
    """An enrolment that was read whole, with the PIN that was given for it. Judging a probe needs nothing else."""

    record: EnrolmentRecord
    pin: str | None = field(default=None, repr=False)

    @classmethod
    def read(cls, session: Session, person: PersonRecord, factor: Factor, pin: str | None) -> "OpenEnrolment":
        return cls(people.active_record(session, person, factor, whole=True), pin)

    def again(self, session: Session, person: PersonRecord) -> "OpenEnrolment":
        """As it is now, so that a revoke holds at once. The key is read again only if the template has changed."""
        before = self.record
        now = people.active_record(session, person, before.factor)
        if (now.engine, now.version, now.pin) != (before.engine, before.version, before.pin):
            raise StationError(ENROLLED_AGAIN(name=person.name))
        if now == replace(before, template=None, key=None):
            return self
        return replace(self, record=people.active_record(session, person, before.factor, whole=True))

    @property
    def engine(self) -> Engine | None:
        return engine_of(self.record)

    @cached_property
    def key(self) -> PresentedKey:
        """Slow the first time, if there is a PIN to stretch."""
        return template_of(self.record)[1].derive(self.pin)

    @cached_property
    def first(self) -> Reference:
        """As it was enrolled."""
        matcher = scheme_of(self.engine).under(self.key)
        return Reference(matcher, template_of(self.record)[0], self.record.facts)

    @property
    def opens(self) -> bool:
        """Whether the PIN is the right one."""
        return self.first.matcher.opens(self.first.template)

    @cached_property
    def reference(self) -> Reference:
        """With what it has learned."""
        return self.learner.reference if self.engine else self.first

    @property
    def learner(self) -> Learner:
        assert self.engine
        return Learner(self.engine, self.first, learned_of(self.record), self.record.learned)

    def judged(self, probe: Probe, *, vouched: bool = False, among: int = 1) -> Finding:
        engine = self.engine
        if engine is None:
            rule, evidence = _PIN_RULE, Evidence(float(self.reference.scores([PIN_FEATURES])[0]))
        elif probe.spoof:
            rule, evidence = engine.rule, Evidence(math.nan, engine.rule.usual, probe.spoof)
        else:
            rule, evidence = engine.rule, engine.measure(probe.samples, self.reference)
        return Finding(
            self, probe, evidence, judge(rule, evidence, with_pin=self.record.pin, vouched=vouched, among=among)
        )


def engine_of(record: EnrolmentRecord) -> Engine | None:
    return None if record.factor == PIN_ONLY else load_engine(record.engine, record.version)


@dataclass(frozen=True)
class Step:
    """One thing to present."""

    engine: Engine | None
    """What gathers the samples. None for a PIN alone."""
    prompts: bool = True
    enrolment: OpenEnrolment | None = None
    """None for a search, and for a name that cannot be admitted."""
    pin: str | None = field(default=None, repr=False)
    facts: Facts = field(default_factory=dict)
    purpose: Purpose = Purpose.VERIFY

    def prepare(self) -> None:
        """The slow work with the key. It takes as long without an enrolment, so as to tell nothing."""
        if self.enrolment:
            _ = self.enrolment.reference
        else:
            scheme_of(self.engine).under(Key.generate().derive(self.pin))


@dataclass(frozen=True)
class Candidate:
    """Whom the probes are to be judged against, as the store has them now."""

    person: PersonRecord
    pairs: Sequence[tuple[OpenEnrolment, Probe]]
    """All must match."""
    among: int = 1


@dataclass(frozen=True)
class Conclusion:
    """What is to be told and saved of an attempt that proved who someone is."""

    person: PersonRecord
    cause: Cause | None
    """Why they are refused all the same."""
    changes: Sequence[Change]
    """Its event."""


Conclude = Callable[[Session, Conclusion], Conclusion]


class Claim(ABC):
    """A member, anyone, or a name at the kiosk. `running.run` calls these methods in the order in which they stand."""

    action: Action
    person: PersonRecord | None
    """Whom the attempt is logged against if it proves nothing."""
    factors: Sequence[Factor]
    lockouts: Sequence[Lockout]
    """Where failures are counted: one for each factor."""
    may_be_vouched = False
    """Whether an attempt that was accepted a moment ago lowers the threshold."""
    conclude: Conclude | None = None
    """The last word, as where a desk turns an admission into a departure."""

    @abstractmethod
    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]: ...

    def search(self, store: Store, probes: Sequence[Probe]) -> Sequence[Probe]:
        """Any slow work on the probes, which is done while the store is free."""
        return probes

    @abstractmethod
    def candidate(self, store: Store, session: Session, probes: Sequence[Probe]) -> Candidate | Cause:
        """A cause refuses the attempt with nothing compared."""


class Member(Claim):
    """One enrolment of someone who was named."""

    def __init__(self, session: Session, person: PersonRecord, factor: Factor, pin: str | None, action: Action) -> None:
        self.person: PersonRecord = person
        self.action, self.factors, self.lockouts = action, [factor], [lockout_of(person.subject, factor)]
        self.head, self._pin = claimed(session, person, factor, pin), pin

    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]:
        self._enrolment = OpenEnrolment.read(session, self.person, self.head.factor, self._pin)
        prompts = live and must_answer_prompts(self.head.pin, self.head.prompts, read_settings(session))
        return [Step(self._enrolment.engine, prompts, self._enrolment, facts=self.head.facts)]

    def candidate(self, store: Store, session: Session, probes: Sequence[Probe]) -> Candidate:
        person = people.again(session, self.person)
        return Candidate(person, [(self._enrolment.again(session, person), probes[0])])


def claimed(session: Session, person: PersonRecord, factor: Factor, pin: str | None) -> EnrolmentRecord:
    """The head of the enrolment that an attempt is on. Raises if a PIN is missing, or is given in vain."""
    enrolment = people.active_record(session, person, factor)
    if enrolment.pin and pin is None:
        raise PinRequired(PIN_REQUIRED(modality=factor, name=person.name))
    if not enrolment.pin and pin is not None:
        raise UsageError(HAS_NO_PIN(modality=factor, name=person.name))
    return enrolment
