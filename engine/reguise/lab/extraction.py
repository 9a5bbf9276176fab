"""From people's files to their features: the slow half of every experiment, kept apart so that it is done once."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reguise.arrays import Array
from reguise.engines.acquire import Source, acquire
from reguise.engines.base import Engine, Purpose, Sample
from reguise.errors import NotAcquired
from reguise.lab.folders import PersonFolder
from reguise.lab.progress import Progress, in_parallel, silent

Alteration = Callable[[Any, Purpose], Any]
"""Changes a frame or a recording before the engine sees it: noise, a shorter probe, another rate."""

Described = list[Sample] | str
"""A file's good samples, or else the cause."""

Memory = dict[tuple[Path, Purpose, float], Described]
"""What one engine made of each file, by the time at which the file last changed."""


@dataclass(frozen=True)
class Acquired:
    """What came of an enrolment's files or of a probe's: features, or else the cause."""

    features: Array | None
    cause: str = ""


@dataclass(frozen=True)
class ProbeFile(Acquired):
    name: str = ""
    samples: tuple[Sample, ...] = ()


@dataclass(frozen=True)
class Subject:
    """One person's unprotected features, which stay in memory."""

    name: str
    samples: tuple[Sample, ...]
    """The good samples of the enrolment's files."""
    enrolment: Acquired
    probes: tuple[ProbeFile, ...]
    passed_over: tuple[str, ...] = ()
    """The cause for each file that an enrolment did without."""

    @property
    def usable(self) -> list[Array]:
        """The features of the probes that were acquired."""
        return [probe.features for probe in self.probes if probe.features is not None]

    def mapped(self, change: Callable[[Array], Array]) -> "Subject":
        """The same person with other features, such as their principal components."""

        def changed(features: Array | None) -> Array | None:
            return None if features is None else change(features)

        probes = tuple(replace(probe, features=changed(probe.features)) for probe in self.probes)
        enrolment = replace(self.enrolment, features=changed(self.enrolment.features))
        return replace(self, enrolment=enrolment, probes=probes)


def extract(
    engine: Engine[Any],
    people: Sequence[PersonFolder],
    enroll: int,
    progress: Progress = silent,
    alter: Alteration | None = None,
    memory: Memory | None = None,
) -> list[Subject]:
    """Describe each person's first `enroll` files as an enrolment, and each other file as a probe."""
    known = {} if memory is None else memory

    def describe(job: tuple[Path, Purpose]) -> Described:
        file, purpose = job
        stamp = (file, purpose, file.stat().st_mtime if file.exists() else 0)
        if stamp not in known:
            known[stamp] = _describe(engine, file, purpose, alter)
        return known[stamp]

    jobs = [
        (file, Purpose.ENROLL if place < enroll else Purpose.VERIFY)
        for person in people
        for place, file in enumerate(person.files)
    ]
    results = iter(in_parallel(describe, jobs, progress))
    return [_subject(engine, person, [*itertools.islice(results, len(person.files))], enroll) for person in people]


def _describe(engine: Engine[Any], file: Path, purpose: Purpose, alter: Alteration | None) -> Described:
    try:
        sources: list[Source] = [alter(piece, purpose) for piece in engine.read(file)] if alter else [file]
        return acquire(engine, sources, purpose)
    except NotAcquired as cause:
        # Without the file's name, so that equal causes can be counted together.
        return str(cause).replace(str(file), "A file").removeprefix(f"{file.name}: ")


def combine(engine: Engine[Any], samples: Sequence[Sample], purpose: Purpose) -> Acquired:
    try:
        return Acquired(engine.features(samples, purpose))
    except NotAcquired as cause:
        return Acquired(None, str(cause))


def _subject(engine: Engine[Any], person: PersonFolder, results: list[Described], enroll: int) -> Subject:
    samples = tuple(sample for result in results[:enroll] if not isinstance(result, str) for sample in result)
    causes = tuple(result for result in results[:enroll] if isinstance(result, str))
    enrolment = combine(engine, samples, Purpose.ENROLL) if samples else Acquired(None, next(iter(causes), ""))
    probes = []
    for file, result in zip(person.files[enroll:], results[enroll:], strict=True):
        if isinstance(result, str):
            probes.append(ProbeFile(None, result, file.name))
        else:
            probe = combine(engine, result, Purpose.VERIFY)
            probes.append(ProbeFile(probe.features, probe.cause, file.name, tuple(result)))
    return Subject(person.name, samples, enrolment, tuple(probes), () if enrolment.features is None else causes)
