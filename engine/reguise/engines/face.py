"""What the face engines share: which face to describe, when it is good enough, and how pictures combine."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.capture.pictures import read_frames
from reguise.engines.base import Collector, Engine, Guidance, Purpose, Sample
from reguise.engines.catalogue import Listing
from reguise.errors import NotAcquired
from reguise.face.geometry import Face, Finder, aligned
from reguise.protection.scheme import Scheme

NO_FACE = "No face was found. Face the camera in good light."


class FaceEngine(Engine[Frame]):
    def __init__(self, listing: Listing, scheme: Scheme, find: Finder) -> None:
        super().__init__(listing, scheme)
        self.find = find

    @abstractmethod
    def describe(self, frame: Frame, face: Face) -> Array:
        """One row of length 1."""

    def read(self, path: Path) -> Sequence[Frame]:
        return read_frames(path)

    def crop(self, frame: Frame) -> Frame:
        """The dominant face, aligned, 112 pixels a side. Raises `NotAcquired`."""
        return aligned(frame, self._dominant(frame))

    def sample(self, media: Frame, purpose: Purpose) -> Sample:
        return Sample(self.describe(media, self._dominant(media)))

    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        return unit(np.sum([sample.weight * sample.features for sample in samples], axis=0))

    def collector(self, purpose: Purpose, *, challenge: bool = False) -> Collector[Frame]:
        return FaceCollector(self, purpose)

    def _dominant(self, frame: Frame) -> Face:
        if not (faces := self.find(frame, thorough=True)):
            raise NotAcquired(NO_FACE)
        return faces[0]


@dataclass
class FaceCollector:
    engine: FaceEngine
    purpose: Purpose
    patience: float = 8.0
    _samples: list[Sample] = field(default_factory=list)

    def feed(self, piece: Frame, at: float) -> Guidance:
        if not (faces := self.engine.find(piece, thorough=False)):
            return Guidance(NO_FACE, len(self._samples) / 5)
        self._samples.append(Sample(self.engine.describe(piece, faces[0])))
        left, top, width, height = (faces[0].box / (piece.shape[1::-1] * 2)).tolist()
        return Guidance("", len(self._samples) / 5, (left, top, width, height))

    def samples(self) -> list[Sample]:
        if not self._samples:
            raise NotAcquired(NO_FACE)
        return self._samples
