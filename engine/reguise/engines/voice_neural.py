"""`voice-neural`: CAM++ under translated random projection."""

from collections.abc import Sequence

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.base import Sample
from reguise.engines.catalogue import Listing
from reguise.engines.voice import VoiceEngine
from reguise.models.catalogue import CAMPLUS
from reguise.models.prepared import prepared
from reguise.protection.translated_rp import TranslatedRP
from reguise.voice.spectrum import log_bands
from reguise.voice.speech import Speech


class NeuralEngine(VoiceEngine):
    least_agreement = 0.4

    def __init__(self, listing: Listing) -> None:
        self._network = prepared(CAMPLUS)
        super().__init__(listing, TranslatedRP(192, 168))

    def describe(self, speech: Speech) -> Array:
        bands = log_bands(speech.powers[speech.spoken])
        return unit(self._network((bands - bands.mean(axis=0))[None]).astype(np.float64))

    def combine(self, samples: Sequence[Sample]) -> Array:
        return unit(np.sum([sample.weight * sample.features.mean(axis=0, keepdims=True) for sample in samples], axis=0))


def build(listing: Listing) -> VoiceEngine:
    return NeuralEngine(listing)
