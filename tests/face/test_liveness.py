import shutil

import cv2
import numpy as np
import pytest

from reguise.engines.base import Purpose, Terms
from reguise.engines.catalogue import load_engine
from reguise.engines.face_liveness import OTHER_FACE, SAME_FACE, SURELY_FAKE, LivenessCollector
from reguise.engines.live import collector_for
from reguise.errors import NotAcquired, Spoof
from reguise.face.antispoof import is_monochrome
from reguise.face.challenge import LEFT, RIGHT, Challenge
from reguise.models.catalogue import SFACE, YUNET
from support.faces import PEOPLE, room
from support.heads import Visitor, attend, head, printed, texture
from support.liveness_trials import (
    FACES_THE_CAMERA,
    head_outcome,
    outcome,
    passive_outcomes,
    photo_frames,
    turns_seen,
    video_frames,
)


def colourful(level=110):
    wall = room(level).copy()
    wall[:, :100], wall[:, -100:] = (40, 160, 40), (160, 60, 30)
    return wall


def judging(neural, *odds, challenge=False):
    """A collector whose passive check gives these log odds, to reach each of its rules."""
    verdicts = iter(odds)
    return LivenessCollector(neural, lambda frame, face: next(verdicts), challenge)


def in_colour(picture, yaw):
    return head(picture, yaw, behind=colourful())


def visit(collector, visitor, rate=15):
    return attend(collector, lambda _: visitor.frame(), visitor.hear, rate)


def prompts(shown):
    return list(dict.fromkeys(guidance.turn for guidance in shown if guidance.turn))


@pytest.mark.parametrize("person", PEOPLE)
def test_a_head_with_depth_passes_the_challenge(neural, person):
    assert head_outcome(neural, texture(person), seed=PEOPLE.index(person)) == "live"


@pytest.mark.parametrize("person", PEOPLE)
def test_no_photo_makes_a_turn_however_it_is_tilted_bent_and_moved(neural, person):
    seeds = range(PEOPLE.index(person), 200, len(PEOPLE))
    assert {turns_seen(neural, photo_frames(texture(person), seed, 8)) for seed in seeds} == {0}


def test_a_photo_that_follows_the_prompts_is_a_spoof(neural):
    collector = collector_for(neural, Terms(Purpose.VERIFY, challenge=False))
    visit(collector, Visitor("s12", printed, degrees=45, step=6), rate=3)
    with pytest.raises(Spoof, match="turns were not seen"):
        collector.samples()


def test_a_real_head_is_seen_to_turn_both_ways(neural, data):
    frames = video_frames(data / "face/clips/head-turn.gif")
    assert turns_seen(neural, frames[FACES_THE_CAMERA:]) == 2


def test_talking_is_not_turning(neural, data):
    for clip in (data / "face/clips").glob("talking-*"):
        assert turns_seen(neural, video_frames(clip)[::5]) == 0


def test_the_turns_come_in_either_order(neural):
    front = neural.sight(head(texture("s10")))
    assert {tuple(Challenge(front).turns) for _ in range(60)} == {(LEFT, RIGHT), (RIGHT, LEFT)}


def test_turning_the_wrong_way_fails(neural):
    collector = collector_for(neural, Terms(Purpose.VERIFY, challenge=False))
    visit(collector, Visitor("s10", obeys=-1))
    with pytest.raises(Spoof, match="wrong way"):
        collector.samples()


def test_cutting_between_three_views_of_one_person_fails(neural):
    collector = collector_for(neural, Terms(Purpose.VERIFY, challenge=False))
    shown = visit(collector, Visitor("s10", step=90), rate=2)
    assert outcome(collector) == "spoof"
    assert any("more slowly" in guidance.hint for guidance in shown)


@pytest.mark.parametrize("swapped_at", [2, 4, 9])
def test_a_photo_cannot_be_matched_while_another_head_turns(neural, swapped_at):
    collector, thief = collector_for(neural, Terms(Purpose.VERIFY, challenge=False)), Visitor("s12")
    attend(collector, lambda n: printed(texture("s10")) if n < swapped_at else thief.frame(), thief.hear)
    with pytest.raises(Spoof, match="face changed"):
        collector.samples()


def test_a_photo_that_is_swapped_in_after_a_turn_fails(neural):
    collector, thief = collector_for(neural, Terms(Purpose.VERIFY, challenge=False)), Visitor("s12")
    attend(collector, lambda n: thief.frame() if n < 10 else printed(texture("s10")), thief.hear)
    with pytest.raises(Spoof, match="face changed"):
        collector.samples()


