import re
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QListWidget, QPushButton, QScrollArea, QSpinBox

from reguise.frontend import ENGINES, SETTINGS, Modality, Station
from reguise.models.catalogue import YUNET, Model
from reguise_desktop import application
from reguise_desktop.context import ScreenRequest
from reguise_desktop.jobs import Job
from reguise_desktop.settings.rows import SettingRow
from reguise_desktop.shell.routes import ROUTES
from reguise_desktop.shell.window import SMALLEST, SMALLEST_UPRIGHT
from reguise_desktop.theme import DARK, LIGHT
from support.cameras import Webcam, connect
from support.faces import room, scene
from support.heads import Visitor
from support.stations import PIN, damage, enroll, flipped
from support.windows import OPERATOR, settle, unnamed, until

pytestmark = pytest.mark.usefixtures("quick_argon2")

Key = Qt.Key


def test_settings_are_saved_as_they_change_and_a_bad_one_is_refused(start, station):
    user = start()
    user.goes_to("settings")
    days = user.find(QSpinBox, "Keep activity for")
    until(lambda: days.value() == 90)
    days.selectAll()
    QTest.keyClicks(days, "30\r")
    user.picks("This station is for", "Teaching and study")
    until(lambda: not user.window.sidebar.buttons["kiosk"].isVisible())
    user.types("Tell another system", "tell 'half", enter=True)
    user.sees("Not saved")
    user.types("Tell another system", "tell --to 'a b'", enter=True)
    user.clicks("Learn from each visit", "Kiosk", "Require a PIN")
    length = user.find(QSpinBox, "Length of a visit")
    until(lambda: length.text() == "15 minutes")
    length.selectAll()
    QTest.keyClicks(length, "45\r")
    until(lambda: len(station.log(action="setting")) == 6)
    now = station.settings()
    assert (now.purpose, now.learn, now.kiosk_session_seconds) == ("lab", False, 2700)
    assert (now.activity_days, now.kiosk_require_pin, now.on_event) == (30, True, ("tell", "--to", "a b"))
    user.clicks("Station", "Reset…", "Reset")
    assert until(lambda: days.value() == 90)


def test_the_lab_is_listed_only_where_it_may_be_wanted(start, station):
    user = start()
    lab = user.find(QPushButton, "Lab")
    user.goes_to("settings")
    for purpose, listed in (("Checking people here", False), ("Teaching and study", True), ("A kiosk", False)):
        user.picks("This station is for", purpose)
        until(lambda: lab.isVisible() == listed)  # noqa: B023


def test_a_camera_is_chosen_by_name_and_tried(start, station, monkeypatch):
    desk = Webcam(room, "Desk")
    connect(monkeypatch, Webcam(room, "Door"), desk)
    user = start()
    user.goes_to("settings")
    user.clicks("Devices")
    choice = user.find(QComboBox, "Camera")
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
    for title in ("Kiosk", "People", "Enrol", "Who is in", "Activity", "Report", "Doctor", "Settings"):
        user.clicks(title)
        assert user.window.front is user.window.gate
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not the operator passphrase")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.sees("Keep activity for")
    user.clicks("People")
    user.picks_from_menu("More for this person", "Remove…")
    user.window.idle.timeout.emit()
    user.sees("For the operator")
    assert station.person("Ada")


def test_an_idle_window_does_not_leave_the_sample_station_open_to_anyone(start, station, monkeypatch):
    monkeypatch.setattr("reguise.frontend.sample_people", lambda _: [])
    user = start()
    user.clicks("Try with sample media")
    user.find(QPushButton, "Leave the sample station")
    station.set_operator_passphrase(OPERATOR)
    user.window.idle.timeout.emit()
    user.sees("For the operator")
    assert not user.window.context.sample


def test_settings_that_were_read_before_a_change_do_not_undo_it_on_the_screen(qtbot, station):
    qtbot.addWidget(row := SettingRow(station, "kiosk-require-pin"))
    before = station.settings()
    row.control.click()
    row.show_value(before)
    until(lambda: row.stored == "on")
    assert row.control.isChecked()


