from unittest import mock

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLineEdit, QPushButton

from reguise.engines.rule import Rule
from reguise.frontend import ENGINES, load_engine
from reguise.station.history.activity import Action
from reguise_desktop.widgets.preview import Preview
from support import faces
from support.cameras import Webcam, connect
from support.faces import photos, scene
from support.heads import Visitor, head, texture
from support.speakers import answering
from support.stations import PIN, VOICES, enroll, verify
from support.windows import OPERATOR, pause, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


def test_nothing_is_captured_before_consent_which_is_asked_anew_for_a_voice(start, station):
    user = start()
    user.names("Ada")
    stage, onward = user.window.front.stage, user.window.front._forward
    for click, allowed in (("Face", False), ("This person agrees", True), ("Voice", False)):
        user.clicks(click)
        assert (onward.isVisible(), onward.isEnabled(), stage.isVisible()) == (True, allowed, False)
    assert not user.drops(stage, VOICES[0].enrolment)
    assert station.people() == []


def test_names_are_completed_from_the_roster_and_part_of_one_adds_nobody(start, station, tmp_path):
    (roster := tmp_path / "roster.csv").write_text("name,number\nLê Thị Hà,1\nLê Thị Hạ,2\nBo,3\n", "utf-8")
    station.import_people(roster, "Signed the form")
    station.enroll("Bo", "pin", pin=PIN)
    user = start()
    user.goes_to("enrol")
    user.finds_rows("On the roster", "Hà | 1 | Still to enrol", "Hạ | 2 | Still to enrol")
    user.types("Name", "b")
    user.finds_rows("On the roster", "Bo | 3 | PIN alone")
    user.types("Name", "thi ha")
    user.finds_rows("On the roster", "Hà", "Hạ")
    user.presses(Qt.Key.Key_Return, Qt.Key.Key_Down, Qt.Key.Key_Return)
    user.sees("Lê Thị Hạ (2)")
    user.agrees("PIN alone")
    user.types_twice("PIN", PIN)
    user.goes_on()
    user.sees("Lê Thị Hạ (2) is enrolled")
    user.clicks("Enrol someone else")
    user.finds_rows("On the roster", "Hà | 1")
    assert [person.consent.how for person in station.people()] == ["Signed the form"] * 3


def test_a_face_is_enrolled_from_the_camera_and_its_test_is_no_visit(start, station, neural, monkeypatch):
    monkeypatch.delenv("REGUISE_CAMERA")
    Visitor("s10").sit_at_camera(monkeypatch)
    user = start()
    stage = user.prepares("Ada")
    user.sees("they are asked to turn their head")
    user.clicks("Use the camera")
    until(lambda: stage.view.preview.isVisible() and getattr(stage.view.preview.guidance, "turn", 0))
    user.sees("Ada is enrolled")
    assert not stage.view.preview.showing
    user.clicks("Use the camera")
    until(lambda: getattr(stage.view.preview.guidance, "turn", 0))
    user.sees("Accepted")
    user.clicks("Done")
    user.sees("Last accepted just now")
    assert station.report().total.visits == 0


def test_only_a_teaching_station_offers_a_choice_of_engines(start, station):
    user = start()
    user.names("Ada")
    user.agrees("Voice")
    user.sees("The kiosk will not admit them without one.")
    assert "Engine" not in user.words()
    station.config("purpose", "lab")
    user.goes_to("people")
    user.names("Ada")
    user.agrees("Voice")
    user.picks("Engine", ENGINES["voice-lpcc"].title)
    user.drops(user.sets_pin(None), VOICES[0].enrolment)
    user.sees("Ada is enrolled")
    assert station.person("Ada").voice.engine == "voice-lpcc"


def test_a_second_way_in_takes_a_pin_if_the_first_has_one_and_people_lists_both(start, station, neural):
    enroll(station, "Ada", pin=PIN)
    user = start()
    user.clicks("Enrol: face")
    user.agrees()
    user.sees("They use a PIN with their voice.")
    assert user.find(QCheckBox, "Protect with a PIN").isChecked()
    user.drops(user.sets_pin(None), photos("s10")[:2])
    user.clicks("Done")
    user.sees("Their face with no PIN\nor their voice with its PIN")


