"""Whole live attempts, on pictures."""

import functools
import itertools
import random

import cv2
import numpy as np
import pytest

from reguise.engines.base import CaptureOptions, Purpose
from reguise.engines.live import collect
from reguise.errors import NotAcquired, Spoof
from reguise.face.engines.base import FaceEngine
from reguise.face.live.antispoof import is_monochrome
from reguise.face.live.head_pose import HeadTracker
from reguise.face.live.liveness import PROMPTS, SLOWLY, SURELY_FAKE, LivenessCollector
from reguise.face.live.movements import Move
from reguise.face.live.parallax import DepthCheck
from reguise.settings import Settings
from support.faces import PEOPLE, room
from support.filmed import HABITS, FilmedVisitor, films
from support.heads import Neck, Visitor, attend
from support.liveness_trials import Sitting, dimmed, held_photo, trial, video_frames
from support.surfaces import BENDS, head, printed, texture

NO_WAITS = 2
"""A seed that draws four movements, the first of them a turn."""
EXCUSED = CaptureOptions(Purpose.VERIFY, challenge=False)
ENROLMENT = CaptureOptions(Purpose.ENROLL)


@pytest.fixture
def builtin(engine_named):
    return engine_named("face-builtin")


@functools.lru_cache(32)
def _view(person, yaw, pitch):
    return head(texture(person), yaw, pitch)


def live(person):
    return lambda yaw, pitch, _at: _view(person, round(yaw), round(pitch))


def in_colour(frame):
    frame = frame.copy()
    frame[:, :100], frame[:, -100:] = (40, 160, 40), (160, 60, 30)
    return frame


def quick(engine, scene, neck=None, **options):
    return trial(engine, scene, neck or Neck(), **{"seed": NO_WAITS, "rate": 8} | options)


def depth_shown(engine, frames):
    sightings = [engine.sight(frame) for frame in frames]
    front, *views = filter(None, map(HeadTracker(sightings[0]).view, sightings))
    check = DepthCheck(front)
    for view in views:
        check.watch(view)
    return check.shown


SWEEP = np.array([0, 0, 0.3, 0.7, 1, 1, 0.7, 0.3, 0, 0, 0, 0])


def test_a_visitor_who_answers_is_let_through_on_every_engine(engine):
    samples = collect(engine, CaptureOptions(Purpose.VERIFY), Visitor("s10").live(), Settings())
    assert [sample.media.shape for sample in samples] == [room().shape] * 4


def test_the_hint_says_what_the_guide_shows(builtin):
    shown = quick(builtin, live("s12"), seed=0).shown
    prompts = {(guidance.turn, guidance.nod): guidance.hint for guidance in shown if guidance.turn or guidance.nod}
    assert len(prompts) >= 3
    assert all(hint.startswith(PROMPTS[Move(move)]) for move, hint in prompts.items())
    assert all(guidance.hold == (guidance.turn == guidance.nod == 0) for guidance in shown[3:-1])
    assert [guidance.progress for guidance in shown] == sorted(guidance.progress for guidance in shown)


@pytest.mark.parametrize("person", PEOPLE)
def test_a_head_shows_depth(builtin, person):
    assert depth_shown(builtin, [_view(person, yaw, 0) for yaw in 18 * SWEEP])


@pytest.mark.parametrize(("shape", "slant"), [*itertools.product(BENDS, [0]), ("fold", 25)])
def test_a_bent_photo_shows_no_depth(builtin, shape, slant):
    frames = [printed(texture("s12"), yaw, bend=70, shape=shape, slant=slant) for yaw in 30 * SWEEP]
    assert not depth_shown(builtin, frames)


def test_a_bent_photo_that_follows_the_prompts_is_refused(builtin):
    result = quick(builtin, held_photo(texture("s10"), 1), rate=6)
    assert result.outcome != "live"
    assert result.counted


def test_swapping_between_photos_of_each_pose_is_refused(builtin):
    result = quick(
        builtin, lambda yaw, pitch, _: _view("s10", round(yaw / 12) * 12, round(pitch / 12) * 12), Neck(travel=0.01)
    )
    assert (result.outcome, result.counted) == ("no-depth", True)


@pytest.mark.parametrize("swapped_at", [0.4, 1.5])
def test_a_stranger_cannot_answer_for_the_owners_photo(builtin, swapped_at):
    photo, stranger = printed(texture("s10")), live("s12")
    result = quick(builtin, lambda yaw, pitch, at: photo if at < swapped_at else stranger(yaw, pitch, at))
    assert result.outcome == "live"
    assert not any(sample.media is photo for sample in result.samples)


