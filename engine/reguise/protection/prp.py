"""Probabilistic random projections (Chong and Teoh, 2007).

Each frame of 2DPCA features is projected from p to m dimensions, y = R'w (equation 1). A linear map of a Gaussian
mixture is a Gaussian mixture, so the background model follows exactly: means R'mu_k and full covariances
R'(Sigma_k)R. A person's model is that mixture with its means adapted to their frames (Reynolds's MAP rule), and
the template is those means under the two keyed layers, Q(mean_k + p_k) + o_k. A probe scores its mean
log-likelihood ratio between the two models.

The background model is rebuilt from the presented key and never stored, and frames are never translated. A wrong
key therefore moves the person's model alone, far from all speech, and the ratio is far below zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, unit
from reguise.protection import matrices
from reguise.protection.keys import PresentedKey
from reguise.protection.layers import Layers, NoLayers, is_revealed
from reguise.protection.mixture import Mixture, log_sum_exp, posteriors


@dataclass(frozen=True)
class MixtureMatcher:
    projection: Array
    background: Mixture
    """In the projected space."""
    relevance: float
    layers: Layers | NoLayers

    def adapt(self, features: Array) -> Array:
        frames = features @ self.projection
        shares = posteriors(self.background.log_joint(frames))
        counts = shares.sum(axis=0)[:, None]
        means: Array = (shares.T @ frames + self.relevance * self.background.means) / (counts + self.relevance)
        return means

    def displacement(self, means: Array) -> Array:
        """How far each mean lies from the background's, weighted so that its length measures their divergence."""
        moved: Array = np.sqrt(self.background.weights)[:, None] * (means - self.background.means)
        return moved

    def protect(self, features: Array) -> Array:
        return self.layers.conceal(self.adapt(features))

    def add_look(self, template: Array, weight: float, features: Array) -> tuple[Array, float]:
        total = weight * self.layers.reveal(template) + self.adapt(features)
        return self.layers.conceal(total / (weight + 1)), weight + 1

    def blend(self, one: Array, other: Array, share: float) -> Array:
        """The layers are affine, so they need not come off."""
        return (1 - share) * one + share * other

    def likeness(self, one: Array, other: Array) -> float:
        moved = unit(self.displacement(self.layers.reveal(np.stack([one, other]))).reshape(2, -1))
        return float(moved[0] @ moved[1])

    def opens(self, template: Array) -> bool:
        return is_revealed(self.layers.reveal(template) - self.background.means)

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        everyone = [self.background.means, *self.layers.reveal(np.stack(templates))]
        models = [self.background.linear_terms(means) for means in everyone]
        likelihoods = np.empty((len(models), len(probes)))
        for column, probe in enumerate(probes):
            frames = probe @ self.projection
            shared = self.background.shared_terms(frames)
            for row, (slopes, intercepts) in enumerate(models):
                likelihoods[row, column] = log_sum_exp(shared + frames @ slopes.T + intercepts).mean()
        ratios: Array = likelihoods[1:] - likelihoods[0]
        return ratios


@dataclass(frozen=True)
class PRP:
    """`relevance` is the number of frames at which a Gaussian's mean moves half way to the person's own."""

    background: Mixture
    m: int
    relevance: float = 16.0

    def __post_init__(self) -> None:
        if not 0 < self.m <= self.p:
            raise ValueError(f"m must be between 1 and p = {self.p}; got {self.m}.")

    @property
    def p(self) -> int:
        return int(self.background.means.shape[1])

    def under(self, key: PresentedKey) -> MixtureMatcher:
        # Scores depend only on the subspace that R spans, so orthonormal columns lose nothing of the paper's.
        projection = matrices.orthonormal(key.secret, "projection", self.p, self.m)
        layers = Layers(key, (len(self.background.weights), self.m))
        return MixtureMatcher(projection, self.background.projected(projection), self.relevance, layers)

    def unprotected(self) -> MixtureMatcher:
        """The paper's 2DPCA-GMM."""
        return MixtureMatcher(np.eye(self.p), self.background, self.relevance, NoLayers())
