"""`reguise login`: serve, enable, disable and check."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, confirm, replies, table, tell, yes_option
from reguise.cli.opening import open_station
from reguise.cli.wording import worded
from reguise.errors import Cause, ReguiseError, Rejected, StationError, UsageError
from reguise.login import client

if TYPE_CHECKING:
    from reguise.login.install import Plan

NOT_ENABLED = Cause("login-not-enabled", "Face login is not in PAM.")
NO_ACCOUNTS = Cause("login-no-accounts", "Nobody is tied to an account.")
NO_SERVICE = Cause("login-no-service", "The login service does not answer at {path}: {why}.")

_PATH = click.Path(path_type=Path, resolve_path=True)
socket_option = click.option("--socket", type=_PATH, default=client.SOCKET, show_default=True, help="The service's.")
root_option = click.option("--root", type=_PATH, default="/", help="Install under this folder, to try it out.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")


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
        tell(f"Listening at {listener.getsockname()}.")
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
    """Install the PAM profile and the systemd units."""
    from reguise.login import install

    plan = install.plan_to_enable(user, socket, root)
    files = [
        f"Write {path}, the client that PAM runs.\n" if path == root / install.CLIENT else f"Write {path}:\n\n{text}"
        for path, text in plan.files.items()
    ]
    if _agreed(plan, [text.expandtabs() for text in files], dry_run, yes):
        install.enable(plan)
    return _reply(plan, dry_run, "Face login is on, and the password still works. `reguise login disable` undoes this.")


@login.command()
@root_option
@dry_run_option
@yes_option
@replies
def disable(root: Path, dry_run: bool, yes: bool) -> Reply:
    """Remove all that `enable` installed. The station stays."""
    from reguise.login import install

    plan = install.plan_to_disable(root)
    if plan.files and _agreed(plan, [f"Delete {path}" for path in plan.files], dry_run, yes):
        install.disable(plan)
    return _reply(plan, dry_run, "Face login is off.")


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
    from reguise.login import install, ownership
    from reguise.station.attempts import logins

    tied = [person for person in open_station().people() if person.account]
    faults = {
        "PAM": None if install.enabled(root) else NOT_ENABLED,
        "Service": _fault_of(lambda: _ask(socket, "")),
        "Files": _fault_of(lambda: ownership.require_safe(os.geteuid(), *install.program_files())),
        **({} if tied else {"Accounts": NO_ACCOUNTS}),
        **{f"{person.account}: {person.label}": logins.standing(person) for person in tied},
    }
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
    try:
        return client.ask(str(socket), os.lstat(socket).st_uid, account, lambda text: tell(text) if text else None)
    except OSError as error:
        raise StationError(NO_SERVICE(path=socket, why=error.strerror or error)) from error


def _agreed(plan: Plan, files: list[str], dry_run: bool, yes: bool) -> bool:
    tell("\n".join([*files, *(f"Run {shlex.join(command)}" for command in plan.commands)]))
    if not dry_run:
        confirm("Make these changes?", yes)
    return not dry_run


def _reply(plan: Plan, dry_run: bool, done: str) -> Reply:
    data = {"changed": bool(plan.files) and not dry_run, "files": list(plan.files), "commands": plan.commands}
    return Reply(data, "Nothing was changed." if dry_run else done)
