"""`reguise serve`: any command, answered from a warm process over the standard streams."""

from __future__ import annotations

import dataclasses
import io
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from reguise.cli.common import to_json, verbose_option
from reguise.errors import Cancelled, ReguiseError, UsageError
from reguise.files import STORE_FILE
from reguise.settings import station_folder

if TYPE_CHECKING:
    from reguise import Guidance, Station

SERVER: ContextVar[Server | None] = ContextVar("SERVER", default=None)
"""Set while `serve` runs a command."""
_UNSERVED = ("serve", "kiosk", "window")
"""These never end, or open a window."""
_FORM = 'A request is one line of JSON, such as {"args": ["verify", "Ada", "--face", "a.jpg"], "secrets": []}.'


@click.command()
@verbose_option
@click.pass_context
def serve(context: click.Context) -> None:
    """Answer commands from one warm process: a line of JSON in, and a line of JSON out.

    A request is {"args": [...], "secrets": [...]}, with the secrets in the order in which they would be piped. The
    answer is what --json prints, and "exit". Lines with the key "guidance" come first during a live capture.
    """
    server = Server(context.find_root(), sys.stdout.buffer)
    token = SERVER.set(server)
    try:
        with suppress(Cancelled):
            for line in filter(bytes.strip, sys.stdin.buffer):
                server.send(server.answer(line))
    finally:
        SERVER.reset(token)


class Server:
    def __init__(self, root: click.Context, output: BinaryIO) -> None:
        self._root, self._output = root, output
        self._kept: tuple[object, Station] | None = None
        self._guidance: Guidance | None = None

    def answer(self, line: bytes) -> dict[str, Any]:
        """The command runs just as it would by itself, with the secrets as its standard input."""
        from reguise.cli import main

        requests, printed, self._guidance = sys.stdin, io.StringIO(), None
        with redirect_stdout(printed):
            try:
                arguments, secrets = _parsed(line)
                sys.stdin = io.TextIOWrapper(io.BytesIO("".join(f"{s}\n" for s in secrets).encode()), "utf-8")
                code = main.run(self._with_json(arguments))
            except UsageError as error:
                code = main.report(error, ["--json"])
            finally:
                sys.stdin = requests
        if code == ReguiseError.exit_code:  # It may be mended, or replaced, before the next request.
            self._kept = None
        text = printed.getvalue()
        last = text.rstrip("\n").rpartition("\n")[2]  # Only the help is not JSON, and an error may follow it.
        return {**(json.loads(last) if last.startswith("{") else {"text": text}), "exit": code}

    def station(self, passphrase: str | None) -> Station:
        """The one that is open, if it is still the same store and the same passphrase was given."""
        from reguise import Station

        which: object = None
        with suppress(OSError):
            which = passphrase, (station_folder() / STORE_FILE).stat().st_ino
        if self._kept is None or self._kept[0] != which:
            self._kept = which, Station(passphrase=passphrase)
        return self._kept[1]

    def guide(self, guidance: Guidance) -> None:
        if guidance != self._guidance:
            self._guidance = guidance
            self.send({"guidance": {**dataclasses.asdict(guidance), "hint": str(guidance.hint)}})

    def send(self, data: dict[str, Any]) -> None:
        """Raises `Cancelled` if the program that asked has gone."""
        try:
            self._output.write(f"{to_json(data)}\n".encode())
            self._output.flush()
        except OSError as error:
            raise Cancelled from error

    def _with_json(self, arguments: Sequence[str]) -> list[str]:
        """It goes straight after the command's name, where it cannot be taken for a value."""
        command, place = self._root.command, 0
        while isinstance(command, click.Group) and place < len(arguments):
            word, place = arguments[place], place + 1
            if word in _UNSERVED:
                raise UsageError(f"`{word}` cannot be run through `serve`.")
            command = command.get_command(self._root, word) or command
        return [*arguments[:place], "--json", *arguments[place:]]


def _parsed(line: bytes) -> tuple[list[str], list[str]]:
    try:
        request = json.loads(line)
        arguments, secrets = request["args"], request.get("secrets") or []
        "".join(secrets).encode()
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UsageError(_FORM) from error
    if not all(isinstance(words, list) and all(isinstance(w, str) for w in words) for words in (arguments, secrets)):
        raise UsageError(_FORM)
    if not arguments or any("\n" in secret or "\r" in secret for secret in secrets):
        raise UsageError("A request needs a command, and each of its secrets must be one line.")
    return arguments, secrets
