"""A researcher's folder, laid out as DIR/PERSON/FILE."""

from dataclasses import dataclass
from pathlib import Path

from reguise.engines.catalogue import Modality
from reguise.errors import Cause, UnreadableInput, UsageError
from reguise_resources import LAB_FACES, LAB_VOICES, SAMPLE_FACES

NOT_A_FOLDER = Cause("not-a-folder", "{path} is not a folder.")
NO_PEOPLE = Cause("no-people", "{path} holds no people. Give each person a folder of their own: DIR/PERSON/FILE.")
UNREADABLE = Cause("unreadable-data", "Cannot read {path}: {why}.")

LITTER = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "$recycle.bin"})
"""What file managers and archivers leave behind, besides hidden files."""

_SAMPLE_NAMES = {Modality.FACE: "the ORL faces", Modality.VOICE: "the synthetic sample voices"}


@dataclass(frozen=True)
class PersonFolder:
    name: str
    files: tuple[Path, ...]
    """In name order."""


def list_people(folder: Path) -> list[PersonFolder]:
    """Everyone who has a file, in name order."""
    if not folder.is_dir():
        raise UsageError(NOT_A_FOLDER(path=folder))
    homes = (entry for entry in _entries(folder) if entry.is_dir())
    listed = (PersonFolder(home.name, tuple(file for file in _entries(home) if file.is_file())) for home in homes)
    people = [person for person in listed if person.files]
    if not people:
        raise UsageError(NO_PEOPLE(path=folder))
    return people


def people_in(folder: Path | None, modality: Modality) -> list[PersonFolder]:
    """Without a folder, the samples."""
    if folder:
        return list_people(folder)
    files: dict[str, tuple[Path, ...]] = {}
    for part in (SAMPLE_FACES, LAB_FACES) if modality is Modality.FACE else (LAB_VOICES,):
        for person in list_people(part):
            files[person.name] = files.get(person.name, ()) + person.files
    return [PersonFolder(name, files[name]) for name in sorted(files)]


def name_of(folder: Path | None, modality: Modality) -> str:
    return folder.resolve().name if folder else _SAMPLE_NAMES[modality]


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError as error:
        raise UnreadableInput(UNREADABLE(path=folder, why=error.strerror)) from error
    return [entry for entry in entries if not entry.name.startswith(".") and entry.name.lower() not in LITTER]
