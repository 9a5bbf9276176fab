"""`reguise init`, `config`, `passphrase`, `log`, `doctor` and `demo`."""

import dataclasses
from pathlib import Path

import click

from reguise.cli.common import Reply, ask_secret, replies, table
from reguise.cli.opening import keys_option, made, make_station, open_station
from reguise.errors import StationError, UsageError
from reguise.settings import SETTINGS

LOG_PAGE = 50


@click.command()
@keys_option
@replies
def init(keys: str | None) -> Reply:
    """Make a station, in REGUISE_HOME or your user folder."""
    station = make_station(keys)
    return Reply({"folder": str(station.folder), "keys": station.keys_in(station.folder)}, made(station))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--reset", is_flag=True, help="Put every setting back to its default.")
@replies
def config(key: str | None, value: str | None, reset: bool) -> Reply:
    """Show the settings, show one, or change one."""
    if reset and key:
        raise UsageError("--reset is for all the settings. Give no key with it.")
    station = open_station()
    if reset:
        station.reset_config()
    settings = station.settings() if key is None or value is None else station.config(key, value)
    if key is not None:
        text = settings.text(key)
        return Reply({key: getattr(settings, key.replace("-", "_"))}, text if value is None else f"{key} = {text}")
    rows = [(name, settings.text(name), field.metadata["meaning"]) for name, field in SETTINGS.items()]
    data = {name: getattr(settings, field.name) for name, field in SETTINGS.items()}
    return Reply(data, table(("Setting", "Value", "Meaning"), rows))


@click.command()
@replies
def passphrase() -> Reply:
    """Set or reset the operator passphrase. It guards the window and the kiosk."""
    station = open_station()
    station.set_operator_passphrase(ask_secret("A new operator passphrase", new=True))
    return Reply({"operator_passphrase": "set"}, "The operator passphrase is set.")


@click.command()
@click.argument("search", default="")
@click.option("--action", help="Only one kind of event, such as verify or reissue.")
@click.option("--limit", type=click.IntRange(1), help=f"How many events.  [default: {LOG_PAGE}, or all with --csv]")
@click.option("--before", type=click.IntRange(1, 2**62), metavar="NUMBER", help="Only events before this one.")
@click.option("--csv", "csv_file", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV file instead.")
@replies
def log(search: str, action: str | None, limit: int | None, before: int | None, csv_file: Path | None) -> Reply:
    """Show the activity, newest first. With SEARCH, only the events that mention it."""
    from reguise.station import activity

    if action not in (None, *activity.Action):
        raise UsageError(f"The action must be one of {', '.join(activity.Action)}; got {action!r}.")
    limit = limit or (None if csv_file else LOG_PAGE)
    events = open_station().log(search, action=action, before=before, limit=limit)
    if csv_file:
        activity.export(csv_file, events)
        return Reply({"file": str(csv_file), "events": len(events)}, f"Wrote {csv_file}. Events: {len(events):,}.")
    older = events[-1].number if len(events) == limit else None
    text = table([column.title() for column in activity.COLUMNS], [event.cells() for event in events])
    return Reply(
        {"events": list(map(dataclasses.asdict, events)), "before": older},
        (text if events else "No events.") + (f"\nFor older events, add --before {older}" if older else ""),
    )


@click.command()
@replies
def doctor() -> Reply:
    """Say what works here, what does not, and what would mend it."""
    from reguise.station.doctor import Health, examine

    checks = list(examine(open_station))
    broken = any(check.health is Health.BROKEN for check in checks)
    return Reply(
        {"ok": not broken, "checks": list(map(dataclasses.asdict, checks))},
        table(("Check", "State", "Detail"), list(map(dataclasses.astuple, checks))),
        StationError.exit_code if broken else 0,
    )


@click.command()
@replies
def demo() -> Reply:
    """Run the whole life cycle on sample media. Nothing is kept."""
    from reguise.station.demo import run_demo

    steps = list(run_demo())
    ok = all(step.as_expected for step in steps)
    rows = [(step.modality, step.step, step.result + ("" if step.as_expected else "  UNEXPECTED")) for step in steps]
    ending = "The faces are from the ORL database and the voices are synthetic. Nothing was kept."
    return Reply(
        {"ok": ok, "steps": list(map(dataclasses.asdict, steps))},
        f"{table(('', 'Step', 'Result'), rows)}\n\n{ending}",
        0 if ok else StationError.exit_code,
    )
