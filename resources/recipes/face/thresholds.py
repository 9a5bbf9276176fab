"""Calibrate a face engine, and print its error rates by set, by group and by condition. From `resources`:

    python -m recipes.face.thresholds --data DIR --engine ENGINE [--version N]

Each set, group and condition needs some threshold, and the engine ships the highest. Its row of the report also gives
its errors at the highest that the others need, which is how it would have fared had we not had it.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click
import numpy as np
from scipy.special import ndtri

from recipes.face import identification, mixtures
from recipes.face.conditions import CONDITIONS, UNSEEN
from recipes.face.trials import (
    CHILDREN,
    IN_CONDITIONS,
    Person,
    Photos,
    Trials,
    engine_options,
    enrolments,
    face_engine,
    trials,
)
from recipes.people import data_option
from reguise.arrays import Array
from reguise.cli.common import table
from reguise.engines.rule import Rule
from reguise.face.engines.base import FaceEngine
from reguise_resources import THRESHOLDS

SET_RATE, GROUP_RATE, CONDITION_RATE = 1e-4, 2.5e-4, 5e-4
"""The false match rates aimed at. The limit on each is 1 in 1,000."""
LENIENT_RATES = {SET_RATE: 1e-2, GROUP_RATE: 1e-2, CONDITION_RATE: 3e-2}
"""The aim with a PIN, for each of those."""
PIN_SHARE = 0.01
"""The most crowded adults, who are led to a PIN along with everyone as crowded."""
TRUSTED_COUNT = 10
BASIS = (
    "Set for impostors who hold the victim's key, at the highest that any of 6 photo sets, 14 groups of adults and "
    "{conditions} conditions that people share needs: {worst}. It aims at 1 false match in 10,000 on each set, and "
    "under 1 in 1,000 in each group and condition. It rises for a face that is like many others, or partly hidden."
)


class Case:
    """A set, a group or a condition. Each score has had its attempt's rise in the threshold taken off."""

    def __init__(self, engine: FaceEngine, name: str, parts: Sequence[Trials], rate: float | None = None) -> None:
        """`rate` is the aim, if it takes part in the calibration."""
        self.name, self.rate = name, rate
        margins = [(part, part.margins(engine, 0.0)) for part in parts]
        self.impostor = np.sort(np.concatenate([scores[~part.own] for part, scores in margins]))
        self._genuine = np.concatenate([scores[part.genuine] for part, scores in margins])
        self._attempts = sum(part.attempts for part in parts)

    def needs(self, rate: float) -> float:
        """A condition that is often refused leaves too few trials for a fit, and must keep out all of those."""
        if self.name in CONDITIONS and self.impostor.size < 1 / rate:
            return float(self.impostor.max(initial=0)) + 1e-3
        return tail_score(self.impostor, rate)

    def false_matches(self, threshold: float) -> int:
        return int((self.impostor >= threshold).sum())

    def misses(self, threshold: float) -> float:
        return 1 - int((self._genuine >= threshold).sum()) / self._attempts if self._attempts else math.nan


def tail_score(scores: Array, rate: float) -> float:
    """The score that this share of impostors reach.

    Where too few scores lie that high, the upper quantiles are fitted as a line against a normal distribution's,
    and the line is extended. Only the tail is fitted, because impostor scores are skewed.
    """
    rarest = TRUSTED_COUNT / scores.size
    if rate >= rarest:
        return float(np.quantile(scores, 1 - rate))
    shares = np.geomspace(min(0.5, 20 * rarest), rarest / 4, 20)
    slope, intercept = np.polyfit(-ndtri(shares), np.quantile(scores, 1 - shares), 1)
    return float(intercept - slope * ndtri(rate))


