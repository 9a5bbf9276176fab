"""The operator's command, as processes that are asked to close before they are killed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reguise.errors import Cause, StationError

CLOSE_SECONDS = 10.0
"""How long a program has to close by itself, once it is asked to."""
POLL_SECONDS = 0.05
KILL_SECONDS = 3.0

CANNOT_START = Cause("command-failed", "The kiosk's command {program!r} failed to start: {why}.")
WILL_NOT_END = Cause(
    "command-will-not-end", "The last visitor's {program!r} could not be ended. End it, or restart the machine."
)


class _ProcessGroup:
    """A program and what it starts. `Job` is the same for Windows."""

    def __init__(self, words: Sequence[str], environment: Mapping[str, str], stdin: int | None) -> None:
        self.leader = subprocess.Popen(words, env=environment, stdin=stdin, start_new_session=True)

    def ask_to_close(self) -> None:
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def release(self) -> None:
        """A process group outlives its kiosk anyway."""

    def any_left(self) -> bool:
        """A browser's launcher ends at once, while the browser is still saving."""
        return self.leader.poll() is None or self._signal(0)

    def survived_kill(self) -> bool:
        """The others cannot be told from dead processes that nobody has waited for."""
        return self.leader.poll() is None

    def _signal(self, number: int) -> bool:
        """Refused for a program that runs as another user, unless what started it passes the signal on."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader.pid, number)
            return True
        return False


if sys.platform == "win32":
    from reguise.station.kiosk.windows_job import Job as _Processes
else:
    _Processes = _ProcessGroup

_survivors: list["KioskCommand"] = []
"""Commands that outlived a kill. While there is one, no other starts, so that no visitor sees another's program."""


class KioskCommand:
    _program: str
    _processes: _Processes

    def __init__(self, words: Sequence[str], variables: Mapping[str, str], *, reads_input: bool = False) -> None:
        """Start it, with `variables` added to its environment. Raises `StationError`.

        With `reads_input`, it gets this process's standard input.
        """
        _survivors[:] = [command for command in _survivors if command._processes.survived_kill()]
        if _survivors:
            raise StationError(WILL_NOT_END(program=_survivors[0]._program))
        self._program, environment = words[0], {**_users_environment(), **variables}
        # By itself, Windows would look only for an .exe of that name.
        program = (sys.platform == "win32" and shutil.which(words[0])) or words[0]
        try:
            self._processes = _Processes(
                [program, *words[1:]], environment, None if reads_input else subprocess.DEVNULL
            )
        except OSError as error:
            raise StationError(CANNOT_START(program=words[0], why=error.strerror)) from error

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._processes.leader.poll()

    def release(self) -> None:
        """Let whatever it started run on by itself."""
        self._processes.release()

    def close(self) -> None:
        """Ask all that it started to close, and kill what is left after `CLOSE_SECONDS`. Raises if that fails."""
        self._processes.ask_to_close()
        if _lasts(self._processes.any_left, CLOSE_SECONDS):
            self._processes.kill()
            if _lasts(self._processes.survived_kill, KILL_SECONDS):
                _survivors.append(self)
                raise StationError(WILL_NOT_END(program=self._program))


def _lasts(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while condition():
        if time.monotonic() > deadline:
            return True
        time.sleep(POLL_SECONDS)
    return False


def _users_environment() -> dict[str, str]:
    """Without the vault's passphrase, or the paths to their own libraries that Qt and OpenCV add on import."""
    environment, packages = dict(os.environ), [folder for folder in sys.path if folder.endswith("-packages")]
    environment.pop("REGUISE_PASSPHRASE_FILE", None)
    for name in [name for name in environment if name.endswith("PATH") and name != "PYTHONPATH"]:
        parts = environment[name].split(os.pathsep)
        if ours := [part for part in parts if any(map(Path(part).is_relative_to, packages))]:
            environment[name] = os.pathsep.join(part for part in parts if part and part not in ours)
            if not environment[name]:
                del environment[name]
    return environment