def test_the_doctor_offers_one_button_for_the_missing_models_and_no_command(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    user.goes_to("doctor")
    user.sees("Nothing is broken, but")
    buttons = [button.text() for button in user.window.findChildren(QPushButton) if button.isVisible()]
    assert buttons.count("Get the models") == 1
    assert "reguise " not in user.words()
    user.clicks("Get the models")
    user.sees("Real attempts turned away")


def test_a_station_that_was_moved_changes_no_key_until_the_operator_says_so(start, keyring, tmp_path, monkeypatch):
    Station.init().enroll("Ada", "pin", pin=PIN, number="1")
    shutil.copytree(tmp_path / "station", tmp_path / "moved")
    shutil.rmtree(tmp_path / "station")
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "moved"))
    user = start()
    user.clicks("Revoke & reissue", "Open Doctor", "It was moved…", "It is")
    user.sees(f"In {tmp_path / 'moved'}")
    user.clicks("People", "Revoke & reissue")
    user.sees("Reissued Ada")


def test_a_damaged_model_is_not_shown_as_installed_and_can_be_got_again(start, station, neural, tmp_path, monkeypatch):
    genuine = YUNET.path
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path))
    YUNET.path.write_bytes(flipped(genuine.read_bytes(), 60_000))
    (stick := tmp_path / "stick").mkdir()
    shutil.copy(genuine, stick)
    user = start()
    user.goes_to("settings")
    user.clicks("Models")
    user.sees("Damaged: YuNet")
    assert "installed" not in user.words()
    user.clicks("Import from a folder…")
    user.chooses_path(stick)
    user.sees("YuNet · MIT · installed")


def test_a_model_that_was_copied_in_by_hand_is_run_in_another_process(start, station, use_models, monkeypatch):
    use_models(YUNET)
    monkeypatch.setattr("reguise.station.upkeep.model_states._must_be_run", lambda _: True)
    monkeypatch.delattr(Model, "state")
    user = start()
    user.goes_to("settings")
    user.clicks("Models")
    user.sees("YuNet · MIT · installed")


def test_a_restore_names_whom_it_will_add_change_and_remove_before_it_does(
    start, station, neural, tmp_path, monkeypatch
):
    for number, name in enumerate(("Ada", "Bo", "Cy")):
        station.enroll(name, "pin", pin=PIN, number=str(number))
    station.backup(tmp_path / "first.backup", OPERATOR)
    other = Station.init(tmp_path / "other", passphrase=OPERATOR)
    other.restore(tmp_path / "first.backup", passphrase=OPERATOR)
    other.remove("Ada")
    other.config("activity-days", 7)
    other.edit("Bo", suspended=True)
    other.enroll("Di", "face", scene("s10"))
    other.backup(tmp_path / "second.backup", OPERATOR)
    station.remove("Cy")
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "none"))
    user = start()
    user.goes_to("settings")
    for answer in ("Cancel", "Restore"):
        assert [person.name for person in station.people()] == ["Ada", "Bo"]
        user.clicks("Backups", "Restore…")
        user.chooses_path(tmp_path / "second.backup")
        user.types("The backup's passphrase", OPERATOR, enter=True)
        user.finds_rows("What the restore would do", "Remove | Ada", "Change | Bo (1): Suspended", "Add | Di")
        user.sees("need models that are not installed")
        user.sees("These differ: Keep activity for.")
        assert "activity-days" not in user.words()
        user.clicks(answer)
    user.finds_rows("People who were withheld", "Cy (2)")
    user.find(QListWidget, "People who were withheld").item(0).setCheckState(Qt.CheckState.Checked)
    user.clicks("Bring back")
    user.sees("Restored: 1 added, 0 changed, 0 removed")
    user.goes_to("people")
    user.finds_rows("People", "Bo (1). Suspended", "Cy", "Di. Needs the models")
    assert station.settings().activity_days == 90


def test_a_restore_shows_clashes_first_and_takes_settings_only_when_asked(start, station, tmp_path):
    other = Station.init(tmp_path / "other", passphrase=OPERATOR)
    for each, name in ((station, "Ada"), (other, "Bo")):
        each.enroll(name, "pin", pin=PIN, number="1")
    other.config("activity-days", 7)
    other.backup(tmp_path / "other.backup", OPERATOR)
    user = start()
    user.goes_to("settings")
    user.clicks("Backups", "Restore…")
    user.chooses_path(tmp_path / "other.backup")
    user.types("The backup's passphrase", OPERATOR, enter=True)
    user.sees("1 clash")
    assert user.reads("What the restore would do")[0].startswith("Clash | ")
    user.clicks("Take the backup's settings too", "Restore")
    user.sees("Restored:")
    assert (station.settings().activity_days, station.person("1").name) == (7, "Ada")


