"""The small bar that stays over a visitor's program."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QMouseEvent, QScreen
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QWidget

from reguise.frontend import Visit, VisitEnd
from reguise_desktop.kiosk.wording import time_left
from reguise_desktop.kiosk.zoom import apply_zoom, zoom_for
from reguise_desktop.theme import Tone, theme
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.cover import ON_TOP
from reguise_desktop.widgets.layout import row
from reguise_desktop.widgets.text import Label, NameLabel, announce, restyle

_WIDEST_NAME = 200


class VisitBar(QWidget):
    """It can be dragged off whatever it hides."""

    def __init__(self, owner: QWidget, lock: Callable[[], object]) -> None:
        super().__init__(None, ON_TOP | Qt.WindowType.WindowDoesNotAcceptFocus)
        owner.destroyed.connect(self.deleteLater)
        theme().style(self)
        self.setWindowTitle("Reguise visit")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._visit: Visit | None = None
        self._anchor, self._grip = QPoint(), QPoint()
        """Where the middle of its top edge is, and where that is from the finger that drags it."""
        self._name, self._left = NameLabel(role="strong"), Label()
        self._extend = Button("Extend", self._extend_visit)
        buttons = self._extend, Button("Lock", lock), Button("Sign out", self._sign_out)
        self._frame = QFrame()
        self._frame.setObjectName("bar")
        self._frame.setLayout(row(4, self._name, 4, self._left, 4, *buttons, gap=6, margin=4))
        self.setLayout(layout := row(self._frame))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)

    def follow(self, visit: Visit, screen: QScreen) -> None:
        self._visit, zoom = visit, zoom_for(screen.size()) ** 0.5
        self._anchor = QPoint(screen.geometry().center().x(), screen.geometry().top())
        apply_zoom(self._frame, zoom)
        self.setScreen(screen)
        self._name.setText(visit.admitted.name)
        self._name.setMaximumWidth(round(zoom * _WIDEST_NAME))
        self.tick()
        self.show()

    def put_away(self) -> None:
        self._visit = None
        self._name.clear()
        self.hide()

    def tick(self) -> None:
        if (visit := self._visit) is None:
            return
        left, soon = time_left(visit.seconds_left), visit.ends_soon
        self._left.setText(f"Ends in {left}. Save your work." if soon else f"{left} left")
        if soon and self._frame.property("tone") != Tone.WARNING:
            announce(self, self._left.text())
            QApplication.beep()
        for part in (self._frame, self._left):
            restyle(part, tone=Tone.WARNING if soon else "")
        restyle(self._extend, role="primary" if soon else "")
        self._extend.setVisible(visit.extensions_left > 0)
        self._place()
        self.raise_()  # With no window manager, each new window opens on top.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self._anchor - event.globalPosition().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._anchor = event.globalPosition().toPoint() + self._grip
        self._place()

    def _place(self) -> None:
        self.adjustSize()
        room = self.screen().geometry().adjusted(0, 0, 1 - self.width(), 1 - self.height())
        left = self._anchor.x() - self.width() // 2
        self.move(max(room.left(), min(left, room.right())), max(room.top(), min(self._anchor.y(), room.bottom())))

    def _extend_visit(self) -> None:
        if self._visit:
            self._visit.extend()
            self.tick()

    def _sign_out(self) -> None:
        if self._visit:
            self._visit.end(VisitEnd.SIGNED_OUT)