def test_a_change_of_face_after_a_movement_is_a_counted_refusal(strong):
    owner, stranger = live("s10"), live("s12")
    result = quick(strong, lambda yaw, pitch, at: (owner if at < 1.6 else stranger)(yaw, pitch, at))
    assert result.counted


def test_a_live_enrolment_passes_over_a_portrait_for_the_person_who_answers(builtin):
    portrait, person = printed(texture("s10")), live("s12")
    result = quick(builtin, lambda *pose: portrait if pose[2] < 4 else person(*pose), options=ENROLMENT, rate=6)
    assert (result.outcome, len(result.samples)) == ("live", 6)
    assert not any(sample.media is portrait for sample in result.samples)


@pytest.mark.parametrize("options", [CaptureOptions(Purpose.VERIFY), ENROLMENT])
def test_a_face_that_never_moves_is_refused_and_is_nobodys_failure(builtin, options):
    result = quick(builtin, live("s10"), Neck(obeys=0), options=options, rate=2)
    assert (result.outcome, result.counted) == ("no-movement", False)


def test_a_login_that_is_not_answered_ends_after_one_prompt(builtin):
    options = CaptureOptions(Purpose.VERIFY, hint_seconds=2.0, unasked=True)
    result = quick(builtin, live("s10"), Neck(obeys=0), options=options, rate=3)
    assert (result.outcome, result.counted, result.seconds < 8) == ("no-movement", False, True)
    assert len({guidance.hint for guidance in result.shown} - {""}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_display_has_time_for_every_hint_though_no_depth_is_seen(builtin, seed, monkeypatch):
    monkeypatch.setattr(DepthCheck, "shown", False)
    options = CaptureOptions(Purpose.VERIFY, hint_seconds=2.0)
    shown = quick(builtin, live("s10"), options=options, seed=seed, rate=6).shown
    hints = [(hint, len(list(frames))) for hint, frames in itertools.groupby(guidance.hint for guidance in shown)]
    assert any(SLOWLY in hint for hint, _ in hints)
    assert min(frames for hint, frames in hints[:-2] if hint) >= 2 * 6


@pytest.mark.sweep
@pytest.mark.parametrize(("habit", "seeds"), [("as-filmed", (7, 15)), ("10fps-blur", (21,))])
def test_a_bowed_head_is_no_stranger_and_a_quick_wide_turn_has_depth(builtin, data, habit, seeds):
    film = films(data / "face/moving/fadg0")[1]
    for seed in seeds:
        visitor = FilmedVisitor(film, HABITS[habit], f"{habit}{seed}")
        collector = LivenessCollector(builtin, CaptureOptions(Purpose.VERIFY), None, random.Random(f"p{habit}{seed}"))
        frames = visitor.frames(None)
        attend(collector, lambda _, frames=frames: next(frames), visitor.hear, HABITS[habit].rate)
        assert collector.samples()


def test_a_station_learns_from_an_enrolment_that_its_camera_is_mirrored(station, monkeypatch):
    believed, collector = [], FaceEngine.collector
    monkeypatch.setattr(FaceEngine, "collector", lambda *own: believed.append(own[1].mirrored) or collector(*own))
    visitor = Visitor("s10", lambda *view: head(*view)[:, ::-1])
    station.enroll("Ada", "face", visitor.live())
    assert station.verify("Ada", "face", visitor.live())
    assert believed == [False, True]


@pytest.mark.parametrize("nobody", [room(), room(0)], ids=["walks away", "covers the camera"])
@pytest.mark.parametrize(("leaves_at", "counted"), [(0.5, False), (1.6, True)])
def test_leaving_counts_once_a_prompt_was_shown(builtin, nobody, leaves_at, counted):
    result = quick(builtin, lambda *pose: nobody if pose[2] >= leaves_at else _view("s10", 0, 0), rate=6)
    assert any(guidance.turn or guidance.nod for guidance in result.shown) == counted
    assert (result.counted, result.samples) == (counted, [])


def test_nothing_is_given_up_during_a_challenge(builtin):
    collector = builtin.collector(CaptureOptions(Purpose.VERIFY))
    for number in range(8):
        collector.feed(_view("s10", 0, 0), number / 4)
    with pytest.raises(NotAcquired, match="movements were not seen"):
        collector.samples()


def test_an_infrared_camera_that_blinks_passes(builtin):
    def blinking(yaw, pitch, at):
        return room(0) if round(at * 30) % 2 == 0 else live("s22")(yaw, pitch, at)

    result = quick(builtin, blinking, rate=30)
    assert (result.outcome, result.retried) == ("live", False)


def test_a_narrow_miss_gathers_two_more_rounds_at_most(builtin):
    asked = []
    options = CaptureOptions(Purpose.VERIFY, is_near_miss=lambda samples: not asked.append(len(samples)))
    result = quick(builtin, live("s10"), options=options)
    assert (asked, len(result.samples)) == ([4, 8], 12)


def test_further_rounds_take_no_other_face(builtin):
    options, photo = (
        CaptureOptions(Purpose.VERIFY, challenge=False, is_near_miss=lambda _: True),
        printed(texture("s10")),
    )
    result = quick(builtin, lambda *pose: photo if pose[2] > 0.8 else _view("s12", 0, 0), options=options, rate=4)
    assert (len(result.samples), result.seconds < 6) == (4, True)


def test_someone_who_is_excused_gets_no_prompts(builtin):
    result = quick(builtin, live("s10"), options=EXCUSED)
    assert (result.outcome, len(result.shown)) == ("live", 4)


@pytest.mark.parametrize("options", [CaptureOptions(Purpose.VERIFY), EXCUSED])
def test_the_passive_check_refuses_before_any_prompt(builtin, options):
    result = quick(
        builtin, lambda *_: in_colour(_view("s10", 0, 0)), antispoof=lambda *_: SURELY_FAKE - 1, options=options
    )
    assert (result.outcome, result.counted, len(result.shown)) == ("not-live", True, 4)


def test_the_passive_check_admits_nobody(builtin):
    result = quick(builtin, lambda *_: in_colour(_view("s10", 0, 0)), antispoof=lambda *_: 99, rate=2)
    assert (result.outcome, result.samples) == ("no-movement", [])


@pytest.mark.parametrize(
    "camera",
    [
        lambda frame: frame,
        lambda frame: cv2.multiply(frame, (1.0, 0.6, 0.9, 0)),
        lambda frame: dimmed(in_colour(frame), 0),
        lambda frame: in_colour(np.where(frame == room(), 250, frame // 3)),
    ],
    ids=["grey", "infrared", "dim", "backlit"],
)
def test_the_passive_check_has_no_say_where_it_misjudges_real_people(builtin, camera):
    frame = camera(_view("s10", 0, 0))
    assert quick(builtin, lambda *_: frame, antispoof=lambda *_: -99, options=EXCUSED).outcome == "live"


def test_one_tint_is_as_good_as_grey():
    assert is_monochrome(cv2.multiply(_view("s10", 0, 0), (1.0, 0.6, 0.9, 0)))
    assert not is_monochrome(in_colour(_view("s10", 0, 0)))


@pytest.mark.parametrize(("folder", "least", "most"), [("webcam", 0, 0), ("webcam-photo-attacks", 0.7, 1)])
def test_the_passive_model_tells_prints_from_people(guarded, data, folder, least, most):
    def is_refused(file):
        collector, frame = guarded.collector(EXCUSED), cv2.imread(str(file))
        attend(collector, lambda _: frame, rate=1)
        try:
            return not collector.samples()
        except Spoof:
            return True

    assert least <= np.mean([is_refused(file) for file in sorted(data.glob(f"face/{folder}/*/*"))[::30]]) <= most


def test_a_real_head_passes_in_dim_light(builtin, data):
    sitting = Sitting(data / "face/poses/06", 1)
    assert quick(builtin, lambda yaw, pitch, at: dimmed(sitting(yaw, pitch), round(at * 8))).outcome == "live"


def test_a_filmed_head_turn_shows_depth(builtin, data):
    assert depth_shown(builtin, video_frames(data / "face/clips/head-turn.gif")[9:24])


@pytest.mark.sweep
@pytest.mark.parametrize("habit", ["overshoot", "lands-off", "60-and-back"])
def test_a_filmed_person_answers_the_prompts(builtin, data, habit):
    visitor = FilmedVisitor(films(data / "face/moving/fadg0")[0], HABITS[habit], 0)
    collector = LivenessCollector(builtin, CaptureOptions(Purpose.VERIFY), None, random.Random(0))
    frames = visitor.frames(None)
    attend(collector, lambda _: next(frames), visitor.hear, HABITS[habit].rate)
    assert len(collector.samples()) == 4
