"""The people of one run, from a folder, the samples or a user's vectors, under the scheme that is being tested."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.base import Engine
from reguise.engines.catalogue import Modality
from reguise.errors import Cause, NotAcquired, UsageError
from reguise.lab.data.extraction import Acquired, Memory, ProbeFile, Subject, extract
from reguise.lab.data.folders import name_of, people_in
from reguise.lab.data.vectors import Vectors, read_vectors
from reguise.lab.progress import Progress, silent
from reguise.lab.schemes.variants import Projecting, scheme_for_vectors, scheme_of
from reguise.plurals import counted

USUAL_ENROLMENT = {Modality.FACE: 3, Modality.VOICE: 5}

NOTHING_ENROLLED = Cause("nothing-enrolled", "A person must enrol at least one file; got {enroll}.")
TOO_FEW_PEOPLE = Cause(
    "too-few-people",
    "This needs 2 people who each have at least {least} {items}, and {data} has {people}. "
    "Add {items}, or enrol fewer a person.",
)
TOO_FEW_USABLE = Cause("too-few-usable", "Too few files were usable to compare people.{why}")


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
class Dataset:
    """The people of one run, with their features."""

    name: str
    """The engine's, or that of the file of vectors."""
    scheme: Projecting
    """The one that a station would use on these features."""
    subjects: Sequence[Subject]
    description: str
    enroll: int
    left_out: int = 0
    """People with too few files."""

    def complete(self) -> list[Subject]:
        """Those with an enrolment and a probe."""
        chosen = [subject for subject in self.subjects if subject.enrolment.features is not None and subject.usable]
        if len(chosen) < 2:
            raise too_few(self.subjects)
        return chosen

    def mapped(self, change: Callable[[list[Array]], Iterable[Array]], n: int) -> "Dataset":
        """The same people, with features that `change` has made into vectors of `n` numbers."""
        subjects = [subject.mapped(change) for subject in self.subjects]
        return replace(self, scheme=scheme_for_vectors(n), subjects=subjects)


def from_files(
    engine: Engine,
    folder: Path | None,
    enroll: int | None,
    most: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
    memory: Memory | None = None,
) -> Dataset:
    """Without a folder, the samples. `enroll` is None for the usual number of files, and 0 if all are probes."""
    enroll = USUAL_ENROLMENT[engine.modality] if enroll is None else enroll
    everyone = people_in(folder, engine.modality)
    data = name_of(folder, engine.modality)
    places, enough = _sample([len(person.files) for person in everyone], enroll, most, seed, folder or data, "files")
    people = [everyone[place] for place in places]
    subjects = extract(engine, people, enroll, progress, memory)
    failed = failures(subjects)
    facts = _facts(len(people), enough, counted(sum(len(person.files) for person in people), "file"), enroll)
    if failed.probes:
        facts += f", {counted(failed.probes, 'file')} not acquired"
    if enroll and failed.enrolments:
        facts += f", {counted(failed.enrolments, 'enrolment')} not acquired"
    description = f"{engine.name} (version {engine.version}) on {data}: {facts}."
    return Dataset(engine.name, scheme_of(engine), subjects, description, enroll, len(everyone) - enough)


def from_vectors(source: Path | Vectors, enroll: int | None, most: int | None = None, seed: int = 0) -> Dataset:
    """The usual number enrol, or fewer if that would leave most people no probe."""
    vectors = read_vectors(source) if isinstance(source, Path) else source
    everyone = list(vectors.by_person().items())
    counts = [len(rows) for _, rows in everyone]
    if enroll is None:
        enroll = max(1, min(USUAL_ENROLMENT[Modality.FACE], statistics.median_low(counts) - 1))
    places, enough = _sample(counts, enroll, most, seed, vectors.name, "rows")
    subjects = []
    for name, rows in (everyone[place] for place in places):
        total = rows[:enroll].sum(axis=0, keepdims=True)
        enrolment = Acquired(unit(total)) if total.any() else Acquired(None, "The rows that enrol cancel out.")
        probes = (ProbeFile(row[None], name=str(number)) for number, row in enumerate(rows[enroll:], enroll + 1))
        subjects.append(Subject(name, (), enrolment, tuple(probes)))
    n = vectors.vectors.shape[1]
    facts = _facts(len(places), enough, f"{sum(counts[place] for place in places):,} rows of {n:,} numbers", enroll)
    description = f"Vectors from {vectors.name}: {facts}."
    return Dataset(vectors.name, scheme_for_vectors(n), subjects, description, enroll, len(everyone) - enough)


def _sample(
    counts: Sequence[int], enroll: int, most: int | None, seed: int, data: object, items: str
) -> tuple[list[int], int]:
    """The places of the people to use, and the number who have enough files."""
    enough = [place for place, count in enumerate(counts) if count > max(1, enroll)]
    if len(enough) < 2:
        raise UsageError(TOO_FEW_PEOPLE(least=max(1, enroll) + 1, items=items, data=data, people=len(enough)))
    # The start of one shuffle, so that a smaller sample is part of a larger one and its features are at hand.
    return sorted(np.random.default_rng(seed).permutation(enough)[:most].tolist()), len(enough)


def _facts(people: int, available: int, amount: str, enroll: int) -> str:
    sampled = f" of {available:,}" if people < available else ""
    return f"{people:,}{sampled} people, {amount}" + (f", {enroll} enrolled a person" if enroll else "")


def failures(subjects: Sequence[Subject]) -> Failures:
    enrolments = [subject.enrolment.cause for subject in subjects if subject.enrolment.features is None]
    probes = [probe.cause for subject in subjects for probe in subject.probes if probe.features is None]
    files = [cause for subject in subjects for cause in subject.passed_over]
    return Failures(len(enrolments), len(probes), len(files), dict(Counter(enrolments + probes + files).most_common()))


def too_few(subjects: Sequence[Subject]) -> NotAcquired:
    cause = next(filter(None, failures(subjects).causes), "")
    return NotAcquired(TOO_FEW_USABLE(why=f" {cause}" if cause else ""))
