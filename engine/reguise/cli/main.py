"""The `reguise` command: its list of commands, and the one place where errors become messages and exit codes."""

import importlib
import logging
from collections.abc import Sequence

import click

from reguise.cli.common import Reply, show_message, to_json, verbose_option
from reguise.cli.streams import alert_if_unseen
from reguise.cli.wording import worded
from reguise.errors import Cancelled, ReguiseError, UsageError, unexpected
from reguise.logs import start_logging

COMMANDS = {
    "demo": "station",
    "init": "station",
    "enroll": "enrolling",
    "import": "importing",
    "verify": "attempts",
    "identify": "attempts",
    "pin": "enrolling",
    "list": "people",
    "show": "people",
    "edit": "people",
    "reissue": "people",
    "revoke": "people",
    "remove": "people",
    "unlock": "people",
    "invite": "visitors",
    "here": "visitors",
    "guests": "visitors",
    "translate": "visitors",
    "pass-on-event": "visitors",
    "log": "activity",
    "report": "activity",
    "consent-form": "forms",
    "recovery-sheet": "forms",
    "models": "models",
    "passphrase": "station",
    "config": "station",
    "doctor": "station",
    "backup": "backup",
    "restore": "backup",
    "recover": "station",
    "login": "login",
    "lab": "lab",
    "serve": "serving",
}
"""Each command's module, in the order that the help lists them."""
DECIDING = ("verify", "identify", "kiosk")
"""Scripts admit people when these exit with 0."""

_log = logging.getLogger(__name__)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return super().get_command(ctx, cmd_name)
        module = importlib.import_module(f"reguise.cli.{COMMANDS[cmd_name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="reguise")
@verbose_option
def reguise() -> None:
    """Offline face and voice verification, with templates that can be revoked like passwords.

    With no command, the desktop app opens. Exit codes: 0 done or accepted, 1 rejected, 2 wrong usage or unknown
    name, 3 not acquired or unreadable input, 4 locked, 5 a problem with the station, its keys or its models.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    start_logging(verbose="--verbose" in arguments)
    command, answers = next((word for word in arguments if not word.startswith("-")), ""), list[Reply]()
    try:
        code = int(reguise.main(list(arguments), "reguise", standalone_mode=False, obj=answers) or 0)
        # The help also ends with 0, and a visitor can give "-h" as their name.
        if command in DECIDING and not answers and len(arguments) > 2:
            raise UsageError(f"Nobody was checked. For help, run `reguise {command} --help` with nothing else.")
        return code
    except ReguiseError as error:
        failure = error
    except click.ClickException as error:
        failure = UsageError(error.format_message())
    except click.Abort:
        failure = Cancelled()
    except Exception as error:  # Python's own exit code for these is 1, which a script would read as "rejected".
        failure = unexpected(error)
    level = logging.WARNING if failure.exit_code == ReguiseError.exit_code else logging.DEBUG
    _log.log(
        level, "%s failed.", command if command in (*COMMANDS, *reguise.commands) else "A command", exc_info=failure
    )
    return report(failure, arguments)


def report(failure: ReguiseError, arguments: Sequence[str]) -> int:
    """Print an error in the form that the command line asked for, and return its exit code."""
    if "--json" in arguments:
        click.echo(to_json({"error": failure.code, "cause": failure.cause.code, "message": worded(failure.cause)}))
    else:
        show_message(worded(failure.cause))
        if "window" in arguments[:1] or "kiosk" in arguments[:1]:
            alert_if_unseen(worded(failure.cause))
    return failure.exit_code
