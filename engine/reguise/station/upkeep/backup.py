"""Backing a station up, and merging a backup into one.

Of two versions of a record, the one of higher rank is kept, and no clock is consulted. A revoke and a removal are
versions too. So restores commute, and two machines stay in step by swapping backups.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reguise.errors import CannotWrite, Cause, DamagedRecord, KeyMissing, UnknownName, UsageError, WrongPassphrase
from reguise.settings import SETTINGS
from reguise.station.enrolments.templates import every_active, reissued
from reguise.station.history.activity import Action, event, forgetting, save
from reguise.station.inputs import check_passphrase, cleaned
from reguise.station.members import editing, people
from reguise.station.members.people import Enrolment
from reguise.station.migrations import up_to_date
from reguise.station.records import (
    FACTORS,
    LOCAL_PREFIX,
    RESTORED,
    EnrolmentRecord,
    PersonRecord,
    SettingsRecord,
    counter_in,
    name_label,
    number_label,
)
from reguise.storage.backup_file import Backup, holds_backup, read_backup, write_backup
from reguise.storage.records import STATION, Change, Record
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

INCOMPLETE = ".incomplete"

WOULD_LOSE = Cause(
    "backup-would-lose",
    "{path} may hold people or changes that this station lacks. Restore it, or choose another name.",
)
NOT_IN_BACKUP = Cause("not-in-backup", "Nobody named {name} is in the backup.")
MAY_HAVE_COME_BACK = Cause(
    "may-have-come-back",
    "This station cannot know what happened after the backup was made, on {day}. Anyone who was removed, revoked, "
    "suspended or given a PIN since then has come back as they were. Check the people who were added.",
)
MODELS_NOT_INSTALLED = Cause(
    "models-not-installed", "{count:,} of these enrolments need models that are not installed."
)
SETTINGS_KEPT = Cause("settings-kept", "This station's own settings stay. The backup's differ in: {settings}.")
CLASH = Cause("clash", "{name} has the name or the number of someone else here. Change it, using the id {id}.")


@dataclass(frozen=True)
class BackedUp:
    path: Path
    """An incomplete backup never replaces an earlier one, and is written beside it instead."""
    enrolments: int
    problems: Sequence[str]
    """A sentence for what could not be read, and so is not in the backup."""


@dataclass(frozen=True)
class Restored:
    """People are given by name, with any number."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    restored: list[Enrolment] = field(default_factory=list)
    kept: list[Enrolment] = field(default_factory=list)
    """The station's own enrolment works and is no older, so it stayed."""
    withheld: list[Enrolment] = field(default_factory=list)
    """Removed, revoked or replaced at this station, and not brought back."""
    warnings: list[Cause] = field(default_factory=list)


def back_up(store: Store, path: Path, passphrase: str, progress: Progress) -> BackedUp:
    passphrase, replaces = check_passphrase(passphrase), holds_backup(path)
    backup, problems = _contents(store, progress)
    if replaces and problems:
        path = path.with_name(path.name + INCOMPLETE)
        holds_backup(path)  # Raises if some other file has that name.
    elif replaces and not _covers(backup, path, passphrase):
        raise UsageError(WOULD_LOSE(path=path))
    write_backup(path, backup, passphrase)
    enrolments = sum(record.key is not None for record in backup.records)
    with suppress(CannotWrite), store.session() as session:  # A full or read-only station needs its backup most.
        save(session, event(Action.BACKUP, detail=f"Enrolments: {enrolments:,}."))
    return BackedUp(path, enrolments, problems)


def read(path: Path, passphrase: str) -> Backup:
    return up_to_date(read_backup(path, passphrase))


