import json
import os
import shlex
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QListView

from reguise.station.kiosk import Kiosk
from reguise_desktop.kiosk import flow
from support.cameras import Webcam, connect
from support.faces import photos, scene
from support.heads import Visitor
from support.stations import PIN, VOICES, enroll
from support.windows import OPERATOR, User, pause, unnamed, until

pytestmark = pytest.mark.usefixtures("quick_argon2")

VISIT = """
import json, os, pathlib, sys, time
folder = pathlib.Path(sys.argv[1])
(folder / "part").write_text(json.dumps([os.environ["REGUISE_NAME"], sys.argv[2:], os.getpid()]))
(folder / "part").rename(folder / "began")
while not (folder / "done").exists():
    time.sleep(0.02)
"""


@pytest.fixture
def webcam(station, monkeypatch):
    """Ada, who is admitted on her face and her PIN, is in front of it."""
    frame = scene("s10")
    station.enroll("Ada", "face", frame, engine="face-pixels", pin=PIN)
    return connect(monkeypatch, Webcam(lambda: frame))


@pytest.fixture
def sits(station, neural, monkeypatch):
    """Call with whoever sits at the camera. Ada is admitted on her face alone."""
    station.enroll("Ada", "face", photos("s10")[:6])
    monkeypatch.delenv("REGUISE_CAMERA")
    return lambda visitor: visitor.sit_at_camera(monkeypatch)


def tries(user, name="Ada", pin=PIN):
    user.types("Your name", name, enter=True)
    user.types("PIN", pin, enter=True)


def command(station, folder, *arguments):
    station.config("kiosk-command", shlex.join([sys.executable, "-c", VISIT, str(folder), *arguments]))


def test_a_badge_and_a_live_face_admit_with_no_pin(start_kiosk, sits):
    sits(Visitor("s10", step=8))
    user = start_kiosk()
    user.presses("ada\r")
    user.sees("Turn your head slowly")
    user.sees("Welcome, Ada")


def test_a_head_that_turns_the_wrong_way_is_refused_and_counted(start_kiosk, station, sits):
    sits(Visitor("s10", obeys=-1, step=8))
    user = start_kiosk()
    user.presses("Ada\r")
    user.sees("Not recognised")
    assert station.person("Ada").face.failures == 1


def test_a_pin_does_not_switch_liveness_off(start_kiosk, station, sits):
    station.enroll("Ada", "face", photos("s10")[:6], pin=PIN, replace=True)
    sits(Visitor("s10", obeys=-1, step=8))
    tries(user := start_kiosk())
    user.sees("Not recognised")
    assert "wrong way" in station.log()[0].detail


def test_a_name_and_a_pin_are_given_on_the_touch_keyboard(start_kiosk, webcam):
    user = start_kiosk()
    user.clicks("Shift", "A", "d", "x", "Erase", "a")
    assert user.find(QLineEdit, "Your name").text() == "Ada"
    assert not unnamed(user.window)
    user.clicks("Continue")
    assert user.find(QLineEdit, "PIN").echoMode() == QLineEdit.EchoMode.Password
    user.clicks(*PIN, "Continue")
    user.sees("Welcome, Ada")


@pytest.mark.parametrize("ahead", [3, 7])
def test_a_pin_typed_before_it_is_asked_for_is_hidden_and_not_lost(start_kiosk, webcam, ahead):
    user, keys = start_kiosk(), f"{PIN}\r"
    entry = user.find(QLineEdit, "Your name")
    user.presses(f"Ada\r{keys[:ahead]}")
    assert not set(entry.displayText()) & set(PIN)
    if keys[ahead:]:
        user.sees("Your PIN")
        user.presses(keys[ahead:])
    user.sees("Welcome, Ada")


