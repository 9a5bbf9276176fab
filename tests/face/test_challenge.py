"""The challenge's logic, on poses alone."""

import random

import numpy as np
import pytest

from reguise.engines.base import Guidance
from reguise.face.live.challenge import ODDS, Challenge, Stumble
from reguise.face.live.movements import TURNS, Move, Pose
from support.heads import Neck
from support.liveness_trials import CLIPS, answers, aslant, mean_odds, someone

RATE = 20


def play(pose_of, seed, **options):
    """`pose_of` gets the challenge and the time. Returns the challenge at its end, and each prompt with its time."""
    challenge, prompts = Challenge(0.0, random.Random(seed), **options), []
    for at in (number / RATE for number in range(60 * RATE)):
        challenge.watch(Pose(*pose_of(challenge, at)), at)
        if challenge.answered or challenge.failed:
            return challenge, prompts
        if challenge.begun and (not prompts or prompts[-1][1] is not challenge.asked):
            prompts.append((at, challenge.asked))
    raise AssertionError("It never ended.")


def following(neck, understands=lambda challenge: challenge.asked):
    def pose_of(challenge, at):
        turn, nod = move.value if (move := understands(challenge)) else (0, 0)
        neck.hear(Guidance("", 0.0, turn=turn, nod=nod), at)
        return neck.pose(at)

    return pose_of


def opposite(move):
    return move and move.opposite


def in_a_mirror(pose_of):
    return lambda challenge, at: pose_of(challenge, at) * (-1, 1)


@pytest.mark.parametrize("rate", [5, 10, 15])
def test_people_of_every_speed_and_habit_answer_it(rate):
    necks = [someone(seed) for seed in range(60)]
    assert all(answers(neck.pose, random.Random(seed), neck.hear, rate) for seed, neck in enumerate(necks))


def test_it_is_four_prompts_in_a_random_order_with_random_waits():
    runs = [play(following(Neck()), seed)[1] for seed in range(60)]
    assert sum(len(prompts) == 4 for prompts in runs) > 50
    assert {move for prompts in runs for _, move in prompts} == {*Move, None}
    assert len({tuple(move for _, move in prompts) for prompts in runs}) > 40
    assert len({prompts[0][0] for prompts in runs}) > 2


def test_the_prompts_cannot_be_foretold_from_a_seed():
    def first_prompt():
        random.seed(0)
        challenge = Challenge(0.0)
        for at in (0.1, 0.4, 0.7):
            challenge.watch(Pose(0, 0), at)
        return challenge.asked

    assert {first_prompt() for _ in range(120)} == set(Move)


@pytest.mark.parametrize("pose_at", [*CLIPS.values(), aslant], ids=[*CLIPS, "aslant"])
@pytest.mark.parametrize("options", [{}, {"pace": 2.0}, {"warm_up": True}])
def test_the_prompts_are_a_fair_bet_for_any_clip_so_that_none_passes_once_in_a_hundred(pose_at, options):
    assert 0 < mean_odds(pose_at, rate=5, **options) <= 1 + 1e-9
    assert ODDS > 100


def test_a_recording_of_a_successful_attempt_does_no_better():
    neck = Neck()
    assert answers(neck.pose, random.Random(1), neck.hear, rate=8)
    poses = [tuple(neck.pose(number / 8)) for number in range(480)]
    assert 0.3 < mean_odds(lambda at: poses[round(at * 8)], prompts=4) <= 1 + 1e-9


@pytest.mark.parametrize("corrects", [True, False])
def test_swinging_past_the_front_is_no_stumble(corrects):
    runs = [play(following(Neck(30, dwell=0.3, overshoot=0.33, corrects=corrects)), seed) for seed in range(20)]
    assert all(challenge.answered and not challenge.stumbles for challenge, _ in runs)


def test_a_prompts_clock_stands_while_the_head_is_too_far_round_to_read_it():
    def right_round():
        neck, read = Neck(70, reaction=0.6, travel=1.2, dwell=0.7), [None]

        def understands(challenge):
            return read[0]

        def pose_of(challenge, at):
            if np.abs(neck.pose(at)).max() < 35:
                read[0] = challenge.asked
            return following(neck, understands)(challenge, at)

        return pose_of

    assert all(play(right_round(), seed)[0].answered for seed in range(8))


