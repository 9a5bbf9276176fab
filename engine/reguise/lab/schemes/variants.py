"""The schemes that experiments run: an engine's own at another M, the papers' plainer forms, and any on vectors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from reguise.arrays import Array
from reguise.engines.base import Engine
from reguise.lab.data.seeds import generator_of
from reguise.lab.schemes.own import Checked, OwnScheme
from reguise.lab.schemes.paper import MRP, TRANSLATION, Method, Projection
from reguise.lab.schemes.training import LONGEST_EMBEDDING
from reguise.protection import matrices
from reguise.protection.keys import PresentedKey
from reguise.protection.layers import NoLayers
from reguise.protection.mixture import Mixture, log_sum_exp
from reguise.protection.prp import PRP, MixtureMatcher
from reguise.protection.translated_rp import ProjectionMatcher, TranslatedRP

Projecting = TranslatedRP | PRP
Keyed = ProjectionMatcher | MixtureMatcher

FEW_KEYS = 4
"""How many projections an experiment draws where each is costly."""
PAPER_M = 200


class Scorer(Protocol):
    """What trials need of a scheme under one key."""

    def protect(self, features: Array) -> Array: ...

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array: ...


class Keyable(Protocol):
    def under(self, key: PresentedKey) -> Scorer: ...

    def unprotected(self) -> Scorer: ...


def costly(scheme: object) -> bool:
    """Whether a key's projection has millions of entries, as that of the paper's pixels has."""
    return isinstance(scheme, TranslatedRP | VectorScheme) and scheme.n * scheme.m > 1_000_000


def scheme_of(engine: Engine, m: int | None = None) -> Projecting:
    scheme = engine.scheme
    if not isinstance(scheme, Projecting):
        raise TypeError(f"The lab does not know the scheme of {engine.name}.")
    return scheme if m is None else replace(scheme, m=m)


def scheme_for_vectors(n: int) -> TranslatedRP:
    """Reguise's scheme for a user's features: as for a neural engine's or, if they are very long, as for pixels."""
    if n <= LONGEST_EMBEDDING:
        return TranslatedRP(n, math.ceil(7 * n / 8))
    return TranslatedRP(n, PAPER_M, orthonormal=False)


def width_of(scheme: "Projecting | VectorScheme") -> int:
    """The dimensions before projection: the face paper's N, or the voice paper's p."""
    return scheme.p if isinstance(scheme, PRP) else scheme.n


def shape_of(scheme: Projecting) -> tuple[int, int]:
    """A template's rows and columns."""
    return 1 if isinstance(scheme, TranslatedRP) else len(scheme.background.weights), scheme.m


class Translation(NoLayers):
    """The face paper's d alone, as its image under the key's projection."""

    def __init__(self, key: PresentedKey, shape: tuple[int, int]) -> None:
        self._translation = TRANSLATION * matrices.gaussian(key.secret, "translation", *shape)

    def conceal(self, values: Array) -> Array:
        return values + self._translation

    def reveal(self, templates: Array) -> Array:
        return templates - self._translation


@dataclass(frozen=True)
class Unwrapped:
    """An engine's scheme as in the papers: without Reguise's wrap, and with or without the translation."""

    scheme: Projecting
    translated: bool = False

    def under(self, key: PresentedKey) -> Keyed:
        layers = Translation(key, shape_of(self.scheme)) if self.translated else NoLayers()
        return replace(self.scheme.under(key), layers=layers)

    def unprotected(self) -> Keyed:
        return self.scheme.unprotected()


@dataclass(frozen=True)
class VectorMatcher:
    protection: Projection | Checked

    def protect(self, features: Array) -> Array:
        return self.protection.protect(features)

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        return self.protection.compare(np.concatenate(templates), self.protection.probe(np.concatenate(probes)))


@dataclass(frozen=True)
class VectorScheme:
    """One of the face paper's methods, or a user's own, from `n` features to `m`."""

    method: Method | OwnScheme
    n: int
    m: int

    def under(self, key: PresentedKey) -> VectorMatcher:
        return VectorMatcher(self.method(self.n, self.m, generator_of(key)))

    def unprotected(self) -> VectorMatcher:
        return VectorMatcher((self.method if isinstance(self.method, Method) else MRP).unprojected())


@dataclass(frozen=True)
class TrainedMatcher:
    """A template holds a row for each Gaussian: its weight, its mean and its variances."""

    projection: Array
    background: Array
    """In the same form as a template."""

    def protect(self, features: Array) -> Array:
        from sklearn.mixture import GaussianMixture

        weights, means, variances = _parts(self.background)
        start = {"weights_init": weights / weights.sum(), "means_init": means, "precisions_init": 1 / variances}
        # The floor keeps a Gaussian that gets only a frame or two from shrinking to a point.
        mixture = GaussianMixture(
            len(weights), covariance_type="diag", tol=0.02, reg_covar=0.05 * variances.mean(), **start
        ).fit(features @ self.projection)
        return np.column_stack([mixture.weights_, mixture.means_, mixture.covariances_])

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        weights, means, variances = _parts(np.concatenate([self.background, *templates]))
        constants = np.log(weights) - np.sum(np.log(2 * np.pi * variances) + means**2 / variances, axis=1) / 2
        slopes = np.hstack([means / variances, -0.5 / variances]).T
        likelihoods = np.empty((1 + len(templates), len(probes)))
        for column, probe in enumerate(probes):
            frames = probe @ self.projection
            joint = np.hstack([frames, frames**2]) @ slopes + constants
            likelihoods[:, column] = log_sum_exp(joint.reshape(len(frames), len(likelihoods), -1)).mean(axis=0)
        ratios: Array = likelihoods[1:] - likelihoods[0]
        return ratios


def _parts(rows: Array) -> tuple[Array, Array, Array]:
    means, variances = np.hsplit(rows[:, 1:], 2)
    return rows[:, 0], means, variances


@dataclass(frozen=True)
class TrainedPRP:
    """The voice paper's own PRP: EM trains each person's weights, means and variances on their projected frames."""

    background: Mixture
    m: int

    def under(self, key: PresentedKey) -> TrainedMatcher:
        return self._through(matrices.orthonormal(key.secret, "projection", self.background.means.shape[1], self.m))

    def unprotected(self) -> TrainedMatcher:
        return self._through(np.eye(self.background.means.shape[1]))

    def _through(self, projection: Array) -> TrainedMatcher:
        mixture = self.background.projected(projection)
        variances = np.broadcast_to(np.diagonal(mixture.covariances, axis1=1, axis2=2), mixture.means.shape)
        return TrainedMatcher(projection, np.column_stack([mixture.weights, mixture.means, variances]))