def test_damaged_settings_leave_people_listed_and_are_reset_only_on_request(start, station):
    station.enroll("Ada", "pin", pin=PIN, number="1")
    station.config("kiosk-require-pin", True)
    damage(station.folder, "settings")
    user = start()
    user.finds_rows("People", "Ada")
    user.clicks("Open Settings")
    user.sees("Restore a backup, or reset the settings.")
    user.clicks("Reset…")
    user.sees("requires a PIN")
    user.sees("Daily backups stop, and activity older than 90 days is deleted.")
    user.clicks("Reset")
    until(lambda: not user.window.front.banner.text)
    assert not station.settings().kiosk_require_pin


def test_a_screen_that_is_left_while_it_is_being_built_opens_on_coming_back(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    user.window._import.succeeded.connect(lambda _: user.window.route == "settings" and user.window.go("people"))
    user.clicks("Settings")
    until(lambda: user.window.route == "people")
    user.clicks("Settings")
    user.sees("Keep activity for")


def test_a_bug_is_told_in_the_window(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    application._report_bug(KeyError, KeyError("oops"), None)
    user.sees("Something unexpected went wrong")


def tabs_to(user, name):
    for _ in range(40):
        focus = until(QApplication.focusWidget)
        if name in (focus.accessibleName(), getattr(focus, "text", str)()):
            return
        user.presses(Key.Key_Tab)
    pytest.fail(f"Tab never reaches {name}")


def test_the_keyboard_alone_enrols_reissues_and_removes(start, station, neural, monkeypatch):
    monkeypatch.delenv("REGUISE_CAMERA")
    Visitor("s10").sit_at_camera(monkeypatch)
    user = start()
    user.sees("Nobody is enrolled yet")
    user.presses(Key.Key_Return)
    user.find(QPushButton, "Continue")
    user.presses("Ada", Key.Key_Return, Key.Key_Space, Key.Key_Return, Key.Key_Return, Key.Key_Return)
    user.sees("Ada is enrolled")
    QTest.keyClick(user.window, Key.Key_2, Qt.KeyboardModifier.ControlModifier)
    user.sees("No attempt yet")
    tabs_to(user, "Revoke & reissue")
    user.presses(Key.Key_Space)
    user.sees("Reissued Ada under a new key")
    tabs_to(user, "More for this person")
    user.presses(Key.Key_Space)
    menu = until(QApplication.activePopupWidget)
    for key in (Key.Key_Up, Key.Key_Return):
        QTest.keyClick(menu, key)
    user.sees("Remove Ada?")
    until(user.top.isActiveWindow)
    tabs_to(user, "Remove")
    user.presses(Key.Key_Return)
    user.sees("Removed Ada")
    assert station.people() == []


@pytest.mark.parametrize("size", [SMALLEST, SMALLEST_UPRIGHT])
def test_every_screen_fits_the_smallest_window_names_its_controls_and_shows_no_id(start, station, size):
    enroll(station, "Ada", pin=PIN, until="2001-01-01")
    station.config("kiosk-require-pin", True)
    user = start()
    user.window.resize(size)

    def check():
        until(lambda: not any(job.running for job in user.window.findChildren(Job)))
        settle()
        assert not unnamed(user.window)
        assert user.window.minimumSizeHint().expandedTo(size) == size, user.words()
        assert not re.search("|".join([*ENGINES, *(key for key in SETTINGS if "-" in key), "REGUISE_"]), user.words())
        for area in user.window.findChildren(QScrollArea):
            assert not area.isVisible() or area.widget().width() <= area.viewport().width(), user.words()

    user.sees("No attempt yet")
    for route in (route for route in ROUTES if route != "lab"):
        user.window.context.go(route, ScreenRequest(station.person("Ada"), Modality.VOICE))
        until(lambda: user.window.front.accessibleName() == ROUTES[user.window.route].title)
        check()
    user.goes_to("settings")
    for tab, words in {"Devices": "Camera", "Models": "YuNet", "Kiosk": "Greeting", "Backups": "One backup"}.items():
        user.clicks(tab)
        user.sees(words)
        check()


def test_the_window_follows_the_systems_theme(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    for scheme, colours in ((Qt.ColorScheme.Dark, DARK), (Qt.ColorScheme.Light, LIGHT)):
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        assert user.window.grab().toImage().pixelColor(1020, 596).name() == colours.window
