"""The schemes that the face paper compares, as it describes them. The product uses none of this code.

RP projects the pixels with a Gaussian matrix, and PCARP does so to J = 2M principal components. MRP (Teoh and
Yuang) projects those components with an orthonormal matrix and compares by angle. BioHashing (Ngo, Teoh and Goh)
keeps only the signs of that projection, and counts those that differ.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from reguise.arrays import Array, unit
from reguise.protection import matrices

TRANSLATION = 100.0
"""Each element of the paper's d, for pixels of unit variance."""


class Measure(Enum):
    EUCLIDEAN = auto()
    ANGLE = auto()
    HAMMING = auto()


@dataclass(frozen=True)
class Method:
    name: str
    on_pixels: bool
    measure: Measure

    @property
    def translates(self) -> bool:
        """A translation keeps Euclidean distances only. The other two schemes use orthonormal matrices instead."""
        return self.measure is Measure.EUCLIDEAN

    def matrix(self, secret: bytes, n: int, m: int) -> Array:
        return (matrices.gaussian if self.translates else matrices.orthonormal)(secret, "lab", n, m)

    def project_privately(self, coordinates: Array, secret: bytes, n: int, m: int) -> Array:
        """Project a few vectors, given as `own_coordinates`, under a key that meets no others.

        Both kinds of matrix look the same from every direction, so only the rows that meet the vectors are drawn.
        """
        if self.translates:
            return coordinates @ matrices.gaussian(secret, "lab", coordinates.shape[1], m)
        return coordinates @ matrices.orthonormal(secret, "lab", n, coordinates.shape[1])[:m].T

    def distances(self, first: Array, second: Array) -> Array:
        """Between all pairs of rows. Angles and signs are compared on the unit sphere, which keeps their order."""
        if self.measure is not Measure.EUCLIDEAN:
            signs = self.measure is Measure.HAMMING
            first, second = (unit(np.where(rows >= 0, 1.0, -1.0) if signs else rows) for rows in (first, second))
        # In place, since there are millions of pairs.
        squares: Array = (-2 * first) @ second.T
        squares += np.sum(first**2, axis=1)[:, None]
        squares += np.sum(second**2, axis=1)
        distances: Array = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
        if self.measure is Measure.HAMMING:  # So that equal counts of differing signs are ties.
            distances.round(7, out=distances)
        return distances


RP = Method("RP", True, Measure.EUCLIDEAN)
PCARP = Method("PCARP", False, Measure.EUCLIDEAN)
MRP = Method("MRP", False, Measure.ANGLE)
BIOHASHING = Method("BioHashing", False, Measure.HAMMING)
METHODS = (RP, PCARP, MRP, BIOHASHING)


def own_coordinates(vectors: Array) -> Array:
    """The rows in an orthonormal basis of their own span, which keeps all their lengths and angles."""
    return np.asarray(np.linalg.qr(vectors.T, mode="r"), np.float64).T


def eigenfaces(training: Array, most: int) -> tuple[Array, Array]:
    """Equation 17's mean and leading eigenvectors, as columns, by way of the pictures' small Gram matrix."""
    mean = training.mean(axis=0)
    centred = training - mean
    values, vectors = np.linalg.eigh(centred @ centred.T)
    kept = np.flatnonzero(values > 1e-9 * math.prod(training.shape))[::-1][:most]
    return mean, centred.T @ (vectors[:, kept] / np.sqrt(values[kept]))
