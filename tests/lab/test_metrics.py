"""Our metrics against scikit-learn's, SciPy's, and values that follow from theory."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.metrics import roc_curve

from reguise.lab.accuracy.metrics import det_curve, equal_error_rate, linkability, rate


def scores(seed, gap, decimals):
    random = np.random.default_rng(seed)
    return random.normal(gap, 1.3, 150).round(decimals), random.normal(0, 1, 2000).round(decimals)


def reference_roc(genuine, impostor):
    labels = [1] * len(genuine) + [0] * len(impostor)
    return roc_curve(labels, np.append(genuine, impostor), drop_intermediate=False)


@pytest.mark.parametrize("decimals", [0, 1, 9], ids=["many ties", "some ties", "no ties"])
@pytest.mark.parametrize("gap", [0, 1.5, 4])
def test_equal_error_rate_is_where_scikit_learns_roc_crosses_the_diagonal(gap, decimals):
    for seed in range(5):
        genuine, impostor = scores(seed, gap, decimals)
        false_match, true_match, _ = reference_roc(genuine, impostor)
        expected = np.interp(1, false_match + true_match, false_match)
        assert equal_error_rate(genuine, impostor) == pytest.approx(expected, abs=1e-9)


def test_every_corner_of_the_curve_is_on_scikit_learns():
    genuine, impostor = scores(0, 2, 2)
    false_match, true_match, _ = reference_roc(genuine, impostor)
    theirs = set(zip(false_match.round(9), (1 - true_match).round(9), strict=True))
    curve = det_curve(genuine, impostor)
    assert set(zip(curve.false_match.round(9), curve.false_non_match.round(9), strict=True)) <= theirs
    assert curve.false_match == pytest.approx([np.mean(impostor >= each) for each in curve.thresholds])
    assert curve.false_non_match == pytest.approx([np.mean(genuine < each) for each in curve.thresholds])


def test_separate_scores_have_no_error_and_reversed_ones_have_nothing_else():
    high, low = np.array([2.0, 3.0]), np.array([0.0, 1.0])
    assert (equal_error_rate(high, low), equal_error_rate(low, high)) == (0, 1)


def test_a_failure_to_acquire_flatters_neither_rate():
    assert equal_error_rate(np.array([5, 5, 5, np.nan]), np.arange(4.0)) == 0.25
    assert det_curve(np.array([1.0]), np.array([2, np.nan, np.nan, np.nan])).false_match.max() == 1


@pytest.mark.parametrize("errors", [0, 7, 200])
def test_with_a_person_a_trial_the_interval_is_wilsons(errors):
    found = rate(np.arange(200) < errors, np.arange(200), np.arange(200))
    expected = stats.binomtest(errors, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=3e-4)


def test_the_interval_covers_the_truth_when_some_people_are_harder_than_others():
    random, people, ours, naive = np.random.default_rng(0), np.repeat(np.arange(40), 20), 0, 0
    for _ in range(300):
        errors = random.random(800) < random.beta(0.5, 2, 40)[people]
        found, plain = rate(errors, people, people), rate(errors, np.arange(800), np.arange(800))
        ours, naive = ours + (found.low <= 0.2 <= found.high), naive + (plain.low <= 0.2 <= plain.high)
    assert ours >= 0.91 * 300
    assert naive < 0.7 * 300


@pytest.mark.parametrize("gap", [0.0, 0.5, 2.0, 12.0])
def test_linkability_is_the_integral_that_defines_it(gap):
    def weighted(score):
        ratio = np.exp(gap * score - gap**2 / 2)
        return stats.norm.pdf(score, gap) * max(0, 2 * ratio / (1 + ratio) - 1)

    random = np.random.default_rng(1)
    found = linkability(random.normal(gap, 1, 40_000), random.normal(0, 1, 40_000))
    assert found == pytest.approx(integrate.quad(weighted, gap - 8, gap + 8)[0], abs=0.02)


def test_equal_error_rate_of_two_normals_is_the_theorys():
    random = np.random.default_rng(2)
    crossing = optimize.brentq(lambda at: stats.norm.sf(at) - stats.norm.cdf(at, 3, 2), 0, 3)
    found = equal_error_rate(random.normal(3, 2, 50_000), random.normal(0, 1, 50_000))
    assert found == pytest.approx(stats.norm.sf(crossing), abs=0.005)
