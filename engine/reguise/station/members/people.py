"""Who is at the station: finding a person by number, name or id, and what callers see of them."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from reguise.engines.catalogue import ENGINES, LISTINGS
from reguise.engines.listing import Listing, Modality
from reguise.errors import AmbiguousName, Cause, DamagedRecord, KeyMissing, NotEnrolled, UnknownName
from reguise.station.attempts.lockout import MOST_FAILURES, Tally, lockout_of, tally_kind
from reguise.station.inputs import cleaned, may_stand_for, same_spelling, unaccented, with_number
from reguise.station.records import FACTORS, PIN_ONLY, EnrolmentRecord, Factor, PersonRecord, name_label, number_label
from reguise.storage.records import SUBJECT_BYTES, Record
from reguise.storage.session import Session

SHORT_ID = 12
"""This many characters of an id will do for all of it."""
_MOST_ZEROS = 10

UNKNOWN_NAME = Cause("unknown-name", "Nobody named {name} is enrolled.")
NEAR_NAME = Cause("near-name", "Nobody is named exactly {name}. For {others}, give the exact name or the number.")
AMBIGUOUS_NAME = Cause("ambiguous-name", "More than one person is called {name}. Use a number: {choices}.")
DAMAGED_PERSON = Cause("damaged-person", "The record of {name} was altered or damaged.")
NOT_ENROLLED = Cause("not-enrolled", "{name} has no {what}.")
REVOKED = Cause("revoked", "The {what} of {name} was revoked.")
DAMAGED_ENROLMENT = Cause("damaged-enrolment", "The {modality} enrolment of {name} was altered or damaged.")
ENROLMENT_KEY_MISSING = Cause("enrolment-key-missing", "The key of the {modality} enrolment of {name} is missing.")


@dataclass(frozen=True, slots=True)
class Enrolment:
    person_id: str
    name: str
    number: str | None
    modality: Factor
    """ "face", "voice", or "pin" for a PIN alone, which has no engine."""
    engine: str
    version: int
    pin: bool
    """Whether a PIN is mixed into the key."""
    prompts: bool
    """Whether a live attempt must answer the liveness prompts."""
    needs_pin: bool
    """Whether it is too weak for the kiosk without a PIN."""
    looks: int
    enrolled_at: datetime
    key_issued_at: datetime
    revoked_at: datetime | None
    template_digest: bytes
    """36 bytes drawn from the protected template, which all change at a reissue. Empty once revoked."""
    last_attempt_at: datetime | None
    failures: int
    """Straight failures up to the last attempt. 0 means that it was accepted."""
    locked: bool
    facts: Mapping[str, float] = field(default_factory=dict, compare=False)
    """What it was made with, as its engine measured it."""
    learned: int = 0
    """How many attempts have taught it."""
    warnings: tuple[Cause, ...] = ()
    """What the operator should know of an enrolment that was just made."""

    @property
    def label(self) -> str:
        return with_number(self.name, self.number)

    @property
    def active(self) -> bool:
        return self.revoked_at is None

    @property
    def listing(self) -> Listing | None:
        """None for a PIN alone, and for an engine from a later release."""
        return _LISTINGS.get((self.engine, self.version))

    @property
    def upgradable(self) -> bool:
        return self.active and superseded(self.engine, self.version)

    @property
    def lacks_models(self) -> bool:
        """Whether this machine cannot run its engine. A PIN alone needs none."""
        return self.modality != PIN_ONLY and not (self.listing and self.listing.installed)


_LISTINGS = {(listing.name, listing.version): listing for listing in LISTINGS}


@dataclass(frozen=True, slots=True)
class Consent:
    at: datetime
    how: str


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    """Never changes."""
    name: str
    number: str | None
    until: date | None
    """The last day, in local time, on which they are admitted."""
    suspended: bool
    consent: Consent | None
    account: str | None
    """The Linux account that they may log in to."""
    face: Enrolment | None
    voice: Enrolment | None
    pin_only: Enrolment | None
    damaged: tuple[Factor, ...] = ()
    """Their enrolments that cannot be read."""
    staff: bool = False

    @property
    def label(self) -> str:
        return with_number(self.name, self.number)

    @property
    def enrolments(self) -> list[Enrolment]:
        return [enrolment for enrolment in (self.face, self.voice, self.pin_only) if enrolment]

    @property
    def expired(self) -> bool:
        return self.until is not None and self.until < today()

    def enrolment(self, factor: str) -> Enrolment | None:
        """The one that is in force, if any."""
        return next((e for e in self.enrolments if e.modality == factor and e.active), None)

    def matches(self, search: str) -> bool:
        known = unaccented(f"{self.name} {self.number or ''}")
        return all(word in known for word in unaccented(search).split())


Who = str | Person
"""A number, a name that only one person has, an id, or a `Person`."""


def superseded(engine: str, version: int) -> bool:
    """Whether an engine has a newer version."""
    return engine in ENGINES and ENGINES[engine].version > version


def candidates(session: Session, who: Who, *, loosely: bool = False) -> list[Record]:
    """The headers of the people whom `who` fits best: by number, by id, or by name.

    `loosely`, a name may lack accents. That is for reading and for attempts, and never for changing anybody.
    """
    text = who.id if isinstance(who, Person) else cleaned(who)
    if found := session.find(number_label(text)):
        return found
    if re.fullmatch(f"[0-9a-f]{{{SHORT_ID},{2 * SUBJECT_BYTES}}}", text):
        whole_id, kind = len(text) == 2 * SUBJECT_BYTES, PersonRecord.KIND
        headers = (
            [session.header_even_if_damaged(kind, bytes.fromhex(text))]
            if whole_id
            else session.headers_even_if_damaged(kind)
        )
        # Someone who was removed has no labels.
        if found := [r for r in headers if r and r.labels and r.subject.hex().startswith(text)]:
            return found
    found = session.find(name_label(text))
    exact = [record for record in found if not record.head or spelt(record, text)]
    return exact or [record for record in found if loosely and may_stand_for(text, PersonRecord.of(record).name)]


def near(session: Session, text: str) -> list[str]:
    """The labels of those who have this name but for its accents, or this number but for leading zeros."""
    digits = text.lstrip("0")
    numbers = [number_label("0" * zeros + digits) for zeros in range(_MOST_ZEROS)] if digits.isdecimal() else []
    return [PersonRecord.of(found).label for label in (name_label(text), *numbers) for found in session.find(label)]


def require_no_near_name(session: Session, who: Who) -> None:
    """For a name that fits nobody exactly: raise, naming those who may have been meant."""
    if isinstance(who, str) and (others := near(session, cleaned(who))):
        raise UnknownName(NEAR_NAME(name=shown(who), others=" or ".join(others)))


def spelt(header: Record, name: str) -> bool:
    """Whether a person has just this name, accents and all."""
    return same_spelling(PersonRecord.of(header).name, name)


def header_of(session: Session, who: Who, *, loosely: bool = False) -> Record:
    """Of a damaged record, the head is empty."""
    found = candidates(session, who, loosely=loosely)
    if not (found or loosely):
        require_no_near_name(session, who)
    return only(found, who)


def only(found: list[Record], who: Who) -> Record:
    if not found:
        raise UnknownName(UNKNOWN_NAME(name=shown(who)))
    if len(found) > 1:
        choices = sorted(PersonRecord.of(record).number or record.subject.hex()[:SHORT_ID] for record in found)
        raise AmbiguousName(AMBIGUOUS_NAME(name=shown(who), choices=", ".join(choices)))
    return found[0]


def find(session: Session, who: Who, *, loosely: bool = False) -> PersonRecord:
    header = header_of(session, who, loosely=loosely)
    if not header.head:
        raise DamagedRecord(DAMAGED_PERSON(name=shown(who)))
    return PersonRecord.of(header)


def again(session: Session, person: PersonRecord) -> PersonRecord:
    """Someone who was found in an earlier session, as they are now."""
    now = PersonRecord.read(session, person.subject)
    if now is None or now.removed:
        raise UnknownName(UNKNOWN_NAME(name=person.name))
    return now


def is_member(session: Session, subject: bytes) -> bool:
    """Someone who was removed has no labels."""
    header = session.header_even_if_damaged(PersonRecord.KIND, subject)
    return header is not None and bool(header.labels)


def shown(who: Who) -> str:
    return who.label if isinstance(who, Person) else cleaned(who)


def members(session: Session) -> list[PersonRecord]:
    """Damaged records are left out: the doctor counts them."""
    return [person for person in map(PersonRecord.of, session.heads(PersonRecord.KIND)) if not person.removed]


def active_factors(session: Session, person: PersonRecord, which: Factor | None) -> list[Factor]:
    """Those of a person's enrolments that have a key, damaged or not. There is at least one."""
    wanted = [factor for factor in FACTORS if which in (None, factor)]
    if active := [factor for factor in wanted if session.has(factor, person.subject, keyed=True)]:
        return active
    headers = filter(None, (session.header_even_if_damaged(factor, person.subject) for factor in wanted))
    revoked = any(EnrolmentRecord.of(header).revoked_at for header in headers)
    what = "PIN of their own" if which == PIN_ONLY else f"{which} enrolment" if which else "enrolment"
    raise NotEnrolled((REVOKED if revoked else NOT_ENROLLED)(name=person.name, what=what))


