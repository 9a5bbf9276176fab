from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.mixture import GaussianMixture

from reguise.protection import matrices
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.layers import rewrap
from reguise.protection.mixture import Mixture, two_dimensional_pca
from reguise.protection.normalised_prp import Normalisation, NormalisedPRP
from reguise.protection.prp import PRP

K, P = 6, 12
KEY = Key(b"s" * 32, b"w" * 32)
RANDOM = np.random.default_rng(0)
WEIGHTS, MEANS = RANDOM.dirichlet(np.full(K, 5)), RANDOM.normal(size=(K, P))
VARIANCES = RANDOM.uniform(0.3, 1.5, (K, P))
SCHEME = PRP(Mixture.diagonal(WEIGHTS, MEANS, VARIANCES), m=10)


def speech(person, take, frames=300):
    voice = MEANS + 0.5 * np.random.default_rng(person).normal(size=(K, P))
    random = np.random.default_rng([person, take])
    sounds = random.choice(K, frames, p=WEIGHTS)
    return random.normal(voice[sounds], np.sqrt(VARIANCES[sounds]))


def reference_model(means, covariances):
    model = GaussianMixture(K, covariance_type="full")
    model.weights_, model.means_ = WEIGHTS, means
    model.precisions_cholesky_ = np.linalg.cholesky(np.linalg.inv(covariances))
    return model


def reference_score(projection, enrolment, probe):
    covariances = np.array([projection.T @ np.diag(variances) @ projection for variances in VARIANCES])
    background = reference_model(MEANS @ projection, covariances)
    shares = background.predict_proba(enrolment @ projection)
    counts = shares.sum(axis=0)[:, None]
    trust = counts / (counts + 16)
    means = trust * (shares.T @ enrolment @ projection / counts) + (1 - trust) * background.means_
    return reference_model(means, covariances).score(probe @ projection) - background.score(probe @ projection)


@pytest.mark.parametrize("m", [1, 5, 10, P])
def test_scores_equal_scikit_learns_under_the_papers_gaussian_matrix(m):
    enrolments, probes = [speech(1, 0), speech(2, 0)], [speech(1, 1, 50), speech(2, 1), speech(3, 1, 1)]
    matcher = replace(SCHEME, m=m).under(KEY.derive())
    projection = matrices.gaussian(KEY.seed, "projection", P, m)
    expected = [[reference_score(projection, enrolment, probe) for probe in probes] for enrolment in enrolments]
    np.testing.assert_allclose(matcher.scores([matcher.protect(e) for e in enrolments], probes), expected, atol=1e-7)


def test_the_unprotected_baseline_is_the_plain_likelihood_ratio():
    matcher = SCHEME.unprotected()
    score = matcher.scores([matcher.protect(speech(1, 0))], [speech(1, 1)])[0, 0]
    assert score == pytest.approx(reference_score(np.eye(P), speech(1, 0), speech(1, 1)))


def test_a_reissue_keeps_the_score_and_cancels_the_old_template():
    before, new_key = SCHEME.under(KEY.derive()), KEY.reissued()
    after, old, probes = SCHEME.under(new_key.derive()), before.protect(speech(1, 0)), [speech(1, 1)]
    kept, cancelled = after.scores([rewrap(old, KEY.wrap, new_key.wrap), old], probes)[:, 0]
    assert kept == pytest.approx(before.scores([old], probes)[0, 0], abs=1e-8)
    assert kept > 0.2
    assert cancelled < -100


def test_the_right_voice_under_a_wrong_secret_scores_far_below_any_stranger():
    template = SCHEME.under(KEY.derive()).protect(speech(1, 0))
    wrong = [SCHEME.under(PresentedKey(n.to_bytes(32), KEY.wrap)) for n in range(200)]
    assert max(matcher.scores([template], [speech(1, 1, 50)])[0, 0] for matcher in wrong) < -20


def test_a_second_look_raises_its_own_score_and_keeps_the_first():
    matcher = SCHEME.under(KEY.derive())
    first = matcher.protect(speech(1, 0))
    scores = matcher.scores([first, matcher.add_look(first, 1, speech(2, 0))[0]], [speech(1, 1), speech(2, 1)])
    assert scores[0, 1] < 0 < scores[1].min()


@pytest.mark.parametrize("m", [0, P + 1])
def test_m_outside_the_features_is_refused(m):
    with pytest.raises(ValueError, match=f"got {m}"):
        replace(SCHEME, m=m)


def test_2dpca_finds_scikit_learns_axes():
    frames = speech(1, 0)
    centre, axes = two_dimensional_pca(frames, 5)
    np.testing.assert_allclose(np.abs((frames - centre) @ axes), np.abs(PCA(5).fit_transform(frames)), atol=1e-9)


NUISANCES = RANDOM.normal(size=(2, K, P))
STREAMS = ((slice(4), 0.7), (slice(4, None), 0.3))
NORMALISED = NormalisedPRP(
    Mixture(WEIGHTS, MEANS, np.eye(P)[None]), m=10, normalisation=Normalisation(NUISANCES, STREAMS, noisy_rows=100)
)


def reference_streams(projection, features):
    background = reference_model(MEANS @ projection, np.array([np.eye(10)] * K))
    shares = background.predict_proba(features @ projection)
    counts = shares.sum(axis=0)[:, None]
    moved = np.sqrt(WEIGHTS)[:, None] * (shares.T @ features @ projection - counts * background.means_) / (counts + 16)
    nuisances = (NUISANCES @ projection).reshape(2, -1).T
    left = moved.ravel() - nuisances @ np.linalg.lstsq(nuisances, moved.ravel())[0]
    return left[None, :40], left[None, 40:]


def test_a_normalised_score_is_the_shared_cosine_of_the_streams_scaled_for_length():
    matcher, enrolment, probe = NORMALISED.under(KEY.derive()), speech(1, 0), speech(1, 1, 50)
    pairs = zip(*(reference_streams(matcher.projection, rows) for rows in (enrolment, probe)), strict=True)
    first, second = (cosine_similarity(*pair).item() for pair in pairs)
    score = matcher.scores([matcher.protect(enrolment)], [probe]).item()
    assert score == pytest.approx((0.7 * first + 0.3 * second) * np.sqrt(3), abs=1e-8)


def test_a_normalised_score_under_a_wrong_secret_is_far_below_any_cosine():
    template = NORMALISED.under(KEY.derive()).protect(speech(1, 0))
    wrong = [NORMALISED.under(PresentedKey(n.to_bytes(32), KEY.wrap)) for n in range(200)]
    assert max(matcher.scores([template], [speech(1, 0)]).item() for matcher in wrong) < -100
