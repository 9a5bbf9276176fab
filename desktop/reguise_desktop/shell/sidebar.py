"""The list of screens, the lock, and the way out of the sample station."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from reguise_desktop.context import Context
from reguise_desktop.shell.routes import ROUTES, START
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.text import Label, tooltip

_LISTED = {name: route for name, route in ROUTES.items() if not route.under}


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAccessibleName("Screens")
        self.buttons = {START: self._button(START, "Start", "play")}
        for number, (name, route) in enumerate(_LISTED.items(), 1):
            self.buttons[name] = button = self._button(name, route.title, route.icon)
            button.setShortcut(f"Ctrl+{number}")
            button.setToolTip(tooltip(f"Ctrl+{number}"))
        self.lock = Button("Lock", None, "route", "lock")
        self.lock.setShortcut("Ctrl+L")
        self.leave_sample = Button("Leave")
        self.leave_sample.setAccessibleName("Leave the sample station")
        self._sample = Card(Label("Samples, not kept", "small"), self.leave_sample, gap=4, margin=8)
        brand = row(8, Icon("reguise", size=30), Label("Reguise", "large"), STRETCH, gap=9)
        self.setLayout(column(6, brand, 10, *self.buttons.values(), STRETCH, self._sample, self.lock, gap=2, margin=10))
        self.setFixedWidth(max(184, self.fontMetrics().horizontalAdvance("n") * 23))
        self.follow(None)

    def follow(self, context: Context | None) -> None:
        self.buttons[START].setVisible(context is None)
        for name, route in _LISTED.items():
            self.buttons[name].setVisible(context is not None or not route.needs_station)
        self.lock.setVisible(bool(context and context.guarded and context.operator))
        self._sample.setVisible(bool(context and context.sample))

    def mark(self, current: str) -> None:
        current = current if current in self.buttons else ROUTES[current].under
        for name, button in self.buttons.items():
            button.setChecked(name == current)

    def _button(self, name: str, title: str, icon: str) -> Button:
        button = Button(title, lambda: self.chosen.emit(name), "route", icon)
        button.setCheckable(True)
        return button
