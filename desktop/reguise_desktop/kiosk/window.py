"""The kiosk's window. It covers every screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout

from reguise.errors import ReguiseError
from reguise.frontend import Kiosk, Station, Visit, VisitEnd
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.bar import EXTEND, LOCK, SIGN_OUT, BarState
from reguise_desktop.kiosk.bar_process import new_bar
from reguise_desktop.kiosk.flow import Flow
from reguise_desktop.kiosk.machine import UNCOVERED, State
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.sounds import Cue
from reguise_desktop.language import tr, use_language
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
        self.bar, self._warned = new_bar(), False
        self.bar.pressed.connect(self._bar_pressed)
        self.destroyed.connect(self.bar.deleteLater)
        self.destroyed.connect(lambda: use_language(None))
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
            self._show_bar(self.flow.visit)
            self._clock.start()
        else:
            self.bar.put_away()
        if state is State.FINISHED:
            self.finished.emit()

    def _show_bar(self, visit: Visit) -> None:
        left, look = wording.time_left(visit.seconds_left), self.pages.look
        warning = tr("Your time is nearly up. Save your work.") if visit.ends_soon else ""
        if warning and not self._warned:
            self.pages.sounds.play(Cue.WARNING)
            self.pages.sounds.say(warning)
        self._warned = bool(warning)
        buttons = {EXTEND: tr("Extend"), LOCK: tr("Lock"), SIGN_OUT: tr("Sign out")}
        style = look.colour, look.large_text, self.pages.isRightToLeft(), self.screen().name()
        self.bar.show_state(BarState(visit.admitted.name, left, warning, buttons, visit.extensions_left > 0, *style))

    def _bar_pressed(self, button: str) -> None:
        if (visit := self.flow.visit) is None or self.flow.machine.state is not State.VISITING:
            return
        if button == EXTEND:
            visit.extend()
            self._show_bar(visit)
        elif button == LOCK:
            self.flow.lock()
        elif button == SIGN_OUT:
            visit.end(VisitEnd.SIGNED_OUT)

    def _tick(self) -> None:
        if (visit := self.flow.visit) is None:
            self._clock.stop()
        elif self.isHidden():
            self._show_bar(visit)
        else:
            for cover in (*self.findChildren(Blind), self):
                cover.raise_()  # The program is still running, and may open a window over the lock.
            self.activateWindow()  # A window manager gives such a window the focus too.
            self._hold_keyboard(True)  # The first try fails if the program has a menu open.
            if self.flow.machine.state is State.LOCKED:
                self.pages.notice.detail.setText(wording.locked(visit.seconds_left).detail)
