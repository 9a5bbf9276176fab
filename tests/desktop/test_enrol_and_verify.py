import copy
import dataclasses

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit

from reguise.engines import catalogue
from reguise.engines.rule import Rule
from reguise.frontend import ENGINES, load_engine
from reguise.station.history.activity import Action
from reguise.station.members import people
from reguise_desktop.widgets.preview import Preview
from support import faces
from support.cameras import Webcam, connect
from support.faces import photos, scene
from support.heads import Visitor, head, texture
from support.speakers import answering
from support.stations import FACES, PIN, VOICES, enroll, verify
from support.windows import OPERATOR, pause, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


def agrees(user, name, *choices):
    screen = user.goes_to("enrol")
    user.types("Name", name)
    user.clicks(*choices, "This person agrees")
    return screen


def agrees_to_a_quick_voice(user, name, pin=PIN):
    """On the quickest engine, which is too weak for the kiosk alone, so the PIN is ticked to begin with."""
    screen = agrees(user, name, "Voice")
    picks_quick_engine(user)
    if pin:
        user.types_twice("PIN", pin)
    else:
        user.clicks("Protect with a PIN")
    return screen


def picks_quick_engine(user):
    if not user.window.front.options.engine.isVisible():
        user.clicks("More options")
    user.picks("Engine", ENGINES["voice-lpcc"].title)


@pytest.fixture
def new_version(monkeypatch):
    """Call to release a version 2 of the quickest engine, which computes as version 1 does."""

    def release():
        engine, load = copy.copy(load_engine("voice-lpcc")), catalogue._load
        engine.listing = second = dataclasses.replace(engine.listing, version=2)
        engine.version = 2
        monkeypatch.setattr(catalogue, "_load", lambda listing, at: engine if listing is second else load(listing, at))
        monkeypatch.setattr(catalogue, "LISTINGS", (*catalogue.LISTINGS, second))
        monkeypatch.setitem(ENGINES, second.name, second)
        monkeypatch.setitem(people._LISTINGS, (second.name, 2), second)

    return release


def test_nothing_is_captured_before_consent(start, station):
    user = start()
    screen = user.goes_to("enrol")
    user.types("Name", "Ada")
    user.sees("Consent comes first")
    assert not user.drops(screen.stage, FACES[0].enrolment)
    user.clicks("This person agrees", "Voice")
    assert not user.drops(screen.stage, VOICES[0].enrolment)
    assert station.people() == []


def test_a_face_is_enrolled_from_the_camera_and_tested_with_head_turns(start, station, neural, monkeypatch):
    monkeypatch.delenv("REGUISE_CAMERA")
    Visitor("s10").sit_at_camera(monkeypatch)
    user = start()
    screen = agrees(user, "Ada")
    user.clicks("Use the camera")
    user.sees("Ada is enrolled")
    assert not screen.stage.view.preview.showing
    user.clicks("Use the camera")
    until(lambda: getattr(screen.stage.view.preview.guidance, "turn", 0))
    user.sees("Accepted")
    user.clicks("Done")
    user.sees("Last accepted just now")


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
    preview = agrees(user, "Ada").stage.view.preview
    user.clicks("Use the camera")
    until(lambda: hint in preview.accessibleDescription(), user.words)
    user.presses(Qt.Key.Key_Escape)
    user.sees("Cancelled")
    assert station.people() == []


def test_a_voice_is_enrolled_and_verified_through_real_portaudio(start, station, room):
    user = start()
    voice = agrees(user, "Ada", "Voice").stage.view.voice
    user.types_twice("PIN", PIN)
    with answering("cori", room):
        user.clicks("Use the microphone")
        until(lambda: voice.digits.isVisible() and voice.digits.text().strip())
        user.sees("Ada is enrolled")
        user.clicks("Use the microphone")
        user.sees("Accepted")


def test_a_microphone_that_clips_is_warned_of(start, station, room):
    user = start()
    agrees_to_a_quick_voice(user, "Ada")
    with room.plays(np.sign(np.sin(np.arange(44_100 * 60) / 40)), 44_100):
        user.clicks("Use the microphone")
        user.sees("Too loud")


