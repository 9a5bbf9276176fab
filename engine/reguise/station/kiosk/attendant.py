"""What staff and the operator do for a visitor at the kiosk. Staff cannot lift what the operator has restricted."""

from reguise.errors import Cause, Rejected, UsageError
from reguise.station.attempts import learning
from reguise.station.attempts.lockout import IDENTIFY_LOCKOUT, lockout_of
from reguise.station.attempts.policy import Attempt, Outcome, barred, ways_in
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import cleaned
from reguise.station.kiosk import presence
from reguise.station.kiosk.first_time import Enrollee
from reguise.station.kiosk.invitations import CODE_LOCKOUT, needs_operator, was_revoked
from reguise.station.kiosk.visit import Visit, VisitEnd
from reguise.station.members import people
from reguise.station.members.people import Person
from reguise.station.members.traces import was_removed
from reguise.station.records import FACTORS, PersonRecord, read_settings
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Store

OPERATOR_NEEDED = Cause("operator-needed", "Only the operator can do that for this person.")
ENROLLED_ALREADY = Cause("enrolled-already", "This person is enrolled already.")


class LetIn(Attempt):
    """An admission on an attendant's word, which may be of someone who could not come in by themselves."""


class Attendant:
    """Someone who has just shown their right to help. Each method raises `UsageError` or `Rejected` if it cannot."""

    def __init__(self, store: Store, staff_id: str | None, once: bool) -> None:
        """`staff_id` is None for the operator."""
        self._store, self._staff_id, self._once = store, staff_id or "", once

    def let_in(self, typed: str) -> Attempt:
        """A name that fits no member is a guest's."""
        name = cleaned(typed)
        with self._store.session() as session:
            person = self._member(session, name)
            entry = self._log_detail("Let in")
            changes: list[Change] = [
                event(Action.KIOSK, person, "", Outcome.ACCEPTED, entry, name="" if person else name, by=self._staff_id)
            ]
            if presence.keeps_roll(read_settings(session), once=self._once):
                changes.append(presence.Stay.beginning(person, name).record())
            save(session, *changes)
        if person:
            learning.vouch(self._store, person.subject)
        return LetIn(name, Outcome.ACCEPTED).about(person)

    def check_out(self, typed: str) -> str:
        """Returns their name."""
        return presence.check_out(self._store, typed, self._staff_id, loosely=True).name

    def unlock(self, typed: str) -> str:
        """End a member's wait, and those of walk-up and of invitations, which may be what holds them up."""
        with self._store.session() as session:
            person = people.find(session, typed, loosely=True)
            lockouts = [*(lockout_of(person.subject, factor) for factor in FACTORS), IDENTIFY_LOCKOUT, CODE_LOCKOUT]
            entry = event(Action.UNLOCK, person, detail=self._log_detail("Unlocked"), by=self._staff_id)
            save(session, *(lockout.cleared() for lockout in lockouts), entry)
        return person.name

    def enrollee(self, typed: str) -> Enrollee:
        """A member who has no way in, or else a newcomer. Nothing that works is ever replaced here."""
        name = cleaned(typed)
        with self._store.session() as session:
            record = self._member(session, name)
            person = people.view(session, record) if record else None
            if person and ways_in(person, read_settings(session)):
                raise UsageError(ENROLLED_ALREADY)
            # Whoever enrols as another member of staff, or as someone with a login, could pass for them.
            if self._staff_id and person and (person.staff or person.account or needs_operator(person)):
                raise Rejected(OPERATOR_NEEDED)
        return Enrollee(self._store, person or name, staff_id=self._staff_id)

    def resume(self, visit: Visit) -> None:
        visit.log_resume(self._log_detail("Resumed"), self._staff_id)

    def end(self, visit: Visit) -> None:
        visit.end(VisitEnd.STAFF if self._staff_id else VisitEnd.OPERATOR, self._staff_id)

    def _member(self, session: Session, name: str) -> PersonRecord | None:
        person = people.find(session, name, loosely=True) if people.candidates(session, name, loosely=True) else None
        if self._staff_id:
            view = people.view(session, person) if person else None
            if _restricted(view) if view else was_removed(session, name):
                raise Rejected(OPERATOR_NEEDED)
        return person

    def _log_detail(self, deed: str) -> str:
        """The log adds the name of a member of staff."""
        return f"{deed}." if self._staff_id else f"{deed} by the operator."


def _restricted(person: Person) -> bool:
    all_revoked = was_revoked(person) and not any(each.active for each in person.enrolments)
    return all_revoked or bool(barred(person.suspended, person.until))
