"""Where things are kept, and what an operator can choose. Thresholds are not among the choices."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import Field, dataclass, field, fields, replace
from enum import EnumType, StrEnum
from pathlib import Path
from typing import Any

import platformdirs

from reguise.errors import BadSetting, Cause, PassphraseRequired

LONGEST_TEXT = 4000
_SWITCH = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}

UNKNOWN_SETTING = Cause("unknown-setting", "There is no setting {key!r}. The settings are {known}.")
BAD_VALUE = Cause("bad-setting", "{key} must be {rule}; got {text!r}.")
COMMAND_NOT_FOUND = Cause("command-not-found", "The kiosk's command {program!r} is not found.")
LOGO_NOT_FOUND = Cause("logo-not-found", "The kiosk's logo {path} is not found.")
BAD_PASSPHRASE_FILE = Cause("bad-passphrase-file", "The passphrase file {path} {fault}.")


def station_folder() -> Path:
    return _folder("REGUISE_HOME", "station")


def default_station_folder() -> Path:
    return platformdirs.user_data_path("reguise", False) / "station"


def models_folder() -> Path:
    return _folder("REGUISE_MODELS", "models")


def _folder(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("reguise", False) / default


def passphrase_from_file() -> str | None:
    """The first line of REGUISE_PASSPHRASE_FILE, if that is set."""
    path = os.environ.get("REGUISE_PASSPHRASE_FILE")
    if not path:
        return None
    try:
        line = Path(path).expanduser().read_text(encoding="utf-8-sig").partition("\n")[0]
    except OSError as error:
        raise PassphraseRequired(BAD_PASSPHRASE_FILE(path=path, fault=f"cannot be read: {error.strerror}")) from error
    except UnicodeError as error:
        raise PassphraseRequired(BAD_PASSPHRASE_FILE(path=path, fault="is not UTF-8 text. Save it as UTF-8")) from error
    if not line.strip():
        raise PassphraseRequired(BAD_PASSPHRASE_FILE(path=path, fault="has a first line that is empty"))
    return line


class KioskMode(StrEnum):
    COMPUTER = "computer"
    """The kiosk steps aside while its command runs."""
    DOOR = "door"
    """It runs its command, and stays covered."""
    DESK = "desk"
    """It checks people in and out."""


class KioskSound(StrEnum):
    OFF = "off"
    TONES = "tones"
    SPEECH = "speech"


@dataclass(frozen=True)
class Form:
    """What a setting's text must look like."""

    pattern: str
    rule: str


def _setting(
    default: object,
    meaning: str,
    allowed: range | type[StrEnum] | Form | None = None,
    *,
    longest: int = LONGEST_TEXT,
    file: bool = False,
) -> Any:
    return field(default=default, metadata={"meaning": meaning, "allowed": allowed, "longest": longest, "file": file})


_COLOUR = Form("#[0-9a-fA-F]{6}", "a colour such as #0f766e")
_LANGUAGE = Form("[a-z]{2,3}([_-][A-Za-z]{2,4})?", "a language's code, such as en or es")


