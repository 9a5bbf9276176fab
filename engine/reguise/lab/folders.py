"""A researcher's folder, laid out as DIR/PERSON/FILE."""

from dataclasses import dataclass
from pathlib import Path

from reguise.errors import UnreadableInput, UsageError

LITTER = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "$recycle.bin"})
"""What file managers and archivers leave behind, besides hidden files."""


@dataclass(frozen=True)
class Person:
    name: str
    files: tuple[Path, ...]
    """In name order."""


def list_people(folder: Path) -> list[Person]:
    """Everyone who has a file, in name order."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    homes = (entry for entry in _entries(folder) if entry.is_dir())
    listed = (Person(home.name, tuple(file for file in _entries(home) if file.is_file())) for home in homes)
    people = [person for person in listed if person.files]
    if not people:
        raise UsageError(f"{folder} holds no people. Give each person a folder of their own: DIR/PERSON/FILE.")
    return people


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError as error:
        raise UnreadableInput(f"Cannot read {folder}: {error.strerror}.") from error
    return [entry for entry in entries if not entry.name.startswith(".") and entry.name.lower() not in LITTER]
