"""Runs experiments, and keeps features in memory between them so that each file is described once."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reguise.engines.base import Engine
from reguise.engines.catalogue import Modality, load_engine
from reguise.lab.catalogue import Experiment, Setup
from reguise.lab.cohort import Memory, Subject, extract
from reguise.lab.evaluation import USUAL_ENROLMENT, failures, too_few, with_probes
from reguise.lab.folders import list_people
from reguise.lab.progress import Progress, silent, stage
from reguise.lab.results import Result
from reguise.plurals import counted
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES

SAMPLES = {Modality.FACE: SAMPLE_FACES, Modality.VOICE: SAMPLE_VOICES}
FEW_PEOPLE = 10
FEATURES_DONE = 0.4
"""The progress at which every file has been described."""


@dataclass(frozen=True)
class Cohort:
    """The people of one run, with their features."""

    engine: Engine[Any]
    subjects: Sequence[Subject]
    description: str

    def complete(self) -> list[Subject]:
        """Those with an enrolment and a probe."""
        chosen = [subject for subject in self.subjects if subject.enrolment.features is not None and subject.usable]
        if len(chosen) < 2:
            raise too_few(self.subjects)
        return chosen


class Bench:
    def __init__(self) -> None:
        self._memories: dict[str, tuple[Path, Memory]] = {}

    def run(self, experiment: Experiment, setup: Setup, progress: Progress = silent) -> Result:
        module, _, name = experiment.function.partition(".")
        function: Callable[..., Result] = getattr(importlib.import_module(f"reguise.lab.experiments.{module}"), name)
        if not experiment.engines:
            return function(setup, progress)
        enrolls = any(number.name == "enroll" for number in experiment.numbers)
        cohort = self._cohort(setup, enrolls, stage(progress, 0, FEATURES_DONE))
        result = function(setup, cohort, stage(progress, FEATURES_DONE, 1))
        if len(cohort.subjects) >= FEW_PEOPLE:
            return result
        caution = f"With only {len(cohort.subjects)} people, this shows the idea and measures nothing."
        return replace(result, finding=f"{result.finding} {caution}")

    def _cohort(self, setup: Setup, enrolls: bool, progress: Progress) -> Cohort:
        engine = load_engine(setup.engine)
        folder = setup.folder or SAMPLES[engine.modality]
        enroll = (setup.enroll or USUAL_ENROLMENT[engine.modality]) if enrolls else 0
        everyone = with_probes(folder, list_people(folder), max(1, enroll))
        # The start of one shuffle, so that a smaller sample is part of a larger one and its features are at hand.
        chosen = sorted(np.random.default_rng(setup.seed).permutation(len(everyone))[: setup.people])
        if engine.name not in self._memories or self._memories[engine.name][0] != folder:
            self._memories[engine.name] = (folder, {})
        people = [everyone[place] for place in chosen]
        subjects = extract(engine, people, enroll, progress, memory=self._memories[engine.name][1])

        failed = failures(subjects)
        lost = [f"{counted(failed.probes, 'file')} not acquired"] * bool(failed.probes)
        lost += [f"{counted(failed.enrolments, 'enrolment')} not acquired"] * bool(enroll and failed.enrolments)
        facts = [
            f"{len(people):,}{f' of {len(everyone):,}' if len(people) < len(everyone) else ''} people",
            counted(sum(len(person.files) for person in people), "file"),
            *[f"{enroll} enrolled a person"] * bool(enroll),
            *lost,
        ]
        source = folder.resolve().name if setup.folder else "the sample media"
        keys = f"{counted(setup.keys, 'key')}, seed {setup.seed}."
        return Cohort(engine, subjects, f"{engine.name} on {source}: {', '.join(facts)}. {keys}")
