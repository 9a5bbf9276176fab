"""What people type: names, member numbers, dates, paths and secrets, and when two spellings are the same."""

import itertools
import os
import re
import unicodedata
from datetime import date, datetime
from pathlib import Path

from reguise.errors import Cause, UsageError
from reguise.settings import station_folder

PathLike = str | os.PathLike[str]
Secret = str | int

LONGEST_NAME = 200
SHORTEST_PIN = 6
SHORTEST_PASSPHRASE = 8

NOT_TEXT = Cause("not-text", "The {what} must be text; got {got}.")
NOT_A_PATH = Cause("not-a-path", "A path is needed; got {got}.")
BAD_ENCODING = Cause("bad-encoding", "The {what} holds bytes that are not text. Check its encoding.")
TOO_LONG = Cause("too-long", "A {what} can have at most {most} characters; got {got:,}.")
TOO_SHORT = Cause("too-short", "A {what} needs at least {least} characters; got {got}.")
GUESSABLE_PIN = Cause(
    "guessable-pin", "That PIN is too easy to guess. Avoid runs and repeats, such as 123456 or 111111."
)
EMPTY = Cause("empty", "The {what} is empty.")
BAD_DATE = Cause("bad-date", "{text!r} is not a whole date. Write it as year-month-day, such as 2027-03-31.")
AMBIGUOUS_DATE = Cause("ambiguous-date", "{text!r} could be {one} or {other}. Write it as year-month-day.")

_ROWS = (
    "01234567890123456789",
    "abcdefghijklmnopqrstuvwxyz",
    "qwertyuiop",
    "asdfghjkl",
    "zxcvbnm",
    "147258369",
    "159753",
    "789456123",
    "pasword1",
    "abc123",
)
"""Of keyboards and keypads, and two favourites, with no letter doubled."""
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164"
    "\ufe00-\ufe0f\uffa0\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
"""Controls, the blank Braille cell, and those of Unicode's default ignorable code points that are not in class Cf."""
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans(
    {"\xf8": "o", "\u0142": "l", "\u0111": "d", "\xf0": "d", "\u0127": "h", "\u0131": "i", "\xe6": "ae"}
    | {"\u0153": "oe", "\xfe": "th", "\u2019": "'", "\u02bb": "'", "\u02bc": "'", "\u2010": "-", "_": " "}
)
"""Letters that Unicode does not split into a base and an accent, and marks that keyboards and file names vary."""


def cleaned(typed: object, what: str = "name") -> str:
    """A name, number or note as it is kept and shown."""
    text = " ".join(unicodedata.normalize("NFC", as_text(typed, what)).split())
    if len(text) > LONGEST_NAME:
        raise UsageError(TOO_LONG(what=what, most=LONGEST_NAME, got=len(text)))
    if "\0" in text or any(unicodedata.category(letter) == "Cs" for letter in text):
        raise UsageError(BAD_ENCODING(what=what))
    if not any(unicodedata.category(letter)[0] in "LNPS" for letter in folded(text)):
        raise UsageError(EMPTY(what=what))
    return text


def as_text(typed: object, what: str) -> str:
    """A whole number counts as its digits."""
    if isinstance(typed, bool) or not isinstance(typed, str | int):
        raise UsageError(NOT_TEXT(what=what, got="None" if typed is None else type(typed).__name__))
    return str(typed)


def as_secret(typed: Secret | None) -> str | None:
    return None if typed is None else as_text(typed, "PIN or passphrase")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise UsageError(NOT_A_PATH(got=type(path).__name__))
    return Path(path)


def folder_of(folder: PathLike | None) -> Path:
    """A station's folder: by default, the one in REGUISE_HOME."""
    return (station_folder() if folder is None else as_path(folder)).absolute()


def folded(text: str) -> str:
    """Text without what a reader would not tell apart: case, spacing, composition and invisible marks."""
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(text.lower().split())


def unaccented(text: str) -> str:
    """Folded text, as someone might type it on a plain keyboard."""
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFD", folded(text))).translate(_PLAIN_LETTERS).split())


def same_spelling(one: str, other: str) -> bool:
    """As `folded`, but Weiß is not Weiss."""
    return folded(one) == folded(other) and one.lower().count("ß") == other.lower().count("ß")


def may_stand_for(typed: str, name: str) -> bool:
    """For two names that are alike without accents: whether one only leaves out accents that the other has."""

    def within(part: str, whole: str) -> bool:
        rest = iter(_accents(whole))
        return all(accent in rest for accent in _accents(part))

    return within(typed, name) or within(name, typed)


def _accents(text: str) -> list[tuple[int, str]]:
    """Each with the number of letters that come before it."""
    marks = _ACCENTS.finditer(unicodedata.normalize("NFD", folded(text)))
    return [(mark.start() - earlier, mark[0]) for earlier, mark in enumerate(marks)]


def with_number(name: str, number: str | None) -> str:
    """How a person is shown, so that namesakes can be told apart."""
    return f"{name} ({number})" if number else name


def day_of(typed: date | str) -> date:
    """A date in any usual spelling, unless it can be read in two ways."""
    if isinstance(typed, date):
        return typed.date() if isinstance(typed, datetime) else typed
    from dateutil import parser

    text = cleaned(typed, "date")
    if re.match(r"\d{4}\D|\d{8}$", text):
        day_first, year_first = [False], [True]
    else:  # Only with hyphens may a year of two digits come first.
        day_first, year_first = [True, False], [False, bool(re.match(r"\d\d-\d", text))]
    try:
        # A part that is left out shows as a difference between two defaults.
        defaults = datetime(2001, 1, 1), datetime(2003, 3, 3)
        whole = {parser.parse(text, default=default, ignoretz=True).date() for default in defaults}
        orders = itertools.product(day_first, year_first)
        days = sorted({parser.parse(text, dayfirst=d, yearfirst=y, ignoretz=True).date() for d, y in orders})
    except (ValueError, OverflowError) as error:
        raise UsageError(BAD_DATE(text=text)) from error
    if len(whole) > 1 or re.fullmatch(r"\d{1,7}", text):
        raise UsageError(BAD_DATE(text=text))
    if len(days) > 1:
        raise UsageError(AMBIGUOUS_DATE(text=text, one=days[0], other=days[1]))
    day: date = days[0]
    return day


def check_pin(pin: object) -> str:
    """For a new PIN. One that is in use already is never checked."""
    secret = _secret("PIN", pin, SHORTEST_PIN)
    if _guessable(folded(secret)):
        raise UsageError(GUESSABLE_PIN)
    return secret


def _guessable(pin: str) -> bool:
    """Few different characters, a repeat, a mirror image, a run such as 112233 or 890123, or a well-known one."""
    run = "".join(letter for letter, _ in itertools.groupby(pin))
    repeats = pin in (pin + pin)[1:-1] and len(pin) < 10
    return len(set(pin)) < 3 or repeats or pin == pin[::-1] or any(run in row or run[::-1] in row for row in _ROWS)


def check_passphrase(passphrase: object) -> str:
    return _secret("passphrase", passphrase, SHORTEST_PASSPHRASE)


def _secret(what: str, typed: object, shortest: int) -> str:
    secret = as_text(typed, what)
    if len(secret.strip()) < shortest:
        raise UsageError(TOO_SHORT(what=what, least=shortest, got=len(secret.strip())))
    return secret
