"""A station's folder: the encrypted store, the vault that goes with it, and the lock that orders all changes."""

import logging
import math
import secrets
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import filelock

from reguise.errors import CannotWrite, Cause, NoStation, ReguiseError, StationError, StoreKeyMissing, UsageError
from reguise.files import STORE_FILE, make_private_folder, writing
from reguise.storage import database, home
from reguise.storage.records import FORMAT, Change, Codec
from reguise.storage.session import Session
from reguise.storage.vault import KEYRING_FILE, VAULTS, KeyReader, Vault, VaultKind

LOCK_FILE = "lock"
LOCK_SECONDS = 120
LOCK_POLL_SECONDS = 0.005
BATCH_SECONDS = 0.3
SCHEMAS = {
    1: """
    CREATE TABLE station (keys TEXT NOT NULL, key_name TEXT);
    CREATE TABLE records (kind TEXT NOT NULL, id BLOB NOT NULL, key_name TEXT, head BLOB NOT NULL, body BLOB,
                          PRIMARY KEY (kind, id));
    CREATE INDEX records_by_key ON records (key_name) WHERE key_name NOT NULL;
    CREATE TABLE activity (number INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
    CREATE TABLE loose_keys (name TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
    2: """
    ALTER TABLE station ADD keys_version BLOB;
    ALTER TABLE records ADD mark BLOB;
    CREATE TABLE labels (kind TEXT, id BLOB, token BLOB, PRIMARY KEY (kind, id, token)) WITHOUT ROWID;
    CREATE INDEX labels_by_token ON labels (token);
    """,
    3: """
    ALTER TABLE station ADD id TEXT;
    ALTER TABLE station ADD home BLOB;
    ALTER TABLE station ADD identity TEXT;
    ALTER TABLE station ADD cancellations INTEGER NOT NULL DEFAULT 0;
    UPDATE station SET id = key_name;
    """,
}
"""What each format adds to the one before."""

Migrations = Mapping[int, Callable[[Session], Iterable[Change]]]
"""For each format, the changes that bring the records of the one before it up to date. They touch no key."""
Progress = Callable[[float], None]
"""Gets the fraction that is done, and may raise `Cancelled`."""
Item = TypeVar("Item")

NO_STATION = Cause("no-station", "There is no station in {folder}.")
STATION_EXISTS = Cause("station-exists", "There is already a station in {folder}.")
STATION_BUSY = Cause("station-busy", "Another program has kept the station busy. Close it and try again.")
STORE_KEY_MISSING = Cause(
    "store-key-missing",
    "The key of the store in {folder} is missing: this is an old copy, or another account's. "
    "Use the account that made it.",
)

_log = logging.getLogger(__name__)


def vault_of(folder: Path) -> VaultKind | None:
    """Where the station in a folder keeps its keys, or None if there is no station. Needs no key."""
    path = folder / STORE_FILE
    with writing(folder):
        if not path.exists():
            return None
    with database.connect(path, FORMAT) as db:
        keys, key_name = db.execute("SELECT keys, key_name FROM station").fetchone() or (None, None)
        if keys not in VAULTS or (not key_name and db.execute("SELECT 1 FROM records").fetchone()):
            raise database.damaged(path)
    return VAULTS[keys] if key_name else None


class Store:
    """Safe to share between threads and processes. It holds no file open outside a session."""

    def __init__(self, folder: Path, kind: VaultKind, vault: Vault, migrations: Migrations) -> None:
        self.folder = folder
        self.kind = kind
        self.vault = vault
        self._migrations = migrations
        self._codecs: dict[str, Codec] = {}

    @classmethod
    def open(cls, folder: Path, passphrase: str | None, migrations: Migrations) -> "Store":
        """Open a station, bring it to this format, and finish any key change that a crash cut short."""
        kind = vault_of(folder)
        if kind is None:
            raise NoStation(NO_STATION(folder=folder))
        store = cls(folder, kind, kind.load().open(folder, passphrase), migrations)
        # A key that cannot be deleted yet must not keep people out, or stop a backup. The doctor reports it.
        refusals = suppress(ReguiseError, sqlite3.OperationalError)
        with store.vault.reader() as read_key, store._opened(read_key) as (session, db), refusals:
            last_used_at = next((line.fields["time"] for line in session.lines()), math.inf)
            home.settle(db, folder, last_used_at, shares_keys=not kind.needs_passphrase)
            session.delete_loose_keys()
        return store

    @classmethod
    def create(
        cls, folder: Path, kind: VaultKind, passphrase: str | None, migrations: Migrations, *, set_aside: bool = False
    ) -> "Store":
        """Make a station. With `set_aside`, the files of one that no longer opens move to a subfolder first."""
        kind.load().require_available()
        make_private_folder(folder)
        with locked(folder):
            if set_aside:
                _set_aside(folder, STORE_FILE)
            if vault_of(folder):
                raise UsageError(STATION_EXISTS(folder=folder))
            # The keyring's index of a station whose making was cut short names the entries to delete.
            resumed = KEYRING_FILE if (folder / STORE_FILE).exists() else None
            for file in filter(None, {other.file for other in VAULTS.values()} - {resumed}):
                _set_aside(folder, file)
            store = cls(folder, kind, kind.load().create(folder, passphrase), migrations)
            store._start()
        return store

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Sole use of the store, as it is now. Sessions do not nest.

        Where the folder cannot be written, the session reads a copy, so that the station can still be backed up.
        """
        with self.vault.reader() as read_key, self._opened(read_key) as (session, _):
            yield session

    def confirm_move(self) -> None:
        """Take this folder as the station's own, on the operator's word that it is no copy."""
        with self.vault.reader() as read_key, self._opened(read_key) as (_, db):
            if (found := home.obstacle(db, self.folder)) and found == home.IS_A_COPY:
                raise StationError(found)
            home.claim(db, self.folder)

    @contextmanager
    def _opened(self, read_key: KeyReader) -> Iterator[tuple[Session, sqlite3.Connection]]:
        path = self.folder / STORE_FILE
        if not path.exists():
            raise NoStation(NO_STATION(folder=self.folder))
        with ExitStack() as held:
            try:
                held.enter_context(locked(self.folder))
                db = held.enter_context(database.connect(path, FORMAT))
                session = self._migrated(db, read_key, read_only=False)
            except (CannotWrite, sqlite3.OperationalError):
                _log.warning("The store cannot be written, so a copy is read.", exc_info=True)
                db = held.enter_context(database.connect(path, FORMAT, copy=True))
                session = self._migrated(db, read_key, read_only=True)
                db.execute("PRAGMA query_only = ON")
            yield session, db

    def in_batches(
        self, items: Sequence[Item], work: Callable[[Session, Sequence[Item]], None], progress: Progress | None = None
    ) -> None:
        """A session for each batch, sized so that others wait only briefly for the store."""
        done, size = 0, self.kind.least_batch
        with self.vault.reader() as read_key:
            while done < len(items):
                with self._opened(read_key) as (session, _):
                    start = time.monotonic()
                    work(session, items[done : done + size])
                    quick = time.monotonic() - start < BATCH_SECONDS
                done += size
                size = size * 2 if quick else max(self.kind.least_batch, size // 2)
                if progress:
                    progress(min(1.0, done / len(items)))
                if done < len(items):
                    time.sleep(2 * LOCK_POLL_SECONDS)  # The lock has no queue: whoever waits for it needs a gap.

    def _migrated(self, db: sqlite3.Connection, read_key: KeyReader, *, read_only: bool) -> Session:
        """Each step is one transaction, so a crash leaves the store whole in one format or the next."""
        (key_name,) = db.execute("SELECT key_name FROM station").fetchone()
        if key_name not in self._codecs:
            self._codecs = {key_name: Codec(self._store_key(key_name))}

        def if_a_copy() -> Cause | None:
            return None if self.kind.needs_passphrase else home.obstacle(db, self.folder)

        session = Session(db, self.vault, read_key, self._codecs[key_name], read_only=read_only, if_a_copy=if_a_copy)
        for number in range(database.format_of(db) + 1, FORMAT + 1):
            with db:
                db.executescript(f"BEGIN; {SCHEMAS[number]} PRAGMA user_version = {number};")
                session.apply(list(self._migrations[number](session)), {})
            _log.info("The store now has format %d.", number)
        return session

    def _store_key(self, name: str) -> bytes:
        key = self.vault.get(name)
        if key is None:
            raise StoreKeyMissing(STORE_KEY_MISSING(folder=self.folder))
        return key

    def _start(self) -> None:
        """A store is a station only once it has a key, so one whose making was cut short is taken up again."""
        path = self.folder / STORE_FILE
        if not path.exists():
            database.create(path, "".join(SCHEMAS.values()), FORMAT, {"station": {"keys": self.kind.name}})
        with database.connect(path, FORMAT) as db:
            with db:
                steps = "".join(SCHEMAS[number] for number in range(database.format_of(db) + 1, FORMAT + 1))
                db.executescript(f"BEGIN; {steps} PRAGMA user_version = {FORMAT};")
                db.execute("UPDATE station SET keys=?, id=?", (self.kind.name, secrets.token_hex(16)))
            home.claim(db, self.folder)
            session = Session(db, self.vault, self.vault.get, Codec(secrets.token_bytes(32)))
            session.delete_loose_keys()
            session.replace_store_key()


def _set_aside(folder: Path, file: str) -> None:
    if (folder / file).exists():
        with writing(folder):
            aside = Path(tempfile.mkdtemp(dir=folder, prefix="set-aside-"))
            for path in sorted(folder.glob(f"{file}*"), reverse=True):  # A journal goes before its database.
                path.rename(aside / path.name)


@contextmanager
def locked(folder: Path, file: str = LOCK_FILE) -> Iterator[None]:
    lock = filelock.FileLock(folder / file, mode=0o600)
    with writing(folder):
        try:
            lock.acquire(LOCK_SECONDS, LOCK_POLL_SECONDS)
        except filelock.Timeout as error:
            raise StationError(STATION_BUSY) from error
    try:
        yield
    finally:
        lock.release()
