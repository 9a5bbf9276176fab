"""The kiosk's window. It covers every screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent, QScreen
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from reguise.errors import ReguiseError
from reguise.frontend import Kiosk, Station
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.bar import ON_TOP, VisitBar
from reguise_desktop.kiosk.flow import Flow
from reguise_desktop.kiosk.machine import UNCOVERED, State
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.theme import theme
from reguise_desktop.widgets.layout import column

_TICK_MILLISECONDS = 500


class Blind(QWidget):
    """Covers a screen that the kiosk is not on."""

    def __init__(self, kiosk: QWidget, screen: QScreen) -> None:
        super().__init__(kiosk, ON_TOP | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()


class KioskWindow(QWidget):
    finished = Signal()
    """The operator gave their passphrase to leave or, with `once`, the one attempt is over."""

    def __init__(self, station: Station, kiosk: Kiosk, *, once: bool = False) -> None:
        super().__init__(None, ON_TOP)
        theme().style(self)
        self.setWindowTitle("Reguise kiosk")
        self.pages = Pages(once=once)
        self.setLayout(layout := column(self.pages))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.flow = Flow(self.pages, station, kiosk, once=once)
        self.bar = VisitBar(self, self.flow.lock)
        self._clock = QTimer(self, interval=_TICK_MILLISECONDS)
        self._clock.timeout.connect(self._tick)
        self.flow.go_home()
        self.flow.machine.changed.connect(self._follow)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        for change in (application.screenAdded, application.screenRemoved):
            change.connect(self._screens_changed)

    def cover_screen(self) -> None:
        """On X11 no window manager sizes the window or gives it the keyboard."""
        self._lift_blinds()
        for screen in QApplication.screens():
            if screen is not self.screen():
                Blind(self, screen)
        self.setGeometry(self.screen().geometry())
        self.showFullScreen()
        self.raise_()
        self.activateWindow()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self._hold_keyboard(True)
        elif event.type() in (QEvent.Type.WindowStateChange, QEvent.Type.WindowDeactivate):
            QTimer.singleShot(0, self, self._come_back)
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()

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

    def _come_back(self) -> None:
        if self.isVisible() and (self.isMinimized() or not self.isFullScreen() or not self.isActiveWindow()):
            self.cover_screen()

    def _screens_changed(self) -> None:
        QTimer.singleShot(0, self, self._cover_anew)

    def _cover_anew(self) -> None:
        if self.isVisible():
            self.cover_screen()

    def _lift_blinds(self) -> None:
        for blind in self.findChildren(Blind):
            blind.hide()
            blind.deleteLater()

    def _step_aside(self) -> None:
        self._lift_blinds()
        self._hold_keyboard(False)
        self.hide()

    def _hold_keyboard(self, hold: bool) -> None:
        """This keeps Alt+Tab and the like from the window manager. Only X11 allows it."""
        if QApplication.platformName() == "xcb":
            self.windowHandle().setKeyboardGrabEnabled(hold)
