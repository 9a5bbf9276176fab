"""From people's files to their features: the slow half of every experiment, kept apart so that it is done once."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reguise.arrays import Array
from reguise.engines.acquire import acquire
from reguise.engines.base import Engine, Purpose, Sample
from reguise.errors import NotAcquired
from reguise.lab.data.folders import PersonFolder
from reguise.lab.progress import Progress, in_parallel, silent

Described = list[Sample] | str
"""A file's good samples, or else the cause."""

Stamp = tuple[Path, Purpose, float]
"""A file, what it is described for, and the time at which it last changed."""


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

    def mapped(self, change: Callable[[list[Array]], Iterable[Array]]) -> "Subject":
        """The same person with other features, such as their principal components. `change` gets all at once."""
        acquired = [*self.usable, *enrolments_of([self])]
        made = iter(change(acquired) if acquired else ())

        def changed(features: Array | None) -> Array | None:
            return None if features is None else next(made)

        probes = tuple(replace(probe, features=changed(probe.features)) for probe in self.probes)
        enrolment = replace(self.enrolment, features=changed(self.enrolment.features))
        return replace(self, enrolment=enrolment, probes=probes)


def enrolments_of(subjects: Sequence[Subject]) -> list[Array]:
    """The features of those that were acquired."""
    return [subject.enrolment.features for subject in subjects if subject.enrolment.features is not None]


@dataclass(frozen=True)
class Memory:
    """What one engine has made of files."""

    files: dict[Stamp, Described] = field(default_factory=dict)
    enrolments: dict[tuple[Stamp, ...], Acquired] = field(default_factory=dict)
    """Kept since checking that a voice's files are all of one person is slow."""


def extract(
    engine: Engine,
    people: Sequence[PersonFolder],
    enroll: int,
    progress: Progress = silent,
    memory: Memory | None = None,
) -> list[Subject]:
    """Describe each person's first `enroll` files as an enrolment, and each other file as a probe."""
    known = memory or Memory()

    def describe(stamp: Stamp) -> None:
        if stamp not in known.files:
            known.files[stamp] = _describe(engine, *stamp[:2])

    stamps = [
        tuple(_stamp(file, Purpose.ENROLL if at < enroll else Purpose.VERIFY) for at, file in enumerate(person.files))
        for person in people
    ]
    in_parallel(describe, [*itertools.chain(*stamps)], progress)
    return [
        _subject(engine, person.name, own[:enroll], own[enroll:], known)
        for person, own in zip(people, stamps, strict=True)
    ]


def _stamp(file: Path, purpose: Purpose) -> Stamp:
    return file, purpose, file.stat().st_mtime if file.exists() else 0


def _describe(engine: Engine, file: Path, purpose: Purpose) -> Described:
    try:
        return acquire(engine, [file], purpose)
    except NotAcquired as cause:
        # Without the file's name, so that equal causes can be counted together.
        return str(cause).replace(str(file), "A file").removeprefix(f"{file.name}: ")


def _combine(engine: Engine, samples: Sequence[Sample], purpose: Purpose) -> Acquired:
    try:
        return Acquired(engine.features(samples, purpose))
    except NotAcquired as cause:
        return Acquired(None, str(cause))


def _subject(engine: Engine, name: str, enrolled: tuple[Stamp, ...], tried: Sequence[Stamp], known: Memory) -> Subject:
    described = [known.files[stamp] for stamp in enrolled]
    samples = tuple(sample for each in described if not isinstance(each, str) for sample in each)
    causes = tuple(each for each in described if isinstance(each, str))
    if samples and enrolled not in known.enrolments:
        known.enrolments[enrolled] = _combine(engine, samples, Purpose.ENROLL)
    enrolment = known.enrolments[enrolled] if samples else Acquired(None, next(iter(causes), ""))
    probes = tuple(_probe(engine, stamp[0].name, known.files[stamp]) for stamp in tried)
    return Subject(name, samples, enrolment, probes, () if enrolment.features is None else causes)


def _probe(engine: Engine, name: str, described: Described) -> ProbeFile:
    if isinstance(described, str):
        return ProbeFile(None, described, name)
    probe = _combine(engine, described, Purpose.VERIFY)
    return ProbeFile(probe.features, probe.cause, name, tuple(described))
