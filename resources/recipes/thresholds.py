"""Calibrate an engine's two thresholds on the calibration people, for the worst set and the worst enrolment.

Every impostor holds the victim's key. In each condition a threshold must meet two demands: the estimated false
match rate is at most its target, and with 95% confidence the rate is at most its limit. From `resources`:

    python -m recipes.thresholds --data DIR --engine ENGINE
"""

import dataclasses
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.special import ndtri

from recipes.people import SHARES, Part, data_option, people
from reguise.arrays import Array
from reguise.cli.common import table
from reguise.engines.base import Engine, Purpose
from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.engines.thresholds import Thresholds
from reguise.lab.cohort import Acquired, Memory, Subject, combine, extract
from reguise.lab.evaluation import USUAL_ENROLMENT
from reguise.lab.folders import Person
from reguise.lab.metrics import equal_error_rate
from reguise.lab.trials import Scenario, run_trials
from reguise.protection.scheme import Scheme
from reguise.protection.translated_rp import TranslatedRP
from reguise_resources import THRESHOLDS

KEYS = 3
"""Each condition is scored under this many keys a person, since a projection adds noise of its own."""
FACE_TAKES = 8
"""Faces are enrolled from this many places in their files. Among a few people, one photo each is too much luck."""
TRUSTED_COUNT = 20
"""A quantile is read off the scores only if this many lie above it under each key."""
JACKKNIFE_GROUPS = 20
ONE_SIDED_95 = 1.645
USUAL = "usual enrolment"


@dataclass(frozen=True)
class Goal:
    target: float
    limit: float


STRICT, LENIENT = Goal(1e-4, 1e-3), Goal(1e-2, 3e-2)
FEW, AMONG_FEW = 10, Goal(3e-5, 1e-2)
"""Leaving out one of so few people says little about the error, so their margin is a rarer target instead."""


@dataclass(frozen=True)
class Condition:
    name: str
    subjects: Sequence[Subject]
    retakes: Sequence[Sequence[Subject]] = ()
    """The same people with other files enrolled. Each is scored under a key of its own."""
    strict: Goal = STRICT
    lenient: Goal = LENIENT
    scheme: Scheme | None = None
    """In place of the engine's."""


@dataclass(frozen=True)
class Finding:
    """The thresholds that one condition needs, and its genuine scores, which show what a threshold costs."""

    name: str
    strict: float
    lenient: float
    impostor_trials: int
    eer: float
    genuine: Array

    def misses(self, threshold: float) -> float:
        return float(1 - np.mean(self.genuine >= threshold))


def conditions(engine: Engine[Any], data: Path, borrowed: float = 0.0) -> Iterator[Condition]:
    """Each set's calibration people, with the usual enrolment and with the smallest."""
    enroll = USUAL_ENROLMENT[engine.modality]
    for name, (_, share) in SHARES.items():
        if share and name.startswith(engine.modality):
            chosen = people(data, name, Part.CALIBRATE, borrowed)
            memory: Memory = {}
            takes = [
                both_enrolments(engine, name, extract(engine, [*_rotated(chosen, turn)], enroll, memory=memory))
                for turn in range(FACE_TAKES if engine.modality is Modality.FACE else 1)
            ]
            for first, *others in zip(*takes, strict=True):
                strict = AMONG_FEW if len(chosen) < FEW else STRICT
                yield dataclasses.replace(first, retakes=[other.subjects for other in others], strict=strict)


def _rotated(chosen: Sequence[Person], turn: int) -> Iterator[Person]:
    for person in chosen:
        start = len(person.files) * turn // FACE_TAKES
        yield Person(person.name, person.files[start:] + person.files[:start])


def both_enrolments(engine: Engine[Any], name: str, subjects: Sequence[Subject]) -> Iterator[Condition]:
    """People with too few files for a probe still give a smallest enrolment for the others to try."""
    yield Condition(f"{name}, {USUAL}", [subject for subject in subjects if subject.probes])
    smallest = [dataclasses.replace(subject, enrolment=_smallest(engine, subject)) for subject in subjects]
    yield Condition(f"{name}, smallest enrolment", smallest)


def _smallest(engine: Engine[Any], subject: Subject) -> Acquired:
    tries = (combine(engine, subject.samples[:count], Purpose.ENROLL) for count in range(1, len(subject.samples)))
    return next((enrolment for enrolment in tries if enrolment.features is not None), subject.enrolment)


