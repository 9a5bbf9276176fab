"""A window for the public: it covers every screen, holds the keyboard, and cannot be closed."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication, QScreen
from PySide6.QtWidgets import QApplication, QWidget

from reguise_desktop.theme import theme

ON_TOP = (
    Qt.WindowType.Window
    | Qt.WindowType.FramelessWindowHint
    | Qt.WindowType.WindowStaysOnTopHint
    # As screen lockers do. A window manager would put a full-screen browser above it.
    | Qt.WindowType.X11BypassWindowManagerHint
)


class Blind(QWidget):
    """Covers a screen that the cover itself is not on."""

    def __init__(self, cover: QWidget, screen: QScreen) -> None:
        super().__init__(cover, ON_TOP | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()


class Cover(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__(None, ON_TOP)
        theme().style(self)
        self.setWindowTitle(title)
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
