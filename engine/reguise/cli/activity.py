"""`reguise log` and `reguise report`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from reguise.cli.common import Reply, csv_option, document_reply, replies, save_option, table
from reguise.cli.opening import open_station
from reguise.errors import UsageError

LOG_PAGE = 50


def _days(command: Callable[..., None]) -> Callable[..., None]:
    first = click.option("--from", "start", metavar="DATE", help="The first day.")
    return first(click.option("--to", "end", metavar="DATE", help="The last day.")(command))


@click.command()
@click.argument("search", default="")
@_days
@click.option("--who", help="Only the events of one person.")
@click.option("--action", help="Only one kind of event, such as verify or reissue.")
@click.option("--limit", type=click.IntRange(1), help=f"How many events.  [default: {LOG_PAGE}, or all with --csv]")
@click.option("--before", type=click.IntRange(1, 2**62), metavar="NUMBER", help="Only events before this one.")
@csv_option
@replies
def log(search: str, action: str | None, limit: int | None, csv_file: Path | None, **filters: Any) -> Reply:
    """Show the activity, newest first. With SEARCH, only the events that mention it."""
    from reguise.station.history import activity

    if action not in (None, *activity.Action):
        raise UsageError(f"The action must be one of {', '.join(activity.Action)}; got {action!r}.")
    limit = limit or (None if csv_file else LOG_PAGE)
    events = open_station().log(search, action=action, limit=limit, **filters)
    if csv_file:
        activity.export_events(csv_file, events)
        return Reply({"file": str(csv_file), "events": len(events)}, f"Wrote {csv_file}. Events: {len(events):,}.")
    older = events[-1].number if len(events) == limit else None
    rows = [(e.cells()[0], e.action, e.name, e.member, e.modality, e.outcome, e.detail) for e in events]
    text = table(("Time", "Action", "Name", "Number", "Modality", "Outcome", "Detail"), rows)
    return Reply(
        {"events": events, "before": older},
        (text if events else "No events.") + (f"\nFor older events, add --before {older}" if older else ""),
    )


@click.command()
@_days
@csv_option
@save_option
@replies
def report(start: str | None, end: str | None, csv_file: Path | None, save: Path | None) -> Reply:
    """Show how much the station was used, and who is refused most."""
    if csv_file and save:
        raise UsageError("Give --csv or --save, not both.")
    station = open_station()
    found = station.report(start, end)
    if csv_file:
        found.export(csv_file)
        return Reply({"file": str(csv_file)}, f"Wrote {csv_file}.")
    return document_reply(found.document(station.settings().kiosk_name), save, vars(found))
