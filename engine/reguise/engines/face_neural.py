"""`face-neural`: YuNet and SFace under translated random projection, with liveness."""

from dataclasses import replace
from functools import cached_property

from reguise.arrays import Array, Frame, unit
from reguise.engines.catalogue import Listing
from reguise.engines.face import FaceEngine
from reguise.face.geometry import Face, grey
from reguise.face.landmarks import Landmarker
from reguise.face.quality import Sighting
from reguise.face.sface import LENGTH, SFace
from reguise.face.yunet import YuNet
from reguise.models import parameters
from reguise.protection.translated_rp import TranslatedRP
from reguise_resources import PARAMETERS

CENTRE = PARAMETERS / "face-neural-1.npy"
"""What SFace's descriptions of all faces have in common. Left in, it makes strangers look alike."""
UPRIGHT = 5.0
"""YuNet sees only about half of a head's tilt. Where it sees more degrees than this, our own landmarks are used."""


class NeuralEngine(FaceEngine):
    strangers = 0.35

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing, TranslatedRP(LENGTH, 112), YuNet())
        self._sface, self._centre = SFace(), parameters.array(CENTRE.name)

    @cached_property
    def _landmarker(self) -> Landmarker:
        return Landmarker()

    def sight(self, frame: Frame, *, thorough: bool = True, near: Face | None = None) -> Sighting:
        sighting = super().sight(frame, thorough=thorough, near=near)
        if sighting.face.tilt > UPRIGHT and (face := self._landmarker(grey(frame), sighting.face)):
            return replace(sighting, face=replace(sighting.face, landmarks=face.landmarks))
        return sighting

    def describe(self, sighting: Sighting) -> Array:
        return unit(self._sface(sighting.crop) - self._centre)


def build(listing: Listing) -> FaceEngine:
    return NeuralEngine(listing)
