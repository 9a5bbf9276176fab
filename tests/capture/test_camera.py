import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from reguise import Outcome
from reguise.capture import camera
from reguise.capture.camera import Camera, camera_names
from reguise.engines.base import Purpose
from reguise.engines.live import Live
from reguise.errors import Cancelled, DeviceError, NotAcquired
from reguise.face.live import collector
from support.cameras import Webcam, connect
from support.faces import face_video, room, scene, write_video
from support.stations import PIN

pytestmark = pytest.mark.usefixtures("quick_argon2")


def flat(level):
    return np.full((48, 64, 3), level, np.uint8)


def first_frames(name="", number=1):
    with Camera(name) as opened:
        return list(itertools.islice(opened.frames(threading.Event()), number))


def verify(station, *live):
    """A still picture answers no prompts, so a PIN stands in for them."""
    return station.verify("Ada", "face", *live, pin=PIN)


@pytest.fixture
def ada(station):
    station.enroll("Ada", "face", scene("s10"), engine="face-pixels", pin=PIN, prompts=False)
    return station


@pytest.fixture
def webcam(monkeypatch):
    frame = scene("s10")
    yield (made := connect(monkeypatch, Webcam(lambda: frame)))
    made.mend()


@pytest.fixture
def impatient(monkeypatch):
    plan = replace(collector.PLANS[Purpose.VERIFY], patience=1.0)
    monkeypatch.setitem(collector.PLANS, Purpose.VERIFY, plan)


def test_a_video_file_plays_as_the_camera_over_and_over(tmp_path, monkeypatch):
    video = write_video(tmp_path / "카메라 é.avi", [room(100), room(160)])
    monkeypatch.setenv("REGUISE_CAMERA", str(video))
    assert {round(frame.mean(), -1) for frame in first_frames("ignored", 8)} == {100, 160}


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "notes.avi").write_text("no video")
    with pytest.raises(DeviceError, match=r"notes\.avi is not a video"):
        first_frames(str(tmp_path / "notes.avi"))


