"""What every command shares: `--json`, safe printing, prompts and progress."""

import dataclasses
import functools
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reguise.cli.streams import is_terminal
from reguise.cli.wording import worded
from reguise.errors import Cancelled, Cause, UsageError

if TYPE_CHECKING:
    from reguise.station.documents import Document


@dataclass(frozen=True)
class Reply:
    """A command's answer: `data` under `--json`, and `text` otherwise."""

    data: Mapping[str, object]
    text: str
    exit_code: int = 0


verbose_option = click.option("--verbose", is_flag=True, expose_value=False, help="Show the diagnostic log.")
"""`main` reads it, so that logging starts before anything else."""


def replies(command: Callable[..., Reply]) -> Callable[..., None]:
    """Give a command `--json`, and print the `Reply` that it returns. `main` prints the errors that it raises."""

    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @verbose_option
    @functools.wraps(command)
    def run(*, as_json: bool, **arguments: Any) -> None:
        context = click.get_current_context()
        if context.invoked_subcommand:  # A command that is also a group leaves the answer to its subcommand.
            context.ensure_object(list).append(Reply({}, ""))
            return
        reply = command(**arguments)
        context.ensure_object(list).append(reply)
        if shown := to_json(reply.data) if as_json else printable(reply.text):
            click.echo(shown)
        context.exit(reply.exit_code)

    return run


def to_json(data: Mapping[str, object]) -> str:
    return json.dumps(data, allow_nan=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, Cause):
        return {"cause": value.code, "reason": worded(value)}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)


def printable(text: str) -> str:
    """Spell out control characters, so that a name or a path cannot drive the terminal."""
    kept = "\n\u200c\u200d"  # Persian and Indic names are spelled with the two joiners.
    return "".join(c if c.isprintable() or c in kept else c.encode("unicode_escape").decode() for c in text)


def show_message(text: str) -> None:
    """Speak to the person at the terminal, and leave standard output to the result."""
    click.echo(printable(text), err=True)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def on_terminal() -> bool:
    return is_terminal(sys.stdin)


def ask_secret(what: str, *, new: bool = False) -> str:
    """Prompt for a PIN or passphrase, twice if it is new, or read it as a line from a pipe."""
    if on_terminal():
        return str(click.prompt(what, hide_input=True, confirmation_prompt=new, err=True))
    line = sys.stdin.buffer.readline() if sys.stdin else b""  # As bytes, since a file may follow it.
    if not line:
        raise UsageError(f"{what} is needed as a line on standard input.")
    try:
        return line.decode(sys.stdin.encoding).rstrip("\r\n").removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise UsageError(f"{what} must be piped as {sys.stdin.encoding}.") from None


yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
csv_option = click.option(
    "--csv", "csv_file", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV file instead."
)
save_option = click.option(
    "--save", type=click.Path(dir_okay=False, path_type=Path), help="Write a page to print (.html), or text (.txt)."
)


def document_reply(document: "Document", save: Path | None, data: Mapping[str, object] | None = None) -> Reply:
    """The document as text, or else written to the file that `--save` names."""
    if save is None:
        return Reply(data or {"title": document.title, "text": document.text()}, document.text())
    document.export(save)
    return Reply({**(data or {}), "file": str(save)}, f"Wrote {save}.")


def confirm(question: str, yes: bool) -> None:
    """Ask before destroying something, if there is someone to ask."""
    if not yes and on_terminal() and not click.confirm(printable(question), err=True):
        raise Cancelled("Nothing was changed.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields with the fraction that is done."""
    hidden = not is_terminal(sys.stderr)
    with click.progressbar(length=1000, label=printable(label), file=sys.stderr, hidden=hidden) as bar:
        yield lambda done: bar.update(round(1000 * done) - bar.pos)
