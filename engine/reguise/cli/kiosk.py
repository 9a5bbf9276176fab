"""`reguise kiosk install`, `uninstall` and `manage`. The kiosk itself is a window, and so the desktop's command."""

import sys
from pathlib import Path

import click

from reguise.cli.common import Reply, ask_secret, replies, show_message, yes_option
from reguise.cli.opening import made, make_station, open_station
from reguise.cli.plans import carry_out, dry_run_option, root_option
from reguise.errors import UsageError
from reguise.settings import KioskMode, Settings, station_folder

mode_option = click.option(
    "--mode", type=click.Choice([mode.value for mode in KioskMode]), help="What it is for. By default, a computer."
)
program_option = click.option("--program", metavar="COMMAND", help="What runs for a visitor. By default, a browser.")


@click.command()
@mode_option
@program_option
@root_option
@dry_run_option
@yes_option
@replies
def install(mode: str | None, program: str | None, root: Path, dry_run: bool, yes: bool) -> Reply:
    """Make this Debian or Ubuntu machine start as a locked-down kiosk."""
    _require_linux()
    from reguise.system import kiosk

    command = Settings().changed("kiosk-command", program)
    if obstacle := command.command_obstacle():
        raise UsageError(obstacle)
    done = (
        "The kiosk starts when the machine is restarted. Before that, add people with `sudo reguise kiosk manage`.\n"
        "`sudo reguise kiosk uninstall` undoes this."
    )
    return carry_out(kiosk.plan_to_install(root, mode, command.kiosk_command), kiosk.install, done, dry_run, yes)


@click.command()
@root_option
@dry_run_option
@yes_option
@replies
def uninstall(root: Path, dry_run: bool, yes: bool) -> Reply:
    """Have the machine start as it did before. The kiosk's station stays."""
    _require_linux()
    from reguise.system import kiosk

    done = "This machine is no longer a kiosk. Its station is kept."
    return carry_out(kiosk.plan_to_uninstall(root), lambda plan: plan.perform_every_step(), done, dry_run, yes)


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def manage(command: tuple[str, ...]) -> None:
    """Open the installed kiosk's station in the window, or run a COMMAND on it, such as `list`."""
    _require_linux()
    from reguise.system import kiosk

    click.get_current_context().exit(kiosk.manage(command))


@click.command(hidden=True)
@mode_option
@program_option
@replies
def prepare(mode: str | None, program: str | None) -> Reply:
    """Give the station what a kiosk needs. `install` runs this as the kiosk's account."""
    from reguise.storage.store import vault_of
    from reguise.storage.vault import PASSPHRASE_VAULT, TPM_VAULT
    from reguise.system import kiosk

    if is_new := not vault_of(station_folder()):
        if no_tpm := TPM_VAULT.obstacle():
            kiosk.make_passphrase_file()
            show_message(
                f"{no_tpm}\nThe keys go under a passphrase in {kiosk.PASSPHRASE_FILE} instead, so encrypt the disk."
            )
        station = make_station((PASSPHRASE_VAULT if no_tpm else TPM_VAULT).name)
        show_message(made(station))
    else:
        station = open_station()
    wants_program = mode == KioskMode.COMPUTER or (is_new and mode is None)
    browser = kiosk.installed_browser() if wants_program and not station.settings().kiosk_command else None
    for key, value in (("purpose", "kiosk"), ("kiosk-mode", mode), ("kiosk-command", program or browser)):
        if value:
            station.config(key, value)
    if not station.has_operator_passphrase():
        station.set_operator_passphrase(ask_secret("An operator passphrase, for leaving the kiosk", new=True))
    return Reply({"folder": station.folder}, "")


COMMANDS = (install, uninstall, manage, prepare)


def _require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise UsageError("The locked-down kiosk is for Debian and Ubuntu.")
