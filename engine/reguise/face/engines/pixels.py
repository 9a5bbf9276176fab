"""`face-pixels`: the face paper's method, equalised pixels under a Gaussian projection."""

from collections.abc import Sequence

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.base import Sample
from reguise.engines.listing import Listing
from reguise.face import pixels
from reguise.face.cascade import Cascade
from reguise.face.engines.base import FaceEngine
from reguise.face.quality import Sighting
from reguise.face.search import Search
from reguise.protection.translated_rp import TranslatedRP


class PixelsEngine(FaceEngine):
    def describe(self, sighting: Sighting) -> Array:
        return unit(pixels.to_vector(sighting.frame, sighting.face)[None])

    def cohort_similarity(self, rows: Array) -> Array:
        return np.zeros(len(rows))

    def measures(self, templates: Array, attempts: Sequence[Sequence[Sample]]) -> dict[str, Array]:
        """The paper has one threshold for everyone."""
        return {}


def build(listing: Listing) -> FaceEngine:
    return PixelsEngine(listing, TranslatedRP(pixels.LENGTH, 200, orthonormal=False), Search(Cascade()))
