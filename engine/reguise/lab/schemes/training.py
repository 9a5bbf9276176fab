"""What a scheme learns from other people before it meets a key: a public transform of the features."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, unit
from reguise.lab.accuracy.metrics import Indices

MOST_TRAINING_ROWS = 3000
LONGEST_EMBEDDING = 1024
"""Longer vectors, such as pixels, must be reduced before an orthonormal matrix is drawn for them."""

Transform = Callable[[Array], Array]
Fit = Callable[[Array, Indices, int], Transform]
"""Called with the training people's vectors, the number of the person in each row, and M."""


@dataclass(frozen=True)
class Eigenfaces:
    """Equation 17: the mean, and the leading eigenvectors as columns."""

    mean: Array
    axes: Array
    variances: Array

    @classmethod
    def of(cls, training: Array, most: int) -> "Eigenfaces":
        """A linear kernel works on the pictures' small Gram matrix, several times faster than plain PCA on pixels."""
        from sklearn.decomposition import KernelPCA

        rows = training[:: math.ceil(len(training) / MOST_TRAINING_ROWS)]
        pca = KernelPCA(min(most, rows.shape[1]), kernel="linear", eigen_solver="dense").fit(rows)
        kept, mean = pca.eigenvalues_ > 1e-10 * len(rows), rows.mean(axis=0)
        values = pca.eigenvalues_[kept]
        return cls(mean, (rows - mean).T @ (pca.eigenvectors_[:, kept] / np.sqrt(values)), values / len(rows))

    def __call__(self, vectors: Array) -> Array:
        return (vectors - self.mean) @ self.axes

    def rebuilt(self, components: Array) -> Array:
        return self.mean + components @ self.axes.T


def principal_components(vectors: Array, labels: Indices, m: int) -> Eigenfaces:
    """The face paper's `fit`: 2M principal components. An embedding that has no more to give is only centred."""
    n = vectors.shape[1]
    if n <= LONGEST_EMBEDDING and 2 * m >= min(n, len(vectors)):
        return Eigenfaces(vectors.mean(axis=0), np.eye(n), vectors.var(axis=0))
    return Eigenfaces.of(vectors, 2 * m)


@dataclass(frozen=True)
class Trained:
    """A transform with the vectors that it was fitted to. Both are public, so a thief can undo it."""

    transform: Transform
    vectors: Array

    @functools.cached_property
    def outputs(self) -> Array:
        return self.transform(self.vectors)

    def undo(self, outputs: Array) -> Array:
        """Exact for principal components, and by least squares for any other transform."""
        if isinstance(self.transform, Eigenfaces):
            return self.transform.rebuilt(outputs)
        restored: Array = (outputs - self.outputs.mean(axis=0)) @ self._inverse + self.vectors.mean(axis=0)
        return restored

    def undo_direction(self, outputs: Array) -> Array:
        """For a scheme that hides the length of a vector: the thief assumes the usual one."""
        return self.undo(np.linalg.norm(self.outputs, axis=1).mean() * np.nan_to_num(unit(outputs)))

    @functools.cached_property
    def _inverse(self) -> Array:
        outputs, vectors = (rows - rows.mean(axis=0) for rows in (self.outputs, self.vectors))
        return np.asarray(np.linalg.pinv(outputs, 1e-3) @ vectors)
