"""`face-neural`: YuNet and SFace under translated random projection, with liveness."""

from dataclasses import replace
from functools import cached_property

from reguise.arrays import Array, Frame, unit
from reguise.engines.listing import Listing
from reguise.face.detector import Detector
from reguise.face.embedding import LENGTH, Embedding
from reguise.face.engines.base import FaceEngine
from reguise.face.geometry import Face, grey
from reguise.face.landmarks import Landmarker
from reguise.face.quality import Sighting
from reguise.face.search import Search
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.protection.translated_rp import TranslatedRP

CENTRE = "face-neural-1.npy"
"""What SFace's descriptions of all faces have in common. Left in, it makes strangers look alike."""
UPRIGHT = 5.0
"""YuNet sees only about half of a head's tilt. Where it sees more degrees than this, our own landmarks are used."""


class NeuralEngine(FaceEngine):
    def __init__(self, listing: Listing, yunet: Network, sface: Network) -> None:
        super().__init__(listing, TranslatedRP(LENGTH, 112), Search(Detector(yunet), self._refined))
        self._sface, self._centre = Embedding(sface), parameters.array(CENTRE)

    @cached_property
    def _landmarker(self) -> Landmarker:
        return Landmarker()

    def _refined(self, frame: Frame, face: Face) -> Face:
        better = self._landmarker(grey(frame), face) if face.tilt > UPRIGHT else None
        return replace(face, landmarks=better.landmarks) if better else face

    def describe(self, sighting: Sighting) -> Array:
        return unit(self._sface(sighting.crop) - self._centre)
