"""An attempt's outcome in words, colour and icon."""

from reguise import Attempt, Outcome
from reguise_desktop.theme import Tone
from reguise_desktop.wording import wait_for

_LOOKS = {
    Outcome.ACCEPTED: ("good", Tone.GOOD, "Accepted"),
    Outcome.REJECTED: ("bad", Tone.BAD, "Rejected"),
    Outcome.NOT_ACQUIRED: ("warning", Tone.WARNING, "Nothing to compare"),
    Outcome.LOCKED: ("lock", Tone.BAD, "Locked"),
}


def verdict(attempt: Attempt) -> tuple[str, Tone, str, str]:
    """The icon, tone, title and detail."""
    detail = wait_for(attempt.retry_after) if attempt.outcome is Outcome.LOCKED else attempt.reason
    return (*_LOOKS[attempt.outcome], detail or f"This is {attempt.name}.")
