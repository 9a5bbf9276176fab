"""What the face engines share: which face to describe, when it is good enough, and what is measured of an attempt."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, Frame, unit
from reguise.engines.base import CaptureOptions, Collector, Engine, Facts, Purpose, Reference, Sample
from reguise.engines.listing import Listing
from reguise.engines.rule import Evidence
from reguise.errors import Cause, NotAcquired
from reguise.face.geometry import Face
from reguise.face.likeness import cohort_similarity, main_person, same_person_as, shared_condition
from reguise.face.quality import CLEAR, TO_ENROLL, TO_VERIFY, Sighting
from reguise.face.search import Search
from reguise.models import parameters
from reguise.protection.scheme import Scheme
from reguise.protection.translated_rp import ProjectionMatcher

OTHER_FACE = Cause("other-face", "This face does not seem to be the one in {other}. Use pictures of one person only.")
MIXED_FACES = Cause("mixed-faces", "There seems to be more than one person. One person only, please.")
HAT = Cause("forehead-covered", "Something hides part of the face. Take off a hat or heavy glasses.")
FADED = Cause(
    "faded-picture",
    "The picture looks like a faded print or an ID card, which often fails to match. Enrol at the camera if you can.",
)
HAT_OCCLUSION = 0.02
"""A probe with this much more of the face hidden than its enrolment had is asked to uncover."""


@dataclass(frozen=True)
class FaceSample(Sample):
    """Its weight is the quality of its picture, up to 1."""

    defects: Mapping[str, float] = field(default_factory=dict)
    """Those of `Sighting.defects`."""
    hindrance: Cause | None = None
    """What is poor about a picture that is still good enough to compare."""
    faded: bool = False


class FaceEngine(Engine):
    def __init__(self, listing: Listing, scheme: Scheme, search: Search) -> None:
        super().__init__(listing, scheme)
        self._search = search

    @abstractmethod
    def describe(self, sighting: Sighting) -> Array:
        """One row of length 1."""

    def collector(self, options: CaptureOptions) -> Collector[Frame]:
        from reguise.face.live.liveness import face_collector

        return face_collector(self, options)

    def sight(self, frame: Frame, *, thorough: bool = True, near: Face | None = None) -> Sighting:
        """The dominant face, however poor. Raises `NotAcquired` if there is none.

        `near` is the last frame's face. If it is still there it is followed, and no other face is looked for.
        """
        return self._search(frame, thorough, near)

    def crop(self, frame: Frame) -> Frame:
        """The dominant face, aligned, 112 pixels a side. Raises `NotAcquired`."""
        return self.sight(frame).crop

    def sample(self, media: Frame, purpose: Purpose) -> FaceSample:
        return self.sample_of(self.sight(media), purpose)

    def sample_of(self, sighting: Sighting, purpose: Purpose) -> FaceSample:
        if fault := sighting.fault(TO_ENROLL if purpose is Purpose.ENROLL else TO_VERIFY):
            raise NotAcquired(fault)
        sample = FaceSample(self.describe(sighting), sighting.weight, defects=sighting.defects)
        if purpose is Purpose.ENROLL:
            return replace(sample, faded=sighting.faded)
        return replace(sample, hindrance=sighting.fault(CLEAR))

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """An attempt's samples are checked for a second person by `measure`, which knows whom they should show."""
        if purpose is Purpose.ENROLL:
            rows = _rows(samples)
            if cause := _stray(samples, main_person(rows, self.min_cosine(rows))):
                raise NotAcquired(cause)
        return unit(_mean(samples))

    def measure(self, samples: Sequence[Sample], claimed: Reference) -> Evidence:
        rows, objection = _rows(samples), None
        scores = claimed.scores([self.features(samples, Purpose.VERIFY), rows])
        if len(samples) > 1:
            each, least = scores[1:], self.min_cosine(rows)
            objection = _stray(samples, same_person_as(rows, (each >= least) | (each == each.max()), least))
        assert isinstance(claimed.matcher, ProjectionMatcher)
        measures = self.measures(claimed.matcher.direction(claimed.template), [samples])
        return Evidence(float(scores[0]), {name: values.item() for name, values in measures.items()}, objection)

    def measures(self, templates: Array, attempts: Sequence[Sequence[Sample]]) -> dict[str, Array]:
        """Arrays that broadcast to a row for each template's direction, and a column for each attempt."""
        means = np.concatenate([*map(_mean, attempts)])
        defects = [_defects(each) for each in attempts]
        return {
            "cohort_similarity": np.add.outer(self.cohort_similarity(templates), self.cohort_similarity(means)) / 2,
            "shared_condition": shared_condition(templates, means, self._conditions),
            # Averaging unlike pictures raises a stranger's score as well as the owner's.
            "spread": 1 - np.linalg.norm(means, axis=1),
            **{name: np.array([each[name] for each in defects]) for name in defects[0]},
        }

    def cohort_similarity(self, rows: Array) -> Array:
        return cohort_similarity(rows, self._crowd)

    def min_cosine(self, rows: Array) -> float:
        """How like the others each of these pictures must be, to count as the same person's."""
        rule, least = self.rule, self.rule.calibration["same_in_pair" if len(rows) < 3 else "same_among_more"]
        return least + float(rule.rise({**rule.usual, "cohort_similarity": self.cohort_similarity(rows).mean()}))

    def is_indistinct(self, samples: Sequence[Sample]) -> bool:
        similarity = self.cohort_similarity(self.features(samples, Purpose.VERIFY))[0]
        return bool(similarity > self.rule.calibration["indistinct_from"])

    def warnings(self, samples: Sequence[Sample]) -> list[Cause]:
        from_files = all(sample.source for sample in samples)
        return [FADED] if from_files and all(isinstance(each, FaceSample) and each.faded for each in samples) else []

    def facts_of(self, samples: Sequence[Sample]) -> Facts:
        return {"occlusion": round(_defects(samples)["occlusion"], 2)}

    def hindrance(self, samples: Sequence[Sample], facts: Facts) -> Cause | None:
        causes = [sample.hindrance for sample in samples if isinstance(sample, FaceSample)]
        if causes and all(causes):
            return causes[-1]
        return HAT if _defects(samples)["occlusion"] - facts.get("occlusion", 0.0) > HAT_OCCLUSION else None

    @cached_property
    def _crowd(self) -> Array:
        return unit(parameters.array(f"{self.listing.stem}-crowd.npy"))

    @cached_property
    def _conditions(self) -> Array:
        return parameters.array(f"{self.listing.stem}-conditions.npy")


def _mean(samples: Sequence[Sample]) -> Array:
    return np.asarray(sum(each.weight * each.features for each in samples) / sum(each.weight for each in samples))


def _defects(samples: Sequence[Sample]) -> dict[str, float]:
    each = [sample.defects for sample in samples if isinstance(sample, FaceSample)]
    return {name: sum(one[name] for one in each) / len(each) for name in each[0]}


def _rows(samples: Sequence[Sample]) -> Array:
    return np.concatenate([sample.features for sample in samples])


def _stray(samples: Sequence[Sample], belongs: NDArray[np.bool_]) -> Cause | None:
    """Names the first sample that does not belong with the others."""
    if belongs.all():
        return None
    odd, other = samples[int(belongs.argmin())].source, samples[int(belongs.argmax())].source
    if odd == other:  # A camera, or one video.
        return MIXED_FACES(source=odd) if odd else MIXED_FACES
    return OTHER_FACE(source=odd, other=other)
