import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QScrollArea, QSpinBox

from reguise.models.catalogue import CAMPLUS
from reguise_desktop import activity
from reguise_desktop.people.picture import TemplatePicture
from reguise_desktop.shell.routes import ROUTES
from reguise_desktop.theme import DARK, LIGHT
from support.cameras import Webcam, connect
from support.faces import room, scene
from support.stations import PIN, VOICES, enroll, verify
from support.windows import OPERATOR, pause, unnamed, until

pytestmark = pytest.mark.usefixtures("quick_argon2")

Key = Qt.Key


def pictures(user):
    return [each.grab().toImage() for each in user.window.findChildren(TemplatePicture) if each.isVisible()]


def listed(user):
    return [row.person.name for row in user.window.front.roll.rows]


def test_one_click_reissues_and_the_picture_changes(start, station):
    enroll(station, "Ada")
    user = start()
    user.sees("If both leaked together")
    user.sees("Key issued just now")
    before = pictures(user)
    user.clicks("Revoke & reissue")
    user.sees("Reissued under a new key")
    user.sees("Key issued just now")
    assert [old == new for old, new in zip(before, pictures(user), strict=True)] == [True, False]
    assert verify(station, "Ada")


def test_everybody_is_reissued_with_one_click(start, station):
    before = [enroll(station, name).picture for name in ("Ada", "Bo")]
    user = start()
    user.sees("2 people")
    user.clicks("Reissue everybody")
    user.sees("Reissued 2 enrolments")
    assert not {person.voice.picture for person in station.people()} & set(before)


def test_revoke_and_remove_ask_first(start, station):
    enroll(station, "Ada")
    user = start()
    user.picks_from_menu("More for the voice", "Revoke…")
    user.sees("Revoke the voice of Ada?")
    until(user.top.isActiveWindow)
    user.presses(Key.Key_Return)
    assert station.person("Ada").voice.active
    user.picks_from_menu("More for the voice", "Revoke…")
    user.clicks("Revoke")
    user.sees("Revoked just now")
    assert not station.person("Ada").voice.active
    user.clicks("Remove this person", "Cancel", "Remove this person", "Remove")
    user.sees("Nobody is enrolled yet")
    assert station.people() == []


def test_people_are_searched_and_filtered_and_the_kiosks_reason_is_given(start, station):
    enroll(station, "Zoë", pin=PIN)
    enroll(station, "김민준")
    user = start()
    user.sees("It asks for their voice with its PIN.")
    user.types("Search by name", "ZOE\u0308")
    assert listed(user) == ["Zoë"]
    user.types("Search by name", "")
    user.find(QComboBox, "Show").setCurrentText("Cannot use the kiosk")
    assert listed(user) == ["김민준"]
    user.sees("Without a PIN the kiosk admits only on face-neural")


def test_a_button_clears_a_lockout(start, station):
    enroll(station, "Ada")
    for _ in range(5):
        verify(station, "Ada", person=1)
    user = start()
    user.clicks("Verify: voice")
    user.drops(user.goes_to("verify").stage, VOICES[0].probes[:1])
    user.sees("Too many failed attempts. Try again in")
    user.goes_to("people")
    user.clicks("Unlock")
    user.sees("Unlocked")
    assert verify(station, "Ada")


def test_a_better_engine_is_offered_once_its_model_is_installed(start, station, use_models):
    enroll(station, "Ada")
    user = start()
    user.sees("voice-lpcc")
    assert "more accurate" not in user.words()
    use_models(CAMPLUS)
    user.goes_to("people")
    user.window.front.reload()
    user.clicks("Enrol again: voice", "This person agrees")
    user.drops(user.window.front.stage, VOICES[0].enrolment)
    user.sees("With voice-neural")
    assert station.person("Ada").voice.engine == "voice-neural"