def test_dropped_recordings_are_enrolled_with_a_pin_which_verify_then_needs(start, station):
    user = start()
    screen = agrees_to_a_quick_voice(user, "Ada", "123")
    user.drops(screen.stage, VOICES[0].enrolment)
    user.sees("Check the PIN")
    user.types_twice("PIN", PIN)
    user.drops(screen.stage, VOICES[0].enrolment)
    user.sees("Ada is enrolled")
    screen = user.goes_to("verify")
    user.types("Name or number", "ADA")
    user.clicks("Voice")
    for pin, outcome in (("", "needs its PIN"), ("000000", "Rejected"), (PIN, "Accepted")):
        user.types("PIN", pin)
        user.drops(screen.stage, VOICES[0].probes[:1])
        user.sees(outcome)
    assert not any(entry.text() == PIN for entry in user.window.findChildren(QLineEdit))


def test_a_known_name_asks_before_it_replaces_and_again_before_it_drops_a_pin(start, station):
    enroll(station, "Ada", pin=PIN)
    user = start()
    screen = agrees_to_a_quick_voice(user, "ada", pin=None)
    user.sees("This adds to the record of Ada.")
    for answers, question in (([], "Replace the voice enrolment of Ada?"), (["Replace"], "Drop the PIN of Ada?")):
        user.drops(screen.stage, VOICES[1].enrolment)
        user.clicks(*answers)
        user.sees(question)
        user.clicks("Cancel")
        assert verify(station, "Ada", pin=PIN)
    user.drops(screen.stage, VOICES[1].enrolment)
    user.clicks("Replace", "Drop the PIN")
    user.sees("Ada is enrolled, but cannot use the kiosk yet")
    assert verify(station, "Ada", person=1)
    user.clicks("Add a PIN")
    user.types_twice("New PIN", PIN)
    user.drops(user.window.front.stage, VOICES[1].probes[:1])
    user.sees("The new PIN is set")
    user.clicks("Done")
    user.sees("Their voice with its PIN")


def test_two_people_of_one_name_are_told_apart_by_number(start, station):
    enroll(station, "Wei Chen")
    user = start()
    screen = agrees_to_a_quick_voice(user, "Wei Chen")
    user.types("Member number", "007")
    user.types("Last day", "31 Dec 2099")
    user.types("How they agreed", "On paper")
    user.drops(screen.stage, VOICES[1].enrolment)
    user.types("The earlier member's number", "006")
    user.clicks("Save and enrol")
    user.sees("Wei Chen is enrolled")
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
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(suggestions, key)
    user.types("PIN", PIN)
    user.drops(screen.stage, VOICES[1].probes[:1])
    user.sees("This is Wei Chen (007).")


def test_a_face_that_is_already_someone_elses_is_warned_of(start, station, neural):
    station.enroll("Ada", "face", photos("s10")[:2], number="1")
    user = start()
    user.drops(agrees(user, "Eve").stage, photos("s10")[2:4])
    user.sees("This face seems to be enrolled already, as Ada (1).")


def test_a_capture_that_turns_out_weak_leads_to_a_pin(start, station, neural, monkeypatch):
    monkeypatch.setattr(load_engine("face-neural"), "is_indistinct", lambda samples: True)
    user = start()
    user.drops(agrees(user, "Ada").stage, photos("s10")[:2])
    user.sees("Add a PIN?")
    user.types("PIN", PIN, enter=True)
    assert "differ" not in user.words()
    user.types("PIN, again", PIN)
    user.clicks("Add the PIN")
    user.sees("Now test it.")
    user.drops(user.window.front.stage, photos("s10")[2:3])
    user.sees("Accepted")
    user.clicks("Enrol someone else")
    user.drops(agrees(user, "Bo").stage, photos("s22")[:2])
    user.clicks("Go on without")
    user.sees("Bo is enrolled, but cannot use the kiosk yet")
    assert [person.face.pin for person in station.people()] == [True, False]


