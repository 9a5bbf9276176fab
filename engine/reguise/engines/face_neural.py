"""`face-neural`: YuNet and SFace under translated random projection."""

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.engines.catalogue import Listing
from reguise.engines.face import FaceEngine
from reguise.face.geometry import Face, aligned
from reguise.face.yunet import YuNet
from reguise.models.catalogue import SFACE
from reguise.models.runtime import Network
from reguise.protection.translated_rp import TranslatedRP


class NeuralEngine(FaceEngine):
    relaxes_with_pin = False

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing, TranslatedRP(128, 112), YuNet())
        self._network = Network(SFACE.require())

    def describe(self, frame: Frame, face: Face) -> Array:
        rgb = aligned(frame, face)[None, ..., ::-1].transpose(0, 3, 1, 2)
        return unit(self._network(rgb.astype(np.float32)).astype(np.float64))


def build(listing: Listing) -> FaceEngine:
    return NeuralEngine(listing)
