"""The thief's mathematics, on made-up features whose right answer is known."""

from dataclasses import replace

import numpy as np
import pytest

from reguise.arrays import unit
from reguise.lab import thief as steal
from reguise.lab.seeds import seeded_key
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP
from reguise.protection.translated_rp import TranslatedRP

RANDOM = np.random.default_rng(0)
VECTORS = unit(RANDOM.normal(size=(40, 1, 64)))
SPEECH = 1 + RANDOM.normal(size=(40, 1, 12)) + RANDOM.normal(size=(40, 200, 12))
BACKGROUND = Mixture.diagonal(np.ones(1), np.ones((1, 12)), np.ones((1, 12)))
each_scheme = pytest.mark.parametrize(
    ("scheme", "features"),
    [(TranslatedRP(64, 16), VECTORS), (TranslatedRP(64, 16, False), VECTORS), (PRP(BACKGROUND, 3), SPEECH)],
    ids=["orthonormal", "gaussian", "prp"],
)


def mean_likeness(scheme, rebuilt, features):
    return np.mean([steal.likeness(a, steal.Thief(scheme).prize(b)) for a, b in zip(rebuilt, features, strict=True)])


@each_scheme
def test_a_key_gives_the_square_root_of_m_over_n_and_a_wrong_one_nothing(scheme, features):
    thief, key = steal.Thief(scheme), seeded_key(0)
    templates = np.array([scheme.under(key).protect(each) for each in features])
    for tried, expected in ((key, 0.5), (seeded_key(1), 0), (replace(key, secret=seeded_key(1).secret), 0)):
        matcher = scheme.under(tried)
        rebuilt = steal.least_norm(matcher.projection, thief.read(matcher, templates))
        assert mean_likeness(scheme, rebuilt, features) == pytest.approx(expected, abs=0.15)


@each_scheme
def test_fresh_projections_add_up_to_the_features_and_reissues_do_not(scheme, features):
    keys = [seeded_key(leak) for leak in range(5)]
    fresh, reissued = (
        steal.cross_match(steal.Coarse(scheme), features, [scheme.under(key) for key in leaked], [1, 2, 5])
        for leaked in (keys, [replace(keys[0], wrap=key.wrap) for key in keys])
    )
    one, two, five = (mean_likeness(scheme, rebuilt, features) for rebuilt in fresh)
    assert one + 0.1 < two < 0.8
    assert five == pytest.approx(1, abs=1e-5)
    assert [mean_likeness(scheme, rebuilt, features) for rebuilt in reissued] == pytest.approx([one] * 3)


def test_examples_give_away_features_that_lie_in_few_directions():
    random, scheme = np.random.default_rng(1), TranslatedRP(400, 20)
    features = unit(random.normal(size=(120, 1, 8)) @ random.normal(size=(8, 400)))
    matcher, victims = scheme.under(seeded_key(0)), features[:20]
    shared = np.array([matcher.protect(each) for each in features])
    apart = np.array([scheme.under(seeded_key(1, i)).protect(each) for i, each in enumerate(features)])
    readings = steal.Thief(scheme).read(matcher, shared[:20])
    assert mean_likeness(scheme, steal.least_norm(matcher.projection, readings), victims) < 0.3
    assert mean_likeness(scheme, steal.guided(matcher.projection, readings, features[20:]), victims) > 0.9
    assert mean_likeness(scheme, steal.regressed(shared[:20], shared[20:], features[20:]), victims) > 0.95
    assert mean_likeness(scheme, steal.regressed(apart[:20], apart[20:], features[20:]), victims) < 0.2
