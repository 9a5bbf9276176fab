"""Writing a backup, and never over one that holds something which this station lacks."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reguise.errors import CannotWrite, Cause, DamagedRecord, KeyMissing, ReguiseError, UsageError, WrongPassphrase
from reguise.station.backups.choices import file_records
from reguise.station.backups.restoring import planned
from reguise.station.enrolments.templates import every_active
from reguise.station.history.activity import DAY, MOST_EVENTS, Action, event, save
from reguise.station.inputs import check_passphrase
from reguise.station.migrations import up_to_date
from reguise.station.records import LOCAL_PREFIX, SettingsRecord, Typed
from reguise.storage.backup_file import Backup, Recipient, fingerprint_of, read_backup, write_backup
from reguise.storage.records import Amendment, Change, Fields, Record
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

INCOMPLETE = ".incomplete"
SPARE_RECEIPTS = 50
"""Besides those of the files in the backup folder."""

WOULD_LOSE = Cause(
    "backup-would-lose",
    "{path} may hold people, changes or activity that this station lacks. Restore it, or choose another name.",
)


@dataclass(frozen=True)
class BackedUp:
    path: Path
    """An incomplete backup never replaces an earlier one, and is written beside it instead."""
    enrolments: int
    problems: Sequence[str]
    """A sentence for what could not be read, and so is not in the backup."""


@dataclass(frozen=True)
class Receipt:
    """Of a backup that this station wrote."""

    fingerprint: str
    path: str
    made_at: float
    cancellations: int
    """The station's count of them at the time."""
    whole: bool
    file_key: str = field(repr=False)
    """Only of an automatic backup, which is read before it is deleted."""


@dataclass(frozen=True, kw_only=True)
class _Receipts(Typed):
    KIND = f"{LOCAL_PREFIX}backups"
    station: str = ""
    """A copy of the folder becomes another station, and these are not its backups."""
    receipts: list[Fields] = field(default_factory=list)


def receipts_in(session: Session) -> list[Receipt]:
    """Oldest first."""
    with suppress(DamagedRecord):
        if (kept := _Receipts.read(session)) and kept.station == session.station_id():
            return [Receipt(**fields) for fields in kept.receipts]
    return []


def back_up(store: Store, path: Path, passphrase: str, progress: Progress) -> BackedUp:
    return back_up_under(store, path, Recipient.of(check_passphrase(passphrase)), progress, passphrase=passphrase)


def back_up_under(
    store: Store, path: Path, recipient: Recipient, progress: Progress | None, *, passphrase: str | None = None
) -> BackedUp:
    """Without the passphrase, it is an automatic backup."""
    replaces = fingerprint_of(path)
    with store.session() as session:
        cancellations = session.cancellations()
    backup, problems = _contents(store, progress)
    if problems and (replaces or not passphrase):
        path = path.with_name(path.name + INCOMPLETE)
    if fingerprint_of(path) and not (passphrase and _covers(store, path, passphrase)):
        raise UsageError(WOULD_LOSE(path=path))
    file_key = write_backup(path, backup, recipient).hex()
    fingerprint = fingerprint_of(path) or ""
    enrolments = sum(record.key is not None for record in backup.records)
    receipt = Receipt(
        fingerprint, str(path.absolute()), backup.made_at, cancellations, not problems, "" if passphrase else file_key
    )
    with suppress(CannotWrite), store.session() as session:  # A full or read-only station needs its backup most.
        earlier = [r for r in receipts_in(session) if r.path != receipt.path]
        spare = [r for r in earlier if not (r.file_key and Path(r.path).exists())][:-SPARE_RECEIPTS]
        kept = _Receipts(
            station=session.station_id(), receipts=[vars(r) for r in (*earlier, receipt) if r not in spare]
        )
        save(session, kept.record(), event(Action.BACKUP, detail=f"Enrolments: {enrolments:,}."))
    return BackedUp(path, enrolments, problems)


def read(path: Path, secret: str | bytes) -> Backup:
    return up_to_date(read_backup(path, secret))


def _covers(store: Store, path: Path, passphrase: str) -> bool:
    """Whether the station has everything that a backup has. Of one that does not open: whether the station wrote it."""
    with store.session() as session:
        own = fingerprint_of(path) in {receipt.fingerprint for receipt in receipts_in(session)}
    try:
        old = read(path, passphrase)
    except WrongPassphrase:
        return own
    with store.session() as session:
        plan, _, lacking = planned(session, replace(old, lines=[]) if own else old, set())
        if plan.left_out or any(_is_news(session, change) for change in plan.changes):
            return False
        first = next(session.lines(oldest_first=True), None)
        full = first and session.last_line_number() - (first.number or 0) + 1 >= MOST_EVENTS
    oldest_kept = max(time.time() - _activity_days(old) * DAY, first.fields["time"] if first and full else 0)
    return all(fields["time"] < oldest_kept for fields in lacking)


def _is_news(session: Session, change: Change) -> bool:
    """A history that differs is no news by itself: a migration works one out from whatever log it finds."""
    if not isinstance(change, Record):
        return not isinstance(change, Amendment)
    own = session.header_even_if_damaged(change.kind, change.subject)
    return own is None or own.head != change.head or change.key is not None


def _activity_days(backup: Backup) -> int:
    chosen = next((SettingsRecord.of(r) for r in backup.records if r.kind == SettingsRecord.KIND), SettingsRecord())
    with suppress(ReguiseError):
        return chosen.settings().activity_days
    return SettingsRecord().settings().activity_days


def _contents(store: Store, progress: Progress | None) -> tuple[Backup, list[str]]:
    """Keys are read a batch at a time, so whatever changed meanwhile is read again."""
    held, faults = every_active(store, progress)
    whole = {(str(record.factor), record.subject): record for _, record in held}
    records, damaged = list[Record](), -len(faults)  # Those have sentences of their own.
    with store.session() as session:
        for kind, count in session.counts().items():
            if not kind.startswith(LOCAL_PREFIX):
                found = [_with_key(session, head, whole.get((head.kind, head.subject))) for head in session.heads(kind)]
                records += filter(None, found)
                damaged += count - sum(map(bool, found))
        lines = list(session.lines(oldest_first=True))
        records += file_records(session, store.folder)
    others = [f"Other records that are damaged, and left out: {damaged:,}."] if damaged > 0 else []
    return Backup(records, lines, time.time()), [*map(str, faults), *others]


def _with_key(session: Session, head: Record, read_before: Typed | None) -> Record | None:
    if read_before and ((whole := read_before.record()).head, whole.history) == (head.head, head.history):
        return whole
    with suppress(DamagedRecord, KeyMissing):
        return session.get(head.kind, head.subject, whole=True)
    return None
