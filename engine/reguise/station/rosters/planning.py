"""What an import will do with each row: whom it is about, and what may be added or changed.

A row is about a member only by their exact number or name. It never lifts a restriction that was made here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from typing import Any

from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedRecord, UsageError
from reguise.station.enrolments.enrolling import has_pin_with_another
from reguise.station.inputs import cleaned, folded, unaccented
from reguise.station.members import editing, people
from reguise.station.members.traces import was_removed
from reguise.station.records import FACTORS, PIN_ONLY, EnrolmentRecord, PersonRecord
from reguise.station.rosters.rows import Row
from reguise.storage.session import Session
from reguise.storage.store import Store

LISTED_TWICE = Cause("listed-twice", "The same name or number is at {place}. Namesakes each need a number.")
FITS_TWICE = Cause(
    "fits-twice", "More than one row could be the {name} who is already here. Give that member their number first."
)
FITS_SEVERAL = Cause("fits-several", "This could be {members}. Give the row their number.")
OTHER_NAME = Cause("other-name", "{number} is the number of {member}. If this is them, change their name here first.")
UNNUMBERED = Cause(
    "unnumbered", "A {name} with no number is here already. Give that member their number, whether this one or another."
)
LIKE_SUSPENDED = Cause("like-suspended", "This may be {member}, who is suspended. If not, enrol them yourself.")
LIKE_ANOTHER = Cause("like-another", "{member} is here too, and was taken to be someone else.")
WAS_REMOVED = Cause("was-removed", "They were removed here, so an import does not bring them back.")
WAS_REVOKED = Cause("was-revoked", "The {modality} of {name} was revoked here, so an import does not enrol it again.")
DECLINED = Cause("declined", "{name} has not agreed to give a face or a voice, so none is taken.")
HAS_A_PIN = Cause("has-a-pin", "{name} has a PIN, so their {modality} must be enrolled with them present.")
NOT_UPDATED = Cause("not-updated", "The roster differs: {changes}.")
KEPT = Cause("kept", "Not changed, since it was set here: {changes}.")

_UPDATED = {"name": "name", "number": "number", "until": "last day", "suspended": "suspended"}
"""The details that an update may change, and the words for them."""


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
    changes: tuple[str, ...] = ()
    """What changes about a member, or the restrictions that a newcomer starts with."""

    @property
    def note(self) -> str:
        return " ".join(map(str, filter(None, (self.cause, *self.warnings))))

    @property
    def changed(self) -> str:
        """The changes, as a sentence."""
        changes = ", ".join(self.changes)
        return f"{changes[:1].upper()}{changes[1:]}." if changes else ""


@dataclass
class Task:
    row: Row
    result: ImportedRow
    before: PersonRecord = field(default_factory=PersonRecord)
    after: PersonRecord = field(default_factory=PersonRecord)
    wanted: Sequence[Modality] = ()
    """The enrolments to make."""
    updates: tuple[str, ...] = ()
    """Each change to a member's details, in words."""

    def go_without_enrolments(self, cause: Cause) -> None:
        self.after = replace(self.after, consent=self.before.consent, consent_at=self.before.consent_at)
        self.result = replace(self.result, changes=self.updates, warnings=(*self.result.warnings, cause))

    def leave_out(self, cause: Cause) -> None:
        self.result = replace(self.result, step=ImportStep.LEAVE_OUT, cause=cause, changes=())

    def warn(self, *warnings: Cause) -> None:
        self.result = replace(self.result, warnings=(*self.result.warnings, *warnings))