def test_tiles_show_only_if_allowed_and_only_those_who_can_be_admitted(start_kiosk, station, webcam):
    enroll(station, "A voice with no PIN")
    user = start_kiosk()
    user.find(QAbstractButton, "Space")
    assert not user.window.pages.prompt.tiles.isVisible()
    station.config("kiosk-tiles", "on")
    user.presses(Qt.Key.Key_Escape)
    tiles = user.find(QListView, "Names")
    assert tiles.model().rowCount() == 1
    pause(20)
    tile = tiles.visualRect(tiles.model().index(0, 0))
    QTest.mouseClick(tiles.viewport(), Qt.MouseButton.LeftButton, pos=tile.center())
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Ada")


def test_an_unknown_name_a_wrong_pin_and_a_wrong_face_look_the_same(start_kiosk, station, webcam):
    station.enroll("Bo", "face", scene("s22"), engine="face-pixels", pin=PIN)
    enroll(station, "A voice with no PIN")
    user, seen = start_kiosk(), set()
    for name, pin in (("Nobody", PIN), ("Ada", "000000"), ("Bo", PIN), ("A voice with no PIN", PIN)):
        user.types("Your name", name, enter=True)
        user.find(QLineEdit, "PIN")
        asked = user.words()
        user.types("PIN", pin, enter=True)
        user.sees("Look at the camera")
        user.sees("Not recognised")
        seen.add((asked, user.words()))
        user.clicks("Start again")
    assert seen == {("Your PIN\nShield it from onlookers.", "Not recognised\nCheck your name, or ask the operator.")}


@pytest.mark.parametrize("name", ["Ada", "Nobody"])
def test_five_failures_bring_a_wait_that_outlasts_a_restart_and_a_clock_set_back(
    start_kiosk, webcam, clock, monkeypatch, name
):
    monkeypatch.setattr("reguise.station.kiosk.REFUSAL_SECONDS", 0)
    user = start_kiosk()
    user.types("Your name", name, enter=True)
    for _ in range(5):
        user.types("PIN", "000000", enter=True)
        user.clicks("Try again")
    user.sees("Too many failed attempts. Try again in")
    user.window.hide()
    clock(-86_400)
    user = start_kiosk()
    user.types("Your name", name, enter=True)
    user.sees("Try again in 30 seconds")


def test_the_operator_may_require_both_face_and_voice(start_kiosk, station, webcam, room):
    enroll(station, "Ada")
    station.config("kiosk-require-both", "on")
    tries(user := start_kiosk())
    user.sees("Speak now")
    until(lambda: not webcam.held)
    with room.speaks(VOICES[0].probes):
        user.sees("Welcome, Ada")


def test_the_command_gets_the_name_as_text_and_the_kiosk_steps_aside_until_it_ends(
    start_kiosk, station, webcam, tmp_path
):
    name = "$(touch x); O'Hara <b>"
    station.enroll(name, "face", scene("s10"), engine="face-pixels", pin=PIN)
    command(station, tmp_path, "$REGUISE_NAME", "a b")
    tries(user := start_kiosk(), name)
    until((tmp_path / "began").exists)
    assert json.loads((tmp_path / "began").read_text())[:2] == [name, ["$REGUISE_NAME", "a b"]]
    until(user.window.isHidden)
    assert not webcam.held
    (tmp_path / "done").touch()
    assert user.find(QLineEdit, "Your name").text() == ""
    assert user.window.isFullScreen()


def test_the_kiosk_ends_the_command_and_locks_when_the_time_is_up(start_kiosk, station, webcam, tmp_path):
    command(station, tmp_path)
    station.config("kiosk-session-seconds", "2")
    tries(user := start_kiosk())
    until(user.window.isHidden)
    user.find(QLineEdit, "Your name")
    with pytest.raises(ProcessLookupError):
        os.kill(json.loads((tmp_path / "began").read_text())[2], 0)


def test_a_command_that_cannot_run_leaves_the_kiosk_locked(start_kiosk, station, webcam, capsys):
    station.config("kiosk-command", "no-such-program")
    tries(user := start_kiosk())
    user.sees("Something went wrong")
    pause(round(1200 * flow.GLANCE_SECONDS))
    assert user.window.isVisible()
    assert "no-such-program" not in user.words()
    assert "no-such-program" in capsys.readouterr().err


