"""The face paper's formulas. G is the regularised lower incomplete gamma function."""

import bisect
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betainc, gammainc, gammaincc, gammaincinv

from reguise.arrays import Array

QUANTILES = 1000


def pair_distorted(m: ArrayLike, epsilon: float) -> Array:
    """1 minus equation 6: the chance that one squared distance changes by more than a factor 1 +- epsilon."""
    half = np.asarray(m) / 2
    return np.asarray(gammainc(half, (1 - epsilon) * half) + gammaincc(half, (1 + epsilon) * half))


def all_kept(m: ArrayLike, epsilon: float, points: int) -> Array:
    """Lemma 3.6: a lower bound on the chance that every distance between the points is kept."""
    return np.asarray(np.maximum(0, 1 - math.comb(points, 2) * pair_distorted(m, epsilon)))


def achlioptas_m(epsilon: float, points: int) -> int:
    """The M at which Achlioptas keeps every distance with a chance of 1 - 1/n (his beta = 1)."""
    return math.ceil(6 * math.log(points) / (epsilon**2 / 2 - epsilon**3 / 3))


def lemma_m(epsilon: float, points: int) -> int:
    """The least M at which lemma 3.6 promises the same."""
    candidates = range(1, achlioptas_m(epsilon, points) + 1)
    return 1 + bisect.bisect_left(candidates, True, key=lambda m: bool(all_kept(m, epsilon, points) >= 1 - 1 / points))


def shell_bound(m: ArrayLike, length: ArrayLike) -> Array:
    """Equation 12, t^M / ((l + t)^M - (l - t)^M), with the length l in units of the threshold t.

    Where l is at most t the inner sphere vanishes, which is equation 8.
    """
    outer, inner = np.asarray(length, float) + 1, np.maximum(np.asarray(length, float) - 1, 0)
    power = np.asarray(m, float)
    return np.asarray(outer**-power / (1 - (inner / outer) ** power))


def false_accept_bound(m: ArrayLike, length: ArrayLike) -> Array:
    """Equation 11. By lemma 3.3's proof, M l_G^2 / l^2 is chi-squared with M degrees of freedom."""
    half = np.asarray(m) / 2
    return np.asarray(np.minimum(1, gammainc(half, half / np.square(length)) + shell_bound(m, length)))


def false_accept(m: ArrayLike, length: ArrayLike) -> Array:
    """What equation 11 bounds, for one vector under two keys: their difference is Gaussian with twice the variance."""
    half = np.asarray(m) / 2
    return np.asarray(gammainc(half, half / (2 * np.square(length))))


def element_variance(m: int, element: float) -> float:
    """Equation 15, for a vector of length 1. By equation 14 the estimate has no bias."""
    return (1 + element**2) / m


def privacy_kept(n: int, m: ArrayLike, tau: ArrayLike) -> Array:
    """Equation 16, for a vector of length 1: the chance that the estimate's squared error is above tau."""
    return np.asarray(gammaincc(n / 2, np.multiply(m, tau) / 2))


def privacy_exact(n: int, m: int, tau: ArrayLike) -> Array:
    """What equation 16 approximates.

    With s the template's squared length, the squared error is (s - 1)^2 + s X / M, where M s and X are independent
    and chi-squared with M and N - 1 degrees of freedom. This is the mean over evenly spaced quantiles of s.
    """
    s = gammaincinv(m / 2, (np.arange(QUANTILES) + 0.5) / QUANTILES) / (m / 2)
    room = np.maximum(np.asarray(tau, float)[..., None] - (s - 1) ** 2, 0)
    return np.asarray(gammaincc((n - 1) / 2, m * room / (2 * s)).mean(axis=-1))


def squared_error(n: int, m: ArrayLike, secret_length: ArrayLike = 0) -> Array:
    """Equation 15 summed over the elements, for a vector of length 1 that was moved by a secret d of this length.

    The thief estimates z + d, so both the variance and d itself count as error. A d that is known counts as 0.
    """
    squared = np.square(secret_length)
    return np.asarray((n + 1) / np.asarray(m) * (1 + squared) + squared)


def biohash_false_accept(m: ArrayLike, differing: ArrayLike) -> Array:
    """Section II: the chance that M-bit codes under two keys differ in at most this many bits."""
    return np.asarray(bdtr(np.floor(np.asarray(differing) + 1e-9), m, 0.5))


def leaks_to_recover(n: int, m: int) -> int:
    """The templates, each with its own matrix, that give N equations."""
    return math.ceil(n / m)


def direction_within(m: int, cosine: float) -> float:
    """The chance that a random direction in M dimensions has at least this cosine with a given one."""
    cap = betainc((m - 1) / 2, 0.5, 1 - min(1, cosine**2)) / 2
    return float(cap if cosine >= 0 else 1 - cap)
