"""Admission at an unattended machine. A refusal gives no score, and no cause unless they proved who they are."""

from dataclasses import replace
from enum import Enum, auto
from functools import partial

from reguise.engines.base import CaptureOptions, Purpose
from reguise.engines.catalogue import load_engine
from reguise.engines.live import Live
from reguise.errors import Cancelled, Cause, Locked, NotAcquired, ReguiseError, Rejected
from reguise.settings import KioskMode
from reguise.station.attempts import identifying, learning
from reguise.station.attempts.claims import Conclude, Conclusion
from reguise.station.attempts.gallery import gallery_of
from reguise.station.attempts.policy import Attempt, Outcome, obstacle, ways_in
from reguise.station.attempts.running import Decision, LiveFor, run
from reguise.station.enrolments import changing
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import check_pin, cleaned
from reguise.station.kiosk import invitations, presence
from reguise.station.kiosk.attendant import Attendant, LetIn
from reguise.station.kiosk.first_time import Enrollee
from reguise.station.kiosk.plans import KioskPlan, NamedClaim, Pins, has_two_factors, log_refusal, open_plan
from reguise.station.kiosk.presence import Stay
from reguise.station.kiosk.visit import Visit
from reguise.station.members import people
from reguise.station.records import PersonRecord, read_settings
from reguise.station.upkeep import operator
from reguise.storage.session import Session
from reguise.storage.store import Store

NOT_RECOGNISED = Cause("not-recognised", "Not recognised.")
NOT_STAFF = Cause("not-staff", "Only staff can do this.")
STAFF_NEED_BOTH = Cause("staff-need-both", "Staff need a PIN as well as a face or a voice.")


class Desk(Enum):
    """What an accepted attempt did at a desk."""

    CHECKED_IN = auto()
    CHECKED_OUT = auto()


