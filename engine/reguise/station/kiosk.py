"""Admission at an unattended machine, giving nothing away.

A name that cannot be admitted gets the prompts of a real person, always the same one, and then a real capture,
a count of failures of its own and the same refusal.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reguise.engines.catalogue import ENGINES, Modality, default_engine, load_engine
from reguise.engines.live import Live
from reguise.errors import Cancelled, Locked, NotAcquired, ReguiseError
from reguise.protection.keys import Key
from reguise.settings import Settings
from reguise.station import operator
from reguise.station.activity import Action, event, save
from reguise.station.admission import LIVENESS_ENGINE, obstacle, required
from reguise.station.attempts import Probe, judge, take_probe
from reguise.station.configuration import read_settings
from reguise.station.lockout import Counter, counter_of
from reguise.station.names import Name, name_of
from reguise.station.outcomes import Attempt, Outcome
from reguise.station.people import everyone, known_as, person_at
from reguise.storage.session import Session
from reguise.storage.store import Store

REFUSAL = "Not recognised."
REFUSAL_SECONDS = 0.4
"""A refusal comes no sooner than this after the capture, so that its timing does not tell its cause."""
MOST_DECOY_COUNTS = 10_000
STAND_INS_TRIED = 32


@dataclass(frozen=True)
class Step:
    modality: Modality
    needs_pin: bool
    engine: str = field(repr=False)
    version: int = field(repr=False)


@dataclass(frozen=True)
class Plan:
    """What to ask of a visitor. Show the steps, and nothing else."""

    name: Name
    steps: tuple[Step, ...]
    real: bool = field(repr=False)

    def counters(self) -> list[Counter]:
        subject = self.name.subject
        return [counter_of(subject, s.modality) if self.real else Counter(_decoys(s), subject) for s in self.steps]


class Kiosk:
    def __init__(self, store: Store) -> None:
        self._store = store

    def warm_up(self) -> None:
        """Load the engines that people here are admitted on, so that the first visitor does not wait."""
        with self._store.session() as session:
            settings = read_settings(session)
            engines = {e.engine for person in everyone(session) for e in required(person, settings)}
        for engine in engines:
            if ENGINES[engine].installed:
                load_engine(engine)

    def tiles(self) -> list[str]:
        """The names to offer, if the operator allows that."""
        with self._store.session() as session:
            settings = read_settings(session)
            people = everyone(session) if settings.kiosk_tiles else []
        return [person.name for person in people if required(person, settings)]

    def plan(self, typed: str) -> Plan:
        """Raises `Locked` if this name must wait."""
        name = name_of(typed)
        with self._store.session() as session:
            plan = _plan(session, name, read_settings(session))
            try:
                for counter in plan.counters():
                    counter.require_open(session)
            except Locked as lock:
                _log(session, plan, Outcome.LOCKED, str(lock))
                raise
        return plan

    def attempt(self, plan: Plan, pins: Mapping[Modality, str], live: Callable[[Modality], Live]) -> Attempt:
        """Capture every step and only then compare. `live` is called as each capture starts. No score is given."""
        try:
            probes = [
                take_probe(
                    self._store,
                    load_engine(step.engine, step.version),
                    live(step.modality),
                    pins.get(step.modality, "") if step.needs_pin else None,
                )
                for step in plan.steps
            ]
            return self._decide(plan, probes)
        except Cancelled:
            raise
        except NotAcquired as cause:
            attempt = Attempt(plan.name.text, Outcome.NOT_ACQUIRED, reason=str(cause))
        except Locked as lock:
            attempt = Attempt(plan.name.text, Outcome.LOCKED, reason=str(lock), retry_after=lock.retry_after)
        except ReguiseError as error:
            with self._store.session() as session:
                _log(session, plan, "error", str(error))
            raise
        with self._store.session() as session:
            _log(session, plan, attempt.outcome, attempt.reason or "")
        return attempt

    def let_in(self, typed: str, operator_passphrase: str) -> Attempt:
        """Admit someone on the operator's word. Raises `Rejected` or `Locked` for a wrong passphrase."""
        name = name_of(typed)
        operator.require_passphrase(self._store, operator_passphrase, "To let someone in at the kiosk.")
        with self._store.session() as session:
            shown = known_as(session, name)
            save(session, event(Action.KIOSK, shown, outcome=Outcome.ACCEPTED, detail="Let in by the operator."))
        return Attempt(shown, Outcome.ACCEPTED)

    def _decide(self, plan: Plan, probes: list[Probe]) -> Attempt:
        start = time.monotonic()
        with self._store.session() as session:
            for counter in plan.counters():
                counter.require_open(session)
            # The person may have been revoked, or the rules tightened, while they stood at the camera.
            if plan.real and plan == _plan(session, plan.name, read_settings(session)):
                attempts = [judge(session, plan.name, probe, Action.KIOSK) for probe in probes]
                if all(attempts):
                    return Attempt(attempts[0].name, Outcome.ACCEPTED)
            else:
                _pretend(session, plan, probes)
        time.sleep(max(0.0, start + REFUSAL_SECONDS - time.monotonic()))
        return Attempt(plan.name.text, Outcome.REJECTED, reason=REFUSAL)


def _plan(session: Session, name: Name, settings: Settings) -> Plan:
    stand_ins = session.neighbours(Modality, name.subject, STAND_INS_TRIED)
    for subject in (name.subject, *stand_ins):
        person = person_at(session, subject)
        if person and (enrolments := required(person, settings)):
            steps = tuple(Step(e.modality, e.pin, e.engine, e.version) for e in enrolments)
            return Plan(name, steps, real=subject == name.subject)
    engines = [ENGINES[default_engine(m)] for m in (Modality if settings.kiosk_require_both else [Modality.FACE])]
    with_pin = settings.kiosk_require_pin or engines[0].name != LIVENESS_ENGINE
    return Plan(name, tuple(Step(e.modality, with_pin and e is engines[0], e.name, e.version) for e in engines), False)


def _pretend(session: Session, plan: Plan, probes: list[Probe]) -> None:
    """Do the slow parts of a comparison, and count the failure."""
    for step, counter, probe in zip(plan.steps, plan.counters(), probes, strict=True):
        session.commit(counter.failed(counter.require_open(session)))
        probe.engine.scheme.under(Key.generate().present(probe.pin))
        session.keep_newest(_decoys(step), MOST_DECOY_COUNTS)
    person = person_at(session, plan.name.subject)
    why = obstacle(person, read_settings(session)) if person else "Nobody of the name given is enrolled."
    _log(session, plan, Outcome.REJECTED, why or "The enrolment or the rules changed during the attempt.")


def _log(session: Session, plan: Plan, outcome: str, detail: str) -> None:
    """What was typed for an unknown name stays out of the log: it may be a PIN in the wrong box."""
    person = person_at(session, plan.name.subject)
    modalities = " and ".join(step.modality for step in plan.steps)
    save(session, event(Action.KIOSK, person.name if person else "", modalities, outcome, detail))


def _decoys(step: Step) -> str:
    return f"decoy-{step.modality}"
