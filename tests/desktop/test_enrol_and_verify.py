import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from reguise.engines.catalogue import ENGINES
from reguise.engines.thresholds import Thresholds
from reguise.station.activity import Action
from reguise_desktop.widgets.preview import Preview
from support import faces
from support.cameras import Webcam, connect
from support.faces import photos, scene
from support.heads import Visitor, head, texture
from support.stations import FACES, PIN, VOICES, enroll, verify
from support.windows import OPERATOR, pause, until

pytestmark = pytest.mark.usefixtures("quick_argon2")


def agrees(user, name, *choices):
    screen = user.goes_to("enrol")
    user.types("Name", name)
    user.clicks(*choices, "This person agrees")
    return screen


def picks_engine(user, name):
    choice = user.find(QComboBox, "Engine")
    choice.setCurrentIndex(choice.findData(name))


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
    Visitor("s10", step=8).sit_at_camera(monkeypatch)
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
    picks_engine(user, "voice-lpcc")
    user.clicks("Use the microphone")
    user.sees("only silence")
    assert sorted(voice.digits.text().splitlines()[0].split()) == list("0123456789")
    with room.speaks(VOICES[0].enrolment):
        user.sees("seconds of speech")
        assert max(voice.meter.levels)[0] > 0.3
        user.sees("Ada is enrolled")
    with room.speaks(VOICES[0].probes):
        user.clicks("Use the microphone")
        user.sees("Accepted")


def test_a_microphone_that_clips_is_warned_of(start, station, room):
    user = start()
    agrees(user, "Ada", "Voice")
    with room.plays(np.sign(np.sin(np.arange(44_100 * 60) / 40)), 44_100):
        user.clicks("Use the microphone")
        user.sees("Too loud")


def test_dropped_recordings_are_enrolled_with_a_pin_which_verify_then_needs(start, station):
    user = start()
    screen = agrees(user, "Ada", "Voice", "Protect with a PIN")
    picks_engine(user, "voice-lpcc")
    user.types_twice("PIN", "123")
    user.drops(screen.stage, VOICES[0].enrolment)
    user.sees("Check the PIN")
    user.types_twice("PIN", PIN)
    user.drops(screen.stage, VOICES[0].enrolment)
    user.sees("With voice-lpcc and a PIN")
    screen = user.goes_to("verify")
    user.types("Name", "ADA")
    user.clicks("Voice")
    for pin, outcome in (("", "needs its PIN"), ("000000", "Rejected"), (PIN, "Accepted")):
        user.types("PIN", pin)
        user.drops(screen.stage, VOICES[0].probes[:1])
        user.sees(outcome)
    assert not any(entry.text() == PIN for entry in user.window.findChildren(QLineEdit))


def test_enrolling_a_name_again_asks_before_it_replaces(start, station):
    enroll(station, "Ada")
    user = start()
    screen = agrees(user, "ada", "Voice")
    picks_engine(user, "voice-lpcc")
    user.drops(screen.stage, VOICES[1].enrolment)
    user.sees("Replace the voice enrolment of ada?")
    user.clicks("Cancel")
    assert verify(station, "Ada")
    user.drops(screen.stage, VOICES[1].enrolment)
    user.clicks("Replace")
    user.sees("Ada is enrolled")
    assert verify(station, "Ada", person=1)


def test_a_second_look_is_added_from_the_people_screen(start, station, neural):
    station.enroll("Ada", "face", photos("s10")[:2])
    user = start()
    user.picks_from_menu("More for the face", "Add a second look")
    user.clicks("This person agrees")
    user.drops(user.window.front.stage, photos("s10")[2:4])
    user.sees("The look was added")
    assert station.person("Ada").face.looks == 2


def test_only_the_operator_sees_the_score(start, station):
    enroll(station, "Ada")
    station.set_operator_passphrase(OPERATOR)
    user = start()
    user.types("Name", "Ada")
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
    user.sees(Thresholds.shipped(ENGINES["voice-lpcc"]).basis)
    user.clicks("Close", "Lock")
    assert not stage.gauge.isVisible()


def test_an_unknown_name_and_an_unreadable_file_are_explained(start, station, tmp_path):
    enroll(station, "Ada")
    (tmp_path / "empty.wav").touch()
    user = start()
    screen = user.goes_to("verify")
    user.clicks("Voice")
    for name, words in (("", "A name comes first"), ("Eve", "Nobody named Eve"), ("Ada", "empty.wav is empty")):
        user.types("Name", name)
        user.drops(screen.stage, [tmp_path / "empty.wav"])
        user.sees(words)
    assert station.person("Ada").voice.failures == 0


def test_the_window_stays_alive_while_a_camera_is_slow_to_open(start, station, monkeypatch):
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels")
    webcam = connect(monkeypatch, Webcam(lambda: scene("s10")))
    webcam.opens.clear()
    user = start()
    user.clicks("Verify: face", "Use the camera")
    pause(200)
    user.clicks("Cancel")
    user.sees("Nothing was changed or counted")
    webcam.mend()
    user.clicks("Use the camera")
    user.sees("Accepted")
    assert [event.outcome for event in station.log(action=Action.VERIFY)] == ["accepted"]


def test_leaving_the_screen_releases_the_camera(start, station, monkeypatch):
    webcam = connect(monkeypatch, Webcam(faces.room))
    user = start()
    preview = agrees(user, "Ada").stage.view.preview
    user.clicks("Use the camera")
    until(lambda: preview.showing)
    user.goes_to("activity")
    assert until(lambda: not webcam.held)
    assert not preview.showing
