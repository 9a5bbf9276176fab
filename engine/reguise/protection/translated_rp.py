"""Translated random projection (Wang and Plataniotis, 2010).

A random projection R from N to M dimensions keeps squared distances within a factor 1 +- epsilon with the
probability of equation 6, and a translation added to both vectors changes no distance. With y = unit(R'x) the
template is t = Q(y + p) + o, and a probe scores 1 - |Q'(t - o) - p - y_probe|^2 / 2. That is the cosine of the
projected vectors under the right key, and far below -1 under any other.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, unit
from reguise.protection import matrices
from reguise.protection.keys import PresentedKey
from reguise.protection.layers import Layers, NoLayers, is_revealed, roughly_revealed


@dataclass(frozen=True)
class ProjectionMatcher:
    projection: Array | None
    layers: Layers | NoLayers

    def project(self, features: Array) -> Array:
        return unit(features if self.projection is None else features @ self.projection)

    def protect(self, features: Array) -> Array:
        return self.layers.conceal(self.project(features))

    def add_look(self, template: Array, weight: float, features: Array) -> tuple[Array, float]:
        total = weight * self.layers.reveal(template) + self.project(features)
        return self.layers.conceal(unit(total)), float(np.linalg.norm(total))

    def blend(self, one: Array, other: Array, share: float) -> Array:
        return self.layers.conceal(unit(self.layers.reveal((1 - share) * one + share * other)))

    def likeness(self, one: Array, other: Array) -> float:
        return float(np.vdot(self.layers.reveal(one), self.layers.reveal(other)))

    def opens(self, template: Array) -> bool:
        return is_revealed(self.layers.reveal(template))

    def direction(self, template: Array) -> Array:
        """The template among the features. Its product with a probe is the score, but for a factor near sqrt(M/N)."""
        revealed = self.layers.reveal(template)
        return revealed if self.projection is None else revealed @ self.projection.T

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        enrolled = self.layers.reveal(np.concatenate(templates))
        presented = self.project(np.concatenate(probes))
        # 1 - |a - b|^2 / 2 with |b| = 1, expanded so that all pairs take one matrix product.
        scores: Array = enrolled @ presented.T + (1 - np.sum(enrolled**2, axis=1, keepdims=True)) / 2
        return scores


@dataclass(frozen=True)
class TranslatedRP:
    """From `n` features to `m` stored values. The paper's Gaussian matrix needs N much larger than M."""

    n: int
    m: int
    orthonormal: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.m <= self.n:
            raise ValueError(f"M must be between 1 and N = {self.n}; got {self.m}.")

    def under(self, key: PresentedKey) -> ProjectionMatcher:
        draw = matrices.orthonormal if self.orthonormal else matrices.gaussian
        return ProjectionMatcher(draw(key.secret, "projection", self.n, self.m), Layers(key, (1, self.m)))

    def rough_directions(self, keys: Sequence[PresentedKey], templates: Array) -> Array:
        """`under(key).direction(template)` for each of a stack, to two digits: for a search among thousands."""
        directions, right = np.empty((len(keys), 1, self.n)), np.zeros(len(keys), bool)
        with suppress(np.linalg.LinAlgError):
            revealed = roughly_revealed(keys, templates)
            gaussian, lower = matrices.rough_factors([key.secret for key in keys], "projection", self.n, self.m)
            directions[:] = (gaussian @ np.linalg.solve(lower.mT, revealed.mT)).mT
            # The length is 1 unless this key's matrix is one of the few that the quick way cannot invert.
            right = self.orthonormal & (np.abs(np.linalg.norm(revealed, axis=(1, 2)) - 1) < 1e-3)
        for place in np.flatnonzero(~right).tolist():
            directions[place] = self.under(keys[place]).direction(templates[place])
        return directions

    def unprotected(self) -> ProjectionMatcher:
        return ProjectionMatcher(None, NoLayers())
