"""`voice-lpcc`: the voice paper's method. LPCC-30, 2DPCA, and PRP with m = 27 and 20 Gaussians."""

from reguise.arrays import Array
from reguise.engines.listing import Listing
from reguise.models import parameters
from reguise.protection.mixture import Mixture
from reguise.protection.prp import PRP
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.engines.mixture import MixtureEngine
from reguise.voice.lpcc import lpcc
from reguise.voice.speech import Speech


class LpccEngine(MixtureEngine):
    min_variety = 4.5
    min_likelihood = 0.0

    def __init__(self, listing: Listing) -> None:
        trained = parameters.arrays(f"{listing.stem}.npz")
        self._axes = trained["axes"]
        background = Mixture.diagonal(trained["weights"], trained["means"], trained["variances"])
        super().__init__(listing, PRP(background, m=27))

    def describe(self, speech: Speech) -> Array:
        return lpcc(speech) @ self._axes


def build(listing: Listing) -> VoiceEngine:
    return LpccEngine(listing)
