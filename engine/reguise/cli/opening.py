"""How commands reach the station."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from reguise.cli.common import ask_secret, show_message
from reguise.cli.serving import SERVER
from reguise.cli.wording import worded
from reguise.errors import PassphraseRequired, UsageError
from reguise.settings import passphrase_from_file, station_folder
from reguise.storage.vault import VAULTS

if TYPE_CHECKING:
    from reguise import Station

keys_option = click.option(
    "--keys",
    type=click.Choice(list(VAULTS)),
    help="Where to keep the keys. By default, in the OS keyring.",
)


def open_station() -> Station:
    """Once the command has answered, the backup folder is brought up to date."""
    station = _opened()

    def back_up() -> None:
        if failure := station.back_up_if_due():
            show_message(worded(failure))

    if context := click.get_current_context(silent=True):
        context.call_on_close(back_up)
    return station


def _opened() -> Station:
    from reguise import Station

    try:
        passphrase = ask_secret("The vault's passphrase") if _asks(Station.keys_in()) else None
    except UsageError as error:
        raise PassphraseRequired(f"{error} Or set REGUISE_PASSPHRASE_FILE.") from error
    server = SERVER.get()
    return server.station(passphrase) if server else Station(passphrase=passphrase)


def make_station(keys: str | None, *, set_aside: bool = False) -> Station:
    from reguise import Station
    from reguise.storage.store import STATION_EXISTS

    if not set_aside and Station.keys_in():  # Said before a passphrase is asked for.
        raise UsageError(STATION_EXISTS(folder=station_folder()))
    passphrase = ask_secret("A passphrase for the vault", new=True) if _asks(keys) else None
    return Station.init(keys=keys, passphrase=passphrase, set_aside=set_aside)


def open_or_make_station() -> Station:
    from reguise import Station

    if Station.keys_in():
        return open_station()
    station = make_station(None)
    show_message(made(station))
    return station


def made(station: Station) -> str:
    text = f"Made a station in {station.folder}, with its keys in {station.vault.place}."
    text += f" {worded(warning)}" if (warning := station.store.vault.warning()) else ""
    return f"{text}\n{shown_once(station.recovery_passphrase)}\n" if station.recovery_passphrase else text


def shown_once(recovery_passphrase: str) -> str:
    return (
        f"Its recovery passphrase is shown only now:\n\n    {recovery_passphrase}\n\n"
        "Write it down, and keep it away from this machine. `reguise recover` needs it on another machine, "
        "or after a firmware update."
    )


def _asks(keys: str | None) -> bool:
    return keys is not None and VAULTS[keys].needs_passphrase and passphrase_from_file() is None
