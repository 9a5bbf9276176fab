"""The list of places, the lock, and the way out of the sample station."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from reguise_desktop.context import Context
from reguise_desktop.shell.routes import ROUTES, START
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.text import Label, tooltip


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAccessibleName("Places")
        self.buttons = {START: self._button(START, "Start", "play")}
        for number, (name, place) in enumerate(ROUTES.items(), 1):
            self.buttons[name] = button = self._button(name, place.title, place.icon)
            button.setShortcut(f"Ctrl+{number}")
            button.setToolTip(tooltip(f"Ctrl+{number}"))
        self.lock = Button("Lock", None, "place", "lock")
        self.lock.setShortcut("Ctrl+L")
        self.leave_sample = Button("Leave")
        self.leave_sample.setAccessibleName("Leave the sample station")
        words = Label("Sample station", "strong"), Label("Nothing here is kept.", "small", wrap=True)
        self._sample = Card(*words, 4, self.leave_sample, gap=3, margin=12)
        brand = row(8, Icon("reguise", size=30), Label("Reguise", "large"), STRETCH, gap=9)
        self.setLayout(
            column(10, brand, 16, *self.buttons.values(), STRETCH, self._sample, self.lock, gap=2, margin=10)
        )
        self.setFixedWidth(max(184, self.fontMetrics().horizontalAdvance("n") * 23))
        self.follow(None)

    def follow(self, context: Context | None) -> None:
        self.buttons[START].setVisible(context is None)
        for name, place in ROUTES.items():
            self.buttons[name].setVisible(context is not None or not place.needs_station)
        self.lock.setVisible(bool(context and context.guarded and context.operator))
        self._sample.setVisible(bool(context and context.sample))

    def mark(self, current: str) -> None:
        for name, button in self.buttons.items():
            button.setChecked(name == current)

    def _button(self, name: str, title: str, icon: str) -> Button:
        button = Button(title, lambda: self.chosen.emit(name), "place", icon)
        button.setCheckable(True)
        return button
