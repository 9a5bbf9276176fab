"""Causes, counts and times, worded for someone at the window.

A cause's own sentence says what happened. Its code finds the advice that follows it, and the button that would help.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from reguise.errors import Cause
from reguise.frontend import counted

if TYPE_CHECKING:
    from reguise.frontend import Person


@dataclass(frozen=True)
class Remedy:
    """A button that opens the screen on which a fault is mended."""

    button: str
    route: str
    tab: str = ""


_MODELS = Remedy("Get the models", "settings", "Models")
_DEVICES = Remedy("Choose a device", "settings", "Devices")
_RESTORE = Remedy("Restore a backup", "settings", "Backups")
_BACKUPS = Remedy("Open Backups", "settings", "Backups")
_STATION = Remedy("Open Settings", "settings", "Station")
_PEOPLE = Remedy("Open People", "people")
_MEND = "Restore a backup, or enrol them again."
_VAULT = "A vault under a passphrase needs no keyring."
_UNITS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3600), ("minute", 60))

MENDED_BY_A_PIN = ("pin-required-by-rule", "too-weak-alone")
SENTENCES = {
    "bad-setting": "It must be {rule}.",
    "clash": "{name} has the name or the number of someone else here.",
    "keyring-unavailable": "No keyring answers on this machine, or it is locked.",
    "keyring-unsafe": "The keyring that is set up on this machine is not a safe place for keys.",
    "newer-engine": "This enrolment was made by a newer Reguise. Upgrade Reguise to use it.",
    "tpm-forbidden": "This account may not use the TPM. Add it to the group tss, and log in again.",
    "tpm-missing": "No TPM 2.0 answers. It may be turned off in the firmware's settings, as PTT or fTPM.",
}
"""In the place of a cause's own sentence, where that holds a key or an id that only a script needs."""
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
    "no-movement": "If they cannot, enrol them with “Cannot follow the prompts”.",
    "not-enrolled": "Choose another way, or ask the operator to enrol it.",
    "pin-required": "Type it, and try again.",
    "revoked": "The operator can enrol them again.",
    "same-face": "If both are one person, remove one of the two on People.",
    "unexpected": "The details are in the log, which Doctor can show.",
    "unknown-name": "Check the spelling, or use the member number.",
}
REMEDIES = {
    **dict.fromkeys(("engine-unusable", "models-needed", "models-not-installed"), _MODELS),
    **dict.fromkeys(("model-damaged", "model-missing", "model-unloadable", "models-absent", "models-damaged"), _MODELS),
    **dict.fromkeys(("camera-busy", "camera-silent", "camera-unplugged", "camera-unsupported", "no-camera"), _DEVICES),
    **dict.fromkeys(("microphone-unplugged", "no-microphone", "only-silence"), _DEVICES),
    **dict.fromkeys(("damaged-enrolment", "damaged-person", "damaged-rows", "enrolment-key-missing"), _RESTORE),
    **dict.fromkeys(("damaged-operator", "damaged-settings"), _STATION),
    **dict.fromkeys(("clash", "namesake"), _PEOPLE),
    **dict.fromkeys(("backup-folder-missing", "backup-overdue", "no-backup-folder", "no-backup-yet"), _BACKUPS),
    **dict.fromkeys(("backups-hold-cancelled", "no-backup-passphrase", "not-backed-up"), _BACKUPS),
    "station-moved": Remedy("Open Doctor", "doctor"),
    "command-not-found": Remedy("Change the command", "kiosk"),
    "no-operator-passphrase": Remedy("Set a passphrase", "settings", "Station"),
}


def worded(*causes: Cause) -> str:
    """Advice that several causes share is given once, after them."""
    advice = dict.fromkeys(ADVICE[cause.code] for cause in causes if cause.code in ADVICE)
    return " ".join([*map(sentence, causes), *advice])


def sentence(cause: Cause) -> str:
    return str(replace(cause, sentence=SENTENCES.get(cause.code, cause.sentence)))


def listed(people: Sequence[Person], most: int) -> str:
    rest = f" and {len(people) - most:,} more" if len(people) > most else ""
    return ", ".join(person.label[:40] for person in people[:most]) + rest


def people_count(count: int) -> str:
    return counted(count, "person", "people")


def factor_text(factor: str) -> str:
    """In the middle of a sentence."""
    return "PIN" if factor == "pin" else factor


def factor_title(factor: str) -> str:
    return "PIN alone" if factor == "pin" else factor.capitalize()


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return next((f"{counted(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


def wait_for(retry_after: int | None) -> str:
    """What to tell someone who is locked out."""
    if retry_after is None:
        return "Too many failed attempts. The operator must unlock this."
    wait = counted(retry_after, "second") if retry_after < 120 else counted(-(-retry_after // 60), "minute")
    return f"Too many failed attempts. Try again in {wait}."
