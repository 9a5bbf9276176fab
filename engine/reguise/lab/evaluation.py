"""An engine's accuracy on a folder of people, through the code and the threshold that `verify` uses."""

import csv
import io
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reguise.engines.base import Engine
from reguise.engines.catalogue import Modality
from reguise.errors import NotAcquired, UsageError
from reguise.files import replacing
from reguise.lab.cohort import Subject, extract
from reguise.lab.folders import PersonFolder, list_people
from reguise.lab.metrics import Rate, equal_error_rate, rate
from reguise.lab.progress import Progress, silent, stage, staged, tracked
from reguise.lab.trials import Scenario, Trials, run_trials
from reguise.spreadsheet import as_text

USUAL_ENROLMENT = {Modality.FACE: 3, Modality.VOICE: 5}
FEATURES_DONE = 0.85
"""The progress at which every file has been described."""


@dataclass(frozen=True)
class ErrorRates:
    """One scenario's errors. A failure to acquire counts as a false non-match."""

    eer: float
    false_match: Rate
    false_non_match: Rate


@dataclass(frozen=True)
class Failures:
    """What could not be acquired."""

    enrolments: int
    probes: int
    enrolment_files: int
    """Those that an enrolment did without."""
    causes: dict[str, int]
    """The commonest first."""


@dataclass(frozen=True)
class Summary:
    engine: str
    threshold: float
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
    engine: Engine[Any],
    folder: Path,
    enroll: int | None = None,
    with_pin: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[Summary, Trials]:
    """A PIN changes only the threshold: an impostor with the key has the PIN too, and together they are one key."""
    enroll = USUAL_ENROLMENT[engine.modality] if enroll is None else enroll
    everyone = list_people(folder)
    people = with_probes(folder, everyone, enroll)
    subjects = extract(engine, people, enroll, stage(progress, 0, FEATURES_DONE))
    trials = run_trials(engine.scheme, subjects, seed=seed, progress=stage(progress, FEATURES_DONE, 1))
    threshold = engine.threshold(with_pin)
    summary = Summary(
        engine.name,
        threshold,
        with_pin,
        enroll,
        people=len(people),
        left_out=len(everyone) - len(people),
        probes=len(trials.claimed),
        sampled=trials.claimed.shape[1] < len(people),
        not_acquired=failures(subjects),
        scenarios={
            scenario: error_rates(trials, scenario, threshold) for scenario in Scenario if trials.impostor().size
        },
    )
    return summary, trials


def with_probes(folder: Path, everyone: Sequence[PersonFolder], enroll: int, least: int = 2) -> list[PersonFolder]:
    people = [person for person in everyone if len(person.files) > enroll]
    if enroll < 1:
        raise UsageError(f"A person must enrol at least one file; got {enroll}.")
    if len(people) < least:
        raise UsageError(
            f"This needs {least} people who each have at least {enroll + 1} files, and {folder} has {len(people)}. "
            "Add files, or enrol fewer a person."
        )
    return people


def failures(subjects: Sequence[Subject]) -> Failures:
    enrolments = [subject.enrolment.cause for subject in subjects if subject.enrolment.features is None]
    probes = [probe.cause for subject in subjects for probe in subject.probes if probe.features is None]
    files = [cause for subject in subjects for cause in subject.passed_over]
    return Failures(len(enrolments), len(probes), len(files), dict(Counter(enrolments + probes + files).most_common()))


def too_few(subjects: Sequence[Subject]) -> NotAcquired:
    cause = next(iter(failures(subjects).causes), "")
    return NotAcquired(f"Too few files were usable to compare people. {cause}".strip())


def error_rates(trials: Trials, scenario: Scenario, threshold: float) -> ErrorRates:
    genuine, impostor = trials.genuine(scenario), trials.impostor(scenario)
    if not impostor.size:
        raise too_few(trials.subjects)
    scored = ~np.isnan(trials.scores[scenario][:, 1:])
    return ErrorRates(
        equal_error_rate(genuine, impostor),
        rate(impostor >= threshold, trials.claimed[:, 1:][scored], trials.actual[:, 1:][scored]),
        rate(~(genuine >= threshold), trials.claimed[:, 0], trials.actual[:, 0]),
    )


def write_scores(path: Path, trials: Trials, threshold: float, progress: Progress = silent) -> None:
    """Write a row for each trial. There are millions, so each name is escaped once and not in every row."""
    names = [_cell(subject.name) for subject in trials.subjects]
    probes = [
        f"{names[i]},{_cell(probe.name)}" for i, subject in enumerate(trials.subjects) for probe in subject.probes
    ]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write("scenario,claimed,actual,probe,score,accepted\r\n")
        for (scenario, scores), part in staged(trials.scores.items(), progress):
            starts = [f"{scenario},{name}," for name in names]
            for probe, claims, row in zip(tracked(probes, part), trials.claimed, scores, strict=True):
                lines = [
                    f"{starts[claim]}{probe},,0\r\n"
                    if math.isnan(score)
                    else f"{starts[claim]}{probe},{score:.9g},{'1' if score >= threshold else '0'}\r\n"
                    for claim, score in zip(claims.tolist(), row.tolist(), strict=True)
                ]
                file.write("".join(lines))


def _cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([as_text(text)])
    return line.getvalue().removesuffix("\r\n")
