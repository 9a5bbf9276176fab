"""packaging/kiosk/reguise-visit. `sudo` and `xhost` are stand-ins that note what they were asked."""

import os
import threading
from pathlib import Path

import pytest

from reguise.station.visit import run_visit

SCRIPT = Path(__file__).parents[2] / "packaging" / "kiosk" / "reguise-visit"
STAND_IN = """#!/bin/sh
cd "$RUNTIME_DIRECTORY"
echo "$*" >>asked
if [ "$3" = start ]; then cp name seen; sleep {seconds}; fi
"""


@pytest.mark.parametrize(("takes", "allowed"), [(0, 60), (60, 2)])
def test_the_visit_is_stopped_and_the_screen_taken_back_however_it_ends(tmp_path, monkeypatch, takes, allowed):
    for program in ("sudo", "xhost"):
        (tmp_path / program).write_text(STAND_IN.format(seconds=takes))
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    run_visit([str(SCRIPT)], "$(id) %s", allowed, threading.Event())
    assert (tmp_path / "seen").read_text() == "$(id) %s"
    assert not (tmp_path / "name").exists()
    assert (tmp_path / "asked").read_text().splitlines() == [
        "+si:localuser:visitor",
        "-n /usr/bin/systemctl start --wait reguise-visit.service",
        "-si:localuser:visitor",
        "-n /usr/bin/systemctl stop reguise-visit.service",
    ]
