"""Changing an enrolment with its person present: a second look, a newer engine, another PIN. Each takes an attempt."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from reguise.engines.base import Engine, Purpose
from reguise.engines.catalogue import load_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedRecord, KeyMissing, ModelError, Rejected, UsageError
from reguise.station.attempts.claims import Finding, Member, OpenEnrolment, Probe, Step
from reguise.station.attempts.running import Decision, run
from reguise.station.attempts.sources import Given, for_another
from reguise.station.enrolments.enrolling import enrolment_from, storing
from reguise.station.enrolments.templates import learned_of, reissued, template_of, under_new_pin, with_template
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import check_pin
from reguise.station.members import people
from reguise.station.members.people import Enrolment, Who
from reguise.station.records import EnrolmentRecord, Factor, PersonRecord
from reguise.storage.session import Session
from reguise.storage.store import Store

UP_TO_DATE = Cause("up-to-date", "The {modality} enrolment of {name} is already on the newest version.")
NOT_VOUCHED = Cause("not-vouched", "{why} Verify {name} as enrolled, and then try this again within five minutes.")


class _NewLook(Member):
    """Samples that are fit to enrol, on `engine`, and that the enrolment must know as its person's."""

    def __init__(self, session: Session, who: Who, modality: Modality, pin: str | None, *, newest: bool) -> None:
        super().__init__(session, people.find(session, who), modality, pin, Action.ENROLL)
        self._version = None if newest else self.head.version
        self.may_be_vouched = not newest  # An upgrade keeps nothing of the old template, so a mistake would be total.

    @property
    def engine(self) -> Engine:
        return load_engine(self.head.engine, self._version)

    def steps(self, store: Store, session: Session, live: bool) -> Sequence[Step]:
        (step,) = super().steps(store, session, live)
        if self._version is None and step.engine is self.engine:
            raise UsageError(UP_TO_DATE(modality=self.head.factor, name=self.person.name))
        return [replace(step, engine=self.engine, prompts=self.head.prompts, purpose=Purpose.ENROLL)]

    def search(self, store: Store, probes: Sequence[Probe]) -> Sequence[Probe]:
        (probe,), enrolled_on = probes, load_engine(self.head.engine, self.head.version)
        if probe.spoof:
            return probes
        self.samples, self.features = probe.samples, self.engine.features(probe.samples, Purpose.ENROLL)
        if enrolled_on is self.engine:
            return probes
        return [replace(probe, samples=for_another(enrolled_on, probe.sources, probe.samples))]


def add_look(store: Store, who: Who, modality: Modality, sources: Given, pin: str | None) -> Enrolment:
    """Average a new look into the template."""
    with store.session() as session:
        claim = _NewLook(session, who, modality, pin, newest=False)

    def add(session: Session, person: PersonRecord, finding: Finding) -> EnrolmentRecord:
        old = finding.enrolment.record
        template, key = template_of(old)
        template, weight = finding.enrolment.reference.matcher.add_look(template, old.weight, claim.features)
        # Two templates under one wrap would give away their difference.
        new = reissued(with_template(old.changed(looks=old.looks + 1, weight=weight), template, key, learned_of(old)))
        save(session, new.record(), event(Action.ENROLL, person, modality, detail=f"{old.engine}, adding a look"))
        return new

    return _change(store, claim, sources, add)


def upgrade(store: Store, who: Who, modality: Modality, sources: Given, pin: str | None) -> Enrolment:
    """Enrol on the engine's newest version, with the same PIN, from samples that the old version knows as theirs."""
    with store.session() as session:
        claim = _NewLook(session, who, modality, pin, newest=True)

    def move(session: Session, person: PersonRecord, _: Finding) -> EnrolmentRecord:
        new = enrolment_from(claim.engine, claim.samples, claim.features, pin).changed(prompts=claim.head.prompts)
        save(session, *storing(session, person, new, same_pin=True))
        return new

    return _change(store, claim, sources, move)


def change_pin(store: Store, who: Who, factor: Factor, sources: Given, pin: str | None, new_pin: str) -> Enrolment:
    """One accepted attempt changes a PIN, or adds one. Scores stay as they are."""
    new_pin = check_pin(new_pin)
    with store.session() as session:
        claim = Member(session, people.find(session, who), factor, pin, Action.PIN)
    return _change(store, claim, sources, partial(store_new_pin, new_pin=new_pin))


def store_new_pin(session: Session, person: PersonRecord, finding: Finding, new_pin: str) -> EnrolmentRecord:
    """A PIN is the person's, so it changes on each of their enrolments that the old one opens, or that had none either.

    The finding must be a match. Returns its enrolment, as it now is.
    """
    assert finding.cause is None
    old_pin, changed = finding.enrolment.pin, {}
    for factor in people.active_factors(session, person, None):
        with suppress(DamagedRecord, KeyMissing, ModelError):
            old = people.active_record(session, person, factor, whole=True)
            own = finding.enrolment if old == finding.enrolment.record else OpenEnrolment(old, old_pin)
            if old.pin == (old_pin is not None) and (not old.pin or own.opens):
                changed[factor] = under_new_pin(
                    old.changed(pin=True, pin_changes=old.pin_changes + 1), own.key, new_pin
                )
    detail = "A PIN was added." if old_pin is None else "The PIN was changed."
    entry = event(Action.PIN, person, " and ".join(changed), detail=detail)
    if changed:
        save(session, *(record.record() for record in changed.values()), entry)
    return changed.get(finding.enrolment.record.factor, finding.enrolment.record)


def _change(
    store: Store, claim: Member, sources: Given, change: Callable[[Session, PersonRecord, Finding], EnrolmentRecord]
) -> Enrolment:
    made: list[Enrolment] = []

    def on_accept(session: Session, decision: Decision) -> None:
        assert decision.person
        made.append(people.enrolment_of(decision.person, change(session, decision.person, decision.findings[0])))

    if cause := run(store, claim, sources, on_accept).cause:
        raise Rejected(NOT_VOUCHED(why=cause, name=claim.person.name) if claim.may_be_vouched else cause)
    return made[0]
