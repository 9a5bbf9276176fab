import numpy as np
import pytest

from reguise.lab import Bench, Vectors, write_vectors


@pytest.fixture(scope="session")
def bench():
    """Shared, so that each sample file is described once."""
    return Bench()


@pytest.fixture
def vectors():
    """Sixteen people with six rows of 24 numbers each, who overlap a little."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(16, 1, 24)) + 0.9 * random.normal(size=(16, 6, 24))
    return Vectors(rows.reshape(-1, 24), np.repeat([f"p{person:02}" for person in range(16)], 6))


@pytest.fixture
def npz(vectors, tmp_path):
    write_vectors(path := tmp_path / "mine.npz", vectors)
    return path
