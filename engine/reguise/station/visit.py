"""The operator's command, run for someone whom the kiosk admitted."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from reguise.errors import StationError

NAME_VARIABLE = "REGUISE_NAME"
GRACE_SECONDS = 3
_POLL_SECONDS = 0.1


def run_visit(command: Sequence[str], name: str, seconds: float, cancel: threading.Event) -> None:
    """Wait until the command ends, its time is up or `cancel` is set. Nothing that it started is left running."""
    environment = {key: value for key, value in os.environ.items() if key != "REGUISE_PASSPHRASE_FILE"}
    environment[NAME_VARIABLE] = name
    try:
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        raise StationError(f"The kiosk's command {command[0]!r} cannot be run: {error.strerror}.") from error
    deadline = time.monotonic() + seconds
    try:
        while process.poll() is None and time.monotonic() < deadline and not cancel.wait(_POLL_SECONDS):
            pass
    finally:
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
        return
    # Refused for a program that runs as another user, unless what started it passes the signal on, as sudo does.
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal_number)
            process.wait(GRACE_SECONDS)
