"""First-timers and staff, on the screen."""

import pytest
from PySide6.QtWidgets import QLineEdit

from support.heads import Visitor
from support.kiosks import NAME, KioskUser, Program
from support.stations import PIN
from support.windows import OPERATOR, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def code(station, tmp_path):
    """That of Bo, who is on the roster as 2."""
    (tmp_path / "roster.csv").write_text("name,number\nBo,2\n")
    station.import_people(tmp_path / "roster.csv", "the form")
    return station.invite("Bo")[0].code


def chooses_pin(user):
    user.types("New PIN", PIN, enter=True)
    user.types("New PIN, again", PIN, enter=True)


def test_a_first_timer_reads_the_notice_agrees_enrols_and_comes_in(start_kiosk, station, code, neural, monkeypatch):
    monkeypatch.delenv("REGUISE_CAMERA")
    Visitor("s10").sit_at_camera(monkeypatch)
    user = start_kiosk()
    user.clicks("First time here?")
    user.types("Your code", "1234 5678 9012", enter=True)
    user.sees("That code is wrong, used or out of date.")
    user.clicks(*code.replace(" ", ""), "Continue")
    user.sees("Hello, Bo")
    user.sees("Your template learns")
    user.clicks("I agree", "Use my face", "Go on without a PIN")
    user.sees("You are enrolled")
    Visitor("s10").sit_at_camera(monkeypatch)
    user.clicks("Sign in now")
    user.sees("Welcome, Bo")
    assert "kiosk" in station.person("Bo").consent.how


def test_someone_asked_for_a_pin_that_they_never_had_finds_the_way_and_can_do_without_a_camera(
    start_kiosk, station, kim, code
):
    user = start_kiosk()
    user.types(NAME, "Bo", enter=True)
    user.find(QLineEdit, "PIN")
    user.clicks("First time here?")
    user.types("Your code", code, enter=True)
    user.clicks("I agree", "Use my face")
    user.types("New PIN", "123456", enter=True)
    user.sees("too easy to guess")
    chooses_pin(user)
    user.sees("The camera is not working")
    user.clicks("Use my PIN")
    chooses_pin(user)
    user.sees("You are enrolled")
    assert station.verify("2", "pin", pin=PIN)


@pytest.fixture
def staffed(start_kiosk, station, webcam):
    """A visitor, at a kiosk that knows Ada as staff."""
    station.edit("Ada", staff=True)
    return start_kiosk()


def helps(user, deed, whom, staff="Ada"):
    user.clicks(*deed)
    user.types("Their name or number", whom, enter=True)
    user.tries(staff)


def test_staff_admit_a_guest_check_them_out_and_unlock_with_their_own_face_and_pin(staffed, station, kim):
    helps(staffed, ["Staff", "Let someone in"], "A guest", staff="42")
    staffed.sees("Only staff can do this")
    helps(staffed, ["Staff", "Let someone in"], "A guest")
    staffed.sees("Welcome, A guest")
    helps(staffed, ["Staff", "Check someone out"], "A gest")
    staffed.sees("Nobody of that name is checked in")
    helps(staffed, [], "A guest")
    staffed.sees("Checked out")
    for _ in range(5):
        station.verify("Kim", "pin", pin="000000")
    helps(staffed, ["Staff", "Unlock someone"], "Kim")
    staffed.sees("Unlocked")
    assert station.verify("Kim", "pin", pin=PIN)
    assert [event.action for event in station.log("By Ada")] == ["unlock", "visit", "kiosk"]


def test_staff_enrol_a_member_and_only_the_operator_leaves(staffed, station, code):
    helps(staffed, ["Staff", "Enrol someone"], "2")
    staffed.clicks("A PIN instead")
    chooses_pin(staffed)
    staffed.sees("You are enrolled")
    assert station.log()[0].detail == "Enrolled at the kiosk. By Ada (0007)."
    staffed.clicks("Staff", "Leave the kiosk")
    staffed.types("Operator passphrase", OPERATOR, enter=True)
    until(staffed.window.isHidden)


def test_a_refused_member_asks_staff_who_let_them_in_and_later_end_their_visit(staffed, station, kim, tmp_path):
    program = Program(station, tmp_path)
    staffed.tries("Kim", "000000")
    staffed.clicks("Ask staff", "Continue")
    staffed.sees("Let someone in: Kim")
    staffed.tries("Ada")
    KioskUser(staffed.window.bar).clicks("Lock")
    assert program.told == ["Kim", "42"]
    staffed.clicks("Staff", "End the visit")
    staffed.tries("Ada")
    staffed.sees("Goodbye")
    assert station.log(action="visit")[0].detail == "Ended. By Ada (0007)."
