"""Fit a face engine's rule, and print its error rates by set, by group and by condition. From `resources`:

    python -m recipes.face.thresholds --data DIR --engine ENGINE [--version N]

The weights are fitted on the enrolments of every other person, and the hardest case then fixes each level. A stranger's
attempt counts as a false match if any of its rounds would pass: one photo, or that and the next one or two.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, ndtri

from recipes.face import identification, mixtures
from recipes.face.conditions import CONDITIONS, UNSEEN
from recipes.face.shifts import SHIFTED_SET
from recipes.face.trials import (
    CHILDREN,
    ENROLLED_PHOTOS,
    IN_CONDITIONS,
    Person,
    Photos,
    cache_option,
    engine_options,
    enrolments,
    face_engine,
    trials,
)
from recipes.fitting import fitted_weights
from recipes.people import data_option
from reguise.arrays import Array
from reguise.cli.common import table
from reguise.engines.rule import Evidence, Flags, Rule, judge
from reguise.face.engines.base import FaceEngine
from reguise_resources import THRESHOLDS


@dataclass(frozen=True)
class Aim:
    strict: float
    lenient: float
    """The false match rates aimed at, a margin short of the limits."""
    owners: float
    """How much the case's owners count in the fit."""


SET, GROUP, CONDITION = Aim(4e-4, 8e-3, 1.0), Aim(2.5e-4, 8e-3, 0.0), Aim(7e-4, 2.4e-2, 0.05)
OVERALL_LIMIT, CASE_LIMIT = 1e-4, 1e-3
"""For the mean of the sets' counted false match rates, and for that of any one case."""
HEADROOM = 0.012
"""Added to the strict level, for people and conditions that we do not have."""
ROUNDS = (1, 2, 3)
NEAREST_STRANGERS, TRUSTED_COUNT = 1_000, 10
"""The fewest impostor trials that are kept of each part of a case, and the fewest from which a rate is read."""
MIN_FOR_TAIL = 1_000
"""A condition that is often refused leaves too few trials to fit a tail to."""
FALSE_MATCH_COST, WEIGHTS = 3.0, (0.15, 2.0)
INDISTINCT_SHARE = 0.01
"""The adults who are most like others. They are led to a PIN, along with everyone who is as much so."""
BASIS = (
    "Set for impostors who hold the victim's key, at the highest that any of 6 photo sets, 15 groups of people and "
    "{conditions} conditions that people share needs: {worst}. It aims at 1 false match in 10,000 over the sets, and "
    "under 1 in 1,000 in each set, group and condition. It rises for a face that is like many others, or partly hidden."
)


