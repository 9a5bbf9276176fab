"""The shipped thresholds, each with the data behind it."""

import json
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

    @classmethod
    def shipped(cls, engine: str) -> "Thresholds":
        return cls(**json.loads((THRESHOLDS / f"{engine}.json").read_bytes()))
