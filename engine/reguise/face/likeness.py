"""How alike descriptions are: to the faces of people at large, and to each other."""

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, unit

NEAREST = 5
SOME, FULLY = 0.3, 0.8
"""How much of a condition a description shows when it first counts, and when it counts in full. Few plain faces show
more than the first."""


def cohort_similarity(rows: Array, crowd: Array) -> Array:
    """Each row's mean cosine with the nearest of the crowd's centres.

    It is high where the network finds many strangers alike: among children and the groups that it knows least, and
    for whatever is worn or poorly pictured. This is the cohort term of adaptive score normalisation.
    """
    nearness: Array = np.partition(unit(rows) @ crowd.T, -NEAREST)[:, -NEAREST:].mean(axis=1)
    return nearness


def shared_condition(templates: Array, probes: Array, conditions: Array) -> Array:
    """For each template and each probe, how much of their cosine comes from a condition that both are in.

    A headscarf or a harsh light shifts everyone's description the same way, and so adds the square of that shift to
    the cosine of strangers. A row of `conditions` is that square, and then a linear discriminant that reads 1 for a
    face in the condition and 0 for a plain one.
    """
    shared = np.zeros((len(templates), len(probes)))
    shown = [np.interp(conditions[:, 1:] @ unit(rows).T, (SOME, FULLY), (0, 1)) for rows in (templates, probes)]
    for place in np.flatnonzero(shown[0].any(axis=1) & shown[1].any(axis=1)):
        by_template, by_probe = shown[0][place], shown[1][place]
        rows = np.flatnonzero(by_template)
        shared[rows] = np.maximum(shared[rows], conditions[place, 0] * np.minimum.outer(by_template[rows], by_probe))
    return shared


def same_person_as(rows: Array, known: NDArray[np.bool_], min_cosine: float) -> NDArray[np.bool_]:
    """The `known` rows and all that join them, each by its cosine with the mean of those that joined before it."""
    group = known.copy()
    while not group.all():
        cosines = np.where(group, -np.inf, rows @ unit(rows[group].sum(axis=0)))
        if not cosines.max() >= min_cosine:
            break
        group[cosines.argmax()] = True
    return group


def main_person(rows: Array, min_cosine: float) -> NDArray[np.bool_]:
    """Which rows are of the same person as the most typical row. Of two rows, the first counts as that."""
    typical = (rows @ rows.sum(axis=0)).round(9).argmax()
    return same_person_as(rows, np.arange(len(rows)) == typical, min_cosine)
