"""Getting in at the kiosk, and being turned away."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from reguise.frontend import Kiosk, Station
from reguise.station.attempts.lockout import IDENTIFY_LOCKOUT
from reguise_desktop.kiosk import machine
from support.faces import scene
from support.heads import Visitor
from support.kiosks import NAME, read_digits
from support.speakers import answering
from support.stations import PIN, enroll
from support.windows import OPERATOR, pause, unnamed, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


def outcomes(station):
    return [event.outcome for event in reversed(station.log(action="kiosk"))]


def test_a_badge_and_a_live_face_admit_with_no_pin(start_kiosk, sits):
    sits(Visitor("s10"))
    user = start_kiosk()
    user.presses("0007\r")
    user.sees("Welcome, Ada")


def test_a_head_that_turns_the_wrong_way_is_refused_and_counted_even_with_the_pin(start_kiosk, station, sits):
    station.change_pin("Ada", "face", scene("s10"), new_pin=PIN)
    sits(Visitor("s10", obeys=-1))
    (user := start_kiosk()).tries("Ada")
    user.sees("Not recognised")
    assert station.person("Ada").face.failures == 1


def test_with_walk_up_a_touch_starts_the_camera_and_she_gives_no_name(start_kiosk, station, sits):
    station.config("kiosk-walk-up", "on")
    sits(Visitor("s10"))
    user = start_kiosk()
    user.sees("Touch the screen")
    pause(100)
    assert not user.window.pages.view.preview.showing
    QTest.mouseClick(user.window.pages.notice, Qt.MouseButton.LeftButton)
    user.sees("Welcome, Ada")
    user.sees("Touch the screen")
    station.check_out("Ada")
    Station().edit("Ada", suspended=True)
    user.clicks("Start")
    user.sees("This membership is suspended")
    assert outcomes(station) == ["accepted", "rejected"]


def test_whoever_walk_up_does_not_find_is_asked_for_a_name(start_kiosk, station, sits, kim):
    station.config("kiosk-walk-up", "on")
    sits(Visitor("s22"))
    user = start_kiosk()
    user.presses("x")
    user.sees("Who are you?")
    assert user.find(QLineEdit, NAME).text() == ""
    user.tries("42")
    user.sees("Welcome, Kim")


def test_a_badge_is_read_at_the_walk_up_screen(start_kiosk, station, kim):
    station.config("kiosk-walk-up", "on")
    user = start_kiosk()
    user.presses(*"42\r")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Kim")


def test_walk_up_with_no_camera_goes_on_to_the_name(start_kiosk, station, kim):
    station.config("kiosk-walk-up", "on")
    user = start_kiosk()
    user.clicks("Start")
    user.sees("The camera is not working")
    user.tries("42")
    user.sees("Welcome, Kim")


def test_a_name_is_given_on_the_touch_keyboard_and_a_pin_on_the_pad(start_kiosk, webcam):
    user = start_kiosk()
    user.clicks("Shift", "A", "d", "x", "Erase", "a")
    assert user.find(QLineEdit, NAME).text() == "Ada"
    assert not unnamed(user.window)
    user.clicks("Continue")
    assert user.find(QLineEdit, "PIN").echoMode() == QLineEdit.EchoMode.Password
    assert "q" not in user.buttons()
    user.clicks(*PIN, "Continue")
    user.sees("Welcome, Ada")


def test_a_number_and_a_pin_with_letters_are_given_by_touch(start_kiosk, station):
    station.enroll("Kim", "pin", pin="12345q", number="042")
    user = start_kiosk()
    user.clicks("123", *"042", "Continue")
    user.sees("Your PIN")
    user.clicks(*"12345", "abc", "q", "Continue")
    user.sees("Welcome, Kim")


@pytest.mark.parametrize("ahead", [3, 7])
def test_a_pin_typed_before_it_is_asked_for_is_hidden_and_not_lost(start_kiosk, webcam, ahead):
    user, keys = start_kiosk(), f"{PIN}\r"
    entry = user.find(QLineEdit, NAME)
    user.presses(f"Ada\r{keys[:ahead]}")
    assert not set(entry.displayText()) & set(PIN)
    if keys[ahead:]:
        user.sees("Your PIN")
        user.presses(keys[ahead:])
    user.sees("Welcome, Ada")


def test_an_unknown_name_a_wrong_pin_a_wrong_face_and_a_suspension_look_the_same(start_kiosk, station, webcam):
    for name in ("Bo", "Suspended"):
        station.enroll(name, "face", scene("s22"), engine="face-pixels", pin=PIN, prompts=False)
    station.edit("Suspended", suspended=True)
    enroll(station, "A voice with no PIN")
    user, seen = start_kiosk(), set()
    for name in ("Nobody", "Ada", "Bo", "Suspended", "A voice with no PIN"):
        user.types(NAME, name, enter=True)
        user.find(QLineEdit, "PIN")
        asked = user.screen()
        user.types("PIN", "000000" if name == "Ada" else PIN, enter=True)
        user.sees("Not recognised\nThe name, the PIN, or the face or voice did not match.")
        seen.add((asked, user.screen()))
        user.clicks("Start again")
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("details", "why"), [({"suspended": True}, "suspended"), ({"until": "2020-02-13"}, "ended on")]
)
def test_someone_who_proves_who_they_are_is_told_why_they_cannot_come_in(start_kiosk, station, kim, details, why):
    station.edit("Kim", **details)
    (user := start_kiosk()).tries("42")
    user.sees(why)
    assert outcomes(station) == ["rejected"]


def test_a_mistyped_name_is_shown_again_and_can_be_mended(start_kiosk, kim):
    (user := start_kiosk()).tries("Kin")
    user.clicks("Try again")
    assert user.find(QLineEdit, NAME).text() == "Kin"
    user.clicks("Erase", "m", "Continue")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Kim")


@pytest.mark.parametrize("name", ["Kim", "Nobody"])
def test_five_failures_bring_a_wait_that_outlasts_a_restart_and_a_clock_set_back(start_kiosk, kim, clock, name):
    user = start_kiosk()
    for _ in range(5):
        user.tries(name, "000000")
        user.clicks("Try again")
    user.clicks("Continue")
    user.sees("Too many failed attempts. Try again in")
    user.window.hide()
    clock(-86_400)
    user = start_kiosk()
    user.types(NAME, name, enter=True)
    user.sees("Try again in 30 seconds")


def test_the_operator_may_require_both_face_and_voice(start_kiosk, station, webcam):
    read_digits(station, "Ada", "cori", drop_pin=True)
    station.config("kiosk-require-both", "on")
    with answering("cori"):
        (user := start_kiosk()).tries("Ada")
        user.sees("Say each digit aloud")
        user.sees("Welcome, Ada")
    assert [(event.modality, event.outcome) for event in station.log(action="kiosk")] == [
        ("face and voice", "accepted")
    ]


@pytest.mark.parametrize(("name", "ending"), [("Ada", "Welcome, Ada"), ("Nobody", "Not recognised")])
def test_when_the_camera_fails_the_voice_is_offered_to_any_name_alike(start_kiosk, station, webcam, name, ending):
    read_digits(station, "Ada", "cori", pin=PIN)
    webcam.plugged_in = False
    (user := start_kiosk()).tries(name)
    user.sees("The camera is not working")
    with answering("cori"):
        user.clicks("Use my voice")
        user.types("PIN", PIN, enter=True)
        user.sees(ending)


def test_when_the_microphone_fails_a_pin_of_their_own_is_offered(start_kiosk, station, kim):
    enroll(station, "Kim", pin="730519")
    (user := start_kiosk()).tries("Kim", "730519")
    user.sees("The microphone is not working\nPlease ask for help.")
    user.clicks("Use my PIN")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Kim")


def test_a_way_that_the_rules_do_not_admit_is_not_offered_and_the_camera_may_come_back(start_kiosk, station, webcam):
    enroll(station, "Ada", drop_pin=True)
    webcam.plugged_in = False
    (user := start_kiosk()).tries("Ada")
    user.sees("The camera is not working")
    assert user.buttons() == {"Try again", "Ask staff", "Start again", "Staff", "Large text"}
    assert station.person("Ada").face.failures == 0
    webcam.plugged_in = True
    user.clicks("Try again")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Ada")


@pytest.mark.parametrize(("old", "ending", "works"), [(PIN, "PIN is changed", "258147"), ("000000", "Not recog", PIN)])
def test_a_member_changes_their_own_pin_on_the_way_in(start_kiosk, station, webcam, old, ending, works):
    user = start_kiosk()
    user.types(NAME, "Ada", enter=True)
    user.clicks("Change my PIN")
    user.types("PIN", old, enter=True)
    user.types("New PIN", "123", enter=True)
    user.sees("That is too short")
    for again in ("258148", "258147"):
        user.types("New PIN", "258147", enter=True)
        user.types("New PIN, again", again, enter=True)
    user.sees(ending)
    assert [pin for pin in (PIN, "258147") if station.verify("Ada", "face", scene("s10"), pin=pin)] == [works]


def test_an_unexpected_error_admits_nobody(start_kiosk, webcam, monkeypatch):
    monkeypatch.setattr(Kiosk, "attempt", lambda *_, **__: 1 / 0)
    (user := start_kiosk()).tries("Ada")
    user.sees("Something went wrong\nPlease ask for help.")
    until(lambda: not webcam.held)
    assert user.window.isVisible()


def test_a_revoke_holds_even_between_the_name_and_the_pin(start_kiosk, webcam, cli):
    user = start_kiosk()
    user.types(NAME, "Ada", enter=True)
    user.find(QLineEdit, "PIN")
    assert cli("revoke", "Ada").code == 0
    user.types("PIN", PIN, enter=True)
    user.sees("Not recognised")


def test_a_half_typed_pin_is_cleared_after_a_warning_and_the_camera_released(start_kiosk, webcam, monkeypatch):
    user = start_kiosk()
    assert not webcam.held
    user.types(NAME, "Ada", enter=True)
    until(lambda: webcam.held)
    pin = user.find(QLineEdit, "PIN")
    monkeypatch.setattr(machine, "WARNED_SECONDS", 600)
    user.window.flow.machine.await_visitor(0.3)
    user.types("PIN", PIN[:3])
    user.sees("Still there?")
    monkeypatch.setattr(machine, "WARNED_SECONDS", 0.1)
    user.presses(PIN[3])
    assert ("Still there?" in user.words(), pin.text()) == (False, PIN[:4])
    user.sees("Give your name")
    pin.undo()
    assert pin.text() == ""
    until(lambda: not webcam.held)


def test_a_badge_is_read_while_a_refusal_still_shows(start_kiosk, kim):
    (user := start_kiosk()).tries("Nobody")
    user.sees("Not recognised")
    user.presses(*"42\r")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Kim")


def test_once_ends_with_the_code_for_no_camera_or_for_a_lockout(start_kiosk, station, webcam):
    webcam.plugged_in = False
    (user := start_kiosk(once=True)).tries("Ada")
    until(user.window.isHidden)
    assert user.window.flow.attempt.outcome.exit_code == 3
    for _ in range(5):
        station.verify("Ada", "face", scene("s10"), pin="000000")
    user = start_kiosk(once=True)
    user.types(NAME, "Ada", enter=True)
    until(user.window.isHidden)
    assert user.window.flow.attempt.outcome.exit_code == 4


@pytest.mark.parametrize("takes_it", [True, False])
def test_once_waits_for_another_way_in_to_be_taken_or_left(start_kiosk, station, webcam, takes_it):
    station.enroll("Ada", "pin", pin="730519")
    webcam.plugged_in = False
    (user := start_kiosk(once=True)).tries("Ada")
    user.sees("The camera is not working")
    user.clicks("Use my PIN" if takes_it else "Start again")
    if takes_it:
        user.types("PIN", "730519", enter=True)
    until(user.window.isHidden)
    assert user.window.flow.attempt.outcome.exit_code == (0 if takes_it else 3)


def test_the_operator_lets_someone_in_and_that_is_logged(start_kiosk, station):
    user = start_kiosk()
    user.clicks("Staff", "Let someone in")
    user.types("Their name or number", "A guest", enter=True)
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not the operator passphrase")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Welcome, A guest")
    assert (station.log()[0].name, station.log()[0].detail) == ("A guest", "Let in by the operator.")


def test_leaving_needs_the_operator_passphrase_and_guessing_it_brings_a_wait(start_kiosk, clock):
    user = start_kiosk()
    assert not user.window.close()
    user.clicks("Staff", "Leave the kiosk")
    for _ in range(5):
        user.types("Operator passphrase", "a guess", enter=True)
        until(lambda: not user.window.flow.machine.job.running)
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Too many failed attempts")
    assert user.window.isVisible()
    clock(31)
    user.types("Operator passphrase", OPERATOR, enter=True)
    until(user.window.isHidden)


@pytest.mark.parametrize(("name", "ending"), [("Ada", "Welcome, Ada"), ("Nobody", "Not recognised")])
def test_any_refusal_offers_the_same_other_ways_to_a_member_and_a_stranger(start_kiosk, station, webcam, name, ending):
    station.enroll("Ada", "pin", pin=PIN)
    frame = scene("s22")
    webcam.picture = lambda: frame
    (user := start_kiosk()).tries(name)
    user.sees("Not recognised")
    assert user.buttons() == {"Try again", "Use my PIN", "Ask staff", "Start again", "Staff", "Large text"}
    user.clicks("Use my PIN")
    user.types("PIN", PIN, enter=True)
    user.sees(ending)


def test_someone_with_both_chooses_their_voice_and_the_camera_stays_off(start_kiosk, station, webcam):
    read_digits(station, "Ada", "cori", pin=PIN)
    user = start_kiosk()
    user.clicks("Use my voice")
    user.types(NAME, "Ada", enter=True)
    user.find(QLineEdit, "PIN")
    assert ("Use my face" in user.buttons(), webcam.held) == (True, False)
    with answering("cori"):
        user.types("PIN", PIN, enter=True)
        user.sees("Welcome, Ada")
    assert station.log(action="kiosk")[0].modality == "voice"


def test_the_next_regular_is_told_why_passers_by_have_paused_walk_up(start_kiosk, station, kim):
    station.config("kiosk-walk-up", "on")
    with station.store.session() as session:
        for _ in range(5):
            IDENTIFY_LOCKOUT.count_failure(session)
    user = start_kiosk()
    user.clicks("Start")
    user.sees("did not know the last few faces, so it asks for names for")
    user.tries("42")
    user.sees("Welcome, Kim")
