"""The kiosk's window. It covers every screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout

from reguise.errors import ReguiseError
from reguise.frontend import Kiosk, Station
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.bar import VisitBar
from reguise_desktop.kiosk.flow import Flow
from reguise_desktop.kiosk.machine import UNCOVERED, State
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.widgets.cover import Blind, Cover
from reguise_desktop.widgets.layout import column

_TICK_MILLISECONDS = 500


class KioskWindow(Cover):
    finished = Signal()
    """The operator gave their passphrase to leave or, with `once`, the one attempt is over."""

    def __init__(self, station: Station, kiosk: Kiosk, *, once: bool = False) -> None:
        super().__init__("Reguise kiosk")
        self.pages = Pages(once=once)
        self.setLayout(layout := column(self.pages))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.flow = Flow(self.pages, station, kiosk, once=once)
        self.bar = VisitBar(self, self.flow.lock)
        self._clock = QTimer(self, interval=_TICK_MILLISECONDS)
        self._clock.timeout.connect(self._tick)
        self.flow.go_home()
        self.flow.machine.changed.connect(self._follow)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.flow.back()
        else:
            self.flow.key_typed(event.text().strip() if event.text().isprintable() else "")

    def show_bug(self, error: ReguiseError) -> None:
        self.flow.fail(error)

    def _follow(self, state: State) -> None:
        if state in UNCOVERED:
            self._step_aside()
        elif self.isHidden():
            self.cover_screen()
        if state is State.VISITING and self.flow.visit:
            self.bar.follow(self.flow.visit, self.screen())
            self._clock.start()
        else:
            self.bar.put_away()
        if state is State.FINISHED:
            self.finished.emit()

    def _tick(self) -> None:
        if (visit := self.flow.visit) is None:
            self._clock.stop()
        elif self.isHidden():
            self.bar.tick()
        else:
            for cover in (*self.findChildren(Blind), self):
                cover.raise_()  # The program is still running, and may open a window over the lock.
            self.activateWindow()  # A window manager gives such a window the focus too.
            self._hold_keyboard(True)  # The first try fails if the program has a menu open.
            if self.flow.machine.state is State.LOCKED:
                self.pages.notice.detail.setText(wording.locked(visit.seconds_left).detail)
