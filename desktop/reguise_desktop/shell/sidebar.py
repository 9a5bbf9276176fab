"""The list of screens, the lock, and the way out of the sample station."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QFrame

from reguise_desktop.context import Context
from reguise_desktop.shell.routes import ROUTES, START
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row
from reguise_desktop.widgets.text import Label, restyle, tooltip

_LISTED = {name: route for name, route in ROUTES.items() if not route.under}
_ANY_WIDTH = (1 << 24) - 1


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setAccessibleName("Screens")
        self.buttons = {START: self._button(START, "Start", "play")}
        self.buttons |= {name: self._button(name, route.title, route.icon) for name, route in _LISTED.items()}
        self.lock = Button("Lock", None, "route", "lock")
        self.lock.setShortcut("Ctrl+L")
        self.leave_sample = Button("Leave")
        self.leave_sample.setAccessibleName("Leave the sample station")
        self._sample_note = Label("Samples, not kept", "small")
        self._sample = Card(self._sample_note, self.leave_sample, gap=4, margin=6)
        self._brand = holder(row(8, Icon("reguise", size=30), Label("Reguise", "large"), STRETCH, gap=9))
        self._brand.setContentsMargins(0, 6, 0, 10)
        self._box = column(self._brand, *self.buttons.values(), STRETCH, self._sample, self.lock, gap=2, margin=10)
        self.setLayout(self._box)
        self.arrange(across=False)
        self.follow(None)

    def arrange(self, *, across: bool) -> None:
        """Down the side, or across the top of a narrow window, where there is room for the titles alone."""
        self._box.setDirection(QBoxLayout.Direction.LeftToRight if across else QBoxLayout.Direction.TopToBottom)
        self._brand.setVisible(not across)
        self._sample_note.setVisible(not across)
        self.setFixedWidth(max(184, self.fontMetrics().horizontalAdvance("n") * 23))
        if across:
            self.setMinimumWidth(1)
            self.setMaximumWidth(_ANY_WIDTH)
        restyle(self, edge="top" if across else "")
        for button in (*self.buttons.values(), self.lock):
            button.show_icon(not across)
            restyle(button, edge="top" if across else "")

    def follow(self, context: Context | None) -> None:
        self.buttons[START].setVisible(context is None)
        number = 0
        for name, route in _LISTED.items():
            listed = not route.needs_station
            if context:
                listed = not route.serves or bool(context.settings and route.serves(context.settings))
            number += listed
            keys, button = f"Ctrl+{number}" if listed and number < 10 else "", self.buttons[name]
            button.setVisible(listed)
            button.setShortcut(keys)
            button.setToolTip(tooltip(keys))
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
