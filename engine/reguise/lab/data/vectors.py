"""A researcher's own features: a row for each sample, with the person whom it is of."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from reguise.arrays import Array, unit
from reguise.errors import Cause, UsageError
from reguise.files import exporting
from reguise.lab.data.folders import UNREADABLE
from reguise.plurals import counted
from reguise.spreadsheet import from_text, read_text, write_csv

NO_VECTORS = Cause("no-vectors", "{path} holds no vectors. Each row must be a person and then two or more numbers.")
BAD_ROW = Cause("bad-vector-row", "{path}, line {line}: {why}.")
BAD_VECTORS = Cause("bad-vectors", "{name}: {why}.")

_DELIMITERS = ",;\t| "
_DIGITS = str.maketrans("\N{MINUS SIGN}", "-", " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
"""A thousand and more in some countries, and a number near one in others."""

Row = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True, eq=False, init=False)
class Vectors:
    """Rows keep their order, so a person's first rows enrol."""

    vectors: Array
    labels: list[str]
    name: str

    def __init__(self, vectors: ArrayLike, labels: ArrayLike, name: str = "your vectors") -> None:
        try:
            rows = np.asarray(vectors, np.float64)
        except (TypeError, ValueError) as error:
            raise UsageError(BAD_VECTORS(name=name, why="the vectors must be rows of numbers, all as long")) from error
        people = [_label(label) for label in np.ravel(labels).tolist()]
        if rows.ndim != 2 or rows.shape[1] < 2 or len(rows) != len(people) or not people:
            why = (
                f"there must be a row of two or more numbers for each label; got {rows.shape} and {len(people)} labels"
            )
            raise UsageError(BAD_VECTORS(name=name, why=why))
        if (unusable := ~np.isfinite(rows).all(axis=1) | ~rows.any(axis=1)).any():
            place = int(unusable.argmax())
            why = f"vector {place + 1}, of {people[place]}, has no direction: it is all zeros, or not all finite"
            raise UsageError(BAD_VECTORS(name=name, why=why))
        for field, value in (("vectors", rows), ("labels", people), ("name", name)):
            object.__setattr__(self, field, value)

    def by_person(self) -> dict[str, Array]:
        """Each person's rows at length 1, since they are compared by cosine. The people are in name order."""
        places: dict[str, list[int]] = {}
        for place, label in enumerate(self.labels):
            places.setdefault(label, []).append(place)
        rows = unit(self.vectors / np.abs(self.vectors).max(axis=1, keepdims=True))
        return {label: rows[places[label]] for label in sorted(places)}


def _label(label: object) -> str:
    return (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()


def read_vectors(path: Path) -> Vectors:
    try:
        return _read_arrays(path) if path.suffix.lower() == ".npz" else _read_table(path)
    except OSError as error:
        raise UsageError(UNREADABLE(path=path, why=error.strerror or error)) from error


def write_vectors(path: Path, vectors: Vectors, *, may_replace: bool = True) -> None:
    if path.suffix.lower() == ".npz":
        with exporting(path, ".npz", may_replace=may_replace) as draft, draft.open("wb") as file:
            np.savez(file, vectors=vectors.vectors, labels=np.array(vectors.labels))
    else:
        header = ["person", *(f"x{place + 1}" for place in range(vectors.vectors.shape[1]))]
        rows = ([label, *row.tolist()] for label, row in zip(vectors.labels, vectors.vectors, strict=True))
        write_csv(path, header, rows, may_replace=may_replace)


def _read_arrays(path: Path) -> Vectors:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if not {"vectors", "labels"} <= set(arrays.files):
                why = f"it must hold the arrays vectors and labels; it has {', '.join(arrays.files) or 'none'}"
                raise UsageError(BAD_VECTORS(name=path.name, why=why))
            return Vectors(arrays["vectors"], arrays["labels"], path.name)
    except (zipfile.BadZipFile, EOFError) as error:
        raise UsageError(BAD_VECTORS(name=path.name, why="it is not a whole .npz file")) from error
    except ValueError as error:
        why = "it holds Python objects, which are unsafe to load. Save the labels as numpy.asarray(labels, str)"
        raise UsageError(BAD_VECTORS(name=path.name, why=why)) from error


def _read_table(path: Path) -> Vectors:
    lines = [line.replace("\x1a", "") for line in io.StringIO(read_text(path)[0], None)]
    try:
        ending = [line for line in lines if line.strip()][-20:]
        delimiter = max(_DELIMITERS, key=lambda each: sum(_is_vector(cells) for _, cells in _split(ending, each)))
        rows = _body(_split(lines, delimiter))
    except csv.Error as error:
        raise UsageError(NO_VECTORS(path=path)) from error
    if not rows:
        raise UsageError(NO_VECTORS(path=path))
    vectors = [_numbers(path, row, len(rows[0][1])) for row in rows]
    _require_one_decimal_mark(path, rows)
    return Vectors(vectors, [from_text(cells[0]) for _, cells in rows], path.name)


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    """Without the empty rows and columns around a sheet's table."""
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), []
    for cells in reader:
        trimmed = [cell.strip() for cell in cells]
        while trimmed and not trimmed[-1]:
            trimmed.pop()
        if trimmed:
            rows.append((reader.line_num, trimmed))
    wide = [cells for _, cells in rows if len(cells) > 2]
    margin = min((next(place for place, cell in enumerate(cells) if cell) for cells in wide), default=0)
    return [(line, cells[margin:] if len(cells) > 2 else cells) for line, cells in rows]


