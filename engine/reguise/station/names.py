"""A person's name: how it is shown, and when two spellings mean the same person."""

import hashlib
import unicodedata
from dataclasses import dataclass

from reguise.errors import UsageError

LONGEST_NAME = 200


@dataclass(frozen=True)
class Name:
    text: str
    subject: bytes
    """The same for any case, spacing or Unicode composition. Stored records are found by it."""


def name_of(typed: str) -> Name:
    text = " ".join(unicodedata.normalize("NFC", typed).split())
    if len(text) > LONGEST_NAME:
        raise UsageError(f"A name can have at most {LONGEST_NAME} characters; got {len(text):,}.")
    if "\0" in text or any(unicodedata.category(letter) == "Cs" for letter in text):
        raise UsageError("The name holds bytes that are not text. Check the terminal's encoding.")
    identity = folded(text)
    if not identity:
        raise UsageError("The name is empty.")
    return Name(text, hashlib.sha256(identity.encode()).digest())


def folded(text: str) -> str:
    """Text without what a reader would not tell apart: case, spacing, composition and invisible marks."""
    if not text.isascii():
        visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(text.lower().split())