def test_a_person_is_verified_from_a_video(ada, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_CAMERA", str(face_video(tmp_path / "camera.avi", "s10", [0])))
    assert verify(ada)


def test_with_no_camera_the_message_offers_a_photo(monkeypatch):
    connect(monkeypatch)
    with pytest.raises(DeviceError, match=r"No camera was found.*use a photo"):
        first_frames()


def test_the_chosen_camera_is_used_whatever_its_number(monkeypatch):
    door, desk = Webcam(lambda: flat(50), "Door"), Webcam(lambda: flat(200), "Desk")
    for order in ((door, desk), (desk, door)):
        connect(monkeypatch, *order)
        assert first_frames("Desk")[0].max() == 200
    desk.plugged_in = False
    with pytest.raises(DeviceError, match="'Desk' is not connected"):
        first_frames("Desk")


def test_two_cameras_of_one_name_are_told_apart_by_their_ports(monkeypatch):
    colour, infrared = Webcam(lambda: flat(200), port="usb-1"), Webcam(lambda: flat(50), port="usb-2")
    connect(monkeypatch, colour, infrared)
    names = camera_names()
    connect(monkeypatch, infrared, colour)
    assert [first_frames(name)[0].max() for name in names] == [200, 50]


def test_frames_that_the_driver_queued_are_never_shown_or_verified(ada, webcam):
    stranger, shown = scene("s22"), []
    webcam.queued, webcam.picture = [scene("s10")] * 4, lambda: stranger
    assert verify(ada, Live(shown.append)).outcome is Outcome.REJECTED
    assert all(np.array_equal(frame, stranger) for frame in shown)


def test_a_camera_that_was_opened_early_gives_no_frame_from_before_the_attempt(monkeypatch):
    webcam, captured = connect(monkeypatch, Webcam(lambda: flat(100))), threading.Event()

    def someone_else_steps_up(_frame):
        webcam.picture = lambda: flat(200)
        captured.set()

    with Camera("", someone_else_steps_up) as opened:
        assert captured.wait(30)
        assert next(opened.frames(threading.Event())).max() == 200


def test_an_infrared_cameras_unlit_frames_are_skipped(ada, webcam):
    lit, shown = scene("s10", behind=np.zeros_like(room())), []
    ada.enroll("Ada", "face", lit, engine="face-pixels", pin=PIN, prompts=False, replace=True)
    webcam.picture = itertools.cycle([lit, lit // 12]).__next__
    assert verify(ada, Live(shown.append))
    assert all(np.array_equal(frame, lit) for frame in shown)


def test_a_covered_camera_says_so(ada, webcam, impatient):
    webcam.picture = lambda: np.zeros_like(room())
    assert "Uncover the camera" in verify(ada).reason


def test_a_busy_camera_is_named_and_no_failure_is_counted(ada, webcam):
    webcam.busy = True
    attempt = verify(ada)
    assert attempt.outcome is Outcome.NOT_ACQUIRED
    assert "busy or not allowed" in attempt.reason
    assert ada.person("Ada").face.failures == 0


def test_the_attempts_clock_starts_at_the_first_frame(ada, webcam, impatient):
    webcam.opens.clear()
    threading.Timer(1.5, webcam.opens.set).start()
    assert verify(ada)


@pytest.mark.parametrize(("stuck", "limit"), [("opens", "OPEN_SECONDS"), ("sends", "STALL_SECONDS")])
def test_a_camera_that_hangs_meets_a_deadline(webcam, monkeypatch, stuck, limit):
    monkeypatch.setattr(camera, limit, 0.3)
    if stuck == "opens":
        webcam.opens.clear()
    with Camera("", lambda _: webcam.sends.clear()) as opened:
        with pytest.raises(DeviceError, match="sends no pictures"):
            list(opened.frames(threading.Event()))
        opened.close()
        webcam.mend()


def test_a_cancelled_attempt_releases_the_camera_and_is_not_counted(ada, webcam):
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        verify(ada, Live(on_guidance=lambda _: cancel.set(), cancel=cancel))
    assert not webcam.held
    assert ada.person("Ada").face.last_attempt_at is None


def test_an_attempt_that_breaks_releases_the_camera(ada, webcam):
    with pytest.raises(ZeroDivisionError):
        verify(ada, Live(on_guidance=lambda _: 1 / 0))
    assert not webcam.held


def test_an_unplugged_camera_is_released_and_found_again(ada, webcam):
    attempt = verify(ada, Live(lambda _: setattr(webcam, "plugged_in", False)))
    assert (attempt.outcome, webcam.held) == (Outcome.NOT_ACQUIRED, False)
    assert "Check its cable" in attempt.reason
    webcam.plugged_in = True
    assert verify(ada)


def test_a_few_empty_frames_are_passed_over_and_many_are_an_error(webcam):
    empty, grey = np.zeros((0, 0, 3), np.uint8), np.full((48, 64), 90, np.uint8)
    webcam.picture = itertools.cycle([empty, empty, grey]).__next__
    assert first_frames()[0].shape == (48, 64, 3)
    webcam.picture = lambda: empty
    with pytest.raises(DeviceError, match="The camera stopped"):
        first_frames()


def test_noise_is_never_enrolled_or_matched(ada, webcam, impatient, monkeypatch):
    monkeypatch.setitem(collector.PLANS, Purpose.ENROLL, collector.PLANS[Purpose.VERIFY])
    generator = np.random.default_rng(0)
    webcam.picture = lambda: generator.integers(0, 256, (120, 160, 3), np.uint8)
    assert verify(ada).outcome is Outcome.NOT_ACQUIRED
    with pytest.raises(NotAcquired):
        ada.enroll("Noise", "face", engine="face-pixels")
    assert ada.person("Noise") is None


@pytest.mark.parametrize(
    "name", ["Intel IPU6 ISYS Capture 0", "OBS Virtual Camera", "Dummy video device (0x0000)", "Integrated IR Camera"]
)
def test_the_default_camera_is_the_first_ordinary_one(monkeypatch, name):
    connect(monkeypatch, Webcam(lambda: flat(50), name), Webcam(lambda: flat(200)))
    assert (first_frames()[0].max(), first_frames(name)[0].max()) == (200, 50)


def test_no_other_camera_stands_in_for_a_busy_default(monkeypatch):
    connect(monkeypatch, Webcam(None, busy=True), Webcam(lambda: flat(200), "Desk"))
    with pytest.raises(DeviceError, match="busy"):
        first_frames()


def test_a_virtual_camera_is_never_the_default(monkeypatch):
    connect(monkeypatch, Webcam(lambda: flat(50), "OBS Virtual Camera"))
    with pytest.raises(DeviceError, match="'OBS Virtual Camera', is a virtual one"):
        first_frames()


def test_a_camera_that_needs_libcamera_is_named(monkeypatch):
    connect(monkeypatch, Webcam(None, "unicam-image", busy=True))
    with pytest.raises(DeviceError, match="'unicam-image' works only through libcamera"):
        first_frames()
