"""`judge`, which decides every attempt."""

import math
from dataclasses import replace

import numpy as np
import pytest

from reguise.engines.rule import Evidence, Rule, judge
from reguise.errors import Cause

RULE = Rule(0.5, 0.3, weights={"blur": 0.5}, usual={"blur": 0.2}, near_margin=0.1, per_tenfold=0.05, lead=0.08)
USUAL, ODD = {"blur": 0.2}, Cause("odd", "Odd.")


@pytest.mark.parametrize(
    ("rule", "blur", "options", "threshold"),
    [
        (RULE, 0.2, {}, 0.5),
        (RULE, 0.4, {}, 0.6),
        (RULE, 0.0, {}, 0.4),
        (RULE, 0.4, {"with_pin": True}, 0.4),
        (RULE, 0.4, {"vouched": True}, 0.4),
        (RULE, 0.2, {"among": 100}, 0.6),
        (replace(RULE, relaxes_with_pin=False), 0.2, {"with_pin": True}, 0.5),
    ],
)
def test_a_threshold_is_a_level_and_a_weighted_sum(rule, blur, options, threshold):
    verdict = judge(rule, Evidence(np.array([-1e-6, 1e-6]) + threshold, {"blur": blur}), **options)
    assert verdict.threshold == pytest.approx(threshold)
    assert verdict.accepted.tolist() == [False, True]


@pytest.mark.parametrize(("score", "blur"), [(math.nan, 0.2), (math.inf, 0.2), (0.9, math.nan), (0.9, -math.inf)])
def test_what_is_not_a_number_is_refused(score, blur):
    assert not judge(RULE, Evidence(score, {"blur": blur})).accepted


def test_a_missing_measure_is_an_error():
    with pytest.raises(KeyError):
        judge(RULE, Evidence(0.9))


def test_an_objection_or_a_close_second_refuses_any_score():
    objected, close = judge(RULE, Evidence(0.9, USUAL, ODD)), judge(RULE, Evidence(0.9, USUAL, runner_up=0.85))
    assert (objected.accepted, objected.objected, objected.near_miss) == (False, True, False)
    assert (close.accepted, close.close_second) == (False, True)


def test_many_attempts_at_once_get_the_verdicts_that_each_gets_alone():
    random = np.random.default_rng(0)
    scores, blurs, odd = random.uniform(0, 1, (5, 40)), random.uniform(0, 0.5, 40), random.random((5, 40)) < 0.2
    together = judge(RULE, Evidence(scores, {"blur": blurs}, odd))
    assert together.accepted.any()
    assert together.near_miss.any()
    for place in np.ndindex(scores.shape):
        alone = judge(RULE, Evidence(scores[place], {"blur": blurs[place[1]]}, ODD if odd[place] else None))
        assert (alone.accepted, alone.near_miss) == (together.accepted[place], together.near_miss[place])
