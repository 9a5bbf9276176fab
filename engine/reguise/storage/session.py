"""Reading and changing the store while holding its lock.

A key change spans the store and the vault. The `loose_keys` table makes it safe: it names every key that may
be in the vault while no record needs it. A new key is noted there, written and read back; one commit then
writes the record and swaps the note for the old key's; last, whatever is noted is deleted. After a crash at
any point, deleting what is noted leaves exactly the keys that the records need.
"""

import itertools
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from reguise.errors import Cause, DamagedRecord, KeyMissing, ReguiseError, StationError
from reguise.storage.records import PERSON, STATION, Amendment, Change, Codec, Deletion, LogLine, Record, Row
from reguise.storage.vault import KEY_NOT_KEPT, KeyReader, Vault

DAMAGED_RECORD = Cause("damaged-record", "A {kind} record was altered or damaged.")
KEY_MISSING = Cause("key-missing", "The key of a {kind} record is missing.")
OLD_KEY_LEFT = Cause(
    "old-key-left", "The change was saved, but the old key will be deleted only at the next start. {why}"
)

_WHOLE = "SELECT kind, id, key_name, head, body, mark FROM records"
_HEADS = "SELECT kind, id, key_name, head, NULL, mark FROM records"


class Session:
    def __init__(
        self,
        db: sqlite3.Connection,
        vault: Vault,
        read_key: KeyReader,
        codec: Codec,
        *,
        read_only: bool = False,
        if_a_copy: Callable[[], Cause | None] = lambda: None,
    ) -> None:
        self._db = db
        self._vault = vault
        self._read_key = read_key
        self._codec = codec
        self._read_only = read_only
        self._if_a_copy = if_a_copy

    def get(self, kind: str, subject: bytes, *, whole: bool = False) -> Record | None:
        """The record's head, or with `whole` its body and key too."""
        row = self._row(kind, subject, whole)
        if row is None:
            return None
        record = self._codec.open(row)
        if record is None or record.subject != subject or (whole and bool(row.key_name) != bool(record.body)):
            raise DamagedRecord(DAMAGED_RECORD(kind=kind))
        if not (whole and row.key_name):
            return record
        key = self._read_key(row.key_name)
        if key is None:
            raise KeyMissing(KEY_MISSING(kind=kind))
        return replace(record, key=key)

    def header_even_if_damaged(self, kind: str, subject: bytes) -> Record | None:
        """As much of a record as can be read: of a damaged one, at most the rank, labels and history."""
        row = self._row(kind, subject)
        return row and (self._codec.open_header(row) or Record(kind, subject, {}))

    def headers_even_if_damaged(self, kind: str) -> list[Record]:
        """Every record of a kind, but for those too damaged to say whose they are."""
        return list(filter(None, map(self._codec.open_header, self._rows(f"{_HEADS} WHERE kind=?", kind))))

    def find(self, label: str) -> list[Record]:
        """The headers of the records that have a label."""
        query = f"{_HEADS} WHERE (kind, id) IN (SELECT kind, id FROM labels WHERE token=?)"
        found = map(self._codec.open_header, self._rows(query, self._codec.token_of(label)))
        return [record for record in found if record and label in record.labels]

    def has(self, kind: str, subject: bytes, *, keyed: bool = False) -> bool:
        """Whether there is such a row, damaged or not."""
        query = "SELECT 1 FROM records WHERE kind=? AND id=? AND (key_name IS NOT NULL OR NOT ?)"
        return bool(self._db.execute(query, (kind, self._codec.id_of(subject), keyed)).fetchone())

    def heads(self, kind: str) -> list[Record]:
        """Every record of a kind whose head is not damaged."""
        return list(filter(None, map(self._codec.open, self._rows(f"{_HEADS} WHERE kind=?", kind))))

    def keyed(self, kind: str) -> set[str]:
        """The key names of a kind's records. A record's key never changes while its name stays."""
        query = "SELECT key_name FROM records WHERE kind=? AND key_name NOT NULL"
        return {name for (name,) in self._db.execute(query, (kind,))}

    def vault_order(self) -> Callable[[str, bytes], str]:
        """Sort by this, of a kind and a subject, and a batch of changes touches few of the vault's entries."""
        groups, query = self._vault.groups(), "SELECT kind, id, key_name FROM records WHERE key_name NOT NULL"
        by_place = {(kind, row_id): groups.get(name, "") for kind, row_id, name in self._db.execute(query)}
        return lambda kind, subject: by_place.get((kind, self._codec.id_of(subject)), "")

    def head_keyed_by(self, key_name: str) -> Record | None:
        return next(map(self._codec.open, self._rows(f"{_HEADS} WHERE key_name=?", key_name)), None)

    def keys_version(self) -> bytes:
        """Changes whenever a key is added or retired, or a body is amended."""
        version: bytes = self._db.execute("SELECT keys_version FROM station").fetchone()[0]
        return version

    def station_id(self) -> str:
        return str(self._db.execute("SELECT id FROM station").fetchone()[0])

    def cancellations(self) -> int:
        """Rises whenever a key is retired or a person is removed: whenever earlier backups come to hold too much."""
        return int(self._db.execute("SELECT cancellations FROM station").fetchone()[0])

    def require_original(self) -> None:
        """Raise if this folder may be a copy that shares another's keys."""
        if cause := self._if_a_copy():
            raise StationError(cause)

    def kinds(self) -> list[str]:
        """Found by skipping through the index, however many rows there are."""
        kinds, query = [""], "SELECT min(kind) FROM records WHERE kind > ?"
        while isinstance(kind := self._db.execute(query, kinds[-1:]).fetchone()[0], str) and kind > kinds[-1]:
            kinds.append(kind)
        return kinds[1:]

    def counts(self) -> dict[str, int]:
        """The number of rows of each kind, damaged or not."""
        return dict(self._db.execute("SELECT kind, count(*) FROM records GROUP BY kind"))

    def neighbours(self, kind: str, subject: bytes, most: int) -> list[Record]:
        """The records that follow a subject, round a ring whose order only the store key knows."""
        start, query = self._codec.id_of(subject), f"{_HEADS} WHERE kind=? AND id %s ? ORDER BY id LIMIT ?"
        rows = [row for side in (">", "<=") for row in self._rows(query % side, kind, start, most)]
        return list(filter(None, map(self._codec.open, rows[:most])))

    def lines(self, *, before: int | None = None, oldest_first: bool = False) -> Iterator[LogLine]:
        """The activity log, less any damaged lines."""
        query = f"SELECT number, sealed FROM activity WHERE number < ? ORDER BY 1 {'' if oldest_first else 'DESC'}"
        for number, sealed in self._db.execute(query, (2**62 if before is None else before,)):
            if line := self._codec.open_line(number, sealed):
                yield line

    def last_line_number(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(number), 0) FROM activity").fetchone()[0])

    def commit(self, *changes: Change) -> None:
        """Make all the changes or none, and delete the keys that they leave unused."""
        records = [change for change in changes if isinstance(change, Record) and change.key]
        with self._new_keys([record.key for record in records if record.key]) as names:
            self.apply(changes, dict(zip(map(id, records), names, strict=True)))

    def apply(self, changes: Iterable[Change], key_names: dict[int, str]) -> None:
        """Make changes within the caller's transaction. `key_names` is by the `id` of each record that has a key."""
        new_numbers, lines = itertools.count(self.last_line_number() + 1), []
        for change in changes:
            if isinstance(change, LogLine):
                number = change.number or next(new_numbers)
                lines.append((number, self._codec.seal_line(number, change)))
            elif isinstance(change, Amendment):
                old = self._row(change.record.kind, change.record.subject, whole=True)
                key_name, body = (old.key_name, old.body) if old else (None, None)
                row = self._codec.seal(replace(change.record, body=change.body), key_name)
                self._write(row._replace(body=row.body or body), change.record, self._codec)
                if change.body:
                    self._new_keys_version()
            else:
                self._remove("kind=? AND id=?", change.kind, self._codec.id_of(change.subject))
                if isinstance(change, Deletion) and change.kind == PERSON:
                    self._count_cancellation()
                if isinstance(change, Record):
                    self._write(self._codec.seal(change, key_names.get(id(change))), change, self._codec)
        self._db.executemany("INSERT OR REPLACE INTO activity VALUES (?, ?)", lines)
        if key_names:
            self._new_keys_version()

    def forget_lines(self, up_to: int) -> None:
        """On a full disk this does nothing, so that a change which was just committed is not reported as failed."""
        with suppress(sqlite3.OperationalError), self._db:
            self._db.execute("DELETE FROM activity WHERE number <= ?", (up_to,))

    def keep_newest(self, kind: str, most: int) -> None:
        with self._db:
            newest = "SELECT rowid FROM records WHERE kind=? ORDER BY rowid DESC LIMIT ?"
            self._remove(f"kind=? AND rowid NOT IN ({newest})", kind, kind, most)

    def replace_store_key(self) -> int:
        """Encrypt everything under a new store key, and return how many records were dropped.

        A damaged record stays, as damaged, since its absence could lift a lockout, a rule or a removal. Only one that
        is about nobody known is dropped.
        """
        store_key = secrets.token_bytes(32)
        codec, dropped = Codec(store_key), 0
        known = [STATION, *(record.subject for kind in self.kinds() for record in self.headers_even_if_damaged(kind))]
        subjects = {self._codec.id_of(subject): subject for subject in known}
        with self._new_keys([store_key]) as (name,):
            self._db.execute("DELETE FROM labels")
            for (rowid,) in self._db.execute("SELECT rowid FROM records ORDER BY rowid").fetchall():
                (row,) = self._rows(f"{_WHOLE} WHERE rowid=?", rowid)
                if row.id not in subjects:
                    self._remove("rowid=?", rowid)
                    dropped += 1
                    continue
                self._db.execute("DELETE FROM records WHERE rowid=?", (rowid,))
                whole, head = self._codec.open(row), self._codec.open(row._replace(body=None))
                record = whole or self._codec.open_header(row) or Record(row.kind, subjects[row.id], {})
                new = codec.seal(record, row.key_name)
                self._write(new if whole else new._replace(head=new.head if head else b"", body=b""), record, codec)
            resealed = [(line.number, codec.seal_line(line.number or 0, line)) for line in self.lines()]
            self._db.execute("DELETE FROM activity")
            self._db.executemany("INSERT INTO activity VALUES (?, ?)", resealed)
            self._db.execute("INSERT OR IGNORE INTO loose_keys SELECT key_name FROM station WHERE key_name NOT NULL")
            self._db.execute("UPDATE station SET key_name=?", (name,))
        self._codec = codec
        return dropped

    def loose_keys(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM loose_keys")]

    def delete_loose_keys(self) -> None:
        names = self.loose_keys()
        if names and not self._read_only and not self._if_a_copy():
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
                self.require_original()
                with self._db:
                    self._db.executemany("INSERT INTO loose_keys VALUES (?)", notes)
                self._vault.put(named)
                with self._vault.reader() as read_back:
                    if any(read_back(name) != key for name, key in named.items()):
                        raise StationError(KEY_NOT_KEPT)
            with self._db:
                yield list(named)
                self._db.executemany("DELETE FROM loose_keys WHERE name=?", notes)
                if len(self.loose_keys()) > already_loose:
                    self.require_original()
        except Exception:
            with suppress(ReguiseError, sqlite3.Error):
                self.delete_loose_keys()
            raise
        if len(self.loose_keys()) > already_loose:
            try:
                self.delete_loose_keys()
            except ReguiseError as error:
                raise StationError(OLD_KEY_LEFT(why=error)) from error

    def _row(self, kind: str, subject: bytes, whole: bool = False) -> Row | None:
        query = f"{_WHOLE if whole else _HEADS} WHERE kind=? AND id=?"
        return next(self._rows(query, kind, self._codec.id_of(subject)), None)

    def _rows(self, query: str, *values: object) -> Iterator[Row]:
        return map(Row._make, self._db.execute(query, values).fetchall())

    def _write(self, row: Row, record: Record, codec: Codec) -> None:
        self._db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", row)
        if record.rank:
            self._db.execute("DELETE FROM labels WHERE kind=? AND id=?", (row.kind, row.id))
            tokens = [(row.kind, row.id, codec.token_of(label)) for label in record.labels]
            self._db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", tokens)

    def _remove(self, where: str, *values: object) -> None:
        retired = f"SELECT key_name FROM records WHERE {where} AND key_name NOT NULL"
        if self._db.execute(f"INSERT OR IGNORE INTO loose_keys {retired}", values).rowcount:
            self._new_keys_version()
            self._count_cancellation()
        self._db.execute(f"DELETE FROM records WHERE {where}", values)

    def _count_cancellation(self) -> None:
        self._db.execute("UPDATE station SET cancellations = cancellations + 1")

    def _new_keys_version(self) -> None:
        self._db.execute("UPDATE station SET keys_version=randomblob(16)")
