"""Trained schemes, and the two later examples, on made-up embeddings of 128 numbers."""

import numpy as np
import pytest

from reguise import lab
from reguise.arrays import unit
from reguise.lab.schemes.modern import FuzzyCommitment, IndexOfMax

RANDOM = np.random.default_rng(0)
ROWS = unit(RANDOM.normal(size=(20, 1, 128)) + 0.5 * RANDOM.normal(size=(20, 5, 128)))
EMBEDDINGS = lab.Vectors(ROWS.reshape(-1, 128), np.repeat(range(20), 5))


def table(name, **choices):
    result = lab.run(name, EMBEDDINGS, keys=1, **choices)
    return [dict(zip(result.header, row, strict=True)) for row in result.rows]


@pytest.mark.parametrize("m", [64, 128])
def test_biohashing_takes_as_many_bits_as_an_embedding_has_numbers(m):
    row = table("compare", scheme="biohashing", m=m)[0]
    assert (row["M"], row["EER"]) == (m, pytest.approx(0, abs=0.01))


def test_a_scheme_is_fitted_once_on_people_who_are_not_tested_and_compared_at_the_same_m():
    fits, protected = [], []

    class Halved:
        @staticmethod
        def fit(vectors, labels, m):
            fits.append((vectors, labels, m))
            return lambda rows: rows[:, :64]

        def __init__(self, n, m, random):
            assert n == 64

        def protect(self, vectors):
            protected.extend(vectors[:, 0])
            return vectors

    rows = table("compare", curves=[lab.CurveChoice(EMBEDDINGS, "", each) for each in ("rp", "biohashing", Halved)])
    ((vectors, labels, m),) = fits
    assert [row["M"] for row in rows] == [m, m, m, None]
    assert (len(labels), len(set(labels))) == (len(vectors), 10)
    assert set(protected).isdisjoint(vectors[:, 0])
    # What a thief gets is judged against the whole embedding, of which this scheme keeps half.
    stolen = next(row for row in table("known-matrix", scheme=Halved) if row["Case"] == "Key")
    assert stolen["Likeness"] < 0.75


def test_a_commitment_opens_to_its_owner_under_any_key_and_to_nobody_else():
    maker, other = (FuzzyCommitment(128, 128, np.random.default_rng(key)) for key in (0, 1))
    templates = maker.protect(ROWS[:, 0])
    assert np.array_equal(other.compare(templates, other.probe(ROWS[:, 1])) > 0, np.eye(20))
    agreement = np.mean(templates[:, :128] == (maker.probe(ROWS[:, 0]) < 0))
    assert agreement == pytest.approx(0.5, abs=0.05)
    templates[:, -1] ^= 1
    assert not other.compare(templates, other.probe(ROWS[:, 0])).any()


def test_two_commitments_to_one_person_are_linked_through_the_code():
    rows = table("unlinkability", scheme="commitment", m=128, pairs=100)
    assert next(row["FCMR = FNCMR"] for row in rows if row["Link"] == "Its own score") == 0


def test_index_of_max_keeps_only_ranks_and_its_key_still_gives_the_features_away():
    scheme = IndexOfMax(128, 64, np.random.default_rng(0))
    assert np.array_equal(scheme.protect(ROWS[0]), scheme.protect(7 * ROWS[0]))
    assert scheme.protect(ROWS[0]).sum(axis=1).tolist() == [64] * 5
    forged = next(row for row in table("forgery", scheme="iom", m=128) if (row["Thief"], row["M"]) == ("Key", 128))
    assert forged["Before renewal"] == 1


def test_evaluate_gives_the_unprotected_row_a_threshold_on_its_own_scale(cli, npz):
    for given in ([], ["--threshold", 0.9]):
        found = cli("lab", "evaluate", npz, "--scheme", "biohashing", "--fmr", 0.1, *given, "--json").json["scenarios"]
        assert found["unprotected"]["false_match"]["value"] == pytest.approx(0.1, abs=0.01)
        assert found["unprotected"]["threshold"] < 0.5 < found["stolen-key"]["threshold"]
