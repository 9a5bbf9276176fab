"""What the PRP engines share: their background model must know the sound as speech."""

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.base import Reference
from reguise.engines.listing import Listing
from reguise.errors import Cause, NotAcquired
from reguise.protection.mixture import log_sum_exp, posteriors
from reguise.protection.prp import PRP, MixtureMatcher
from reguise.voice.engines.base import VoiceEngine

NOT_WORDS = Cause("not-words", "That does not sound like ordinary speech. Say a whole sentence in your usual voice.")


class MixtureEngine(VoiceEngine):
    """Sound that lies far from every Gaussian, or in only a few, can score high against anyone by chance."""

    min_likelihood: float
    min_variety: float

    def __init__(self, listing: Listing, scheme: PRP) -> None:
        super().__init__(listing, scheme)
        self._unprotected = scheme.unprotected()

    def fit(self, features: Array) -> tuple[float, float]:
        """The mean log-likelihood of a row, and the number of Gaussians that the rows in effect occupy."""
        joint = self._unprotected.background.log_joint(features)
        shares = posteriors(joint).mean(axis=0)
        return float(log_sum_exp(joint).mean()), float(np.exp(-shares @ np.log(shares + 1e-12)))

    def check(self, features: Array) -> None:
        likelihood, variety = self.fit(features)
        if not (likelihood >= self.min_likelihood and variety >= self.min_variety):
            raise NotAcquired(NOT_WORDS)

    def voiceprint(self, features: Array) -> Array:
        return unit(self._unprotected.displacement(self._unprotected.adapt(features)).ravel())

    def enrolled_voiceprint(self, reference: Reference) -> Array:
        matcher = reference.matcher
        assert isinstance(matcher, MixtureMatcher)
        return unit((matcher.displacement(matcher.layers.reveal(reference.template)) @ matcher.projection.T).ravel())
