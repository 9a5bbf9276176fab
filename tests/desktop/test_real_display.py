"""The `reguise` command as a process of its own, on a real X server, driven by real key presses."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.faces import scene
from support.kiosks import Program
from support.servers import SILENT, running, x_server
from support.stations import PIN
from support.windows import OPERATOR, until

REGUISE = Path(sys.executable).with_name("reguise")
KIOSK = "Reguise kiosk"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
LOCK_FROM_THE_RIGHT = 140
PUSHY = """
import pathlib, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLineEdit
app, folder = QApplication([]), pathlib.Path(sys.argv[1])
def opened(title):
    window = QLineEdit(windowTitle=title, geometry=app.primaryScreen().geometry())
    window.textEdited.connect(lambda text: (folder / "keys").write_text(text))
    window.showFullScreen()
    window.activateWindow()
    return window
windows, timer = [opened("First")], QTimer(interval=50)
timer.timeout.connect(lambda: (folder / "push").exists() and not windows[1:] and windows.append(opened("Second")))
timer.start()
app.exec()
"""
STARTING = """
import os, sys
from reguise_desktop.entry import main
assert "numpy" not in sys.modules
try:
    main()
except SystemExit:
    print(os.environ["OPENBLAS_NUM_THREADS"], "PySide6" in sys.modules)
"""


@pytest.fixture
def display(station, film):
    film(scene("s10"))
    with x_server() as started:
        yield started


@pytest.fixture
def ada(station):
    station.set_operator_passphrase(OPERATOR)
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels", pin=PIN, prompts=False)


def focused(display, title):
    """The window, once it has the keyboard."""
    return until(lambda: display.xdotool("getwindowfocus") == (found := display.windows(title)) and found)[0]


def test_the_window_opens_and_a_second_start_raises_it(display):
    with running(REGUISE, env=display.environment, **PIPES) as first:
        (window,) = until(lambda: display.windows("Reguise"))
        second = subprocess.run([REGUISE], env=display.environment, timeout=60, **PIPES)
        assert (second.returncode, focused(display, "Reguise")) == (0, window)
        first.send_signal(signal.SIGTERM)
        assert first.wait(60) == 0
        assert "Traceback" not in first.stderr.read()


def test_the_window_fits_a_small_display_with_its_title_bar(display):
    def box():
        told = dict(line.split("=") for line in display.xdotool("getwindowgeometry", "--shell", window))
        return int(told["WIDTH"]), int(told["HEIGHT"])

    with running("openbox", "--sm-disable", env=display.environment, **SILENT):
        until(lambda: display.xdotool("get_num_desktops"))
        with running(REGUISE, env=display.environment, **SILENT):
            (window,) = until(lambda: display.windows("Reguise"))
            assert until(lambda: box()[0] == 1024 and 560 < box()[1] < 600, box)


@pytest.mark.parametrize(("name", "code", "printed"), [("ada", 0, "Ada"), ("Nobody", 1, "")])
def test_once_prints_who_was_admitted_and_exits_with_the_attempts_code(display, ada, name, code, printed):
    with running(REGUISE, "kiosk", "--once", env=display.environment, **PIPES) as kiosk:
        window = focused(display, KIOSK)
        assert "1024x600" in display.xdotool("getwindowgeometry", window)
        display.enters(name)
        display.enters(PIN)
        assert (kiosk.communicate(timeout=60)[0].strip(), kiosk.returncode) == (printed, code)


def test_once_never_exits_with_0_when_it_is_stopped(display, ada):
    with running(REGUISE, "kiosk", "--once", "--json", env=display.environment, **PIPES) as kiosk:
        focused(display, KIOSK)
        kiosk.send_signal(signal.SIGTERM)
        assert (json.loads(kiosk.communicate(timeout=60)[0])["error"], kiosk.returncode) == ("cancelled", 3)


@pytest.mark.sweep
def test_a_running_kiosk_takes_the_keyboard_back_after_a_visit_and_heeds_a_revoke(display, ada, station, tmp_path):
    program = Program(station, tmp_path)
    with running(REGUISE, "kiosk", env=display.environment, **PIPES):
        for outcomes in (["accepted"], ["rejected", "accepted"]):
            focused(display, KIOSK)
            display.enters("Ada")
            display.enters(PIN)
            until(lambda: len(station.log(action="kiosk")) == len(outcomes))  # noqa: B023
            assert [event.outcome for event in station.log(action="kiosk")] == outcomes
            if station.person("Ada").face.active:
                until(lambda: station.here() and not display.windows(KIOSK))
                program.quit()
                # A revoke would end the visit early, and keys count for nothing while its program is being closed.
                until(lambda: station.log(action="visit") and not station.here())
                station.revoke("Ada")
                station.enroll("A stand-in", "pin", pin=PIN, number="1")


@pytest.mark.sweep
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_stopping_the_kiosk_closes_the_visitors_program_and_logs_the_end(display, ada, station, tmp_path, stop):
    program = Program(station, tmp_path)
    with running(REGUISE, "kiosk", env=display.environment, **PIPES) as kiosk:
        focused(display, KIOSK)
        display.enters("Ada")
        display.enters(PIN)
        until(lambda: program.began and display.windows("Reguise visit"))
        kiosk.send_signal(stop)
        assert kiosk.wait(60) == 0
    assert (program.asked_to_close, program.running, station.log()[0].cause) == (True, False, "kiosk-stopped")


@pytest.mark.sweep
@pytest.mark.parametrize("manager", ["openbox", "true"])
def test_a_locked_program_gets_no_keys_and_cannot_stay_over_the_lock(display, ada, station, tmp_path, manager):
    """`true` stands for no window manager, as on a locked-down kiosk."""

    def in_front():
        return display.xdotool("mousemove", 512, 300, "getmouselocation")[-1].partition(":")[2]

    station.config("kiosk-command", [sys.executable, "-c", PUSHY, tmp_path])
    with (
        running(manager, env=display.environment, **SILENT),
        running(REGUISE, "kiosk", env=display.environment) as kiosk,
    ):
        try:
            cover = focused(display, KIOSK)
            display.enters("Ada")
            display.enters(PIN)
            (bar,) = until(lambda: display.windows("First") and display.windows("Reguise visit"))
            width = int(display.xdotool("getwindowgeometry", bar)[-1].partition("x")[0])
            until(lambda: display.xdotool("mousemove", "--window", bar, 9, 9, "getmouselocation")[-1].endswith(bar))
            display.xdotool("mousemove", "--window", bar, width - LOCK_FROM_THE_RIGHT, 20, "click", 1)
            focused(display, KIOSK)
            (tmp_path / "push").touch()
            until(lambda: display.windows("Second"))
            until(lambda: in_front() == cover)
            focused(display, KIOSK)
            display.xdotool("key", "alt+Tab", "x", "Return")
            display.enters(PIN)
            until(lambda: station.log(action="resume") and not display.windows(KIOSK))
            assert not (tmp_path / "keys").exists()
            until(lambda: display.xdotool("key", "y") or (tmp_path / "keys").exists())
        finally:
            kiosk.terminate()
            kiosk.wait(60)


def test_every_screen_is_covered(ada, tmp_path):
    screens = [{"name": str(n), "x": 800 * n, "y": 0, "width": 800, "height": 600} for n in range(2)]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    script = """