class _Members:
    """Everyone at the station, by each name and number that they have had."""

    def __init__(self, everyone: Sequence[PersonRecord]) -> None:
        def index(
            keys: Callable[[PersonRecord], Iterable[str | None]], spell: Callable[[str], str]
        ) -> dict[str, list[PersonRecord]]:
            found = defaultdict[str, list[PersonRecord]](list)
            for person in everyone:
                for key in set(map(spell, filter(None, keys(person)))):
                    found[key].append(person)
            return found

        self._by_number = index(lambda person: [person.number], folded)
        self._by_any_number = index(lambda person: [person.number, *person.former_numbers], _without_zeros)
        self._by_name = index(lambda person: [person.name], folded)
        self._by_former_name = index(lambda person: person.former_names, folded)
        self._by_words = index(lambda person: [person.name, *person.former_names], _sorted_words)

    def fitting(self, row: Row) -> list[PersonRecord]:
        """Those whom a row may be about. A new number on a numbered member's name means another person."""
        name, number = folded(row.name), folded(row.number)
        named = self._by_name[name] or self._by_former_name[name]
        if not number:  # A photo may be named by a number.
            return self._by_number[name] or named or self._by_any_number[_without_zeros(name)]
        numbered = [person for person in self._by_any_number[_without_zeros(number)] if _was_called(person, name)]
        return self._by_number[number] or numbered or [person for person in named if not person.number]

    def resembling(self, row: Row) -> list[PersonRecord]:
        """Those whose name differs only in accents or in order, or whose number differs only in leading zeros."""
        return self._by_words[_sorted_words(row.name)] + self._by_any_number[_without_zeros(row.number)]


def plan_import(
    store: Store, rows: Sequence[Row], consent: str, update: bool, pause: Callable[[], None]
) -> tuple[list[Task], list[PersonRecord]]:
    """A task for each row, and the members whom no row is about. `pause` is called now and then, and may cancel."""
    with store.session() as session:
        everyone = people.members(session)
    members, seen, tasks = _Members(everyone), dict[str, Row](), list[Task]()
    listed = {person.subject for row in rows for person in members.fitting(row)}

    def plan(session: Session, batch: Sequence[Row]) -> None:
        for row in batch:
            files = sum(map(len, row.files.values()))
            task = Task(
                row, ImportedRow(row.place, row.name, row.number, ImportStep.NOTHING, files, None, row.warnings)
            )
            tasks.append(task)
            try:
                if row.fault:
                    raise UsageError(row.fault)
                _require_once(row, seen)
                if fitting := members.fitting(row):
                    _plan_member(session, task, fitting, consent, update)
                else:
                    unlisted = [person for person in members.resembling(row) if person.subject not in listed]
                    _plan_newcomer(session, task, unlisted, consent)
            except (UsageError, DamagedRecord) as error:
                task.leave_out(error.cause)

    store.in_batches(rows, plan, lambda _: pause())
    _leave_out_rivals(tasks)
    return tasks, [person for person in everyone if person.subject not in listed]


def _plan_newcomer(session: Session, task: Task, resembling: list[PersonRecord], consent: str) -> None:
    row = task.row
    if was_removed(session, row.name, row.number or None):
        raise UsageError(WAS_REMOVED)
    if suspended := [person for person in resembling if person.suspended]:
        raise UsageError(LIKE_SUSPENDED(member=suspended[0].label))
    task.before = editing.newcomer(row.name)
    task.after = editing.with_details(task.before, _details(row) | {"consent": consent if row.agreed else None})
    editing.require_distinct(session, task.after)
    task.wanted = list(row.files) if row.agreed else []
    restrictions = [f"last day {task.after.until}" if task.after.until else "", "suspended" if row.suspended else ""]
    task.result = replace(task.result, step=ImportStep.ADD, changes=tuple(filter(None, restrictions)))
    task.warn(*(LIKE_ANOTHER(member=person.label) for person in resembling[:1]))
    task.warn(*([DECLINED(name=row.name)] if row.files and not row.agreed else []))


def _plan_member(session: Session, task: Task, fitting: list[PersonRecord], consent: str, update: bool) -> None:
    if len(fitting) > 1:
        raise UsageError(FITS_SEVERAL(members=" or ".join(sorted(person.label for person in fitting))))
    row, before = task.row, fitting[0]
    task.before, details = before, _details(row)
    if not row.number or _was_called(before, folded(row.name)):
        del details["name"]
    elif not (update and set(_sorted_words(row.name).split()) & set(_sorted_words(before.name).split())):
        raise UsageError(OTHER_NAME(number=row.number, member=before.name))
    if before.number:
        details.pop("number", None)
    elif row.number and (not update or before.suspended or _last_day(before) < people.today()):
        raise UsageError(UNNUMBERED(name=before.name))
    listed = editing.with_details(before, details)
    differing = [detail for detail in _UPDATED if getattr(listed, detail) != getattr(before, detail)]
    kept = [detail for detail in differing if _was_set_here(before, listed, detail)]
    allowed = [detail for detail in differing if detail not in kept]
    task.after = replace(before, **{detail: getattr(listed, detail) for detail in allowed if update})
    task.wanted, refusals = missing_enrolments(session, row, before)
    if task.wanted and not before.consent:
        task.after = editing.with_details(task.after, {"consent": consent})
    if editing.stored(session, before, task.after) or task.wanted:
        task.updates = tuple(_described(before, listed, allowed if update else []))
        changes = (*task.updates, *(f"new {modality}" for modality in task.wanted))
        task.result = replace(task.result, step=ImportStep.UPDATE, changes=changes)
    elif refusals:
        task.leave_out(refusals.pop(0))
    task.warn(*refusals)
    for cause, named in ((KEPT, kept), (NOT_UPDATED, [] if update else allowed)):
        task.warn(*([cause(changes=", ".join(_described(before, listed, named)))] if named else []))


