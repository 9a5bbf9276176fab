"""The command line, as a Windows script runs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.stations import FACES

NAME = "Łukasz 王"
PIN = "zażółć 42"


def reguise(*words, python=sys.executable, **options):
    command = [python, "-m", "reguise_desktop", *map(str, words)]
    return subprocess.run(command, **{"capture_output": True, "check": False} | options)


def test_pipes_carry_utf_8(station):
    station.enroll(NAME, "pin", pin=PIN, number="1")
    accepted = reguise("verify", NAME, "--pin", input=f"{PIN}\r\n".encode())
    assert (accepted.returncode, NAME in accepted.stdout.decode()) == (0, True)
    for command in ("list", "log"):
        assert NAME in reguise(command).stdout.decode()
    garbled = reguise("verify", NAME, "--pin", input=f"{PIN}\r\n".encode("cp852"))
    assert (garbled.returncode, b"must be piped as utf-8" in garbled.stderr) == (2, True)


def test_nul_is_no_terminal(station):
    station.enroll("Ada", "pin", pin=PIN, number="1")
    done = reguise("verify", "Ada", "--pin", stdin=subprocess.DEVNULL, timeout=120)
    assert (done.returncode, b"is needed as a line" in done.stderr) == (2, True)


def test_wildcards_are_expanded_and_pythonw_ends_with_the_decision(station, tmp_path):
    (folder := tmp_path / "Zoë [new]").mkdir()
    for photo in FACES[0].enrolment:
        shutil.copy(photo, folder)
    assert reguise("enroll", "Ada*", "--face", folder / "*.png", cwd=folder).returncode == 0
    assert [person.name for person in station.people()] == ["Ada*"]
    windowless = {"python": Path(sys.executable).with_name("pythonw.exe"), "creationflags": subprocess.DETACHED_PROCESS}
    assert reguise("verify", "Ada*", "--face", FACES[0].probes[0], capture_output=False, **windowless).returncode == 0


@pytest.mark.parametrize(("module", "words"), [("cv2", ["demo"]), ("PySide6", ["window"])])
def test_a_library_that_will_not_load_is_explained(tmp_path, module, words):
    (tmp_path / f"{module}.py").write_text(f"raise ImportError('DLL load failed while importing', name='{module}')")
    done = reguise(*words, env=os.environ | {"PYTHONPATH": f"{tmp_path};{os.environ.get('PYTHONPATH', '')}"})
    assert (done.returncode, b"Visual C++" in done.stderr, b"apt-get" in done.stderr) == (5, True, False)
