"""What the window calls each setting, what it adds to that, and the choices of those that have only a few."""

from typing import NamedTuple

from reguise.frontend import SETTINGS, counted
from reguise_desktop.context import Purpose


class Words(NamedTuple):
    title: str
    note: str = ""
    """Only what the title does not say."""
    placeholder: str = "Nothing"
    unit: str = ""
    per_unit: int = 1
    """How many of the stored number make one `unit`."""


_WORDS = {
    "purpose": Words("This station is for"),
    "activity-days": Words("Keep activity for", "Anything older is deleted.", unit="day"),
    "always-challenge": Words("Prompt people who have a PIN too", "To turn their head, or to read digits aloud."),
    "learn": Words("Learn from each visit", "A template then follows a new haircut, or another microphone."),
    "on-event": Words("Tell another system", "A command that is given each admission, refusal and departure."),
    "backup-folder": Words("Backup folder"),
    "kiosk-mode": Words("What the kiosk does"),
    "kiosk-stay-hours": Words("Longest stay", "After this, whoever forgot to check out counts as gone.", unit="hour"),
    "kiosk-language": Words("First language", "Each visitor can choose another."),
    "kiosk-sound": Words("Sound"),
    "kiosk-colour": Words("Colour"),
    "kiosk-welcome": Words("Greeting", placeholder="Welcome"),
    "kiosk-require-pin": Words("Require a PIN"),
    "kiosk-require-both": Words("Require face and voice"),
    "kiosk-tiles": Words("Show name tiles", "Anyone who walks by can read who is a member."),
    "kiosk-keyboard": Words("Show a touch keyboard"),
    "kiosk-command": Words("Command to run", "The program that a member uses, or the script that opens the door."),
    "kiosk-session-seconds": Words("Length of a visit", "An extension adds as much again.", unit="minute", per_unit=60),
    "kiosk-walk-up": Words("Recognise people who walk up", "They need type no name, unless their face has a PIN."),
    "kiosk-extensions": Words("Extensions allowed"),
    "kiosk-name": Words("Name at the top", placeholder="Such as Riverside Library"),
    "kiosk-logo": Words("Logo"),
    "kiosk-help": Words("Whom to ask for help", placeholder="Ask a member of staff."),
    "kiosk-notice": Words("Privacy notice", placeholder="The usual words"),
}
CHOICES: dict[str, dict[str, str]] = {
    "purpose": {
        Purpose.KIOSK: "A kiosk",
        Purpose.VERIFY: "Checking people here",
        Purpose.LAB: "Teaching and study",
    },
    "kiosk-mode": {"desk": "A desk", "door": "A door", "computer": "A computer"},
    "kiosk-language": {"en": "English"},
    "kiosk-sound": {"off": "None", "tones": "Tones", "speech": "Tones and speech"},
}


def words_for(key: str) -> Words:
    """A setting that has no words here is given those of the command line."""
    title = key.removeprefix("kiosk-").replace("-", " ").capitalize()
    return _WORDS.get(key) or Words(title, SETTINGS[key].metadata["meaning"] if key in SETTINGS else "")


def title_of(key: str) -> str:
    return words_for(key).title


def value_text(key: str, value: str) -> str:
    """A setting's value, as the window would show it."""
    words = words_for(key)
    if words.unit and value.isdecimal():
        return counted(-(-int(value) // words.per_unit), words.unit)
    return CHOICES.get(key, {}).get(value, value) or "nothing"
