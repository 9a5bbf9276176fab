"""Adding many people at once. Running an import again adds only what is missing."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from reguise.arrays import Array
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.engines.catalogue import default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedRecord, NotAcquired, ReguiseError, UsageError
from reguise.spreadsheet import write_csv
from reguise.station.attempts.claims import ENROLLED_AGAIN
from reguise.station.attempts.sources import MOST_SOURCES
from reguise.station.enrolments import enrolling
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import cleaned, folded
from reguise.station.members import editing, people
from reguise.station.members.roster import Row, read_roster
from reguise.station.records import EnrolmentRecord, PersonRecord, name_label, number_label
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

SAVE_SECONDS = 1.0
"""People are saved in batches, since each commit waits for the disk."""
WORKERS = min(4, os.cpu_count() or 1)

LISTED_TWICE = Cause("listed-twice", "The same name or number is at {place}. Namesakes each need a number.")
FITS_TWICE = Cause(
    "fits-twice", "More than one row could be the {name} who is already here. Give that member their number first."
)
WAS_REVOKED = Cause("was-revoked", "The {modality} of {name} was revoked here, so an import does not enrol it again.")


class ImportStep(StrEnum):
    ADD = "added"
    UPDATE = "updated"
    NOTHING = "already here"
    LEAVE_OUT = "left out"


@dataclass(frozen=True)
class ImportedRow:
    place: str
    name: str
    number: str
    step: ImportStep
    """What was done, or in a preview what will be tried."""
    files: int = 0
    cause: Cause | None = None
    """Why they were left out."""
    warnings: tuple[Cause, ...] = ()

    @property
    def note(self) -> str:
        return " ".join(map(str, filter(None, (self.cause, *self.warnings))))


@dataclass(frozen=True)
class Imported:
    rows: list[ImportedRow]

    def count(self, step: ImportStep) -> int:
        return sum(row.step is step for row in self.rows)

    @property
    def left_out(self) -> list[ImportedRow]:
        return [row for row in self.rows if row.step is ImportStep.LEAVE_OUT]

    def export(self, path: Path) -> None:
        rows = [(row.place, row.name, row.number, row.step.value, row.note) for row in self.rows]
        write_csv(path, ("place", "name", "number", "result", "note"), rows, for_excel=True)


@dataclass
class _Task:
    row: Row
    result: ImportedRow
    before: PersonRecord = field(default_factory=PersonRecord)
    after: PersonRecord = field(default_factory=PersonRecord)
    wanted: Sequence[Modality] = ()
    made: list[EnrolmentRecord] = field(default_factory=list)
    face: Array | None = None

    def leave_out(self, cause: Cause) -> None:
        self.result = replace(self.result, step=ImportStep.LEAVE_OUT, cause=cause)

    def warn(self, *warnings: Cause) -> None:
        self.result = replace(self.result, warnings=(*self.result.warnings, *warnings))


def import_people(store: Store, path: Path, consent: str, dry_run: bool, progress: Progress) -> Imported:
    """Whoever was saved before a cancel stays."""
    consent, tasks, seen = cleaned(consent, "consent"), list[_Task](), dict[str, Row]()

    def plan(session: Session, rows: Sequence[Row]) -> None:
        tasks.extend(_planned(session, row, consent, seen) for row in rows)

    store.in_batches(read_roster(path), plan, lambda _: progress(0.0))
    _leave_out_rivals(tasks)
    todo = [task for task in tasks if task.result.step in (ImportStep.ADD, ImportStep.UPDATE)]
    if not dry_run:
        for modality in {modality for task in todo for modality in task.wanted}:
            load_engine(default_engine(modality))
        _enroll_all(store, todo, progress)
    return Imported([task.result for task in tasks])


def _planned(session: Session, row: Row, consent: str, seen: dict[str, Row]) -> _Task:
    files = sum(map(len, row.files.values()))
    task = _Task(row, ImportedRow(row.place, row.name, row.number, ImportStep.NOTHING, files))
    try:
        if row.fault:
            raise UsageError(row.fault)
        task.before = _known(session, row) or editing.newcomer(row.name)
        _require_once(row, seen)
        outlines = {modality: session.outline(modality, task.before.subject) for modality in row.files}
        if revoked := [m for m, outline in outlines.items() if outline and EnrolmentRecord.of(outline).revoked_at]:
            raise UsageError(WAS_REVOKED(modality=revoked[0], name=row.name))
        task.wanted = [modality for modality in row.files if not session.has(modality, task.before.subject, keyed=True)]
        details = {"number": row.number, "until": row.until, "consent": "" if task.before.consent else consent}
        task.after = editing.with_details(task.before, {key: value for key, value in details.items() if value})
        if editing.stored(session, task.before, task.after) or task.wanted:
            task.result = replace(task.result, step=ImportStep.UPDATE if task.before.counter else ImportStep.ADD)
    except (UsageError, DamagedRecord) as error:
        task.leave_out(error.cause)
    return task


def _known(session: Session, row: Row) -> PersonRecord | None:
    """The member whom a row is about. A number that is new to a namesake who has one means another person."""
    name = cleaned(row.name)
    alike = session.find(name_label(name))
    if row.number:
        holders = {record.subject for record in session.find(number_label(row.number))}
        found = [record for record in alike if record.subject in holders]
        found = found or [r for r in alike if people.spelt(r, name) and not PersonRecord.of(r).number]
    else:
        found = session.find(number_label(name)) or [record for record in alike if people.spelt(record, name)]
    return people.find(session, people.only(found, name).subject.hex()) if found else None


def _require_once(row: Row, seen: dict[str, Row]) -> None:
    """`seen` holds the first row with each name and each number. Only namesakes who both have numbers may share one."""
    name, number = folded(row.name), folded(row.number)
    if number and number in seen:
        raise UsageError(LISTED_TWICE(place=seen[number].place))
    if (other := seen.get(name)) and (not (number and other.number) or folded(other.number) == name):
        raise UsageError(LISTED_TWICE(place=other.place))
    seen.setdefault(name, row)
    seen.setdefault(number, row)


def _leave_out_rivals(tasks: list[_Task]) -> None:
    """If two rows fit one member, as numbered namesakes fit one with no number, either could take the other's face."""
    planned = [task for task in tasks if not task.result.cause]
    rows_of = Counter(task.before.subject for task in planned)
    for task in planned:
        if rows_of[task.before.subject] > 1:
            task.leave_out(FITS_TWICE(name=task.before.name))


