"""The `reguise` command: its list of commands, and the one place where errors become messages and exit codes."""

import importlib
from collections.abc import Sequence

import click

from reguise.cli.common import tell, to_json
from reguise.errors import Cancelled, ReguiseError, UsageError

COMMANDS = {
    "demo": "station",
    "init": "station",
    "enroll": "capturing",
    "verify": "capturing",
    "reissue": "people",
    "revoke": "people",
    "remove": "people",
    "unlock": "people",
    "list": "people",
    "log": "station",
    "models": "models",
    "passphrase": "station",
    "config": "station",
    "doctor": "station",
    "backup": "backup",
    "restore": "backup",
    "lab": "lab",
}
"""Each command's module, in the order that the help lists them."""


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
def reguise() -> None:
    """Offline face and voice verification, with templates that can be revoked like passwords.

    With no command, the desktop app opens. Exit codes: 0 done or accepted, 1 rejected, 2 wrong usage or unknown
    name, 3 not acquired or unreadable input, 4 locked, 5 a problem with the station, its keys or its models.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(reguise.main(list(arguments), "reguise", standalone_mode=False) or 0)
    except ReguiseError as error:
        failure = error
    except click.ClickException as error:
        failure = UsageError(error.format_message())
    except click.Abort:
        failure = Cancelled()
    except Exception as error:  # Python's own exit code for these is 1, which a script would read as "rejected".
        failure = ReguiseError(f"Something unexpected went wrong: {type(error).__name__}: {error}")
    return report(failure, arguments)


def report(failure: ReguiseError, arguments: Sequence[str]) -> int:
    """Print an error in the form that the command line asked for, and return its exit code."""
    if "--json" in arguments:
        click.echo(to_json({"error": failure.code, "message": str(failure)}))
    else:
        tell(str(failure))
    return failure.exit_code
