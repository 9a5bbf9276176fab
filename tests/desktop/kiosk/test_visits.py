"""A visit: the program, its bar, the lock, and each way that it ends."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QLineEdit

from reguise.station.kiosk import command
from reguise_desktop.kiosk.bar import LOCK, SIGN_OUT, BarState
from reguise_desktop.kiosk.bar_process import BarProcess
from reguise_desktop.kiosk.machine import Machine, State
from support.faces import scene
from support.kiosks import NAME, KioskUser, Program, skip_visit_time
from support.servers import x_server
from support.stations import PIN
from support.windows import OPERATOR, settle, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def program(station, tmp_path):
    return Program(station, tmp_path)


@pytest.fixture
def visiting(start_kiosk, kim, program):
    """Kim at the kiosk and at the bar, once her program is running."""
    (user := start_kiosk()).tries("42")
    until(lambda: user.window.isHidden() and program.began)
    return user, KioskUser(user.window.bar)


def endings(station):
    return [(event.name, event.cause) for event in station.log(action="visit")]


def test_with_no_command_the_kiosk_is_a_desk_that_checks_people_in_and_out(start_kiosk, station, kim, monkeypatch):
    user = start_kiosk()
    user.sees("Check in or out")
    user.tries("42")
    user.sees("Welcome, Kim\nYou are checked in.")
    user.sees("Check in or out")
    monkeypatch.setattr("reguise_desktop.kiosk.flow.READ_SECONDS", 600)
    user.tries("42")
    user.sees("Goodbye, Kim\nYou are checked out.")
    assert (station.report().total.visits, endings(station), station.here()) == (1, [("Kim", "checked-out")], [])
    user.clicks("No, I am arriving")
    user.sees("You are checked in.")
    assert (station.report().total.visits, len(station.here())) == (2, 1)


def test_a_door_stays_covered_and_serves_the_next_visitor_while_its_command_runs(start_kiosk, station, kim, program):
    station.config("kiosk-mode", "door")
    states, user = [], start_kiosk()
    user.window.flow.machine.changed.connect(states.append)
    user.tries("42")
    user.sees("Welcome, Kim\nPlease come in.")
    user.tries("42", "000000")
    user.sees("Not recognised")
    assert (program.running, State.VISITING in states, user.window.isVisible()) == (True, False, True)


def test_a_door_that_does_not_open_says_so(start_kiosk, station, kim):
    station.config("kiosk-mode", "door")
    station.config("kiosk-command", "false")
    (user := start_kiosk()).tries("42")
    user.sees("The door could not be opened")


def test_a_suspension_covers_the_screen_and_closes_the_program(station, visiting, program):
    user, _ = visiting
    station.edit("Kim", suspended=True)
    user.sees("The visit has ended\nPlease ask for help.")
    assert (program.running, endings(station)) == (False, [("Kim", "access-withdrawn")])


def test_the_command_gets_the_name_as_text_and_the_kiosk_steps_aside_until_it_ends(
    start_kiosk, station, webcam, tmp_path
):
    name = station.edit("Ada", name="$(touch x); O'Hara <b>").name
    program = Program(station, tmp_path, "$REGUISE_NAME", "a b")
    (user := start_kiosk()).tries(name)
    assert program.told == [name, "0007", "$REGUISE_NAME", "a b"]
    until(lambda: user.window.isHidden() and not webcam.held)
    KioskUser(user.window.bar).sees(name)
    program.quit()
    assert user.find(QLineEdit, NAME).text() == ""
    assert (user.window.isFullScreen(), user.window.bar.isVisible()) == (True, False)
    assert endings(station) == [(name, "program-closed")]


def test_she_is_warned_and_extends_until_the_time_is_up(station, monkeypatch, request):
    station.config("kiosk-extensions", 1)
    (user, bar), program = request.getfixturevalue("visiting"), request.getfixturevalue("program")
    bar.sees("Kim\n1")
    settle()
    buttons = [bar.find(QAbstractButton, name) for name in ("Extend", "Lock", "Sign out")]
    places = [button.mapToGlobal(QPoint()) for button in buttons]
    skip_visit_time(monkeypatch, 800)
    bar.sees("Save your work")
    settle()
    assert [button.mapToGlobal(QPoint()) for button in buttons] == places
    bar.clicks("Extend")
    assert "Save your work" not in bar.words()
    settle()
    assert ([button.mapToGlobal(QPoint()) for button in buttons], buttons[0].isEnabled()) == (places, False)
    skip_visit_time(monkeypatch, 1000)
    user.sees("The time is up\nGoodbye")
    assert (program.asked_to_close, program.running) == (True, False)
    assert endings(station) == [("Kim", "time-up")]
    assert station.report().total.hours == pytest.approx(0.5, abs=0.05)


def test_signing_out_covers_the_screen_at_once_and_a_stubborn_program_is_killed(
    station, visiting, program, monkeypatch
):
    user, bar = visiting
    monkeypatch.setattr(command, "CLOSE_SECONDS", 2)
    program.ignore_requests()
    bar.clicks("Sign out")
    user.sees("Signed out\nClosing the program")
    assert user.buttons() == {"Large text"}
    user.find(QLineEdit, NAME)
    until(lambda: not program.running)
    assert endings(station) == [("Kim", "signed-out")]


def test_a_lock_keeps_the_program_and_only_she_resumes_it(station, visiting, program):
    user, bar = visiting
    station.enroll("Bo", "pin", pin="730519", number="43")
    bar.clicks("Lock")
    user.sees("In use, and locked")
    assert "Kim" not in user.words()
    user.presses(*"43")
    user.clicks("Resume")
    user.types("PIN", "730519", enter=True)
    user.sees("the PIN did not match")
    user.presses(*"43")
    user.clicks("Resume")
    user.types("PIN", PIN, enter=True)
    bar.sees("Kim")
    assert (user.window.isHidden(), program.running) == (True, True)
    assert [event.outcome for event in station.log(action="resume")] == ["accepted", "rejected"]
    assert station.report().total.visits == 1


def test_another_members_face_does_not_resume_a_visit(start_kiosk, station, webcam, program):
    station.enroll("Bo", "face", scene("s22"), engine="face-pixels", pin=PIN, prompts=False)
    (user := start_kiosk()).tries("Ada")
    KioskUser(user.window.bar).clicks("Lock")
    frame = scene("s22")
    webcam.picture = lambda: frame
    user.clicks("Resume")
    user.types("PIN", PIN, enter=True)
    user.sees("Not recognised")
    assert user.window.isVisible()


def test_the_operator_resumes_a_locked_visit_or_ends_it(station, visiting, program):
    user, bar = visiting
    for choice in ("Resume the visit", "End the visit"):
        bar.clicks("Lock")
        user.clicks("Staff", choice)
        user.types("Operator passphrase", OPERATOR, enter=True)
    user.find(QLineEdit, NAME)
    assert not program.running
    assert [event.detail for event in station.log(action="resume")] == ["Resumed by the operator."]
    assert endings(station) == [("Kim", "ended-by-operator")]


def test_a_locked_visit_ends_when_its_time_is_up_even_in_the_middle_of_resuming(station, visiting, monkeypatch):
    user, bar = visiting
    bar.clicks("Lock")
    user.clicks("Resume")
    user.types("PIN", PIN)
    skip_visit_time(monkeypatch, 900)
    assert user.find(QLineEdit, NAME).text() == ""
    assert endings(station) == [("Kim", "time-up")]


def test_a_command_that_ends_at_once_leaves_the_welcome_up(start_kiosk, station, kim, monkeypatch):
    monkeypatch.setattr("reguise_desktop.kiosk.flow.GLANCE_SECONDS", 600)
    station.config("kiosk-command", "true")
    (user := start_kiosk()).tries("42")
    until(lambda: endings(station) and user.window.flow.machine.state is State.TELLING)
    assert "Welcome, Kim" in user.words()


@pytest.mark.parametrize("command", ["no-such-program", "false"])
def test_a_command_that_fails_to_start_is_not_logged_as_accepted(
    start_kiosk, station, kim, command, capsys, monkeypatch
):
    monkeypatch.setattr("reguise.station.kiosk.visit.START_SECONDS", 600)
    station.config("kiosk-command", command)
    (user := start_kiosk()).tries("42")
    user.sees("Your program could not be started")
    assert (user.window.isVisible(), command in user.words()) == (True, False)
    assert command in capsys.readouterr().err
    assert [(e.name, e.outcome, e.cause) for e in station.log(action="kiosk")] == [("Kim", "error", "command-failed")]
    assert station.report().total.visits == 0


@pytest.mark.parametrize("state", [State.WAITING, State.TELLING, State.LOCKED, State.CLOSING])
@pytest.mark.parametrize("wanted", [State.WELCOMING, State.VISITING, State.FINISHED])
def test_no_state_that_anyone_can_reach_leads_straight_past_the_kiosk(qapp, state, wanted):
    (machine := Machine(qapp)).enter(state)
    with pytest.raises(RuntimeError, match="cannot go from"):
        machine.enter(wanted)


def test_the_bar_that_wayland_needs_is_at_the_top_and_tells_of_each_press(qapp, monkeypatch):
    state = BarState("Kim", "15:00", "", {LOCK: "Lock", SIGN_OUT: "Sign out"}, True, "#0f766e", False, False, "")
    with x_server() as display:
        monkeypatch.setenv("DISPLAY", display.environment["DISPLAY"])
        bar, presses = BarProcess(), []
        bar.pressed.connect(presses.append)
        bar.show_state(state)
        (window,) = until(lambda: display.windows("Reguise visit"))
        box = dict(line.split("=") for line in display.xdotool("getwindowgeometry", "--shell", window))
        display.xdotool("mousemove", "--window", window, int(box["WIDTH"]) - 30, 20, "click", 1)
        assert (box["Y"], until(lambda: presses)) == ("0", [SIGN_OUT])
        bar.put_away()
        until(lambda: not display.windows("Reguise visit"))
