"""CSV files in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from reguise.errors import Cause, UnreadableInput
from reguise.files import exporting

UNKNOWN_ENCODING = Cause("unknown-encoding", "The text of {path} cannot be read. Save it as CSV UTF-8.")


def read_text(path: Path) -> str:
    """In the encodings that spreadsheets save: UTF-8, "Unicode text", and Excel's plain CSV in the West."""
    from charset_normalizer import from_path

    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise UnreadableInput(UNKNOWN_ENCODING(path=path))
    return str(text)


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    for_excel: bool = False,
    may_replace: bool = True,
) -> None:
    """Pass numbers as numbers, so that they are not escaped. Excel reads UTF-8 only after a byte order mark."""
    encoding = "utf-8-sig" if for_excel else "utf-8"
    with (
        exporting(path, ".csv", heading=",".join(header[:2]).encode(encoding), may_replace=may_replace) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        for row in (header, *rows):
            writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])


def from_text(cell: str) -> str:
    """A cell without the spaces round it, or what kept it text: `as_text`'s apostrophe, or a spreadsheet's ="007"."""
    cell = cell.strip()
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and (as_text(cell[1:]) == cell or cell[1:].isdecimal()) else cell
