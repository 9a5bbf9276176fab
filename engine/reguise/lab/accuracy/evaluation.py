"""Error rates on a folder of people or a file of vectors, through the features and the scheme that `verify` uses."""

import csv
import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reguise.engines.base import Engine
from reguise.errors import Cause, UsageError
from reguise.files import exporting
from reguise.lab.accuracy.decisions import Decisions, as_at_a_station, at_thresholds
from reguise.lab.accuracy.metrics import Rate, at_false_match, equal_error_rate, rate
from reguise.lab.accuracy.trials import Scenario, run_trials
from reguise.lab.choices import SHIPPED, VECTORS_HAVE_NO_ENGINE, SchemeChoice, is_vectors
from reguise.lab.data.datasets import NOTHING_ENROLLED, Failures, failures, from_files, from_vectors, too_few
from reguise.lab.progress import Progress, silent, stage, staged, tracked
from reguise.lab.schemes.pairing import pair
from reguise.spreadsheet import as_text

ENGINE_NEEDED = Cause("engine-needed", "{path} is not a file of vectors, so an engine must be chosen for it.")

FEATURES_DONE, SCORES_DONE = 0.75, 0.9
"""The progress at which every file has been described, and at which every trial has been scored."""
SCORES_HEADER = "scenario,claimed,actual,probe,score,accepted"


@dataclass(frozen=True)
class ErrorRates:
    """One scenario's errors. A failure to acquire counts as a false non-match."""

    threshold: float
    eer: float
    false_match: Rate
    false_non_match: Rate
    fnmr_at_fmr: float
    """At the summary's `fmr`, whatever the threshold."""


@dataclass(frozen=True)
class Summary:
    engine: str
    """Or the name of the file of vectors."""
    scheme: str
    m: int
    threshold: float
    """With a stolen key. At a station, that of a usual attempt."""
    as_at_a_station: bool
    """Whether each attempt was decided as `verify` would, with all these people enrolled."""
    fitted: bool
    """Whether the threshold was fitted to these very scores, for `fmr` with a stolen key, since none is shipped."""
    fmr: float
    with_pin: bool
    enroll: int
    people: int
    left_out: int
    """People with too few files."""
    probes: int
    sampled: bool
    """Whether the impostor trials are a sample of all that there could be."""
    not_acquired: Failures
    scenarios: dict[Scenario, ErrorRates]
    """Empty if too few files were usable to compare two people."""


def evaluate(
    engine: Engine | None,
    data: Path,
    enroll: int | None = None,
    with_pin: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    *,
    scheme: SchemeChoice = SHIPPED,
    m: int = 0,
    fmr: float = 0.01,
    threshold: float | None = None,
) -> tuple[Summary, Decisions]:
    """A PIN changes only the threshold: an impostor with the key has the PIN too, and together they are one key."""
    if enroll is not None and enroll < 1:
        raise UsageError(NOTHING_ENROLLED(enroll=enroll))
    if is_vectors(data) == bool(engine):
        raise UsageError(VECTORS_HAVE_NO_ENGINE if engine else ENGINE_NEEDED(path=data))
    describing = stage(progress, 0, FEATURES_DONE)
    dataset = from_files(engine, data, enroll, progress=describing) if engine else from_vectors(data, enroll)
    pairing = pair(dataset, scheme, m, seed)
    subjects = pairing.dataset.subjects
    trials = run_trials(pairing.scheme, subjects, seed=seed, progress=stage(progress, FEATURES_DONE, SCORES_DONE))
    at_a_station = threshold is None and engine is not None and scheme == SHIPPED and pairing.m == dataset.scheme.m
    fitted = threshold is None and not at_a_station

    def fit(scenario: Scenario) -> float:
        if not trials.impostor().size:
            raise too_few(subjects)
        return at_false_match(trials.genuine(scenario), trials.impostor(scenario), fmr)[0]

    if threshold is None:
        threshold = engine.rule.level(with_pin) if engine and at_a_station else fit(Scenario.STOLEN_KEY)
    thresholds = dict.fromkeys(Scenario, threshold)
    if fitted or scheme != SHIPPED:  # Another scheme's scores are on another scale than unprotected ones.
        thresholds[Scenario.UNPROTECTED] = fit(Scenario.UNPROTECTED)
    if engine and at_a_station:
        decisions = as_at_a_station(engine, trials, with_pin, stage(progress, SCORES_DONE, 1))
    else:
        decisions = at_thresholds(trials, thresholds)
    summary = Summary(
        dataset.name,
        pairing.title,
        pairing.m,
        threshold,
        at_a_station,
        fitted,
        fmr,
        with_pin,
        dataset.enroll,
        people=len(subjects),
        left_out=dataset.left_out,
        probes=len(trials.claimed),
        sampled=trials.claimed.shape[1] < len(subjects),
        not_acquired=failures(subjects),
        scenarios={
            each: _error_rates(decisions, each, thresholds[each], fmr) for each in Scenario if trials.impostor().size
        },
    )
    return summary, decisions


def _error_rates(decisions: Decisions, scenario: Scenario, threshold: float, fmr: float) -> ErrorRates:
    trials, accepted = decisions.trials, decisions.accepted[scenario]
    genuine, impostor = trials.genuine(scenario), trials.impostor(scenario)
    scored = ~np.isnan(trials.scores[scenario][:, 1:])
    return ErrorRates(
        threshold,
        equal_error_rate(genuine, impostor),
        rate(accepted[:, 1:][scored], trials.claimed[:, 1:][scored], trials.actual[:, 1:][scored]),
        rate(~accepted[:, 0], trials.claimed[:, 0], trials.actual[:, 0]),
        at_false_match(genuine, impostor, fmr)[1],
    )


def write_scores(path: Path, decisions: Decisions, progress: Progress = silent) -> None:
    """Write a row for each trial. There are millions, so each name is escaped once and not in every row."""
    trials = decisions.trials
    names = [_cell(subject.name) for subject in trials.subjects]
    probes = [
        f"{names[i]},{_cell(probe.name)}" for i, subject in enumerate(trials.subjects) for probe in subject.probes
    ]
    with (
        exporting(path, ".csv", heading=SCORES_HEADER.encode()) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.write(f"{SCORES_HEADER}\r\n")
        for (scenario, scores), part in staged(trials.scores.items(), progress):
            starts = [f"{scenario},{name}," for name in names]
            rows = zip(tracked(probes, part), trials.claimed, scores, decisions.accepted[scenario], strict=True)
            for probe, *columns in rows:
                lines = [
                    f"{starts[claim]}{probe},,0\r\n"
                    if math.isnan(score)
                    else f"{starts[claim]}{probe},{score:.9g},{accepted:d}\r\n"
                    for claim, score, accepted in zip(*(column.tolist() for column in columns), strict=True)
                ]
                file.write("".join(lines))


def _cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([as_text(text)])
    return line.getvalue().removesuffix("\r\n")