def _details(row: Row) -> dict[str, Any]:
    """An empty cell changes nothing."""
    details = {"name": row.name, "number": row.number, "until": row.until, "suspended": row.suspended}
    return {detail: value for detail, value in details.items() if value not in ("", None)}


def _was_set_here(before: PersonRecord, listed: PersonRecord, detail: str) -> bool:
    """Whether taking the roster's value would undo an operator's choice. A stricter value undoes nothing."""
    if detail == "suspended":
        return before.suspended
    if detail == "until" and _last_day(listed) < _last_day(before):
        return False
    return before.edited(detail)


def _described(before: PersonRecord, after: PersonRecord, details: Iterable[str]) -> list[str]:
    def shown(value: str | bool | None) -> str:
        return ("yes" if value else "no") if isinstance(value, bool) else value or "none"

    return [f"{_UPDATED[d]} from {shown(getattr(before, d))} to {shown(getattr(after, d))}" for d in details]


def missing_enrolments(session: Session, row: Row, person: PersonRecord) -> tuple[list[Modality], list[Cause]]:
    """Those that the row has files for and that may be made, and why any other may not."""
    missing = [modality for modality in row.files if not session.has(modality, person.subject, keyed=True)]
    if not missing:
        return [], []
    headers = {
        factor: header for factor in FACTORS if (header := session.header_even_if_damaged(factor, person.subject))
    }
    if not row.agreed or PIN_ONLY in headers or (not person.consent and person.edited("consent")):
        return [], [DECLINED(name=person.name)]
    revoked = [m for m in missing if m in headers and EnrolmentRecord.of(headers[m]).revoked_at]
    refusals = [WAS_REVOKED(modality=modality, name=person.name) for modality in revoked]
    missing = [modality for modality in missing if modality not in revoked]
    if any(has_pin_with_another(session, person, modality) for modality in missing):
        return [], refusals + [HAS_A_PIN(modality=modality, name=person.name) for modality in missing]
    return missing, refusals


def _require_once(row: Row, seen: dict[str, Row]) -> None:
    """`seen` holds the first row with each name and each number. Only namesakes who both have numbers may share one."""
    name, number = folded(cleaned(row.name)), folded(row.number)
    if number and number in seen:
        raise UsageError(LISTED_TWICE(place=seen[number].place))
    if (other := seen.get(name)) and (not (number and other.number) or folded(other.number) == name):
        raise UsageError(LISTED_TWICE(place=other.place))
    seen.setdefault(name, row)
    seen.setdefault(number, row)


def _leave_out_rivals(tasks: list[Task]) -> None:
    """If two rows fit one member, as numbered namesakes fit one with no number, either could take the other's face."""
    planned = [task for task in tasks if not task.result.cause]
    rows_of = Counter(task.before.subject for task in planned)
    for task in planned:
        if rows_of[task.before.subject] > 1:
            task.leave_out(FITS_TWICE(name=task.before.name))


def _last_day(person: PersonRecord) -> date:
    return person.last_day or date.max


def _was_called(person: PersonRecord, name: str) -> bool:
    return name in map(folded, (person.name, *person.former_names))


def _without_zeros(number: str) -> str:
    """A spreadsheet turns 0044 into 44."""
    return folded(number).lstrip("0") or folded(number)[:1]


def _sorted_words(name: str) -> str:
    return " ".join(sorted(unaccented(name).replace(",", " ").split()))
