"""Reading people from a workbook or a CSV file, and writing the roster."""

import os
import re
import string
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path, PureWindowsPath

from reguise.engines.listing import Modality
from reguise.errors import Cause, UnreadableInput, UsageError
from reguise.spreadsheet import ENCODINGS, SEPARATORS, WORKBOOKS, Sheet, read_text, read_workbook, split_csv, write_csv
from reguise.station.inputs import BAD_DATE, day_of, folded, unaccented
from reguise.station.members.people import Person
from reguise.station.rosters.folders import NO_MEDIA, media_in
from reguise.station.rosters.headings import FIELDS, NAME_FIELDS, field_of, may_be_last_day
from reguise.station.rosters.rows import Layout, Question, RosterHints, Row, UnclearColumns

HEADING_WITHIN = 50
"""The rows of a sheet that are searched for its headings."""
DATE_ORDERS = ("dmy", "mdy")
SPREADSHEET_EPOCH = date(1899, 12, 30)

UNKNOWN_FIELD = Cause("unknown-field", "There is no field {field!r}. The fields are {known}.")
UNKNOWN_ORDER = Cause("unknown-date-order", "The order of dates is dmy or mdy; got {got!r}.")
NO_NAME_COLUMN = Cause("no-name-column", "No heading in {path} says which column has the names.")
NO_SUCH_COLUMN = Cause("no-such-column", "{path} has no column headed {heading!r}. It has {headings}.")
TWO_COLUMNS = Cause("two-columns", "In {path}, both {one!r} and {other!r} could be the {column} column.")
OPEN_QUOTE = Cause("open-quote", "Row {row} of {path} has a quotation mark that is not closed, and runs into the next.")
EXTRA_CELLS = Cause("extra-cells", "The row has more cells than the heading. Put quotes round a cell with a comma.")
ROUNDED_NUMBER = Cause("rounded-number", "The spreadsheet rounded the number to {number}. Format that column as text.")
FORMULA_ERROR = Cause("formula-error", "A formula in the spreadsheet gave {error}.")
NO_SUCH_FILE = Cause("no-such-file", "There is no file or folder {path}.")
UNCLEAR_STANDING = Cause("unclear-standing", "{text!r} does not say whether they are to be admitted. Write yes or no.")
UNCLEAR_DATE_COLUMN = Cause("unclear-date-column", "{heading!r} may be their last day.")
CHECK_SPELLING = Cause("check-spelling", "Check the spelling, since the file's encoding is a guess.")
GUESSED_ENCODING = Cause("guessed-encoding", "The file is not Unicode, and was read as {encoding}. Check the accents.")
IGNORED_COLUMNS = Cause("ignored-columns", "Columns that were not read: {headings}.")
IGNORED_SHEETS = Cause("ignored-sheets", "Only the sheet {title!r} was read, and not {others}.")

_YES = re.compile(r"y(es)?|true|1|x|✓|✔|ja|wahr|oui|vrai|si|sim|verdadero")
_NO = re.compile(r"no?|false|0|nein|falsch|non|faux|nao|falso")
_AGREED = re.compile(rf"({_YES.pattern})( ?[,:(].*)?|agreed|consented|given|granted|received|signed|opt(ed)?[ -]?in")
_NOT_AGREED = re.compile(rf"{_NO.pattern}|not? .*|declined|refused|withdrawn|pending|unsigned|opt(ed)?[ -]?out")
_IN_GOOD_STANDING = re.compile(r"a[ck]ti[vf][eoa]?|current|paid( up)?|valid|enabled|ok|member|life|honorary|renewed")
_BARRED = re.compile(
    r"suspend\w*|ina[ck]ti[vf][eoa]?|lapsed|expired|cancell?ed|left|former|resigned|terminated|deceased|unpaid|frozen"
    r"|banned|barred|blocked|disabled|withdrawn|declined|refused|gesperrt"
)
_NOTHING = re.compile(r"[-\N{EN DASH}\N{EM DASH}]*|n/?a|none|null|nan")
_TOTAL = re.compile(r"(grand |sub-?)?totals?( members)?(:.*| \d.*)?")
_SHORT_DATE = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?(?:,? \d\d?:\d\d.*)?")
"""A date whose first two parts are its day and its month, in either order."""


