"""The activity log: what was done, never a score, a feature or a picture.

An event holds a person's id and not their name, so that it follows a change of name.
"""

import functools
import itertools
import json
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from reguise.errors import Cause, DamagedRecord, ReguiseError, UsageError
from reguise.spreadsheet import write_csv
from reguise.station.history.on_event import pass_on
from reguise.station.inputs import day_of, folded, unaccented, with_number
from reguise.station.members.people import moment
from reguise.station.records import LOCAL_PREFIX, PersonRecord, Typed, read_settings
from reguise.storage.records import Change, LogLine
from reguise.storage.session import Session

MOST_EVENTS = 100_000
DAY = 86_400
DAYS_TO_BELIEVE = 4
"""The clock is believed, for deleting events, only as far as the earliest of the last few days of use."""
COLUMNS = ("time", "action", "name", "modality", "outcome", "detail", "member", "cause")

DAYS_REVERSED = Cause("days-reversed", "The first day, {start}, is after the last, {end}.")


class Action(StrEnum):
    ENROLL = "enroll"
    VERIFY = "verify"
    TEST = "test"
    """A trial of an enrolment that was just made, which admits nobody."""
    IDENTIFY = "identify"
    KIOSK = "kiosk"
    RESUME = "resume"
    VISIT = "visit"
    STAFF = "staff"
    """A member of staff proving who they are at the kiosk, to do something for a visitor."""
    INVITE = "invite"
    LOGIN = "login"
    EDIT = "edit"
    PIN = "pin"
    REISSUE = "reissue"
    REVOKE = "revoke"
    REMOVE = "remove"
    UNLOCK = "unlock"
    SETTING = "setting"
    OPERATOR = "operator"
    BACKUP = "backup"
    RESTORE = "restore"


PASSED_ON = (Action.VERIFY, Action.IDENTIFY, Action.KIOSK, Action.VISIT)
"""Admissions, refusals and departures, of which the `on-event` command is told."""


class _News(LogLine):
    """A line about what has just happened here, unlike one that a restore brings or a removal rewrites."""


@dataclass(frozen=True, slots=True)
class Event:
    number: int
    """Pass the last one of a page as `before`, for the next page."""
    time: datetime
    action: str
    name: str
    modality: str
    outcome: str
    detail: str
    member: str = ""
    """The person's member number."""
    cause: str = ""
    person_id: str = ""
    seconds: float = 0.0
    """How long a visit lasted."""

    def cells(self) -> tuple[str, ...]:
        """In the order of `COLUMNS`, at local time."""
        return self.time.astimezone().isoformat(" ", "seconds"), *(getattr(self, column) for column in COLUMNS[1:])


@dataclass(frozen=True)
class Selection:
    """Which events are wanted. Days are in local time, and both ends count."""

    search: str = ""
    """Looked for in every column but the time."""
    action: str | None = None
    start: date | None = None
    end: date | None = None
    person_id: str | None = None
    before: int | None = None
    after: int = 0


def days_of(start: date | str | None, end: date | str | None) -> tuple[date | None, date | None]:
    """The first and the last day of a selection, as they were typed."""
    first, last = (day_of(day) if day else None for day in (start, end))
    if first and last and first > last:
        raise UsageError(DAYS_REVERSED(start=first, end=last))
    return first, last


@dataclass(frozen=True, kw_only=True)
class _DaysOfUse(Typed):
    KIND = f"{LOCAL_PREFIX}days-of-use"
    days: list[int] = field(default_factory=list)


def event(
    action: Action,
    person: PersonRecord | None = None,
    modality: str = "",
    outcome: str = "done",
    detail: str | Cause = "",
    *,
    name: str = "",
    seconds: float = 0.0,
    by: str = "",
) -> LogLine:
    """`name` is only for someone who is not a member. Names and file names are left out of a cause.

    `by` is the id of the member of staff who did it.
    """
    fields = {"time": time.time(), "action": action, "name": name, "modality": modality, "outcome": outcome}
    fields |= {"person_id": person.subject.hex()} if person else {}
    fields |= {"seconds": round(seconds, 1)} if seconds else {}
    fields |= {"by": by} if by else {}
    if isinstance(detail, Cause):
        fields["cause"] = detail.code
        detail = str(detail(name="this person", source="", other="another sample"))
    return _News({**fields, "detail": detail})


