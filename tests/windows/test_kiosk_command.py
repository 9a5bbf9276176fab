"""A visitor's program on Windows."""

import gc
import sys
import threading
import time

import pytest
from PySide6 import QtCore  # noqa: F401 (It adds its folder to PATH.)

from reguise.errors import StationError
from reguise.station.kiosk.command import KioskCommand
from reguise.station.kiosk.windows_job import Job
from support.windows import OPERATOR

LAUNCHER = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', *sys.argv[1:]])"
LOCKS_LATER = """
import pathlib, sys, time
while not pathlib.Path(sys.argv[1], "now").exists():
    time.sleep(0.02)
pathlib.Path(sys.argv[1], "locked").touch()
"""
HOLDS_A_FILE = "import sys, time; file = open(sys.argv[1], 'w'); time.sleep(1000)"
SAVES_ON_CLOSING = """
import ctypes, pathlib, sys
from ctypes import wintypes
user, message = ctypes.windll.user32, wintypes.MSG()
window = user.CreateWindowExW(0, "STATIC", "Work", 0x10CF0000, 0, 0, 200, 200, None, None, None, None)
pathlib.Path(sys.argv[1], "ready").touch()
while user.IsWindow(window) and user.GetMessageW(ctypes.byref(message), None, 0, 0):
    user.DispatchMessageW(ctypes.byref(message))
pathlib.Path(sys.argv[1], "saved").touch()
"""


def wait_for(condition):
    while not condition():
        time.sleep(0.02)


def launched(script, argument):
    """Through a launcher that ends at once, as a browser's does."""
    command = KioskCommand([sys.executable, "-c", LAUNCHER, script, str(argument)], {})
    wait_for(lambda: command.exit_code is not None)
    return command


def test_a_window_is_asked_to_close(tmp_path):
    command = launched(SAVES_ON_CLOSING, tmp_path)
    wait_for((tmp_path / "ready").exists)
    command.close()
    assert (tmp_path / "saved").exists()


def test_an_orphan_is_killed_and_until_it_is_no_other_visit_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("reguise.station.kiosk.command.CLOSE_SECONDS", 0.1)
    command = launched(HOLDS_A_FILE, held := tmp_path / "held")
    wait_for(held.exists)
    with monkeypatch.context() as refusing:
        refusing.setattr(Job, "kill", lambda _: None)
        refusing.setattr("reguise.station.kiosk.command.KILL_SECONDS", 0.1)
        for step in (command.close, lambda: launched("", "")):
            with pytest.raises(StationError, match="could not be ended"):
                step()
    with pytest.raises(PermissionError):
        held.unlink()
    command.close()
    held.unlink()
    assert launched("", "").exit_code == 0


def test_a_path_keeps_its_backslashes_and_the_program_gets_none_of_qts_folders(station, tmp_path):
    (folder := tmp_path / "Tom's new tools").mkdir()
    (folder / "path.bat").write_text('@echo %PATH% >"%~dp0said"\n')
    station.config("kiosk-command", rf'"{folder}\path.bat" C:\temp\new')
    words = station.settings().kiosk_command
    assert words == (rf"{folder}\path.bat", r"C:\temp\new")
    command = KioskCommand(words, {})
    wait_for(lambda: command.exit_code is not None)
    said = (folder / "said").read_bytes().lower()
    assert (b"system32" in said, b"pyside6" in said) == (True, False)


def test_what_a_doors_command_leaves_running_may_lock_it_again(station, tmp_path, quick_argon2):
    station.set_operator_passphrase(OPERATOR)
    station.config("kiosk-mode", "door")
    station.config("kiosk-command", [sys.executable, "-c", LAUNCHER, LOCKS_LATER, tmp_path])
    kiosk = station.kiosk()
    kiosk.follow(kiosk.operator(OPERATOR, "A test.").let_in("A guest")).open_door(threading.Event())
    gc.collect()
    (tmp_path / "now").touch()
    wait_for((tmp_path / "locked").exists)
