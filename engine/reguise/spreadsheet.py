"""Reading workbooks and CSV files, and writing CSV in which users' text stays text."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from reguise.errors import Cause, UnreadableInput, UsageError
from reguise.files import exporting

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = {
    "utf-8": "Unicode",
    "cp1252": "Western European",
    "mac-roman": "Western European, Mac",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
"""What spreadsheets save CSV in, besides UTF-16."""
_GUESSED = sorted({*ENCODINGS, "ascii", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"} - {"big5hkscs"})
"""A Western name with one accent often passes for Big5, so that must be asked for."""
SEPARATORS = ",;\t|"
EXACT_BELOW = 1e15
"""A spreadsheet keeps 15 digits of a number."""

UNKNOWN_ENCODING = Cause("unknown-encoding", "The text of {path} cannot be read. Save it as CSV UTF-8.")
WRONG_ENCODING = Cause("wrong-encoding", "{path} is not written in {encoding}.")
NO_SUCH_ENCODING = Cause("no-such-encoding", "There is no encoding {encoding!r}. Usual ones are {usual}.")
BAD_WORKBOOK = Cause("bad-workbook", "{path} cannot be read as a workbook: {why}. Save it again, with no password.")


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    """A workbook's dates are written as year-month-day."""
    title: str = ""
    separator: str = ""
    open_quote: int = 0
    """The number of the first row with a quotation mark that is never closed, or 0."""


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, and its encoding. Unless that is given or is Unicode, it is a guess."""
    import chardet

    data = path.read_bytes()
    name = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_GUESSED)["encoding"]
    if name is None:
        raise UnreadableInput(UNKNOWN_ENCODING(path=path))
    try:
        return data.decode(name).removeprefix("\ufeff"), codecs.lookup(name).name
    except LookupError as error:
        raise UsageError(NO_SUCH_ENCODING(encoding=name, usual=", ".join(ENCODINGS))) from error
    except UnicodeError as error:
        cause = WRONG_ENCODING if encoding else UNKNOWN_ENCODING
        raise UnreadableInput(cause(path=path, encoding=name)) from error


def read_workbook(path: Path) -> list[Sheet]:
    """The sheets that are not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    def rows_of(title: str) -> list[list[str]]:
        rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True
        )
        return [[cell.value if isinstance(cell, CellError) else _spelt(cell) for cell in row] for row in rows]

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return [Sheet(rows_of(sheet.name), sheet.name) for sheet in shown if sheet.typ == SheetTypeEnum.WorkSheet]
    except CalamineError as error:
        raise UnreadableInput(BAD_WORKBOOK(path=path, why=error)) from error


def _spelt(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < EXACT_BELOW else f"{cell:.5E}"
    return cell.isoformat()[:10] if isinstance(cell, date) else str(cell).strip()


def split_csv(text: str, separator: str) -> Sheet:
    """Rows after a quotation mark that is never closed are left out."""
    lines, rows, start = list(io.StringIO(text.replace("\x1a", ""), None)), list[list[str]](), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if len(own := lines[start : reader.line_num]) > 1:  # Only well-quoted cells may run over several lines.
                next(csv.reader(own, delimiter=separator, skipinitialspace=True, strict=True))
            rows.append(list(map(from_text, row)))
            start = reader.line_num
    except csv.Error:
        return Sheet(rows, separator=separator, open_quote=len(rows) + 1)
    return Sheet(rows, separator=separator)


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
