"""`reguise backup` and `reguise restore`, and choosing the backup folder."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, ask_secret, confirm, on_terminal, progress, replies, show_message, yes_option
from reguise.cli.opening import keys_option, made, make_station, open_station
from reguise.cli.people import enrolment_data
from reguise.cli.wording import worded
from reguise.errors import DamagedStore, NoStation, RecoveryNeeded, StationError, StoreKeyMissing, UsageError
from reguise.settings import station_folder

if TYPE_CHECKING:
    from reguise.frontend import BackedUp, Restored, Station

_FOLDER_PASSPHRASE = "A passphrase for the backups"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--new-passphrase", is_flag=True, help="Change the passphrase of the backup folder's backups.")
@click.option("--recovery", is_flag=True, help="Open the station with its recovery passphrase, in place of the TPM.")
@yes_option
@replies
def backup(file: Path | None, new_passphrase: bool, recovery: bool, yes: bool) -> Reply:
    """Write the whole station to one encrypted file, keys and all. With no FILE, it goes to the backup folder."""
    from reguise import Station

    if file and new_passphrase:
        raise UsageError("--new-passphrase is for the backup folder. Give no file with it.")
    station = Station(passphrase=ask_secret("The recovery passphrase")) if recovery else open_station()
    if new_passphrase and (folder := station.settings().backup_folder):
        return _written(station.set_backup_folder(folder, ask_secret(_FOLDER_PASSPHRASE, new=True)))
    if file and file.exists():
        confirm(f"Replace {file}?", yes)
    passphrase = ask_secret("A passphrase for the backup", new=True) if file else ""
    with progress("Backing up") as advance:
        return _written(station.backup(file, passphrase, advance) if file else station.back_up_to_folder(advance), file)


def _written(done: BackedUp | None, asked_for: Path | None = None) -> Reply:
    assert done is not None
    text = f"Wrote {done.path}. Enrolments: {done.enrolments:,}. It holds their keys too, so guard its passphrase."
    text += f" It is incomplete, so {asked_for} was left as it is." if asked_for not in (None, done.path) else ""
    data = {"file": str(done.path), "enrolments": done.enrolments, "problems": done.problems}
    return Reply(data, "\n".join([text, *done.problems]), StationError.exit_code if done.problems else 0)


def choose_backup_folder(station: Station, folder: str) -> Reply:
    """The first time, it needs a passphrase. A script that gives none is given one."""
    from reguise.frontend import random_passphrase

    passphrase = drawn = None
    if folder.strip() and not station.has_backup_passphrase():
        try:
            passphrase = ask_secret(_FOLDER_PASSPHRASE, new=True)
        except UsageError:
            passphrase = drawn = random_passphrase()
    try:
        done = station.set_backup_folder(folder, passphrase)
    finally:
        if drawn and station.has_backup_passphrase():
            show_message(
                f"The backups' passphrase is shown only now:\n\n    {drawn}\n\nKeep it away from this machine."
            )
    chosen, first = station.settings().backup_folder, _written(done) if done else Reply({}, "")
    data = {"backup-folder": chosen, **first.data, **({"backup_passphrase": drawn} if drawn else {})}
    return Reply(data, f"backup-folder = {chosen}\n{first.text}".strip(), first.exit_code)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@keys_option
@click.option("--bring-back", multiple=True, metavar="WHO", help="Restore someone who was removed or revoked here.")
@click.option("--settings", is_flag=True, help="Take the backup's settings, logo and operator passphrase too.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@yes_option
@replies
def restore(
    file: Path, keys: str | None, bring_back: tuple[str, ...], settings: bool, dry_run: bool, yes: bool
) -> Reply:
    """Merge a backup into this station, or make a new one from it."""
    from reguise import Station

    station, trouble = None, None
    try:
        with suppress(NoStation):
            station = open_station()
    except (StoreKeyMissing, RecoveryNeeded, DamagedStore) as error:
        trouble = error
    if isinstance(trouble, RecoveryNeeded) and not (yes or on_terminal()):
        raise RecoveryNeeded(f"{worded(trouble.cause)} To set this station aside instead, add --yes.") from trouble
    contents = Station.read_backup(file, ask_secret("The backup's passphrase"))
    if station is None and dry_run:
        raise trouble or UsageError("There is no station here, so everyone in the backup would be added.")
    if station is None:
        station = _new_station(keys, trouble, yes)
    elif not (yes or dry_run) and on_terminal() and station.log(limit=1):
        show_message(
            _described(station.restore(contents, bring_back, dry_run=True, take_settings=settings), planned=True)
        )
        confirm(f"Merge {file} into the station in {station.folder}, which is in use?", yes)
    done = station.restore(contents, bring_back, dry_run=dry_run, take_settings=settings)
    data = {
        **vars(done),
        **{key: list(map(enrolment_data, getattr(done, key))) for key in ("restored", "kept", "withheld")},
        "conflicts": done.conflicts,
        "clashes": done.clashes,
    }
    return Reply(data, _described(done, planned=dry_run))


def _described(done: Restored, *, planned: bool) -> str:
    verbs = ("To add", "To remove", "To change") if planned else ("Added", "Removed", "Changed")
    groups = zip(verbs, (done.added, done.removed, done.changed), strict=True)
    lines = [f"{verb} ({len(names):,}): {', '.join(names)}." for verb, names in groups if names] or ["Nobody changes."]
    lines += [f"  {name}: {details}" for name, details in done.details.items()]
    lines.append(f"Enrolments from the backup: {len(done.restored):,}. Already here, and kept: {len(done.kept):,}.")
    lines += [f"Events from the backup: {done.events:,}."] if done.events else []
    if done.withheld:
        withheld = ", ".join(f"the {enrolment.modality} of {enrolment.name}" for enrolment in done.withheld)
        lines.append(f"Left out, as removed, revoked or replaced here: {withheld}.")
        lines.append("To restore one of those all the same, add --bring-back WHO.")
    return "\n".join([*lines, *map(worded, done.warnings)])


def _new_station(keys: str | None, trouble: StationError | None, yes: bool) -> Station:
    from reguise import Station

    if trouble:
        lost = "A new station will not know who was removed since the backup."
        show_message(f"The station in {station_folder()} does not open. {worded(trouble.cause)} {lost}")
        confirm("Set its files aside, and start anew?", yes)
    station = make_station(keys or Station.keys_left_in(), set_aside=trouble is not None)
    show_message(made(station) + (" The old files are in a subfolder there." if trouble else ""))
    return station