class Case:
    """A set, a group or a condition: its owners' trials, and those of the strangers who score highest."""

    def __init__(
        self, engine: FaceEngine, name: str, aim: Aim | None, parts: Sequence[Sequence[Person]], enrolled: int
    ) -> None:
        """Without an aim it takes no part in the calibration."""
        self.name, self.aim, self.strangers = name, aim, 0
        self._attempts = np.zeros(2)
        """The owners' attempts, with those whose photo or enrolment was refused: fitted on, and held out."""
        rounds: list[list[Evidence]] = []
        owners, held_out = [], []
        for persons in parts:
            self._attempts += [sum(len(person[enrolled:]) for person in persons[half::2]) for half in (0, 1)]
            counts = (count for count in ROUNDS if count <= max(map(len, persons)))
            tried = [each for count in counts if (each := trials(engine, persons, enrolled, count))]
            if not tried:
                continue
            first, best = tried[0], np.array([each.evidence.score for each in tried]).max(axis=0)
            least = np.sort(best[~first.own])[-max(NEAREST_STRANGERS, best.size // 80) :].min(initial=np.inf)
            kept = np.nonzero(first.genuine | (~first.own & (best >= least)))
            self.strangers += int((~first.own).sum())
            rounds.append([each.at(kept) for each in tried])
            owners.append(first.genuine[kept])
            held_out.append(first.people[kept[0]] % 2 == 1)
        self.rounds = [_joined(each) for each in zip(*rounds, strict=True)]
        self.owner: Flags = np.concatenate([*owners, np.empty(0, bool)])
        self.held_out: Flags = np.concatenate([*held_out, np.empty(0, bool)])

    def margins(self, rule: Rule) -> Array:
        """For each round, the highest level at which each trial would pass."""
        return np.array([each.score - judge(replace(rule, strict=0.0), each).threshold for each in self.rounds])

    def needs(self, rule: Rule, rate: float) -> float:
        """The level at which this share of strangers pass."""
        best = np.sort(self.margins(rule).max(axis=0)[~self.owner])[::-1]
        counted = float(best[min(int(max(CASE_LIMIT, rate) * self.strangers), len(best) - 1)])
        return counted if self.strangers < MIN_FOR_TAIL else max(counted, tail_score(best, self.strangers, rate))

    def accepted(self, rule: Rule, rounds: int = len(ROUNDS), *, vouched: bool = False) -> Flags:
        return np.asarray(np.any([judge(rule, each, vouched=vouched).accepted for each in self.rounds[:rounds]], 0))

    def false_matches(self, rule: Rule, *, vouched: bool = False) -> int:
        return int(self.accepted(rule, vouched=vouched)[~self.owner].sum())

    def misses(self, rule: Rule, rounds: int = 1, *, vouched: bool = False, held_out: bool = False) -> float:
        passed = self.accepted(rule, rounds, vouched=vouched) & self.owner & (self.held_out | (not held_out))
        attempts = self._attempts[int(held_out) :].sum()
        return float(1 - passed.sum() / attempts) if attempts else math.nan


def _part(evidence: Evidence, kept: Flags) -> Evidence:
    measures = {name: np.asarray(each)[kept] for name, each in evidence.measures.items()}
    return Evidence(np.asarray(evidence.score)[kept], measures)


def _joined(parts: Sequence[Evidence]) -> Evidence:
    measures = {name: np.hstack([part.measures[name] for part in parts]) for name in parts[0].measures}
    return Evidence(np.hstack([part.score for part in parts]), measures)


def tail_score(highest: Array, count: int, rate: float) -> float:
    """The score that this share of `count` impostors reach, from their highest scores in falling order.

    Where too few scores lie that high, the upper quantiles are fitted as a line against a normal distribution's,
    and the line is extended. Only the tail is fitted, because impostor scores are skewed.
    """
    ranks, rarest = np.arange(len(highest)), TRUSTED_COUNT / count
    if rate >= rarest:
        return float(np.interp(rate * count - 1, ranks, highest))
    shares = np.geomspace(min(0.5, 20 * rarest), rarest / 4, 20)
    slope, intercept = np.polyfit(-ndtri(shares), np.interp(shares * count, ranks, highest), 1)
    return float(intercept - slope * ndtri(rate))


def cases(engine: FaceEngine, photos: Photos) -> Iterator[Case]:
    for name, persons in photos.sets.items():
        yield Case(engine, name, SET, [persons], ENROLLED_PHOTOS)
        yield Case(engine, f"{name}, one photo enrolled", replace(SET, owners=0.3), [persons], 1)
    for name, persons in photos.without_repeats.items():
        yield Case(engine, name, GROUP, [persons], 1)
    for name in CONDITIONS | UNSEEN:
        parts = [photos.sharing(name, each) for each in IN_CONDITIONS if each != SHIFTED_SET]
        title, aim = (name, CONDITION) if name in CONDITIONS else (f"{name} (blind)", None)
        yield Case(engine, title, aim, parts, ENROLLED_PHOTOS)


def levelled(rule: Rule, given: Sequence[Case]) -> tuple[Rule, dict[str, float]]:
    """With the levels of the hardest case, and the strict level that each case needs."""
    needs = {case.name: case.needs(rule, case.aim.strict) for case in given if case.aim}
    lenient = max(case.needs(rule, case.aim.lenient) for case in given if case.aim)
    rule = replace(rule, strict=round(max(needs.values()) + HEADROOM, 3), lenient=round(lenient + 5e-4, 3))
    sets = [case for case in given if case.aim is SET]
    while np.mean([case.false_matches(rule) / case.strangers for case in sets]) > OVERALL_LIMIT:
        rule = replace(rule, strict=round(rule.strict + 0.001, 3))
    return rule, needs


def fitted(rule: Rule, given: Sequence[Case]) -> Rule:
    """Logistic regression serves the mean case, but the hardest fixes the level. So its weights are then refined, to
    turn away the fewest owners at that level. Each keeps a least weight, for conditions that we do not have.
    """
    aimed = [(case, case.aim) for case in given if case.aim]
    plain = _joined([_part(case.rounds[0], case.owner) for case, aim in aimed if aim is SET])
    usual = {name: round(float(np.median(each)), 3) for name, each in plain.measures.items()}
    groups = [(_part(case.rounds[-1], ~case.held_out), case.owner[~case.held_out]) for case, _ in aimed]
    start = fitted_weights([group for group in groups if not group[1].all()], [*usual], FALSE_MATCH_COST)

    def with_weights(weights: Array) -> Rule:
        return replace(rule, weights=dict(zip(usual, weights.round(3).tolist(), strict=True)), usual=usual)

    def owners_turned_away(weights: Array) -> float:
        """Smoothed, so that it has a gradient. An attempt with several photos counts for less than one with one."""
        candidate = with_weights(weights)
        level = 0.005 * logsumexp([case.needs(candidate, aim.strict) / 0.005 for case, aim in aimed])
        return sum(
            aim.owners * expit((level - case.margins(candidate)[[0, -1]][:, owners]) / 0.03).mean(axis=1) @ [1, 0.3]
            for case, aim in aimed
            if aim.owners and (owners := case.owner & ~case.held_out).any()
        )

    # The hardest case changes from step to step, so a search can stall. The second starts from even weights.
    starts, options = (np.clip([*start.values()], *WEIGHTS), np.full(len(start), 0.8)), {"eps": 0.02, "maxfun": 200}
    found = (minimize(owners_turned_away, first, bounds=[WEIGHTS] * len(first), options=options) for first in starts)
    return with_weights(min(found, key=lambda result: result.fun).x)


def report(given: Sequence[Case], rule: Rule, needs: dict[str, float]) -> str:
    def row(case: Case) -> Iterator[object]:
        yield from (case.name, case.strangers, f"{needs.get(case.name, math.nan):.3f}", case.false_matches(rule))
        misses = case.misses(rule), case.misses(rule, held_out=True), case.misses(rule, len(ROUNDS))
        yield from (f"{share:.1%}" for share in misses)
        yield from (case.false_matches(rule, vouched=True), f"{case.misses(rule, vouched=True):.1%}")

    header = "Case", "Strangers", "Needs", "FM", "FNMR", "Held out", "Three photos", "FM, lenient", "FNMR, lenient"
    return table(header, [[*row(case)] for case in given])


def indistinct_from(engine: FaceEngine, photos: Photos) -> float:
    similarities = {
        name: engine.cohort_similarity(np.concatenate([features for _, features in enrolments(engine, persons, 1)]))
        for name, persons in photos.groups.items()
    }
    adults = np.hstack([each for name, each in similarities.items() if name != CHILDREN])
    least = round(float(np.quantile(adults, 1 - INDISTINCT_SHARE)), 3)
    shares = [(name, f"{np.mean(each > least):.0%}") for name, each in similarities.items()]
    click.echo(table(("Group", "Led to a PIN"), shares))
    return least


def calibrated(engine: FaceEngine, photos: Photos) -> Rule:
    """What this does not fit stays as the engine's file has it."""
    given = [case for case in cases(engine, photos) if case.strangers]
    rule, needs = levelled(fitted(engine.rule, given), given)
    sets = [case for case in given if case.aim is SET]
    strict, lenient = (round(float(np.mean([c.misses(rule, vouched=v) for c in sets])), 3) for v in (False, True))
    basis = BASIS.format(conditions=len(CONDITIONS), worst=max(needs, key=needs.__getitem__))
    engine.rule = replace(rule, basis=basis, strict_misses=strict, lenient_misses=lenient)
    click.echo(report(given, engine.rule, needs))
    found = {"indistinct_from": indistinct_from(engine, photos), **mixtures.strictest(engine, photos)}
    engine.rule = replace(engine.rule, calibration={**rule.calibration, **found})
    searches = identification.populations(engine, photos)
    engine.rule = replace(engine.rule, per_tenfold=identification.per_tenfold(engine.rule, searches))
    click.echo(f"\n{mixtures.report(engine, photos)}\n\n{identification.report(engine.rule, searches)}")
    return engine.rule


@click.command(help=__doc__)
@data_option
@engine_options
@cache_option
@click.option("--dry-run", is_flag=True, help="Print the report and write nothing.")
def main(data: Path, name: str, version: int | None, cache: Path | None, dry_run: bool) -> None:
    engine = face_engine(name, version)
    rule, defaults = asdict(calibrated(engine, Photos(engine, data, cache))), asdict(Rule(math.nan, math.nan))
    click.echo(text := json.dumps({key: value for key, value in rule.items() if value != defaults[key]}, indent=2))
    if not dry_run:
        (THRESHOLDS / f"{engine.listing.stem}.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
