"""The operator's command, as a process that is asked to close before it is killed."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from reguise.errors import Cause, StationError

CLOSE_SECONDS = 10.0
"""How long a program has to close by itself, once it is asked to."""
POLL_SECONDS = 0.05
_KILL_SECONDS = 1.0

CANNOT_START = Cause("command-failed", "The kiosk's command {program!r} failed to start: {why}.")


class KioskCommand:
    def __init__(self, words: Sequence[str], variables: Mapping[str, str], *, reads_input: bool = False) -> None:
        """Start it, with `variables` added to its environment. Raises `StationError`.

        With `reads_input`, it gets this process's standard input.
        """
        stdin = None if reads_input else subprocess.DEVNULL
        environment = {key: value for key, value in os.environ.items() if key != "REGUISE_PASSPHRASE_FILE"}
        try:
            self._process = subprocess.Popen(
                words, env={**environment, **variables}, stdin=stdin, start_new_session=True
            )
        except OSError as error:
            raise StationError(CANNOT_START(program=words[0], why=error.strerror)) from error

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def close(self) -> None:
        """Ask it and everything that it started to close, and kill what is left after `CLOSE_SECONDS`."""
        self._signal(kill=False)
        deadline = time.monotonic() + CLOSE_SECONDS
        while self._any_left():
            if time.monotonic() > deadline:
                self._signal(kill=True)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_KILL_SECONDS)
                return
            time.sleep(POLL_SECONDS)

    def _signal(self, *, kill: bool) -> None:
        if sys.platform != "win32":
            self._signal_group(signal.SIGKILL if kill else signal.SIGTERM)
        elif self.exit_code is None:
            words = ["taskkill", "/T", *(["/F"] if kill else []), "/PID", str(self._process.pid)]
            subprocess.run(words, capture_output=True, check=False)

    def _any_left(self) -> bool:
        """A browser's launcher ends at once, while the browser is still saving."""
        return self.exit_code is None or (sys.platform != "win32" and self._signal_group(0))

    def _signal_group(self, number: int) -> bool:
        """Refused for a program that runs as another user, unless what started it passes the signal on."""
        try:
            os.killpg(self._process.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True
