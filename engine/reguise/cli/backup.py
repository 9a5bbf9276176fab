"""`reguise backup` and `reguise restore`."""

from __future__ import annotations

import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, ask_secret, confirm, progress, replies, tell, yes_option
from reguise.cli.opening import keys_option, made, make_station, open_station
from reguise.cli.people import enrolment_data
from reguise.errors import DamagedStore, NoStation, StationError, StoreKeyMissing
from reguise.settings import station_folder

if TYPE_CHECKING:
    from reguise import Station


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@yes_option
@replies
def backup(file: Path, yes: bool) -> Reply:
    """Write the whole station to one encrypted file. It holds the keys too."""
    station = open_station()
    if file.exists():
        confirm(f"Replace {file}?", yes)
    passphrase = ask_secret("A passphrase for the backup", new=True)
    with progress("Backing up") as advance:
        done = station.backup(file, passphrase, advance)
    text = f"Wrote {file}. Enrolments: {done.enrolments:,}. It holds their keys too, so guard its passphrase."
    data = {"file": str(file), **dataclasses.asdict(done)}
    return Reply(data, "\n".join([text, *done.problems]), StationError.exit_code if done.problems else 0)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@keys_option
@click.option("--bring-back", multiple=True, metavar="NAME", help="Restore someone who was removed or revoked here.")
@yes_option
@replies
def restore(file: Path, keys: str | None, bring_back: tuple[str, ...], yes: bool) -> Reply:
    """Bring a backup's people into this station, or into a new one."""
    from reguise import Station

    station, trouble = None, None
    try:
        with suppress(NoStation):
            station = open_station()
    except (StoreKeyMissing, DamagedStore) as error:
        trouble = error
    contents = Station.read_backup(file, ask_secret("The backup's passphrase"))
    if station is None:
        station = _new_station(keys, trouble is not None, yes)
    elif station.log(limit=1) or station.people():
        confirm(f"Add what {file} holds to the station in {station.folder}, which is in use?", yes)
    done = station.restore(contents, bring_back)
    lines = [f"Enrolments restored: {len(done.restored):,}. Already here, and kept: {len(done.kept):,}."]
    lines += [
        f"Not restored, since it was removed or revoked here: the {e.modality} of {e.name}." for e in done.withheld
    ]
    lines += ["To restore one of those all the same, add --bring-back NAME."] * bool(done.withheld)
    return Reply({key: list(map(enrolment_data, found)) for key, found in vars(done).items()}, "\n".join(lines))


def _new_station(keys: str | None, over_broken: bool, yes: bool) -> Station:
    from reguise import Station

    if over_broken:
        confirm(f"The station in {station_folder()} no longer opens. Set its files aside, and start anew?", yes)
    station = make_station(keys or Station.keys_left_in(), set_aside=over_broken)
    tell(made(station) + " The old files are in a subfolder there." * over_broken)
    return station
