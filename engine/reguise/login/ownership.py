"""Whether an ordinary account could change, or read, what decides a login."""

import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reguise.errors import Cause, StationError
from reguise.models.prepared import cache_folder
from reguise.settings import models_folder, station_folder

FOREIGN = Cause(
    "login-foreign-file",
    "{path} belongs to {owner}, who could use it to log in as anyone. Give it to root or to the service's account.",
)
WRITABLE = Cause(
    "login-writable-file", "Other accounts can write to {path}, and so could log in as anyone. Take that right away."
)
READABLE = Cause("login-readable-file", "Other accounts can read {path}. Make it private to its owner.")
UNCHECKED = Cause("login-unchecked-file", "Cannot tell who may change {path}: {why}.")


def require_safe(service_uid: int, *others: Path) -> None:
    """Raise unless only root and the service's account control the station, the models, their cache and `others`."""
    passphrase = os.environ.get("REGUISE_PASSPHRASE_FILE")
    secret = [station_folder(), *([Path(passphrase).expanduser()] if passphrase else [])]
    try:
        for fault in _Audit({0, service_uid}).of([*secret, models_folder(), cache_folder(), *others]):
            raise StationError(fault)
        for path in secret:
            if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                raise StationError(READABLE(path=path))
    except OSError as error:
        raise StationError(UNCHECKED(path=error.filename, why=error.strerror)) from error


class _Audit:
    def __init__(self, trusted: set[int]) -> None:
        self._trusted = trusted
        self._seen: set[Path] = set()

    def of(self, paths: Iterable[Path]) -> Iterator[Cause]:
        """The faults in these paths, in all that they hold, and on the way to them."""
        for path in paths:
            yield from self._way_to(path.absolute())
            real = Path(os.path.realpath(path))
            if real not in self._seen and real.exists():
                self._seen.add(real)
                yield from self._within(str(real))

    def _way_to(self, path: Path) -> Iterator[Cause]:
        """Whoever can rename a folder above a file can replace the file. In a sticky one, they can only add to it."""
        with suppress(FileNotFoundError):
            path.stat()  # Raises for a loop of links.
        folder = Path("/")
        for part in path.parts[1:]:
            step = folder / part
            present = os.path.lexists(step)
            yield from self._faults(str(folder), folder.stat(), sticky_will_do=present)
            if not present:
                return
            if step.is_symlink():
                yield from self._faults(str(step), step.lstat())
                yield from self._way_to(folder / step.readlink())
            folder = Path(os.path.realpath(step))
            if not folder.exists():
                return

    def _within(self, path: str) -> Iterator[Cause]:
        """Paths are text here, which is quicker over the thousands of files of a Python environment."""
        with suppress(FileNotFoundError):  # A journal or a lock that came and went.
            status = os.lstat(path)
            yield from self._faults(path, status)
            if stat.S_ISLNK(status.st_mode):
                yield from self.of([Path(path)])
            elif stat.S_ISDIR(status.st_mode):
                for entry in list(os.scandir(path)):
                    yield from self._within(entry.path)

    def _faults(self, path: str, status: os.stat_result, *, sticky_will_do: bool = False) -> Iterator[Cause]:
        """An access control list that lets anyone else write shows in the group's bits."""
        mode = status.st_mode
        if status.st_uid not in self._trusted:
            yield FOREIGN(path=path, owner=_name_of(status.st_uid))
        excused = stat.S_ISLNK(mode) or stat.S_ISSOCK(mode) or (sticky_will_do and mode & stat.S_ISVTX)
        if mode & (stat.S_IWGRP | stat.S_IWOTH) and not excused:
            yield WRITABLE(path=path)


def _name_of(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return f"uid {uid}"