def test_someone_who_cannot_follow_the_prompts_is_enrolled_with_a_pin_instead(start, station, neural, film):
    film(scene("s10"))
    user = start()
    screen = agrees(user, "Ada", "More options", "Cannot follow the prompts")
    assert (screen.options.with_pin.isChecked(), screen.options.with_pin.isEnabled()) == (True, False)
    user.types_twice("PIN", PIN)
    user.clicks("Use the camera")
    user.sees("Ada is enrolled")
    user.clicks("Use the camera")
    user.sees("Accepted")
    user.clicks("Done")
    user.sees("with a PIN · no prompts")


def test_someone_who_declines_biometrics_gets_a_number_and_a_pin(start, station):
    user = start()
    agrees(user, "Ada", "PIN alone")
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


def test_an_accepted_attempt_on_an_old_version_offers_the_new_one(start, station, new_version):
    enroll(station, "Ada", pin=PIN)
    new_version()
    user = start()
    user.clicks("Verify: voice")
    user.types("PIN", PIN)
    user.drops(stage := user.window.front.stage, VOICES[0].probes[:1])
    user.clicks("Move to the newer, more accurate version")
    user.drops(stage, VOICES[1].enrolment)
    user.sees("does not match")
    assert station.person("Ada").voice.version == 1
    user.drops(stage, VOICES[0].enrolment)
    user.sees("Moved to the newer version")
    assert station.person("Ada").voice.version == 2
    assert verify(station, "Ada", pin=PIN)


def test_without_the_operator_nobody_moves_an_enrolment_by_a_file(start, station, new_version):
    enroll(station, "Ada")
    station.set_operator_passphrase(OPERATOR)
    new_version()
    user = start()
    user.types("Name or number", "Ada")
    user.clicks("Voice")
    user.drops(stage := user.window.front.stage, VOICES[0].probes[:1])
    user.clicks("Move to the newer, more accurate version")
    user.sees("One more capture")
    assert not user.drops(stage, VOICES[0].enrolment)


def test_a_member_changes_their_own_pin_but_cannot_add_a_first_one(start, station):
    station.enroll("Ada", "pin", pin=PIN, number="1")
    enroll(station, "Bo")
    station.set_operator_passphrase(OPERATOR)
    user = start()
    user.clicks("Change a PIN")
    user.types_twice("New PIN", "777777")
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
    assert station.verify("Ada", "pin", pin="777777")
    assert not any(entry.text() in (PIN, "777777") for entry in user.window.findChildren(QLineEdit))


def test_the_operator_helps_with_a_forgotten_pin(start, station):
    enroll(station, "Ada", pin=PIN)
    user = start()
    user.picks_from_menu("More for the voice", "Forgotten PIN")
    user.types_twice("New PIN", "777777")
    user.drops(user.window.front.stage, VOICES[0].enrolment)
    user.sees("The new PIN is set")
    assert (bool(verify(station, "Ada", pin=PIN)), bool(verify(station, "Ada", pin="777777"))) == (False, True)


def test_a_missing_camera_has_a_button_that_leads_to_the_devices(start, station):
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels")
    user = start()
    user.clicks("Verify: face", "Use the camera", "Choose a device")
    user.find(QComboBox, "Camera")


def test_a_second_look_is_added_from_the_people_screen(start, station, neural):
    station.enroll("Ada", "face", photos("s10")[:2])
    user = start()
    user.picks_from_menu("More for the face", "Add another look")
    user.clicks("This person agrees")
    user.drops(user.window.front.stage, photos("s10")[2:4])
    user.sees("The look was added")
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
    assert not stage.gauge.isVisible()
    user.clicks("People")
    user.types("Operator passphrase", OPERATOR, enter=True)
    user.clicks("Verify: voice")
    user.drops(stage, VOICES[1].probes[:1])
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
    station.config("purpose", "lab")
    preview = agrees(user, "Ada").stage.view.preview
    until(lambda: not user.window.front.options.with_pin.isChecked())
    user.clicks("Use the camera")
    until(lambda: preview.showing)
    user.goes_to("activity")
    assert until(lambda: not webcam.held)
    assert not preview.showing
