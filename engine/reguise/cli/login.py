"""`reguise login`: serve, enable, disable and check."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from reguise.cli.common import Reply, replies, show_message, table, yes_option
from reguise.cli.opening import open_station
from reguise.cli.plans import PATH, carry_out, dry_run_option, root_option
from reguise.cli.wording import worded
from reguise.errors import Cause, ReguiseError, Rejected, StationError, UsageError

SOCKET = "/run/reguise-login/socket"

NOT_ENABLED = Cause("login-not-enabled", "Face login is not in PAM.")
NO_ACCOUNTS = Cause("login-no-accounts", "Nobody is tied to an account.")
ACCOUNT_SHUT = Cause("login-account-shut", "The account is locked or expired, or has no password on this machine.")
NO_SERVICE = Cause("login-no-service", "The login service does not answer at {path}: {why}.")

socket_option = click.option("--socket", type=PATH, default=SOCKET, show_default=True, help="The service's.")


@click.group()
def login() -> None:
    """Log in to Linux by face: the greeter, the lock screen and sudo."""
    if not sys.platform.startswith("linux"):
        raise UsageError("Logging in by face is for Linux only.")


@login.command()
@socket_option
@replies
def serve(socket: Path) -> Reply:
    """Answer PAM, until stopped. `enable` has systemd run this."""
    from reguise.login.service import Service, listen

    service = Service(open_station())
    with listen(socket) as listener:
        show_message(f"Listening at {listener.getsockname()}.")
        service.serve(listener)
    raise StationError("The socket takes no more calls.")


@login.command()
@click.option("--user", default="root", show_default=True, help="The service's account, which has the station.")
@socket_option
@root_option
@dry_run_option
@yes_option
@replies
def enable(user: str, socket: Path, root: Path, dry_run: bool, yes: bool) -> Reply:
    """Install the PAM profile and the systemd service."""
    from reguise.system import login as install

    plan = install.plan_to_enable(user, socket, root)
    done = "Face login is on, and the password still works. `sudo reguise login disable` undoes this."
    return carry_out(plan, install.enable, done, dry_run, yes)


@login.command()
@root_option
@dry_run_option
@yes_option
@replies
def disable(root: Path, dry_run: bool, yes: bool) -> Reply:
    """Remove all that `enable` installed. The station stays."""
    from reguise.system import login as install

    return carry_out(install.plan_to_disable(root), install.disable, "Face login is off.", dry_run, yes)


@login.command()
@click.argument("account", required=False)
@socket_option
@root_option
@replies
def check(account: str | None, socket: Path, root: Path) -> Reply:
    """Say who can log in, and what is amiss. With an ACCOUNT, try its face as PAM would."""
    if account is not None:
        accepted = _ask(socket, account)
        text = "accepted" if accepted else "Not accepted, so PAM would ask for the password."
        return Reply({"account": account, "accepted": accepted}, text, 0 if accepted else Rejected.exit_code)
    from reguise.login import client, ownership
    from reguise.station.attempts import logins
    from reguise.system import login as install

    tied = [person for person in open_station().people() if person.account]
    faults = {
        "PAM": None if install.enabled(root) else NOT_ENABLED,
        "Service": _fault_of(lambda: _ask(socket, "")),
        "Files": _fault_of(lambda: ownership.require_safe(os.geteuid(), *install.program_files())),
        **({} if tied else {"Accounts": NO_ACCOUNTS}),
        **{f"{person.account}: {person.label}": logins.standing(person) for person in tied},
    }
    if not os.geteuid():  # Only root may ask about other accounts.
        shut = (person.account for person in tied if not client.account_is_open(str(person.account)))
        faults |= {f"Account {account}": ACCOUNT_SHUT for account in shut}
    ok = not any(faults.values())
    rows = [(subject, worded(cause) if cause else "ok") for subject, cause in faults.items()]
    return Reply({"ok": ok, "faults": faults}, table(("Check", "State"), rows), 0 if ok else StationError.exit_code)


def _fault_of(step: Callable[[], object]) -> Cause | None:
    try:
        step()
    except ReguiseError as error:
        return error.cause
    return None


def _ask(socket: Path, account: str) -> bool:
    """This admits nobody, so it trusts whichever account made the socket."""
    from reguise.login import client

    try:
        return client.ask(
            str(socket), os.lstat(socket).st_uid, account, lambda text: show_message(text) if text else None
        )
    except OSError as error:
        raise StationError(NO_SERVICE(path=socket, why=error.strerror or error)) from error