@dataclass(frozen=True)
class _Table:
    """The cells under a sheet's headings."""

    path: Path
    headings: list[str]
    """No two are alike."""
    rows: dict[int, list[str]]
    """By their numbers in the sheet."""

    def cell(self, row: list[str], heading: str) -> str:
        place = self.headings.index(heading)
        return row[place] if place < len(row) else ""

    def filled(self, heading: str) -> list[str]:
        cells = (self.cell(row, heading) for row in self.rows.values())
        return [cell for cell in cells if not _NOTHING.fullmatch(folded(cell))]


def read_roster(path: Path, hints: RosterHints) -> tuple[list[Row], Layout]:
    if unknown := hints.columns.keys() - FIELDS.keys():
        raise UsageError(UNKNOWN_FIELD(field=min(unknown), known=", ".join(FIELDS)))
    if hints.dates not in (None, *DATE_ORDERS):
        raise UsageError(UNKNOWN_ORDER(got=hints.dates))
    sheet, layout = _read_sheet(path, hints)
    table = _table_in(sheet, path, hints)
    layout = replace(layout, headings=table.headings)
    columns = _columns(table, hints, layout)
    _require_closed_quotes(sheet, table, columns)
    unread = [heading for heading in table.headings if heading not in columns.values() and table.filled(heading)]
    days = table.filled(columns["until"]) if "until" in columns else []
    order, doubted = hints.dates or _date_order(days), None
    if "until" not in {*columns, *hints.columns}:
        doubted = next((h for h in unread if may_be_last_day(h) and _are_dates(table.filled(h))), None)
    rows = [_row(table, number, columns, order, doubted) for number in table.rows]
    if layout.encoding and not hints.encoding:
        rows = [row if row.name.isascii() else replace(row, warnings=(CHECK_SPELLING,)) for row in rows]
    notes = [*layout.notes, *([IGNORED_COLUMNS(headings=", ".join(unread))] if unread else [])]
    question = _last_day_question(doubted, hints) if doubted else None if order else _order_question(days, hints)
    return rows, replace(layout, columns=columns, notes=notes, question=question)


def write_roster(path: Path, people: Iterable[Person]) -> None:
    """An import reads the first four columns back."""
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


