"""Keys in the operating system's keyring, many to an entry.

A keyring slows with each entry, and Windows caps their number and size. So an entry is a *shelf* of random secrets, one
for each key, and `keyring.db` holds each key sealed under its secret. Deleting a key blanks its secret, after which no
copy of that file gives it back.

An entry is never overwritten, since Windows keeps the old value. Each shelf has two names, and a change moves it from
one to the other: mark the shelf dirty, write the other side and read it back, commit, delete the first side. After a
crash, the next change deletes the spare side of each dirty shelf. A secret never leaves its slot, so an earlier copy of
the file still opens every key that was not deleted since.
"""

import base64
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from reguise.errors import StationError
from reguise.storage import database
from reguise.storage.os_keyring import OsKeyring
from reguise.storage.sealing import Sealer
from reguise.storage.vault import KEY_NOT_KEPT, KEYRING_FILE, KeyReader, Vault

FORMAT = 1
SCHEMA = """
CREATE TABLE shelves (name TEXT PRIMARY KEY, side INTEGER NOT NULL, dirty INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE keys (name TEXT PRIMARY KEY, shelf TEXT NOT NULL, slot INTEGER NOT NULL, sealed BLOB NOT NULL)
    WITHOUT ROWID;
CREATE INDEX keys_by_shelf ON keys (shelf);
"""
SECRET_BYTES = 32
SLOTS = 31
"""Each takes 40 characters of base 85, and Windows allows 1,280."""
_SLOT_LETTERS = SECRET_BYTES * 5 // 4
_BLANK = "0" * _SLOT_LETTERS


class KeyringVault(Vault):
    """Use it only under the store's lock. A key from format 2 has an entry of its own, until it is reissued."""

    def __init__(self, folder: Path) -> None:
        self._path, self._keyring = folder / KEYRING_FILE, OsKeyring()

    @classmethod
    def require_available(cls) -> None:
        """Asks for an entry that does not exist, and writes nothing."""
        OsKeyring().get(secrets.token_hex(16))

    @classmethod
    def create(cls, folder: Path, passphrase: str | None) -> Self:
        return cls(folder)

    @classmethod
    def open(cls, folder: Path, passphrase: str | None) -> Self:
        return cls(folder)

    @contextmanager
    def reader(self) -> Iterator[KeyReader]:
        """Each shelf is read once, unless it changes."""
        shelves: dict[str, str] = {}
        with ExitStack() as held:
            connect = database.lazily(held, self._path, FORMAT)

            def get(name: str) -> bytes | None:
                query = (
                    "SELECT shelf, side, slot, sealed FROM keys JOIN shelves ON shelf=shelves.name WHERE keys.name=?"
                )
                rows = connect().execute(query, (name,)).fetchall() if self._path.exists() else []
                if not rows:
                    return bytes.fromhex(self._keyring.get(name) or "") or None
                shelf, side, slot, sealed = rows[0]
                if key := _opened(shelves.get(shelf, ""), slot, sealed, name):
                    return key
                shelves[shelf] = self._found(shelf, side)[1]
                return _opened(shelves[shelf], slot, sealed, name)

            yield get

    def groups(self) -> dict[str, str]:
        if not self._path.exists():
            return {}
        with database.connect(self._path, FORMAT) as db:
            return dict(db.execute("SELECT name, shelf FROM keys"))

    def put(self, keys: dict[str, bytes]) -> None:
        if not self._path.exists():
            database.create(self._path, SCHEMA, FORMAT, {})
        self._change(keys, [])

    def delete(self, names: list[str]) -> None:
        """After a crash the store repeats this, which also clears the dirty shelves."""
        shelved = self._change({}, names) if self._path.exists() else set()
        for name in names:
            if name not in shelved and self._keyring.get(name):
                self._keyring.delete(name)

    def _change(self, added: dict[str, bytes], deleted: list[str]) -> set[str]:
        """Returns those of `deleted` that were on a shelf."""
        with database.connect(self._path, FORMAT) as db:
            self._clear_dirty(db)
            query = "SELECT name, shelf FROM keys WHERE name=?"
            leaving = dict(row for name in deleted for row in db.execute(query, (name,)).fetchall())
            arriving = _placed(db, list(added))
            touched = {*leaving.values(), *arriving}
            with db:
                marking = "INSERT INTO shelves VALUES (?, 1, 1) ON CONFLICT (name) DO UPDATE SET dirty=1"
                db.executemany(marking, [(shelf,) for shelf in touched])
            sides, rows = {}, []
            for shelf in touched:
                side, before = self._found(shelf, _side_of(db, shelf))
                slots = [_BLANK] * SLOTS
                for name, slot in db.execute("SELECT name, slot FROM keys WHERE shelf=?", (shelf,)).fetchall():
                    if name not in leaving and slot in range(SLOTS):
                        slots[slot] = _slot(before, slot) or _BLANK
                for slot, name in arriving.get(shelf, {}).items():
                    secret = secrets.token_bytes(SECRET_BYTES)
                    slots[slot] = base64.b85encode(secret).decode()
                    rows.append((name, shelf, slot, Sealer(secret).seal(added[name], _context(name))))
                sides[shelf] = 1 - side
                if set(slots) != {_BLANK}:
                    self._keyring.put(entry := _entry(shelf, 1 - side), "".join(slots))
                    if self._keyring.get(entry) != "".join(slots):
                        raise StationError(KEY_NOT_KEPT)
            with db:
                db.executemany("DELETE FROM keys WHERE name=?", [(name,) for name in leaving])
                db.executemany("INSERT INTO keys VALUES (?, ?, ?, ?)", rows)
                db.executemany("UPDATE shelves SET side=? WHERE name=?", [(side, s) for s, side in sides.items()])
            self._clear_dirty(db)
        return set(leaving)

    def _clear_dirty(self, db: sqlite3.Connection) -> None:
        dirty = db.execute("SELECT name, side FROM shelves WHERE dirty").fetchall()
        for shelf, side in dirty:
            in_use = db.execute("SELECT 1 FROM keys WHERE shelf=?", (shelf,)).fetchall()
            for spare in [1 - self._found(shelf, side)[0]] if in_use else (0, 1):
                if self._keyring.get(_entry(shelf, spare)):
                    self._keyring.delete(_entry(shelf, spare))
        if dirty:
            with db:
                db.execute("DELETE FROM shelves WHERE dirty AND name NOT IN (SELECT shelf FROM keys)")
                db.execute("UPDATE shelves SET dirty=0 WHERE dirty")

    def _found(self, shelf: str, side: int) -> tuple[int, str]:
        """The side that a shelf is on, and its text. Only an earlier copy of the file has the wrong side."""
        for tried in (side, int(not side)):
            if text := self._keyring.get(_entry(shelf, tried)):
                return tried, text
        return side, ""