def test_awkward_names_stay_text_and_no_spreadsheet_runs_them(start, station, tmp_path):
    names = ["<b>Bo</b> & <img src=x>", "=SUM(A1)", "W" * 200]
    for name in names:
        enroll(station, name)
    user = start()
    user.sees("3 people")
    for name in names:
        user.types("Search by name", name)
        user.clicks("Remove this person")
        user.sees(f"Remove {name}?")
        assert {label.textFormat() for label in user.top.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
        user.clicks("Cancel")
        assert "<b>" not in user.window.front.detail.name.toolTip()
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert user.window.minimumSizeHint().width() <= 1024
    user.goes_to("activity")
    user.clicks("Export CSV…")
    user.chooses_path(tmp_path / "log.csv")
    user.sees("Exported 3 events")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == [names[2], f"'{names[1]}", names[0]]


def test_activity_is_paged_and_filtered_and_the_export_holds_every_match(start, station, tmp_path, monkeypatch):
    monkeypatch.setattr(activity, "PAGE", 20)
    enroll(station, "Ada")
    for days in range(1, 46):
        station.config("activity-days", str(days))
    user = start()
    screen = user.goes_to("activity")
    until(lambda: len(screen.model.events) == 20)
    until(lambda: screen.table.scrollToBottom() or len(screen.model.events) == 46)
    user.types("Search names, outcomes and details", "ada")
    until(lambda: [event.name for event in screen.model.events] == ["Ada"])
    user.types("Search names, outcomes and details", "")
    screen.action.setCurrentText("Setting")
    user.clicks("Export CSV…")
    user.chooses_path(tmp_path / "log.csv")
    user.sees("Exported 45 events")
    assert len((tmp_path / "log.csv").read_bytes().splitlines()) == 46


def test_settings_are_saved_as_they_change_and_a_bad_one_is_refused(start, station):
    user = start()
    user.goes_to("settings")
    days = user.find(QSpinBox, "Keep activity for")
    until(lambda: days.value() == 90)
    days.selectAll()
    QTest.keyClicks(days, "30\r")
    user.clicks("Kiosk", "Require a PIN")
    user.types("Command to run", "firefox 'half", enter=True)
    user.sees("Not saved")
    user.types("Command to run", "firefox --kiosk 'a b'", enter=True)
    until(lambda: len(station.log(action="setting")) == 3)
    now = station.settings()
    assert (now.activity_days, now.kiosk_require_pin, now.kiosk_command) == (30, True, ("firefox", "--kiosk", "a b"))
    user.clicks("Station", "Reset…", "Reset")
    assert until(lambda: days.value() == 90)


def test_a_camera_is_chosen_by_name_and_tried(start, station, monkeypatch):
    desk = Webcam(room, "Desk")
    connect(monkeypatch, Webcam(room, "Door"), desk)
    user = start()
    choice = user.goes_to("settings").devices.camera.choice
    user.clicks("Devices")
    until(lambda: choice.count() == 3)
    QTest.keyClick(choice, Key.Key_End)
    user.sees("The camera works.")
    assert desk.held
    assert until(lambda: station.settings().camera) == "Desk"
    user.clicks("Models")
    until(lambda: not desk.held)


def test_the_operator_passphrase_guards_every_screen_that_manages(start, station):
    enroll(station, "Ada")
    user = start()
    user.goes_to("settings")
    user.clicks("Set…")
    user.types_twice("Operator passphrase", OPERATOR)
    user.clicks("Set passphrase", "Lock")
    for title in ("People", "Enrol", "Activity", "Doctor", "Settings"):
        user.clicks(title)
        assert user.window.front is user.window.gate
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not the operator passphrase")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Changes are saved")
    user.clicks("People", "Remove this person")
    user.window.idle.timeout.emit()
    user.sees("For the operator")
    assert station.person("Ada")


def test_the_doctor_gives_the_command_that_mends_what_is_missing(start, station):
    user = start()
    user.goes_to("doctor")
    user.sees("Nothing is broken, but")
    user.clicks("Copy command")
    assert QApplication.clipboard().text() == "reguise models download"


def tabs_to(user, name):
    for _ in range(40):
        focus = until(QApplication.focusWidget)
        if name in (focus.accessibleName(), getattr(focus, "text", str)()):
            return
        user.presses(Key.Key_Tab)
    pytest.fail(f"Tab never reaches {name}")


def test_the_keyboard_alone_enrols_reissues_and_removes(start, station, film):
    film(scene("s10"))
    user = start()
    user.sees("Nobody is enrolled yet")
    user.presses(Key.Key_Return)
    user.sees("Consent comes first")
    user.presses("Ada", Key.Key_Return, Key.Key_Space)
    tabs_to(user, "Use the camera")
    user.presses(Key.Key_Return)
    user.sees("Ada is enrolled")
    QTest.keyClick(user.window, Key.Key_1, Qt.KeyboardModifier.ControlModifier)
    user.sees("1 person")
    tabs_to(user, "Revoke & reissue")
    user.presses(Key.Key_Space)
    user.sees("Reissued under a new key")
    tabs_to(user, "Remove this person")
    user.presses(Key.Key_Space)
    until(user.top.isActiveWindow)
    tabs_to(user, "Remove")
    user.presses(Key.Key_Return)
    user.sees("Removed Ada")
    assert station.people() == []


def test_every_screen_fits_the_smallest_display_and_names_its_controls(start, station):
    enroll(station, "Ada")
    user = start()

    def check():
        pause(30)
        assert not unnamed(user.window)
        assert user.window.size().expandedTo(user.window.minimumSizeHint()).toTuple() == (1024, 600)
        for area in user.window.findChildren(QScrollArea):
            assert not area.isVisible() or area.widget().width() <= area.viewport().width()

    user.sees("voice-lpcc")
    for place in [place for place in ROUTES if place != "lab"]:
        user.goes_to(place)
        check()
    for tab in ("Devices", "Models", "Kiosk"):
        user.clicks(tab)
        check()


def test_the_window_follows_the_systems_theme(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    for scheme, colours in ((Qt.ColorScheme.Dark, DARK), (Qt.ColorScheme.Light, LIGHT)):
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        assert user.window.grab().toImage().pixelColor(1020, 596).name() == colours.window
