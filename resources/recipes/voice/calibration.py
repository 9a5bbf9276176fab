"""The lowest levels at which a voice engine meets its false match goals, over whole live attempts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recipes.voice.trials import Trials
from reguise.voice.engines.threshold import COHORT_SIZE, FULL_COHORT, ThresholdRule, raised

CLEAN = "clean"
POOLED_GOAL, SET_GOAL = 1e-4, 1e-3
CONDITIONS_GOAL, CONDITION_LIMIT = 5e-4, 1e-3
"""Over all conditions, and under any one."""
SMALL_STATION, FULL_STATIONS = 8, (FULL_COHORT, COHORT_SIZE)
"""The numbers of other people with which the trials are made."""
MIN_TRIALS = 1_000
"""A condition that is left with fewer cannot show 1 in 1,000. It is mostly refused, and sets no level."""
PIN_GOAL, PIN_LIMIT = 1e-2, 3e-2
UNSEEN_SHARE = 0.17
"""What strangers may share beyond our hardest set. With CAM++, 31 people on phones who are not in our data needed a
cosine of 0.68 where our hardest set needed 0.64. That is a share of 0.11, and this adds half as much again."""
PART_MISSES = 0.02

Measured = Mapping[tuple[str, str], Trials]
"""By set and condition."""
Goal = tuple[Sequence[Trials], float]
"""The most false matches, as a share of these trials together."""


@dataclass(frozen=True)
class Calibration:
    rule: ThresholdRule
    part_share: float

    def false_matches(self, trials: Trials, others: int, with_pin: bool = False) -> int:
        return int(trials.accepted(self.rule, self.part_share, others, with_pin)[1][~trials.genuine].sum())

    def misses(self, trials: Trials, others: int, with_pin: bool = False) -> tuple[float, float]:
        """From one file, and live."""
        file, live = 1 - trials.accepted(self.rule, self.part_share, others, with_pin)[:, trials.genuine].mean(axis=1)
        return float(file), float(live)


def calibrate(measured: Measured, noisy_seconds: float) -> Calibration:
    clean = [trials for (_, condition), trials in measured.items() if condition == CLEAN]
    groups = [[t for (_, each), t in measured.items() if each == kind] for kind in {at[1] for at in measured} - {CLEAN}]
    conditions = [group for group in groups if sum(trials.strangers for trials in group) >= MIN_TRIALS]
    spoiled = [trials for group in conditions for trials in group]
    part_share = _part_share(clean)
    rule = ThresholdRule(cautious=0, station=0, floor=0, lenient=0, noisy_seconds=noisy_seconds)

    def level(name: str, goals: Sequence[Goal], stations: Sequence[int] = (0,)) -> float:
        found = 0.0
        for group, rate in goals:

            def holds(value: float, group: Sequence[Trials] = group, rate: float = rate) -> bool:
                tried = Calibration(replace(rule, **{name: value}), part_share)
                count = sum(tried.false_matches(trials, others) for trials in group for others in stations)
                return count <= rate * len(stations) * sum(trials.strangers for trials in group)

            found = found if holds(found) else _lowest(holds, found)
        return found

    usual = [(clean, POOLED_GOAL), *_each(clean, SET_GOAL)]
    hard = [(spoiled, CONDITIONS_GOAL), *((group, CONDITION_LIMIT) for group in conditions)]
    # With nobody else enrolled, the cautious level is the only one in force, so it stands in for the others.
    rule = replace(
        rule,
        cautious=max(_for_unseen(level("cautious", usual)), level("cautious", hard)),
        floor=level("cautious", _each(clean, SET_GOAL)),
        lenient=max(
            level("cautious", [*_each(clean, PIN_GOAL), (spoiled, PIN_LIMIT)]),
            _for_unseen(level("cautious", _each(clean, PIN_LIMIT))),
        ),
    )
    needs = [level("station", usual, (others,)) for others in (SMALL_STATION, *FULL_STATIONS)]
    return Calibration(replace(rule, station=max(*needs, level("station", hard, FULL_STATIONS))), part_share)


def _part_share(sets: Sequence[Trials]) -> float:
    """The share of an attempt's score that each of an owner's parts reaches, in attempts of several files."""
    shares = [(t.weakest_part / t.scores)[1:, t.genuine & (t.scores[-1] > 0)].ravel() for t in sets]
    return round(float(np.quantile(np.concatenate(shares), PART_MISSES)), 3)


def _for_unseen(level: float) -> float:
    return round(float(raised(level, UNSEEN_SHARE)), 3)


def _each(sets: Sequence[Trials], rate: float) -> list[Goal]:
    return [([trials], rate) for trials in sets]


def _lowest(holds: Callable[[float], bool], low: float) -> float:
    high = 2.0
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return math.ceil(1000 * high) / 1000
