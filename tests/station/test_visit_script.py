"""packaging/kiosk/reguise-visit. `sudo` and `xhost` are stand-ins that note what they were asked."""

import os
import time
from pathlib import Path

import pytest

from reguise.station.kiosk.command import KioskCommand

SCRIPT = Path(__file__).parents[2] / "packaging" / "kiosk" / "reguise-visit"
STAND_IN = """#!/bin/sh
cd "$RUNTIME_DIRECTORY"
echo "$*" >>asked
if [ "$3" = start ]; then cat name number >seen; touch started; sleep {seconds}; fi
"""


@pytest.mark.parametrize("takes", [0, 600])
def test_the_visit_is_stopped_and_the_screen_taken_back_however_it_ends(tmp_path, monkeypatch, takes):
    for program in ("sudo", "xhost"):
        (tmp_path / program).write_text(STAND_IN.format(seconds=takes))
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    command = KioskCommand([str(SCRIPT)], {"REGUISE_NAME": "$(id) %s", "REGUISE_NUMBER": "007"})
    while not (tmp_path / "started").exists() or (not takes and command.exit_code is None):
        time.sleep(0.01)
    command.close()
    assert (tmp_path / "seen").read_text() == "$(id) %s007"
    assert not any((tmp_path / told).exists() for told in ("name", "number"))
    assert (tmp_path / "asked").read_text().splitlines() == [
        "+si:localuser:visitor",
        "-n /usr/bin/systemctl start --wait reguise-visit.service",
        "-si:localuser:visitor",
        "-n /usr/bin/systemctl stop reguise-visit.service",
    ]