def restore(store: Store, backup: Backup, bring_back: Iterable[str], dry_run: bool) -> Restored:
    """All at once, or not at all."""
    by_subject: dict[bytes, dict[str, Record]] = {}
    for record in backup.records:
        by_subject.setdefault(record.subject, {})[record.kind] = record
    wanted = {subject for who in bring_back for subject in _named(backup, who)}
    with store.session() as session:
        merge = _Merge(session)
        knows_nobody = PersonRecord.KIND not in session.kinds()
        for record in by_subject.pop(STATION, {}).values():
            merge.station_record(record)
        for subject, records in by_subject.items():
            if PersonRecord.KIND in records:
                merge.person(records, subject in wanted)
        done = merge.done
        if knows_nobody and done.added:
            done.warnings.append(MAY_HAVE_COME_BACK(day=people.moment(backup.made_at).astimezone().date()))
        if count := sum(enrolment.lacks_models for enrolment in done.restored):
            done.warnings.append(MODELS_NOT_INSTALLED(count=count))
        if not dry_run:
            history = [] if session.last_line_number() else backup.lines
            detail = (
                f"People added: {len(done.added):,}. Changed: {len(done.changed):,}. Removed: {len(done.removed):,}."
            )
            changes = [*merge.rewrapped(), *forgetting(session, merge.forgotten), *history]
            save(session, *changes, event(Action.RESTORE, detail=detail))
            done.warnings.extend(_clashes(session, merge.arrived))
    return done


def _contents(store: Store, progress: Progress) -> tuple[Backup, list[str]]:
    """Keys are read a batch at a time, so whatever changed meanwhile is read again."""
    held, faults = every_active(store, progress)
    whole = {(str(record.factor), record.subject): record.record() for _, record in held}
    records, damaged = list[Record](), -len(faults)  # Those have sentences of their own.
    with store.session() as session:
        for kind, count in session.counts().items():
            if not kind.startswith(LOCAL_PREFIX):
                found = [_with_key(session, head, whole.get((head.kind, head.subject))) for head in session.heads(kind)]
                records += filter(None, found)
                damaged += count - sum(map(bool, found))
        lines = list(session.lines(oldest_first=True))
    others = [f"Other records that are damaged, and left out: {damaged:,}."] if damaged > 0 else []
    return Backup(records, lines, time.time()), [*map(str, faults), *others]


def _with_key(session: Session, head: Record, read_before: Record | None) -> Record | None:
    if read_before and read_before.head == head.head:
        return read_before
    with suppress(DamagedRecord, KeyMissing):
        return session.get(head.kind, head.subject, whole=True)
    return None


def _covers(new: Backup, path: Path, passphrase: str) -> bool:
    """Whether a new backup has all that the one at `path` has of people or, if that does not open, anybody."""
    ranks = {(record.kind, record.subject): record.rank for record in new.records}
    removed = {r.subject for r in new.records if r.kind == PersonRecord.KIND and not r.labels}
    try:
        old = read(path, passphrase)
    except WrongPassphrase:
        return any(record.key for record in new.records)
    about_people = [record for record in old.records if record.subject != STATION and record.subject not in removed]
    return all(ranks.get((record.kind, record.subject), ()) >= record.rank for record in about_people)


def _named(backup: Backup, who: str) -> list[bytes]:
    text, everyone = cleaned(who), [record for record in backup.records if record.kind == PersonRecord.KIND]
    alike = [record for record in everyone if name_label(text) in record.labels]
    found = [record for record in everyone if number_label(text) in record.labels or record.subject.hex() == text]
    found = found or [record for record in alike if people.spelt(record, text)] or alike
    if not found:
        raise UnknownName(NOT_IN_BACKUP(name=text))
    return [people.only(found, text).subject]


def _clashes(session: Session, arrived: list[PersonRecord]) -> Iterable[Cause]:
    """Two machines may each have enrolled an Ada. Both are kept, and until one is changed the name finds neither."""
    for person in arrived:
        try:
            editing.require_distinct(session, person)
        except UsageError:
            yield CLASH(name=person.label, id=person.subject.hex()[: people.SHORT_ID])


