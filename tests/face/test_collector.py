import cv2
import numpy as np
import pytest

from reguise.engines.base import CaptureOptions, Purpose
from reguise.engines.live import Live, collect
from reguise.errors import NotAcquired
from reguise.face import quality
from reguise.settings import Settings
from support.faces import face_video, room, scene
from support.heads import attend


@pytest.fixture
def builtin(engine_named):
    return engine_named("face-builtin")


def two_people():
    return scene("s10", zoom=2.2, at=(0.27, 0.5), behind=scene("s12", zoom=2.2, at=(0.73, 0.5)))


def test_a_still_picture_still_finishes_an_enrolment(strong):
    collector, frame = strong.collector(CaptureOptions(Purpose.ENROLL, challenge=False)), scene("s12")
    shown = attend(collector, lambda _: frame, rate=5)
    assert [guidance.progress for guidance in shown] == sorted(guidance.progress for guidance in shown)
    assert (shown[-1].progress, len(collector.samples())) == (1, 6)


def test_an_enrolment_is_spread_over_time_and_prefers_new_views(builtin):
    still = attend(builtin.collector(CaptureOptions(Purpose.ENROLL, challenge=False)), lambda _: scene("s12"), rate=8)
    moving = attend(
        builtin.collector(CaptureOptions(Purpose.ENROLL, challenge=False)), lambda n: scene("s12", n // 2 % 8), rate=8
    )
    assert 8 < len(moving) < len(still)


def test_the_box_is_around_the_face(strong):
    left, top, width, height = (
        strong.collector(CaptureOptions(Purpose.ENROLL, challenge=False)).feed(scene("s12", at=(0.3, 0.5)), 0).box
    )
    assert (left + width / 2, top + height / 2) == pytest.approx((0.3, 0.55), abs=0.06)
    assert 0.2 < width < 0.4


@pytest.mark.parametrize(
    ("frame", "hint"),
    [
        (room, quality.NO_FACE),
        (two_people, quality.TWO_FACES),
        (lambda: scene("s12", zoom=0.95), quality.TOO_SMALL),
        (lambda: scene("s12") // 4, quality.TOO_DARK),
        (lambda: np.where(scene("s12", behind=room(0)) > 0, scene("s12") // 4, 250), quality.BACKLIT),
        (lambda: cv2.GaussianBlur(scene("s12"), (0, 0), 7), quality.BLURRED),
        (lambda: cv2.multiply(scene("s12"), (1.75,) * 4), quality.TOO_BRIGHT),
    ],
)
def test_the_hint_names_what_to_mend(strong, frame, hint):
    guidance = strong.collector(CaptureOptions(Purpose.ENROLL, challenge=False)).feed(frame(), 0)
    assert (guidance.hint, guidance.progress) == (str(hint), 0)


def test_an_enrolment_settles_for_a_dim_room_after_asking_for_more_light(builtin):
    collector = builtin.collector(CaptureOptions(Purpose.ENROLL, challenge=False))
    shown = attend(collector, lambda _: scene("s12") // 4, rate=3)
    assert (shown[0].hint, shown[-1].progress) == (str(quality.TOO_DARK), 1)


@pytest.mark.parametrize("purpose", Purpose)
@pytest.mark.parametrize(
    ("frame", "cause"), [(room, "No face"), (two_people, "more than one"), (lambda: room(0), "Uncover")]
)
def test_a_capture_that_runs_out_of_time_gives_the_cause(strong, purpose, frame, cause):
    collector = strong.collector(CaptureOptions(purpose, challenge=False))
    attend(collector, lambda _: frame(), rate=0.3)
    with pytest.raises(NotAcquired, match=cause):
        collector.samples()


def test_a_glimpse_is_not_enough(strong):
    collector = strong.collector(CaptureOptions(Purpose.VERIFY, challenge=False))
    attend(collector, lambda n: room() if n else scene("s12"), rate=0.5)
    with pytest.raises(NotAcquired, match="long enough"):
        collector.samples()


def test_a_change_of_person_during_an_enrolment_is_refused(strong):
    collector = strong.collector(CaptureOptions(Purpose.ENROLL, challenge=False))
    attend(collector, lambda n: scene("s12" if n < 3 else "s22", n % 8), rate=2)
    with pytest.raises(NotAcquired, match="more than one person"):
        strong.features(collector.samples(), Purpose.ENROLL)


def test_a_video_serves_as_the_camera(builtin, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_CAMERA", str(face_video(tmp_path / "visit.avi", "s12")))
    seen = builtin.features(
        collect(builtin, CaptureOptions(Purpose.VERIFY, challenge=False), Live(), Settings()), Purpose.VERIFY
    )
    assert np.vdot(seen, builtin.sample(scene("s12"), Purpose.ENROLL).features) > builtin.rule.strict
