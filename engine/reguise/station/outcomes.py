"""How an attempt ends."""

from dataclasses import dataclass
from enum import StrEnum

from reguise.errors import Locked, NotAcquired, Rejected


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    NOT_ACQUIRED = "not-acquired"
    LOCKED = "locked"

    @property
    def exit_code(self) -> int:
        refusals = {refusal.code: refusal.exit_code for refusal in (Rejected, NotAcquired, Locked)}
        return 0 if self is Outcome.ACCEPTED else refusals[self]


@dataclass(frozen=True)
class Attempt:
    """True only if it was accepted, so that `if station.verify(...)` means what it seems to."""

    name: str
    outcome: Outcome
    score: float | None = None
    """Higher is more alike. None if nothing was compared."""
    threshold: float | None = None
    engine: str | None = None
    reason: str | None = None
    retry_after: int | None = None
    """Seconds to wait when locked. None if only an operator can unlock."""

    @property
    def accepted(self) -> bool:
        return self.outcome is Outcome.ACCEPTED

    def __bool__(self) -> bool:
        return self.accepted
