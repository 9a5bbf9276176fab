import math

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.random_projection import johnson_lindenstrauss_min_dim

from reguise.arrays import unit
from reguise.lab.data.seeds import seeded_normals
from reguise.lab.experiments import formulas
from reguise.lab.experiments.privacy import estimate
from reguise.lab.schemes.paper import BIOHASHING, MRP, RP
from reguise.lab.schemes.training import Eigenfaces


def test_the_papers_worked_examples():
    assert f"{1 - formulas.pair_distorted(200, 0.3):.2%}" == "99.68%"
    assert formulas.leaks_to_recover(17_154, 200) == 86


@pytest.mark.parametrize(("m", "epsilon"), [(1, 0.5), (30, 0.1), (700, 0.3)])
def test_equation_6_is_a_chi_squared_interval(m, epsilon):
    outside = stats.chi2.cdf(m * (1 - epsilon), m) + stats.chi2.sf(m * (1 + epsilon), m)
    assert formulas.pair_distorted(m, epsilon) == pytest.approx(outside)


@pytest.mark.parametrize("points", [3, 100, 100_000])
def test_the_lemma_needs_fewer_dimensions_than_achlioptas(points):
    needed, achlioptas = formulas.lemma_m(0.3, points), formulas.achlioptas_m(0.3, points)
    # scikit-learn has the same bound at beta = 0, where the 6 is a 4.
    assert achlioptas == pytest.approx(1.5 * johnson_lindenstrauss_min_dim(points, eps=0.3), abs=3)
    assert needed < achlioptas
    assert formulas.all_kept(needed - 1, 0.3, points) < 1 - 1 / points <= formulas.all_kept(needed, 0.3, points)


def test_equation_12_is_computed_without_overflow():
    assert formulas.shell_bound(4, 3.0) == pytest.approx(1 / (4**4 - 2**4))
    assert formulas.shell_bound(200, 1000.0) == 0


def test_equation_11_bounds_the_exact_chance_and_equation_12_alone_does_not():
    m, length = np.arange(1, 60)[:, None], np.geomspace(0.2, 50, 60)
    assert np.all(formulas.false_accept(m, length) <= formulas.false_accept_bound(m, length))
    assert formulas.shell_bound(10, 3.0) < formulas.false_accept(10, 3.0)


@pytest.mark.parametrize(("m", "cosine"), [(2, 0.7), (5, 0.3), (10, -0.2)])
def test_a_random_direction_is_as_often_near_as_the_formula_says(m, cosine):
    near = unit(seeded_normals((20_000, m), 0))[:, 0] >= cosine
    assert formulas.direction_within(m, cosine) == pytest.approx(near.mean(), abs=0.01)


def test_the_short_cut_to_an_estimate_gives_what_whole_matrices_give():
    vector = unit(np.arange(1.0, 61))
    matrices = seeded_normals((1500, 60, 8), 0) / np.sqrt(8)
    whole = np.einsum("knm,km->kn", matrices, vector @ matrices) - vector
    short = np.array([estimate(vector, 8, 0, key) for key in range(1500)]) - vector
    assert stats.ks_2samp(np.sum(whole**2, axis=1), np.sum(short**2, axis=1)).pvalue > 0.01
    assert stats.ks_2samp(whole[:, -1], short[:, -1]).pvalue > 0.01
    assert np.mean(whole[:, -1] ** 2) == pytest.approx(formulas.element_variance(8, vector[-1]), rel=0.12)


def test_biohashings_false_accepts_are_the_papers_sum():
    assert formulas.biohash_false_accept(20, 6) == pytest.approx(sum(math.comb(20, i) for i in range(7)) / 2**20)


def test_a_secret_translation_adds_the_error_that_whole_matrices_give():
    vector, secret = np.eye(60)[0], 3 * np.eye(60)[1]
    matrices = seeded_normals((2000, 60, 8), 0) / np.sqrt(8)
    errors = np.einsum("knm,km->kn", matrices, (vector + secret) @ matrices) - vector
    assert np.sum(errors**2, axis=1).mean() == pytest.approx(formulas.squared_error(60, 8, 3), rel=0.05)


def test_eigenfaces_are_the_principal_components():
    pictures = np.random.default_rng(0).normal(size=(20, 300))
    found, reference = Eigenfaces.of(pictures, 50), PCA(19, svd_solver="full").fit(pictures)
    assert np.abs(found.axes.T @ reference.components_.T) == pytest.approx(np.eye(19), abs=1e-6)
    assert found.rebuilt(found(pictures)) == pytest.approx(pictures)


def test_each_method_compares_as_its_paper_does():
    rows = np.random.default_rng(0).normal(size=(6, 40))
    assert RP.measure.similarity(rows, rows) == pytest.approx(-pairwise_distances(rows), abs=1e-5)
    assert MRP.measure.similarity(rows, rows) == pytest.approx(1 - pairwise_distances(rows, metric="cosine"))
    hamming = pairwise_distances(rows >= 0, metric="hamming")
    assert BIOHASHING.measure.similarity(np.sign(rows), np.sign(rows)) == pytest.approx(1 - hamming)


@pytest.mark.parametrize("method", [RP.untranslated(), MRP], ids=lambda method: method.name)
def test_a_private_projection_gives_what_a_whole_matrix_gives(method):
    random = np.random.default_rng(0)
    rows = random.normal(1, 1, size=(2, 24))
    whole = [method(24, 6, random).protect(rows) for _ in range(600)]
    short = [method.protect_privately(method.own_coordinates(rows), 24, 6, random) for _ in range(600)]
    assert stats.ks_2samp([a @ b for a, b in whole], [a @ b for a, b in short]).pvalue > 0.01
