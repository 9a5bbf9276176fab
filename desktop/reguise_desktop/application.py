"""Running a window until it closes."""

from __future__ import annotations

import signal
import socket
import sys
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from PySide6.QtCore import QLoggingCategory, QSocketNotifier
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from reguise.errors import ReguiseError, unexpected
from reguise.frontend import station_folder
from reguise_desktop import jobs
from reguise_desktop.theme import ICONS, theme

if TYPE_CHECKING:
    from reguise.frontend import Attempt, Kiosk, Station

SWITCH_SECONDS = 0.0002
"""Painting takes Python's lock a hundred times or more, and by default waits 5 ms each time for a busy thread."""
STOP_SECONDS = 12
"""Long enough for a visitor's program to be asked to close, and then killed."""


@runtime_checkable
class ShowsBugs(Protocol):
    def show_bug(self, error: ReguiseError) -> None: ...


def prepare() -> None:
    sys.excepthook = _report_bug
    sys.setswitchinterval(SWITCH_SECONDS)
    QLoggingCategory.setFilterRules("qt.text.font.db=false")  # It names each font that is passed over for a script.
    QApplication.setApplicationName("Reguise")
    QApplication.setDesktopFileName("reguise")  # Wayland takes the id of the app from it.
    QApplication.setWindowIcon(QIcon(str(ICONS / "reguise.svg")))
    QApplication.setQuitOnLastWindowClosed(False)
    theme().follow_system()


def run_window() -> None:
    from reguise_desktop.shell.instance import Instance

    instance = Instance(station_folder())
    if instance.raise_other():
        return
    from reguise_desktop.shell.window import Window

    prepare()
    window = Window()
    instance.wanted.connect(window.come_forward)
    window.closed.connect(QApplication.exit)
    window.show_fitted()
    _run()
    window.close()
    instance.release()


def run_kiosk(station: Station, kiosk: Kiosk, *, once: bool) -> Attempt | None:
    """With `once`, the one attempt. None if the kiosk was closed by the operator or by a signal."""
    from reguise_desktop.kiosk.window import KioskWindow

    prepare()
    window = KioskWindow(station, kiosk, once=once)
    window.finished.connect(QApplication.exit)
    window.cover_screen()
    _run()
    if window.flow.error:
        raise window.flow.error
    return window.flow.attempt


def _report_bug(_kind: type[BaseException], error: BaseException, _traceback: object) -> None:
    """PySide hands over whatever a slot or an event handler raises. A window that can say so does."""
    if isinstance(error, Exception):
        bug = unexpected(error)
        for window in QApplication.topLevelWidgets():
            if isinstance(window, ShowsBugs):
                window.show_bug(bug)


def _run() -> None:
    """Python handles a signal only when it next runs, so a socket wakes it."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(1))
        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            signal.signal(number, lambda *_: QApplication.exit())
        QApplication.exec()
        notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)
    jobs.stop_all(STOP_SECONDS)
