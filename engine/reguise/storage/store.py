"""A station's folder: the encrypted store, the vault that goes with it, and the lock that orders all changes."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

import filelock

from reguise.errors import (
    KeyringUnavailable,
    NoStation,
    PassphraseRequired,
    ReguiseError,
    StationError,
    StoreKeyMissing,
    UsageError,
)
from reguise.files import make_private_folder, writing
from reguise.storage import database
from reguise.storage.passphrase_vault import PassphraseVault
from reguise.storage.records import FORMAT, Codec
from reguise.storage.session import Session
from reguise.storage.vault import Vault

STORE_FILE, VAULT_FILE, LOCK_FILE = "store.db", "vault.db", "lock"
LOCK_SECONDS = 120
LOCK_POLL_SECONDS = 0.005
SCHEMA = """
CREATE TABLE station (keys TEXT NOT NULL, key_name TEXT);
CREATE TABLE records (kind TEXT NOT NULL, id BLOB NOT NULL, key_name TEXT, head BLOB NOT NULL, body BLOB,
                      PRIMARY KEY (kind, id));
CREATE INDEX records_by_key ON records (key_name) WHERE key_name NOT NULL;
CREATE TABLE activity (number INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE loose_keys (name TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Keys(StrEnum):
    """Where a station keeps its keys."""

    OS = "os"
    PASSPHRASE = "passphrase"


def keys_of(folder: Path) -> Keys | None:
    """Where the station in a folder keeps its keys, or None if there is no station. Needs no key."""
    path = folder / STORE_FILE
    if not path.exists():
        return None
    with database.connect(path, FORMAT) as db:
        keys, key_name = db.execute("SELECT keys, key_name FROM station").fetchone() or (None, None)
        if keys not in tuple(Keys) or (not key_name and db.execute("SELECT 1 FROM records").fetchone()):
            raise database.damaged(path)
    return Keys(keys) if key_name else None


def os_keyring() -> Vault:
    from reguise.storage.keyring_vault import KeyringVault

    return KeyringVault()


class Store:
    """Safe to share between threads and processes. It holds no file open outside a session."""

    def __init__(self, folder: Path, vault: Vault) -> None:
        self.folder = folder
        self._vault = vault
        self._codecs: dict[str, Codec] = {}

    @classmethod
    def open(cls, folder: Path, passphrase: str | None) -> "Store":
        """Open a station, and finish any key change that a crash cut short."""
        keys = keys_of(folder)
        if keys is None:
            raise NoStation(f"There is no station in {folder}. Run `reguise init` to make one.")
        if keys is Keys.OS:
            vault = os_keyring()
        elif not (folder / VAULT_FILE).exists():
            raise StoreKeyMissing(f"{folder / VAULT_FILE} is missing. Put it back, or run `reguise restore FILE`.")
        elif passphrase is None:
            raise PassphraseRequired("This station's keys need its vault's passphrase. Set REGUISE_PASSPHRASE_FILE.")
        else:
            vault = PassphraseVault.open(folder / VAULT_FILE, passphrase)
        store = cls(folder, vault)
        # A key that cannot be deleted yet must not keep people out. `reguise doctor` reports it.
        with store.session() as session, suppress(ReguiseError):
            session.delete_loose_keys()
        return store

    @classmethod
    def create(cls, folder: Path, passphrase: str | None, *, set_aside: bool = False) -> "Store":
        """Make a station, in the OS keyring unless a passphrase is given.

        With `set_aside`, the files of a station that can no longer be opened move to a subfolder first.
        """
        try:
            keyring = os_keyring() if passphrase is None else None
            make_private_folder(folder)
            with _locked(folder):
                if set_aside:
                    _set_aside(folder, STORE_FILE)
                if keys_of(folder):
                    raise UsageError(f"There is already a station in {folder}.")
                _set_aside(folder, VAULT_FILE)
                vault = keyring or PassphraseVault.create(folder / VAULT_FILE, passphrase or "")
                _start(folder / STORE_FILE, Keys.OS if keyring else Keys.PASSPHRASE, vault)
        except KeyringUnavailable as error:
            raise KeyringUnavailable(
                f"{error} To keep the keys in a passphrase vault instead, run `reguise init --keys passphrase`."
            ) from error
        return cls(folder, vault)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Sole use of the store, as it is now. Sessions do not nest."""
        if not (self.folder / STORE_FILE).exists():
            raise NoStation(f"The station in {self.folder} is gone.")
        with _locked(self.folder), database.connect(self.folder / STORE_FILE, FORMAT) as db:
            (key_name,) = db.execute("SELECT key_name FROM station").fetchone()
            if key_name not in self._codecs:
                self._codecs = {key_name: Codec(self._store_key(key_name))}
            yield Session(db, self._vault, self._codecs[key_name])

    def _store_key(self, name: str) -> bytes:
        key = self._vault.get(name)
        if key is None:
            raise StoreKeyMissing(
                f"The key of the store in {self.folder} is missing: this is an old copy, or another account's. "
                "Use the account that made it, or run `reguise restore FILE`."
            )
        return key


def _start(path: Path, keys: Keys, vault: Vault) -> None:
    """A store is a station only once it has a key, so one whose making was cut short is taken up again."""
    if not path.exists():
        database.create(path, SCHEMA, FORMAT, {"station": {"keys": keys.value}})
    with database.connect(path, FORMAT) as db:
        with db:
            db.execute("UPDATE station SET keys=?", (keys.value,))
        session = Session(db, vault, Codec(secrets.token_bytes(32)))
        session.delete_loose_keys()
        session.replace_store_key()


def _set_aside(folder: Path, file: str) -> None:
    if (folder / file).exists():
        with writing(folder):
            aside = Path(tempfile.mkdtemp(dir=folder, prefix="set-aside-"))
            for path in sorted(folder.glob(f"{file}*"), reverse=True):  # A journal goes before its database.
                path.rename(aside / path.name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / LOCK_FILE, mode=0o600)
    with writing(folder):
        try:
            lock.acquire(LOCK_SECONDS, LOCK_POLL_SECONDS)
        except filelock.Timeout as error:
            raise StationError("Another program has kept the station busy. Close it and try again.") from error
    try:
        yield
    finally:
        lock.release()
