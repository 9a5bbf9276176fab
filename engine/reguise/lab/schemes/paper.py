"""The schemes that the face paper compares, as it describes them. The product uses none of this code.

RP translates the pixels by d and projects them with a Gaussian matrix, and PCARP does so to J = 2M principal
components. MRP (Teoh and Yuang) projects those components with an orthonormal matrix and compares by angle.
BioHashing (Ngo, Teoh and Goh) keeps only the signs of that projection, and counts those that agree.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from reguise.arrays import Array, unit
from reguise.lab.schemes.training import Fit, principal_components

TRANSLATION = 100.0
"""The length of the paper's d, for features of length 1. All its elements are equal."""


class Measure(Enum):
    EUCLIDEAN = auto()
    ANGLE = auto()
    HAMMING = auto()

    def similarity(self, first: Array, second: Array) -> Array:
        """Between all pairs of rows: minus the distance, the cosine, or the share of signs that agree."""
        if self is Measure.ANGLE:
            return unit(first) @ unit(second).T
        if self is Measure.HAMMING:
            return np.asarray((1 + first @ second.T / first.shape[1]) / 2)
        # In place, since there are millions of pairs.
        squares: Array = (-2 * first) @ second.T
        squares += np.sum(first**2, axis=1)[:, None]
        squares += np.sum(second**2, axis=1)
        distances: Array = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
        return np.negative(distances, out=distances)


@dataclass(frozen=True)
class Projection:
    """A method under one key. It follows the same protocol as a user's own scheme."""

    matrix: Array | None
    measure: Measure
    shift: Array | float = 0.0
    """The image of d."""

    def protect(self, vectors: Array) -> Array:
        values = vectors if self.matrix is None else vectors @ self.matrix + self.shift
        return np.where(values >= 0, 1.0, -1.0) if self.measure is Measure.HAMMING else values

    def compare(self, templates: Array, probes: Array) -> Array:
        return self.measure.similarity(templates, probes)

    probe, link = protect, compare


@dataclass(frozen=True)
class Method:
    name: str
    fit: Fit | None
    measure: Measure
    translation: float = 0.0
    """Only Euclidean distances survive a translation. The other two schemes use orthonormal matrices instead."""

    def __call__(self, n: int, m: int, random: np.random.Generator) -> Projection:
        matrix = gaussian(n, m, random) if self.measure is Measure.EUCLIDEAN else orthonormal(n, m, random)
        return Projection(matrix, self.measure, self.translation / math.sqrt(n) * matrix.sum(axis=0))

    def unprojected(self) -> Projection:
        return Projection(None, Measure.ANGLE if self.measure is Measure.HAMMING else self.measure)

    def untranslated(self) -> "Method":
        return replace(self, translation=0.0)

    def own_coordinates(self, vectors: Array) -> Array:
        """The translated rows in an orthonormal basis of their own span, which keeps their lengths and angles."""
        moved = vectors + self.translation / math.sqrt(vectors.shape[1])
        return np.asarray(np.linalg.qr(moved.T, mode="r"), np.float64).T

    def protect_privately(self, coordinates: Array, n: int, m: int, random: np.random.Generator) -> Array:
        """Protect a few vectors, given as `own_coordinates`, under a key that meets no others.

        Both kinds of matrix look the same from every direction, so only the rows that meet the vectors are drawn.
        """
        few = coordinates.shape[1]
        matrix = gaussian(few, m, random) if self.measure is Measure.EUCLIDEAN else orthonormal(n, few, random)[:m].T
        return Projection(matrix, self.measure).protect(coordinates)


RP = Method("RP", None, Measure.EUCLIDEAN, TRANSLATION)
PCARP = Method("PCARP", principal_components, Measure.EUCLIDEAN, TRANSLATION)
MRP = Method("MRP", principal_components, Measure.ANGLE)
BIOHASHING = Method("BioHashing", principal_components, Measure.HAMMING)
METHODS = {method.name.lower(): method for method in (RP, PCARP, MRP, BIOHASHING)}
COLOURS = {"RP": 0, "PCARP": 1, "PCA": 2, "MRP": 3, "BioHashing": 4}


def colour_of(name: str) -> int:
    """A user's own scheme gets the next one."""
    return COLOURS.get(name, len(COLOURS))


def gaussian(n: int, m: int, random: np.random.Generator) -> Array:
    return random.normal(0, 1 / math.sqrt(m), (n, m))


def orthonormal(n: int, m: int, random: np.random.Generator) -> Array:
    q, r = np.linalg.qr(random.standard_normal((n, m)))
    columns: Array = q * np.sign(np.diagonal(r))
    return columns
