"""The program that the kiosk runs for someone it admits."""

import fcntl
import threading

import pytest

from reguise.errors import StationError
from reguise.station.visit import run_visit


def test_the_name_is_only_ever_a_variable_and_the_vaults_file_is_not_passed_on(station, tmp_path):
    name, said = f"$(touch {tmp_path}/run); 'Zoë'", tmp_path / "said"
    command = ["sh", "-c", 'printf %s "$REGUISE_NAME/$REGUISE_PASSPHRASE_FILE" >"$0"', str(said)]
    run_visit(command, name, 60, threading.Event())
    assert said.read_text() == f"{name}/"
    assert not (tmp_path / "run").exists()


def test_when_the_time_is_up_nothing_that_it_started_is_left(tmp_path):
    held = tmp_path / "held"
    run_visit(["sh", "-c", 'flock "$0" sleep 1000 & wait', str(held)], "Ada", 1, threading.Event())
    with held.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # This would outlast the test's time limit if the grandchild lived on.
        assert file.read() == ""


def test_a_program_that_is_not_there_is_named():
    with pytest.raises(StationError, match="'no-such-program' cannot be run"):
        run_visit(["no-such-program"], "Ada", 60, threading.Event())
