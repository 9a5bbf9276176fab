"""The first step of an enrolment: someone on the roster, or a new member."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise.frontend import LONGEST_NAME, Person, cleaned, day_of, folded
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.days import DayEntry
from reguise_desktop.widgets.layout import column, field, holder, row
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.wording import factor_title


def _enrolled(person: Person) -> str:
    return ", ".join(factor_title(each.modality) for each in person.enrolments if each.active)


def _standing(person: Person) -> str:
    barred = "Suspended" if person.suspended else "Past their last day" if person.expired else ""
    return barred or _enrolled(person) or _TO_ENROL


_TO_ENROL = "Still to enrol"
_COLUMNS = (
    Column("On the roster", lambda person: person.name),
    Column("Number", lambda person: person.number or "", "0" * 10, lambda _: "muted"),
    Column(
        "Enrolled", _standing, "Past their last day", lambda p: Tone.ACCENT if _standing(p) == _TO_ENROL else "muted"
    ),
)


class Who(QWidget):
    """Lists those who are still to enrol and then, as a name is typed, everyone whom it could be."""

    picked = Signal(object)
    """With the `Person` who was chosen from the list."""
    entered = Signal()
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name, self.number = Entry("Name"), Entry("Member number", "Optional")
        self.name.setMaxLength(LONGEST_NAME + 1)
        self.until, self.earlier_number = DayEntry("Last day", "Optional"), Entry("")
        self.table = Table("On the roster", _COLUMNS)
        self.table.setMinimumHeight(130)
        self._everyone: list[Person] = []
        self._searching = Job(self, self._found)
        note = "Someone of this name is here already. Namesakes are told apart by number."
        self._namesake = holder(field("The earlier member's number", self.earlier_number, note))
        self._namesake.hide()
        details = (field("Member number", self.number), 3), (field("Last day", self.until), 3)
        self.setLayout(column(row((field("Name", self.name), 5), *details), self._namesake, (self.table, 1)))
        self.setFocusProxy(self.name)
        for entry in (self.name, self.number):
            entry.textChanged.connect(self._search)
        for entry in (self.number, self.until, self.earlier_number):
            entry.returnPressed.connect(self.entered)
        self.name.returnPressed.connect(self._name_entered)
        for chosen in (self.table.clicked, self.table.activated):
            chosen.connect(lambda index: self.picked.emit(self.table.rows[index.row()]))

    def show_roster(self, everyone: list[Person]) -> None:
        self._everyone = everyone
        self._search()

    def clear(self) -> None:
        for entry in (self.name, self.number, self.until, self.earlier_number):
            entry.clear()

    @property
    def member(self) -> Person | None:
        """The one whose name or number was typed in full, unless the other field says that it is someone else."""
        name, number = folded(self.name.text()), folded(self.number.text())
        fits = [
            person
            for person in (self._everyone if name or number else ())
            if (not name or name in (folded(person.name), folded(person.number or "")))
            and (not number or number == folded(person.number or ""))
        ]
        return fits[0] if len(fits) == 1 else None

    @property
    def same_name(self) -> list[Person]:
        name = folded(self.name.text())
        return [person for person in self._everyone if name and folded(person.name) == name]

    @property
    def namesake(self) -> Person | None:
        """Someone who needs a number before a new member can share their name."""
        unnumbered = (person for person in self.same_name if not person.number)
        return next(unnumbered, None) if self.number.text().strip() else None

    def details(self) -> dict[str, str]:
        """The number and the last day, where they were typed. Raises `UsageError`."""
        number, until = self.number.text().strip(), self.until.text().strip()
        if not self.member:
            cleaned(self.name.text())
        return ({"number": number} if number else {}) | ({"until": str(day_of(until))} if until else {})

    def _search(self) -> None:
        everyone, typed = self._everyone, self.name.text().strip() or self.number.text().strip()
        self._searching.start_in_turn(
            lambda _: [p for p in everyone if (p.matches(typed) if typed else _standing(p) == _TO_ENROL)]
        )

    def _found(self, people: list[Person]) -> None:
        typed = self.name.text().strip() or self.number.text().strip()
        self.table.empty = "Nobody on the roster fits, so this is a new member." if typed else "Type their name."
        self.table.show_rows(people)
        self._namesake.setVisible(self.namesake is not None)
        self.changed.emit()

    def _name_entered(self) -> None:
        """Part of a name must not become a new member by a slip."""
        partial = any(person.matches(self.name.text()) for person in self._everyone) and not self.member
        if partial and not self.number.text().strip():
            self.table.setFocus()
            self.table.selectRow(0)
        else:
            self.entered.emit()