def test_the_preview_is_a_mirror(qtbot):
    qtbot.addWidget(preview := Preview(guide=False))
    preview.resize(320, 240)
    preview.start()
    frame = np.zeros((480, 640, 3), np.uint8)
    frame[:, :320, 2] = 255
    preview.show_frame(frame)
    until(lambda: preview.showing)
    shown = preview.grab().toImage()
    assert [shown.pixelColor(x, 120).name() for x in (40, 280)] == ["#000000", "#ff0000"]


@pytest.mark.parametrize(
    ("hint", "frame"),
    [
        ("closer", lambda: scene("s10", zoom=0.9)),
        ("too dark", lambda: scene("s10") // 5),
        (
            "light behind",
            lambda: head(texture("s10") // 5, behind=faces.room(255)),
        ),
        ("ne person", lambda: scene("s22", zoom=2, at=(0.7, 0.5), behind=scene("s10", zoom=2, at=(0.3, 0.5)))),
    ],
)
def test_hints_show_as_they_apply_and_escape_cancels(start, station, neural, film, hint, frame):
    film(frame())
    user = start()
    preview = user.prepares("Ada").view.preview
    user.clicks("Use the camera")
    until(lambda: hint in preview.accessibleDescription(), user.words)
    user.presses(Qt.Key.Key_Escape)
    user.sees("Cancelled")
    assert station.people() == []


@pytest.mark.sweep
def test_a_voice_is_enrolled_and_verified_through_real_portaudio(start, station, room):
    user = start()
    voice = user.prepares("Ada", "Voice", pin=PIN).view.voice
    with answering("cori", room):
        user.clicks("Use the microphone")
        until(lambda: voice.digits.isVisible() and voice.digits.text().strip())
        user.sees("Ada is enrolled")
        user.clicks("Use the microphone")
        user.sees("Accepted")


def test_a_microphone_that_clips_is_warned_of(start, station, room):
    user = start()
    user.prepares("Ada", "Voice", pin=PIN)
    with room.plays(np.sign(np.sin(np.arange(44_100 * 60) / 40)), 44_100):
        user.clicks("Use the microphone")
        user.sees("Too loud")


def test_dropped_recordings_are_enrolled_with_a_pin_which_verify_then_needs(start, station):
    user = start()
    user.prepares("Ada", "Voice", pin="123")
    user.sees("at least")
    user.drops(user.sets_pin(PIN), VOICES[0].enrolment)
    user.sees("Ada is enrolled")
    screen = user.goes_to("verify")
    user.types("Name or number", "ADA")
    user.clicks("Voice")
    for pin, outcome in (("", "needs its PIN"), ("000000", "Rejected"), (PIN, "Accepted")):
        user.types("PIN", pin)
        user.drops(screen.stage, VOICES[0].probes[:1])
        user.sees(outcome)
    assert not any(entry.text() == PIN for entry in user.window.findChildren(QLineEdit))


def test_a_known_name_says_that_it_replaces_and_what_dropping_the_pin_means(start, station):
    enroll(station, "Ada", pin=PIN)
    user = start()
    user.names("ada")
    user.clicks("Voice")
    user.sees("Their voice is enrolled already")
    user.clicks("This person agrees", "Replace it")
    user.sees("this way in would need none")
    user.drops(user.sets_pin(None), VOICES[1].enrolment)
    user.sees("Ada is enrolled again, but cannot use the kiosk yet")
    assert verify(station, "Ada", person=1)
    user.clicks("Add a PIN")
    user.agrees()
    user.drops(user.sets_pin(PIN), VOICES[1].enrolment)
    user.sees("Now test it.")
    user.clicks("Done")
    user.sees("Their voice with its PIN")


def test_two_people_of_one_name_are_told_apart_by_number(start, station):
    enroll(station, "Wei Chen")
    user = start()
    user.goes_to("enrol")
    for name, text in (("Name", "Wei Chen"), ("Member number", "007"), ("Last day", "31 Dec 2099")):
        user.types(name, text)
    user.types("The earlier member's number", "006")
    user.clicks("Add as a new member")
    user.types("How they agreed", "On paper")
    user.agrees("Voice")
    user.drops(user.sets_pin(PIN), VOICES[1].enrolment)
    user.sees("Wei Chen (007) is enrolled")
    new = station.person("007")
    assert (str(new.until), new.consent.how) == ("2099-12-31", "On paper")
    assert verify(station, "006")
    screen = user.goes_to("verify")
    user.types("Name or number", "Wei Chen", enter=True)
    user.clicks("Voice")
    user.drops(screen.stage, VOICES[1].probes[:1])
    user.sees("Use a number: 006, 007")
    user.window.activateWindow()
    until(user.window.isActiveWindow)
    user.types("Name or number", "wei 007")
    suggestions = until(QApplication.activePopupWidget)
    until(lambda: suggestions.model().rowCount() == 1)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(suggestions, key)
    user.types("PIN", PIN)
    user.drops(screen.stage, VOICES[1].probes[:1])
    user.sees("This is Wei Chen (007).")


def test_a_face_that_is_already_someone_elses_is_warned_of(start, station, neural):
    station.enroll("Ada", "face", photos("s10")[:2], number="1")
    user = start()
    user.drops(user.prepares("Eve"), photos("s10")[2:4])
    user.sees("This face seems to be enrolled already, as Ada (1).")


def test_a_capture_that_turns_out_weak_leads_to_a_pin(start, station, neural, monkeypatch):
    monkeypatch.setattr(load_engine("face-neural"), "is_indistinct", lambda samples: True)
    user = start()
    user.drops(user.prepares("Ada"), photos("s10")[:2])
    user.sees("Add a PIN?")
    user.types("PIN", PIN, enter=True)
    assert "differ" not in user.words()
    user.types("PIN, again", PIN)
    user.clicks("Add the PIN")
    user.sees("Now test it.")
    user.drops(user.window.front.stage, photos("s10")[2:3])
    user.sees("Accepted")
    user.clicks("Enrol someone else")
    user.drops(user.prepares("Bo"), photos("s22")[:2])
    user.clicks("Go on without")
    user.sees("Bo is enrolled, but cannot use the kiosk yet")
    assert [person.face.pin for person in station.people()] == [True, False]


def test_someone_who_cannot_follow_the_prompts_is_enrolled_with_a_pin_instead(start, station, neural, film):
    film(scene("s10"))
    user = start()
    user.names("Ada")
    user.agrees()
    with_pin = user.find(QCheckBox, "Protect with a PIN")
    user.clicks("Cannot follow the prompts")
    assert (with_pin.isChecked(), with_pin.isEnabled()) == (True, False)
    user.types_twice("PIN", PIN)
    user.clicks("Continue", "Use the camera")
    user.sees("Ada is enrolled")
    user.clicks("Use the camera")
    user.sees("Accepted")
    user.clicks("Done")
    user.sees("With a PIN · no prompts")


def test_someone_who_declines_biometrics_gets_a_number_and_a_pin(start, station):
    user = start()
    user.names("Ada")
    user.agrees("PIN alone")
    user.types_twice("PIN", PIN)
    user.clicks("Continue")
    user.sees("needs a member number too")
    user.types("Member number", "0042")
    user.clicks("Continue")
    user.sees("They get in with the number 0042.")
    user.clicks("Done", "Verify: PIN")
    for pin, outcome in (("000000", "Rejected"), (PIN, "Accepted")):
        user.types("PIN", pin)
        user.clicks("Continue")
        user.sees(outcome)


def test_the_operator_moves_an_enrolment_to_a_newer_version(start, station):
    with mock.patch("reguise.station.enrolments.enrolling.load_engine", lambda name: load_engine(name, 1)):
        enroll(station, "Ada", engine="voice-builtin", pin=PIN)
    user = start()
    user.clicks("Move to it: voice")
    user.agrees()
    user.types("PIN", PIN, enter=True)
    user.drops(stage := user.window.front.stage, VOICES[1].enrolment)
    user.sees("does not match")
    user.drops(stage, VOICES[0].enrolment)
    user.sees("Ada is on the newer version")
    assert station.person("Ada").voice.version == 2


def test_any_refusal_offers_their_other_ways_in(start, station, tmp_path):
    enroll(station, "Ada", pin=PIN, number="1")
    station.enroll("Ada", "pin", pin=PIN)
    (tmp_path / "empty.wav").touch()
    user = start()
    user.clicks("Verify: voice")
    for files in (VOICES[1].probes[:1], [tmp_path / "empty.wav"]):
        user.clicks("Voice")
        user.types("PIN", PIN)
        user.drops(user.window.front.stage, files)
        user.clicks("Use their PIN instead")
    user.types("PIN", PIN)
    user.clicks("Continue")
    user.sees("This is Ada (1).")


def test_a_member_changes_their_own_pin_but_cannot_add_a_first_one(start, station):
    station.enroll("Ada", "pin", pin=PIN, number="1")
    enroll(station, "Bo")
    station.set_operator_passphrase(OPERATOR)
    user = start()
    user.clicks("Change a PIN")
    user.types_twice("New PIN", "738204")
    user.types("Name or number", "Bo")
    user.clicks("Voice")
    assert not user.drops(user.window.front.stage, VOICES[0].probes[:1])
    user.clicks("Use the microphone")
    user.sees("The current PIN comes first")
    user.types("Name or number", "1")
    user.clicks("PIN alone")
    for pin, outcome in (("000000", "does not match"), (PIN, "The new PIN is set")):
        user.types("Current PIN", pin)
        user.clicks("Continue")
        user.sees(outcome)
    assert station.verify("Ada", "pin", pin="738204")
    assert not any(entry.text() in (PIN, "738204") for entry in user.window.findChildren(QLineEdit))


def test_the_operator_helps_with_a_forgotten_pin(start, station):
    enroll(station, "Ada", pin=PIN)
    user = start()
    user.picks_from_menu("More for the voice", "Forgotten PIN")
    user.types_twice("New PIN", "738204")
    user.drops(user.window.front.stage, VOICES[0].enrolment)
    user.sees("The new PIN is set")
    assert (bool(verify(station, "Ada", pin=PIN)), bool(verify(station, "Ada", pin="738204"))) == (False, True)


def test_a_missing_camera_has_a_button_that_leads_to_the_devices(start, station):
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels")
    user = start()
    user.clicks("Verify: face", "Use the camera", "Choose a device")
    user.find(QComboBox, "Camera")


def test_a_second_look_is_added_from_the_people_screen(start, station, neural):
    station.enroll("Ada", "face", photos("s10")[:2])
    user = start()
    user.picks_from_menu("More for the face", "Add another look")
    user.agrees()
    user.drops(user.window.front.stage, photos("s10")[2:4])
    user.sees("The look was added for Ada")
    assert station.person("Ada").face.looks == 2


def test_only_the_operator_sees_the_score(start, station):
    enroll(station, "Ada")
    station.set_operator_passphrase(OPERATOR)
    user = start()
    user.types("Name or number", "Ada")
    user.clicks("Voice")
    stage = user.window.front.stage
    user.drops(stage, VOICES[0].probes[:1])
    user.sees("Accepted")
    assert not any(button.isVisible() and button.text() == "Details" for button in stage.findChildren(QPushButton))
    user.clicks("People")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.clicks("Verify: voice")
    user.drops(stage, VOICES[1].probes[:1])
    user.sees("Rejected")
    assert not stage.gauge.isVisible()
    user.clicks("Details")
    user.sees("1 false match in 10,000")
    assert (stage.notice.icon.name, stage.notice.title.text()) == ("bad", "Rejected")
    assert stage.gauge.isVisible()
    user.clicks("Why this threshold?")
    user.sees(Rule.shipped(ENGINES["voice-lpcc"]).basis)
    user.clicks("Close", "Lock")
    assert not stage.gauge.isVisible()


def test_an_unknown_name_and_an_unreadable_file_are_explained(start, station, tmp_path):
    enroll(station, "Ada")
    (tmp_path / "empty.wav").touch()
    user = start()
    screen = user.goes_to("verify")
    user.clicks("Voice")
    for name, words in (("", "A name comes first"), ("Eve", "Nobody named Eve"), ("Ada", "empty.wav is empty")):
        user.types("Name or number", name)
        user.drops(screen.stage, [tmp_path / "empty.wav"])
        user.sees(words)
    assert station.person("Ada").voice.failures == 0


def test_the_window_stays_alive_while_a_camera_is_slow_to_open(start, station, monkeypatch):
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels", pin=PIN, prompts=False)
    webcam = connect(monkeypatch, Webcam(lambda: scene("s10")))
    webcam.opens.clear()
    user = start()
    user.clicks("Verify: face")
    user.types("PIN", PIN)
    user.clicks("Use the camera")
    pause(200)
    user.clicks("Cancel")
    user.sees("Nothing was changed")
    webcam.mend()
    user.clicks("Use the camera")
    user.sees("Accepted")
    assert [event.outcome for event in station.log(action=Action.VERIFY)] == ["accepted"]


def test_leaving_the_screen_releases_the_camera(start, station, monkeypatch):
    webcam = connect(monkeypatch, Webcam(faces.room))
    user = start()
    preview = user.prepares("Ada").view.preview
    user.clicks("Use the camera")
    until(lambda: preview.showing)
    user.goes_to("activity")
    assert until(lambda: not webcam.held)
    assert not preview.showing
