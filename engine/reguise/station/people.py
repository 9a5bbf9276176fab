"""Who is enrolled. A person is the records that share a name, one for each modality."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from reguise.engines.catalogue import Modality
from reguise.errors import DamagedRecord, KeyMissing, NotEnrolled, UnknownName
from reguise.station.lockout import MOST_FAILURES, Tally, counter_of, tally_kind
from reguise.station.names import Name, folded
from reguise.storage.records import Record
from reguise.storage.session import Session


@dataclass(frozen=True, slots=True)
class Enrolment:
    name: str
    modality: Modality
    engine: str
    version: int
    pin: bool
    """Whether a PIN is mixed into the key."""
    looks: int
    enrolled_at: datetime
    key_issued_at: datetime
    revoked_at: datetime | None
    picture: bytes
    """36 bytes drawn from the protected template, which all change at a reissue. Empty once revoked."""
    last_attempt_at: datetime | None
    failures: int
    """Straight failures up to the last attempt. 0 means that it was accepted."""
    locked: bool

    @property
    def active(self) -> bool:
        return self.revoked_at is None


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    face: Enrolment | None
    voice: Enrolment | None

    @property
    def enrolments(self) -> list[Enrolment]:
        return [enrolment for enrolment in (self.face, self.voice) if enrolment]


def everyone(session: Session) -> list[Person]:
    """In name order. Damaged records are left out: `reguise doctor` counts them."""
    found: dict[bytes, dict[Modality, Enrolment]] = {}
    for modality in Modality:
        tallies = {record.subject: Tally(**record.head) for record in session.heads(tally_kind(modality))}
        some_damaged = len(tallies) < session.count(tally_kind(modality))
        for record in session.heads(modality):
            tally = _tally(session, record.subject, modality) if some_damaged else tallies.get(record.subject)
            found.setdefault(record.subject, {})[modality] = enrolment_of(record, tally)
    return sorted(map(_person, found.values()), key=lambda person: folded(person.name))


def person_at(session: Session, subject: bytes) -> Person | None:
    found: dict[Modality, Enrolment] = {}
    for modality in Modality:
        with suppress(DamagedRecord):
            if record := session.get(modality, subject):
                found[modality] = enrolment_of(record, _tally(session, subject, modality))
    return _person(found) if found else None


def known_as(session: Session, name: Name) -> str:
    """The name as it was first enrolled."""
    person = person_at(session, name.subject)
    return person.name if person else name.text


def require_known(session: Session, name: Name) -> None:
    if not any(session.has(modality, name.subject) for modality in Modality):
        raise UnknownName(f"Nobody named {name.text} is enrolled. `reguise list` shows who is.")


def active_modalities(session: Session, name: Name, only: Modality | None) -> list[Modality]:
    """Those of a person's enrolments that have a key, damaged or not. There is at least one."""
    require_known(session, name)
    active = [m for m in Modality if only in (None, m) and session.has(m, name.subject, keyed=True)]
    if not active:
        kind = f"{only} enrolment" if only else "enrolment"
        revoked = any(only in (None, m) and session.has(m, name.subject) for m in Modality)
        state = f"The {kind} of {name.text} was revoked" if revoked else f"{name.text} has no {kind}"
        raise NotEnrolled(f"{state}. Make one with `reguise enroll`.")
    return active


def active_record(session: Session, name: Name, modality: Modality, *, whole: bool = False) -> Record:
    active_modalities(session, name, modality)
    remedy = "Restore a backup, or enrol again with `reguise enroll --replace`."
    try:
        record = session.get(modality, name.subject, whole=whole)
    except DamagedRecord as error:
        raise DamagedRecord(f"The {modality} enrolment of {name.text} was altered or damaged. {remedy}") from error
    except KeyMissing as error:
        raise KeyMissing(f"The key of the {modality} enrolment of {name.text} is missing. {remedy}") from error
    assert record is not None
    return record


def removal_kind(modality: str) -> str:
    """The kind of the nameless record that keeps a restore from bringing a removed person back."""
    return f"removed-{modality}"


def enrolment_of(record: Record, tally: Tally | None = None) -> Enrolment:
    head, tally = record.head, tally or Tally()
    return Enrolment(
        name=head["name"],
        modality=Modality(record.kind),
        engine=head["engine"],
        version=head["version"],
        pin=head["pin"],
        looks=head["looks"],
        enrolled_at=moment(head["enrolled_at"]),
        key_issued_at=moment(head["key_issued_at"]),
        revoked_at=moment(head["revoked_at"]) if "revoked_at" in head else None,
        picture=bytes.fromhex(head["picture"]),
        last_attempt_at=None if tally.tried_at is None else moment(tally.tried_at),
        failures=tally.failures,
        locked=tally.failures >= MOST_FAILURES or tally.wait(time.time()) > 0,
    )


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _tally(session: Session, subject: bytes, modality: Modality) -> Tally:
    try:
        return counter_of(subject, modality).read(session)
    except DamagedRecord:
        return Tally(MOST_FAILURES)  # A damaged count locks.


def _person(enrolments: dict[Modality, Enrolment]) -> Person:
    first = next(iter(enrolments.values()))
    return Person(first.name, enrolments.get(Modality.FACE), enrolments.get(Modality.VOICE))
