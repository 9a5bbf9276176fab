"""Making an enrolment."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from reguise.arrays import Array
from reguise.engines.base import CaptureOptions, Engine, Purpose, Sample
from reguise.engines.catalogue import ENGINES, default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.engines.rule import judge
from reguise.errors import AlreadyEnrolled, Cause, DamagedRecord, KeyMissing, ModelError, PinRequired, UsageError
from reguise.protection.keys import Key
from reguise.station.attempts.claims import ENROLLED_AGAIN, PIN_FEATURES, OpenEnrolment, scheme_of
from reguise.station.attempts.gallery import gallery_of
from reguise.station.attempts.lockout import lockout_of
from reguise.station.attempts.sources import Given, gather
from reguise.station.enrolments.templates import with_template
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import check_pin, cleaned
from reguise.station.members import editing, people
from reguise.station.members.people import Enrolment, Who
from reguise.station.records import PIN_ONLY, EnrolmentRecord, Factor, PersonRecord, name_label, number_label
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Store

WRONG_MODALITY = Cause("wrong-modality", "{engine} cannot enrol a {modality}. Choose a {modality} engine.")
ALREADY_ENROLLED = Cause("already-enrolled", "{name} already has a {modality} enrolment.")
WOULD_DROP_PIN = Cause("would-drop-pin", "The {modality} enrolment of {name} has a PIN. Give its replacement one too.")
WOULD_BYPASS_PIN = Cause("would-bypass-pin", "{name} has a PIN, so their {modality} should need it too.")
OTHER_NUMBER = Cause("other-number", "{number} is not the number of {others}, so there is nothing to replace.")
NEAR_NAMESAKE = Cause("near-namesake", "{name} is a new person, and not {other}.")
NOTHING_REPLACED = Cause("nothing-replaced", "{name} is a new person, so nobody's enrolment was replaced.")
OLD_PIN_ELSEWHERE = Cause("old-pin-elsewhere", "The {modality} enrolment of {name} still has the PIN that it had.")
NO_PIN_ELSEWHERE = Cause("no-pin-elsewhere", "The {modality} enrolment of {name} still needs no PIN.")
PIN_INSTEAD = Cause("pin-instead", "Someone who gives no face or voice, or answers no prompts, needs a PIN instead.")
NUMBER_NEEDED = Cause("number-needed", "Someone who gets in by a PIN alone needs a member number too.")
SAME_FACE = Cause("same-face", "This face seems to be enrolled already, as {other}.")
BETTER_WITH_PIN = Cause("better-with-pin", "Without a PIN, the kiosk will not admit {name} on this enrolment.")


@dataclass(frozen=True)
class Request:
    """What an operator asks of a new enrolment."""

    factor: Factor
    engine: str | None = None
    pin: str | None = None
    ask_pin: Callable[[], str | None] | None = None
    """Called after the capture, if no PIN was given and the enrolment turns out to need one."""
    drop_pin: bool = False
    prompts: bool = True
    replace: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)
    """The person's number, last day and consent, where they are given."""
    resets_pin: bool = False
    """Whether the PIN takes the place of the person's old one, which must then stop working."""


