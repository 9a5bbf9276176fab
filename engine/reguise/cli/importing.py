"""`reguise import`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, csv_option, progress, replies, table
from reguise.cli.opening import open_or_make_station
from reguise.cli.wording import worded
from reguise.errors import NotAcquired, UsageError
from reguise.files import WOULD_REPLACE

if TYPE_CHECKING:
    from reguise.frontend import Imported


@click.command("import")
@click.argument("source", metavar="(FOLDER | ROSTER.csv)", type=click.Path(path_type=Path))
@click.option("--consent", metavar="TEXT", required=True, help="How these people agreed. It goes in each record.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")
@csv_option
@replies
def import_people(source: Path, consent: str, dry_run: bool, csv_file: Path | None) -> Reply:
    """Add the people of a folder or a roster. It can be stopped, and run again."""
    from reguise import Station

    if csv_file and csv_file.resolve() == source.resolve():
        raise UsageError(WOULD_REPLACE(path=csv_file))
    if dry_run and not Station.keys_in():
        done = _preview_without_station(source, consent)
    else:
        station = open_or_make_station()
        with progress("Importing") as advance:
            done = station.import_people(source, consent, dry_run=dry_run, progress=advance)
    if csv_file:
        done.export(csv_file)
    return _imported(done, dry_run)


def _preview_without_station(source: Path, consent: str) -> Imported:
    from reguise.station.upkeep.demo import scratch_station

    with scratch_station() as (station, _):
        return station.import_people(source, consent, dry_run=True)


def _imported(done: Imported, dry_run: bool) -> Reply:
    from reguise.frontend import ImportStep

    counts = {step: done.count(step) for step in ImportStep}
    summary = " ".join(f"{step.capitalize()}: {count:,}." for step, count in counts.items())
    rows = [
        (row.place, row.name, row.number, row.files, row.step, worded(*filter(None, (row.cause, *row.warnings))))
        for row in done.rows
        if dry_run or row.note
    ]
    lines = [table(("Where", "Name", "Number", "Files", "Result", "Note"), rows) if rows else "", summary]
    lines += ["This was a dry run. No photo or recording was read, and nothing was changed." if dry_run else ""]
    data = {
        **{step.replace(" ", "_"): count for step, count in counts.items()},
        "dry_run": dry_run,
        "people": [
            {**vars(row), "cause": row.cause and row.cause.code, "reason": row.cause and worded(row.cause)}
            for row in done.rows
        ],
    }
    nobody = done.left_out and len(done.left_out) == len(done.rows)
    return Reply(data, "\n".join(filter(None, lines)), NotAcquired.exit_code if nobody else 0)
