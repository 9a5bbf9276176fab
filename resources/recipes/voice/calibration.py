"""A voice engine's rule: fitted weights, and the lowest levels that meet its limits over whole live attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logsumexp

from recipes.fitting import fitted_weights, lowest_level
from recipes.voice.trials import Trials
from reguise.arrays import Array
from reguise.engines.rule import Rule
from reguise.voice.engines.base import shortness

CLEAN = "clean"
POOLED_LIMIT, SET_LIMIT = 1e-4, 1e-3
"""The most false matches over all sets, and on any one set or under any one condition."""
PIN_LIMIT, PIN_CONDITION_LIMIT = 1e-2, 3e-2
FALSE_MATCH_COST = 100
USUAL = {"shortness": round(float(shortness(3)), 3), "degradation": 0.03}
"""A rule's levels are for three seconds of clean speech. The other measures are usually 0."""
SCALING_COST = 2.0
"""In percent of owners, for each weight that is multiplied or divided by e."""

Case = tuple[str, str]
"""A set and a condition."""
Measured = Mapping[Case, Trials]
Limit = tuple[list[Case], float]
"""The most false matches, as a share of these cases' trials together."""

_BLUR = 0.01


def fitted(rule: Rule, measured: Measured, names: Sequence[str]) -> Rule:
    """`rule` with a weight for each named measure."""
    weights = fitted_weights([(each.evidence, each.genuine) for each in measured.values()], names, FALSE_MATCH_COST)
    # Where the trials show little of something that strangers can share, chance may give it a weight below 0.
    weights = {name: weight if name == "shortness" else max(weight, 0.0) for name, weight in weights.items()}
    return replace(rule, weights=weights, usual={name: USUAL.get(name, 0.0) for name in names})


def refined(rule: Rule, measured: Measured) -> Rule:
    """Logistic regression serves the mean trial, but the hardest set fixes the levels. So each weight is then scaled,
    to turn away the fewest owners at those levels. Scaling has a cost, or a few strangers would decide the weights.
    """

    def scaled(logs: Array) -> Rule:
        weights = np.round(np.exp(logs) * [*rule.weights.values()], 4)
        return replace(rule, weights=dict(zip(rule.weights, weights.tolist(), strict=True)))

    def cost(logs: Array) -> float:
        rise = scaled(logs).rise
        margins = {at: np.subtract(each.evidence.score, rise(each.evidence.measures)) for at, each in measured.items()}
        strangers = {at: margins[at][:, ~each.genuine].max(axis=0) for at, each in measured.items()}
        owners = [margins[at][:, each.genuine] for at, each in measured.items() if at[1] == CLEAN]
        misses = []
        for limits in _limits(measured):
            needs = [_smooth_level(np.concatenate([strangers[at] for at in group]), rate) for group, rate in limits]
            level = _BLUR / 3 * logsumexp(np.divide(needs, _BLUR / 3))
            misses += [expit((level - np.array([own[0], own.max(axis=0)])) / (2 * _BLUR)).mean() for own in owners]
        return float(100 * np.mean(misses) + SCALING_COST * logs @ logs)

    return scaled(minimize(cost, np.zeros(len(rule.weights)), method="L-BFGS-B", options={"eps": 0.02, "maxfun": 90}).x)


def levelled(rule: Rule, measured: Measured) -> Rule:
    """`rule` with the levels that the hardest of these trials need."""

    def holds(group: Sequence[Case], rate: float, level: float) -> bool:
        count = sum(measured[at].false_matches(replace(rule, strict=level)) for at in group)
        return count <= rate * sum(measured[at].strangers for at in group)

    strict, lenient = (
        reduce(lambda level, limit: lowest_level(partial(holds, *limit), level), limits, 0.0)
        for limits in _limits(measured)
    )
    return replace(rule, strict=strict, lenient=lenient)


def _limits(measured: Measured) -> tuple[list[Limit], list[Limit]]:
    """Those of the strict level, and those of the lenient one."""
    strict = [([at for at in measured if at[1] == CLEAN], POOLED_LIMIT), *(([at], SET_LIMIT) for at in measured)]
    return strict, [([at], PIN_LIMIT if at[1] == CLEAN else PIN_CONDITION_LIMIT) for at in measured]


def _smooth_level(margins: Array, rate: float) -> float:
    """The level that this share of the margins reach. Each is blurred, so that the level has a gradient."""
    count = rate * len(margins)
    highest = np.sort(margins)[-int(5 * count + 30) :]
    return float(brentq(lambda level: expit((highest - level) / _BLUR).sum() - count, -9, 9))
