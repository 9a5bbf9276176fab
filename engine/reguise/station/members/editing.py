"""Changing a member's record: their details, a revoke, a removal, and clearing a lockout."""

import re
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reguise.errors import Cause, UsageError
from reguise.station.attempts.lockout import IDENTIFY_LOCKOUT, lockout_of
from reguise.station.history.activity import Action, event, forgetting, save
from reguise.station.inputs import as_text, cleaned, day_of, folded, unaccented
from reguise.station.members import people
from reguise.station.members.people import Person, Who
from reguise.station.members.traces import RemovalRecord
from reguise.station.records import (
    FACTORS,
    PIN_ONLY,
    EnrolmentRecord,
    Factor,
    PersonRecord,
    account_label,
    name_label,
    number_label,
)
from reguise.storage.records import SUBJECT_BYTES, Change, Deletion
from reguise.storage.session import Session
from reguise.storage.store import Store

NUMBER_TAKEN = Cause("number-taken", "{number} is already the number or the name of {other}.")
NAME_IS_NUMBER = Cause("name-is-number", "{name} is the member number of {other}.")
NAMESAKE = Cause("namesake", "Someone else is called {name}. Two people can share a name only if both have a number.")
ACCOUNT_TAKEN = Cause("account-taken", "The account {account} is already that of {other}.")
BAD_ACCOUNT = Cause("bad-account", "{account!r} is not the name of a Linux account.")
UNKNOWN_DETAIL = Cause("unknown-detail", "A person has no {detail!r}. They have {known}.")
NOT_SHARED = Cause("not-shared", "A name, a number or an account can be given to only one person at a time.")
NOT_A_SWITCH = Cause("not-a-switch", "The detail {detail!r} must be True or False.")
NUMBER_IN_USE = Cause("number-in-use", "{name} gets in by a PIN alone, and needs a member number for that.")

_WORDS = {"name": "name", "number": "number", "until": "last day", "consent": "consent", "account": "account"}
"""The details that are text, as the activity log names them."""
_SWITCHES = {"suspended": ("Resumed.", "Suspended."), "staff": ("No longer staff.", "Made staff.")}
"""What the log says when each is turned off, and on."""


def with_details(person: PersonRecord, details: Mapping[str, Any]) -> PersonRecord:
    """Check and apply what was typed. None or nothing clears a detail, as does "never" for the last day."""
    changes: dict[str, Any] = {}
    for detail, value in details.items():
        if detail in _SWITCHES:
            if not isinstance(value, bool):
                raise UsageError(NOT_A_SWITCH(detail=detail))
            changes[detail] = value
        elif detail not in _WORDS:
            raise UsageError(UNKNOWN_DETAIL(detail=detail, known=", ".join([*_WORDS, *_SWITCHES])))
        elif detail != "name" and (value in (None, "") or (detail == "until" and folded(str(value)) == "never")):
            changes[detail] = None
        elif detail == "until":
            changes[detail] = day_of(value).isoformat()
        elif detail == "account" and not re.fullmatch(r"[^\s:/\0-][^\s:/\0]{0,255}", as_text(value, detail)):
            raise UsageError(BAD_ACCOUNT(account=value))
        else:
            changes[detail] = cleaned(value, detail)
    if changes.get("consent", person.consent) != person.consent:
        changes["consent_at"] = changes["consent"] and time.time()
    return replace(person, **changes)


def newcomer(name: str) -> PersonRecord:
    """Someone who is not stored yet. Their counter is 0 until they are."""
    return PersonRecord(subject=secrets.token_bytes(SUBJECT_BYTES), name=cleaned(name), counter=0)


def stored(session: Session, before: PersonRecord, after: PersonRecord, *, by_roster: bool = False) -> list[Change]:
    """The change, if there is one, that stores a person's new details. Raises if they clash with someone else's."""
    if after == before and before.counter:
        return []
    if not before.counter or (before.name, before.number, before.account) != (after.name, after.number, after.account):
        require_distinct(session, after)
    if before.number and not after.number and session.has(PIN_ONLY, after.subject, keyed=True):
        raise UsageError(NUMBER_IN_USE(name=before.name))
    return [after.following(before, by_hand=not by_roster).record()]


def require_distinct(session: Session, person: PersonRecord) -> None:
    for other in lookalikes(session, person):
        if cause := clash(person, other):
            raise UsageError(cause)


