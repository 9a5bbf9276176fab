"""What the window calls each setting, and the choices of those that have only a few."""

from reguise_desktop.context import Purpose

TITLES = {
    "purpose": "This station is for",
    "activity-days": "Keep activity for",
    "always-challenge": "Prompt people who have a PIN too",
    "kiosk-require-pin": "Require a PIN",
    "kiosk-require-both": "Require face and voice",
    "kiosk-tiles": "Show name tiles",
    "kiosk-keyboard": "Show a touch keyboard",
    "kiosk-command": "Command to run",
    "kiosk-session-seconds": "Length of a visit",
    "kiosk-walk-up": "Recognise people who walk up",
    "kiosk-extensions": "Extensions allowed",
    "kiosk-name": "Owner's name",
    "kiosk-logo": "Logo",
    "kiosk-help": "Whom to ask for help",
    "kiosk-notice": "Privacy notice",
}
MEANINGS = {
    "purpose": "Enrol and People then lead to enrolments that serve it.",
    "kiosk-command": "What the kiosk runs for someone it admits.",
}
"""In the place of a setting's own, where that is worded for the command line."""
CHOICES: dict[str, dict[str, str]] = {
    "purpose": {
        Purpose.KIOSK: "A kiosk or a door",
        Purpose.VERIFY: "Checking people here",
        Purpose.LAB: "Teaching and study",
    }
}


def title_of(key: str) -> str:
    return TITLES.get(key, key.removeprefix("kiosk-").replace("-", " ").capitalize())