def test_an_unexpected_error_admits_nobody(start_kiosk, station, webcam, tmp_path, monkeypatch):
    command(station, tmp_path)
    monkeypatch.setattr(Kiosk, "attempt", lambda *_: 1 / 0)
    tries(user := start_kiosk())
    user.sees("Something went wrong\nPlease ask the operator.")
    until(lambda: not webcam.held)
    assert user.window.isVisible()
    assert not (tmp_path / "began").exists()


def test_a_revoke_takes_effect_even_in_the_middle_of_a_visit(start_kiosk, webcam, cli):
    tries(user := start_kiosk())
    user.sees("Welcome, Ada")
    user.clicks("Start again")
    user.types("Your name", "Ada", enter=True)
    user.find(QLineEdit, "PIN")
    assert cli("revoke", "Ada").code == 0
    user.types("PIN", PIN, enter=True)
    user.sees("Not recognised")


def test_an_abandoned_attempt_is_cleared_and_the_camera_released(start_kiosk, webcam, monkeypatch):
    user = start_kiosk()
    user.find(QAbstractButton, "Space")
    assert not webcam.held
    user.types("Your name", "Ada", enter=True)
    until(lambda: webcam.held)
    pin = user.find(QLineEdit, "PIN")
    monkeypatch.setattr(flow, "ABANDONED_SECONDS", 0.1)
    user.types("PIN", PIN[:4])
    user.sees("Give your name")
    pin.undo()
    assert pin.text() == ""
    until(lambda: not webcam.held)


def test_the_kiosk_recovers_when_the_camera_is_plugged_back_in(start_kiosk, station, webcam):
    webcam.plugged_in = False
    tries(user := start_kiosk())
    user.sees("The camera is not working")
    assert station.person("Ada").face.failures == 0
    webcam.plugged_in = True
    user.clicks("Try again")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Ada")


def test_once_ends_with_the_code_for_no_camera_or_for_a_lockout(start_kiosk, station, webcam):
    webcam.plugged_in = False
    tries(user := start_kiosk(once=True))
    until(user.window.isHidden)
    assert user.window.flow.attempt.outcome.exit_code == 3
    for _ in range(5):
        station.verify("Ada", "face", scene("s10"), pin="000000")
    user = start_kiosk(once=True)
    user.types("Your name", "Ada", enter=True)
    until(user.window.isHidden)
    assert user.window.flow.attempt.outcome.exit_code == 4


def test_a_badge_is_read_while_a_refusal_still_shows(start_kiosk, webcam):
    tries(user := start_kiosk(), "Nobody")
    user.sees("Not recognised")
    user.presses(*"Ada\r")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Ada")


def test_the_operator_lets_someone_in_and_that_is_logged(start_kiosk, station):
    user = start_kiosk()
    user.clicks("Operator", "Let someone in")
    user.types("Their name", "A guest", enter=True)
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not the operator passphrase")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Welcome, A guest")
    assert (station.log()[0].name, station.log()[0].detail) == ("A guest", "Let in by the operator.")


def test_leaving_needs_the_operator_passphrase_and_guessing_it_brings_a_wait(start_kiosk, clock):
    user = start_kiosk()
    assert not user.window.close()
    user.clicks("Operator", "Leave the kiosk")
    for _ in range(5):
        user.types("Operator passphrase", "a guess", enter=True)
        until(lambda: not user.window.flow._job.running)
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Too many failed attempts")
    assert user.window.isVisible()
    clock(31)
    user.types("Operator passphrase", OPERATOR, enter=True)
    until(user.window.isHidden)


def test_the_window_starts_the_kiosk_and_comes_back_locked(start, station):
    operator = start()
    operator.goes_to("settings")
    operator.clicks("Kiosk", "Start the kiosk")
    operator.types_twice("Operator passphrase", OPERATOR)
    operator.clicks("Set passphrase")
    user = User(until(lambda: operator.window.kiosk))
    assert operator.window.isHidden()
    user.clicks("Operator", "Leave the kiosk")
    user.types("Operator passphrase", OPERATOR, enter=True)
    operator.sees("For the operator")
