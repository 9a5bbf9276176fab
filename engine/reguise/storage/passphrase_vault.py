"""Keys in a file, encrypted under a passphrase, for a machine that has no keyring."""

import secrets
from pathlib import Path

from reguise.errors import WrongPassphrase
from reguise.protection.keys import stretch
from reguise.storage import database
from reguise.storage.sealing import SALT_BYTES, Sealer

FORMAT = 1
SCHEMA = """
CREATE TABLE vault (salt BLOB NOT NULL, proof BLOB NOT NULL);
CREATE TABLE keys (name TEXT PRIMARY KEY, sealed BLOB NOT NULL) WITHOUT ROWID;
"""


class PassphraseVault:
    def __init__(self, path: Path, sealer: Sealer) -> None:
        self._path = path
        self._sealer = sealer

    @classmethod
    def open(cls, path: Path, passphrase: str) -> "PassphraseVault":
        with database.connect(path, FORMAT) as db:
            row = db.execute("SELECT salt, proof FROM vault").fetchone()
        if row is None:
            raise database.damaged(path)
        sealer = Sealer(stretch(passphrase, row[0]))
        if sealer.open(row[1], _context("proof")) is None:
            raise WrongPassphrase("That is not the vault's passphrase.")
        return cls(path, sealer)

    @classmethod
    def create(cls, path: Path, passphrase: str) -> "PassphraseVault":
        salt = secrets.token_bytes(SALT_BYTES)
        sealer = Sealer(stretch(passphrase, salt))
        database.create(path, SCHEMA, FORMAT, {"vault": {"salt": salt, "proof": sealer.seal(b"", _context("proof"))}})
        return cls(path, sealer)

    def get(self, name: str) -> bytes | None:
        with database.connect(self._path, FORMAT) as db:
            row = db.execute("SELECT sealed FROM keys WHERE name = ?", (name,)).fetchone()
        return self._sealer.open(row[0], _context(name)) if row else None

    def put(self, keys: dict[str, bytes]) -> None:
        rows = [(name, self._sealer.seal(key, _context(name))) for name, key in keys.items()]
        with database.connect(self._path, FORMAT) as db, db:
            db.executemany("INSERT INTO keys VALUES (?, ?)", rows)

    def delete(self, names: list[str]) -> None:
        with database.connect(self._path, FORMAT) as db, db:
            db.executemany("DELETE FROM keys WHERE name = ?", [(name,) for name in names])


def _context(name: str) -> str:
    return f"reguise/vault/{FORMAT}/{name}"