from PySide6.QtWidgets import QApplication
from reguise import Station
from reguise_desktop.kiosk.machine import State
from reguise_desktop.kiosk.window import KioskWindow
app, station = QApplication([]), Station()
(window := KioskWindow(station, station.kiosk())).cover_screen()
shown = lambda: sorted(each.geometry().getRect() for each in app.topLevelWidgets() if each.isVisible())
covered = shown()
window.flow.machine.enter(State.LEAVING)
window.flow.machine.enter(State.FINISHED)
print(covered, shown(), flush=True)
"""
    environment = {**os.environ, "QT_QPA_PLATFORM": f"offscreen:configfile={tmp_path}/screens.json"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, timeout=60, **PIPES)
    assert done.stdout == "[(0, 0, 800, 600), (800, 0, 800, 600)] []\n"


def test_the_kiosk_will_not_start_without_a_way_out(station):
    done = subprocess.run([REGUISE, "kiosk"], timeout=60, **PIPES)
    assert done.returncode == 2
    assert "reguise passphrase" in done.stderr


@pytest.mark.parametrize("platform", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_with_no_display_there_is_a_message_and_no_crash(platform):
    environment = {key: value for key, value in os.environ.items() if not key.endswith(("DISPLAY", "QPA_PLATFORM"))}
    done = subprocess.run([REGUISE], env=environment | platform, timeout=60, **PIPES)
    assert done.returncode == 5
    assert "Run it in a desktop session" in done.stderr


def test_the_command_line_limits_blas_before_numpy_loads_and_never_imports_qt(ada):
    environment = {key: value for key, value in os.environ.items() if key != "OPENBLAS_NUM_THREADS"}
    done = subprocess.run([sys.executable, "-c", STARTING, "reissue", "Ada"], env=environment, timeout=60, **PIPES)
    assert done.stdout.split()[-2:] == ["1", "False"]
