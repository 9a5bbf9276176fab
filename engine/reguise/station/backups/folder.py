"""The backup folder: a backup each day and after anything is cancelled, with nobody there to type a passphrase.

The vault keeps a public key that the passphrase gives. Only files that this station wrote here are ever deleted, and
only once a newer, whole backup has been read back.
"""

import logging
import secrets
import time
from contextlib import suppress
from pathlib import Path

from reguise.errors import (
    CannotWrite,
    Cause,
    DamagedRecord,
    KeyMissing,
    PassphraseRequired,
    ReguiseError,
    UsageError,
    WrongPassphrase,
)
from reguise.files import make_private_folder, writing
from reguise.plurals import counted
from reguise.settings import Settings
from reguise.station.backups.writing import BackedUp, Receipt, back_up_under, read, receipts_in
from reguise.station.history.activity import DAY, Action, event, save
from reguise.station.inputs import PathLike, check_passphrase
from reguise.station.members.traces import RemovalRecord
from reguise.station.records import BACKUP_KEY, FACTORS, read_settings
from reguise.station.upkeep.operator import change_setting
from reguise.storage.backup_file import Recipient, fingerprint_of
from reguise.storage.records import PERSON, STATION, Record
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store, locked

SETTING = "backup-folder"
BACKUPS_KEPT = 7
LOCK_FILE = "lock-backups"
OVERDUE_DAYS = 2

NO_FOLDER = Cause("no-backup-folder", "No backup folder is set, so nothing is backed up by itself.")
NO_PASSPHRASE = Cause("no-backup-passphrase", "The backup folder needs a passphrase for its backups.")
FOLDER_MISSING = Cause("backup-folder-missing", "The backup folder {folder} is not there. Is its disk connected?")
INSIDE_STATION = Cause("backups-in-station", "Backups in the station's own folder would be lost with it.")
NOT_BACKED_UP = Cause("not-backed-up", "A backup is due, and could not be made. {why}")
NOT_WHOLE = Cause("backup-not-whole", "Some records are damaged, so today's backup lacks them and older ones are kept.")
OVERDUE = Cause("backup-overdue", "The last backup was made {age}.")
NONE_YET = Cause("no-backup-yet", "There is no whole backup in {folder} yet.")
CANCELLED_KEPT = Cause(
    "backups-hold-cancelled", "Backups in {folder} that still hold what was removed or cancelled since: {count:,}."
)

_log = logging.getLogger(__name__)


def choose(store: Store, chosen: PathLike | None, passphrase: str | None) -> BackedUp | None:
    """Only now is the folder made. Later, its absence means an unplugged disk."""
    text = Settings().changed(SETTING, chosen).backup_folder
    if text:
        if Path(text).resolve().is_relative_to(store.folder.resolve()):
            raise UsageError(INSIDE_STATION)
        new = None if passphrase is None else Recipient.of(check_passphrase(passphrase))
        with store.session() as session:
            recipient = new or _recipient(session)
            make_private_folder(Path(text))
            if new:
                record = Record(BACKUP_KEY, STATION, {}, recipient.salt, recipient.public)
                save(session, record, event(Action.SETTING, detail="The backups' passphrase was set."))
    change_setting(store, SETTING, text)
    return back_up_now(store) if text else None


def back_up_if_due(store: Store, *, even_today: bool = False) -> Cause | None:
    """A failure is returned and not raised, since it must not fail the work that made a backup due."""
    try:
        if _is_due(store, even_today):
            with locked(store.folder, LOCK_FILE):
                # Another program may just have made it.
                if _is_due(store, even_today) and _back_up(store, None).problems:
                    return NOT_WHOLE
    except ReguiseError as error:
        _log.warning("The backup folder was not brought up to date: %s.", error.cause.code)
        return NOT_BACKED_UP(why=error)
    return None


def back_up_now(store: Store, progress: Progress | None = None) -> BackedUp:
    with locked(store.folder, LOCK_FILE):
        return _back_up(store, progress)


