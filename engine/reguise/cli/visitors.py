"""`reguise invite`, `here`, `guests` and `translate`, and the process that runs the `on-event` command."""

import logging
import time
from pathlib import Path

import click

from reguise.cli.common import Reply, csv_option, document_reply, replies, save_option, table
from reguise.cli.opening import open_station
from reguise.errors import StationError, UsageError
from reguise.plurals import counted

_log = logging.getLogger(__name__)


@click.command()
@click.argument("who", nargs=-1)
@click.option("--all", "everyone", is_flag=True, help="Everybody who is still to enrol, and holds no good code.")
@csv_option
@save_option
@replies
def invite(who: tuple[str, ...], everyone: bool, csv_file: Path | None, save: Path | None) -> Reply:
    """Make one-time codes, with which members enrol themselves at the kiosk. A new code cancels their last."""
    from reguise.station.kiosk import invitations

    if bool(who) == everyone:
        raise UsageError("Give the names or numbers of those to invite, or else --all.")
    station = open_station()
    settings = station.settings()

    def write(made: list[invitations.Invitation]) -> Reply:
        data = {"invitations": made}
        if csv_file:
            invitations.export_invitations(csv_file, made)
        if csv_file and not save:
            return Reply({**data, "file": str(csv_file)}, f"Wrote {csv_file}, with {counted(len(made), 'code')}.")
        return document_reply(invitations.slips(made, settings), save, data)

    invited = station.invited() if everyone else {}
    chosen = who or [p for p in invitations.still_to_enrol(station.people(), settings) if p.id not in invited]
    if not chosen:
        return Reply({"invitations": []}, "Everybody is enrolled, or has a code that is still good.")
    return invitations.invite(station.store, chosen, write)


@click.command()
@click.option("--out", metavar="WHO", help="First check out a member or a guest who left without doing so.")
@save_option
@replies
def here(out: str | None, save: Path | None) -> Reply:
    """List who has come in and not left, as a fire roll."""
    from reguise.station.kiosk.presence import fire_roll

    station = open_station()
    if out is not None:
        station.check_out(out)
    present = station.here()
    return document_reply(fire_roll(present, station.settings()), save, {"people": present})


@click.command()
@click.argument("search", default="")
@click.option("--remove", is_flag=True, help="Take the guest whose whole name is SEARCH out of the log.")
@replies
def guests(search: str, remove: bool) -> Reply:
    """List the guests whose names are in the log."""
    from reguise.station.documents import moment_text

    station = open_station()
    if remove:
        station.forget_guest(search)
        return Reply({"removed": search}, f"The name {search} is out of the log.")
    found = station.guests(search)
    rows = [(guest.name, guest.visits, moment_text(guest.last_visit)) for guest in found]
    return Reply({"guests": found}, table(("Guest", "Visits", "Last visit"), rows) if found else "No guests.")


@click.command()
@click.argument("code")
@replies
def translate(code: str) -> Reply:
    """Make or check the station's own file for a language of the kiosk, such as es, to correct it or add it."""
    from reguise.station.kiosk.languages import start_translation

    path = start_translation(open_station().folder, code)
    return Reply({"file": str(path)}, f"Edit {path} in a text editor or in Poedit. The kiosk reads it as it is.")


@click.command("pass-on-event", hidden=True)
@click.argument("seconds", type=float)
@click.argument("words", nargs=-1, required=True)
def pass_on_event(seconds: float, words: tuple[str, ...]) -> None:
    """Run a command on this process's standard input, for at most so long."""
    from reguise.station.kiosk.command import POLL_SECONDS, KioskCommand

    try:
        command, deadline = KioskCommand(words, {}, reads_input=True), time.monotonic() + seconds
    except StationError as error:
        _log.warning("The on-event command failed to start: %s", error.cause.arguments.get("why"))
        return
    while command.exit_code is None and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    if command.exit_code is None:
        _log.warning("The on-event command was stopped after %g seconds.", seconds)
        command.close()
        return
    command.release()
    if command.exit_code:
        _log.warning("The on-event command ended with code %d.", command.exit_code)
