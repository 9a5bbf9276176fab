"""The face paper's mathematics, and the numbers that stored templates depend on."""

import hashlib
import hmac
import math
import struct

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from scipy import stats

from reguise.arrays import unit
from reguise.protection import matrices
from reguise.protection.keys import Key, PresentedKey, stretch
from reguise.protection.layers import rewrap
from reguise.protection.translated_rp import TranslatedRP

SECRET = bytes(range(32))


def secret(number):
    return hashlib.sha256(str(number).encode()).digest()


def key(number):
    return PresentedKey(secret(number), secret(-number - 1))


def features(count, n, seed=0):
    return list(unit(np.random.default_rng(seed).normal(size=(count, 1, n))))


def test_the_stream_is_the_one_that_the_module_specifies():
    stream_key = hmac.digest(SECRET, b"reguise/projection\x01", "sha256")
    block = Cipher(algorithms.AES(stream_key), modes.ECB()).encryptor().update(bytes(16))
    u = [(word + 0.5) / 2**32 for word in struct.unpack("<4I", block)]
    expected = [
        math.sqrt(-2 * math.log(u[i])) * turn(2 * math.pi * u[i + 1]) for i in (0, 2) for turn in (math.cos, math.sin)
    ]
    assert matrices.normals(SECRET, "projection", (2, 2)).ravel() == pytest.approx(expected, rel=1e-12)


def test_known_answers():
    assert stretch("482913", SECRET).hex() == "a6b353f89999a620c29406bb913237360da7f2a954fb2b0f1d27f5484be675a6"
    template = TranslatedRP(4, 3).under(PresentedKey(SECRET, SECRET[::-1])).protect(np.array([[1.0, 2, 3, 4]]))
    assert template.ravel() == pytest.approx([5374.393145272, 4839.418337917, -2604.730669859], abs=1e-8)


def test_a_gaussian_matrix_has_the_moments_of_lemma_3_3():
    n, m = 2000, 200
    r = matrices.gaussian(SECRET, "projection", n, m)
    assert r.mean() == pytest.approx(0, abs=4 / math.sqrt(n * m * m))
    assert r.var() == pytest.approx(1 / m, rel=0.01)
    assert stats.kstest(r.ravel() * math.sqrt(m), "norm").pvalue > 0.01
    gram = r.T @ r * m / n
    assert np.diagonal(gram).var() == pytest.approx(2 / n, rel=0.3)
    assert gram[np.triu_indices(m, 1)].var() == pytest.approx(1 / n, rel=0.05)


def test_an_orthonormal_matrix_is_orthonormal_and_favours_no_direction():
    draws = np.stack([matrices.orthonormal(secret(i), "projection", 8, 7) for i in range(1500)])
    assert np.allclose(draws.transpose(0, 2, 1) @ draws, np.eye(7))
    assert np.abs(draws.mean(axis=0)).max() < 0.04


@pytest.mark.parametrize(("m", "epsilon"), [(20, 0.3), (80, 0.2), (200, 0.3)])
def test_distances_are_kept_as_often_as_equation_6_predicts(m, epsilon):
    trials, (difference,) = 3000, features(1, 16)
    ratios = np.array([np.sum((difference @ matrices.gaussian(secret(i), "r", 16, m)) ** 2) for i in range(trials)])
    predicted = stats.chi2.cdf((1 + epsilon) * m, m) - stats.chi2.cdf((1 - epsilon) * m, m)
    assert stats.binomtest(int(np.sum(np.abs(ratios - 1) <= epsilon)), trials, predicted).pvalue > 0.001


@pytest.mark.parametrize("orthonormal", [True, False])
def test_translation_leaves_distances_under_one_key_unchanged(orthonormal):
    matcher, (a, b) = TranslatedRP(128, 112, orthonormal).under(key(1)), features(2, 128)
    plain = np.linalg.norm(matcher.project(a) - matcher.project(b))
    assert np.linalg.norm(matcher.protect(a) - matcher.protect(b)) == pytest.approx(plain, abs=1e-9)
    assert matcher.scores([matcher.protect(a)], [b])[0, 0] == pytest.approx(1 - plain**2 / 2, abs=1e-9)


def test_a_thousand_reissues_do_not_wear_a_template_out():
    scheme, current, (a, b) = TranslatedRP(32, 28), Key(SECRET, secret(0)), features(2, 32)
    template = scheme.under(current.derive()).protect(a)
    before = scheme.under(current.derive()).scores([template], [b])
    for _ in range(1000):
        old, current = current, current.reissued()
        template = rewrap(template, old.wrap, current.wrap)
    assert scheme.under(current.derive()).scores([template], [b]) == pytest.approx(before, abs=1e-8)


def test_a_templates_length_does_not_link_it_to_its_reissue():
    old = [TranslatedRP(32, 28).under(key(i)).protect(x) for i, x in enumerate(features(400, 32))]
    new = [rewrap(template, key(i).wrap, secret(i + 10**6)) for i, template in enumerate(old)]
    assert abs(stats.pearsonr(np.linalg.norm(old, axis=(1, 2)), np.linalg.norm(new, axis=(1, 2))).statistic) < 0.15


def test_features_that_are_zero_or_not_numbers_never_match():
    matcher = TranslatedRP(8, 7).under(key(1))
    scores = matcher.scores([matcher.protect(np.ones((1, 8)))], [np.zeros((1, 8)), np.full((1, 8), np.nan)])
    assert not (scores >= -1).any()


@pytest.mark.parametrize("pin", [None, "482913"])
def test_a_rough_direction_is_the_exact_one_to_two_digits(pin, quick_argon2):
    scheme, features = TranslatedRP(128, 112), np.random.default_rng(0).normal(size=(1, 128))
    keys = [Key.under_new_pin(bytes(32), pin)[1] if pin and n % 2 else Key.generate().derive() for n in range(50)]
    templates = np.stack([scheme.under(key).protect(features) for key in keys])
    exact = [scheme.under(key).direction(template) for key, template in zip(keys, templates, strict=True)]
    assert np.linalg.norm(scheme.rough_directions(keys, templates) - exact, axis=(1, 2)).max() < 0.01