def active_record(session: Session, person: PersonRecord, factor: Factor, *, whole: bool = False) -> EnrolmentRecord:
    active_factors(session, person, factor)
    try:
        record = session.get(factor, person.subject, whole=whole)
    except DamagedRecord as error:
        raise DamagedRecord(DAMAGED_ENROLMENT(modality=factor, name=person.name)) from error
    except KeyMissing as error:
        raise KeyMissing(ENROLMENT_KEY_MISSING(modality=factor, name=person.name)) from error
    assert record is not None
    return EnrolmentRecord.of(record)


def everyone(session: Session) -> list[Person]:
    """In name order."""
    headers = {
        factor: {record.subject: record for record in session.headers_even_if_damaged(factor)} for factor in FACTORS
    }
    counts, tallies = session.counts(), dict[tuple[str, bytes], Tally]()
    for factor in FACTORS:
        read = {record.subject: Tally(**record.head) for record in session.heads(tally_kind(factor))}
        if len(read) < counts.get(tally_kind(factor), 0):  # Some are damaged, and only `_tally` can tell whose.
            read = {subject: _tally(session, subject, factor) for subject in headers[factor]}
        tallies |= {(factor, subject): tally for subject, tally in read.items()}

    def held(subject: bytes) -> list[tuple[Record, Tally | None]]:
        return [(found[subject], tallies.get((f, subject))) for f, found in headers.items() if subject in found]

    people = [_person(person, held(person.subject)) for person in members(session)]
    return sorted(people, key=lambda person: (unaccented(person.name), person.name, person.number or ""))


