"""`face-builtin`: our own landmarks and descriptor under translated random projection."""

from reguise.arrays import Array
from reguise.engines.catalogue import Listing
from reguise.engines.face import FaceEngine
from reguise.face.cascade import Cascade
from reguise.face.descriptor import LENGTH, Descriptor
from reguise.face.quality import Sighting
from reguise.protection.translated_rp import TranslatedRP

KEPT = 124
"""The projection's M. At the 112 that suits SFace, the equal error rate rises by a seventh."""


class BuiltinEngine(FaceEngine):
    strangers = 0.38

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing, TranslatedRP(LENGTH, KEPT), Cascade())
        self._descriptor = Descriptor()

    def describe(self, sighting: Sighting) -> Array:
        return self._descriptor(sighting.crop)


def build(listing: Listing) -> FaceEngine:
    return BuiltinEngine(listing)
