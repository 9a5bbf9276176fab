"""From people's files to their features: the slow half of every experiment, kept apart so that it is done once."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reguise.arrays import Array
from reguise.engines.acquire import Source, acquire
from reguise.engines.base import Engine, Purpose, Sample
from reguise.errors import NotAcquired
from reguise.lab.folders import Person
from reguise.lab.progress import Progress, silent, tracked

WORKERS = min(4, os.cpu_count() or 1)

Alteration = Callable[[Any, Purpose], Any]
"""Changes a frame or a recording before the engine sees it: noise, a shorter probe, another rate."""


@dataclass(frozen=True)
class Acquired:
    """What came of an enrolment's files or of a probe's: features, or else the cause."""

    features: Array | None
    cause: str = ""


@dataclass(frozen=True)
class Probe(Acquired):
    name: str = ""


@dataclass(frozen=True)
class Subject:
    """One person's unprotected features, which stay in memory."""

    name: str
    samples: tuple[Sample, ...]
    """The good samples of the enrolment's files."""
    enrolment: Acquired
    probes: tuple[Probe, ...]


def extract(
    engine: Engine[Any],
    people: Sequence[Person],
    enroll: int,
    progress: Progress = silent,
    alter: Alteration | None = None,
) -> list[Subject]:
    """Describe each person's first `enroll` files as an enrolment, and each other file as a probe."""

    def describe(file: Path, enrolls: bool) -> list[Sample] | str:
        purpose = Purpose.ENROLL if enrolls else Purpose.VERIFY
        try:
            sources: list[Source] = [alter(piece, purpose) for piece in engine.read(file)] if alter else [file]
            return acquire(engine, sources, purpose)
        except NotAcquired as cause:
            # Without the file's name, so that equal causes can be counted together.
            return str(cause).replace(str(file), "A file").removeprefix(f"{file.name}: ")

    pool = ThreadPoolExecutor(WORKERS)
    try:
        jobs = [
            [pool.submit(describe, file, place < enroll) for place, file in enumerate(person.files)]
            for person in people
        ]
        for job in tracked([*itertools.chain(*jobs)], progress):
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return [_subject(engine, person, [job.result() for job in jobs.pop(0)], enroll) for person in people]


def combine(engine: Engine[Any], samples: Sequence[Sample], purpose: Purpose) -> Acquired:
    try:
        return Acquired(engine.features(samples, purpose))
    except NotAcquired as cause:
        return Acquired(None, str(cause))


def _subject(engine: Engine[Any], person: Person, results: list[list[Sample] | str], enroll: int) -> Subject:
    samples = tuple(sample for result in results[:enroll] if not isinstance(result, str) for sample in result)
    enrolment = combine(engine, samples, Purpose.ENROLL) if samples else Acquired(None, str(results[0]))
    probes = []
    for file, result in zip(person.files[enroll:], results[enroll:], strict=True):
        probe = Acquired(None, result) if isinstance(result, str) else combine(engine, result, Purpose.VERIFY)
        probes.append(Probe(probe.features, probe.cause, file.name))
    return Subject(person.name, samples, enrolment, tuple(probes))