def view(session: Session, person: PersonRecord) -> Person:
    headers = filter(None, (session.header_even_if_damaged(factor, person.subject) for factor in FACTORS))
    return _person(person, [(header, _tally(session, person.subject, header.kind)) for header in headers])


def needs_pin(record: EnrolmentRecord) -> bool:
    """Whether an enrolment is too weak without a PIN, by its engine or by its person. Nothing else decides this."""
    listing = _LISTINGS.get((record.engine, record.version))
    return record.needs_pin or listing is None or listing.needs_pin


def enrolment_of(person: PersonRecord, record: EnrolmentRecord, tally: Tally | None = None) -> Enrolment:
    tally = tally or Tally()
    return Enrolment(
        person_id=person.subject.hex(),
        name=person.name,
        number=person.number,
        modality=record.factor,
        engine=record.engine,
        version=record.version,
        pin=record.pin,
        prompts=record.prompts,
        needs_pin=needs_pin(record),
        looks=record.looks,
        enrolled_at=moment(record.enrolled_at or 0),
        key_issued_at=moment(record.key_issued_at or 0),
        revoked_at=None if record.revoked_at is None else moment(record.revoked_at),
        template_digest=bytes.fromhex(record.template_digest),
        last_attempt_at=None if tally.tried_at is None else moment(tally.tried_at),
        failures=tally.failures,
        facts=record.facts,
        learned=record.learned,
        locked=tally.failures >= MOST_FAILURES or tally.wait(time.time()) > 0,
    )


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def today() -> date:
    return date.fromtimestamp(time.time())


def _tally(session: Session, subject: bytes, factor: str) -> Tally:
    with suppress(DamagedRecord):
        return lockout_of(subject, factor).read(session)
    return Tally(MOST_FAILURES)  # A damaged count locks.


def _person(person: PersonRecord, headers: list[tuple[Record, Tally | None]]) -> Person:
    records = [(EnrolmentRecord.of(header), tally, bool(header.head)) for header, tally in headers]
    listed = {record.factor: enrolment_of(person, record, tally) for record, tally, _ in records if record.enrolled_at}
    return Person(
        id=person.subject.hex(),
        name=person.name,
        number=person.number,
        until=person.last_day,
        suspended=person.suspended,
        consent=Consent(moment(person.consent_at or 0), person.consent) if person.consent else None,
        account=person.account,
        face=listed.get(Modality.FACE),
        voice=listed.get(Modality.VOICE),
        pin_only=listed.get(PIN_ONLY),
        damaged=tuple(record.factor for record, _, whole in records if not whole),
        staff=person.staff,
    )
