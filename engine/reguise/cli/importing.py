"""`reguise import`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import (
    Reply,
    confirm,
    csv_option,
    on_terminal,
    progress,
    replies,
    show_message,
    table,
    yes_option,
)
from reguise.cli.opening import open_or_make_station
from reguise.cli.wording import ADVICE, listed, worded
from reguise.errors import NotAcquired, UsageError
from reguise.files import WOULD_REPLACE
from reguise.station.rosters.headings import FIELDS

if TYPE_CHECKING:
    from reguise import Station
    from reguise.frontend import Imported, RosterHints


@click.command("import")
@click.argument("source", metavar="(FOLDER | ROSTER)", type=click.Path(path_type=Path))
@click.option("--consent", metavar="TEXT", required=True, help="How these people agreed. It goes in each record.")
@click.option("--update", is_flag=True, help="Also change members' names, last days and suspensions to the roster's.")
@click.option(
    "--column",
    "columns",
    metavar="FIELD=HEADING",
    multiple=True,
    help=f"Where a field is, or with no heading that it is nowhere. The fields are {', '.join(FIELDS)}.",
)
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Whether the day or the month comes first.")
@click.option("--encoding", metavar="NAME", help="The encoding of a CSV file, such as cp1250 or mac-roman.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")
@csv_option
@yes_option
@replies
def import_people(
    source: Path,
    consent: str,
    update: bool,
    columns: tuple[str, ...],
    dates: str | None,
    encoding: str | None,
    dry_run: bool,
    csv_file: Path | None,
    yes: bool,
) -> Reply:
    """Add the people of a folder, or of a .csv, .xlsx, .xls or .ods roster. It can be stopped, and run again."""
    from reguise.frontend import ImportStep, RosterHints

    if csv_file and csv_file.resolve() == source.resolve():
        raise UsageError(WOULD_REPLACE(path=csv_file))
    hints, previewed = RosterHints(dict(map(_field_and_heading, columns)), dates, encoding), None
    with _station(dry_run) as station:
        if on_terminal() and not yes and (update or not source.is_dir()):
            hints, previewed = _ask(station, source, hints, update)
            if update and not dry_run and (count := previewed.count(ImportStep.UPDATE)):
                show_message(_report(previewed, every_row=False))
                confirm(f"Change {count:,} of the members as shown?", yes)
        with progress("Importing") as advance:
            done = station.import_people(
                source, consent, update=update, **vars(hints), dry_run=dry_run, previewed=previewed, progress=advance
            )
    if csv_file:
        done.export(csv_file)
    return _reply(done, dry_run)


def _field_and_heading(column: str) -> tuple[str, str]:
    field, equals, heading = column.partition("=")
    if not equals:
        raise UsageError(f"--column takes FIELD=HEADING, such as until=Expires; got {column!r}.")
    return field.strip().lower(), heading.strip()


@contextmanager
def _station(dry_run: bool) -> Iterator[Station]:
    """A dry run makes no station where there is none."""
    from reguise import Station

    if dry_run and not Station.keys_in():
        from reguise.station.upkeep.demo import scratch_station

        with scratch_station() as (station, _):
            yield station
    else:
        yield open_or_make_station()


def _ask(station: Station, source: Path, hints: RosterHints, update: bool) -> tuple[RosterHints, Imported]:
    """Put the roster's questions to the operator, and give the preview that their answers lead to."""
    while True:
        previewed = station.import_people(source, "A preview", update=update, **vars(hints), dry_run=True)
        if not (question := previewed.layout.question):
            return hints, previewed
        answers = list(question.answers)
        show_message("\n".join([question.text, *(f"  {number}. {answer}" for number, answer in enumerate(answers, 1))]))
        chosen = click.prompt("Number", type=click.IntRange(1, len(answers)), err=True)
        hints = question.answers[answers[chosen - 1]]


def _report(done: Imported, *, every_row: bool) -> str:
    from reguise.frontend import ImportStep

    shown = [row for row in done.rows if every_row or row.note or row.step is ImportStep.UPDATE]
    rows = [
        (row.place, row.name, row.number, row.files, row.step, f"{row.changed} {row.note}".strip()) for row in shown
    ]
    causes = {cause.code: cause for row in shown for cause in (row.cause, *row.warnings) if cause}
    columns = ", ".join(f"{field}={heading}" for field, heading in done.layout.columns.items())
    lines = [
        table(("Where", "Name", "Number", "Files", "Result", "Note"), rows) if rows else "",
        *dict.fromkeys(ADVICE[code] for code in causes if code in ADVICE),
        "Say whether the day or the month comes first, with --dates dmy or mdy." if "ambiguous-date" in causes else "",
        f"Columns: {columns}." if columns else "",
        *map(worded, done.layout.notes),
        f"Not on the roster, and left as they are: {listed(done.missing)}." if done.missing else "",
    ]
    return "\n".join(filter(None, lines))


def _reply(done: Imported, dry_run: bool) -> Reply:
    from reguise.frontend import ImportStep

    counts = {step: done.count(step) for step in ImportStep}
    lines = [
        _report(done, every_row=dry_run),
        " ".join(f"{step.capitalize()}: {count:,}." for step, count in counts.items()),
        "This was a dry run. No photo or recording was read, and nothing was changed." if dry_run else "",
    ]
    data = {
        **{step.replace(" ", "_"): count for step, count in counts.items()},
        "dry_run": dry_run,
        "columns": done.layout.columns,
        "warnings": done.layout.notes,
        "missing": done.missing,
        "people": [
            {**vars(row), "cause": row.cause and row.cause.code, "reason": row.cause and worded(row.cause)}
            for row in done.rows
        ],
    }
    nobody = done.left_out and len(done.left_out) == len(done.rows)
    return Reply(data, "\n".join(filter(None, lines)), NotAcquired.exit_code if nobody else 0)
