"""Admission at an unattended machine, giving nothing away.

A name that cannot be admitted gets the prompts of a real person, always the same one, and then a real capture,
a count of failures of its own and the same refusal.
"""

import hashlib
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reguise.engines.base import CaptureOptions, Facts, Purpose
from reguise.engines.catalogue import ENGINES, default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.engines.live import Live
from reguise.errors import Cancelled, Cause, Locked, NotAcquired, ReguiseError, UsageError
from reguise.settings import Settings
from reguise.station.attempts import identifying
from reguise.station.attempts.claims import Candidate, Claim, OpenEnrolment, Probe, Step, claimed
from reguise.station.attempts.gallery import gallery_of
from reguise.station.attempts.lockout import Lockout, lockout_of
from reguise.station.attempts.policy import Attempt, Outcome, must_answer_prompts, obstacle, ways_in
from reguise.station.attempts.running import Decision, LiveFor, run
from reguise.station.enrolments import changing
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import check_pin, cleaned, unaccented
from reguise.station.kiosk.visit import Visit
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.records import LOCAL_PREFIX, PIN_ONLY, Factor, PersonRecord, read_settings
from reguise.station.upkeep import operator
from reguise.storage.session import Session
from reguise.storage.store import Store

REFUSAL_SECONDS = 0.4
"""A refusal comes no sooner than this after the capture, so that its timing does not tell its cause."""
MOST_DECOY_COUNTS = 10_000
STAND_INS_TRIED = 32

NOT_RECOGNISED = Cause("not-recognised", "Not recognised.")
NAME_NOT_KNOWN = Cause("name-not-known", "The name or number that was given fits nobody, or more than one person.")
CHANGED_MEANWHILE = Cause("changed-meanwhile", "The enrolment or the rules changed during the attempt.")

Pins = Mapping[Factor, str]


@dataclass(frozen=True)
class KioskStep:
    modality: Factor
    needs_pin: bool
    engine: str = field(repr=False)
    version: int = field(repr=False)
    prompts: bool = field(default=True, repr=False)
    facts: Facts = field(default_factory=dict, repr=False, compare=False)


Steps = tuple[KioskStep, ...]


@dataclass(frozen=True)
class KioskPlan:
    """What to ask of a visitor. Show the steps, and nothing else."""

    typed: str
    ways: tuple[Steps, ...]
    """Each would admit them. The first is the one to take."""
    person: PersonRecord | None = field(repr=False)
    """Whom the name fits, if anybody."""
    real: bool = field(repr=False)
    """Whether the steps are that person's own, and not a stand-in's."""
    action: Action = Action.KIOSK

    @property
    def steps(self) -> Steps:
        return self.ways[0]

    def without(self, modality: Modality) -> "KioskPlan | None":
        """Another way in, for when the camera or the microphone fails. None if every way needs it."""
        ways = tuple(way for way in self.ways if all(step.modality != modality for step in way))
        return replace(self, ways=ways) if ways else None

    def lockouts(self) -> list[Lockout]:
        if self.person and self.real:
            return [lockout_of(self.person.subject, step.modality) for step in self.steps]
        subject = _decoy_subject(self.typed, self.person)
        return [Lockout(f"{LOCAL_PREFIX}decoy-{step.modality}", subject) for step in self.steps]


