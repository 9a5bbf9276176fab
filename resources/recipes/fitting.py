"""Fits a `Rule`: logistic regression gives its weights, and the hardest trials fix its levels."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from reguise.engines.rule import Evidence, Flags

_NEAREST_STRANGERS = 0.1
"""The share of impostor trials that is fitted on. The rest lie too far from any threshold to move it."""


def fitted_weights(groups: Sequence[tuple[Evidence, Flags]], names: Sequence[str], cost: float) -> dict[str, float]:
    """What the threshold should rise by for a unit of each named measure.

    A group is the evidence of some trials, and which of them are the owner's. Groups count equally, and in each, the
    rate of false matches costs `cost` times as much as the rate of owners turned away.
    """
    rows, owners, weights = [], [], []
    for evidence, genuine in groups:
        columns = np.broadcast_arrays(genuine, evidence.score, *(evidence.measures[name] for name in names))
        own, table = columns[0].ravel(), np.column_stack([column.ravel() for column in columns[1:]])
        kept = own | (table[:, 0] >= np.quantile(table[~own, 0], 1 - _NEAREST_STRANGERS))
        rows.append(table[kept])
        owners.append(own[kept])
        weights.append(np.where(own[kept], 1 / max(own.sum(), 1), cost / (~own).sum()))
    table = np.concatenate(rows)
    scale = table.std(axis=0) + 1e-9
    model = LogisticRegression(C=1e4, solver="newton-cholesky")
    model.fit((table - table.mean(axis=0)) / scale, np.concatenate(owners), np.concatenate(weights))
    of_score, *of_measures = model.coef_[0] / scale
    return {name: round(float(-each / of_score), 3) for name, each in zip(names, of_measures, strict=True)}


def lowest_level(holds: Callable[[float], bool], low: float = 0.0, high: float = 2.0) -> float:
    """To a thousandth, and no lower than `low`. What holds at one level must hold at every higher one."""
    if holds(low):
        return low
    while high - low > 5e-4:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return math.ceil(1000 * high) / 1000