def lookalikes(session: Session, person: PersonRecord) -> list[PersonRecord]:
    """Everyone else who might clash with a person."""
    found = (record for label in rival_labels(person) for record in session.find(label))
    return [PersonRecord.even_if_damaged(record) for record in found if record.subject != person.subject]


def rival_labels(person: PersonRecord) -> list[str]:
    texts = filter(None, (person.number, person.name))
    labels = [label(text) for text in texts for label in (number_label, name_label)]
    return [*labels, account_label(person.account)] if person.account else labels


def clash(person: PersonRecord, other: PersonRecord) -> Cause | None:
    """Whatever is typed for a person must lead to them alone. The argument `what` names the detail that is shared."""
    number = folded(other.number or "")
    if person.number and (folded(person.number) == number or unaccented(person.number) == unaccented(other.name)):
        return NUMBER_TAKEN(number=person.number, other=other.label, what="number")
    if folded(person.name) == number:
        return NAME_IS_NUMBER(name=person.name, other=other.label, what="number")
    if folded(person.name) == folded(other.name) and not (other.number and person.number):
        return NAMESAKE(name=person.name, what="name")
    if person.account and person.account == other.account:
        return ACCOUNT_TAKEN(account=person.account, other=other.label, what="account")
    return None


def edit(store: Store, whos: Sequence[Who], details: Mapping[str, Any]) -> list[Person]:
    """Change all the people or none."""
    with store.session() as session:
        found = list({person.subject: person for person in (people.find(session, who) for who in whos)}.values())
        if len(found) > 1 and any(details.get(detail) for detail in ("name", "number", "account")):
            raise UsageError(NOT_SHARED)
        edited, changes = [with_details(person, details) for person in found], list[Change]()
        for before, after in zip(found, edited, strict=True):
            if change := stored(session, before, after):
                changes += [*change, event(Action.EDIT, after, detail=describe_change(before, after))]
        if changes:
            save(session, *changes)
        return [people.view(session, person) for person in edited]


def describe_change(before: PersonRecord, after: PersonRecord) -> str:
    """What changed, without the values, which would keep a name in the log."""
    changed = [words for detail, words in _WORDS.items() if getattr(before, detail) != getattr(after, detail)]
    switched = [words[after.value(d)] for d, words in _SWITCHES.items() if before.value(d) != after.value(d)]
    return " ".join([*switched, *([f"Changed the {' and '.join(changed)}."] if changed else [])])


def revoke(store: Store, who: Who, only: Factor | None) -> list[Factor]:
    """The record's head stays, without its template or key."""
    with store.session() as session:
        person, changes = people.find(session, who), list[Change]()
        factors = people.active_factors(session, person, only)
        for header in filter(None, (session.header_even_if_damaged(factor, person.subject) for factor in factors)):
            old = EnrolmentRecord.even_if_damaged(header)
            revoked = old.changed(counter=old.counter + 1, template_digest="", revoked_at=time.time())
            changes += [revoked.record(), event(Action.REVOKE, person, header.kind)]
        save(session, *changes)
    return factors


def remove(store: Store, whos: Iterable[Who]) -> None:
    with store.session() as session:
        headers = {header.subject: header for header in (people.header_of(session, who) for who in whos)}
        changes = list[Change](forgetting(session, list(map(PersonRecord.of, headers.values()))))
        for subject, header in headers.items():
            person = PersonRecord.even_if_damaged(header)
            gone = person.gone()
            changes += [*erasing(session, subject), gone.record(), event(Action.REMOVE)]
            changes.append(RemovalRecord.about(person).record())
        save(session, *changes)


def erasing(session: Session, subject: bytes) -> list[Change]:
    """The changes that delete every record about a person, of whatever kind."""
    return [Deletion(kind, subject) for kind in session.kinds() if session.has(kind, subject)]


def unlock(store: Store, who: Who) -> None:
    with store.session() as session:
        person = people.find(session, who)
        save(session, *(lockout_of(person.subject, f).cleared() for f in FACTORS), event(Action.UNLOCK, person))


def unlock_identification(store: Store) -> None:
    with store.session() as session:
        save(session, IDENTIFY_LOCKOUT.cleared(), event(Action.UNLOCK, detail="Identification."))
