"""`face-builtin`: our own networks under translated random projection."""

from collections.abc import Callable

from reguise.arrays import Array, Frame
from reguise.engines.listing import Listing
from reguise.face.cascade import Cascade
from reguise.face.descriptor import LENGTH, Descriptor
from reguise.face.detector import Detector
from reguise.face.embedding import Embedding
from reguise.face.engines.base import FaceEngine
from reguise.face.quality import Sighting
from reguise.face.search import Search
from reguise.models import parameters
from reguise.protection.translated_rp import TranslatedRP

KEPT = 124
"""The projection's M. At the 112 that suits SFace, the equal error rate rises by a seventh."""


class BuiltinEngine(FaceEngine):
    def __init__(self, listing: Listing, search: Search, embed: Callable[[Frame], Array]) -> None:
        super().__init__(listing, TranslatedRP(LENGTH, KEPT), search)
        self._embed = embed

    def describe(self, sighting: Sighting) -> Array:
        return self._embed(sighting.crop)


def first(listing: Listing) -> FaceEngine:
    return BuiltinEngine(listing, Search(Cascade()), Descriptor())


def second(listing: Listing) -> FaceEngine:
    search = Search(Detector(parameters.network("face-detector-2.onnx")))
    return BuiltinEngine(listing, search, Embedding(parameters.network("face-embedding-2.onnx", threads=2)))
