"""The kiosk's window. It covers every screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent, QScreen
from PySide6.QtWidgets import QApplication, QWidget

from reguise import Station
from reguise.station.kiosk import Kiosk
from reguise_desktop.kiosk.flow import Flow
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.widgets.layout import column

_ON_TOP = Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint


class Blind(QWidget):
    """Covers a screen that the kiosk is not on."""

    def __init__(self, kiosk: QWidget, screen: QScreen) -> None:
        super().__init__(kiosk, _ON_TOP | Qt.WindowType.Window | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()


class KioskWindow(QWidget):
    finished = Signal()

    def __init__(self, station: Station, kiosk: Kiosk, *, once: bool = False) -> None:
        super().__init__(None, _ON_TOP)
        self.setObjectName("kiosk")
        self.setWindowTitle("Reguise kiosk")
        self.pages = Pages()
        self.setLayout(column(self.pages))
        self.flow = Flow(self.pages, station, kiosk, once=once)
        self.flow.step_aside.connect(self._step_aside)
        self.flow.locked.connect(self.cover_screen)
        self.flow.finished.connect(self._step_aside)
        self.flow.finished.connect(self.finished)
        self.flow.reset()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        for change in (application.screenAdded, application.screenRemoved):
            change.connect(self._screens_changed)

    def cover_screen(self) -> None:
        """With no window manager, nothing else would size the window or give it the keyboard."""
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
        elif event.text().strip() and event.text().isprintable():
            self.flow.key_typed(event.text())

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
