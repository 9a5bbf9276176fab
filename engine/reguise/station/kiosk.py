"""Admission at an unattended machine, giving nothing away.

A name that cannot be admitted gets the prompts of a real person, always the same one, and then a real capture,
a count of failures of its own and the same refusal.
"""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from reguise.engines.base import Purpose, Terms
from reguise.engines.catalogue import ENGINES, default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.engines.live import Live
from reguise.errors import Cancelled, Cause, Locked, NotAcquired, ReguiseError, UnknownName, UsageError
from reguise.protection.keys import Key
from reguise.settings import Settings
from reguise.station import attempts, operator, people
from reguise.station.activity import Action, event, save
from reguise.station.attempts import Probe
from reguise.station.inputs import cleaned, unaccented
from reguise.station.lockout import Lockout, lockout_of
from reguise.station.people import Person
from reguise.station.policy import Attempt, Outcome, must_answer_prompts, obstacle, ways_in
from reguise.station.records import LOCAL_PREFIX, PIN_ONLY, Factor, PersonRecord, read_settings
from reguise.storage.session import Session
from reguise.storage.store import Store

REFUSAL_SECONDS = 0.4
"""A refusal comes no sooner than this after the capture, so that its timing does not tell its cause."""
MOST_DECOY_COUNTS = 10_000
STAND_INS_TRIED = 32

NOT_RECOGNISED = Cause("not-recognised", "Not recognised.")
NAME_NOT_KNOWN = Cause("name-not-known", "The name or number that was given fits nobody, or more than one person.")
CHANGED_MEANWHILE = Cause("changed-meanwhile", "The enrolment or the rules changed during the attempt.")


@dataclass(frozen=True)
class KioskStep:
    modality: Factor
    needs_pin: bool
    engine: str = field(repr=False)
    version: int = field(repr=False)
    prompts: bool = field(default=True, repr=False)


@dataclass(frozen=True)
class KioskPlan:
    """What to ask of a visitor. Show the steps, and nothing else."""

    typed: str
    steps: tuple[KioskStep, ...]
    person: PersonRecord | None = field(repr=False)
    """Whom the name fits, if anybody."""
    real: bool = field(repr=False)
    """Whether the steps are that person's own, and not a stand-in's."""

    def lockouts(self) -> list[Lockout]:
        if self.person and self.real:
            return [lockout_of(self.person.subject, step.modality) for step in self.steps]
        subject = _decoy_subject(self.typed, self.person)
        return [Lockout(f"{LOCAL_PREFIX}decoy-{step.modality}", subject) for step in self.steps]


