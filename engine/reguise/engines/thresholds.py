"""The shipped thresholds, each with the data behind it."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from reguise.engines.listing import Listing
from reguise_resources import THRESHOLDS


@dataclass(frozen=True)
class Thresholds:
    """Scores at which an impostor who holds the key is falsely matched at a stated rate."""

    strict: float
    """1 false match in 10,000."""
    lenient: float
    """1 false match in 100."""
    basis: str
    """A sentence for the operator on the data and the rule that gave these."""
    strict_misses: float = math.nan
    """The share of held-out people's own attempts that `strict` turns away: the one figure that operators are shown."""
    lenient_misses: float = math.nan
    calibration: Mapping[str, float] = field(default_factory=dict)
    """Whatever else the engine's calibration sets, such as a floor for each sample."""

    @classmethod
    def shipped(cls, listing: Listing) -> "Thresholds":
        return cls(**json.loads((THRESHOLDS / f"{listing.stem}.json").read_bytes()))
