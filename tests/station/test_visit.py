"""The program that the kiosk runs for someone it admits, and what the log says of it."""

import fcntl
import threading
import time
from datetime import timedelta

import pytest

from reguise.errors import Rejected, StationError
from reguise.frontend import VisitEnd
from reguise.station.kiosk.command import KioskCommand
from reguise.station.members.people import today
from support.stations import PIN
from support.windows import OPERATOR

pytestmark = pytest.mark.usefixtures("quick_argon2")


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


def wait_until_on_the_roll(station):
    """A visit puts them there as it first checks their standing."""
    while not station.here():
        time.sleep(0.01)


def visit_of(station, name, *command):
    station.set_operator_passphrase(OPERATOR)
    station.config("kiosk-command", command)
    return station.kiosk().follow(station.kiosk().operator(OPERATOR, "A test.").let_in(name))


def test_the_name_is_only_ever_a_variable_and_the_vaults_file_is_not_passed_on(station, tmp_path):
    name, said = f"$(touch {tmp_path}/run); 'Zoë'", tmp_path / "said"
    visit = visit_of(station, name, "sh", "-c", 'printf %s "$REGUISE_NAME/$REGUISE_PASSPHRASE_FILE" >"$0"', said)
    visit.run(threading.Event(), lambda: None, lambda _: None)
    assert said.read_text() == f"{name}/"
    assert not (tmp_path / "run").exists()


def test_a_child_that_is_still_saving_is_waited_for(tmp_path):
    child = 'trap "sleep 0.5; touch saved; exit" TERM; touch ready; while :; do sleep 0.05; done'
    command = KioskCommand(["sh", "-c", 'cd "$0"; sh -c "$1" & wait', str(tmp_path), child], {})
    wait_for(tmp_path / "ready")
    command.close()
    assert (tmp_path / "saved").exists()


def test_what_will_not_close_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr("reguise.station.kiosk.command.CLOSE_SECONDS", 0.2)
    script = 'cd "$0"; trap "" TERM; flock held sh -c "touch ready; sleep 1000" & wait'
    command = KioskCommand(["sh", "-c", script, str(tmp_path)], {})
    wait_for(tmp_path / "ready")
    command.close()
    assert command.exit_code == -9
    with (tmp_path / "held").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # This would outlast the test's time limit if the grandchild lived on.


def test_a_stopped_kiosk_ends_the_visit_and_someone_removed_meanwhile_stays_out_of_the_log(station, monkeypatch):
    monkeypatch.setattr("reguise.station.kiosk.visit.STANDING_SECONDS", 600)
    station.enroll("Kim", "pin", pin=PIN, number="42")
    stop, ends = threading.Event(), []
    stop.set()
    visit = visit_of(station, "Kim", "sleep", "1000")
    visit.run(stop, lambda: (wait_until_on_the_roll(station), station.remove("Kim")), ends.append)
    assert ends == [VisitEnd.KIOSK_STOPPED]
    assert [(e.name, e.person_id, e.cause) for e in station.log(action="visit")] == [("", "", "kiosk-stopped")]


@pytest.mark.parametrize(
    "change",
    [
        lambda station, _: station.remove("Kim"),
        lambda station, _: station.revoke("Kim"),
        lambda station, _: station.edit("Kim", suspended=True),
        lambda station, _: station.edit("Kim", until="2020-02-13"),
        lambda _, clock: clock(2 * 86_400),
    ],
)
def test_a_visit_ends_when_its_member_may_no_longer_come_in(station, clock, monkeypatch, change):
    monkeypatch.setattr("reguise.station.kiosk.visit.STANDING_SECONDS", 0.01)
    station.enroll("Kim", "pin", pin=PIN, number="42", until=today() + timedelta(1))
    ends = []
    visit_of(station, "Kim", "sleep", "1000").run(threading.Event(), lambda: change(station, clock), ends.append)
    assert (ends, station.here()) == ([VisitEnd.WITHDRAWN], [])


def test_a_reissue_or_the_suspension_that_the_operator_overruled_ends_no_visit(station, monkeypatch, tmp_path):
    monkeypatch.setattr("reguise.station.kiosk.visit.STANDING_SECONDS", 0.01)
    station.enroll("Kim", "pin", pin=PIN, number="42")
    station.edit("Kim", suspended=True)
    seen = []
    visit = visit_of(station, "Kim", "sh", "-c", 'until [ -e "$0" ]; do sleep 0.02; done; sleep 0.3', tmp_path / "done")

    def reissue():
        wait_until_on_the_roll(station)
        station.reissue("Kim")
        (tmp_path / "done").touch()

    visit.run(threading.Event(), reissue, lambda why: seen.extend([why, *station.here()]))
    assert (seen[0], seen[1].name, station.here()) == (VisitEnd.PROGRAM_CLOSED, "Kim", [])


def test_a_doors_command_may_lock_it_again_in_the_background_and_its_failure_is_logged(station, tmp_path):
    station.config("kiosk-mode", "door")
    visit_of(station, "Ada", "sh", "-c", '(sleep 0.3; touch "$0") &', tmp_path / "locked").open_door(threading.Event())
    wait_for(tmp_path / "locked")
    with pytest.raises(StationError, match="ended with code 1"):
        visit_of(station, "Bo", "false").open_door(threading.Event())
    assert [(e.name, e.outcome) for e in station.log(action="kiosk")] == [("Bo", "error"), ("Ada", "accepted")]
    assert (station.log(action="visit"), station.here()) == ([], [])


def test_no_visit_begins_for_someone_suspended_just_after_they_were_accepted(station):
    station.enroll("Kim", "pin", pin=PIN, number="42")
    station.set_operator_passphrase(OPERATOR)
    station.config("kiosk-command", "true")
    accepted = (kiosk := station.kiosk()).attempt(kiosk.plan("42"), {"pin": PIN}, None)
    station.edit("Kim", suspended=True)
    with pytest.raises(Rejected, match="suspended"):
        kiosk.follow(accepted)
