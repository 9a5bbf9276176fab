"""The `reguise` entry point, and the two commands that open a window. Qt is imported only for those."""

import dataclasses
import gc
import os
import sys
import threading
import warnings

import click

from reguise.cli.common import Reply, replies, show_message
from reguise.cli.main import reguise, run
from reguise.cli.streams import prepare_streams
from reguise.errors import Cancelled


@reguise.command(hidden=True)
def window() -> None:
    """Open the desktop app, or raise it if it is open."""
    from reguise_desktop.display import start_qt
    from reguise_desktop.memory import use_one_heap

    use_one_heap()
    start_qt()
    from reguise_desktop.application import run_window

    run_window()


@reguise.command("visit-bar", hidden=True)
def visit_bar() -> None:
    """Show a visit's bar for a kiosk that runs on Wayland."""
    from reguise_desktop.display import start_qt

    start_qt()
    from reguise_desktop.application import prepare
    from reguise_desktop.kiosk.bar_process import run_bar

    prepare()
    run_bar()


class _KioskCommands(click.Group):
    """Those that install the kiosk are imported only when they are wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["install", "manage", "uninstall"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from reguise.cli.kiosk import COMMANDS

        return next((command for command in COMMANDS if command.name == cmd_name), None)


@reguise.group(cls=_KioskCommands, invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--once", is_flag=True, help="Take one attempt, print who was admitted, and exit with its code.")
@replies
def kiosk(once: bool) -> Reply:
    """Lock the screen behind a face or voice login."""
    from reguise.cli.opening import open_station
    from reguise_desktop.display import start_qt
    from reguise_desktop.memory import use_one_heap

    use_one_heap()
    station = open_station()
    admissions = station.kiosk(once=once)
    settings = station.settings()
    for warning in filter(None, (None if once else settings.command_obstacle(), settings.logo_obstacle())):
        show_message(str(warning))
    start_qt()
    from reguise_desktop.application import run_kiosk

    attempt = run_kiosk(station, admissions, once=once)
    if attempt is None and once:
        raise Cancelled("The kiosk was closed, and nobody was admitted.")
    if attempt is None:
        return Reply({"closed": True}, "The kiosk was closed.")
    if not attempt:
        show_message(f"{attempt.outcome}: {attempt.reason}")
    return Reply(dataclasses.asdict(attempt), attempt.name if attempt else "", attempt.outcome.exit_code)


def main() -> None:
    prepare_streams()
    # The matrices here are small, and on a busy machine BLAS's spinning threads make them many times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not sys.warnoptions:  # Decoders warn of odd files, in words that are meant for programmers.
        warnings.simplefilter("ignore")
    arguments = sys.argv[1:] or ["window"]
    awaited = arguments[0] in ("verify", "identify")
    if awaited:  # Their time is mostly imports, which leave little garbage.
        gc.set_threshold(100_000)
    code = run(arguments)
    # Python's shutdown is slow, and a thread that is stuck in a driver or the keyring can abort it with another code.
    if awaited or any(thread.daemon for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
