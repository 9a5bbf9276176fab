"""`face-builtin`: our own landmarks and descriptor under translated random projection."""

import cv2
import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.catalogue import Listing
from reguise.engines.face import FaceEngine
from reguise.face.cascade import Cascade
from reguise.face.geometry import grey
from reguise.face.quality import Sighting
from reguise.protection.translated_rp import TranslatedRP


class BuiltinEngine(FaceEngine):
    strangers = 0.0

    def describe(self, sighting: Sighting) -> Array:
        hog = cv2.HOGDescriptor((80, 96), (32, 32), (16, 16), (16, 16), 8)
        levels = np.array([hog.compute(grey(sighting.crop)[16:, 16:96].copy())], np.float64)
        return unit(levels - levels.mean())


def build(listing: Listing) -> FaceEngine:
    return BuiltinEngine(listing, TranslatedRP(640, 200), Cascade())