@pytest.mark.parametrize("mirrored", [True, False])
@pytest.mark.parametrize("believed", [True, False])
def test_it_finds_out_whether_the_camera_is_mirrored(mirrored, believed):
    for seed in range(10):
        pose_of = following(Neck())
        challenge, _ = play(in_a_mirror(pose_of) if mirrored else pose_of, seed, mirrored=believed, warm_up=True)
        assert (challenge.answered, challenge.stumbles, challenge.mirrored) == (True, [], mirrored)


def test_a_slow_display_has_time_to_show_every_prompt():
    for seed in range(10):
        challenge, prompts = play(following(Neck(dwell=0.3)), seed, pace=2.0)
        assert challenge.answered
        assert np.diff([0, *(at for at, _ in prompts)]).min() >= 2
        assert prompts[-1][0] < 11


def test_a_nod_that_drifts_sideways_is_no_stumble_but_proves_less():
    def drifting():
        upright = following(Neck())

        def pose_of(challenge, at):
            yaw, pitch = upright(challenge, at)
            return yaw + 0.75 * abs(pitch), 0.5 * pitch

        return pose_of

    runs = [play(drifting(), seed) for seed in range(20)]
    assert all(challenge.answered and not challenge.stumbles for challenge, _ in runs)
    assert all(len(prompts) > 4 for _, prompts in runs if prompts[0][1] in (Move.UP, Move.DOWN))


def test_a_head_may_nod_without_first_turning_back():
    def staying():
        upright, yaws = following(Neck(15)), [0.0]

        def pose_of(challenge, at):
            yaw, pitch = upright(challenge, at)
            yaws.append(yaws[-1] if challenge.asked in (Move.UP, Move.DOWN) and abs(yaws[-1]) > abs(yaw) else yaw)
            return yaws[-1], pitch

        return pose_of

    assert not any(play(staying(), seed)[0].stumbles for seed in range(20))


def test_a_late_answer_is_no_stumble_but_costs_more_prompts():
    def slow_the_second_time():
        reactions = iter([0.2, 2.5])
        return following(Neck(reaction=lambda: next(reactions, 0.2), dwell=0.1))

    runs = [run for seed in range(12) if (run := play(slow_the_second_time(), seed))[1][1][1]]
    assert {(challenge.answered, len(challenge.stumbles)) for challenge, _ in runs} == {(True, 0)}
    assert min(len(prompts) for _, prompts in runs) >= 5


def test_a_head_that_never_moves_is_refused_after_two_retries():
    challenge, prompts = play(lambda *_: (0, 0), 0)
    assert (challenge.failed, challenge.stumbles) == (True, [Stumble.UNANSWERED] * 3)
    assert prompts[-1][0] < 11


def test_one_wrong_way_is_retried_at_longer_odds():
    def understands(challenge):
        return challenge.asked if challenge.stumbles or challenge.asked in TURNS else opposite(challenge.asked)

    challenge, prompts = play(following(Neck(), understands), 0)
    assert (challenge.answered, challenge.stumbles) == (True, [Stumble.WRONG_WAY])
    assert len(prompts) >= 7


def test_doing_the_opposite_of_every_prompt_fails():
    assert all(play(following(Neck(obeys=-1)), seed)[0].failed for seed in range(30))


def test_moving_during_a_wait_is_a_stumble():
    def restless():
        last = Move.LEFT

        def understands(challenge):
            nonlocal last
            last = challenge.asked or last
            return None if challenge.settling else challenge.asked or (Move.UP if last in TURNS else Move.LEFT)

        return following(Neck(), understands)

    stumbles = [stumble for seed in range(20) for stumble in play(restless(), seed)[0].stumbles]
    assert set(stumbles) == {Stumble.EARLY}


def test_a_head_that_was_turned_before_the_prompt_has_not_answered():
    assert {play(lambda *_: (15, 0), seed)[0].progress for seed in range(12)} == {0}


def test_a_nod_that_cannot_be_seen_is_not_asked_for_again():
    def understands(challenge):
        return None if challenge.asked is Move.DOWN else challenge.asked

    runs = [play(following(Neck(), understands), seed) for seed in range(20)]
    assert all(challenge.answered for challenge, _ in runs)
    assert {[move for _, move in prompts].count(Move.DOWN) for _, prompts in runs} == {0, 1}
