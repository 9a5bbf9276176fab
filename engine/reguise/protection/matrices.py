"""Random matrices drawn from a key. Every stored template depends on these exact numbers.

The stream for a secret and a label is AES-256-CTR from a zero counter, under
HKDF-Expand-SHA256(secret, info="reguise/" + label). It is read as little-endian 32-bit words w, each
giving u = (w + 1/2) / 2^32. Each pair (u1, u2) gives two normals by Box and Muller's transform,
sqrt(-2 ln u1) cos(2 pi u2) and then sqrt(-2 ln u1) sin(2 pi u2). Matrices fill row by row.
NumPy's own generators would not do: they are neither secret nor stable across versions.
"""

import math
from collections.abc import Sequence

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

from reguise.arrays import Array
from reguise.protection.keys import subkey

_BLOCK = 16_384
"""Pairs are drawn in blocks that stay in the processor's cache."""
_HIGH, _MIDDLE, _LOW = np.exp(2j * np.pi / 2**32 * (np.arange(2048) * [[2**22], [2**11], [1]] + [[0], [0], [0.5]]))
"""cos(2 pi u) + i sin(2 pi u) is the product of an entry of each, by eleven bits of w. A cosine is slower."""


def normals(secret: bytes, label: str, shape: tuple[int, ...]) -> Array:
    """Independent standard normal entries."""
    count = math.prod(shape)
    stream = _stream(secret, label)
    pairs = np.empty((count + 1) // 2, np.complex128)
    for start in range(0, len(pairs), _BLOCK):
        block = pairs[start : start + _BLOCK]
        words = np.frombuffer(stream.update(bytes(8 * len(block))), "<u4")
        radii, angles = np.sqrt(-2 * np.log((words[::2] + 0.5) / 2**32)), words[1::2].astype(np.intp)
        block[:] = radii * _HIGH.take(angles >> 22) * _MIDDLE.take(angles >> 11 & 2047) * _LOW.take(angles & 2047)
    return pairs.view(np.float64)[:count].reshape(shape)


def gaussian(secret: bytes, label: str, n: int, m: int) -> Array:
    """The face paper's sqrt(N/M) R: N x M, with independent entries of variance 1/M (lemma 3.3)."""
    matrix = normals(secret, label, (n, m))
    matrix /= math.sqrt(m)
    return matrix


def orthonormal(secret: bytes, label: str, n: int, m: int) -> Array:
    """N x M with orthonormal columns, uniform over all such matrices: Gram-Schmidt of a Gaussian one."""
    q, r = np.linalg.qr(normals(secret, label, (n, m)))
    # QR is unique only up to each column's sign, on which LAPACK builds may differ.
    columns: Array = q * np.sign(np.diagonal(r))
    return columns


def rough_factors(secrets: Sequence[bytes], label: str, n: int, m: int) -> tuple[Array, Array]:
    """For each secret, G and L such that `orthonormal` is G inv(L'), to about five digits, in a quarter of its time.

    G is the Gaussian matrix, drawn in single precision, and LL' = G'G. Raises `LinAlgError` if a G is all but singular.
    """
    zeros = bytes(8 * ((n * m + 1) // 2))
    words = np.frombuffer(b"".join(_stream(secret, label).update(zeros) for secret in secrets), "<u4")
    radii, angles = (words.reshape(-1, 2).T.astype(np.float32, order="C") + np.float32(0.5)) * np.float32(2**-32)
    radii, angles = np.sqrt(-2 * np.log(radii)), angles * np.float32(2 * np.pi)
    pairs = np.empty((len(radii), 2))
    pairs[:, 0], pairs[:, 1] = radii * np.cos(angles), radii * np.sin(angles)
    stack = pairs.reshape(len(secrets), -1)[:, : n * m].reshape(-1, n, m)
    return stack, np.asarray(np.linalg.cholesky(stack.mT @ stack), np.float64)


def _stream(secret: bytes, label: str) -> CipherContext:
    return Cipher(algorithms.AES256(subkey(secret, label)), modes.CTR(bytes(16))).encryptor()
