"""A row for a setting. Each saves as soon as it is changed."""

from typing import Protocol

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QBoxLayout, QSpinBox, QWidget

from reguise.errors import ReguiseError
from reguise.frontend import SETTINGS, Settings
from reguise_desktop.jobs import Job
from reguise_desktop.settings.titles import CHOICES, MEANINGS, title_of
from reguise_desktop.widgets.controls import Choice, Entry, Switch
from reguise_desktop.widgets.layout import Card, Item, column, row, rule
from reguise_desktop.widgets.text import Label, announce, restyle
from reguise_desktop.wording import worded


class Configurable(Protocol):
    """A station, or the first start's draft of one."""

    def settings(self) -> Settings: ...

    def config(self, key: str, value: object) -> Settings: ...


def rows_card(first: Item, *others: Item) -> Card:
    return Card(first, *(part for item in others for part in (rule(), item)), gap=11)


def described(title: str, detail: Label, *controls: Item) -> QBoxLayout:
    """Words on the left and controls on the right."""
    return row((column(Label(title, "strong"), detail, gap=2), 1), 8, *controls)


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

    def __init__(self, station: Configurable, key: str) -> None:
        super().__init__()
        self._key, self._stored = key, Settings()
        self._saver = Saver(self, station, key)
        self._saver.succeeded.connect(self._succeeded)
        self._saver.failed.connect(self._failed)
        self.note = Label(role="small", wrap=True)
        title = title_of(key)
        self.control = self._control(title)
        meaning = Label(MEANINGS.get(key, SETTINGS[key].metadata["meaning"]), "small", wrap=True)
        self.setLayout(column(described(title, meaning, self.control), self.note, gap=4))
        self.note.hide()

    def show_value(self, settings: Settings) -> None:
        self._stored, text = settings, settings.text(self._key)
        self.control.blockSignals(True)
        if isinstance(self.control, Switch):
            self.control.setChecked(text == "on")
        elif isinstance(self.control, QSpinBox):
            self.control.setValue(int(text))
        elif isinstance(self.control, Choice):
            self.control.offer(CHOICES[self._key], text)
        else:
            self.control.setText(text)
        self.control.blockSignals(False)

    def _control(self, title: str) -> Switch | QSpinBox | Choice | Entry:
        setting = SETTINGS[self._key]
        if self._key in CHOICES:
            choice = Choice(title, CHOICES[self._key])
            choice.setMinimumContentsLength(18)
            choice.currentIndexChanged.connect(lambda _: self._saver.save(choice.currentData()))
            return choice
        if setting.type is bool:
            switch = Switch(title)
            switch.toggled.connect(lambda on: self._saver.save("on" if on else "off"))
            return switch
        if setting.type is int:
            allowed = setting.metadata["allowed"]
            number = _Number(minimum=allowed[0], maximum=allowed[-1], suffix=f" {self._key.rpartition('-')[2]}")
            number.setAccessibleName(title)
            number.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            # Saved only when done: on the way to 90 days, 9 would delete most of the log.
            number.editingFinished.connect(lambda: self._edited(str(number.value())))
            return number
        entry = Entry(title, "Nothing")
        entry.setFixedWidth(300)
        entry.editingFinished.connect(lambda: self._edited(entry.text()))
        return entry

    def _edited(self, text: str) -> None:
        if text != self._stored.text(self._key):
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