class Kiosk:
    def __init__(self, store: Store) -> None:
        self._store = store

    def warm_up(self) -> None:
        """Load the engines that people here are admitted on, so that the first visitor does not wait."""
        with self._store.session() as session:
            settings, everyone = read_settings(session), people.everyone(session)
        for listing in {e.listing for person in everyone for way in ways_in(person, settings) for e in way}:
            if listing:
                load_engine(listing.name, listing.version)

    def tiles(self) -> list[Person]:
        """The people to offer, if the operator allows that."""
        with self._store.session() as session:
            settings = read_settings(session)
            everyone = people.everyone(session) if settings.kiosk_tiles else []
        return [person for person in everyone if not obstacle(person, settings)]

    def plan(self, typed: str) -> KioskPlan:
        """Raises `Locked` if this name must wait."""
        with self._store.session() as session:
            plan = _plan(session, cleaned(typed), read_settings(session))
            try:
                for lockout in plan.lockouts():
                    lockout.require_open(session)
            except Locked as lock:
                _log(session, plan, Outcome.LOCKED, lock.cause)
                raise
        return plan

    def attempt(self, plan: KioskPlan, pins: Mapping[Factor, str], live: Callable[[Modality], Live]) -> Attempt:
        """Capture every step and only then compare. `live` is called as each capture starts. No score is given."""
        try:
            probes = [
                self._capture(plan, step, lockout, pins.get(step.modality, "") if step.needs_pin else None, live)
                for step, lockout in zip(plan.steps, plan.lockouts(), strict=True)
            ]
            return self._decide(plan, list(filter(None, probes)))
        except Cancelled:
            raise
        except ReguiseError as error:
            attempt = Attempt.ending_in(error, plan.typed) if isinstance(error, NotAcquired | Locked) else None
            with self._store.session() as session:
                _log(session, plan, "error" if attempt is None else attempt.outcome, error.cause)
            if attempt is None:
                raise
            return attempt

    def let_in(self, typed: str, operator_passphrase: str) -> Attempt:
        """Admit someone on the operator's word. Raises `Rejected` or `Locked` for a wrong passphrase."""
        name = cleaned(typed)
        operator.require_passphrase(self._store, operator_passphrase, "To let someone in at the kiosk.")
        with self._store.session() as session:
            person = _person(session, name)
            told = "Let in by the operator."
            save(session, event(Action.KIOSK, person, "", Outcome.ACCEPTED, told, name="" if person else name))
        return _admitted(person) if person else Attempt(name, Outcome.ACCEPTED)

    def _capture(
        self, plan: KioskPlan, step: KioskStep, lockout: Lockout, pin: str | None, live: Callable[[Modality], Live]
    ) -> Probe | None:
        """For a name that cannot be admitted, the same work is done, and nothing is kept."""
        with self._store.session() as session, suppress(UsageError):
            enrolment = None
            if plan.person and plan.real:
                enrolment = attempts.claimed(session, plan.person, step.modality, pin)
        if plan.person and enrolment:
            probe = Probe(self._store, plan.person, enrolment, pin)
            return probe if step.modality == PIN_ONLY else probe.capture(live(Modality(step.modality)))
        Key.generate().present(pin)
        if step.modality != PIN_ONLY:
            engine, terms = load_engine(step.engine, step.version), Terms(Purpose.VERIFY, step.prompts)
            attempts.present(self._store, engine, live(engine.modality), terms, lockout.count_failure)
        return None

    def _decide(self, plan: KioskPlan, probes: Sequence[Probe]) -> Attempt:
        start, cause = time.monotonic(), NOT_RECOGNISED
        with self._store.session() as session:
            # The person may have been revoked, or the rules tightened, while they stood at the camera.
            now = _plan(session, plan.typed, read_settings(session))
            same = now.person and plan.person and (now.person.subject, now.steps) == (plan.person.subject, plan.steps)
            if now.person and now.real and same and len(probes) == len(plan.steps):
                scores, needed = [probe.score(session) for probe in probes], [step.modality for step in plan.steps]
                decision = attempts.conclude(session, Action.KIOSK, now.person, scores, needed)
                if decision.cause is None:
                    return _admitted(now.person)
                cause = decision.cause if decision.proved else cause
            else:
                _refuse(session, plan, now.person)
        time.sleep(max(0.0, start + REFUSAL_SECONDS - time.monotonic()))
        return Attempt(plan.typed, Outcome.REJECTED, reason=str(cause), cause=cause.code)


def _admitted(person: PersonRecord) -> Attempt:
    return Attempt(person.name, Outcome.ACCEPTED, number=person.number, person_id=person.subject.hex())


def _person(session: Session, typed: str) -> PersonRecord | None:
    """A name that fits several people is like one that fits nobody."""
    with suppress(UnknownName, UsageError):
        return people.find(session, typed)
    return None


def _decoy_subject(typed: str, person: PersonRecord | None) -> bytes:
    return person.subject if person else hashlib.sha256(unaccented(typed).encode()).digest()


def _plan(session: Session, typed: str, settings: Settings) -> KioskPlan:
    person = _person(session, typed)
    stand_ins = session.neighbours(PersonRecord.KIND, _decoy_subject(typed, person), STAND_INS_TRIED)
    for candidate in filter(None, (person, *map(PersonRecord.of, stand_ins))):
        for way in ways_in(people.view(session, candidate), settings):
            steps = tuple(
                KioskStep(e.modality, e.pin, e.engine, e.version, must_answer_prompts(e.pin, e.prompts, settings))
                for e in way
            )
            return KioskPlan(typed, steps, person, real=candidate is person)
    engines = [ENGINES[default_engine(m)] for m in (Modality if settings.kiosk_require_both else [Modality.FACE])]
    with_pin = settings.kiosk_require_pin or engines[0].needs_pin
    steps = tuple(KioskStep(e.modality, with_pin and e is engines[0], e.name, e.version) for e in engines)
    return KioskPlan(typed, steps, person, real=False)


def _refuse(session: Session, plan: KioskPlan, person: PersonRecord | None) -> None:
    for lockout in plan.lockouts():
        lockout.count_failure(session)
        if not plan.real:
            session.keep_newest(lockout.kind, MOST_DECOY_COUNTS)
    why = obstacle(people.view(session, person), read_settings(session)) if person else NAME_NOT_KNOWN
    _log(session, plan, Outcome.REJECTED, why or CHANGED_MEANWHILE)


def _log(session: Session, plan: KioskPlan, outcome: str, cause: Cause) -> None:
    """What was typed for an unknown name stays out of the log: it may be a PIN in the wrong box."""
    save(session, event(Action.KIOSK, plan.person, " and ".join(step.modality for step in plan.steps), outcome, cause))
