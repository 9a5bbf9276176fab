"""Who has come in and not left, and the guests whose names the log holds."""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from reguise.errors import Cause, DamagedRecord, UnknownName, UsageError
from reguise.plurals import counted
from reguise.settings import KioskMode, Settings
from reguise.station.documents import Document, Table, moment_text
from reguise.station.history.activity import Action, Selection, event, events, forgetting, save
from reguise.station.inputs import cleaned, folded, unaccented
from reguise.station.members import people
from reguise.station.members.people import Who, moment
from reguise.station.records import LOCAL_PREFIX, PersonRecord, Typed, read_settings
from reguise.storage.records import SUBJECT_BYTES, Change, Deletion, LogLine
from reguise.storage.session import Session
from reguise.storage.store import Store

HOUR = 3600

CHECKED_OUT = Cause("checked-out", "Checked out.")
NOT_IN = Cause("not-in", "{name} is not in.")
UNKNOWN_GUEST = Cause("unknown-guest", "The log has no guest named {name}.")


@dataclass(frozen=True)
class Presence:
    name: str
    number: str | None
    since: datetime
    person_id: str | None

    @property
    def guest(self) -> bool:
        return self.person_id is None


@dataclass(frozen=True)
class Guest:
    name: str
    visits: int
    last_visit: datetime


@dataclass(frozen=True, kw_only=True)
class Stay(Typed):
    """A member's has their id as its subject, and so goes when they are removed."""

    KIND = f"{LOCAL_PREFIX}stay"
    since: float
    guest: str = ""
    at_computer: bool = False

    @classmethod
    def beginning(cls, person: PersonRecord | None, name: str, *, at_computer: bool = False) -> "Stay":
        guest = "" if person else name
        return cls(subject=_subject(person, name), since=time.time(), guest=guest, at_computer=at_computer)

    def lapsed(self, settings: Settings) -> bool:
        """Whether they are taken to have left without checking out."""
        return not self.at_computer and time.time() - self.since > settings.kiosk_stay_hours * HOUR

    def ended(self) -> Deletion:
        return Deletion(self.KIND, self.subject)


def keeps_roll(settings: Settings, *, once: bool) -> bool:
    """Whether an admission checks someone in. A computer's visit puts them on the roll by itself."""
    return (settings.kiosk_mode if once else settings.mode) == KioskMode.DESK


def stay_of(session: Session, person: PersonRecord | None, name: str = "") -> Stay | None:
    """`name` is for a guest."""
    with suppress(DamagedRecord):
        if (stay := Stay.read(session, _subject(person, name))) and not stay.lapsed(read_settings(session)):
            return stay
    return None


def departure(stay: Stay, person: PersonRecord | None, staff_id: str = "") -> tuple[Deletion, LogLine]:
    """The changes that check someone out."""
    seconds = max(0.0, time.time() - stay.since)
    entry = event(Action.VISIT, person, "", "done", CHECKED_OUT, name=stay.guest, seconds=seconds, by=staff_id)
    return stay.ended(), entry


def clear_stale(session: Session) -> None:
    """For a kiosk that is starting: a visit that a power cut ended, and each stay that has lapsed."""
    settings = read_settings(session)
    if stale := [stay.ended() for stay in _stays(session) if stay.at_computer or stay.lapsed(settings)]:
        session.commit(*stale)


def here(store: Store) -> list[Presence]:
    """In name order."""
    with store.session() as session:
        settings = read_settings(session)
        found = [_presence(session, stay) for stay in _stays(session) if not stay.lapsed(settings)]
    return sorted(found, key=lambda presence: (unaccented(presence.name), presence.number or ""))


def check_out(store: Store, who: Who | Presence, staff_id: str = "", *, loosely: bool = False) -> Presence:
    """A member or a guest who left without checking out."""
    with store.session() as session:
        if isinstance(who, Presence):
            person, name = people.find(session, who.person_id) if who.person_id else None, who.name
        else:
            name = people.shown(who)
            is_guest = stay_of(session, None, name) or not people.candidates(session, who, loosely=loosely)
            person = None if is_guest else people.find(session, who, loosely=loosely)
        if (stay := stay_of(session, person, name)) is None:
            raise UsageError(NOT_IN(name=name))
        presence = _presence(session, stay)
        save(session, *departure(stay, person, staff_id))
    return presence


def fire_roll(present: list[Presence], settings: Settings) -> Document:
    rows = [(p.name, "Guest" if p.guest else p.number or "", moment_text(p.since), "\N{BALLOT BOX}") for p in present]
    count = f"{len(present):,} in at {moment_text(moment(time.time()))}"
    if settings.mode is KioskMode.DOOR:
        note = "This kiosk is a door, which does not see people leave, and so keeps no roll. A desk does."
    else:
        note = f"Anyone who has not checked out after {counted(settings.kiosk_stay_hours, 'hour')} is left off."
    table = Table(("Name", "Number", "In since", "Safe"), rows, "Nobody is checked in.")
    return Document("Who is in", " · ".join(filter(None, (settings.kiosk_name, count))), [table, note])


def guests(store: Store, search: str = "") -> list[Guest]:
    """The latest first."""
    found: dict[str, Guest] = {}
    with store.session() as session:
        for visit in events(session, Selection(action=Action.KIOSK, person_id="")):
            if visit.name and unaccented(search) in unaccented(visit.name):
                known = found.get(folded(visit.name), Guest(visit.name, 0, visit.time))
                found[folded(visit.name)] = Guest(known.name, known.visits + 1, known.last_visit)
    return list(found.values())


def forget_guest(store: Store, name: str) -> None:
    """Take a guest's name out of the log and off the roll. What happened stays, about nobody."""
    with store.session() as session:
        guest = PersonRecord(subject=_subject(None, name), name=cleaned(name))
        changes: list[Change] = [*forgetting(session, [guest])]
        if not (changes or session.has(Stay.KIND, guest.subject)):
            raise UnknownName(UNKNOWN_GUEST(name=guest.name))
        save(session, *changes, Deletion(Stay.KIND, guest.subject), event(Action.REMOVE, detail="A guest's name."))


def _subject(person: PersonRecord | None, name: str) -> bytes:
    return person.subject if person else hashlib.sha256(f"guest:{folded(name)}".encode()).digest()[:SUBJECT_BYTES]


def _stays(session: Session) -> list[Stay]:
    return [Stay.of(record) for record in session.heads(Stay.KIND)]


def _presence(session: Session, stay: Stay) -> Presence:
    """Someone whose record is damaged is still in the building, and so still on the roll."""
    if stay.guest:
        return Presence(stay.guest, None, moment(stay.since), None)
    header = session.header_even_if_damaged(PersonRecord.KIND, stay.subject)
    person = PersonRecord.of(header) if header else PersonRecord()
    return Presence(person.name or "A member", person.number, moment(stay.since), stay.subject.hex())