class Kiosk:
    def __init__(self, store: Store) -> None:
        self._store = store

    def warm_up(self) -> None:
        """Load what people here are admitted on, so that the first visitor does not wait."""
        with self._store.session() as session:
            settings, everyone = read_settings(session), people.everyone(session)
        listings = {e.listing for person in everyone for way in ways_in(person, settings) for e in way}
        for listing in filter(None, listings):
            engine = load_engine(listing.name, listing.version)
            engine.collector(CaptureOptions(Purpose.VERIFY))
            with self._store.session() as session:
                gallery_of(self._store).cohort(session, engine, b"")
        if settings.walks_up:
            gallery_of(self._store).faces(self._store)

    def walk_up(self, live: Live) -> Attempt:
        """Find who it is by their face. Unless that proves who they are, a refusal has no cause of its own."""
        with self._store.session() as session:
            allowed = read_settings(session).walks_up
        found = identifying.identify(self._store, live, Action.KIOSK) if allowed else _refusal("", NOT_RECOGNISED)
        if found.outcome is Outcome.REJECTED and not found.person_id:
            return _refusal("", NOT_RECOGNISED)
        return replace(found, score=None, threshold=None, engine=None)

    def plan(self, typed: str) -> KioskPlan:
        """`typed` is a name, a number or an id. Raises `Locked` if it must wait."""
        return self._open_plan(cleaned(typed), Action.KIOSK)

    def plan_to_resume(self, visit: Visit) -> KioskPlan:
        """Only the member whose visit it is can pass this plan."""
        assert visit.admitted.person_id, "Only the operator can resume a guest's visit."
        return self._open_plan(visit.admitted.person_id, Action.RESUME)

    def attempt(self, plan: KioskPlan, pins: Pins, live: LiveFor, new_pins: Pins | None = None) -> Attempt:
        """Capture every step and only then compare. No score is given. If it is accepted, `new_pins` are stored."""
        new_pins = {factor: check_pin(pin) for factor, pin in (new_pins or {}).items()}
        claim = _Named(plan, pins)

        def store_new_pins(session: Session, decision: Decision) -> None:
            assert decision.person
            for finding in decision.findings:
                if new_pin := new_pins.get(finding.enrolment.record.factor):
                    changing.store_new_pin(session, decision.person, finding, new_pin)

        try:
            decision = run(self._store, claim, live, store_new_pins)
        except (NotAcquired, Locked) as error:
            claim.hide_timing()
            return Attempt.ending_in(error, plan.typed)
        except ReguiseError as error:
            if not isinstance(error, Cancelled):
                with self._store.session() as session:
                    _log(session, plan, "error", error.cause)
            raise
        if decision.person and not decision.cause:
            return _admitted(decision.person, plan.steps)
        claim.hide_timing()
        return _refusal(plan.typed, decision.cause if decision.cause and decision.proved else NOT_RECOGNISED)

    def upgrade(self, admitted: Attempt, factors: Collection[Factor], pins: Pins, live: LiveFor) -> None:
        """Move the enrolments that someone was just admitted on to their engines' newest versions."""
        with self._store.session() as session:
            person = people.view(session, people.find(session, admitted.person_id or ""))
        for enrolment in person.enrolments:
            if enrolment.upgradable and enrolment.modality in factors:
                modality = Modality(enrolment.modality)
                changing.upgrade(self._store, person, modality, live(modality), pins.get(modality))

    def let_in(self, typed: str, operator_passphrase: str) -> Attempt:
        """Admit someone on the operator's word. Raises `Rejected` or `Locked` for a wrong passphrase."""
        name = cleaned(typed)
        operator.require_passphrase(self._store, operator_passphrase, "To let someone in at the kiosk.")
        with self._store.session() as session:
            person = _person(session, name)
            told = "Let in by the operator."
            save(session, event(Action.KIOSK, person, "", Outcome.ACCEPTED, told, name="" if person else name))
        return _admitted(person) if person else Attempt(name, Outcome.ACCEPTED)

    def let_back(self, visit: Visit, operator_passphrase: str) -> None:
        """Resume a locked visit on the operator's word. Raises as `let_in` does."""
        operator.require_passphrase(self._store, operator_passphrase, "To resume a visit.")
        visit.log_resume("Resumed by the operator.")

    def visit(self, admitted: Attempt) -> Visit | None:
        """The visit to run for someone who was admitted. None at a check-in desk, which has no command."""
        assert admitted.accepted
        with self._store.session() as session:
            settings = read_settings(session)
        return Visit(self._store, admitted, settings) if settings.kiosk_command else None

    def _open_plan(self, typed: str, action: Action) -> KioskPlan:
        with self._store.session() as session:
            plan = replace(_plan(session, typed), action=action)
            try:
                for lockout in plan.lockouts():
                    lockout.require_open(session)
            except Locked as lock:
                _log(session, plan, Outcome.LOCKED, lock.cause)
                raise
        return plan


