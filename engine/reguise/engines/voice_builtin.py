"""`voice-builtin`: PRP with no download, on two kinds of row in one mixture.

Cepstra tell apart people who share a microphone, and timbres follow a person from one room to another. Each kind has
its own 2DPCA axes, and the timbres lie so far from the cepstra that only the last Gaussian takes them.
"""

from collections.abc import Mapping

import numpy as np

from reguise.arrays import Array
from reguise.engines.catalogue import Listing
from reguise.engines.voice import VoiceEngine
from reguise.engines.voice_mixture import MixtureEngine
from reguise.protection.mixture import Mixture
from reguise.protection.normalised_prp import Normalisation, NormalisedPRP
from reguise.voice.cepstra import mel_cepstra
from reguise.voice.parameters import load_parameters
from reguise.voice.speech import Speech
from reguise.voice.timbre import timbres

P, M = 64, 60
RELEVANCE = 20.0
TIMBRE_SHARE = 0.4
NOISY_ROWS = 125
"""A second of speech."""


class BuiltinEngine(MixtureEngine):
    least_agreement = 0.2
    least_variety = 6.0
    least_likelihood = -82.0

    def __init__(self, listing: Listing, trained: Mapping[str, Array]) -> None:
        self._trained = trained
        background = Mixture(trained["weights"], trained["means"], np.eye(P)[None])
        streams = ((slice(-1), 1 - TIMBRE_SHARE), (slice(-1, None), TIMBRE_SHARE))
        normalisation = Normalisation(trained["nuisances"], streams, NOISY_ROWS)
        super().__init__(listing, NormalisedPRP(background, M, RELEVANCE, normalisation=normalisation))

    def describe(self, speech: Speech) -> Array:
        powers, trained = speech.powers[speech.spoken], self._trained
        cepstral = (mel_cepstra(powers) - trained["cepstral_centre"]) @ trained["cepstral_axes"]
        timbral = (timbres(powers) - trained["timbre_centre"]) @ trained["timbre_axes"] + trained["means"][-1]
        return np.concatenate([cepstral, timbral])


def build(listing: Listing) -> VoiceEngine:
    return BuiltinEngine(listing, load_parameters(listing.name, listing.version))