class _Merge:
    """Works out what a restore would change, and changes nothing."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._changes: list[Change] = []
        self.done = Restored()
        self.arrived: list[PersonRecord] = []
        self.forgotten: list[PersonRecord] = []

    def rewrapped(self) -> list[Change]:
        """The changes, with new wraps, since a reissue made after the backup may have cancelled the old ones."""
        return [
            reissued(EnrolmentRecord.of(change)).record() if isinstance(change, Record) and change.key else change
            for change in self._changes
        ]

    def station_record(self, record: Record) -> None:
        """What was chosen here stays, unless it is damaged and the backup has the same choice or a later one."""
        own, counter = self._session.outline(record.kind, STATION), record.rank[:1]
        if own is None:
            takes = True
        elif not own.head:
            takes = own.rank[:1] <= counter
        else:
            takes = own.rank[1:] == (RESTORED,) and own.rank[:1] < counter
        if takes:
            self._changes.append(replace(record, rank=(*counter, RESTORED) if counter else ()))
        elif own and record.kind == SettingsRecord.KIND:
            ours, theirs = SettingsRecord.of(own).settings(), SettingsRecord.of(record)
            other = [key for key in SETTINGS if key in theirs.chosen and theirs.chosen[key] != ours.text(key)]
            self.done.warnings.extend([SETTINGS_KEPT(settings=", ".join(other))] if other else [])

    def person(self, records: dict[str, Record], bring_back: bool) -> None:
        theirs = records.pop(PersonRecord.KIND)
        own = self._session.outline(theirs.kind, theirs.subject)
        here = own is not None and bool(own.labels)  # Someone who was removed has none.
        if bring_back:
            theirs, records = self._brought_back(theirs, records, here)
        takes = self._takes(theirs, bring_back and not here)
        person = PersonRecord.of(theirs if takes or not (own and own.head and here) else own)
        before = len(self._changes)
        if takes and person.removed:
            self._changes += [*editing.erasing(self._session, theirs.subject), theirs]
            if own and here:
                self.forgotten.append(PersonRecord.of(own))
                self.done.removed.append(PersonRecord.of(own).label)
            return
        if not (takes or here):
            self.done.withheld.extend(_enrolment(person, record) for record in records.values() if record.key)
            return
        if takes:
            self._changes.append(theirs)
            self.arrived.append(person)
        for record in records.values():
            self._other(person, record, bring_back, here)
        if len(self._changes) > before:
            (self.done.changed if here else self.done.added).append(person.label)

    def _other(self, person: PersonRecord, record: Record, forced: bool, here: bool) -> None:
        """A record with no rank, such as a count of failures, comes only with its person."""
        takes = self._takes(record, forced) if record.rank else not here
        if takes:
            self._changes.append(record)
        if record.key:
            works = not takes and self._works(record)
            listed = self.done.restored if takes else self.done.kept if works else self.done.withheld
            listed.append(_enrolment(person, record))

    def _takes(self, record: Record, forced: bool) -> bool:
        """A damaged record is mended only by one that is no older. If nothing of it can be read, that is unknown."""
        own = self._session.outline(record.kind, record.subject)
        if own is None:
            return True
        if own.rank < record.rank:
            return bool(own.rank) or forced or record.kind not in FACTORS or self._was_active(record)
        return own.rank == record.rank and not self._readable(record)

    def _was_active(self, record: Record) -> bool:
        """A damaged row from format 1 has no rank, but one that has a key was not revoked."""
        return self._session.has(record.kind, record.subject, keyed=True)

    def _readable(self, record: Record) -> bool:
        with suppress(DamagedRecord, KeyMissing):
            return self._session.get(record.kind, record.subject, whole=True) is not None
        return False

    def _works(self, record: Record) -> bool:
        return self._was_active(record) and self._readable(record)

    def _brought_back(self, theirs: Record, records: dict[str, Record], here: bool) -> tuple[Record, dict[str, Record]]:
        """The same records as a new change, which outranks the removal or the revoke on every machine."""
        subject, floor = theirs.subject, 0
        if not here and self._session.has(theirs.kind, subject):
            floor = counter_in(self._session, theirs.kind, subject)
            theirs = PersonRecord.of(theirs, counter=floor + 1).record()
            records = {factor: EnrolmentRecord(subject=subject, factor=factor).record() for factor in FACTORS} | records
        for factor in FACTORS:
            record = records.get(factor)
            if record and (floor or (record.key and not self._works(record))):
                counter = max(floor, counter_in(self._session, factor, subject), int(record.rank[0])) + 1
                records[factor] = EnrolmentRecord.of(record, counter=counter).record()
        return theirs, records


def _enrolment(person: PersonRecord, record: Record) -> Enrolment:
    return people.enrolment_of(person, EnrolmentRecord.of(record))