def _back_up(store: Store, progress: Progress | None) -> BackedUp:
    with store.session() as session:
        folder, recipient = _folder(session), _recipient(session)
        session.require_original()
    name = f"reguise-{time.strftime('%Y-%m-%d-%H%M%S', time.localtime(time.time()))}-{secrets.token_hex(3)}.backup"
    done = back_up_under(store, folder / name, recipient, progress)
    if not done.problems:
        _prune(store, done.path)
    return done


def health(store: Store) -> str | list[Cause]:
    """What is well, or what is not."""
    with store.session() as session:
        if not read_settings(session).backup_folder:
            ages = [_age(time.time() - receipt.made_at) for receipt in receipts_in(session) if receipt.whole]
            return [*(OVERDUE(age=age) for age in ages[-1:]), NO_FOLDER]
        folder, cancellations = _folder(session), session.cancellations()
        _recipient(session)
        present = _present(session, folder)
    whole = [receipt for receipt in present if receipt.whole]
    if not whole:
        return [NONE_YET(folder=folder)]
    seconds, stale = time.time() - whole[-1].made_at, sum(r.cancellations != cancellations for r in present)
    problems = [OVERDUE(age=_age(seconds))] if seconds > OVERDUE_DAYS * DAY else []
    problems += [CANCELLED_KEPT(folder=folder, count=stale)] if stale else []
    return problems or f"The last backup was made {_age(seconds)}, in {folder}."


def _age(seconds: float) -> str:
    hours = int(seconds // 3600)
    if hours < 1:
        return "under an hour ago"
    return f"{counted(hours, 'hour') if hours < 48 else counted(hours // 24, 'day')} ago"


def _folder(session: Session) -> Path:
    if not (chosen := read_settings(session).backup_folder):
        raise UsageError(NO_FOLDER)
    with writing(folder := Path(chosen)):
        if not folder.is_dir():
            raise CannotWrite(FOLDER_MISSING(folder=folder))
    return folder


def _recipient(session: Session) -> Recipient:
    with suppress(DamagedRecord, KeyMissing):
        if (record := session.get(BACKUP_KEY, STATION, whole=True)) and record.body and record.key:
            return Recipient(record.body, record.key)
    raise PassphraseRequired(NO_PASSPHRASE)


def _present(session: Session, folder: Path) -> list[Receipt]:
    """The automatic backups that are still in the folder as this station wrote them, oldest first."""
    found = []
    for receipt in receipts_in(session):
        with suppress(ReguiseError):
            path = Path(receipt.path)
            if receipt.file_key and path.parent == folder and fingerprint_of(path) == receipt.fingerprint:
                found.append(receipt)
    return found


def _is_due(store: Store, even_today: bool) -> bool:
    """A day on which the clock was set back counts as another day."""
    with store.session() as session:
        if not (chosen := read_settings(session).backup_folder):
            return False
        last, cancellations = next(reversed(_present(session, Path(chosen))), None), session.cancellations()
    if last is None or even_today or last.cancellations != cancellations:
        return True
    return time.localtime(last.made_at)[:3] != time.localtime(time.time())[:3]


def _prune(store: Store, newest: Path) -> None:
    with store.session() as session:
        present = _present(session, newest.parent)
    if not present or Path(present[-1].path) != newest:  # The station could not note it.
        return
    current = [r for r in present if r.whole and r.cancellations == present[-1].cancellations][-BACKUPS_KEPT:]
    held = _places(present[-1])
    for receipt in (receipt for receipt in present if receipt not in current):
        lost = set[tuple[str, bytes]]()
        with suppress(WrongPassphrase):  # It is damaged, and so is a copy of nothing.
            lost = _places(receipt) - held
        if all(kind not in (PERSON, *FACTORS) or (RemovalRecord.KIND, subject) in held for kind, subject in lost):
            with writing(path := Path(receipt.path)):
                path.unlink(missing_ok=True)


def _places(receipt: Receipt) -> set[tuple[str, bytes]]:
    records = read(Path(receipt.path), bytes.fromhex(receipt.file_key)).records
    return {(record.kind, record.subject) for record in records}
