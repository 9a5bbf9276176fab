"""PRP with normalised scores, so that one threshold serves for any voice, room and length of speech.

All Gaussians have the identity as covariance, which an orthonormal projection keeps. Write a model as its
displacement from the background, d_k = sqrt(w_k) (mean_k - mu_k). Then |d|^2 / 2 is its divergence from the
background, and the part of the log-likelihood ratio that depends on both sides is, to first order, the product of the
person's d with the d of a model adapted to the probe. The size of that product says more about the microphone than
about the speaker, so both are scaled to length 1 first, which does the work of Z-norm and T-norm with no cohort.

The score is 1 - |d_person - d_probe|^2 / 2: the normalised product under the right key, and far below -1 under any
other, since a wrong key moves the person's model far from every model of speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, unit
from reguise.protection.keys import PresentedKey
from reguise.protection.prp import PRP, MixtureMatcher


@dataclass(frozen=True)
class Normalisation:
    nuisances: Array
    """r x K x p: the displacements that noise and accents cause, which count for nothing."""
    streams: tuple[tuple[slice, float], ...]
    """Groups of Gaussians that model different kinds of row, each with its share of the score."""
    noisy_rows: float
    """The rows at which half of a probe's displacement is chance. Short probes are scaled up to match long ones."""


@dataclass(frozen=True)
class NormalisedMatcher(MixtureMatcher):
    normalisation: Normalisation
    nuisances: Array
    """Orthonormal columns, in the space of flattened projected displacements."""

    def normalised(self, means: Array) -> Array:
        moved = self.displacement(means)
        moved -= (self.nuisances @ (moved.ravel() @ self.nuisances)).reshape(moved.shape)
        for gaussians, share in self.normalisation.streams:
            moved[gaussians] = np.sqrt(share) * unit(moved[gaussians].ravel()).reshape(-1, moved.shape[1])
        return self.background.means + moved / np.sqrt(self.background.weights)[:, None]

    def adapt(self, features: Array) -> Array:
        return self.normalised(super().adapt(features))

    def add_look(self, template: Array, weight: float, features: Array) -> tuple[Array, float]:
        mean = (weight * self.layers.reveal(template) + self.adapt(features)) / (weight + 1)
        return self.layers.conceal(self.normalised(mean)), (weight + 1) * float(np.linalg.norm(self.displacement(mean)))

    def blend(self, one: Array, other: Array, share: float) -> Array:
        return self.layers.conceal(self.normalised(self.layers.reveal(super().blend(one, other, share))))

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        enrolled = self.displacement(self.layers.reveal(np.stack(templates))).reshape(len(templates), -1)
        presented = np.stack([self.displacement(self.adapt(probe)).ravel() for probe in probes])
        gains = np.sqrt([1 + self.normalisation.noisy_rows / len(probe) for probe in probes])
        scores: Array = gains * (enrolled @ presented.T + (1 - np.sum(enrolled**2, axis=1, keepdims=True)) / 2)
        return scores


@dataclass(frozen=True, kw_only=True)
class NormalisedPRP(PRP):
    normalisation: Normalisation

    def under(self, key: PresentedKey) -> NormalisedMatcher:
        return self._normalising(super().under(key))

    def unprotected(self) -> NormalisedMatcher:
        return self._normalising(super().unprotected())

    def _normalising(self, plain: MixtureMatcher) -> NormalisedMatcher:
        projected = self.normalisation.nuisances @ plain.projection
        nuisances = np.linalg.qr(projected.reshape(len(projected), -1).T)[0]
        return NormalisedMatcher(
            plain.projection, plain.background, plain.relevance, plain.layers, self.normalisation, nuisances
        )