def enroll(store: Store, who: Who, request: Request, sources: Given) -> Enrolment:
    factor, pin = request.factor, None if request.pin is None else check_pin(request.pin)
    if request.engine in ENGINES and ENGINES[request.engine].modality != factor:
        raise UsageError(WRONG_MODALITY(engine=request.engine, modality=factor))
    if pin is None and (factor == PIN_ONLY or not request.prompts):
        raise PinRequired(PIN_INSTEAD)
    with store.session() as session:
        first, _, _ = _enrollee(session, who, request)
        alike = [] if first.counter else people.near(session, first.name)
    warnings = [NEAR_NAMESAKE(name=first.name, other=other) for other in alike]
    warnings += [NOTHING_REPLACED(name=first.name)] if request.replace and not first.counter else []
    if factor == PIN_ONLY:
        record = _pin_alone(pin)
    else:
        engine = load_engine(request.engine or default_engine(Modality(factor)))
        samples = gather(store, engine, sources, CaptureOptions(Purpose.ENROLL, request.prompts))
        features = engine.features(samples, Purpose.ENROLL)
        head = _head(engine, samples).changed(prompts=request.prompts)
        if pin is None and people.needs_pin(head) and not request.drop_pin:
            typed = request.ask_pin and request.ask_pin()
            pin = check_pin(typed) if typed else None
            warnings += [] if pin else [BETTER_WITH_PIN(name=first.name)]
        record = _protected(head, engine, features, pin)
        warnings += [*engine.warnings(samples), *same_faces(store, engine, samples, first.subject)]
    with store.session() as session:
        before, person, changes = _enrollee(session, who, request)
        if first.counter and before.subject != first.subject:
            raise AlreadyEnrolled(ENROLLED_AGAIN(name=first.name))
        records = [record]
        if request.resets_pin and factor != PIN_ONLY and session.has(PIN_ONLY, person.subject, keyed=True):
            records.append(_pin_alone(pin))
        for each in records:
            changes += storing(session, person, each, new_pin=request.resets_pin)
        save(session, *changes)
        warnings += _ways_round(session, person, factor, pin) if pin else []
    return replace(people.enrolment_of(person, record), warnings=tuple(warnings))


def enrolment_from(engine: Engine, samples: Sequence[Sample], features: Array, pin: str | None) -> EnrolmentRecord:
    """A new enrolment under a new key, which is nobody's yet."""
    return _protected(_head(engine, samples), engine, features, pin)


def storing(
    session: Session, person: PersonRecord, record: EnrolmentRecord, *, same_pin: bool = False, new_pin: bool = False
) -> list[Change]:
    """The changes that make a new enrolment a person's, in the place of any that they had."""
    replaces = session.has(record.factor, person.subject, keyed=True)
    parts = (record.engine, "with a PIN" if record.pin else "", "replacing an enrolment" if replaces else "")
    return [
        record.succeeding(session, person.subject, same_pin=same_pin, new_pin=new_pin).record(),
        lockout_of(person.subject, record.factor).cleared(),
        event(Action.ENROLL, person, record.factor, detail=", ".join(filter(None, parts))),
    ]


def same_faces(store: Store, engine: Engine, samples: Sequence[Sample], own: bytes) -> list[Cause]:
    """A warning for each other person on this engine whom a new face would pass for."""
    if engine.modality is not Modality.FACE or engine.listing.teaching:
        return []
    searched = [faces for faces in gallery_of(store).faces(store) if faces.listing == engine.listing]
    features, least = engine.features(samples, Purpose.VERIFY), engine.rule.level(with_pin=False)
    matches = [match for faces in searched for match in faces.nearest(store, features, least, but=own)]
    alike = [each.subject for each in matches if judge(engine.rule, engine.measure(samples, each.reference)).accepted]
    if not alike:
        return []
    with store.session() as session:
        others = filter(None, (session.header_even_if_damaged(PersonRecord.KIND, subject) for subject in alike))
        return [SAME_FACE(other=PersonRecord.of(other).label) for other in others]


def reset_pin(store: Store, who: Who, factor: Factor, sources: Given, new_pin: str) -> Enrolment:
    """A forgotten PIN is part of the key, so the person is enrolled afresh, on the operator's word."""
    with store.session() as session:
        person = people.find(session, who)
        old, member = people.active_record(session, person, factor), people.view(session, person)
    request = Request(factor, old.engine or None, new_pin, prompts=old.prompts, replace=True, resets_pin=True)
    return enroll(store, member, request, sources)


