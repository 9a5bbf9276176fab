"""The shipped thresholds, each with the data behind it."""

import json
import math
from dataclasses import dataclass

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
    """The share of the calibration people's own attempts that `strict` turned away, as a mean over the sets."""
    lenient_misses: float = math.nan

    @classmethod
    def shipped(cls, engine: str) -> "Thresholds":
        return cls(**json.loads((THRESHOLDS / f"{engine}.json").read_bytes()))
