"""Two later schemes, written as a user's own would be. They are examples to study, and protect no station."""

import functools
import hashlib
import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from reguise.arrays import Array, unit
from reguise.lab.schemes.paper import orthonormal
from reguise.lab.schemes.training import principal_components

Bytes = NDArray[np.uint8]

RIVALS = 4
"""The projections that compete for each index."""
LONGEST_CODEWORD = 64
DIGEST_BYTES = 32


class IndexOfMax:
    """M times over, keeps only which of a few random projections is the largest. Each index is stored one-hot."""

    fit = staticmethod(principal_components)

    def __init__(self, n: int, m: int, random: np.random.Generator) -> None:
        self.matrix = random.standard_normal((n, m * RIVALS))

    def protect(self, vectors: Array) -> Array:
        """The cosine of two such templates is the share of their indices that agree."""
        winners = (vectors @ self.matrix).reshape(len(vectors), -1, RIVALS).argmax(axis=2)
        return np.asarray(np.eye(RIVALS)[winners].reshape(len(vectors), -1))


class FuzzyCommitment:
    """Hides M signs of the features behind a random secret, and keeps the secret's hash. It needs no key.

    The secret is encoded with a first-order Reed-Muller code, whose words are the rows of a Hadamard matrix and their
    negatives: 7 bits of secret for each 64 signs. The template is the signs XOR that codeword. A probe near enough to
    the enrolment turns it back into a noisy codeword, which decodes to the secret, whose hash then matches.
    """

    fit = staticmethod(principal_components)

    def __init__(self, n: int, m: int, random: np.random.Generator) -> None:
        self._blocks = math.ceil(m / LONGEST_CODEWORD)
        length = m // self._blocks
        rows = hadamard(1 << (length - 1).bit_length(), np.float64)[:, :length]
        self._words, self._planes = np.vstack([rows, -rows]), _public_planes(n, self._blocks * length)
        self._seed = random.bytes(16)  # Only draws the secrets. Matching never uses it.

    def probe(self, vectors: Array) -> Array:
        """A probe keeps its real values, which decode better than their signs would."""
        return unit(vectors @ self._planes)

    def protect(self, vectors: Array) -> Bytes:
        draws = b"".join(hashlib.shake_256(self._seed + row.tobytes()).digest(self._blocks) for row in vectors)
        secrets = np.frombuffer(draws, np.uint8).reshape(len(vectors), -1) % len(self._words)
        masked = (self.probe(vectors) < 0) ^ (self._words[secrets].reshape(len(vectors), -1) < 0)
        return np.hstack([masked, [np.frombuffer(_digest(secret), np.uint8) for secret in secrets]]).astype(np.uint8)

    def compare(self, templates: Bytes, probes: Array) -> Array:
        """0 unless the probe opens the commitment, and then its cosine with the signs that come out."""
        scores = np.zeros((len(templates), len(probes)))
        for row, template in zip(scores, templates, strict=True):
            guesses, closeness = self._decode(_signs(template) * probes)
            digest = template[-DIGEST_BYTES:].tobytes()
            row[:] = closeness * [_digest(guess) == digest for guess in guesses]
        return scores

    def link(self, templates: Bytes, others: Bytes) -> Array:
        """The XOR of one person's two templates lies near a codeword, since the code is linear."""
        return np.array([self._decode(_signs(template) * _signs(others))[1] for template in templates])

    def _decode(self, noisy: Array) -> tuple[Bytes, Array]:
        """Each row's nearest codeword, as its secret, and how near it is."""
        fits = (noisy.reshape(-1, self._words.shape[1]) @ self._words.T).reshape(len(noisy), self._blocks, -1)
        return fits.argmax(axis=2).astype(np.uint8), fits.max(axis=2).sum(axis=1) / math.sqrt(noisy.shape[1])


@functools.lru_cache(8)
def _public_planes(n: int, m: int) -> Array:
    random = np.random.default_rng(0)
    return orthonormal(n, m, random) if m <= n else orthonormal(m, n, random).T


def _signs(templates: Bytes) -> Array:
    return 1.0 - 2.0 * templates[..., :-DIGEST_BYTES]


def _digest(secret: Bytes) -> bytes:
    return hashlib.sha256(secret.tobytes()).digest()
