"""Random matrices drawn from a key. Every stored template depends on these exact numbers.

The stream for a secret and a label is AES-256-CTR from a zero counter, under
HKDF-Expand-SHA256(secret, info="reguise/" + label). It is read as little-endian 32-bit words w, each
giving u = (w + 1/2) / 2^32. Each pair (u1, u2) gives two normals by Box and Muller's transform,
sqrt(-2 ln u1) cos(2 pi u2) and then sqrt(-2 ln u1) sin(2 pi u2). Matrices fill row by row.
NumPy's own generators would not do: they are neither secret nor stable across versions.
"""

import math

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from reguise.arrays import Array


def normals(secret: bytes, label: str, shape: tuple[int, ...]) -> Array:
    """Independent standard normal entries."""
    count = math.prod(shape)
    pairs = (count + 1) // 2
    stream_key = HKDFExpand(SHA256(), 32, b"reguise/" + label.encode()).derive(secret)
    stream = Cipher(algorithms.AES256(stream_key), modes.CTR(bytes(16))).encryptor().update(bytes(8 * pairs))
    uniform = (np.frombuffer(stream, "<u4").reshape(pairs, 2) + 0.5) / 2**32
    radius, angle = np.sqrt(-2 * np.log(uniform[:, 0])), 2 * np.pi * uniform[:, 1]
    values = np.empty((pairs, 2))
    values[:, 0], values[:, 1] = radius * np.cos(angle), radius * np.sin(angle)
    return values.ravel()[:count].reshape(shape)


def gaussian(secret: bytes, label: str, n: int, m: int) -> Array:
    """The face paper's sqrt(N/M) R: N x M, with independent entries of variance 1/M (lemma 3.3)."""
    return normals(secret, label, (n, m)) / math.sqrt(m)


def orthonormal(secret: bytes, label: str, n: int, m: int) -> Array:
    """N x M with orthonormal columns, uniform over all such matrices: Gram-Schmidt of a Gaussian one."""
    q, r = np.linalg.qr(normals(secret, label, (n, m)))
    # QR is unique only up to each column's sign, on which LAPACK builds may differ.
    columns: Array = q * np.sign(np.diagonal(r))
    return columns
