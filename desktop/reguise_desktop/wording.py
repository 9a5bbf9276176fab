"""Counts and times, as people say them."""

import re
from datetime import UTC, datetime

from reguise.plurals import counted

COMMAND = re.compile(r"`((?:reguise|sudo) [^`]+)`")
_UNITS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60))


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


def wait_for(retry_after: int | None) -> str:
    """What to tell someone who is locked out."""
    if retry_after is None:
        return "Too many failed attempts. The operator must unlock this."
    wait = counted(retry_after, "second") if retry_after < 120 else counted(-(-retry_after // 60), "minute")
    return f"Too many failed attempts. Try again in {wait}."


def readable(message: object) -> str:
    """A message from the station, with its commands in quotation marks."""
    return COMMAND.sub(r"“\1”", str(message))
