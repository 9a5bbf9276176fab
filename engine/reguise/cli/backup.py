"""`reguise backup` and `reguise restore`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, ask_secret, confirm, on_terminal, progress, replies, tell, yes_option
from reguise.cli.opening import keys_option, made, make_station, open_station
from reguise.cli.people import enrolment_data
from reguise.cli.wording import worded
from reguise.errors import DamagedStore, NoStation, RecoveryNeeded, StationError, StoreKeyMissing, UsageError
from reguise.settings import station_folder

if TYPE_CHECKING:
    from reguise.frontend import Restored, Station


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--recovery", is_flag=True, help="Open the station with its recovery passphrase, in place of the TPM.")
@yes_option
@replies
def backup(file: Path, recovery: bool, yes: bool) -> Reply:
    """Write the whole station to one encrypted file. It holds the keys too."""
    from reguise import Station

    station = Station(passphrase=ask_secret("The recovery passphrase")) if recovery else open_station()
    if file.exists():
        confirm(f"Replace {file}?", yes)
    passphrase = ask_secret("A passphrase for the backup", new=True)
    with progress("Backing up") as advance:
        done = station.backup(file, passphrase, advance)
    text = f"Wrote {done.path}. Enrolments: {done.enrolments:,}. It holds their keys too, so guard its passphrase."
    text += f" It is incomplete, so {file} was left as it is." if done.path != file else ""
    data = {"file": str(done.path), "enrolments": done.enrolments, "problems": done.problems}
    return Reply(data, "\n".join([text, *done.problems]), StationError.exit_code if done.problems else 0)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@keys_option
@click.option("--bring-back", multiple=True, metavar="WHO", help="Restore someone who was removed or revoked here.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@yes_option
@replies
def restore(file: Path, keys: str | None, bring_back: tuple[str, ...], dry_run: bool, yes: bool) -> Reply:
    """Merge a backup into this station, or make a new one from it."""
    from reguise import Station

    station, trouble = None, None
    try:
        with suppress(NoStation):
            station = open_station()
    except (StoreKeyMissing, RecoveryNeeded, DamagedStore) as error:
        trouble = error
    contents = Station.read_backup(file, ask_secret("The backup's passphrase"))
    if station is None and dry_run:
        raise trouble or UsageError("There is no station here, so everyone in the backup would be added.")
    if station is None:
        station = _new_station(keys, trouble is not None, yes)
    elif not (yes or dry_run) and on_terminal() and station.log(limit=1):
        tell(_told(station.restore(contents, bring_back, dry_run=True), "To add", "To change", "To remove"))
        confirm(f"Merge {file} into the station in {station.folder}, which is in use?", yes)
    done = station.restore(contents, bring_back, dry_run=dry_run)
    verbs = ("To add", "To change", "To remove") if dry_run else ("Added", "Changed", "Removed")
    data = {
        **vars(done),
        **{key: list(map(enrolment_data, getattr(done, key))) for key in ("restored", "kept", "withheld")},
    }
    return Reply(data, _told(done, *verbs))


def _told(done: Restored, *verbs: str) -> str:
    groups = zip(verbs, (done.added, done.changed, done.removed), strict=True)
    lines = [f"{verb} ({len(names):,}): {', '.join(names)}." for verb, names in groups if names] or ["Nobody changes."]
    lines.append(f"Enrolments from the backup: {len(done.restored):,}. Already here, and kept: {len(done.kept):,}.")
    if done.withheld:
        withheld = ", ".join(f"the {enrolment.modality} of {enrolment.name}" for enrolment in done.withheld)
        lines.append(f"Left out, as removed, revoked or replaced here: {withheld}.")
        lines.append("To restore one of those all the same, add --bring-back WHO.")
    return "\n".join([*lines, *map(worded, done.warnings)])


def _new_station(keys: str | None, over_broken: bool, yes: bool) -> Station:
    from reguise import Station

    if over_broken:
        confirm(f"The station in {station_folder()} no longer opens. Set its files aside, and start anew?", yes)
    station = make_station(keys or Station.keys_left_in(), set_aside=over_broken)
    tell(made(station) + (" The old files are in a subfolder there." if over_broken else ""))
    return station
