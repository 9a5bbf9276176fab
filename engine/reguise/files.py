"""The one safe way to write a file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reguise.errors import CannotWrite, Cause, UsageError

BACKUP_MAGIC = b"reguise backup "
STORE_FILE = "store.db"
_PRECIOUS = (b"SQLite format 3\0", BACKUP_MAGIC)

CANNOT_WRITE = Cause("cannot-write", "Cannot write {path}: {why}.")
WOULD_REPLACE = Cause("would-replace", "{path} already exists, and saving would destroy it. Choose another name.")
INSIDE_STATION = Cause("inside-station", "{path} is among a station's own files. Choose another place or name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty 0600 file, which takes the place of `path` only if the block ends without an error."""
    with writing(path):
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".reguise-", suffix=".part")
        os.close(handle)
        draft = Path(name)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def exporting(path: Path, ending: str, *, heading: bytes = b"", may_replace: bool = True) -> Iterator[Path]:
    """As `replacing`, for a file that a user names. Every export goes through here.

    It takes the place only of an empty file or an earlier export: one whose name has the format's `ending`, such as
    ".csv", or that starts with `heading`. Never a store, a vault or a backup, whatever its name.
    """
    require_outside_station(path)
    with writing(path):
        if path.exists():
            start = _start_of(path, max(64, len(heading))) if path.is_file() and may_replace else None
            alike = path.suffix.lower() == ending or (heading and start and start.startswith(heading))
            if start is None or start.startswith(_PRECIOUS) or (start and not alike):
                raise UsageError(WOULD_REPLACE(path=path))
    with replacing(path) as draft:
        yield draft


def require_outside_station(path: Path) -> None:
    """Refuse the names that a station uses, even while they are free, and the file that holds its passphrase."""
    with writing(path):
        reserved = path.name.lower().partition("-")[0].endswith(".db") or path.name.lower() == "lock"
        secret = Path(os.environ.get("REGUISE_PASSPHRASE_FILE") or os.devnull).expanduser()
        in_station = reserved and (path.parent / STORE_FILE).exists()
        if in_station or (path.is_file() and secret.exists() and path.samefile(secret)):
            raise UsageError(INSIDE_STATION(path=path))


def _start_of(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


def make_private_folder(path: Path) -> None:
    with writing(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file and the cause when the system refuses a write."""
    try:
        yield
    except OSError as error:
        raise CannotWrite(CANNOT_WRITE(path=path, why=error.strerror or error)) from error
