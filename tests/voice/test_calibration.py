import numpy as np
import pytest

from recipes.voice.calibration import CLEAN, fitted, levelled, refined
from recipes.voice.trials import Trials
from reguise.engines.rule import Evidence, Rule

PLAIN = Rule(0, 0, near_share=0.65)


def crowd(seed, echo=0.0, shared=0.0, count=20_000):
    """One trial in twenty is an owner's. An echo adds half of itself to every score, and `shared` to a stranger's."""
    random, genuine = np.random.default_rng(seed), np.arange(count) % 20 == 0
    scores = np.where(genuine, 0.5, 0.1 + shared) + echo / 2 + random.normal(0, 0.1, count)
    rounds = scores + random.normal(0, 0.03, (3, count))
    measures = {"echo": np.full_like(rounds, echo), "noise": random.random(rounds.shape)}
    return Trials(Evidence(rounds, measures), genuine)


def test_a_measure_is_weighed_by_what_it_adds_to_the_scores():
    rule = fitted(PLAIN, {("set", CLEAN): crowd(0), ("set", "echo"): crowd(1, echo=0.3)}, ["echo", "noise"])
    assert rule.weights == pytest.approx({"echo": 0.5, "noise": 0}, abs=0.06)


def test_the_hardest_set_fixes_the_levels_over_whole_attempts():
    hard = crowd(1, shared=0.15)
    rule = levelled(PLAIN, {("easy", CLEAN): crowd(0), ("hard", CLEAN): hard})
    assert 0 < hard.false_matches(rule) <= 1e-4 * 2 * hard.strangers
    assert 0.009 < hard.false_matches(rule, with_pin=True) / hard.strangers <= 0.01
    file, live = hard.accepted(rule, with_pin=True)[:, ~hard.genuine].sum(axis=1)
    assert file < live


def test_a_weight_grows_until_its_condition_no_longer_fixes_everyones_level():
    measured = {("set", CLEAN): crowd(0), ("set", "echo"): crowd(1, echo=0.3, shared=0.15)}
    before = Rule(0, 0, near_share=0.65, weights={"echo": 0.5}, usual={"echo": 0})
    after = refined(before, measured)
    assert after.weights["echo"] > 0.7
    misses = [measured["set", CLEAN].misses(levelled(rule, measured))[0] for rule in (before, after)]
    assert misses[1] < misses[0] - 0.1
