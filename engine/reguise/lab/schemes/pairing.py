"""Any features under any scheme: what must be done to the one so that the other can take it."""

from dataclasses import dataclass, replace

import numpy as np

from reguise.arrays import Array, unit
from reguise.errors import Cause, UsageError
from reguise.lab.accuracy.metrics import Indices
from reguise.lab.choices import SCHEMES, SHIPPED, SchemeChoice
from reguise.lab.data.datasets import Dataset
from reguise.lab.data.extraction import enrolments_of
from reguise.lab.schemes.modern import FuzzyCommitment, IndexOfMax
from reguise.lab.schemes.own import OwnScheme
from reguise.lab.schemes.paper import METHODS, Measure, Method
from reguise.lab.schemes.training import LONGEST_EMBEDDING, Trained, Transform, principal_components
from reguise.lab.schemes.variants import Projecting, TrainedPRP, Unwrapped, VectorScheme, width_of
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP

M_TOO_LARGE = Cause("m-too-large", "M can be at most {most} for {scheme} on these features; got {m}.")
TOO_FEW_TO_TRAIN = Cause(
    "too-few-to-train",
    "This needs 4 people who each have 2 usable files, so that half can train the scheme; got {people}.",
)
ALL_ALIKE = Cause("all-alike", "The training people's features are all alike. Use different files.")
NEEDS_FRAMES = Cause("needs-frames", "EM trains a mixture on frames of speech, and {features} has one vector a file.")

PAPER_COMPONENTS_M = 100
"""The M of section IV-C, from J = 200 components."""
VECTOR_SCHEMES: dict[str, Method | OwnScheme] = {
    **METHODS,
    "iom": OwnScheme(SCHEMES["iom"], IndexOfMax),
    "commitment": OwnScheme(SCHEMES["commitment"], FuzzyCommitment),
}


@dataclass(frozen=True)
class Pairing:
    """A dataset's features, made fit for a scheme."""

    dataset: Dataset
    scheme: Projecting | Unwrapped | TrainedPRP | VectorScheme
    title: str
    m: int
    original: Dataset
    """The same people, before the scheme's `fit` changed their features."""
    restore: Transform = np.asarray
    """From a thief's estimate of the changed features to one of the original."""

    @property
    def description(self) -> str:
        return f"{self.dataset.description} Scheme: {self.title}, M = {self.m}."


def method_of(choice: SchemeChoice) -> Method | OwnScheme | None:
    """None for a scheme that does not work on plain vectors."""
    if isinstance(choice, str) and choice in SCHEMES:
        return VECTOR_SCHEMES.get(choice)
    return OwnScheme.of(choice)


def trains(choice: SchemeChoice, dataset: Dataset) -> bool:
    """Whether half of the people must be set aside to train the scheme."""
    method = method_of(choice)
    return method.fit is not None if method else choice == "prp" and not isinstance(dataset.scheme, PRP)


def pair(dataset: Dataset, choice: SchemeChoice, m: int, seed: int) -> Pairing:
    """An `m` of 0 stands for the usual one."""
    method, shipped = method_of(choice), dataset.scheme
    title = method.name if method else SCHEMES[str(choice)]
    if trains(choice, dataset):
        return _trained(as_vectors(dataset), method, title, m or usual_trained_m(dataset, seed), seed)
    if method:
        dataset = as_vectors(dataset)
        n, m = width_of(dataset.scheme), m or dataset.scheme.m
        _require(m, n if isinstance(method, Method) else m, title)
        return Pairing(dataset, VectorScheme(method, n, m), title, m, dataset)
    _require(m := m or shipped.m, width_of(shipped), title)
    if choice == SHIPPED:
        return Pairing(dataset, replace(shipped, m=m), title, m, dataset)
    if not isinstance(shipped, PRP):
        raise UsageError(NEEDS_FRAMES(features=dataset.name))
    scheme = Unwrapped(replace(shipped, m=m)) if choice == "prp" else TrainedPRP(shipped.background, m)
    return Pairing(dataset, scheme, title, m, dataset)


def _trained(dataset: Dataset, method: Method | OwnScheme | None, title: str, m: int, seed: int) -> Pairing:
    """No `method` stands for PRP, which gets one Gaussian as its background."""
    training, testing = halves(dataset, seed)
    vectors, labels = training_rows(training)
    trained = Trained(((method and method.fit) or principal_components)(vectors, labels, m), vectors)
    n = trained.outputs.shape[1]
    _require(m, m if isinstance(method, OwnScheme) else n, title)
    keeps_length = isinstance(method, Method) and method.measure is not Measure.HAMMING
    changed = testing.mapped(lambda files: trained.transform(np.concatenate(files))[:, None], n)
    restore = trained.undo if keeps_length else trained.undo_direction
    if method:
        return Pairing(changed, VectorScheme(method, n, m), title, m, testing, restore)
    background = Mixture.diagonal(np.ones(1), np.zeros((1, n)), trained.outputs.var(axis=0)[None] + 1e-12)
    return Pairing(changed, Unwrapped(PRP(background, m, relevance=1.0)), title, m, testing)


def usual_trained_m(dataset: Dataset, seed: int) -> int:
    """The paper's, or less if the training people give fewer than 2M principal components."""
    rows, n = training_rows(halves(as_vectors(dataset), seed)[0])[0].shape
    return max(1, min(PAPER_COMPONENTS_M, n // 2, n if n <= LONGEST_EMBEDDING else (rows - 1) // 2))


def as_vectors(dataset: Dataset) -> Dataset:
    """Frames of speech become a supervector: how far they move each mean of the background model."""
    if not isinstance(dataset.scheme, PRP):
        return dataset
    plain, means = dataset.scheme.unprotected(), dataset.scheme.background.means
    vectors = dataset.mapped(
        lambda files: (unit((plain.protect(each) - means).reshape(1, -1)) for each in files), means.size
    )
    return replace(vectors, description=f"{dataset.description} Each file is one supervector.")


def halves(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """The people who train a scheme, and the others, who are tested."""
    people = [each for each in dataset.subjects if len(each.usable) + (each.enrolment.features is not None) > 1]
    if len(people) < 4:
        raise UsageError(TOO_FEW_TO_TRAIN(people=len(people)))
    training, testing = (
        replace(dataset, subjects=[people[place] for place in sorted(half)])
        for half in np.array_split(np.random.default_rng(seed).permutation(len(people)), 2)
    )
    note = f"{len(training.subjects):,} people are kept for training, and {len(testing.subjects):,} are tested."
    return training, replace(testing, description=f"{dataset.description} {note}")


def training_rows(training: Dataset) -> tuple[Array, Indices]:
    """A vector for each file, and the number of its person."""
    people, shape = [], (1, width_of(training.scheme))
    for each in training.subjects:
        # The enrolment's own pictures where there are some, since their mean alone would give fewer components.
        own = [sample.features for sample in each.samples if sample.features.shape == shape]
        people.append(np.concatenate([*each.usable, *(own or enrolments_of([each]))]))
    vectors = np.concatenate(people)
    if not np.ptp(vectors, axis=0).any():
        raise UsageError(ALL_ALIKE)
    return vectors, np.repeat(np.arange(len(people)), [len(rows) for rows in people])


def _require(m: int, most: int, title: str) -> None:
    if m > most:
        raise UsageError(M_TOO_LARGE(most=most, scheme=title, m=m))
