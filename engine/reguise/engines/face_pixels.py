"""`face-pixels`: the face paper's method, equalised pixels under a Gaussian projection."""

from reguise.arrays import Array, unit
from reguise.engines.catalogue import Listing
from reguise.engines.face import FaceEngine
from reguise.face import pixels
from reguise.face.cascade import Cascade
from reguise.face.quality import Sighting
from reguise.protection.translated_rp import TranslatedRP


class PixelsEngine(FaceEngine):
    strangers = 0.0

    def describe(self, sighting: Sighting) -> Array:
        return unit(pixels.to_vector(sighting.frame, sighting.face)[None])


def build(listing: Listing) -> FaceEngine:
    return PixelsEngine(listing, TranslatedRP(pixels.LENGTH, 200, orthonormal=False), Cascade())
