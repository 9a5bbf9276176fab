"""What Verify and the PIN screens have in common: who and how, beside the stage."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QStringListModel
from PySide6.QtWidgets import QCompleter

from reguise.errors import UsageError
from reguise.frontend import FACTORS, LONGEST_NAME, Attempt, Enrolment, Factor, Person, Station, cleaned
from reguise_desktop.capture.stage import Stage
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone, theme
from reguise_desktop.widgets.controls import Entry, Segments
from reguise_desktop.widgets.layout import (
    NARROW,
    STRETCH,
    Card,
    Columns,
    Item,
    Screen,
    add,
    column,
    field,
    scrolling,
)
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.wording import factor_title, worded

if TYPE_CHECKING:
    from reguise.frontend import Sources

_MOST_SUGGESTIONS = 8


class Tested(NamedTuple):
    attempt: Attempt
    person: Person | None
    enrolment: Enrolment | None


def try_out(
    station: Station, who: Person | str, factor: Factor, sources: Sources, pin: str | None, *, trial: bool = False
) -> Tested:
    attempt = station.verify(who, factor, sources, pin=pin, trial=trial)
    person = station.person(attempt.person_id) if attempt.person_id else None
    return Tested(attempt, person, person.enrolment(factor) if person else None)


class FactorChoice(Segments):
    def __init__(self) -> None:
        super().__init__("Modality", {factor: factor_title(factor) for factor in FACTORS}, icons=True)

    @property
    def factor(self) -> Factor:
        return FACTORS[FACTORS.index(self.value)]


class WhoEntry(Entry):
    """A name or a number as it is typed, or a person who was picked, which tells namesakes apart."""

    def __init__(self) -> None:
        super().__init__("")
        self.setMaxLength(2 * LONGEST_NAME + 3)
        self._everyone: list[Person] = []
        self._offered: dict[str, Person] = {}
        self._labels = QStringListModel(self)
        self._completer = QCompleter(self._labels, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        if popup := self._completer.popup():
            theme().style(popup)
        self._completer.activated.connect(lambda label: self.pick(self._offered.get(label)))
        self._listing, self._searching = Job(self, self._listed), Job(self, self._found)
        self.person: Person | None = None
        self.textEdited.connect(self._search)

    @property
    def who(self) -> Person | str:
        return self.person or self.text()

    def pick(self, person: Person | None) -> None:
        self.person = person
        self.setText(person.label if person else "")

    def suggest_from(self, station: Station | None) -> None:
        """None forgets everybody, and suggests nobody."""
        self._listing.abandon()
        self._searching.abandon()
        self._everyone = []
        self._found([])
        if station:
            self._listing.start(lambda _: station.people())
        elif self.person:
            self.pick(None)

    def _listed(self, everyone: list[Person]) -> None:
        self._everyone = everyone
        if self.isModified():
            self._search(self.text())

    def _search(self, text: str) -> None:
        self.person, everyone = None, self._everyone if text.strip() else []
        self._searching.start_in_turn(lambda _: [each for each in everyone if each.matches(text)][:_MOST_SUGGESTIONS])

    def _found(self, people: list[Person]) -> None:
        self._offered = {person.label: person for person in people}
        self._labels.setStringList(list(self._offered))
        if self.hasFocus() and self._offered.keys() - {self.text()}:
            self._completer.complete()
        elif popup := self._completer.popup():
            popup.hide()


class CaptureScreen(Screen):
    def __init__(self, context: Context, title: str, subtitle: str = "") -> None:
        super().__init__(title, subtitle)
        self.context, self.stage, self.name = context, Stage(), WhoEntry()
        self.kind = FactorChoice()
        self._fields = column(self.kind, field("Name or number", self.name), gap=10)
        self.form = Card(scrolling(column(self._fields, STRETCH, margin=14)), margin=0)
        self.form.setMinimumWidth(max(346, self.fontMetrics().horizontalAdvance("n") * 42))
        add(self.body, (Columns(self.form, (self.stage, 1), least=NARROW, gap=14, stacked=(2, 3)), 1))
        self.stage.job.busy.connect(self.form.setDisabled)

    @property
    def factor(self) -> Factor:
        return self.kind.factor

    def put(self, *items: Item) -> None:
        add(self._fields, *items)

    def sends(self, files: list[Path]) -> Callable[[], None]:
        """An action that offers these files, as if they had been dropped."""
        return lambda: self.stage.wanted.emit(files)

    def has_name(self) -> bool:
        """If not, the stage says so."""
        try:
            cleaned(self.name.person.name if self.name.person else self.name.text())
        except UsageError as error:
            self.stage.show_message("warning", Tone.WARNING, "A name comes first", worded(error.cause))
            self.name.setFocus()
            return False
        return True

    def has_pin(self, pin: Secret) -> bool:
        """If not, the stage says so."""
        try:
            pin.value()
        except UsageError as error:
            self.stage.show_message("warning", Tone.WARNING, "Check the PIN", worded(error.cause))
            pin.setFocus()
            return False
        return True
