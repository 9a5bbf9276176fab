"""One-time codes, with which members enrol themselves at the kiosk.

The code alone says whose it is, so a visitor gives no name, and a wrong code tells nothing of who is a member.
"""

import hashlib
import math
import secrets
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TypeVar

from reguise.errors import Cause, Rejected, UsageError
from reguise.settings import Settings
from reguise.spreadsheet import write_csv
from reguise.station.attempts.lockout import Lockout
from reguise.station.attempts.policy import Outcome, barred, ways_in
from reguise.station.documents import Code, Document, Slips, byline, day_text
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import with_number
from reguise.station.members import people
from reguise.station.members.people import Person, Who, today
from reguise.station.records import LOCAL_PREFIX, PersonRecord, Typed, read_settings
from reguise.storage.records import STATION, Change
from reguise.storage.session import Session
from reguise.storage.store import Store

Result = TypeVar("Result")

DAYS_GOOD = 14
CODE_DIGITS, GROUP = 12, 4
CODE_LOCKOUT = Lockout(f"{LOCAL_PREFIX}tally-invitation", STATION, most=math.inf)
"""A wrong code is nobody's, so it counts against the station. That allows about 100 guesses a day."""

WRONG_CODE = Cause("wrong-code", "That code is wrong, used or out of date.")
NEEDS_NO_INVITATION = Cause("needs-no-invitation", "{name} is enrolled already. To start again, revoke them first.")
CANNOT_INVITE = Cause("cannot-invite", "{name} cannot be invited. {why}")


@dataclass(frozen=True)
class Invitation:
    name: str
    number: str | None
    code: str
    """It is shown once, and only its hash is kept."""
    until: date


@dataclass(frozen=True, kw_only=True)
class _InvitationRecord(Typed):
    """The subject is the person's id, so that a new code cancels their last."""

    KIND = f"{LOCAL_PREFIX}invitation"
    digest: str
    first_day: str
    last_day: str
    enrolments: str
    """Any enrolment or revoke changes this, and so uses the code up."""


def invite(store: Store, whos: Iterable[Who], hand_over: Callable[[list[Invitation]], Result]) -> Result:
    """Invite all the people or none. If `hand_over` cannot write the new codes, their earlier ones still work."""
    first, last = today(), today() + timedelta(DAYS_GOOD)
    with store.session() as session:
        settings, made, changes = read_settings(session), list[Invitation](), list[Change]()
        for record in {p.subject: p for p in (people.find(session, who) for who in whos)}.values():
            person = people.view(session, record)
            if why := barred(person.suspended, person.until):
                raise UsageError(CANNOT_INVITE(name=person.label, why=why))
            if ways_in(person, settings):
                raise UsageError(NEEDS_NO_INVITATION(name=person.label))
            code = " ".join(f"{secrets.randbelow(10**GROUP):0{GROUP}}" for _ in range(CODE_DIGITS // GROUP))
            kept = _InvitationRecord(
                subject=record.subject,
                digest=_digest(code),
                first_day=str(first),
                last_day=str(last),
                enrolments=_enrolments(person),
            )
            changes += [kept.record(), event(Action.INVITE, record, detail=f"The code is good until {last}.")]
            made.append(Invitation(person.name, person.number, code, last))
        result = hand_over(made)
        save(session, *changes)
    return result


def invited(store: Store) -> dict[str, date]:
    """The last day of each code that is still good, by its person's id."""
    with store.session() as session:
        good = [kept for kept in _kept(session) if _holder(session, kept)]
    return {kept.subject.hex(): date.fromisoformat(kept.last_day) for kept in good}


def still_to_enrol(everyone: Iterable[Person], settings: Settings) -> list[Person]:
    """Those with no way in. Someone who is suspended, has lapsed or needs the operator is invited only by name."""
    return [
        person
        for person in everyone
        if not (ways_in(person, settings) or barred(person.suspended, person.until) or needs_operator(person))
    ]


def needs_operator(person: Person) -> bool:
    """Whether enrolling them would undo a revoke, or replace what a backup or the models would make work again."""
    return bool(was_revoked(person) or person.damaged or any(each.lacks_models for each in person.enrolments))


def was_revoked(person: Person) -> bool:
    return any(not enrolment.active for enrolment in person.enrolments)


def redeem(store: Store, code: str) -> Person:
    """Whose code it is. Raises `Rejected` or `Locked`."""
    with store.session() as session:
        CODE_LOCKOUT.count_failure(session)
        if (person := holder(session, code)) is None:
            save(session, event(Action.INVITE, outcome=Outcome.REJECTED, detail=WRONG_CODE))
            raise Rejected(WRONG_CODE)
        save(session, CODE_LOCKOUT.passed())
    return person


def holder(session: Session, code: str) -> Person | None:
    """None unless the code is good now."""
    digest = _digest(code)
    return next(
        (_holder(session, kept) for kept in _kept(session) if secrets.compare_digest(kept.digest, digest)), None
    )


def slips(invitations: Sequence[Invitation], settings: Settings) -> Document:
    where = f"At the {settings.kiosk_name} kiosk" if settings.kiosk_name else "At the kiosk"
    each = [
        Document(
            with_number(invitation.name, invitation.number),
            blocks=[
                f"{where}, touch “First time here?” and type this code:",
                Code(invitation.code),
                f"It works once, until {day_text(invitation.until)}. Keep it to yourself.",
            ],
        )
        for invitation in invitations
    ]
    return Document("Invitations", byline(settings.kiosk_name), [Slips(each)])


def export_invitations(path: Path, invitations: Iterable[Invitation]) -> None:
    rows = [(each.name, each.number or "", each.code, str(each.until)) for each in invitations]
    write_csv(path, ("name", "number", "code", "until"), rows, for_excel=True)


def _kept(session: Session) -> list[_InvitationRecord]:
    return [_InvitationRecord.of(record) for record in session.heads(_InvitationRecord.KIND)]


def _holder(session: Session, kept: _InvitationRecord) -> Person | None:
    record = PersonRecord.read(session, kept.subject)
    if record is None or record.removed or not kept.first_day <= str(today()) <= kept.last_day:
        return None
    person = people.view(session, record)
    return person if _enrolments(person) == kept.enrolments and not barred(person.suspended, person.until) else None


def _digest(code: str) -> str:
    """Only the digits count, in whatever script they are typed."""
    digits = "".join(str(unicodedata.digit(letter)) for letter in code if letter.isdecimal())
    return hashlib.sha256(digits.encode()).hexdigest()


def _enrolments(person: Person) -> str:
    return repr([(str(e.modality), str(e.enrolled_at), str(e.revoked_at)) for e in person.enrolments])
