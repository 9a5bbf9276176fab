"""Any features under any scheme: what must be done to the one so that the other can take it."""

from dataclasses import dataclass, replace

import numpy as np

from reguise.arrays import Array, unit
from reguise.errors import Cause, UsageError
from reguise.lab.choices import SCHEMES, SHIPPED, SchemeChoice
from reguise.lab.data.datasets import Dataset
from reguise.lab.output.pictures import tiles
from reguise.lab.schemes.own import OwnScheme
from reguise.lab.schemes.paper import METHODS, Eigenfaces, Method
from reguise.lab.schemes.variants import Projecting, TrainedPRP, Unwrapped, VectorScheme, width_of
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP

M_TOO_LARGE = Cause("m-too-large", "M can be at most {most} for {scheme} on these features{why}; got {m}.")
TOO_FEW_TO_TRAIN = Cause(
    "too-few-to-train", "This needs 4 people who each have 2 usable files, so that half can train PCA; got {people}."
)
ALL_ALIKE = Cause("all-alike", "The training people's features are all alike. Use different files.")
NEEDS_FRAMES = Cause("needs-frames", "EM trains a mixture on frames of speech, and {features} has one vector a file.")

PAPER_COMPONENTS_M = 100
"""The M of section IV-C, from J = 200 components."""


@dataclass(frozen=True)
class Pairing:
    """A dataset's features, made fit for a scheme."""

    dataset: Dataset
    scheme: Projecting | Unwrapped | TrainedPRP | VectorScheme
    title: str
    m: int
    threshold: float | None = None
    """The engine's, if this is just what a station does."""

    @property
    def description(self) -> str:
        return f"{self.dataset.description} Scheme: {self.title}, M = {self.m}."


def method_of(choice: SchemeChoice) -> Method | OwnScheme | None:
    """None for a scheme that does not work on plain vectors."""
    if isinstance(choice, str) and choice in SCHEMES:
        return METHODS.get(choice)
    return OwnScheme.of(choice)


def trains(choice: SchemeChoice, dataset: Dataset) -> bool:
    """Whether the scheme needs principal components, which half of the people must be set aside to train."""
    if isinstance(choice, str) and choice in METHODS:
        return METHODS[choice].on_components
    return choice == "prp" and not isinstance(dataset.scheme, PRP)


def pair(dataset: Dataset, choice: SchemeChoice, m: int, seed: int) -> Pairing:
    """An `m` of 0 stands for the usual one."""
    method, shipped = method_of(choice), dataset.scheme
    title = method.name if method else SCHEMES[str(choice)]
    if trains(choice, dataset):
        reduced, pca, m = _reduced(as_vectors(dataset), title, m, seed)
        if method:
            return Pairing(reduced, VectorScheme(method, 2 * m, m), title, m)
        one_gaussian = Mixture.diagonal(np.ones(1), np.zeros((1, 2 * m)), pca.variances[None])
        return Pairing(reduced, Unwrapped(PRP(one_gaussian, m, relevance=1.0)), title, m)
    if method:
        dataset = as_vectors(dataset)
        n, m = width_of(dataset.scheme), m or dataset.scheme.m
        _require(m, n if isinstance(method, Method) else m, title)
        return Pairing(dataset, VectorScheme(method, n, m), title, m)
    _require(m := m or shipped.m, width_of(shipped), title)
    if choice == SHIPPED:
        threshold = dataset.engine.rule.level(with_pin=False) if dataset.engine and m == shipped.m else None
        return Pairing(dataset, replace(shipped, m=m), title, m, threshold)
    if not isinstance(shipped, PRP):
        raise UsageError(NEEDS_FRAMES(features=dataset.name))
    scheme = Unwrapped(replace(shipped, m=m)) if choice == "prp" else TrainedPRP(shipped.background, m)
    return Pairing(dataset, scheme, title, m)


def as_vectors(dataset: Dataset) -> Dataset:
    """Frames of speech become a supervector: how far they move each mean of the background model."""
    if not isinstance(dataset.scheme, PRP):
        return dataset
    plain, means = dataset.scheme.unprotected(), dataset.scheme.background.means
    vectors = dataset.mapped(lambda frames: unit((plain.protect(frames) - means).reshape(1, -1)), means.size, tiles)
    return replace(vectors, description=f"{dataset.description} Each file is one supervector.")


def halves(dataset: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """The people who train PCA, and the others, who are tested."""
    people = [each for each in dataset.subjects if len(each.usable) + (each.enrolment.features is not None) > 1]
    if len(people) < 4:
        raise UsageError(TOO_FEW_TO_TRAIN(people=len(people)))
    training, testing = (
        replace(dataset, subjects=[people[place] for place in sorted(half)])
        for half in np.array_split(np.random.default_rng(seed).permutation(len(people)), 2)
    )
    note = f"{len(training.subjects):,} people train PCA, and {len(testing.subjects):,} others are tested."
    return training, replace(testing, description=f"{dataset.description} {note}")


def eigenfaces_of(training: Dataset, most: int) -> Eigenfaces:
    files: list[Array] = [features for each in training.subjects for features in each.usable]
    for each in training.subjects:
        # The enrolment's own pictures where there are some, since their mean alone would give fewer components.
        own = [sample.features for sample in each.samples if sample.features.shape == files[0].shape]
        files += own or ([] if each.enrolment.features is None else [each.enrolment.features])
    pca = Eigenfaces.of(np.concatenate(files), most)
    if len(pca.variances) < 2:
        raise UsageError(ALL_ALIKE)
    return pca


def _reduced(dataset: Dataset, title: str, m: int, seed: int) -> tuple[Dataset, Eigenfaces, int]:
    training, testing = halves(dataset, seed)
    pca = eigenfaces_of(training, 2 * (m or PAPER_COMPONENTS_M))
    most = len(pca.variances) // 2
    _require(m := m or most, most, title, ", which starts from 2M principal components")
    pca = pca.leading(2 * m)
    usual = np.sqrt(pca.variances.sum())
    reduced = testing.mapped(pca.components, 2 * m, lambda rows: dataset.draw(pca.rebuilt(usual * unit(rows))))
    return reduced, pca, m


def _require(m: int, most: int, title: str, why: str = "") -> None:
    if m > most:
        raise UsageError(M_TOO_LARGE(most=most, scheme=title, why=why, m=m))
