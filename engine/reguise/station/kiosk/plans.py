"""What a name at the kiosk is asked for, giving nothing away.

A name that cannot be admitted gets the prompts of a real person, always the same one, and then a real capture,
a count of failures of its own and the same refusal.
"""

import hashlib
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reguise.engines.base import Facts
from reguise.engines.catalogue import ENGINES, default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, Locked, UsageError
from reguise.settings import Settings
from reguise.station.attempts.claims import Candidate, Claim, OpenEnrolment, Probe, Step, claimed
from reguise.station.attempts.lockout import Lockout, lockout_of
from reguise.station.attempts.policy import Outcome, must_answer_prompts, obstacle, ways_in
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import unaccented
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.records import LOCAL_PREFIX, PIN_ONLY, Factor, PersonRecord, read_settings
from reguise.storage.session import Session
from reguise.storage.store import Store

REFUSAL_SECONDS = 0.4
"""A refusal comes no sooner than this after the capture, so that its timing does not tell its cause."""
MOST_DECOY_COUNTS = 10_000
STAND_INS_TRIED = 32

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

    def others(self) -> list["KioskPlan"]:
        """This plan with each of its other ways first. A stand-in's are on offer too, so they tell nothing."""
        return [replace(self, ways=(way, *(w for w in self.ways if w != way))) for way in self.ways[1:]]

    def preferring(self, factor: Factor) -> "KioskPlan":
        return next((plan for plan in (self, *self.others()) if plan.steps[0].modality == factor), self)

    def lockouts(self) -> list[Lockout]:
        if self.person and self.real:
            return [lockout_of(self.person.subject, step.modality) for step in self.steps]
        subject = _decoy_subject(self.typed, self.person)
        return [Lockout(f"{LOCAL_PREFIX}decoy-{step.modality}", subject) for step in self.steps]


class NamedClaim(Claim):
    """A name that was given at the kiosk. If it cannot be admitted, the same work is done, and nothing is compared."""

    def __init__(self, plan: KioskPlan, pins: Pins) -> None:
        self.action, self.person, self.lockouts = plan.action, plan.person, plan.lockouts()
        self.factors, self._plan, self._pins = [step.modality for step in plan.steps], plan, pins
        self._captured_at = -REFUSAL_SECONDS

    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]:
        self._steps = [self._step(session, step) for step in self._plan.steps]
        return self._steps

    def search(self, store: Store, probes: Sequence[Probe]) -> Sequence[Probe]:
        self._captured_at = time.monotonic()
        return probes

    def candidate(self, store: Store, session: Session, probes: Sequence[Probe]) -> Candidate | Cause:
        """The person may have been revoked, or the rules tightened, while they stood at the camera."""
        plan, now = self._plan, _plan(session, self._plan.typed, self.action)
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

    def _step(self, session: Session, step: KioskStep) -> Step:
        plan, enrolment = self._plan, None
        pin = self._pins.get(step.modality, "") if step.needs_pin else None
        with suppress(UsageError):
            if plan.person and plan.real:
                claimed(session, plan.person, step.modality, pin)
                enrolment = OpenEnrolment.read(session, plan.person, step.modality, pin)
        engine = None if step.modality == PIN_ONLY else load_engine(step.engine, step.version)
        return Step(enrolment.engine if enrolment else engine, step.prompts, enrolment, pin, step.facts)


def open_plan(session: Session, typed: str, action: Action) -> KioskPlan:
    """Ways that are locked are left out. Raises `Locked` if all of them are."""
    plan, ways, locks = _plan(session, typed, action), [], []
    for each in (plan, *plan.others()):
        try:
            for lockout in each.lockouts():
                lockout.require_open(session)
            ways.append(each.steps)
        except Locked as lock:
            locks.append(lock)
    if not ways:
        soonest = min(locks, key=lambda lock: lock.retry_after or math.inf)
        log_refusal(session, plan, Outcome.LOCKED, soonest.cause)
        raise soonest
    return replace(plan, ways=tuple(ways))


def offers_choice(store: Store) -> bool:
    """Whether anybody may have both a face and a voice to choose from. It decrypts no member's record."""
    with store.session() as session:
        return not read_settings(session).kiosk_require_both and all(map(session.keyed, Modality))


def has_two_factors(way: Steps) -> bool:
    return any(step.needs_pin for step in way) and any(step.modality != PIN_ONLY for step in way)


def person_named(session: Session, typed: str) -> PersonRecord | None:
    """A name that fits several people is like one that fits nobody."""
    with suppress(UsageError):
        return people.find(session, typed, loosely=True)
    return None


def _decoy_subject(typed: str, person: PersonRecord | None) -> bytes:
    return person.subject if person else hashlib.sha256(unaccented(typed).encode()).digest()


def _plan(session: Session, typed: str, action: Action) -> KioskPlan:
    settings, person = read_settings(session), person_named(session, typed)
    stand_ins = session.neighbours(PersonRecord.KIND, _decoy_subject(typed, person), STAND_INS_TRIED)
    for candidate in filter(None, (person, *map(PersonRecord.of, stand_ins))):
        if ways := tuple(_ways(people.view(session, candidate), settings)):
            return KioskPlan(
                typed, _for_staff(ways) if action is Action.STAFF else ways, person, candidate is person, action
            )
    engines = [ENGINES[default_engine(m)] for m in (Modality if settings.kiosk_require_both else [Modality.FACE])]
    with_pin = settings.kiosk_require_pin or engines[0].needs_pin
    steps = tuple(KioskStep(e.modality, with_pin and e is engines[0], e.name, e.version) for e in engines)
    return KioskPlan(typed, (steps,), person, False, action)


def _for_staff(ways: tuple[Steps, ...]) -> tuple[Steps, ...]:
    """Anyone is asked for a face or a voice with a PIN, if they have those, so that nothing tells who is staff."""
    pin = next((way for way in ways if way[0].modality == PIN_ONLY), ())
    joined = (way if has_two_factors(way) or way == pin else (*way, *pin) for way in ways)
    return tuple(filter(has_two_factors, joined)) or ways


def _ways(person: Person, settings: Settings) -> Iterator[Steps]:
    for way in ways_in(person, settings):
        yield tuple(
            KioskStep(e.modality, e.pin, e.engine, e.version, must_answer_prompts(e.pin, e.prompts, settings), e.facts)
            for e in way
        )


def log_refusal(session: Session, plan: KioskPlan, outcome: str, cause: Cause) -> None:
    """What was typed for an unknown name stays out of the log: it may be a PIN in the wrong box."""
    save(session, event(plan.action, plan.person, " and ".join(step.modality for step in plan.steps), outcome, cause))
