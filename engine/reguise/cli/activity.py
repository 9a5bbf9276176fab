"""`reguise log` and `reguise report`."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reguise.cli.common import Reply, csv_option, document_reply, printable, replies, save_option, table, to_json
from reguise.cli.opening import open_station
from reguise.cli.serving import SERVER
from reguise.errors import UsageError

if TYPE_CHECKING:
    from reguise import Event

LOG_PAGE = 50
FOLLOW_SECONDS = 0.2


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
@click.option("--follow", is_flag=True, help="Print each new event as it happens, one to a line, until stopped.")
@csv_option
@replies
def log(
    search: str, action: str | None, limit: int | None, csv_file: Path | None, follow: bool, **filters: Any
) -> Reply:
    """Show the activity, newest first. With SEARCH, only the events that mention it."""
    from reguise.station.history import activity

    if action not in (None, *activity.Action):
        raise UsageError(f"The action must be one of {', '.join(activity.Action)}; got {action!r}.")
    if follow:
        if csv_file or filters["before"] or SERVER.get():
            raise UsageError("--follow cannot be used with --csv or --before, or through `serve`.")
        _follow(functools.partial(open_station().log, search, action=action, **filters), limit or 0)
    limit = limit or (None if csv_file else LOG_PAGE)
    events = open_station().log(search, action=action, limit=limit, **filters)
    if csv_file:
        activity.export_events(csv_file, events)
        return Reply({"file": str(csv_file), "events": len(events)}, f"Wrote {csv_file}. Events: {len(events):,}.")
    older = events[-1].number if len(events) == limit else None
    rows = list(map(_cells, events))
    text = table(("Time", "Action", "Name", "Number", "Modality", "Outcome", "Detail"), rows)
    return Reply(
        {"events": events, "before": older},
        (text if events else "No events.") + (f"\nFor older events, add --before {older}" if older else ""),
    )


def _cells(event: Event) -> tuple[str, ...]:
    return event.cells()[0], event.action, event.name, event.member, event.modality, event.outcome, event.detail


def _follow(read: Callable[..., list[Event]], earlier: int) -> None:
    """Print so many earlier events, and then each new one, oldest first. What a restore brings is not new."""
    as_json, began = click.get_current_context().params["as_json"], datetime.now(UTC)
    events = read(limit=max(earlier, 1))
    last, events = max((event.number for event in events), default=0), events[:earlier]
    while True:
        for event in reversed(events):
            click.echo(to_json(asdict(event)) if as_json else printable("  ".join(filter(None, _cells(event)))))
        time.sleep(FOLLOW_SECONDS)
        events = read(limit=None, after=last)
        last = max((event.number for event in events), default=last)
        events = [event for event in events if event.time >= began]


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
