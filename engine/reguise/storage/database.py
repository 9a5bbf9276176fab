"""SQLite, set up so that a commit survives a power cut and a deleted row leaves nothing behind."""

import functools
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote_from_bytes

from reguise.errors import CannotWrite, Cause, DamagedStore, StationError
from reguise.files import replacing

DAMAGED_STORE = Cause("damaged-store", "{path} is damaged.")
NEWER_FORMAT = Cause("newer-format", "{path} has format {found}, from a newer Reguise. Upgrade Reguise to open it.")
CANNOT_USE = Cause("cannot-use", "Cannot use {path}: {why}. Check its disk's free space and its permissions.")


def create(path: Path, schema: str, version: int, rows: dict[str, dict[str, object]]) -> None:
    """Make a database with its first rows, one for each table named. It appears whole or not at all."""
    with replacing(path) as draft, connect(draft, 0) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; {schema} PRAGMA user_version = {version};")
        with db:
            for table, row in rows.items():
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


@contextmanager
def connect(path: Path, newest: int, *, copy: bool = False, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Open an existing database of any format up to `newest`. Writes commit at the end of a `with db:` block.

    With `copy`, it is a copy in memory, and the file is only read.
    """
    try:
        with closing(_copy_of(path) if copy else _opened(path, "ro" if read_only else "rw")) as db:
            # An old key is deleted straight after a commit, so the commit must not be able to roll back:
            # EXTRA also syncs the journal's removal, and macOS syncs for real only with fullfsync.
            db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;")
            db.text_factory = lambda text: text.decode(errors="replace")  # Damage must stay within its row.
            found = format_of(db)
            if found > newest:
                raise StationError(NEWER_FORMAT(path=path, found=found))
            if found < min(1, newest):
                raise damaged(path)
            yield db
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise damaged(path) from error
        raise CannotWrite(CANNOT_USE(path=path, why=error)) from error


def lazily(held: ExitStack, path: Path, newest: int) -> Callable[[], sqlite3.Connection]:
    """Connect when first called, and stay connected until `held` ends. Fetch all rows, or the file stays locked."""
    return functools.cache(lambda: held.enter_context(connect(path, newest)))


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def damaged(path: Path) -> DamagedStore:
    return DamagedStore(DAMAGED_STORE(path=path))


def uri_of(path: str) -> str:
    """The whole path is escaped. `Path.as_uri` would give a UNC path's server as a host, which SQLite refuses."""
    return f"file:{quote_from_bytes(os.fsencode(path), safe='')}"


def _opened(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{uri_of(str(path.absolute()))}?mode={mode}", uri=True)


def _copy_of(path: Path) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:")
    with closing(_opened(path, "ro")) as original:
        original.backup(copy)
    return copy
