"""Verification: one comparison, counted before it is made."""

import math
from dataclasses import dataclass
from typing import Any

from reguise.arrays import Array
from reguise.engines.base import Engine, Purpose
from reguise.engines.catalogue import Modality, load_engine
from reguise.errors import Locked, NotAcquired, PinRequired, Spoof, StationError, UnreadableInput, UsageError
from reguise.station.activity import Action, event, save
from reguise.station.gathering import Sources, gather, is_live
from reguise.station.lockout import counter_of
from reguise.station.names import Name
from reguise.station.outcomes import Attempt, Outcome
from reguise.station.people import Enrolment, active_record, enrolment_of
from reguise.station.templates import template_of
from reguise.storage.records import Entry, Record
from reguise.storage.session import Session
from reguise.storage.store import Store

BATCH_ADVICE = "To compare many files, use `reguise lab evaluate`."


@dataclass(frozen=True)
class Probe:
    """What someone presented for one modality."""

    engine: Engine[Any]
    features: Array | Spoof
    pin: str | None


def verify(store: Store, name: Name, modality: Modality, sources: Sources, pin: str | None) -> Attempt:
    with store.session() as session:
        enrolment = enrolment_of(active_record(session, name, modality))
    require_pin_fits(enrolment, pin)
    threshold = None
    try:
        with store.session() as session:
            counter_of(name.subject, modality).require_open(session)
        engine = load_engine(enrolment.engine, enrolment.version)
        threshold = engine.threshold(enrolment.pin)
        probe = take_probe(store, engine, sources, pin)
        with store.session() as session:
            return judge(session, name, probe, Action.VERIFY)
    except UnreadableInput:
        raise
    except NotAcquired as cause:
        attempt = Attempt(enrolment.name, Outcome.NOT_ACQUIRED, None, threshold, enrolment.engine, str(cause))
        if not is_live(sources):  # A file with nobody in it is not an attempt by anybody.
            return attempt
        detail = str(cause)
    except Locked as lock:
        detail, reason = str(lock), f"{lock} {BATCH_ADVICE}"
        attempt = Attempt(enrolment.name, Outcome.LOCKED, None, threshold, enrolment.engine, reason, lock.retry_after)
    with store.session() as session:
        save(session, event(Action.VERIFY, enrolment.name, modality, attempt.outcome, detail))
    return attempt


def require_pin_fits(enrolment: Enrolment, pin: str | None) -> None:
    whose = f"The {enrolment.modality} enrolment of {enrolment.name}"
    if enrolment.pin and pin is None:
        raise PinRequired(f"{whose} needs its PIN. Add --pin.")
    if not enrolment.pin and pin is not None:
        raise UsageError(f"{whose} has no PIN. Leave out --pin.")


def take_probe(store: Store, engine: Engine[Any], sources: Sources, pin: str | None) -> Probe:
    try:
        return Probe(engine, engine.features(gather(store, engine, sources, Purpose.VERIFY), Purpose.VERIFY), pin)
    except Spoof as spoof:
        return Probe(engine, spoof.with_traceback(None), pin)


def judge(session: Session, name: Name, probe: Probe, action: Action) -> Attempt:
    """Decide within one session, so that parallel attempts are counted in turn and a revoke holds at once."""
    record, attempt = compare(session, name, probe)
    passed = [counter_of(name.subject, record.kind).passed()] if attempt else []
    save(session, *passed, attempt_event(action, record, attempt))
    return attempt


def compare(session: Session, name: Name, probe: Probe) -> tuple[Record, Attempt]:
    """Count a failure, then score. The caller clears the count if the attempt earns that."""
    engine = probe.engine
    record = active_record(session, name, engine.modality, whole=True)
    enrolment = enrolment_of(record)
    if (enrolment.engine, enrolment.version, enrolment.pin) != (engine.name, engine.version, probe.pin is not None):
        raise StationError(f"{enrolment.name} was enrolled again during this attempt. Try again.")
    counter = counter_of(name.subject, engine.modality)
    session.commit(counter.failed(counter.require_open(session)))
    threshold = engine.threshold(enrolment.pin)
    template, key = template_of(record)
    presented = key.present(probe.pin)
    if isinstance(probe.features, Spoof):
        return record, Attempt(enrolment.name, Outcome.REJECTED, None, threshold, engine.name, str(probe.features))
    score = float(engine.scheme.under(presented).scores([template], [probe.features])[0, 0])
    shown = score if math.isfinite(score) else None
    if shown is not None and shown >= threshold:
        return record, Attempt(enrolment.name, Outcome.ACCEPTED, shown, threshold, engine.name)
    reason = f"The {engine.modality}{' or the PIN' if enrolment.pin else ''} does not match."
    return record, Attempt(enrolment.name, Outcome.REJECTED, shown, threshold, engine.name, reason)


def attempt_event(action: Action, record: Record, attempt: Attempt) -> Entry:
    return event(action, attempt.name, record.kind, attempt.outcome, attempt.reason or "")