def _read_sheet(path: Path, hints: RosterHints) -> tuple[Sheet, Layout]:
    """Of a workbook, the first sheet that looks like a roster. Of a CSV file, the likeliest way to divide it."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = [sheet for sheet in read_workbook(path) if any(map(any, sheet.rows))] or [Sheet([])]
        sheet = max(sheets, key=lambda sheet: min(2, _heading_row(sheet, hints).fields))
        others = ", ".join(repr(other.title) for other in sheets if other is not sheet)
        return sheet, Layout(notes=[IGNORED_SHEETS(title=sheet.title, others=others)] if others else [])
    text, encoding = read_text(path, hints.encoding)
    sheet = max((split_csv(text, mark) for mark in SEPARATORS), key=lambda sheet: _heading_row(sheet, hints))
    if hints.encoding or text.isascii() or encoding.startswith("utf"):
        return sheet, Layout(encoding=hints.encoding and encoding)
    guess = f"{ENCODINGS[encoding]} ({encoding})" if encoding in ENCODINGS else encoding
    return sheet, Layout(encoding=encoding, notes=[GUESSED_ENCODING(encoding=guess)])


@dataclass(frozen=True, order=True)
class _Merit:
    """How much a row looks like the headings."""

    fields: int = 0
    """How many it names, or 0 if the name is not among them."""
    cells: int = 0
    height: int = 0
    """Minus its index, so that the first wins a tie."""


def _heading_row(sheet: Sheet, hints: RosterHints) -> _Merit:
    hinted = {folded(heading): field for field, heading in hints.columns.items() if heading}

    def merit(index: int, row: list[str]) -> _Merit:
        fields = {hinted.get(folded(cell)) or (field_of(cell) or [""])[0] for cell in row} - {""}
        return _Merit(0 if fields.isdisjoint(NAME_FIELDS) else len(fields), sum(map(bool, row)), -index)

    return max((merit(*each) for each in enumerate(sheet.rows[:HEADING_WITHIN])), default=_Merit())


def _table_in(sheet: Sheet, path: Path, hints: RosterHints) -> _Table:
    """Totals, repeats of the headings, and rows that are empty or only punctuation are dropped."""
    top = -_heading_row(sheet, hints).height
    typed, headings = sheet.rows[top] if sheet.rows else [], list[str]()
    for place, cell in enumerate(typed, 1):
        heading = " ".join(cell.split())
        headings.append(f"{heading} (column {place})".strip() if heading in ("", *headings) else heading)
    rows, repeated = {}, [*filter(None, map(folded, typed))]
    for number, row in enumerate(sheet.rows[top + 1 :], top + 2):
        cells = [*filter(None, map(folded, row))]
        if "".join(cells).strip(f"{string.punctuation} ") and cells != repeated and not _TOTAL.fullmatch(cells[0]):
            rows[number] = row
    return _Table(path, headings, rows)


def _columns(table: _Table, hints: RosterHints, layout: Layout) -> dict[str, str]:
    """The heading of each field: the one that the operator gave, or else the surest guess."""
    columns, spelt = {}, {folded(heading): heading for heading in reversed(table.headings)}
    for field, heading in hints.columns.items():
        if heading and folded(heading) not in spelt:
            cause = NO_SUCH_COLUMN(path=table.path, heading=heading, headings=", ".join(table.headings))
            raise UnclearColumns(cause, layout)
        if heading:
            columns[field] = heading if heading in table.headings else spelt[folded(heading)]
    guesses = [(found, h) for h in table.headings if h not in columns.values() and (found := field_of(h))]
    ranks, tie = dict[str, int](), None
    for (field, rank), heading in sorted(guesses, key=lambda guess: guess[0][1]):
        if field in hints.columns or not _is_plausible(table, field, heading, rank):
            continue
        if ranks.setdefault(field, rank) == rank and columns.setdefault(field, heading) != heading:
            tie = tie or TWO_COLUMNS(path=table.path, one=columns[field], other=heading, column=field)
    if "first" in columns and "last" in columns and "name" not in hints.columns and ranks.get("name", 0) > 1:
        del columns["name"]
    if tie or columns.keys().isdisjoint(NAME_FIELDS):
        raise UnclearColumns(tie or NO_NAME_COLUMN(path=table.path), replace(layout, columns=columns))
    return {field: columns[field] for field in FIELDS if field in columns}


def _is_plausible(table: _Table, field: str, heading: str, rank: int) -> bool:
    """A Status column may hold grades, a Photo column ticks, and a No. column the numbers of the rows."""
    cells = table.filled(heading)
    if field == "status":
        return any(_is_barred(field, cell) is not None for cell in cells)
    if field == "consent":
        return any(_has_agreed(cell) or _NOT_AGREED.fullmatch(_word(cell)) for cell in cells)
    if field in tuple(Modality) and rank:
        paths = (cell for cell in cells if "://" not in cell)
        return any(re.search(r"[./\\]", cell) or os.path.isdir(_path(table, cell)) for cell in paths)  # noqa: PTH112
    return field != "number" or rank < 3 or cells != [str(n) for n in range(1, len(cells) + 1)]


def _require_closed_quotes(sheet: Sheet, table: _Table, columns: Mapping[str, str]) -> None:
    """Two stray marks make one well-formed cell of all the rows between them."""
    for number, row in table.rows.items():
        for cell in (table.cell(row, heading) for heading in columns.values()):
            if sheet.separator and "\n" in cell and (sheet.separator in cell or len(table.headings) == 1):
                raise UnreadableInput(OPEN_QUOTE(path=table.path, row=number))
    if sheet.open_quote:
        raise UnreadableInput(OPEN_QUOTE(path=table.path, row=sheet.open_quote))


def _row(table: _Table, number: int, columns: Mapping[str, str], order: str | None, doubted: str | None) -> Row:
    typed = table.rows[number]
    cells = {field: table.cell(typed, heading) for field, heading in columns.items()}
    cells = {
        f: cell for f, cell in cells.items() if cell and (f in NAME_FIELDS or not _NOTHING.fullmatch(folded(cell)))
    }
    row = Row(f"row {number}", _full_name(cells), re.sub(r"^(\d+)\.0$", r"\1", cells.get("number", "")))
    try:
        if any(map(folded, typed[len(table.headings) :])):
            raise UsageError(EXTRA_CELLS)
        if errors := [cell for cell in cells.values() if re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cell)]:
            raise UsageError(FORMULA_ERROR(error=errors[0]))
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", row.number, re.IGNORECASE):
            raise UsageError(ROUNDED_NUMBER(number=row.number))
        if doubted and table.cell(typed, doubted):
            raise UsageError(UNCLEAR_DATE_COLUMN(heading=doubted))
        barred = {field: _is_barred(field, cells[field]) for field in ("suspended", "status") if field in cells}
        if unclear := [cells[field] for field in barred if barred[field] is None]:
            raise UsageError(UNCLEAR_STANDING(text=unclear[0]))
        return replace(
            row,
            until=_last_day(cells["until"], order) if "until" in cells else "",
            suspended=any(barred.values()) if barred else None,
            agreed="consent" not in columns or _has_agreed(cells.get("consent", "")),
            files={modality: _files(table, cells[modality], modality) for modality in Modality if modality in cells},
        )
    except UsageError as error:
        return replace(row, fault=error.cause)


def _full_name(cells: Mapping[str, str]) -> str:
    """Beside Surname, a column headed Name may hold the first name, or the whole of it."""
    first, name, last = (cells.get(field, "") for field in ("first", "name", "last"))
    if name and ((first and last) or (" " in name and folded(first or last) in folded(name).replace(",", "").split())):
        return name
    return name if name.endswith(f" {last}") else " ".join(filter(None, (first, name, last)))


def _is_barred(field: str, cell: str) -> bool | None:
    """From a cell under Suspended or Status. None if it does not say."""
    word = _word(cell)
    if _YES.fullmatch(word) or _NO.fullmatch(word):
        return bool(_YES.fullmatch(word)) == (field == "suspended")
    return True if _BARRED.fullmatch(word) else False if _IN_GOOD_STANDING.fullmatch(word) else None


def _has_agreed(cell: str) -> bool:
    """Only a yes counts, or the day on which it was given."""
    return bool(_AGREED.fullmatch(_word(cell))) or _is_date(cell)


def _word(cell: str) -> str:
    return unaccented(cell).rstrip(".!")


def _path(table: _Table, cell: str) -> Path:
    return table.path.parent / PureWindowsPath(cell).as_posix()


def _files(table: _Table, cell: str, modality: Modality) -> list[Path]:
    with suppress(OSError):
        if (path := _path(table, cell)).is_dir():
            if files := media_in(path).get(modality):
                return files
            raise UsageError(NO_MEDIA(path=cell))
        if path.exists():
            return [path]
    raise UsageError(NO_SUCH_FILE(path=cell))


def _last_day(cell: str, order: str | None) -> str:
    if folded(cell) in ("never", "life", "lifetime", "permanent"):
        return "never"
    if re.fullmatch(r"[3-7]\d{4}", cell):  # A date whose cell has lost its format.
        return (SPREADSHEET_EPOCH + timedelta(int(cell))).isoformat()
    if not (order and (parts := _SHORT_DATE.fullmatch(cell))):
        return day_of(cell).isoformat()
    if day := _day_in(parts, order):
        return day.isoformat()
    raise UsageError(BAD_DATE(text=cell))


def _day_in(parts: re.Match[str], order: str) -> date | None:
    day, month = (parts[1], parts[3]) if order == "dmy" else (parts[3], parts[1])
    with suppress(ValueError):
        return datetime.strptime(f"{day} {month} {parts[4]}", "%d %m %Y" if len(parts[4]) == 4 else "%d %m %y").date()
    return None


def _date_order(cells: Sequence[str]) -> str | None:
    """The one order that fits every date. A date such as 27-03-31 shows nothing, since its year may come first."""
    dates = [p for p in map(_SHORT_DATE.fullmatch, cells) if p and (p[2] != "-" or len(p[4]) == 4)]
    orders = {"dmy" for parts in dates if int(parts[1]) > 12} | {"mdy" for parts in dates if int(parts[3]) > 12}
    return orders.pop() if len(orders) == 1 else None


def _order_question(cells: Sequence[str], hints: RosterHints) -> Question | None:
    for parts in filter(None, map(_SHORT_DATE.fullmatch, cells)):
        days = {order: day for order in DATE_ORDERS if (day := _day_in(parts, order))}
        if len(set(days.values())) > 1:
            answers = {f"{day.day} {day:%B %Y}": replace(hints, dates=order) for order, day in days.items()}
            return Question(f"Which day is {parts[0]}?", answers)
    return None


def _are_dates(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_is_date, cells[:20])) >= len(cells[:20])


def _is_date(cell: str) -> bool:
    with suppress(UsageError):
        return bool(_SHORT_DATE.fullmatch(cell) or (not cell.isdecimal() and day_of(cell)))
    return False


def _last_day_question(heading: str, hints: RosterHints) -> Question:
    answers = {"Yes": heading, "No": ""}
    return Question(
        f"Is {heading!r} the last day on which each person is admitted?",
        {answer: replace(hints, columns={**hints.columns, "until": column}) for answer, column in answers.items()},
    )