class Kiosk:
    def __init__(self, store: Store, *, once: bool = False) -> None:
        """With `once`, a script says what an admission means, so a roll is kept only if the mode is set to a desk."""
        self._store, self._once = store, once

    def warm_up(self) -> None:
        """Load what people here are admitted on, so that the first visitor does not wait."""
        with self._store.session() as session:
            settings, everyone = read_settings(session), people.everyone(session)
            if not self._once:
                presence.clear_stale(session)
        listings = {e.listing for person in everyone for way in ways_in(person, settings) for e in way}
        for listing in filter(None, listings):
            engine = load_engine(listing.name, listing.version)
            engine.collector(CaptureOptions(Purpose.VERIFY))
        if settings.walks_up:
            gallery_of(self._store).faces(self._store)

    def walk_up(self, live: Live) -> Attempt:
        """Find who it is by their face. Unless that proves who they are, a refusal has no cause of its own."""
        with self._store.session() as session:
            allowed = read_settings(session).walks_up
        learning.forget(self._store)
        if not allowed:
            return _refusal("", NOT_RECOGNISED)
        found = identifying.identify(self._store, live, Action.KIOSK, self._keep_roll)
        if found.outcome is Outcome.REJECTED and not found.person_id:
            return _refusal("", NOT_RECOGNISED)
        return replace(found, score=None, threshold=None, engine=None)

    def plan(self, typed: str) -> KioskPlan:
        """`typed` is a name, a number or an id. Raises `Locked` if it must wait."""
        learning.forget(self._store)
        return self._open_plan(cleaned(typed), Action.KIOSK)

    def plan_for_staff(self, typed: str) -> KioskPlan:
        return self._open_plan(cleaned(typed), Action.STAFF)

    def plan_to_resume(self, visit: Visit) -> KioskPlan:
        """Only the member whose visit it is can pass this plan."""
        assert visit.admitted.person_id, "Only staff can resume a guest's visit."
        return self._open_plan(visit.admitted.person_id, Action.RESUME)

    def attempt(self, plan: KioskPlan, pins: Pins, live: LiveFor, new_pins: Pins | None = None) -> Attempt:
        """Capture every step and only then compare. No score is given. If it is accepted, `new_pins` are stored."""
        new_pins = {factor: check_pin(pin) for factor, pin in (new_pins or {}).items()}
        claim = NamedClaim(plan, pins)
        claim.conclude = self._conclusion_of(plan)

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
                    log_refusal(session, plan, "error", error.cause)
            raise
        if decision.person and not decision.cause:
            return Attempt("", Outcome.ACCEPTED).about(decision.person)
        claim.hide_timing()
        return _refusal(plan.typed, decision.cause if decision.cause and decision.proved else NOT_RECOGNISED)

    def follow(self, admitted: Attempt) -> Visit | Desk:
        """What follows an accepted attempt: a command to run or, at a desk, nothing more."""
        assert admitted.accepted
        with self._store.session() as session:
            settings, person = read_settings(session), self._member(session, admitted)
            if settings.mode is KioskMode.DESK:
                return Desk.CHECKED_IN if presence.stay_of(session, person, admitted.name) else Desk.CHECKED_OUT
            member = people.view(session, person) if person else None
        if member and not isinstance(admitted, LetIn) and (why := obstacle(member, settings)):
            raise Rejected(why)  # They were suspended or revoked in the moment since.
        return Visit(self._store, admitted, settings, member)

    def check_in_after_all(self, checked_out: Attempt) -> None:
        """For someone who was taken to be leaving, because they had not checked out after their last visit."""
        assert checked_out.accepted
        with self._store.session() as session:
            person = self._member(session, checked_out)
            entry = event(Action.KIOSK, person, "", Outcome.ACCEPTED, "They had not checked out last time.")
            save(session, Stay.beginning(person, checked_out.name).record(), entry)

    def operator(self, passphrase: str, purpose: str) -> Attendant:
        """Raises `Rejected` or `Locked` for a wrong passphrase. `purpose` goes in the log."""
        operator.require_passphrase(self._store, passphrase, purpose)
        return Attendant(self._store, None, self._once)

    def has_staff(self) -> bool:
        with self._store.session() as session:
            return any(person.staff for person in people.members(session))

    def staff(self, plan: KioskPlan, accepted: Attempt) -> Attendant:
        """Whoever has just passed `plan_for_staff`."""
        assert plan.action is Action.STAFF
        assert accepted.accepted
        assert accepted.person_id
        return Attendant(self._store, accepted.person_id, self._once)

    def first_time(self, code: str) -> Enrollee:
        """Whoever holds an invitation. Raises `Rejected` or `Locked`."""
        return Enrollee(self._store, invitations.redeem(self._store, code), code=code)

    def _open_plan(self, typed: str, action: Action) -> KioskPlan:
        with self._store.session() as session:
            return open_plan(session, typed, action)

    def _conclusion_of(self, plan: KioskPlan) -> Conclude | None:
        if plan.action is Action.STAFF:
            return partial(_require_staff, plan)
        return self._keep_roll if plan.action is Action.KIOSK else None

    def _keep_roll(self, session: Session, found: Conclusion) -> Conclusion:
        """Someone who was suspended while they were in is refused, but is no longer on the roll."""
        if not presence.keeps_roll(read_settings(session), once=self._once):
            return found
        if stay := presence.stay_of(session, found.person):
            refusal = found.changes if found.cause else ()
            return replace(found, changes=[*refusal, *presence.departure(stay, found.person)])
        arrival = () if found.cause else [Stay.beginning(found.person, "").record()]
        return replace(found, changes=[*found.changes, *arrival])

    @staticmethod
    def _member(session: Session, admitted: Attempt) -> PersonRecord | None:
        """None for a guest. Raises if they have been removed."""
        return people.find(session, admitted.person_id) if admitted.person_id else None


def _require_staff(plan: KioskPlan, _session: Session, found: Conclusion) -> Conclusion:
    lack = NOT_STAFF if not found.person.staff else None if has_two_factors(plan.steps) else STAFF_NEED_BOTH
    if found.cause or not lack:
        return found
    return replace(found, cause=lack, changes=[event(Action.STAFF, found.person, "", Outcome.REJECTED, lack)])


def _refusal(typed: str, cause: Cause) -> Attempt:
    return Attempt(typed, Outcome.REJECTED, reason=str(cause), cause=cause.code)
