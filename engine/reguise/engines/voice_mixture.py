"""What the two PRP engines share: their background model must know the sound as speech."""

import numpy as np

from reguise.arrays import Array
from reguise.capture.recordings import Recording
from reguise.engines.base import Purpose, Sample
from reguise.engines.catalogue import Listing
from reguise.engines.voice import VoiceEngine
from reguise.errors import NotAcquired
from reguise.protection.mixture import log_sum_exp, posteriors
from reguise.protection.prp import PRP

NOT_WORDS = "That does not sound like ordinary speech. Say a whole sentence in your usual voice."


class MixtureEngine(VoiceEngine):
    """Sound that lies far from every Gaussian, or in only a few, can score high against anyone by chance."""

    least_likelihood: float
    least_variety: float

    def __init__(self, listing: Listing, scheme: PRP) -> None:
        super().__init__(listing, scheme)
        self._background = scheme.background

    def fit(self, features: Array) -> tuple[float, float]:
        """The mean log-likelihood of a row, and the number of Gaussians that the rows in effect occupy."""
        joint = self._background.log_joint(features)
        shares = posteriors(joint).mean(axis=0)
        return float(log_sum_exp(joint).mean()), float(np.exp(-shares @ np.log(shares + 1e-12)))

    def sample(self, media: Recording, purpose: Purpose) -> Sample:
        sample = super().sample(media, purpose)
        likelihood, variety = self.fit(sample.features)
        if not (likelihood >= self.least_likelihood and variety >= self.least_variety):
            raise NotAcquired(NOT_WORDS)
        return sample
