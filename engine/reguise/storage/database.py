"""SQLite, set up so that a commit survives a power cut and a deleted row leaves nothing behind."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from reguise.errors import CannotWrite, DamagedStore, StationError
from reguise.files import replacing


def create(path: Path, schema: str, version: int, rows: dict[str, dict[str, object]]) -> None:
    """Make a database with its first rows, one for each table named. It appears whole or not at all."""
    with replacing(path) as draft, connect(draft, 0) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; {schema} PRAGMA user_version = {version};")
        with db:
            for table, row in rows.items():
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


@contextmanager
def connect(path: Path, version: int) -> Iterator[sqlite3.Connection]:
    """Open an existing database. Writes commit at the end of a `with db:` block."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as db:
            # An old key is deleted straight after a commit, so the commit must not be able to roll back:
            # EXTRA also syncs the journal's removal, and macOS syncs for real only with fullfsync.
            db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;")
            db.text_factory = lambda text: text.decode(errors="replace")  # Damage must stay within its row.
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > version:
                raise StationError(f"{path} has format {found}, from a newer Reguise. Upgrade Reguise to open it.")
            if found != version:
                raise damaged(path)
            yield db
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise damaged(path) from error
        raise CannotWrite(f"Cannot use {path}: {error}. Check its disk's free space and its permissions.") from error


def damaged(path: Path) -> DamagedStore:
    return DamagedStore(f"{path} is damaged. Bring the station back with `reguise restore FILE`.")
