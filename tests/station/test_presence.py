"""A desk's roll, its guests, and what another system is told."""

import json
import sys
import time

import pytest

from reguise.errors import UsageError
from reguise.frontend import Desk
from reguise.station.history import on_event
from reguise.station.kiosk import plans
from support.stations import PIN
from support.windows import OPERATOR

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def kiosk(station, monkeypatch):
    monkeypatch.setattr(plans, "REFUSAL_SECONDS", 0)
    station.enroll("Kim", "pin", pin=PIN, number="42")
    station.set_operator_passphrase(OPERATOR)
    return station.kiosk()


def comes(kiosk, pin=PIN):
    attempt = kiosk.attempt(kiosk.plan("42"), {"pin": pin}, None)
    return kiosk.follow(attempt) if attempt else attempt.cause


def names(station):
    return [presence.name for presence in station.here()]


def eventually(condition):
    """The test's own time limit ends a wait that is in vain."""
    while not (found := condition()):
        time.sleep(0.02)
    return found


def test_a_desk_checks_in_and_out_and_that_is_one_visit(station, kiosk, cli, clock):
    assert comes(kiosk) is Desk.CHECKED_IN
    assert comes(kiosk, "000000") == "not-recognised"
    assert [(each["name"], each["number"]) for each in cli("here", "--json").json["people"]] == [("Kim", "42")]
    clock(2 * 3600)
    assert (comes(kiosk), names(station)) == (Desk.CHECKED_OUT, [])
    total = station.report().total
    assert (total.visits, round(total.hours)) == (1, 2)
    assert "Nobody is checked in" in cli("here").out


def test_someone_who_never_checked_out_arrives_the_next_day(station, kiosk, clock):
    comes(kiosk)
    clock(17 * 3600)
    assert names(station) == []
    assert comes(kiosk) is Desk.CHECKED_IN


def test_someone_suspended_stays_on_the_fire_roll_until_they_leave(station, kiosk):
    comes(kiosk)
    station.edit("Kim", suspended=True)
    assert names(station) == ["Kim"]
    assert [(comes(kiosk), names(station)) for _ in range(2)] == [("suspended", [])] * 2


def test_someone_removed_leaves_the_roll(station, kiosk):
    comes(kiosk)
    station.remove("Kim")
    assert names(station) == []


def test_once_keeps_a_roll_only_at_a_desk_that_was_chosen(station, kiosk):
    for mode, roll in (("", []), ("desk", ["Kim"])):
        station.config("kiosk-mode", mode)
        comes(station.kiosk(once=True))
        assert names(station) == roll


def test_a_guest_is_on_the_roll_and_can_be_found_checked_out_and_forgotten(station, kiosk, cli):
    operator = kiosk.operator(OPERATOR, "A test.")
    for name in ("Zoë Visitor", "zoë visitor", "Another"):
        operator.let_in(name)
    assert [(guest.name, guest.visits) for guest in station.guests("ZOE")] == [("zoë visitor", 2)]
    assert "Another" not in cli("here", "--out", "another").out
    with pytest.raises(UsageError, match="is not in"):
        station.check_out("Kim")
    assert cli("guests", "--remove", "Zoë Visitor").code == 0
    assert (station.log("visitor"), names(station), station.report().total.visits) == ([], [], 3)
    assert cli("guests", "--remove", "Zoë Visitor").code == 2


def test_on_event_reads_each_admission_refusal_and_departure_as_the_log_gives_it(station, kiosk, cli, tmp_path):
    (folder := tmp_path / "told").mkdir()
    keep = "import os, sys; p = f'{sys.argv[1]}/{os.getpid()}'; open(p, 'w').write(input()); os.rename(p, p + '.json')"
    station.config("on-event", [sys.executable, "-S", "-c", keep, folder])
    for pin in (PIN, "000000", PIN):
        comes(kiosk, pin)
    logged = cli("log", "--json").json["events"][:3]
    assert [event["outcome"] for event in logged] == ["done", "rejected", "accepted"]
    eventually(lambda: len(list(folder.glob("*.json"))) == 3)
    told = [json.loads(path.read_text()) for path in folder.iterdir()]
    assert sorted(told, key=lambda event: -event["number"]) == logged


def test_on_event_neither_holds_up_nor_changes_a_decision_and_is_stopped(station, kiosk, tmp_path, monkeypatch):
    station.config("on-event", "no-such-program")
    assert comes(kiosk) is Desk.CHECKED_IN
    monkeypatch.setattr(on_event, "MOST_SECONDS", 1.0)
    station.config("on-event", ["sh", "-c", 'trap "touch $0; exit" TERM; sleep 1000 & wait', tmp_path / "stopped"])
    assert comes(kiosk) is Desk.CHECKED_OUT
    assert eventually((tmp_path / "stopped").exists)
