"""Gaussian mixtures and 2DPCA, the two public models that PRP stands on. Frames are rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reguise.arrays import Array


def log_sum_exp(values: Array) -> Array:
    """Along the last axis."""
    peak = values.max(axis=-1)
    total: Array = peak + np.log(_relative(values, peak).sum(axis=-1))
    return total


def posteriors(log_joint: Array) -> Array:
    shares = _relative(log_joint, log_joint.max(axis=-1))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _relative(logs: Array, peak: Array) -> Array:
    # Numbers near underflow are many times slower to work with, and count for nothing.
    ratios: Array = np.exp(np.maximum(logs - peak[..., None], -100))
    return ratios


@dataclass(frozen=True)
class Mixture:
    """K Gaussians in p dimensions: `weights` is K, `means` K x p and `covariances` K x p x p (1 x p x p if shared)."""

    weights: Array
    means: Array
    covariances: Array

    @classmethod
    def diagonal(cls, weights: Array, means: Array, variances: Array) -> "Mixture":
        return cls(weights, means, variances[:, :, None] * np.eye(means.shape[1]))

    def projected(self, projection: Array) -> "Mixture":
        """The mixture that R'x follows when x follows this one."""
        return Mixture(self.weights, self.means @ projection, projection.T @ self.covariances @ projection)

    @cached_property
    def precisions(self) -> Array:
        return np.asarray(np.linalg.inv(self.covariances), np.float64)

    @cached_property
    def _log_scales(self) -> Array:
        scales: Array = np.log(self.weights) - np.linalg.slogdet(2 * np.pi * self.covariances)[1] / 2
        return scales

    @cached_property
    def _own_terms(self) -> tuple[Array, Array]:
        return self.linear_terms(self.means)

    def linear_terms(self, means: Array) -> tuple[Array, Array]:
        """The slopes and intercepts in x of all that depends on the means in `log_joint`."""
        slopes = (self.precisions @ means[:, :, None])[:, :, 0]
        return slopes, -np.sum(slopes * means, axis=1) / 2

    def shared_terms(self, frames: Array) -> Array:
        """The rest of `log_joint`, which every model with these weights and covariances shares."""
        terms: Array = self._log_scales - np.einsum("ktp,tp->tk", frames @ self.precisions, frames) / 2
        return terms

    def log_joint(self, frames: Array) -> Array:
        """ln w_k N(x_t; mu_k, Sigma_k): a row for each frame and a column for each Gaussian."""
        slopes, intercepts = self._own_terms
        return self.shared_terms(frames) + frames @ slopes.T + intercepts


def two_dimensional_pca(frames: Array, p: int) -> tuple[Array, Array]:
    """The mean and the q x p axes of 2DPCA, which turn a q x r feature matrix X of any length r into W, p x r.

    The axes are the leading eigenvectors of the mean of (X - mean)(X - mean)' over the training matrices.
    """
    axes = np.linalg.eigh(np.cov(frames, rowvar=False))[1][:, ::-1][:, :p]
    return frames.mean(axis=0), axes * np.sign(axes.sum(axis=0))
