"""Lists of people in files: reading a spreadsheet's roster or a folder of photos, and writing the roster."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from reguise.engines.listing import Modality
from reguise.errors import Cause, UnreadableInput
from reguise.spreadsheet import from_text, read_text, write_csv
from reguise.station.inputs import folded
from reguise.station.members.people import Person

COLUMNS = ("name", "number", "until", *Modality)
HEADING_WITHIN = 50
"""The rows of a roster that are searched for its heading."""
ENDINGS = {
    Modality.FACE: re.compile(
        r"\.(avif|bmp|gif|hei[cf]|jfif|jpe?g|p[gnp]m|png|tiff?|webp|avi|m4v|mkv|mov|mp[4g]|webm)$", re.I
    ),
    Modality.VOICE: re.compile(r"\.(aac|aiff?|amr|caf|flac|m4a|mp3|og[ag]|opus|wav|wma)$", re.I),
}
"""In a folder, only files whose names end so are taken."""

CANNOT_READ_ROSTER = Cause("cannot-read-roster", "Cannot read {path}: {why}.")
NO_NAME_COLUMN = Cause("no-name-column", "{path} has no column headed name.")
TWO_COLUMNS = Cause("two-columns", "{path} has two columns headed {column}.")
NOBODY_THERE = Cause("nobody-there", "{path} holds no photos or recordings, and no folders of them.")
EXTRA_CELLS = Cause("extra-cells", "The row has more cells than the heading. Put quotes round a cell with a comma.")
ROUNDED_NUMBER = Cause("rounded-number", "The spreadsheet rounded the number to {number}. Format that column as text.")
NO_SUCH_FILE = Cause("no-such-file", "There is no file or folder {path}.")
NO_MEDIA = Cause("no-media", "{path} holds no photos or recordings.")

_NUMBERED = re.compile(r"(?<=[^\W\d_])(?:[ _.-]*\d{1,4}| *\(\d{1,4}\))$")
"""What tells one person's photos apart, as in "Ada 2", "Ada_0002" and "Ada (2)"."""


@dataclass(frozen=True)
class Row:
    """One person, as the file or the folder gives them."""

    place: str
    """Where to look for them, such as "row 7"."""
    name: str
    number: str = ""
    until: str = ""
    files: Mapping[Modality, list[Path]] = field(default_factory=dict)
    fault: Cause | None = None


def read_roster(path: Path) -> list[Row]:
    try:
        return _from_folder(path) if path.is_dir() else _from_csv(path)
    except OSError as error:
        raise UnreadableInput(CANNOT_READ_ROSTER(path=error.filename or path, why=error.strerror)) from error
    except csv.Error as error:
        raise UnreadableInput(CANNOT_READ_ROSTER(path=path, why=error)) from error


def write_roster(path: Path, people: Iterable[Person]) -> None:
    """An import reads the first three columns back."""
    header = ("name", "number", "until", "suspended", "enrolled", "consent", "consent given", "account")
    rows = (
        (
            person.name,
            person.number or "",
            str(person.until or ""),
            "yes" if person.suspended else "no",
            " and ".join(enrolment.modality for enrolment in person.enrolments if enrolment.active),
            person.consent.how if person.consent else "",
            str(person.consent.at.astimezone().date()) if person.consent else "",
            person.account or "",
        )
        for person in people
    )
    write_csv(path, header, rows, for_excel=True)


def _from_folder(folder: Path) -> list[Row]:
    """A subfolder is a person, and so are the loose files that share a name."""
    rows, loose = [], dict[str, tuple[str, list[Path]]]()
    for path in sorted(filter(_visible, folder.iterdir())):
        if path.is_dir():
            files = _by_modality(path.rglob("*"), path)
            rows.append(Row(path.name, path.name, files=files, fault=None if files else NO_MEDIA(path=path.name)))
        elif _by_modality([path], folder):
            name = _NUMBERED.sub("", path.stem).replace("_", " ")
            loose.setdefault(folded(name), (name, []))[1].append(path)
    rows += [Row(paths[0].name, name, files=_by_modality(paths, folder)) for name, paths in loose.values()]
    if not any(row.files for row in rows):
        raise UnreadableInput(NOBODY_THERE(path=folder))
    return rows


def _visible(path: Path) -> bool:
    return not path.name.startswith((".", "__MACOSX"))


def _by_modality(paths: Iterable[Path], root: Path) -> dict[Modality, list[Path]]:
    shown = sorted(path for path in paths if all(_visible(Path(part)) for part in path.relative_to(root).parts))
    files = {m: [path for path in shown if ENDINGS[m].search(path.name) and path.is_file()] for m in Modality}
    return {modality: found for modality, found in files.items() if found}


def _from_csv(path: Path) -> list[Row]:
    """Each separator is tried. The heading has a cell "name", and may follow a title."""
    text = read_text(path)
    tables = [list(csv.reader(io.StringIO(text, None), delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"]
    headings = [
        (table, line)
        for table in tables
        for line, row in enumerate(table[:HEADING_WITHIN])
        if "name" in map(folded, row)
    ]
    if not headings:
        raise UnreadableInput(NO_NAME_COLUMN(path=path))
    table, line = max(headings, key=lambda found: _merit(*found))
    heading = list(map(folded, table[line]))
    if twice := [column for column in COLUMNS if heading.count(column) > 1]:
        raise UnreadableInput(TWO_COLUMNS(path=path, column=twice[0]))
    return [
        _from_cells(f"row {number}", heading, row, path.parent)
        for number, row in enumerate(table, 1)
        if number > line + 1 and any(map(folded, row)) and list(map(folded, row)) != heading
    ]


def _merit(table: list[list[str]], line: int) -> tuple[int, int, int]:
    """The likeliest heading has the most known columns, then the most cells, and then comes first."""
    return sum(folded(cell) in COLUMNS for cell in table[line]), len(table[line]), -line


def _from_cells(place: str, heading: list[str], row: list[str], folder: Path) -> Row:
    cells = dict(zip(heading, map(from_text, row), strict=False))
    name, number, until = (cells.get(column, "") for column in COLUMNS[:3])
    files, faults = {}, [EXTRA_CELLS] if any(map(folded, row[len(heading) :])) else []
    if re.fullmatch(r"\d[.,]\d+E\+\d+", number, re.IGNORECASE):
        faults.append(ROUNDED_NUMBER(number=number))
    for modality in Modality:
        if cell := cells.get(modality):
            path = folder / PureWindowsPath(cell).as_posix()
            files[modality] = _by_modality(path.rglob("*"), path).get(modality, []) if path.is_dir() else [path]
            if not path.exists() or not files[modality]:
                faults.append((NO_MEDIA if path.exists() else NO_SUCH_FILE)(path=cell))
    return Row(place, name, number, until, files, faults[0] if faults else None)
