"""Keys in a file, encrypted under a passphrase, for a machine that has no keyring."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from reguise.errors import Cause, PassphraseRequired, StoreKeyMissing, WrongPassphrase
from reguise.protection.keys import stretch
from reguise.storage import database
from reguise.storage.sealing import SALT_BYTES, Sealer
from reguise.storage.vault import VAULT_FILE, KeyReader, Vault

FORMAT = 1
SCHEMA = """
CREATE TABLE vault (salt BLOB NOT NULL, proof BLOB NOT NULL);
CREATE TABLE keys (name TEXT PRIMARY KEY, sealed BLOB NOT NULL) WITHOUT ROWID;
"""

VAULT_MISSING = Cause("vault-missing", "{path} is missing. Put it back if you can.")
PASSPHRASE_REQUIRED = Cause("passphrase-required", "This station's keys need its vault's passphrase.")
WRONG_PASSPHRASE = Cause("wrong-passphrase", "That is not the vault's passphrase.")


class PassphraseVault(Vault):
    def __init__(self, path: Path, sealer: Sealer) -> None:
        self._path = path
        self._sealer = sealer

    @classmethod
    def require_available(cls) -> None:
        """It needs nothing but the station's folder."""

    @classmethod
    def open(cls, folder: Path, passphrase: str | None) -> Self:
        path = folder / VAULT_FILE
        if not path.exists():
            raise StoreKeyMissing(VAULT_MISSING(path=path))
        if passphrase is None:
            raise PassphraseRequired(PASSPHRASE_REQUIRED)
        with database.connect(path, FORMAT) as db:
            row = db.execute("SELECT salt, proof FROM vault").fetchone()
        if row is None:
            raise database.damaged(path)
        sealer = Sealer(stretch(passphrase, row[0]))
        if sealer.open(row[1], _context("proof")) is None:
            raise WrongPassphrase(WRONG_PASSPHRASE)
        return cls(path, sealer)

    @classmethod
    def create(cls, folder: Path, passphrase: str | None) -> Self:
        if passphrase is None:
            raise PassphraseRequired(PASSPHRASE_REQUIRED)
        path, salt = folder / VAULT_FILE, secrets.token_bytes(SALT_BYTES)
        sealer = Sealer(stretch(passphrase, salt))
        database.create(path, SCHEMA, FORMAT, {"vault": {"salt": salt, "proof": sealer.seal(b"", _context("proof"))}})
        return cls(path, sealer)

    @contextmanager
    def reader(self) -> Iterator[KeyReader]:
        with ExitStack() as held:
            connect = database.lazily(held, self._path, FORMAT)

            def get(name: str) -> bytes | None:
                rows = connect().execute("SELECT sealed FROM keys WHERE name = ?", (name,)).fetchall()
                return self._sealer.open(rows[0][0], _context(name)) if rows else None

            yield get

    def put(self, keys: dict[str, bytes]) -> None:
        rows = [(name, self._sealer.seal(key, _context(name))) for name, key in keys.items()]
        with database.connect(self._path, FORMAT) as db, db:
            db.executemany("INSERT INTO keys VALUES (?, ?)", rows)

    def delete(self, names: list[str]) -> None:
        with database.connect(self._path, FORMAT) as db, db:
            db.executemany("DELETE FROM keys WHERE name = ?", [(name,) for name in names])


def _context(name: str) -> str:
    return f"reguise/vault/{FORMAT}/{name}"
