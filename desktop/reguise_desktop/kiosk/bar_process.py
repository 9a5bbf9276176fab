"""The visit's bar as a process of its own, for Wayland.

A Wayland window can neither place itself, stay on top nor decline the focus. One that goes through Xwayland can do all
three. Only the bar does, so that no X11 program can watch a PIN being typed at the kiosk.
"""

import json
import os
import sys
import threading
from dataclasses import asdict
from functools import partial

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal
from PySide6.QtWidgets import QApplication

from reguise.frontend import own_command
from reguise_desktop.jobs import poster
from reguise_desktop.kiosk.bar import BarState, VisitBar

COMMAND = "visit-bar"


class BarProcess(QObject):
    """It is used as `VisitBar` is. States go down its standard input, and presses come back, one to a line."""

    pressed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._process, environment = QProcess(self), QProcessEnvironment.systemEnvironment()
        environment.insert("QT_QPA_PLATFORM", "xcb")
        self._process.setProcessEnvironment(environment)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        self._process.readyReadStandardOutput.connect(self._hear)
        self._started = False
        self._plain_bar: VisitBar | None = None

    def show_state(self, state: BarState) -> None:
        """If the process has failed, a plain window stands in, so that a visitor can always sign out."""
        if not self._started:
            program, *arguments = own_command("reguise_desktop", COMMAND)
            self._process.start(program, arguments)
            self._started = True
        if self._process.state() is not QProcess.ProcessState.NotRunning:
            self._process.write(f"{json.dumps(asdict(state))}\n".encode())
            return
        if self._plain_bar is None:
            self._plain_bar = VisitBar()
            self._plain_bar.pressed.connect(self.pressed)
            self.destroyed.connect(self._plain_bar.deleteLater)
        self._plain_bar.show_state(state)

    def put_away(self) -> None:
        self._started = False
        self._process.kill()
        self._process.waitForFinished(500)
        if self._plain_bar:
            self._plain_bar.put_away()

    def _hear(self) -> None:
        while self._process.canReadLine():
            self.pressed.emit(bytes(self._process.readLine().data()).decode().strip())


def new_bar() -> VisitBar | BarProcess:
    through_xwayland = QApplication.platformName().startswith("wayland") and os.environ.get("DISPLAY")
    return BarProcess() if through_xwayland else VisitBar()


def run_bar() -> None:
    """The other end, which lasts as long as its standard input does."""
    bar = VisitBar()
    bar.pressed.connect(lambda key: print(key, flush=True))
    post = poster(bar)

    def listen() -> None:
        for line in sys.stdin:
            post(partial(bar.show_state, BarState(**json.loads(line))))
        post(QApplication.exit)

    threading.Thread(target=listen, daemon=True).start()
    QApplication.exec()