def cases(engine: FaceEngine, photos: Photos) -> Iterator[Case]:
    for name, persons in photos.sets.items():
        yield Case(engine, name, [trials(engine, persons)], SET_RATE)
        yield Case(engine, f"{name}, one photo", [trials(engine, persons, 1)], GROUP_RATE)
    for name, persons in photos.without_repeats.items():
        yield Case(engine, name, [trials(engine, persons, 1)], None if name == CHILDREN else GROUP_RATE)
    adults = [trials(engine, persons, 1) for name, persons in photos.groups.items() if name != CHILDREN]
    yield Case(engine, "adults of one group, repeats left in", adults)
    for name, sets in photos.sharing(CONDITIONS | UNSEEN).items():
        parts = [trials(engine, persons) for persons in sets]
        yield (
            Case(engine, name, parts, CONDITION_RATE) if name in CONDITIONS else Case(engine, f"{name} (unseen)", parts)
        )


def crowdings(engine: FaceEngine, persons: Sequence[Person]) -> Array:
    return engine.crowding(np.concatenate([features for _, features in enrolments(engine, persons, 1)]))


def report(given: Sequence[Case], needs: dict[str, float], chosen: Rule) -> str:
    def row(case: Case) -> Iterator[object]:
        others = (need for name, need in needs.items() if name.partition(",")[0] != case.name.partition(",")[0])
        yield from (case.name, case.impostor.size, f"{needs.get(case.name, math.nan):.3f}")
        for threshold in (chosen.strict, max(others), chosen.lenient):
            yield from (case.false_matches(threshold), f"{case.misses(threshold):.1%}")

    errors = (f"{error}{at}" for at in ("", ", left out", ", lenient") for error in ("FM", "FNMR"))
    return table(("Case", "Impostor trials", "Needs", *errors), [[*row(case)] for case in given])


def calibrated(engine: FaceEngine, photos: Photos) -> Rule:
    """The slopes and the margin stay as the engine's file has them."""
    crowded = {name: crowdings(engine, persons) for name, persons in photos.groups.items()}
    pin = round(
        float(np.quantile(np.hstack([crowded[name] for name in crowded.keys() - {CHILDREN}]), 1 - PIN_SHARE)), 3
    )
    click.echo(
        table(("Group", "Led to a PIN"), [(name, f"{np.mean(each > pin):.0%}") for name, each in crowded.items()])
    )
    pair, more = (mixtures.strictest(engine, photos, count) for count in (2, 3))
    engine.calibration = replace(engine.calibration, pin_crowding=pin, same_in_pair=pair, same_among_more=more)
    given = [*cases(engine, photos)]
    needs = {case.name: case.needs(case.rate) for case in given if case.rate}
    worst = max(needs, key=needs.__getitem__)
    strict = math.ceil(1000 * needs[worst]) / 1000
    lenient = math.ceil(1000 * max(case.needs(LENIENT_RATES[case.rate]) for case in given if case.rate)) / 1000
    sets = [case for case in given if case.name in photos.sets]
    strict_misses, lenient_misses = (
        round(float(np.mean([case.misses(at) for case in sets])), 3) for at in (strict, lenient)
    )
    basis = BASIS.format(conditions=len(CONDITIONS), worst=worst)
    chosen = Rule(strict, lenient, basis, strict_misses, lenient_misses)
    step = identification.per_tenfold(engine, photos, strict)
    engine.calibration = replace(engine.calibration, per_tenfold=step)
    click.echo(report(given, needs, chosen))
    click.echo(f"\n{mixtures.report(engine, photos)}\n\n{identification.report(engine, photos, strict)}")
    return replace(chosen, calibration=asdict(engine.calibration))


@click.command(help=__doc__)
@data_option
@engine_options
@click.option("--in-conditions", multiple=True, default=[*IN_CONDITIONS], help="Fewer sets make it quicker.")
@click.option("--dry-run", is_flag=True, help="Print the report and write nothing.")
def main(data: Path, name: str, version: int | None, in_conditions: tuple[str, ...], dry_run: bool) -> None:
    engine = face_engine(name, version)
    click.echo(text := json.dumps(asdict(calibrated(engine, Photos(engine, data, in_conditions))), indent=2))
    if not dry_run:
        (THRESHOLDS / f"{engine.listing.stem}.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
