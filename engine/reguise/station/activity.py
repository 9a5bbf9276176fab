"""The activity log: what was done, never a score, a feature or a picture."""

import itertools
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from reguise.errors import ReguiseError
from reguise.spreadsheet import write_csv
from reguise.station.configuration import read_settings
from reguise.station.names import folded
from reguise.station.people import moment
from reguise.storage.records import Change, Entry
from reguise.storage.session import Session

MOST_EVENTS = 100_000
COLUMNS = ("time", "action", "name", "modality", "outcome", "detail")


class Action(StrEnum):
    ENROLL = "enroll"
    VERIFY = "verify"
    KIOSK = "kiosk"
    REISSUE = "reissue"
    REVOKE = "revoke"
    REMOVE = "remove"
    UNLOCK = "unlock"
    SETTING = "setting"
    OPERATOR = "operator"
    BACKUP = "backup"
    RESTORE = "restore"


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

    def cells(self) -> tuple[str, ...]:
        """In the order of `COLUMNS`, at local time."""
        when = self.time.astimezone().isoformat(" ", "seconds")
        return when, self.action, self.name, self.modality, self.outcome, self.detail


def event(action: Action, name: str = "", modality: str = "", outcome: str = "done", detail: str = "") -> Entry:
    return Entry(dict(zip(COLUMNS, (time.time(), action, name, modality, outcome, detail), strict=True)))


def save(session: Session, *changes: Change) -> None:
    """Commit changes with the events that tell of them, and keep the log within its bounds."""
    session.commit(*changes)
    with suppress(ReguiseError):  # The changes are made, and the next ones will try again.
        _forget_old(session)


def events(session: Session, search: str, action: str | None, before: int | None, limit: int | None) -> list[Event]:
    """The newest first. `search` is looked for in every column but the time."""
    with suppress(ReguiseError):
        _forget_old(session)
    wanted = folded(search)
    found = (
        Event(number, **{**entry.fields, "time": moment(entry.fields["time"])})
        for number, entry in session.entries(before=before)
        if entry
        and action in (None, entry.fields["action"])
        and (not wanted or wanted in folded(" ".join(entry.fields[column] for column in COLUMNS[1:])))
    )
    return list(itertools.islice(found, limit))


def export(path: Path, chosen: Iterable[Event]) -> None:
    write_csv(path, COLUMNS, map(Event.cells, chosen), for_excel=True)


def _forget_old(session: Session) -> None:
    oldest_kept = time.time() - read_settings(session).activity_days * 86_400
    newest, _ = next(session.entries(), (0, None))
    last_to_go = None
    for number, entry in session.entries(oldest_first=True):
        if entry and entry.fields["time"] >= oldest_kept and number > newest - MOST_EVENTS:
            break
        last_to_go = number
    if last_to_go is not None:
        session.forget_entries(last_to_go)