class _Named(Claim):
    """A name that was given at the kiosk. If it cannot be admitted, the same work is done, and nothing is compared."""

    def __init__(self, plan: KioskPlan, pins: Pins) -> None:
        self.action, self.person, self.lockouts = plan.action, plan.person, plan.lockouts()
        self.factors, self._plan, self._pins = [step.modality for step in plan.steps], plan, pins
        self._captured_at = -REFUSAL_SECONDS

    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]:
        self._steps = [self._step(store, session, step) for step in self._plan.steps]
        return self._steps

    def search(self, store: Store, probes: Sequence[Probe]) -> Sequence[Probe]:
        self._captured_at = time.monotonic()
        return probes

    def candidate(self, store: Store, session: Session, probes: Sequence[Probe]) -> Candidate | Cause:
        """The person may have been revoked, or the rules tightened, while they stood at the camera."""
        plan, now = self._plan, _plan(session, self._plan.typed)
        enrolments = [step.enrolment for step in self._steps if step.enrolment]
        same = now.person and plan.person and now.person.subject == plan.person.subject and plan.steps in now.ways
        if now.person and now.real and same and len(enrolments) == len(probes):
            current = [enrolment.again(session, now.person) for enrolment in enrolments]
            return Candidate(now.person, list(zip(current, probes, strict=True)))
        for lockout in () if plan.real else self.lockouts:
            session.keep_newest(lockout.kind, MOST_DECOY_COUNTS)
        why = obstacle(people.view(session, now.person), read_settings(session)) if now.person else NAME_NOT_KNOWN
        return why or CHANGED_MEANWHILE

    def hide_timing(self) -> None:
        time.sleep(max(0.0, self._captured_at + REFUSAL_SECONDS - time.monotonic()))

    def _step(self, store: Store, session: Session, step: KioskStep) -> Step:
        plan, enrolment = self._plan, None
        pin = self._pins.get(step.modality, "") if step.needs_pin else None
        with suppress(UsageError):
            if plan.person and plan.real:
                claimed(session, plan.person, step.modality, pin)
                enrolment = OpenEnrolment.read(store, session, plan.person, step.modality, pin)
        engine = None if step.modality == PIN_ONLY else load_engine(step.engine, step.version)
        return Step(enrolment.engine if enrolment else engine, step.prompts, enrolment, pin, step.facts)


def _admitted(person: PersonRecord, steps: Steps = ()) -> Attempt:
    older = any(people.superseded(step.engine, step.version) for step in steps)
    return Attempt(
        person.name, Outcome.ACCEPTED, number=person.number, person_id=person.subject.hex(), upgradable=older
    )


def _refusal(typed: str, cause: Cause) -> Attempt:
    return Attempt(typed, Outcome.REJECTED, reason=str(cause), cause=cause.code)


def _person(session: Session, typed: str) -> PersonRecord | None:
    """A name that fits several people is like one that fits nobody."""
    with suppress(UsageError):
        return people.find(session, typed, loosely=True)
    return None


def _decoy_subject(typed: str, person: PersonRecord | None) -> bytes:
    return person.subject if person else hashlib.sha256(unaccented(typed).encode()).digest()


def _plan(session: Session, typed: str) -> KioskPlan:
    settings, person = read_settings(session), _person(session, typed)
    stand_ins = session.neighbours(PersonRecord.KIND, _decoy_subject(typed, person), STAND_INS_TRIED)
    for candidate in filter(None, (person, *map(PersonRecord.of, stand_ins))):
        if ways := tuple(_ways(people.view(session, candidate), settings)):
            return KioskPlan(typed, ways, person, real=candidate is person)
    engines = [ENGINES[default_engine(m)] for m in (Modality if settings.kiosk_require_both else [Modality.FACE])]
    with_pin = settings.kiosk_require_pin or engines[0].needs_pin
    steps = tuple(KioskStep(e.modality, with_pin and e is engines[0], e.name, e.version) for e in engines)
    return KioskPlan(typed, (steps,), person, real=False)


def _ways(person: Person, settings: Settings) -> Iterator[Steps]:
    for way in ways_in(person, settings):
        yield tuple(
            KioskStep(e.modality, e.pin, e.engine, e.version, must_answer_prompts(e.pin, e.prompts, settings), e.facts)
            for e in way
        )


def _log(session: Session, plan: KioskPlan, outcome: str, cause: Cause) -> None:
    """What was typed for an unknown name stays out of the log: it may be a PIN in the wrong box."""
    save(session, event(plan.action, plan.person, " and ".join(step.modality for step in plan.steps), outcome, cause))
