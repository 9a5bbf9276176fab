"""What the operator does to the people who are selected. Each change is asked about if need be, made, and reported."""

import functools
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from reguise.errors import ReguiseError
from reguise.frontend import REISSUE_LIMITS, Factor, Person, Station, cleaned, consent_form, day_text
from reguise_desktop.jobs import Task, start_once
from reguise_desktop.people.inviting import invite
from reguise_desktop.people.standing import Standing
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.days import DayEntry
from reguise_desktop.widgets.dialogs import Form, FormQuestion, choose_new_file, confirm
from reguise_desktop.widgets.layout import field, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.wording import factor_text, listed, people_count

Message = tuple[Tone, str, str]


class Changes(QObject):
    made = Signal()

    def __init__(self, screen: QWidget, station: Station, banner: Banner) -> None:
        super().__init__(screen)
        self._screen, self._station, self._banner = screen, station, banner
        self.rows: list[Standing] = []

    @property
    def people(self) -> list[Person]:
        return [row.person for row in self.rows]

    @property
    def person(self) -> Person:
        return self.people[0]

    def edit(self) -> None:
        person = self.person
        was = {
            "name": person.name,
            "number": person.number or "",
            "until": str(person.until or ""),
            "consent": person.consent.how if person.consent else "",
            "account": person.account or "",
        }
        entries = {detail: DayEntry("", "None") if detail == "until" else Entry("", "None") for detail in was}
        for detail, entry in entries.items():
            entry.setText(was[detail])
        entries["name"].setPlaceholderText("")

        def read() -> Callable[[Task], Message]:
            # Only what was edited is sent, so that a change made elsewhere meanwhile is not undone.
            edited = {detail: entry.text().strip() for detail, entry in entries.items() if entry.text() != was[detail]}
            return lambda _: _done(f"Saved the record of {self._station.edit(person, **edited).label}")

        agreed = [field("How they agreed", entries["consent"])]
        agreed += [field("Linux account", entries["account"])] if sys.platform == "linux" else []
        dates = row(field("Member number", entries["number"]), field("Last day", entries["until"]))
        fields = field("Name", entries["name"]), dates, *agreed
        self._ask("Edit the record", "", Form(*fields, read=read))

    def extend(self) -> None:
        people, day = self.people, DayEntry("", f"Such as {date.today().year}-12-31, or never")

        def work(until: str, _: Task) -> Message:
            last = self._station.edit_all(people, until=until)[0].until
            title = (
                f"The last day of {_named(people)} is {day_text(last)}" if last else f"No last day for {_named(people)}"
            )
            return _done(title, _whom(people))

        def read() -> Callable[[Task], Message]:
            return functools.partial(work, cleaned(day.text(), "last day"))

        title, detail = f"A new last day for {_named(people)}", "They are admitted until the end of that day."
        self._ask(title, detail, Form(field("Last day", day), read=read))

    def suspend(self, suspended: bool) -> None:
        people = self.people
        title = f"{'Suspended' if suspended else 'Resumed'} {_named(people)}"
        detail = "They are refused until you resume them. Their enrolments stay." if suspended else ""
        self._apply(lambda: self._station.edit_all(people, suspended=suspended), title, _whom(people) + detail)

    def make_staff(self, staff: bool) -> None:
        person = self.person
        title = f"{person.label} is {'now' if staff else 'no longer'} staff"
        detail = "At the kiosk, they can let a guest in, enrol and unlock, with their own face or voice and PIN."
        self._apply(lambda: self._station.edit(person, staff=staff), title, detail if staff else "")

    def invite(self) -> None:
        invite(self._screen, self._station, [row for row in self.rows if row.invitable], self.made.emit)

    def unlock(self) -> None:
        self._apply(functools.partial(self._station.unlock, self.person), f"Unlocked {self.person.label}")

    def unlock_walk_up(self) -> None:
        self._apply(self._station.unlock_identification, "Walk-up recognition is unlocked")

    def reissue(self) -> None:
        person = self.person

        def work() -> Message:
            if problems := self._station.reissue(person).problems:
                return Tone.WARNING, f"Not everything of {person.label} was reissued", " ".join(problems)
            return _done(f"Reissued {person.label} under a new key", REISSUE_LIMITS)

        self._run(work)

    def revoke(self, factor: Factor) -> None:
        person, what = self.person, factor_text(factor)
        confirm(
            self._screen,
            f"Revoke the {what} of {person.label}?",
            "The template and its key are deleted. They stay listed, and must enrol again to use it.",
            "Revoke",
            lambda: self._apply(lambda: self._station.revoke(person, factor), f"Revoked the {what} of {person.label}"),
        )

    def remove(self) -> None:
        people = self.people
        confirm(
            self._screen,
            f"Remove {_named(people)}?",
            f"{_whom(people)}Their templates and keys are deleted, and their name is taken out of the activity. "
            "This cannot be undone.",
            "Remove",
            lambda: self._apply(lambda: self._station.remove(*people), f"Removed {_named(people)}", _whom(people)),
        )

    def export(self, *, everybody: bool = False) -> None:
        people = None if everybody else self.people

        def export_to(path: Path) -> None:
            self._apply(lambda: self._station.export_people(path, people), "Exported the roster", str(path))

        choose_new_file(self._screen, "Export the roster", f"reguise-roster-{date.today()}.csv", export_to)

    def show_held(self) -> None:
        person = self.person
        Paper(self._screen, lambda: self._station.show(person).document()).open()

    def consent_form(self, person: Person | None) -> None:
        Paper(self._screen, lambda: consent_form(self._station.settings(), person)).open()

    def _ask(self, title: str, detail: str, form: Form) -> None:
        FormQuestion(self._screen, title, detail, "Save", form, self._succeeded).open()

    def _apply(self, verb: Callable[[], object], title: str, detail: str = "") -> None:
        def work() -> Message:
            verb()
            return _done(title, detail)

        self._run(work)

    def _run(self, work: Callable[[], Message]) -> None:
        """A job for each, so that a later change never hides how an earlier one went."""
        self._banner.hide()
        start_once(self, lambda _: work(), self._succeeded, self._fail)

    def _succeeded(self, message: Message) -> None:
        self._banner.show_message(*message)
        self.made.emit()

    def _fail(self, error: ReguiseError) -> None:
        self._banner.fail(error)
        self.made.emit()


def _done(title: str, detail: str = "") -> Message:
    return Tone.GOOD, title, detail.strip()


def _whom(people: list[Person]) -> str:
    """The names of several people, to begin a message's detail. Its title, from `_named`, only counts them."""
    return f"{listed(people, 8)}. " if len(people) > 1 else ""


def _named(people: list[Person]) -> str:
    return people[0].label if len(people) == 1 else people_count(len(people))