def _ways_round(session: Session, person: PersonRecord, factor: Factor, pin: str) -> list[Cause]:
    """A warning for each of a person's other enrolments that gets them in without the PIN that `factor` now has."""
    warnings = []
    for other in (other for other in people.active_factors(session, person, None) if other != factor):
        with suppress(DamagedRecord, KeyMissing, ModelError):
            enrolment = OpenEnrolment.read(session, person, other, pin)
            if enrolment.record.pin and not enrolment.opens:
                warnings.append(OLD_PIN_ELSEWHERE(modality=other, name=person.name))
            elif not enrolment.record.pin and factor != PIN_ONLY:
                warnings.append(NO_PIN_ELSEWHERE(modality=other, name=person.name))
    return warnings


def _pin_alone(pin: str | None) -> EnrolmentRecord:
    return _protected(EnrolmentRecord(factor=PIN_ONLY), None, PIN_FEATURES, pin)


def _head(engine: Engine, samples: Sequence[Sample]) -> EnrolmentRecord:
    return EnrolmentRecord(
        factor=engine.modality,
        engine=engine.name,
        version=engine.version,
        needs_pin=engine.is_indistinct(samples),
        facts=dict(engine.facts_of(samples)),
    )


def _protected(record: EnrolmentRecord, engine: Engine | None, features: Array, pin: str | None) -> EnrolmentRecord:
    key = Key.generate()
    template = scheme_of(engine).under(key.derive(pin)).protect(features)
    return with_template(record.changed(pin=pin is not None, enrolled_at=time.time()), template, key)


def _enrollee(session: Session, who: Who, request: Request) -> tuple[PersonRecord, PersonRecord, list[Change]]:
    """The person before and after the request's details, and the change that stores those. Raises if it cannot be."""
    before = _meant(session, who, request)
    person = editing.with_details(before, request.details)
    changes, factor = editing.stored(session, before, person), request.factor
    if factor == PIN_ONLY and not person.number:
        raise UsageError(NUMBER_NEEDED)
    if session.has(factor, person.subject, keyed=True):
        if not request.replace:
            raise AlreadyEnrolled(ALREADY_ENROLLED(name=person.name, modality=factor))
        header = session.header_even_if_damaged(factor, person.subject)
        if request.pin is None and not request.drop_pin and EnrolmentRecord.had_pin(header):
            raise PinRequired(WOULD_DROP_PIN(name=person.name, modality=factor))
    elif request.pin is None and not request.drop_pin and has_pin_with_another(session, person, factor):
        raise PinRequired(WOULD_BYPASS_PIN(name=person.name, modality=factor))
    return before, person, changes


def _meant(session: Session, who: Who, request: Request) -> PersonRecord:
    """Someone who is here, or a newcomer. A replacement is never taken for a newcomer where it could be a member's."""
    found, number = people.candidates(session, who), request.details.get("number")
    if isinstance(who, str) and not found:
        if request.replace:
            people.require_no_near_name(session, who)
        return editing.newcomer(who)
    if isinstance(who, str) and number and all(name_label(who) in record.labels for record in found):
        if own := [record for record in found if number_label(cleaned(number, "number")) in record.labels]:
            return people.find(session, own[0].subject.hex())
        # A new number is a new person's, unless the one member of that name has none and is plainly meant.
        only = people.view(session, people.find(session, who)) if len(found) == 1 else None
        if only is None or only.number or (only.enrolments and not request.replace):
            if request.replace:
                raise UsageError(
                    OTHER_NUMBER(number=number, others=" or ".join(PersonRecord.of(r).label for r in found))
                )
            return editing.newcomer(who)
    return people.find(session, who)


def has_pin_with_another(session: Session, person: PersonRecord, factor: Factor) -> bool:
    """Whether their face or voice, other than `factor`, needs a PIN. A second way in must then not go round it."""
    others = [other for other in Modality if other != factor and session.has(other, person.subject, keyed=True)]
    return any(EnrolmentRecord.had_pin(session.header_even_if_damaged(other, person.subject)) for other in others)
