"""Making an enrolment, replacing one, and adding a second look to one."""

import math
import time
from dataclasses import replace

from reguise.engines.base import Purpose
from reguise.engines.catalogue import ENGINES, Modality, default_engine, load_engine
from reguise.errors import AlreadyEnrolled, Rejected, UsageError
from reguise.protection.keys import Key
from reguise.station.activity import Action, event, save
from reguise.station.attempts import Probe, attempt_event, compare, require_pin_fits
from reguise.station.credentials import check_pin
from reguise.station.gathering import Sources, gather
from reguise.station.lockout import counter_of
from reguise.station.names import Name
from reguise.station.people import Enrolment, active_record, enrolment_of, known_as, removal_kind
from reguise.station.templates import reissued, template_of, with_template
from reguise.storage.records import Deletion, Record
from reguise.storage.session import Session
from reguise.storage.store import Store

VOUCHES_SECONDS = 300
"""How long an accepted verification vouches for a look that would not be accepted alone."""


def enroll(
    store: Store, name: Name, modality: Modality, sources: Sources, chosen: str | None, pin: str | None, replacing: bool
) -> Enrolment:
    if chosen in ENGINES and ENGINES[chosen].modality is not modality:
        raise UsageError(f"{chosen} cannot enrol a {modality}. Choose a {modality} engine.")
    if pin is not None:
        check_pin(pin)
    with store.session() as session:
        _replaces(session, name, modality, replacing)
    engine = load_engine(chosen or default_engine(modality))
    features = engine.features(gather(store, engine, sources, Purpose.ENROLL), Purpose.ENROLL)
    key = Key.generate()
    template = engine.scheme.under(key.present(pin)).protect(features)
    with store.session() as session:
        head = {
            "name": known_as(session, name),
            "engine": engine.name,
            "version": engine.version,
            "pin": pin is not None,
            "looks": 1,
            "enrolled_at": time.time(),
        }
        record = with_template(Record(modality, name.subject, head), template, key)
        detail = engine.name + (", with a PIN" if pin else "")
        detail += ", replacing an enrolment" if _replaces(session, name, modality, replacing) else ""
        save(
            session,
            record,
            counter_of(name.subject, modality).cleared(),
            Deletion(removal_kind(modality), name.subject),
            event(Action.ENROLL, record.head["name"], modality, detail=detail),
        )
    return enrolment_of(record)


def add_look(store: Store, name: Name, modality: Modality, sources: Sources, pin: str | None) -> Enrolment:
    """Average a new look into the template, if it is accepted, or is near and follows an accepted verification."""
    counter = counter_of(name.subject, modality)
    with store.session() as session:
        enrolment = enrolment_of(active_record(session, name, modality))
        require_pin_fits(enrolment, pin)
        counter.require_open(session)
    engine = load_engine(enrolment.engine, enrolment.version)
    samples = gather(store, engine, sources, Purpose.ENROLL)
    look = engine.features(samples, Purpose.ENROLL)
    probe = Probe(engine, engine.features(samples, Purpose.VERIFY), pin)
    with store.session() as session:
        before = counter.require_open(session)
        record, attempt = compare(session, name, probe)
        vouched = not before.failures and 0 <= time.time() - (before.tried_at or -math.inf) < VOUCHES_SECONDS
        if not (attempt or (vouched and (attempt.score or -math.inf) >= engine.thresholds.lenient)):
            save(session, attempt_event(Action.ENROLL, record, attempt))
            raise Rejected(
                f"{attempt.reason} Verify {enrolment.name} as enrolled, then add the new look within five minutes."
            )
        template, key = template_of(record)
        template, _ = engine.scheme.under(key.present(pin)).add_look(template, 1, look)
        record = replace(record, head={**record.head, "looks": record.head["looks"] + 1})
        # Two templates under one wrap would give away their difference.
        record = reissued(with_template(record, template, key))
        save(
            session,
            record,
            counter.passed() if attempt else counter.record(before),
            event(Action.ENROLL, enrolment.name, modality, detail=f"{engine.name}, adding a look"),
        )
    return enrolment_of(record)


def _replaces(session: Session, name: Name, modality: Modality, allowed: bool) -> bool:
    enrolled = session.has(modality, name.subject, keyed=True)
    if enrolled and not allowed:
        raise AlreadyEnrolled(
            f"{known_as(session, name)} already has a {modality} enrolment. "
            "Use --replace to start again, or --add for a second look."
        )
    return enrolled
