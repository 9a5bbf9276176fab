"""What the face engines share: which face to describe, when it is good enough, and how pictures combine."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.engines.base import Engine, Purpose, Sample
from reguise.engines.catalogue import Listing
from reguise.errors import NotAcquired
from reguise.face.geometry import Face, Finder
from reguise.face.quality import TO_ENROLL, TO_VERIFY, Sighting
from reguise.protection.scheme import Scheme

TWO_PEOPLE = "These pictures seem to show more than one person. Use pictures of one person only."
USUAL_LIKENESS = 0.85
"""The cosine that stands for that within the groups, when each is a single picture."""


class FaceEngine(Engine[Frame]):
    """A sample's weight is the quality of its picture, up to 1."""

    strangers: float
    """Two groups of pictures show two people if the cosine across is under this times the square of that within."""

    identification_margin = 0.08
    """How far the best score of a search must lead the second."""

    def __init__(self, listing: Listing, scheme: Scheme, find: Finder) -> None:
        super().__init__(listing, scheme)
        self._find = find

    @abstractmethod
    def describe(self, sighting: Sighting) -> Array:
        """One row of length 1."""

    def identification_threshold(self, people: int, to_verify: float | None = None) -> float:
        """The score that names someone among so many. `to_verify` is `compare`'s threshold for the best of them.

        In Fisher's z the tail of strangers' scores falls about tenfold with each step of the same length.
        """
        to_verify = self.thresholds.strict if to_verify is None else to_verify
        return math.tanh(math.atanh(to_verify) + 0.09 * math.log10(max(people, 1)))

    def read(self, path: Path) -> Sequence[Frame]:
        from reguise.capture.pictures import read_frames

        return read_frames(path)

    def sight(self, frame: Frame, *, thorough: bool = True, near: Face | None = None) -> Sighting:
        """The dominant face, however poor. Raises `NotAcquired` if there is none.

        `near` is the last frame's face. If it is still there it is followed, and no other face is looked for.
        """
        if near and (face := self._find.follow(frame, near)):
            return Sighting(frame, face, 0.0)
        return Sighting.among(self._find(frame, thorough=thorough), frame)

    def crop(self, frame: Frame) -> Frame:
        """The dominant face, aligned, 112 pixels a side. Raises `NotAcquired`."""
        return self.sight(frame).crop

    def sample(self, media: Frame, purpose: Purpose) -> Sample:
        return self.sample_of(self.sight(media), purpose)

    def sample_of(self, sighting: Sighting, purpose: Purpose) -> Sample:
        if defect := sighting.fault(TO_ENROLL if purpose is Purpose.ENROLL else TO_VERIFY):
            raise NotAcquired(defect)
        return Sample(self.describe(sighting), sighting.weight)

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        if purpose is Purpose.ENROLL and self.of_two_people(samples):
            raise NotAcquired(TWO_PEOPLE)
        return unit(np.sum([sample.weight * sample.features for sample in samples], axis=0))

    def of_two_people(self, samples: Sequence[Sample]) -> bool:
        """Split the pictures between the two that are least alike, and compare the groups.

        Varied photos of one person are far apart too, so the measure is how alike each group's own pictures are.
        """
        rows = np.concatenate([sample.features for sample in samples])
        likeness = rows @ rows.T
        one, other = np.unravel_index(likeness.argmin(), likeness.shape)
        side = likeness[one] > likeness[other]
        apart = side[:, None] != side
        together = ~apart & ~np.eye(len(rows), dtype=bool)
        within = likeness[together].mean() if together.any() else USUAL_LIKENESS
        return bool(apart.any() and likeness[apart].mean() < self.strangers * within**2)
