"""A row for a setting. Each saves as soon as it is changed."""

from typing import Protocol

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QBoxLayout, QSpinBox, QWidget

from reguise.errors import ReguiseError
from reguise.frontend import SETTINGS, Settings
from reguise_desktop.jobs import Job
from reguise_desktop.settings.titles import CHOICES, words_for
from reguise_desktop.widgets.controls import Choice, Entry, Switch
from reguise_desktop.widgets.layout import Card, Item, column, row, rule
from reguise_desktop.widgets.text import Label, announce, restyle
from reguise_desktop.wording import worded

_ENTRY_WIDTH = 300


class Configurable(Protocol):
    """A station, or the first start's draft of one."""

    def settings(self) -> Settings: ...

    def config(self, key: str, value: object) -> Settings: ...


def rows_card(first: Item, *others: Item) -> Card:
    return Card(first, *(part for item in others for part in (rule(), item)), gap=11)


def described(title: str, note: str | Label, *controls: Item) -> QBoxLayout:
    """Words on the left and controls on the right."""
    below = [note] if isinstance(note, Label) else [Label(note, "small", wrap=True)] if note else []
    return row((column(Label(title, "strong"), *below, gap=2), 1), 8, *controls)


class _Number(QSpinBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the page must not change a setting."""
        event.ignore()


class Saver(Job):
    """Saves one setting's values in the order that they were chosen."""

    def __init__(self, owner: QWidget, station: Configurable, key: str) -> None:
        super().__init__(owner)
        self._station, self._key = station, key

    def save(self, text: str) -> None:
        self.start_in_turn(lambda _: self._station.config(self._key, text))


class SettingRow(QWidget):
    saved = Signal()

    def __init__(self, station: Configurable, key: str, *beside: Item) -> None:
        super().__init__()
        self.choices = CHOICES.get(key, {})
        self._key, self._stored = key, Settings()
        self._saver = Saver(self, station, key)
        self._saver.succeeded.connect(self._succeeded)
        self._saver.failed.connect(self._failed)
        self.note = Label(role="small", wrap=True)
        self._beside = beside
        self._words = words = words_for(key)
        self.control = self._control(words.title)
        self.setLayout(column(described(words.title, words.note, self.control, *beside), self.note, gap=4))
        self.note.hide()

    def show_value(self, settings: Settings) -> None:
        """Not while a change is being saved, since `settings` may have been read before it."""
        if self._saver.running:
            return
        self._stored, text = settings, settings.text(self._key)
        self.control.blockSignals(True)
        if isinstance(self.control, Switch):
            self.control.setChecked(text == "on")
        elif isinstance(self.control, QSpinBox):
            self.control.setValue(self._in_units(int(text)))
        elif isinstance(self.control, Choice):
            self.control.offer(self.choices, text)
        else:
            self.control.setText(text)
        self.control.blockSignals(False)

    def offer(self, choices: dict[str, str]) -> None:
        """For a setting whose choices are known only once they have been read."""
        self.choices = choices
        self.show_value(self._stored)

    @property
    def stored(self) -> str:
        return self._stored.text(self._key)

    @property
    def unsaved(self) -> str | None:
        """What is typed in its field, if that is not what is stored."""
        return self.control.text() if isinstance(self.control, Entry) and self.control.text() != self.stored else None

    def enter(self, text: str) -> None:
        """As if it had been typed."""
        assert isinstance(self.control, Entry)
        self.control.setText(text)
        self._edited(text)

    def _control(self, title: str) -> Switch | QSpinBox | Choice | Entry:
        setting = SETTINGS[self._key]
        if self.choices:
            choice = Choice(title, self.choices)
            choice.setMinimumContentsLength(18)
            choice.currentIndexChanged.connect(lambda _: self._saver.save(choice.currentData()))
            return choice
        if setting.type is bool:
            switch = Switch(title)
            switch.toggled.connect(lambda on: self._saver.save("on" if on else "off"))
            return switch
        if setting.type is int:
            allowed = setting.metadata["allowed"]
            number = _Number(minimum=self._in_units(allowed[0]), maximum=self._in_units(allowed[-1]))
            number.setSuffix(f" {self._words.unit}s" if self._words.unit else "")
            number.setAccessibleName(title)
            number.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            # Saved only when done: on the way to 90 days, 9 would delete most of the log.
            number.editingFinished.connect(lambda: self._counted(number.value()))
            return number
        entry = Entry(title, self._words.placeholder)
        entry.setFixedWidth(_ENTRY_WIDTH - 42 * len(self._beside))
        entry.editingFinished.connect(lambda: self._edited(entry.text()))
        return entry

    def _in_units(self, stored: int) -> int:
        return -(-stored // self._words.per_unit)

    def _counted(self, units: int) -> None:
        """Save only if the number shown was changed, so that 90 seconds, shown as 2 minutes, stays 90."""
        if units != self._in_units(int(self.stored)):
            self._saver.save(str(units * self._words.per_unit))

    def _edited(self, text: str) -> None:
        if text != self.stored:
            self._saver.save(text)

    def _succeeded(self, settings: Settings) -> None:
        self._stored = settings
        self.note.hide()
        self.saved.emit()

    def _failed(self, error: ReguiseError) -> None:
        restyle(self.note, tone="bad")
        self.note.say(f"Not saved. {worded(error.cause)}")
        announce(self, self.note.text())
        if not isinstance(self.control, Entry):
            self.show_value(self._stored)
