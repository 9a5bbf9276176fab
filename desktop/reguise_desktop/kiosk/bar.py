"""The small bar that stays over a visitor's program. Its buttons never move under a finger."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QWidget

from reguise_desktop.kiosk.look import Look
from reguise_desktop.theme import Tone, theme
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.cover import ON_TOP
from reguise_desktop.widgets.layout import column, row
from reguise_desktop.widgets.text import Label, NameLabel, announce, restyle

EXTEND, LOCK, SIGN_OUT = "extend", "lock", "sign-out"
_WIDEST_NAME = 200


@dataclass(frozen=True)
class BarState:
    """All that the bar shows, in the visitor's language."""

    name: str
    time_left: str
    warning: str
    buttons: dict[str, str]
    """The words on `EXTEND`, `LOCK` and `SIGN_OUT`."""
    may_extend: bool
    colour: str
    large_text: bool
    right_to_left: bool
    screen: str


class VisitBar(QWidget):
    """It can be dragged off whatever it hides."""

    pressed = Signal(str)

    def __init__(self) -> None:
        super().__init__(None, ON_TOP | Qt.WindowType.WindowDoesNotAcceptFocus)
        theme().style(self)
        self.setWindowTitle("Reguise visit")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._grip = QPoint()
        """Where its corner is from the finger that drags it."""
        self._name, self._left, self._warning = NameLabel(role="strong"), Label(), Label(wrap=True, centred=True)
        self._left.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._buttons = {key: Button("", partial(self.pressed.emit, key)) for key in (EXTEND, LOCK, SIGN_OUT)}
        self._frame = QFrame()
        self._frame.setObjectName("bar")
        controls = row(8, self._name, self._left, *self._buttons.values(), gap=6)
        self._frame.setLayout(column(controls, self._warning, gap=4, margin=5))
        self._styled = QWidget()
        self._styled.setLayout(row(self._frame))
        self.setLayout(layout := row(self._styled))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)

    def show_state(self, state: BarState) -> None:
        if state.warning and not self._warning.text():
            announce(self, state.warning)
        self._left.setText(state.time_left)
        self._warning.say(state.warning)
        self._buttons[EXTEND].setEnabled(state.may_extend)
        if self._frame.property("tone") != (tone := Tone.WARNING if state.warning else ""):
            restyle(self._frame, tone=tone)
            self._styled.setStyleSheet(self._styled.styleSheet())
        if self.isHidden():
            self._open(state)
        self.resize(self.width(), max(self.heightForWidth(self.width()), self.minimumSizeHint().height()))
        self.raise_()  # With no window manager, each new window opens on top.

    def put_away(self) -> None:
        self._name.clear()
        self.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self.pos() - event.globalPosition().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        to = event.globalPosition().toPoint() + self._grip
        room = self.screen().geometry().adjusted(0, 0, 1 - self.width(), 1 - 2 * self._name.height())
        self.move(max(room.left(), min(to.x(), room.right())), max(room.top(), min(to.y(), room.bottom())))

    def _open(self, state: BarState) -> None:
        """Its width is settled here, for the whole visit."""
        self.setScreen(next((each for each in QApplication.screens() if each.name() == state.screen), self.screen()))
        room = self.screen().geometry()
        zoom = Look.on(room.size(), state.colour, large_text=False).zoom ** 0.5
        (look := Look(state.colour, zoom, large_text=state.large_text)).apply_to(self._styled)
        self.setLayoutDirection(
            Qt.LayoutDirection.RightToLeft if state.right_to_left else Qt.LayoutDirection.LeftToRight
        )
        for key, words in state.buttons.items():
            self._buttons[key].relabel(words)
        self._name.setText(state.name)
        self._name.setMaximumWidth(look.pixels(_WIDEST_NAME))
        self._left.ensurePolished()
        self._left.setFixedWidth(self._left.fontMetrics().horizontalAdvance("00:00:00"))
        for part in self.findChildren(QLayout):
            part.invalidate()
        self.resize(min(room.width(), self.sizeHint().width()), self.sizeHint().height())
        self.move(room.center().x() - self.width() // 2, room.top())
        self.show()
