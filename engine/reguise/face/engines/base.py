"""What the face engines share: which face to describe, when it is good enough, and what is measured of an attempt."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reguise.arrays import Array, Frame, unit
from reguise.engines.base import CaptureOptions, Collector, Engine, Purpose, Reference, Sample
from reguise.engines.listing import Listing
from reguise.engines.rule import Evidence
from reguise.errors import Cause, NotAcquired
from reguise.face.geometry import Face
from reguise.face.likeness import crowding, main_person, same_person_as
from reguise.face.quality import TO_ENROLL, TO_VERIFY, Sighting
from reguise.face.search import Search
from reguise.models import parameters
from reguise.protection.scheme import Scheme
from reguise.protection.translated_rp import ProjectionMatcher

OTHER_FACE = Cause("other-face", "This face does not seem to be the one in {other}. Use pictures of one person only.")
MIXED_FACES = Cause("mixed-faces", "There seems to be more than one person. One person only, please.")


@dataclass(frozen=True)
class FaceSample(Sample):
    """Its weight is the quality of its picture, up to 1."""

    obscurity: float = 0.0
    """How much of the face is hidden or lost to a poor picture, from 0."""


@dataclass(frozen=True)
class Calibration:
    """What `recipes.face.thresholds` sets beside the rule."""

    pin_crowding: float
    """An enrolment that is more crowded leads to a PIN."""
    same_in_pair: float
    same_among_more: float
    """The least cosine of a picture with the one other or the several that it is given with, before it is raised."""


class FaceEngine(Engine[Frame]):
    def __init__(self, listing: Listing, scheme: Scheme, search: Search) -> None:
        super().__init__(listing, scheme)
        self._search = search
        self.calibration = Calibration(**self.rule.calibration)

    @abstractmethod
    def describe(self, sighting: Sighting) -> Array:
        """One row of length 1."""

    def read(self, path: Path) -> Sequence[Frame]:
        from reguise.capture.pictures import read_frames

        return read_frames(path)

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
        return FaceSample(self.describe(sighting), sighting.weight, obscurity=self.obscurity(sighting))

    def obscurity(self, sighting: Sighting) -> float:
        return sighting.visibility.obscurity

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """An attempt's samples are checked for a second person by `measure`, which knows whom they should show."""
        if purpose is Purpose.ENROLL:
            rows = _rows(samples)
            if cause := _stray(samples, main_person(rows, self.min_cosine(rows))):
                raise NotAcquired(cause)
        return unit(np.sum([sample.weight * sample.features for sample in samples], axis=0))

    def measure(self, samples: Sequence[Sample], claimed: Reference) -> Evidence:
        probe, rows = self.features(samples, Purpose.VERIFY), _rows(samples)
        scores = claimed.scores([probe, rows])
        score, each = float(scores[0]), scores[1:]
        assert isinstance(claimed.matcher, ProjectionMatcher)
        crowded = self.crowding(np.concatenate([probe, claimed.matcher.direction(claimed.template)])).mean()
        obscurity = np.mean([sample.obscurity for sample in samples if isinstance(sample, FaceSample)] or [0])
        least = self.min_cosine(rows)
        objection = _stray(samples, same_person_as(rows, (each >= least) | (each == each.max()), least))
        return Evidence(score, {"cohort_similarity": float(crowded), "occlusion": float(obscurity)}, objection)

    def crowding(self, rows: Array) -> Array:
        return crowding(rows, self._crowd)

    def min_cosine(self, rows: Array) -> float:
        """How like the others each of these pictures must be, to count as the same person's."""
        least = self.calibration.same_in_pair if len(rows) < 3 else self.calibration.same_among_more
        rise = self.rule.rise({**self.rule.usual, "cohort_similarity": self.crowding(rows).mean()})
        return min(least + float(rise), self.rule.ceiling)

    def is_indistinct(self, samples: Sequence[Sample]) -> bool:
        crowded = self.crowding(self.features(samples, Purpose.VERIFY))[0]
        return bool(crowded > self.calibration.pin_crowding)

    @cached_property
    def _crowd(self) -> Array:
        return unit(parameters.array(crowd_file(self.listing)))


def crowd_file(listing: Listing) -> str:
    return f"{listing.stem}-crowd.npy"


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
