"""Telling another system of an event, through the operator's `on-event` command.

A process of our own runs the command. It keeps to the time limit even when the attempt's process has already ended.
"""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence

RELAY_COMMAND = "pass-on-event"
MOST_SECONDS = 30.0
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

_log = logging.getLogger(__name__)


def own_command(module: str, *arguments: str) -> list[str]:
    """The words that run a command of this program."""
    return [sys.executable, "-P", "-m", module, *arguments]


def pass_on(words: Sequence[str], json_line: str) -> None:
    """Returns at once, and never raises."""
    try:
        relay = subprocess.Popen(
            own_command("reguise.cli", RELAY_COMMAND, str(MOST_SECONDS), "--", *words),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=NO_WINDOW,
        )
        assert relay.stdin
        with relay.stdin:
            relay.stdin.write(f"{json_line}\n".encode())
        threading.Thread(target=relay.wait, name="on-event", daemon=True).start()
    except OSError as error:
        _log.warning("The on-event command was not started: %s", error)
