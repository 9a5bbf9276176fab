"""`voice-neural`: CAM++ under translated random projection."""

from collections.abc import Mapping, Sequence

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.base import Reference, Sample
from reguise.engines.listing import Listing
from reguise.models import parameters
from reguise.models.runtime import Network
from reguise.protection.translated_rp import ProjectionMatcher, TranslatedRP
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.spectrum import BANDS, Bands, log_bands
from reguise.voice.speech import Speech

N, M = 192, 168
DAMPING = 0.4
"""Taking a nuisance out altogether costs a person's own attempts more than it costs strangers."""
FLOOR = 1e-4
"""A share of the mean power. It fills the holes that MP3 leaves, and the bands that a low rate lacks."""
BANDS_UNDER_4_KHZ = 61
NARROW_SHARE = 0.35
"""More helps 8 kHz probes further, at a cost to all the others."""


class NeuralEngine(VoiceEngine):
    """Nuisances are directions that strangers with one accent or one kind of microphone have in common."""

    noisy_seconds = 2.0

    def __init__(self, listing: Listing, network: Network, trained: Mapping[str, Array]) -> None:
        self._network = network
        self._nuisances = np.linalg.qr(trained["nuisances"].T)[0]
        super().__init__(listing, TranslatedRP(N, M))

    def describe(self, speech: Speech) -> Array:
        return self._voice_in(speech.spoken_powers)

    def describe_to_enroll(self, speech: Speech) -> Array:
        """CAM++ hears another voice in sound sampled at 8 kHz, so an enrolment lies between the two."""
        powers = speech.spoken_powers
        narrow = powers * (np.arange(BANDS) < BANDS_UNDER_4_KHZ)
        return unit(self._voice_in(powers) + NARROW_SHARE * self._voice_in(narrow))

    def _voice_in(self, powers: Bands) -> Array:
        bands = log_bands(powers + FLOOR * powers.mean())
        voice = self._network((bands - bands.mean(axis=0))[None]).astype(np.float64)
        return unit(voice - DAMPING * voice @ self._nuisances @ self._nuisances.T)

    def combine(self, samples: Sequence[Sample]) -> Array:
        return unit(np.sum([sample.weight * sample.features.mean(axis=0, keepdims=True) for sample in samples], axis=0))

    def voiceprint(self, features: Array) -> Array:
        return unit(features.mean(axis=0))

    def enrolled_voiceprint(self, reference: Reference) -> Array:
        assert isinstance(reference.matcher, ProjectionMatcher)
        return unit(reference.matcher.direction(reference.template)[0])


def build(listing: Listing, network: Network) -> VoiceEngine:
    return NeuralEngine(listing, network, parameters.arrays(f"{listing.stem}.npz"))