def _body(rows: list[Row]) -> list[Row]:
    """Without titles and notes, a header, and the column of row numbers that pandas and R write."""
    wide = [place for place, (_, cells) in enumerate(rows) if len(cells) > 2]
    people = {rows[place][1][0] for place in wide}
    # A short last row that names one of the people was cut off, and is no note.
    rows = rows[wide[0] : 1 + max(at for at, (_, cells) in enumerate(rows) if cells[0] in people)] if wide else []
    while rows and _is_header(header := rows[0][1], rows):
        rows = [row for row in rows[1:] if row[1] != header]
        if not header[0] and len({cells[0] for _, cells in rows}) == len(rows):
            return [(line, cells[1:]) for line, cells in rows]
    return rows


def _is_header(cells: list[str], rows: Sequence[Row]) -> bool:
    """Names for the columns, which may be their numbers. A row that names one of the people is no header."""
    if cells[0] and any(other[0] == cells[0] and other != cells and _is_vector(other) for _, other in rows):
        return False
    names = list(cells[1 if cells[0] else 2 :])
    counting = any(names == [str(start + place) for place in range(len(names))] for start in (0, 1))
    return all(_number(name) is None for name in names) or (counting and (len(names) > 2 or not cells[0]))


def _is_vector(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and all(_number(cell) is not None for cell in cells[2:12])


def _number(cell: str) -> float | None:
    try:
        return float(cell.translate(_DIGITS).replace(",", "."))
    except ValueError:
        return None


def _numbers(path: Path, row: Row, width: int) -> Array:
    line, cells = row
    values = np.array([_number(cell) for cell in cells[1:]], np.float64)
    if not cells[0]:
        why = "it names no person"
    elif len(cells) != width:
        why = f"it has {counted(len(cells) - 1, 'number')}, and the first vector has {width - 1}"
    elif not np.isfinite(values).all():
        place = 1 + int(np.isfinite(values).argmin())
        why = f"column {place + 1} is {repr(cells[place][:40]) if cells[place] else 'empty'}, where a number should be"
    else:
        return values
    raise UsageError(BAD_ROW(path=path, line=line, why=why))


def _require_one_decimal_mark(path: Path, rows: Sequence[Row]) -> None:
    """A comma was read as a decimal mark, which is wrong if it groups thousands."""
    commas = [(line, cell) for line, cells in rows for cell in cells[1:] if "," in cell]
    if commas and (
        all(_GROUPED.fullmatch(cell) for _, cell in commas) or any("." in "".join(cells[1:]) for _, cells in rows)
    ):
        why = f"the comma in {commas[0][1]!r} could mark decimals or thousands. Save the numbers without separators"
        raise UsageError(BAD_ROW(path=path, line=commas[0][0], why=why))