def _enroll_all(store: Store, tasks: list[_Task], progress: Progress) -> None:
    """The workers go on making templates while a batch is saved."""
    pool, batch, due = ThreadPoolExecutor(WORKERS), list[_Task](), time.monotonic() + SAVE_SECONDS
    try:
        for done, task in enumerate(pool.map(_prepare, tasks), 1):
            batch += [] if task.result.cause else [task]
            if time.monotonic() > due or done == len(tasks):
                _save(store, batch)
                batch, due = [], time.monotonic() + SAVE_SECONDS
            progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(task: _Task) -> _Task:
    try:
        for modality in task.wanted:
            engine = load_engine(default_engine(modality))
            samples = acquire(engine, task.row.files[modality][:MOST_SOURCES], Purpose.ENROLL)
            features = engine.features(samples, Purpose.ENROLL)
            task.made.append(enrolling.enrolment_from(engine, samples, features, None))
            task.face = features if modality is Modality.FACE else task.face
            if people.needs_pin(task.made[-1]):
                task.warn(enrolling.BETTER_WITH_PIN(name=task.after.name))
    except (NotAcquired, UsageError) as error:
        task.leave_out(error.cause)
    return task


def _save(store: Store, batch: list[_Task]) -> None:
    with store.session() as session:
        changes = list[Change]()
        for task in batch:
            try:
                changes += _changes(session, task)
            except ReguiseError as error:
                task.leave_out(error.cause)
        if changes:
            save(session, *changes)
    for task in batch:
        if task.face is not None and not task.result.cause:
            engine = load_engine(default_engine(Modality.FACE))
            task.warn(*enrolling.same_faces(store, engine, task.face, task.after.subject))
        task.made, task.face = [], None


def _changes(session: Session, task: _Task) -> list[Change]:
    """Someone else may have changed the person since the plan was made."""
    before, after = task.before, task.after
    if before.counter and (
        people.again(session, before) != before or any(session.has(m, before.subject, keyed=True) for m in task.wanted)
    ):
        raise UsageError(ENROLLED_AGAIN(name=before.name))
    changes = editing.stored(session, before, after)
    if changes and (before.counter or not task.made):
        changes.append(event(Action.EDIT, after, detail=editing.told(before, after) if before.counter else "Added."))
    return changes + [change for record in task.made for change in enrolling.storing(session, after, record)]
