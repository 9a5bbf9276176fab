"""The directions in which known degradations move an engine's voiceprints, whoever is speaking."""

from dataclasses import dataclass

import numpy as np

from reguise.arrays import Array, unit
from reguise.engines.listing import Listing
from reguise.errors import Cause
from reguise.models import parameters
from reguise.voice.quality import CLIPPED, DISTORTED, ECHOING, MUFFLED, NOISY, WHISPERED

CAUSES = {cause.code: cause for cause in (CLIPPED, DISTORTED, ECHOING, MUFFLED, NOISY, WHISPERED)}
CHILD = "child"
MAX_CLOSENESS = 0.65
"""A voiceprint that is closer to one direction says more of the degradation than of the speaker."""


@dataclass(frozen=True)
class Degradations:
    directions: Array
    """A row of length 1 for each."""
    causes: tuple[Cause | None, ...]
    """None where real people may sound like that, as with a very high voice. Those only raise the threshold."""
    child: Array
    """The direction in which children's voices lie from adults'."""

    @classmethod
    def shipped(cls, listing: Listing) -> "Degradations":
        """The file holds an array of directions for each cause's code, and the children's direction."""
        kinds = parameters.arrays(file_of(listing))
        child = kinds.pop(CHILD)
        causes = tuple(CAUSES.get(code) for code, rows in kinds.items() for _ in rows)
        return cls(unit(np.concatenate(list(kinds.values()))), causes, unit(child))

    def closeness(self, voiceprint: Array) -> Array:
        """The cosine to each direction, or 0. It also takes a row for each of several voiceprints."""
        return np.maximum(voiceprint @ self.directions.T, 0)

    def fault(self, voiceprint: Array) -> Cause | None:
        closeness = self.closeness(voiceprint)
        ranked = (place for place in np.argsort(-closeness) if closeness[place] > MAX_CLOSENESS)
        return next(filter(None, (self.causes[place] for place in ranked)), None)


def file_of(listing: Listing) -> str:
    """Templates do not depend on this file, so it may change within a version."""
    return f"{listing.stem}-degradations.npz"
