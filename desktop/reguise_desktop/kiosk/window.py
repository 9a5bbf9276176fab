"""The kiosk's window. It covers the screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from reguise import Station
from reguise.station.kiosk import Kiosk
from reguise_desktop.kiosk.flow import Flow
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.widgets.layout import column


class KioskWindow(QWidget):
    finished = Signal()

    def __init__(self, station: Station, kiosk: Kiosk, *, once: bool = False) -> None:
        super().__init__(None, Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint)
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

    def cover_screen(self) -> None:
        """With no window manager, nothing else would size the window or give it the keyboard."""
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

    def _step_aside(self) -> None:
        self._hold_keyboard(False)
        self.hide()

    def _hold_keyboard(self, hold: bool) -> None:
        """This keeps Alt+Tab and the like from the window manager. Only X11 allows it."""
        if QApplication.platformName() == "xcb":
            self.windowHandle().setKeyboardGrabEnabled(hold)
