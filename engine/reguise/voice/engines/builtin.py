"""`voice-builtin`: PRP with no download, on two kinds of row in one mixture.

Cepstra tell apart people who share a microphone, and a speaker network's embeddings follow a person from one room to
another. Each kind has its own 2DPCA axes, and the embeddings lie so far from the cepstra that only the last Gaussian
takes them.
"""

from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array
from reguise.engines.listing import Listing
from reguise.models import parameters
from reguise.protection.mixture import Mixture
from reguise.protection.normalised_prp import Normalisation, NormalisedPRP
from reguise.voice.cepstra import mel_cepstra
from reguise.voice.embedding import SpeakerNetwork
from reguise.voice.engines.base import VoiceEngine
from reguise.voice.engines.mixture import MixtureEngine
from reguise.voice.speech import Speech


@dataclass(frozen=True)
class Design:
    """What sets one version apart."""

    network: SpeakerNetwork
    network_share: float
    """The network's share of the score. The rest is the cepstra's."""
    p: int
    m: int
    relevance: float
    frames_per_cepstrum: int
    noisy_rows: float
    """See `Normalisation`. At 0 a score is a cosine, and the threshold allows for the length of speech."""
    min_likelihood: float


_FIRST = SpeakerNetwork("voice-timbre-1.onnx", floor=3e-5, input_scale=0.5, channels_first=True)
_SECOND = SpeakerNetwork("voice-embedding-2.onnx", floor=1e-4)
DESIGNS = {
    1: Design(_FIRST, 0.4, p=64, m=60, relevance=20, frames_per_cepstrum=1, noisy_rows=125, min_likelihood=-82),
    2: Design(_SECOND, 0.8, p=96, m=90, relevance=10, frames_per_cepstrum=2, noisy_rows=0, min_likelihood=-115),
}


class BuiltinEngine(MixtureEngine):
    min_variety = 6.0

    def __init__(self, listing: Listing) -> None:
        self._design = design = DESIGNS[listing.version]
        self._trained = trained = parameters.arrays(f"{listing.stem}.npz")
        self.min_likelihood, self.noisy_seconds = design.min_likelihood, 0.0 if design.noisy_rows else 2.0
        self.noise_share = 1 - design.network_share
        background = Mixture(trained["weights"], trained["means"], np.eye(design.p)[None])
        streams = ((slice(-1), 1 - design.network_share), (slice(-1, None), design.network_share))
        normalisation = Normalisation(trained["nuisances"], streams, design.noisy_rows)
        super().__init__(listing, NormalisedPRP(background, design.m, design.relevance, normalisation=normalisation))

    def describe(self, speech: Speech) -> Array:
        powers, design, trained = speech.spoken_powers, self._design, self._trained
        cepstra = mel_cepstra(powers[:: design.frames_per_cepstrum]) - trained["cepstral_centre"]
        embedded = (speech.embeddings(design.network) - trained["timbre_centre"]) @ trained["timbre_axes"]
        return np.concatenate([cepstra @ trained["cepstral_axes"], embedded + trained["means"][-1]])


def build(listing: Listing) -> VoiceEngine:
    return BuiltinEngine(listing)