def tail_score(scores: Array, rate: float) -> float:
    """The score that this share of impostors reach, from an array with a slice for each key.

    Where too few scores lie that high, the upper quantiles are fitted as a line against a normal distribution's,
    and the line is extended. Only the tail is fitted, because impostor scores are skewed.
    """
    keys, scores = len(scores), scores[~np.isnan(scores)]
    rarest = TRUSTED_COUNT * keys / scores.size
    if rate >= rarest:
        return float(np.quantile(scores, 1 - rate))
    shares = np.geomspace(min(0.5, 20 * rarest), min(0.02, rarest / 4), 20)
    slope, intercept = np.polyfit(-ndtri(shares), np.quantile(scores, 1 - shares), 1)
    return float(intercept - slope * ndtri(rate))


def examine(engine: Engine[Any], condition: Condition) -> Finding:
    scheme = condition.scheme or engine.scheme
    takes = [condition.subjects, *(condition.retakes or [condition.subjects] * (KEYS - 1))]
    runs = [run_trials(scheme, take, [Scenario.STOLEN_KEY], seed) for seed, take in enumerate(takes)]
    scores = np.stack([run.scores[Scenario.STOLEN_KEY] for run in runs])
    # Cosines stop at 1, so their tail is extended in Fisher's z, where it is close to normal.
    cosines = isinstance(engine.scheme, TranslatedRP)
    genuine, impostor = scores[..., 0], np.arctanh(scores[..., 1:]) if cosines else scores[..., 1:]
    # Trials share people, so the error of an estimate comes from leaving out people, not trials.
    groups = min(JACKKNIFE_GROUPS, len(condition.subjects))
    claimed = np.stack([run.claimed for run in runs]) % groups
    without = [(claimed[..., 1:] == group) | (claimed[..., :1] == group) for group in range(groups)]

    def threshold(goal: Goal) -> float:
        partial = [tail_score(np.where(gone, np.nan, impostor), goal.limit) for gone in without]
        error = math.sqrt((groups - 1) * np.var(partial))
        score = max(tail_score(impostor, goal.target), tail_score(impostor, goal.limit) + ONE_SIDED_95 * error)
        return math.ceil(1e4 * (math.tanh(score) if cosines else score)) / 1e4

    trials, eer = runs[0].impostor().size, equal_error_rate(genuine, scores[..., 1:])
    return Finding(condition.name, threshold(condition.strict), threshold(condition.lenient), trials, eer, genuine)


def choose(findings: Sequence[Finding]) -> Thresholds:
    strict, lenient = max(findings, key=lambda f: f.strict), max(findings, key=lambda f: f.lenient)
    basis = (
        f"Set on people who were not used in training, with impostors who hold the victim's key, for the worst of "
        f"{len(findings)} conditions: an estimated 1 false match in 10,000 on {strict.name} "
        f"({strict.impostor_trials:,} impostor trials), and 1 in 100 on {lenient.name} ({lenient.impostor_trials:,}). "
        "Rates too rare to count come from a fit to the tail of the scores, with a margin where there are few people."
    )
    usual = [finding for finding in findings if finding.name.endswith(USUAL)] or findings
    misses = [round(float(np.mean([f.misses(at) for f in usual])), 3) for at in (strict.strict, lenient.lenient)]
    return Thresholds(strict.strict, lenient.lenient, basis, *misses)


def calibrate(engine: Engine[Any], given: Iterable[Condition], write: bool = True, basis: str = "") -> Thresholds:
    """Print what each condition needs and what the worst one costs the others, and write the engine's file."""
    findings = [examine(engine, condition) for condition in given]
    chosen = choose(findings)
    chosen = dataclasses.replace(chosen, basis=basis or chosen.basis)
    header = ("Condition", "Trials", "EER", "Strict", "Lenient", f"FNMR at {chosen.strict}", f"at {chosen.lenient}")
    rows = [
        (
            *(f.name, f.impostor_trials, f"{f.eer:.2%}", f"{f.strict:.4f}", f"{f.lenient:.4f}"),
            *(f"{f.misses(threshold):.1%}" for threshold in (chosen.strict, chosen.lenient)),
        )
        for f in findings
    ]
    click.echo(table(header, rows))
    if write:
        text = json.dumps(dataclasses.asdict(chosen), indent=2)
        (THRESHOLDS / f"{engine.listing.stem}.json").write_text(text + "\n", encoding="utf-8")
    return chosen


@click.command(help=__doc__)
@data_option
@click.option("--engine", "name", type=click.Choice(list(ENGINES)), required=True)
@click.option("--borrowed", type=click.FloatRange(0, 1), default=0.0, help="As the engine's training took.")
@click.option("--dry-run", is_flag=True, help="Print the table and write nothing.")
def main(data: Path, name: str, borrowed: float, dry_run: bool) -> None:
    engine = load_engine(name)
    calibrate(engine, conditions(engine, data, borrowed), write=not dry_run)


if __name__ == "__main__":
    main()
