"""Anything that is printed: a titled document of a few kinds of block, as plain text or as a web page.

The page keeps to the HTML that Qt's rich text understands, so the window and a browser print it alike.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from html import escape
from pathlib import Path

from reguise.errors import Cause, UsageError
from reguise.files import exporting

LINE_LETTERS = 100
SLIPS_ACROSS, SLIPS_DOWN = 2, 4
_COUNT, _SHORT = re.compile(r"0|[1-9][\d,.]*|0\.\d+"), 20

UNKNOWN_FORMAT = Cause("unknown-document-format", "Give {path} the ending .html, for a page to print, or .txt.")

_STYLE = """
body { font-family: Inter, 'Segoe UI', Helvetica, sans-serif; font-size: 10pt; color: #191c24; background: white; }
p { margin-top: 0; margin-bottom: 8px; }
p.title { font-size: 20pt; font-weight: 600; margin-bottom: 2px; }
p.heading { font-size: 12pt; font-weight: 600; margin-top: 16px; margin-bottom: 6px; page-break-after: avoid; }
p.code { font-family: 'DejaVu Sans Mono', Consolas, Menlo, monospace; font-size: 16pt; font-weight: 600; }
p.subtitle { color: #596172; margin-bottom: 14px; }
.muted, th { color: #596172; }
table { margin-top: 6px; margin-bottom: 8px; }
tr { page-break-inside: avoid; }
td, th { padding: 4px 12px 4px 0; vertical-align: top; }
th { font-weight: 600; border-bottom: 1px solid #596172; }
td.ruled { border-bottom: 1px solid #d5d9e1; }
td.caption { padding-top: 26px; }
td.blank { border-bottom: 1px solid #596172; }
td.slip { padding: 16px; border: 1px dashed #808898; }
@media screen { html { max-width: 46em; margin: 2em auto; } }
"""


@dataclass(frozen=True)
class Heading:
    words: str


@dataclass(frozen=True)
class Code:
    """Something to be typed from the paper, in large letters."""

    words: str


@dataclass(frozen=True)
class Facts:
    """Captions, each beside its value."""

    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Blanks:
    """Captions, each beside a line to write on."""

    captions: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    empty: str = "None."
    """What stands in its place when it has no rows."""


@dataclass(frozen=True)
class Slips:
    """Small documents to cut apart. None is split between two pages."""

    slips: Sequence[Document]


Block = str | Heading | Code | Facts | Blanks | Table | Slips
"""A string is a paragraph. All text is shown as it is, whatever it holds."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str = ""
    blocks: Sequence[Block] = ()

    def text(self) -> str:
        head = "\n".join(filter(None, (self.title, "=" * len(self.title), self.subtitle)))
        return "\n\n".join([head, *map(_as_text, self.blocks)])

    def html(self, most_rows: int | None = None) -> str:
        """`most_rows` shortens each table and each set of slips, for a preview."""
        head = f'<meta charset="utf-8"><title>{escape(self.title)}</title><style>{_STYLE}</style>'
        return f"<!DOCTYPE html>\n<html><head>{head}</head><body>\n{_body(self, 'title', most_rows)}\n</body></html>"

    def export(self, path: Path) -> None:
        """The ending of the name chooses the format: .html or .txt."""
        ending = path.suffix.lower()
        if ending not in (".html", ".txt"):
            raise UsageError(UNKNOWN_FORMAT(path=path))
        with exporting(path, ending) as draft:
            draft.write_text((self.html() if ending == ".html" else self.text()) + "\n", encoding="utf-8")


def day_text(day: date) -> str:
    """A moment gives its day in local time."""
    local = day.astimezone() if isinstance(day, datetime) else day
    return f"{local.day} {local:%b %Y}"


def moment_text(moment: datetime) -> str:
    return f"{day_text(moment)}, {moment.astimezone():%H:%M}"


def byline(owner: str) -> str:
    """The usual subtitle: whose station it is, if it has a name, and today's date."""
    return " · ".join(filter(None, (owner, day_text(date.today()))))


def _as_text(block: Block) -> str:
    match block:
        case str(words):
            return textwrap.fill(words, LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
        case Heading(words):
            return f"{words}\n{'-' * len(words)}"
        case Code(words):
            return f"    {words}"
        case Facts(rows):
            return "\n".join(f"{caption}: {value}" for caption, value in rows)
        case Blanks(captions):
            return "\n\n".join(f"{caption}: ".ljust(70, "_") for caption in captions)
        case Table(header, rows, empty):
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))
            return "\n".join(lines) if rows else empty
        case Slips(slips):
            return "\n\n".join(f"{'- ' * 35}\n\n{slip.text()}" for slip in slips)


def _body(document: Document, title_style: str, most_rows: int | None = None) -> str:
    head = [_paragraph(document.title, title_style), _paragraph(document.subtitle, "subtitle")]
    return "\n".join([*head, *(_as_html(block, most_rows) for block in document.blocks)])


def _as_html(block: Block, most_rows: int | None) -> str:
    match block:
        case str(words):
            return _paragraph(words)
        case Heading(words):
            return _paragraph(words, "heading")
        case Code(words):
            return _paragraph(words, "code")
        case Facts(rows):
            return _table([f'<td class="muted">{escape(name)}</td><td>{escape(fact)}</td>' for name, fact in rows])
        case Blanks(captions):
            line = '<td class="blank" width="68%"></td>'
            return _table([f'<td class="caption">{escape(name)}</td>{line}' for name in captions], 'width="100%"')
        case Table(header, rows, empty):
            return _ruled(header, rows[:most_rows]) + _more(len(rows), most_rows) if rows else _paragraph(empty)
        case Slips(slips):
            return _sheets(slips[:most_rows]) + _more(len(slips), most_rows)


def _paragraph(words: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(words)}</p>' if words else ""


def _table(rows: Sequence[str], attributes: str = "", head: str = "") -> str:
    return f'<table cellspacing="0" {attributes}>{head}' + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _ruled(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Counts are set to the right, and a column of short cells is kept from wrapping."""
    columns = list(zip(*rows, strict=True))
    sides = ["right" if all(map(_COUNT.fullmatch, column)) else "left" for column in columns]
    forms = ["<nobr>{}</nobr>" if max(map(len, column)) <= _SHORT else "{}" for column in columns]

    def cells(tag: str, row: Sequence[str]) -> str:
        parts = zip(sides, forms, map(escape, row), strict=True)
        return "".join(f'<{tag} class="ruled" align="{side}">{form.format(cell)}</{tag}>' for side, form, cell in parts)

    return _table([cells("td", row) for row in rows], 'width="100%"', f"<thead><tr>{cells('th', header)}</tr></thead>")


def _sheets(slips: Sequence[Document]) -> str:
    cells = [f'<td class="slip" width="{100 // SLIPS_ACROSS}%">{_body(slip, "heading")}</td>' for slip in slips]
    cells += ["<td></td>"] * (-len(cells) % SLIPS_ACROSS)
    rows = ["".join(cells[start : start + SLIPS_ACROSS]) for start in range(0, len(cells), SLIPS_ACROSS)]
    new_page = ' style="page-break-before: always"'
    return "\n".join(
        _table(rows[start : start + SLIPS_DOWN], 'width="100%"' + (new_page if start else ""))
        for start in range(0, len(rows), SLIPS_DOWN)
    )


def _more(count: int, most: int | None) -> str:
    return _paragraph(f"And {count - most:,} more, which are printed too.", "muted") if most and count > most else ""
