"""`voice-lpcc`: the voice paper's method. LPCC-30, 2DPCA, and PRP with m = 27 and 20 Gaussians."""

from reguise.arrays import Array
from reguise.engines.catalogue import Listing
from reguise.engines.voice import VoiceEngine
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP
from reguise.voice.lpcc import lpcc
from reguise.voice.parameters import load_parameters
from reguise.voice.speech import Speech


class LpccEngine(VoiceEngine):
    def __init__(self, listing: Listing) -> None:
        trained = load_parameters("voice-lpcc", listing.version)
        self._centre, self._axes = trained["centre"], trained["axes"]
        self._background = Mixture.diagonal(trained["weights"], trained["means"], trained["variances"])
        super().__init__(listing, PRP(self._background, m=27))

    def describe(self, speech: Speech) -> Array:
        frames = lpcc(speech)
        return (frames - frames.mean(axis=0)) @ self._axes


def build(listing: Listing) -> VoiceEngine:
    return LpccEngine(listing)
