"""Backing a station up, and merging a backup into one."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import Modality
from reguise.errors import DamagedRecord, KeyMissing
from reguise.station import configuration, operator
from reguise.station.activity import Action, event, save
from reguise.station.credentials import check_passphrase
from reguise.station.lockout import tally_kind
from reguise.station.people import Enrolment, enrolment_of, removal_kind
from reguise.station.reading import every_active
from reguise.station.templates import reissued
from reguise.storage.backup_file import Backup as Backup
from reguise.storage.backup_file import require_replaceable, write_backup
from reguise.storage.records import Change, Deletion, Record
from reguise.storage.session import Session
from reguise.storage.store import Store

_OTHER_KINDS = (configuration.KIND, operator.KIND, *map(tally_kind, Modality), *map(removal_kind, Modality))


@dataclass(frozen=True)
class BackedUp:
    enrolments: int
    problems: Sequence[str]
    """A sentence for each enrolment that could not be read, and so is not in the backup."""


@dataclass(frozen=True)
class Restored:
    restored: Sequence[Enrolment]
    kept: Sequence[Enrolment]
    """The station's own enrolment works and is no older, so it stayed."""
    withheld: Sequence[Enrolment]
    """Removed or revoked at this station, and not brought back."""


def back_up(store: Store, path: Path, passphrase: str, progress: Callable[[float], None]) -> BackedUp:
    check_passphrase(passphrase)
    require_replaceable(path)
    active, faults = every_active(store, progress)
    problems = list(map(str, faults))
    with store.session() as session:
        active = [record for record in active if session.has(record.kind, record.subject, keyed=True)]
        heads = {modality: session.heads(modality) for modality in Modality}
        revoked = [record for found in heads.values() for record in found if "revoked_at" in record.head]
        others = [record for kind in _OTHER_KINDS for record in session.heads(kind)]
        entries = [entry for _, entry in session.entries(oldest_first=True) if entry]
        if nameless := sum(session.count(modality) - len(found) for modality, found in heads.items()):
            problems.append(f"Enrolments too damaged to name, and left out: {nameless:,}.")
    write_backup(path, Backup([*active, *revoked, *others], entries), passphrase)
    with store.session() as session:
        save(session, event(Action.BACKUP, detail=f"Enrolments: {len(active):,}."))
    return BackedUp(len(active), problems)


def restore(store: Store, backup: Backup, bring_back: Collection[bytes]) -> Restored:
    """Add what the station lacks, all at once. Nothing that works there is made older, and nothing is deleted."""
    changes: list[Change] = []
    restored, kept, withheld = list[Enrolment](), list[Enrolment](), list[Enrolment]()
    with store.session() as session:
        for record in backup.records:
            if record.key is None:
                changes += [record] if _lacks(session, record) else []
            elif _withdrawn(session, record) and record.subject not in bring_back:
                withheld.append(enrolment_of(record))
            elif _superseded(session, record):
                kept.append(enrolment_of(record))
            else:
                # A new wrap, since a reissue made after the backup may have cancelled this one.
                fresh = reissued(record)
                changes += [fresh, Deletion(removal_kind(record.kind), record.subject)]
                restored.append(enrolment_of(fresh))
        history = [] if next(session.entries(), None) else backup.entries
        detail = f"Enrolments restored: {len(restored):,}. Withheld as removed or revoked: {len(withheld):,}."
        save(session, *changes, *history, event(Action.RESTORE, detail=detail))
    return Restored(restored, kept, withheld)


def _lacks(session: Session, record: Record) -> bool:
    """Whether the station has nothing of its own in the place of a record that holds no template."""
    for modality in Modality:
        if record.kind in (modality, removal_kind(modality), tally_kind(modality)):
            return not any(session.has(kind, record.subject) for kind in (modality, removal_kind(modality)))
    with suppress(DamagedRecord):
        return session.get(record.kind, record.subject) is None
    return True


def _withdrawn(session: Session, record: Record) -> bool:
    revoked = session.has(record.kind, record.subject) and not session.has(record.kind, record.subject, keyed=True)
    return revoked or session.has(removal_kind(record.kind), record.subject)


def _superseded(session: Session, record: Record) -> bool:
    with suppress(DamagedRecord, KeyMissing):
        own = session.get(record.kind, record.subject, whole=True)
        return bool(own and own.key and own.head["enrolled_at"] >= record.head["enrolled_at"])
    return False