def test_a_look_alikes_frames_are_never_matched_together_with_a_photos(neural, monkeypatch):
    cosine = (SAME_FACE + OTHER_FACE) / 2
    victim, thief = np.array([[1.0, 0.0]]), np.array([[cosine, np.sqrt(1 - cosine**2)]])
    described = iter([victim] * 3 + [thief] * 4)
    monkeypatch.setattr(neural, "describe", lambda _: next(described))
    collector = judging(neural, -1, -1, -1, 9, 9, 9, 9)
    visit(collector, Visitor("s10", in_colour))
    np.testing.assert_allclose(neural.features(collector.samples(), Purpose.VERIFY), thief)


def test_a_lit_face_on_black_is_challenged_and_passes(neural):
    collector = collector_for(neural, Terms(Purpose.VERIFY, challenge=False))
    shown = visit(collector, Visitor("s22", lambda picture, yaw: head(picture, yaw, behind=room(0))))
    assert (len(prompts(shown)), outcome(collector)) == (2, "live")


def test_nothing_is_given_up_during_a_challenge(neural):
    collector, visitor = collector_for(neural, Terms(Purpose.VERIFY, challenge=False)), Visitor("s10")
    for number in range(6):
        guidance = collector.feed(visitor.frame(), number / 15)
    assert guidance.turn
    assert outcome(collector) != "live"


def test_walking_away_from_a_challenge_is_not_a_spoof(neural):
    collector = collector_for(neural, Terms(Purpose.VERIFY, challenge=False))
    attend(collector, lambda n: head(texture("s10")) if n < 6 else room(), rate=5)
    with pytest.raises(NotAcquired, match="out of view"):
        collector.samples()


def test_a_sure_passive_check_needs_four_frames_and_no_turn(neural):
    collector = judging(neural, 5, 5, 5, 5)
    shown = visit(collector, Visitor("s10", in_colour))
    assert (len(shown), prompts(shown), len(collector.samples())) == (4, [], 4)


@pytest.mark.parametrize(
    ("odds", "asked"),
    [((-1, -1, -1, -1), False), ((9, 9, 9, SURELY_FAKE - 1), False), ((5, 5, 5, 5), True), ((np.nan,) * 4, False)],
    ids=["unsure", "one frame of a photo", "the operator asks", "not a number"],
)
def test_the_challenge_settles_any_doubt(neural, odds, asked):
    collector = judging(neural, *odds, challenge=asked)
    assert len(prompts(visit(collector, Visitor("s10", in_colour)))) == 2
    assert outcome(collector) == "live"


def test_a_plain_fake_gets_no_challenge_to_replay(neural):
    collector = judging(neural, -9, -9, -9, -9, challenge=True)
    assert prompts(visit(collector, Visitor("s10", in_colour))) == []
    assert outcome(collector) == "spoof"


def test_a_bright_window_gives_a_hint_and_not_a_spoof(neural):
    collector = judging(neural, -9, -9, -9, -9)
    attend(collector, lambda _: head(texture("s10") // 3, behind=colourful(255)))
    with pytest.raises(NotAcquired, match="light behind"):
        collector.samples()


def test_without_the_passive_model_everyone_is_challenged(neural, tmp_path, monkeypatch):
    for model in (YUNET, SFACE):
        shutil.copy(model.path, tmp_path)
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path))
    collector = collector_for(load_engine("face-neural"), Terms(Purpose.VERIFY, challenge=False))
    assert len(prompts(visit(collector, Visitor("s10", in_colour)))) == 2


def test_an_infrared_camera_that_blinks_is_challenged_and_passes(neural):
    collector, visitor = collector_for(neural, Terms(Purpose.VERIFY, challenge=False)), Visitor("s12", step=2)
    black = np.zeros_like(room())
    shown = attend(collector, lambda n: black if n % 2 else visitor.frame(), visitor.hear, rate=30)
    assert len(prompts(shown)) == 2
    assert not any("black" in guidance.hint for guidance in shown)
    assert outcome(collector) == "live"


def test_one_tint_is_as_good_as_grey():
    frame = head(texture("s10"))
    assert is_monochrome(frame)
    assert is_monochrome(cv2.multiply(frame, (1.0, 0.6, 0.9, 0)))
    assert not is_monochrome(in_colour(texture("s10"), 0))


def test_printed_photos_are_not_admitted(guarded, data):
    outcomes = passive_outcomes(guarded, sorted(data.glob("face/webcam-photo-attacks/*/*"))[::3])
    assert outcomes["live"] == 0
    assert outcomes["spoof"] >= 0.9 * outcomes.total() > 0


def test_real_people_at_a_webcam_pass_without_a_challenge(guarded, data):
    outcomes = passive_outcomes(guarded, sorted(data.glob("face/webcam/*/*"))[::5])
    assert outcomes["live"] >= 0.95 * outcomes.total() > 0
