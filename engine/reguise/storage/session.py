"""Reading and changing the store while holding its lock.

A key change spans the store and the vault. The `loose_keys` table makes it safe: it names every key that may
be in the vault while no record needs it. A new key is noted there, written and read back; one commit then
writes the record and swaps the note for the old key's; last, whatever is noted is deleted. After a crash at
any point, deleting what is noted leaves exactly the keys that the records need.
"""

import itertools
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from reguise.errors import DamagedRecord, KeyMissing, ReguiseError, StationError
from reguise.storage.records import Change, Codec, Deletion, Entry, Record, Row
from reguise.storage.vault import Vault

_WHOLE = "SELECT kind, id, key_name, head, body FROM records"
_HEADS = "SELECT kind, id, key_name, head, NULL FROM records"


class Session:
    def __init__(self, db: sqlite3.Connection, vault: Vault, codec: Codec) -> None:
        self._db = db
        self._vault = vault
        self._codec = codec

    def get(self, kind: str, subject: bytes, *, whole: bool = False) -> Record | None:
        """The record's head, or with `whole` its body and key too."""
        place = (kind, self._codec.id_of(subject))
        row: Row | None = self._db.execute(f"{_WHOLE if whole else _HEADS} WHERE kind=? AND id=?", place).fetchone()
        if row is None:
            return None
        record = self._codec.open(row)
        if record is None or record.subject != subject or (whole and bool(row[2]) != bool(record.body)):
            raise DamagedRecord(f"A {kind} record was altered or damaged.")
        if not (whole and row[2]):
            return record
        key = self._vault.get(row[2])
        if key is None:
            raise KeyMissing(f"The key of a {kind} record is missing.")
        return replace(record, key=key)

    def has(self, kind: str, subject: bytes, *, keyed: bool = False) -> bool:
        """Whether there is such a row, damaged or not."""
        query = "SELECT 1 FROM records WHERE kind=? AND id=? AND (key_name IS NOT NULL OR NOT ?)"
        return bool(self._db.execute(query, (kind, self._codec.id_of(subject), keyed)).fetchone())

    def heads(self, kind: str) -> list[Record]:
        """Every record of a kind that is not damaged."""
        return list(filter(None, map(self._codec.open, self._db.execute(f"{_HEADS} WHERE kind=?", (kind,)))))

    def count(self, kind: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM records WHERE kind=?", (kind,)).fetchone()[0])

    def neighbours(self, kinds: Iterable[str], subject: bytes, most: int) -> list[bytes]:
        """The subjects that follow one, round a ring whose order only the store key knows."""
        start = self._codec.id_of(subject)
        rows = [
            row
            for kind, side in itertools.product(kinds, (">", "<="))
            for row in self._db.execute(
                f"{_HEADS} WHERE kind=? AND id {side} ? ORDER BY id LIMIT ?", (kind, start, most)
            )
            if isinstance(row[1], bytes)
        ]
        rows.sort(key=lambda row: (row[1] <= start, row[1]))
        return [record.subject for record in map(self._codec.open, rows[:most]) if record]

    def entries(self, *, before: int | None = None, oldest_first: bool = False) -> Iterator[tuple[int, Entry | None]]:
        """The activity log's lines with their numbers. A damaged line is None."""
        query = f"SELECT number, sealed FROM activity WHERE number < ? ORDER BY 1 {'' if oldest_first else 'DESC'}"
        for number, sealed in self._db.execute(query, (2**62 if before is None else before,)):
            yield number, self._codec.open_entry(number, sealed)

    def commit(self, *changes: Change) -> None:
        """Make all the changes or none, and delete the keys that they leave unused."""
        records = [change for change in changes if isinstance(change, Record) and change.key]
        with self._new_keys([record.key for record in records if record.key]) as names:
            key_names = dict(zip(map(id, records), names, strict=True))
            for change in changes:
                if isinstance(change, Entry):
                    self._append(change)
                    continue
                self._remove("kind=? AND id=?", (change.kind, self._codec.id_of(change.subject)))
                if not isinstance(change, Deletion):
                    self._insert(self._codec.seal(change, key_names.get(id(change))))

    def forget_entries(self, up_to: int) -> None:
        with self._db:
            self._db.execute("DELETE FROM activity WHERE number <= ?", (up_to,))

    def keep_newest(self, kind: str, most: int) -> None:
        with self._db:
            newest = "SELECT rowid FROM records WHERE kind=? ORDER BY rowid DESC LIMIT ?"
            self._remove(f"kind=? AND rowid NOT IN ({newest})", (kind, kind, most))

    def replace_store_key(self) -> int:
        """Encrypt everything under a new store key. Damaged records cannot follow: returns how many were dropped."""
        store_key = secrets.token_bytes(32)
        codec, dropped = Codec(store_key), 0
        with self._new_keys([store_key]) as (name,):
            for (rowid,) in self._db.execute("SELECT rowid FROM records ORDER BY rowid").fetchall():
                row = self._db.execute(f"{_WHOLE} WHERE rowid=?", (rowid,)).fetchone()
                if record := self._codec.open(row):
                    _, row_id, _, head, body = codec.seal(record, row[2])
                    self._db.execute(
                        "UPDATE records SET id=?, head=?, body=? WHERE rowid=?", (row_id, head, body, rowid)
                    )
                else:
                    self._remove("rowid=?", (rowid,))
                    dropped += 1
            resealed = [(codec.seal_entry(number, entry), number) for number, entry in self.entries() if entry]
            self._db.execute("DELETE FROM activity")
            self._db.executemany("INSERT INTO activity (sealed, number) VALUES (?, ?)", resealed)
            self._db.execute("INSERT OR IGNORE INTO loose_keys SELECT key_name FROM station WHERE key_name NOT NULL")
            self._db.execute("UPDATE station SET key_name=?", (name,))
        self._codec = codec
        return dropped

    def loose_keys(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM loose_keys")]

    def delete_loose_keys(self) -> None:
        names = self.loose_keys()
        if names:
            # Only damage can put a needed key in the table, as by copying one row's key name to another.
            needed = "SELECT 1 FROM records WHERE key_name=:n UNION SELECT 1 FROM station WHERE key_name=:n"
            self._vault.delete([name for name in names if not self._db.execute(needed, {"n": name}).fetchone()])
            with self._db:
                self._db.execute("DELETE FROM loose_keys")

    @contextmanager
    def _new_keys(self, keys: Sequence[bytes]) -> Iterator[list[str]]:
        """Put keys in the vault, and yield their names to a block that runs as one transaction."""
        named = {secrets.token_hex(16): key for key in keys}
        notes = [(name,) for name in named]
        already_loose = len(self.loose_keys())
        try:
            if named:
                with self._db:
                    self._db.executemany("INSERT INTO loose_keys VALUES (?)", notes)
                self._vault.put(named)
                if any(self._vault.get(name) != key for name, key in named.items()):
                    raise StationError("A new key could not be read back from where keys are kept. Nothing changed.")
            with self._db:
                yield list(named)
                self._db.executemany("DELETE FROM loose_keys WHERE name=?", notes)
        except Exception:
            with suppress(ReguiseError, sqlite3.Error):
                self.delete_loose_keys()
            raise
        if len(self.loose_keys()) > already_loose:
            try:
                self.delete_loose_keys()
            except ReguiseError as error:
                raise StationError(
                    f"The change was saved, but the old key will be deleted only at the next start. {error}"
                ) from error

    def _insert(self, row: Row) -> None:
        self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", row)

    def _remove(self, where: str, values: tuple[object, ...]) -> None:
        retired = f"SELECT key_name FROM records WHERE {where} AND key_name NOT NULL"
        self._db.execute(f"INSERT OR IGNORE INTO loose_keys {retired}", values)
        self._db.execute(f"DELETE FROM records WHERE {where}", values)

    def _append(self, entry: Entry) -> None:
        (number,) = self._db.execute("SELECT coalesce(max(number), 0) + 1 FROM activity").fetchone()
        self._db.execute("INSERT INTO activity VALUES (?, ?)", (number, self._codec.seal_entry(number, entry)))
