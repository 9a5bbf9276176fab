"""Runs experiments, and keeps features in memory between them so that each file is described once."""

import os
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from reguise.engines.catalogue import load_engine
from reguise.lab.catalogue import experiment_named
from reguise.lab.choices import Data, Experiment, Reads, SchemeChoice, Setup, is_vectors
from reguise.lab.data.datasets import Dataset, from_files, from_vectors, too_few
from reguise.lab.data.extraction import Memory, extract
from reguise.lab.data.folders import people_in
from reguise.lab.data.vectors import Vectors
from reguise.lab.output.results import Result
from reguise.lab.progress import Progress, silent, stage, staged
from reguise.lab.schemes.pairing import as_vectors
from reguise.lab.schemes.variants import scheme_of

FEW_PEOPLE = 10
FEATURES_DONE = 0.4
"""The progress at which every file has been described."""


class Bench:
    def __init__(self) -> None:
        self._memories: dict[str, tuple[Path | None, Memory]] = {}

    def run(self, experiment: Experiment, setup: Setup, progress: Progress = silent) -> Result:
        function: Callable[..., Result] = pkgutil.resolve_name(f"reguise.lab.{experiment.function}")
        if experiment.reads in (Reads.NOTHING, Reads.PICTURES):
            return replace(function(setup, progress), title=experiment.title)
        # An experiment with no such setting enrols nobody: it compares every file with every other.
        enroll = (setup.enroll or None) if any(number.name == "enroll" for number in experiment.numbers) else 0
        sources = [(each.data, each.engine) for each in setup.curves or [setup]]
        found = {
            source: self._dataset(*source, enroll, setup, part)
            for source, part in staged(dict.fromkeys(sources), stage(progress, 0, FEATURES_DONE))
        }
        datasets = [found[source] for source in sources]
        given = datasets if experiment.reads is Reads.SEVERAL else datasets[0]
        result = function(setup, given, stage(progress, FEATURES_DONE, 1))
        fewest = min(len(dataset.subjects) for dataset in datasets)
        caution = f" With only {fewest} people, this shows the idea and measures nothing."
        return replace(
            result,
            finding=result.finding + (caution if fewest < FEW_PEOPLE else ""),
            method=f"{result.method} Keys: {setup.keys:,}. Seed: {setup.seed}.",
            title=experiment.title,
        )

    def features(
        self, folder: str | os.PathLike[str] | None, engine: str, progress: Progress = silent
    ) -> tuple[Vectors, int]:
        """An engine's unprotected features, a row for each file, and the number of files that were not acquired."""
        loaded, path = load_engine(engine), None if folder is None else Path(folder)
        people = people_in(path, loaded.modality)
        subjects = extract(loaded, people, 0, progress, memory=self._memory(engine, path))
        dataset = as_vectors(Dataset(engine, scheme_of(loaded), subjects, "", 0))
        rows = [(each.name, features[0]) for each in dataset.subjects for features in each.usable]
        if not rows:
            raise too_few(subjects)
        vectors = Vectors([row for _, row in rows], [name for name, _ in rows], engine)
        return vectors, sum(len(person.files) for person in people) - len(rows)

    def forget(self) -> None:
        self._memories.clear()

    def _dataset(self, data: Data, engine: str, enroll: int | None, setup: Setup, progress: Progress) -> Dataset:
        if isinstance(data, Vectors) or (data and is_vectors(data)):
            return from_vectors(data, enroll, setup.people, setup.seed)
        memory = self._memory(engine, data)
        return from_files(load_engine(engine), data, enroll, setup.people, setup.seed, progress, memory)

    def _memory(self, engine: str, folder: Path | None) -> Memory:
        if engine not in self._memories or self._memories[engine][0] != folder:
            self._memories[engine] = (folder, Memory())
        return self._memories[engine][1]


def run(
    name: str,
    data: str | os.PathLike[str] | Vectors | None = None,
    *,
    engine: str | None = None,
    scheme: SchemeChoice | None = None,
    **settings: Any,
) -> Result:
    """Run one experiment on a folder, a file of vectors, `Vectors` or, with no data, the samples."""
    experiment = experiment_named(name)
    return Bench().run(experiment, experiment.setup(data, engine, scheme, **settings))
