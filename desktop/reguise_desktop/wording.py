"""Causes, counts and times, worded for someone at the window.

A cause's own sentence says what happened. Its code finds the advice that follows it, and the button that would help.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime

from reguise import counted
from reguise.errors import Cause


@dataclass(frozen=True)
class Remedy:
    """A button that opens the screen on which a fault is mended."""

    button: str
    route: str
    tab: str = ""


_MODELS = Remedy("Get the models", "settings", "Models")
_DEVICES = Remedy("Choose a device", "settings", "Devices")
_RESTORE = Remedy("Restore a backup", "settings", "Station")
_STATION = Remedy("Open Settings", "settings", "Station")
_PEOPLE = Remedy("Open People", "people")
_MEND = "Restore a backup, or enrol them again."
_VAULT = "A vault under a passphrase needs no keyring."
_UNITS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60))

ADVICE = {
    "clash": "Edit their record on People.",
    "damaged-enrolment": _MEND,
    "damaged-person": _MEND,
    "damaged-settings": "Restore a backup, or reset the settings.",
    "damaged-store": "Restore a backup.",
    "download-failed": "Try again later, or download them on another machine and import the folder.",
    "enrolment-key-missing": _MEND,
    "has-no-pin": "Leave the PIN empty.",
    "keychain-denied": _VAULT,
    "keyring-full": _VAULT,
    "locked-out": "The operator can unlock it on People.",
    "namesake": "Give each of them a member number.",
    "not-enrolled": "Choose another way, or ask the operator to enrol it.",
    "pin-required": "Type it, and try again.",
    "revoked": "The operator can enrol them again.",
    "unexpected": "The details are in the log, which Doctor can show.",
    "unknown-name": "Check the spelling, or use the member number.",
}
REMEDIES = {
    **dict.fromkeys(("engine-unusable", "models-needed", "models-not-installed"), _MODELS),
    **dict.fromkeys(("model-damaged", "model-missing", "model-unloadable"), _MODELS),
    **dict.fromkeys(("camera-busy", "camera-silent", "camera-unplugged", "camera-unsupported", "no-camera"), _DEVICES),
    **dict.fromkeys(("microphone-unplugged", "no-microphone", "only-silence"), _DEVICES),
    **dict.fromkeys(("damaged-enrolment", "damaged-person", "damaged-rows", "enrolment-key-missing"), _RESTORE),
    **dict.fromkeys(("damaged-operator", "damaged-settings"), _STATION),
    **dict.fromkeys(("clash", "namesake"), _PEOPLE),
    "command-not-found": Remedy("Change the command", "settings", "Kiosk"),
    "no-operator-passphrase": Remedy("Set a passphrase", "settings", "Station"),
}


def worded(*causes: Cause) -> str:
    """Advice that several causes share is given once, after them."""
    return " ".join([*map(str, causes), *dict.fromkeys(ADVICE[c.code] for c in causes if c.code in ADVICE)])


def listed(names: Iterable[str], most: int = 12) -> str:
    everyone = list(names)
    return ", ".join(everyone[:most]) + (f" and {len(everyone) - most:,} more" if len(everyone) > most else "")


def people_count(count: int) -> str:
    return counted(count, "person", "people")


def factor_text(factor: str) -> str:
    """In the middle of a sentence."""
    return "PIN" if factor == "pin" else factor


def day_text(day: date) -> str:
    """A moment gives its day in local time."""
    local = day.astimezone() if isinstance(day, datetime) else day
    return f"{local.day} {local:%b %Y}"


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


def wait_for(retry_after: int | None) -> str:
    """What to tell someone who is locked out."""
    if retry_after is None:
        return "Too many failed attempts. The operator must unlock this."
    wait = counted(retry_after, "second") if retry_after < 120 else counted(-(-retry_after // 60), "minute")
    return f"Too many failed attempts. Try again in {wait}."


readable = str