def _placed(db: sqlite3.Connection, names: list[str]) -> dict[str, dict[int, str]]:
    """A free slot for each name, by shelf. The emptiest shelves are filled first, so that few are written."""
    query = "SELECT shelf FROM keys GROUP BY shelf HAVING count(*) < ? ORDER BY count(*)"
    with_room = iter(db.execute(query, (SLOTS,)).fetchall() if names else ())
    placed = defaultdict[str, dict[int, str]](dict)
    while names:
        (shelf,) = next(with_room, (secrets.token_hex(16),))
        taken = {slot for (slot,) in db.execute("SELECT slot FROM keys WHERE shelf=?", (shelf,))}
        for slot in [slot for slot in range(SLOTS) if slot not in taken][: len(names)]:
            placed[shelf][slot] = names.pop()
    return placed


def _side_of(db: sqlite3.Connection, shelf: str) -> int:
    return int(db.execute("SELECT side FROM shelves WHERE name=?", (shelf,)).fetchall()[0][0])


def _opened(shelf: str, slot: int, sealed: bytes, name: str) -> bytes | None:
    with suppress(ValueError, TypeError):
        return Sealer(base64.b85decode(_slot(shelf, slot))).open(sealed, _context(name))
    return None


def _slot(shelf: str, slot: int) -> str:
    return shelf[slot * _SLOT_LETTERS : (slot + 1) * _SLOT_LETTERS]


def _entry(shelf: str, side: int) -> str:
    return f"{shelf}-{side}"


def _context(name: str) -> str:
    return f"reguise/keyring/{FORMAT}/{name}"
