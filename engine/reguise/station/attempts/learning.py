"""The last stage of an attempt: what an enrolment gains from it. `engines.learning` has the rules.

A near miss is held in memory for a moment, and teaches if the same member is then accepted in another way.
"""

import logging
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reguise.engines.acquire import acquire
from reguise.engines.base import Engine, Purpose
from reguise.engines.catalogue import default_engine, load_engine
from reguise.engines.rule import judge
from reguise.errors import NotAcquired, ReguiseError
from reguise.station.attempts.claims import Finding
from reguise.station.enrolments import enrolling
from reguise.station.enrolments.templates import template_of, under_new_pin, with_learned
from reguise.station.history.activity import save
from reguise.station.members import people
from reguise.station.records import EnrolmentRecord, PersonRecord, read_settings
from reguise.storage.records import Amendment
from reguise.storage.session import Session
from reguise.storage.store import Store

VOUCH_SECONDS = 90.0
"""How long a near miss waits for its member to get in another way."""


@dataclass(frozen=True)
class _Refusal:
    person: PersonRecord
    findings: Sequence[Finding]
    at: float


_last_refusal = weakref.WeakKeyDictionary[Store, _Refusal]()
_log = logging.getLogger(__name__)


def after_refusal(store: Store, person: PersonRecord | None, findings: Sequence[Finding]) -> None:
    """A slip at the PIN keeps the near miss that came before it. Anyone else's attempt ends it."""
    earlier = _last_refusal.pop(store, None)
    if person and (live := [finding for finding in findings if finding.probe.prompted]):
        _last_refusal[store] = _Refusal(person, live, time.monotonic())
    elif person and earlier and earlier.person.subject == person.subject:
        _last_refusal[store] = earlier


def after_admission(store: Store, person: PersonRecord, findings: Sequence[Finding]) -> None:
    vouch(store, person.subject, by=[finding.enrolment.record.factor for finding in findings])
    for finding in findings:
        _gain(store, person, finding, vouched=len(findings) > 1)


def vouch(store: Store, subject: bytes, by: Sequence[str] = ()) -> None:
    """This member has just been let in: by staff, or on the factors named, which cannot vouch for themselves."""
    refusal = _last_refusal.pop(store, None)
    if refusal and refusal.person.subject == subject and time.monotonic() - refusal.at < VOUCH_SECONDS:
        for finding in refusal.findings:
            if finding.enrolment.record.factor not in by:
                _gain(store, refusal.person, finding, vouched=True)


def forget(store: Store) -> None:
    """A new visitor has come, who must not vouch for the one before."""
    _last_refusal.pop(store, None)


def _gain(store: Store, person: PersonRecord, finding: Finding, *, vouched: bool) -> None:
    """The attempt is decided already, so an error here leaves the enrolment as it was and nothing else."""
    enrolment, probe = finding.enrolment, finding.probe
    record, key = enrolment.record, template_of(enrolment.record)[1]
    # Release 0.2.0 changed PINs without a lock, which can be added only while the PIN is at hand.
    lacks_lock = bool(key.share) and not key.locked and finding.cause is None
    try:
        taught = (
            enrolment.learner.taught(probe.samples, finding.evidence, vouched=vouched, with_pin=record.pin)
            if probe.prompted
            else None
        )
        if not (taught or lacks_lock):
            return
        with store.session() as session:
            taught = taught if read_settings(session).learn else None
        moved = _on_best_engine(finding) if taught else None
        with store.session() as session:
            if not people.is_member(session, person.subject) or enrolment.again(session, person) is not enrolment:
                return
            if moved and _keeps_ways_in(session, person, record, moved):
                save(session, *enrolling.storing(session, person, moved, same_pin=True))
            elif lacks_lock and enrolment.pin:
                session.commit(under_new_pin(record, enrolment.key, enrolment.pin).record())
            elif taught and taught.learned is not None:
                record = with_learned(record.taught(), taught.learned)
                session.commit(Amendment(record.record(), record.template))
    except ReguiseError:
        _log.warning("An enrolment could not learn from an attempt.", exc_info=True)


def _on_best_engine(finding: Finding) -> EnrolmentRecord | None:
    """The same person on the best engine that is installed, if that is a better one and the attempt is fit to enrol."""
    old, media = finding.enrolment, [sample.media for sample in finding.probe.samples if sample.media is not None]
    assert old.engine
    best = load_engine(default_engine(old.engine.modality))
    if best is not old.engine and media and _beyond_doubt(old.engine, finding):
        with suppress(NotAcquired):
            samples = acquire(best, media, Purpose.ENROLL)
            new = enrolling.enrolment_from(best, samples, best.features(samples, Purpose.ENROLL), old.pin)
            return new.changed(prompts=old.record.prompts)
    return None


def _beyond_doubt(engine: Engine, finding: Finding) -> bool:
    """A move keeps nothing of the old template, so a stranger who only just got in must not bring one about.

    What was first enrolled must match with the gap between the two levels to spare: a hundredfold in false matches.
    """
    rule, evidence = engine.rule, engine.measure(finding.probe.samples, finding.enrolment.first)
    with_room = replace(evidence, score=evidence.score - (rule.strict - rule.lenient))
    return not finding.cause and bool(judge(rule, with_room, with_pin=finding.enrolment.record.pin).accepted)


def _keeps_ways_in(session: Session, person: PersonRecord, old: EnrolmentRecord, new: EnrolmentRecord) -> bool:
    """A move must neither cost them their way in at the kiosk, nor open one that goes round their PIN."""
    if new.pin or people.needs_pin(new) == people.needs_pin(old):
        return True
    return not (people.needs_pin(new) or enrolling.has_pin_with_another(session, person, new.factor))
