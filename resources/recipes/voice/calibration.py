"""A voice engine's rule: fitted weights, and the lowest levels that meet its limits over whole live attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from recipes.fitting import fitted_weights, lowest_level
from recipes.voice.trials import Trials
from reguise.engines.rule import Rule
from reguise.voice.engines.base import shortness

CLEAN = "clean"
POOLED_LIMIT, SET_LIMIT = 1e-4, 1e-3
"""The most false matches over all sets, and on any one set or under any one condition."""
PIN_LIMIT, PIN_CONDITION_LIMIT = 1e-2, 3e-2
FALSE_MATCH_COST = 100
USUAL = {"shortness": round(float(shortness(3)), 3), "degradation": 0.03}
"""A rule's levels are for three seconds of clean speech. The other measures are usually 0."""

Measured = Mapping[tuple[str, str], Trials]
"""By set and condition."""


def fitted(rule: Rule, measured: Measured, names: Sequence[str]) -> Rule:
    """`rule` with a weight for each named measure."""
    weights = fitted_weights([(each.evidence, each.genuine) for each in measured.values()], names, FALSE_MATCH_COST)
    # Where the trials show little of something that strangers can share, chance may give it a weight below 0.
    weights = {name: weight if name == "shortness" else max(weight, 0.0) for name, weight in weights.items()}
    return replace(rule, weights=weights, usual={name: USUAL.get(name, 0.0) for name in names})


def levelled(rule: Rule, measured: Measured) -> Rule:
    """`rule` with the levels that the hardest of these trials need."""
    clean = [trials for (_, condition), trials in measured.items() if condition == CLEAN]
    strict = [(clean, POOLED_LIMIT), *(([trials], SET_LIMIT) for trials in measured.values())]
    lenient = [([trials], PIN_LIMIT if at[1] == CLEAN else PIN_CONDITION_LIMIT) for at, trials in measured.items()]
    return replace(rule, strict=_level(rule, strict), lenient=_level(rule, lenient))


def _level(rule: Rule, limits: Sequence[tuple[Sequence[Trials], float]]) -> float:
    """Each limit is the most false matches, as a share of some trials together."""
    level = 0.0
    for group, rate in limits:

        def holds(tried: float, group: Sequence[Trials] = group, rate: float = rate) -> bool:
            count = sum(trials.false_matches(replace(rule, strict=tried)) for trials in group)
            return count <= rate * sum(trials.strangers for trials in group)

        level = lowest_level(holds, level)
    return level
