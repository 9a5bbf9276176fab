"""The thief's mathematics, on made-up features whose right answer is known."""

from dataclasses import replace

import numpy as np
import pytest

from reguise.arrays import unit
from reguise.lab.attacks import inversion
from reguise.lab.attacks.inversion import Inverter, templates_of
from reguise.lab.data.seeds import seeded_key
from reguise.lab.schemes.paper import BIOHASHING, MRP, RP
from reguise.lab.schemes.variants import VectorScheme
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP
from reguise.protection.translated_rp import TranslatedRP

RANDOM = np.random.default_rng(0)
VECTORS = unit(RANDOM.normal(size=(40, 1, 64)))
SPEECH = 1 + RANDOM.normal(size=(40, 1, 12)) + RANDOM.normal(size=(40, 200, 12))
BACKGROUND = Mixture.diagonal(np.ones(1), np.ones((1, 12)), np.ones((1, 12)))
PLAIN = TranslatedRP(64, 16)
each_scheme = pytest.mark.parametrize(
    ("scheme", "features"),
    [(PLAIN, VECTORS), (TranslatedRP(64, 16, False), VECTORS), (PRP(BACKGROUND, 3), SPEECH)],
    ids=["orthonormal", "gaussian", "prp"],
)


def mean_likeness(scheme, rebuilt, features):
    return np.mean([*map(inversion.likeness, rebuilt, map(Inverter(scheme).target, features))])


@each_scheme
def test_a_key_gives_the_square_root_of_m_over_n_and_a_wrong_one_nothing(scheme, features):
    key = seeded_key(0)
    templates = templates_of(scheme.under(key), features)
    for tried, expected in ((key, 0.5), (seeded_key(1), 0), (replace(key, secret=seeded_key(1).secret), 0)):
        rebuilt = Inverter(scheme).leak(scheme.under(tried), templates).least_norm()
        assert mean_likeness(scheme, rebuilt, features) == pytest.approx(expected, abs=0.15)


@each_scheme
def test_fresh_projections_add_up_to_the_features_and_reissues_do_not(scheme, features):
    def reissued(leak):
        return replace(seeded_key(0), wrap=seeded_key(leak).wrap)

    fresh, same = (inversion.cross_match(scheme, features, keys, [1, 2, 5]) for keys in (seeded_key, reissued))
    one, two, five = (mean_likeness(scheme, rebuilt, features) for rebuilt in fresh)
    assert one + 0.1 < two < 0.8
    assert five == pytest.approx(1, abs=1e-5)
    assert [mean_likeness(scheme, rebuilt, features) for rebuilt in same] == pytest.approx([one] * 3, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "least", "most"), [(RP, 0.999, 1.001), (MRP, 0.999, 1.001), (BIOHASHING, 0.6, 0.85)]
)
def test_two_leaks_of_half_the_dimensions_give_everything_unless_only_signs_are_kept(method, least, most):
    rebuilt = inversion.cross_match(VectorScheme(method, 64, 32), VECTORS, seeded_key, [2])[0]
    assert least < mean_likeness(PLAIN, rebuilt, VECTORS) < most


def test_n_known_pairs_give_the_matrix_and_fewer_give_their_share_of_it():
    known, matcher = unit(RANDOM.normal(size=(80, 1, 64))), VectorScheme(RP, 64, 16).under(seeded_key(0))
    templates, truth = templates_of(matcher, known), matcher.protection.matrix
    assert inversion.estimated_matrix(known, templates) == pytest.approx(truth, abs=1e-4)
    assert inversion.likeness(inversion.estimated_matrix(known[:17], templates[:17]), truth) == pytest.approx(0.5, 0.15)


def test_examples_give_away_features_that_lie_in_few_directions():
    random, scheme = np.random.default_rng(1), TranslatedRP(400, 20)
    features = unit(random.normal(size=(120, 1, 8)) @ random.normal(size=(8, 400)))
    matcher, victims = scheme.under(seeded_key(0)), features[:20]
    shared = templates_of(matcher, features)
    apart = np.array([scheme.under(seeded_key(1, i)).protect(each) for i, each in enumerate(features)])
    leak = Inverter(scheme).leak(matcher, shared[:20])
    assert mean_likeness(scheme, leak.least_norm(), victims) < 0.3
    assert mean_likeness(scheme, leak.guided(features[20:]), victims) > 0.9
    assert mean_likeness(scheme, inversion.regressed(shared[:20], shared[20:], features[20:]), victims) > 0.95
    assert mean_likeness(scheme, inversion.regressed(apart[:20], apart[20:], features[20:]), victims) < 0.2