def save(session: Session, *changes: Change) -> None:
    """Commit changes with the events that tell of them, and keep the log within its bounds."""
    days = _days_of_use(session)
    today = int(time.time() // DAY)
    # Days that are still to come were seen by a clock that was ahead.
    seen = [*(day for day in days if day < today), today][-DAYS_TO_BELIEVE:]
    new_numbers = itertools.count(session.last_line_number() + 1)
    session.commit(*changes, *([] if seen == days else [_DaysOfUse(days=seen).record()]))
    with suppress(ReguiseError):  # Damaged settings must not fail changes that are already made.
        for line in changes:
            if isinstance(line, LogLine):
                _tell_on_event(session, line, line.number or next(new_numbers))
        expired = _last_expired(session, seen[0] * DAY) if len(seen) == DAYS_TO_BELIEVE else 0
        if last := max(0, expired, session.last_line_number() - MOST_EVENTS):
            session.forget_lines(last)


def events(session: Session, wanted: Selection, limit: int | None = None) -> list[Event]:
    """The newest first. Those that have expired by the clock are not shown, though they may not be deleted yet."""
    return list(itertools.islice(_selected(session, wanted), limit))


def forgetting(session: Session, people: Collection[PersonRecord]) -> list[LogLine]:
    """The changes that take people out of the log. What happened stays, about nobody."""
    ids, names = {person.subject.hex() for person in people}, {folded(person.name) for person in people} - {""}
    return [
        LogLine({**line.fields, "name": "", "person_id": ""}, line.number)
        for line in (session.lines() if people else ())
        if line.fields.get("person_id") in ids or (line.fields["name"] and folded(line.fields["name"]) in names)
    ]


def export_events(path: Path, chosen: Iterable[Event]) -> None:
    write_csv(path, COLUMNS, map(Event.cells, chosen), for_excel=True)


def _tell_on_event(session: Session, line: LogLine, number: int) -> None:
    if isinstance(line, _News) and line.fields["action"] in PASSED_ON and (words := read_settings(session).on_event):
        entry = _as_event(number, line.fields, functools.partial(_known, session))
        pass_on(words, json.dumps({**asdict(entry), "time": entry.time.isoformat(timespec="seconds")}))


def _known(session: Session, person_id: str) -> dict[str, str]:
    with suppress(DamagedRecord):
        if person_id and (person := PersonRecord.read(session, bytes.fromhex(person_id))):
            return {"name": person.name, "member": person.number or ""}
    return {}


def _as_event(number: int, fields: Mapping[str, Any], known: Callable[[str], dict[str, str]]) -> Event:
    shown = {**fields, "time": moment(fields["time"]), **known(fields.get("person_id", ""))}
    if staff_id := shown.pop("by", ""):
        staff = known(staff_id)
        shown["detail"] += f" By {with_number(staff['name'], staff['member']) if staff.get('name') else 'staff'}."
    return Event(number, **shown)


def _selected(session: Session, wanted: Selection) -> Iterator[Event]:
    known, expired = functools.cache(functools.partial(_known, session)), 0
    with suppress(ReguiseError):
        expired = _last_expired(session, time.time())
    search, plain = unaccented(wanted.search), functools.cache(unaccented)
    for line in itertools.takewhile(
        lambda line: (line.number or 0) > max(expired, wanted.after), session.lines(before=wanted.before)
    ):
        fields, person_id = line.fields, line.fields.get("person_id", "")
        if wanted.action not in (None, fields["action"]) or wanted.person_id not in (None, person_id):
            continue
        if not (wanted.start or date.min) <= date.fromtimestamp(fields["time"]) <= (wanted.end or date.max):
            continue
        found = _as_event(line.number or 0, fields, known)
        if not search or search in " ".join(plain(getattr(found, column)) for column in COLUMNS[1:]):
            yield found


def _last_expired(session: Session, now: float) -> int:
    """The number of the last event that is too old at `now`. One that is dated ahead goes with those around it."""
    oldest_kept, last = now - read_settings(session).activity_days * DAY, 0
    for line in session.lines(oldest_first=True):
        if line.fields["time"] < oldest_kept:
            last = line.number or 0
        elif line.fields["time"] <= time.time():
            break
    return last


def _days_of_use(session: Session) -> list[int]:
    with suppress(DamagedRecord):
        return (_DaysOfUse.read(session) or _DaysOfUse()).days
    return []