@dataclass(frozen=True)
class Settings:
    """A setting's key, as operators type it, is its name with hyphens."""

    purpose: str = _setting("", "What the station is for: kiosk, verify or lab. It guides enrolment in the window.")
    camera: str = _setting("", "The camera's name. Empty for the first one.")
    microphone: str = _setting("", "The microphone's name. Empty for the system's default.")
    activity_days: int = _setting(90, "How many days of activity are kept.", range(1, 3651))
    backup_folder: str = _setting("", "Where a backup goes each day, and after a removal or a reissue.", file=True)
    always_challenge: bool = _setting(True, "Give live prompts even to people who also type a PIN.")
    learn: bool = _setting(True, "Templates improve with each live attempt that proves who someone is.")
    on_event: tuple[str, ...] = _setting((), "A command that reads each admission, refusal and departure, as JSON.")
    kiosk_mode: str = _setting("", "computer, door or desk. Empty for a computer if it has a command.", KioskMode)
    kiosk_require_pin: bool = _setting(False, "The kiosk admits nobody without a PIN.")
    kiosk_require_both: bool = _setting(False, "The kiosk needs both the face and the voice.")
    kiosk_walk_up: bool = _setting(False, "After a touch, the kiosk finds who it is among the faces that have no PIN.")
    kiosk_tiles: bool = _setting(False, "The kiosk shows people's names as tiles, to anyone who walks by.")
    kiosk_keyboard: bool = _setting(True, "The kiosk shows a touch keyboard.")
    kiosk_command: tuple[str, ...] = _setting((), "What the kiosk runs for someone it admits, named in REGUISE_NAME.")
    kiosk_session_seconds: int = _setting(900, "How long a visit lasts, and what each extension adds.", range(1, 86401))
    kiosk_extensions: int = _setting(3, "How many times a visitor may extend a visit.", range(101))
    kiosk_stay_hours: int = _setting(16, "How long someone who never checks out counts as being in.", range(1, 721))
    kiosk_language: str = _setting("en", "The language in which the kiosk greets each visitor.", _LANGUAGE)
    kiosk_sound: str = _setting("tones", "off, tones, or speech as well, for each prompt and result.", KioskSound)
    kiosk_colour: str = _setting("#4f46e5", "The colour of the kiosk's screen.", _COLOUR)
    kiosk_welcome: str = _setting("", "The greeting on the first screen. Empty for the usual one.", longest=60)
    kiosk_name: str = _setting("", "The name at the top of the kiosk, such as the library's.", longest=80)
    kiosk_logo: str = _setting("", "A picture file, shown beside that name.", file=True)
    kiosk_help: str = _setting("", "What follows 'Need help?', such as: Ask at the front desk.", longest=80)
    kiosk_notice: str = _setting("", "What the camera does and what is kept. Empty for the usual words.", longest=600)

    @property
    def mode(self) -> KioskMode:
        """A computer with no command has nothing to step aside for, and so is a desk."""
        chosen = KioskMode(self.kiosk_mode or KioskMode.COMPUTER)
        return KioskMode.DESK if chosen is KioskMode.COMPUTER and not self.kiosk_command else chosen

    @property
    def walks_up(self) -> bool:
        """Walk-up is of no use where a face alone admits nobody."""
        return self.kiosk_walk_up and not (self.kiosk_require_pin or self.kiosk_require_both)

    def text(self, key: str) -> str:
        """A setting's value, in the form that `changed` reads."""
        value = getattr(self, _field(key).name)
        if isinstance(value, bool):
            return "on" if value else "off"
        return shlex.join(value) if isinstance(value, tuple) else str(value)

    def command_obstacle(self) -> Cause | None:
        command = self.kiosk_command
        return COMMAND_NOT_FOUND(program=command[0]) if command and not shutil.which(command[0]) else None

    def logo_obstacle(self) -> Cause | None:
        missing = self.kiosk_logo and not os.path.isfile(self.kiosk_logo)  # noqa: PTH113
        return LOGO_NOT_FOUND(path=self.kiosk_logo) if missing else None

    def changed(self, key: str, value: object) -> "Settings":
        """`value` is what an operator would type, or the number, switch, path or list of words that it stands for."""
        setting = _field(key)
        text = shlex.join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
        return replace(self, **{setting.name: _parse(setting, text.strip())})


SETTINGS: dict[str, Field[Any]] = {setting.name.replace("_", "-"): setting for setting in fields(Settings)}


def _field(key: str) -> Field[Any]:
    try:
        return SETTINGS[str(key).replace("_", "-")]
    except KeyError:
        raise BadSetting(UNKNOWN_SETTING(key=key, known=", ".join(SETTINGS))) from None


def _parse(setting: Field[Any], text: str) -> Any:
    def refusal(rule: str) -> BadSetting:
        return BadSetting(BAD_VALUE(key=setting.name.replace("_", "-"), rule=rule, text=text[:60]))

    if len(text) > (longest := setting.metadata["longest"]) or "\0" in text:
        raise refusal(f"text of at most {longest} characters")
    if setting.type is bool:
        if text.lower() not in _SWITCH:
            raise refusal("on or off")
        return _SWITCH[text.lower()]
    allowed = setting.metadata["allowed"]
    if isinstance(allowed, Form | type) and not text:
        return setting.default
    if isinstance(allowed, Form) and not re.fullmatch(allowed.pattern, text):
        raise refusal(allowed.rule)
    if isinstance(allowed, EnumType):
        if text.lower() not in (choices := list[str](allowed)):
            raise refusal(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return text.lower()
    if setting.type is int:
        if not text.isdecimal() or int(text) not in allowed:
            raise refusal(f"a whole number from {allowed[0]} to {allowed[-1]}")
        return int(text)
    if setting.type is str:
        # The kiosk may be started from any folder.
        return os.path.abspath(os.path.expanduser(text)) if text and setting.metadata["file"] else text  # noqa: PTH100, PTH111
    try:
        words = shlex.shlex(text, posix=True)
        words.whitespace_split, words.commenters = True, ""
        words.escape = "" if sys.platform == "win32" else "\\"  # There, a backslash is part of a path.
        return tuple(words)
    except ValueError:
        raise refusal("a program and its arguments, with every quote closed") from None
