"""Opens every screen of the window for the first time, and prints the stalls as JSON. `window.py` runs it.

A stall is the time between two ticks of a 2 ms timer on the GUI thread. That thread's own CPU time in it is
given too: a busy machine changes it less, but it leaves out waiting for Python's lock.
"""

import itertools
import json
import time
from collections.abc import Callable

import common  # noqa: F401

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from reguise_desktop import application, jobs, memory
from reguise_desktop.context import ScreenRequest
from reguise_desktop.shell.routes import ROUTES
from reguise_desktop.shell.window import Window
from support.windows import pause

QUIET_TICKS = 10
"""A step is done once no job has run for this many looks, 10 ms apart."""
found: dict[str, tuple[float, float, float]] = {}


def step(name: str, action: Callable[[], object], seconds: float = 60) -> None:
    ticks = [(time.perf_counter(), time.thread_time())]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start()
    action()
    quiet = 0
    while quiet < QUIET_TICKS and time.perf_counter() < ticks[0][0] + seconds:
        pause(10)
        quiet = 0 if jobs._unfinished else quiet + 1
    timer.stop()
    wall, cpu = ([1000 * (b[clock] - a[clock]) for a, b in itertools.pairwise(ticks)] for clock in (0, 1))
    found[name] = max(0, sum(wall) - 10 * QUIET_TICKS), max(wall), max(cpu)


def click(window: QWidget, name: str) -> Callable[[], None]:
    buttons = (each for each in window.findChildren(QAbstractButton) if each.isVisible())
    return next(each for each in buttons if each.accessibleName() == name).click


def first_start(window: Window) -> None:
    step("First start: purpose", click(window, "Set up this station"))
    step("First start: keys", click(window, "Continue"))
    for entry in window.findChildren(QWidget):
        if entry.accessibleName().startswith("Vault passphrase"):
            entry.setText("a passphrase")
    step("First start: operator", click(window, "Continue"))
    step("First start: models", click(window, "Not now"))
    step("First start: devices", click(window, "Continue"), 4)
    step("First start: finish", click(window, "Finish"))


def screens(window: Window) -> None:
    people, context = window.front, window.context
    person = people.changes.person
    step("People: search", lambda: people.search.setText("person 1"))
    step("People: clear the search", people.search.clear)
    step("People: edit", click(window, "Edit…"))
    click(window, "Cancel")()
    step("People: everything held", people.changes.show_held)
    click(window, "Close")()
    step("People: select all", people.people_list.selectAll)
    step("People: reload", people.reload)
    for name, route in ROUTES.items():
        if name != "people":
            step(route.title, lambda name=name: context.go(name, ScreenRequest(person)))
    window.go("settings")
    for tab in ("Devices", "Models", "Backups", "Kiosk"):
        step(f"Settings: {tab.lower()}", window.front.tabs.buttons[tab].click)
    context.go("verify", ScreenRequest(person))
    step("Verify: 5 s of a live attempt", click(window, "Use the camera"), 5)


def main() -> None:
    memory.use_one_heap()
    app = QApplication(["reguise"])
    application.prepare()
    window, opened = Window(), []
    window.entrance.open = lambda opening=window.entrance.open: opened.append(opening)
    window.show_fitted()
    while not opened:
        pause(10)
    step("Opening, to the first screen", opened[0])
    (screens if window.context else first_start)(window)
    window.close()
    jobs.stop_all(application.STOP_SECONDS)
    print(json.dumps(found))
    app.shutdown()


if __name__ == "__main__":
    main()
