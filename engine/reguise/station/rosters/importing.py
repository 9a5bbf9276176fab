"""Adding many people at once. Running an import again adds only what is missing."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Sample
from reguise.engines.catalogue import default_engine, load_engine
from reguise.engines.listing import Modality
from reguise.errors import Cause, NotAcquired, ReguiseError, UnreadableInput, UsageError
from reguise.spreadsheet import write_csv
from reguise.station.attempts.sources import MOST_SOURCES
from reguise.station.enrolments import enrolling
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import cleaned, unaccented
from reguise.station.members import editing, people
from reguise.station.records import EnrolmentRecord
from reguise.station.rosters.folders import read_folder
from reguise.station.rosters.planning import ImportedRow, ImportStep, Task, missing_enrolments, plan_import
from reguise.station.rosters.rows import Layout, RosterHints, Row
from reguise.station.rosters.tables import read_roster
from reguise.storage.records import Change
from reguise.storage.session import Session
from reguise.storage.store import Progress, Store

SAVE_SECONDS = 1.0
"""People are saved in batches, since each commit waits for the disk."""
WORKERS = min(4, os.cpu_count() or 1)

CANNOT_READ_ROSTER = Cause("cannot-read-roster", "Cannot read {path}: {why}.")
NOT_AS_PREVIEWED = Cause("not-as-previewed", "The row or the member has changed since the preview. Import again.")


@dataclass(frozen=True)
class Imported:
    rows: list[ImportedRow]
    layout: Layout = field(default_factory=Layout)
    missing: Sequence[str] = ()
    """The members who are not on the roster. Nothing is done to them."""

    def count(self, step: ImportStep) -> int:
        return sum(row.step is step for row in self.rows)

    @property
    def left_out(self) -> list[ImportedRow]:
        return [row for row in self.rows if row.step is ImportStep.LEAVE_OUT]

    def export(self, path: Path) -> None:
        rows = [
            (row.place, row.name, row.number, row.step.value, row.note, "; ".join(row.changes)) for row in self.rows
        ]
        rows += [("", member, "", "not on the roster", "", "") for member in self.missing]
        write_csv(path, ("place", "name", "number", "result", "note", "changes"), rows, for_excel=True)


@dataclass
class _Prepared:
    """A task, and the enrolments that were made for it."""

    task: Task
    enrolments: list[EnrolmentRecord] = field(default_factory=list)
    face: Sequence[Sample] = ()


def import_people(
    store: Store,
    path: Path,
    consent: str,
    hints: RosterHints,
    *,
    update: bool,
    dry_run: bool,
    previewed: Imported | None,
    progress: Progress,
) -> Imported:
    """Whoever was saved before a cancel stays. With `previewed`, nothing is done that it did not show."""
    consent, (rows, layout) = cleaned(consent, "consent"), _read(path, hints)
    tasks, absent = plan_import(store, rows, consent, update, lambda: progress(0.0))
    todo = [task for task in tasks if task.result.step in (ImportStep.ADD, ImportStep.UPDATE)]
    if previewed is not None:
        shown = set(map(_effect, previewed.rows))
        for task in todo:
            if _effect(task.result) not in shown:
                task.leave_out(NOT_AS_PREVIEWED)
    if not dry_run:
        _carry_out(store, [task for task in todo if not task.result.cause], progress)
    missing = sorted((person.label for person in absent), key=unaccented) if layout.headings else []
    return Imported([task.result for task in tasks], layout, missing)


def _read(path: Path, hints: RosterHints) -> tuple[list[Row], Layout]:
    try:
        return (read_folder(path), Layout()) if path.is_dir() else read_roster(path, hints)
    except OSError as error:
        raise UnreadableInput(CANNOT_READ_ROSTER(path=error.filename or path, why=error.strerror or error)) from error


def _effect(row: ImportedRow) -> tuple[object, ...]:
    return row.name, row.number, row.step, row.changes


def _carry_out(store: Store, tasks: list[Task], progress: Progress) -> None:
    """The workers go on making templates while a batch is saved."""
    for modality in {modality for task in tasks for modality in task.wanted}:
        load_engine(default_engine(modality))
    pool, batch, due = ThreadPoolExecutor(WORKERS), list[_Prepared](), time.monotonic() + SAVE_SECONDS
    try:
        for done, prepared in enumerate(pool.map(_prepare, tasks), 1):
            batch += [] if prepared.task.result.cause else [prepared]
            if time.monotonic() > due or done == len(tasks):
                _save(store, batch)
                batch, due = [], time.monotonic() + SAVE_SECONDS
            progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(task: Task) -> _Prepared:
    prepared = _Prepared(task)
    try:
        for modality in task.wanted:
            engine = load_engine(default_engine(modality))
            samples = acquire(engine, task.row.files[modality][:MOST_SOURCES], Purpose.ENROLL)
            features = engine.features(samples, Purpose.ENROLL)
            prepared.enrolments.append(enrolling.enrolment_from(engine, samples, features, None))
            prepared.face = samples if modality is Modality.FACE else prepared.face
            task.warn(*engine.warnings(samples))
            if people.needs_pin(prepared.enrolments[-1]):
                task.warn(enrolling.BETTER_WITH_PIN(name=task.after.name))
    except (NotAcquired, UsageError) as error:
        if task.updates:  # A bad photo must not hold back a suspension or a last day.
            task.go_without_enrolments(error.cause)
        else:
            task.leave_out(error.cause)
        return _Prepared(task)
    return prepared


def _save(store: Store, batch: list[_Prepared]) -> None:
    with store.session() as session:
        changes = list[Change]()
        for prepared in batch:
            try:
                changes += _changes(session, prepared.task, prepared.enrolments)
            except ReguiseError as error:
                prepared.task.leave_out(error.cause)
        if changes:
            save(session, *changes)
    for prepared in batch:
        if prepared.face and not prepared.task.result.cause:
            engine = load_engine(default_engine(Modality.FACE))
            prepared.task.warn(*enrolling.same_faces(store, engine, prepared.face, prepared.task.after.subject))


def _changes(session: Session, task: Task, enrolments: list[EnrolmentRecord]) -> list[Change]:
    """Someone else may have changed or enrolled the person since the plan was made."""
    before, after = task.before, task.after
    if before.counter and (
        people.again(session, before) != before
        or (enrolments and missing_enrolments(session, task.row, before)[0] != task.wanted)
    ):
        raise UsageError(NOT_AS_PREVIEWED)
    changes = editing.stored(session, before, after, by_roster=True)
    if changes and (before.counter or not enrolments):
        changes.append(
            event(Action.EDIT, after, detail=editing.describe_change(before, after) if before.counter else "Added.")
        )
    return changes + [change for record in enrolments for change in enrolling.storing(session, after, record)]
