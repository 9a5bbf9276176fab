"""What the store holds, and how each record is encrypted and bound to its place."""

import hmac
import json
from dataclasses import dataclass, field
from typing import Any

from reguise.storage.sealing import Sealer

FORMAT = 1
SUBJECT_BYTES = 32
STATION = bytes(SUBJECT_BYTES)
"""The subject of records that are about the station and not about a person."""

Fields = dict[str, Any]
Row = tuple[str, bytes, str | None, bytes, bytes | None]
"""kind, id, key_name, head, body."""


@dataclass(frozen=True)
class Record:
    """One `kind` of fact about one `subject`. The head is small and quick to list; the body is a template."""

    kind: str
    subject: bytes
    head: Fields
    body: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)
    """Kept in the vault, under a fresh name each time that the record is written."""


@dataclass(frozen=True)
class Deletion:
    kind: str
    subject: bytes


@dataclass(frozen=True)
class Entry:
    """A line of the activity log."""

    fields: Fields


Change = Record | Deletion | Entry


class Codec:
    """The store key, as the two things that it does: hide whom a row is about, and seal the row."""

    def __init__(self, store_key: bytes) -> None:
        self._index_key = hmac.digest(store_key, b"reguise/index", "sha256")
        self._sealer = Sealer(hmac.digest(store_key, b"reguise/seal", "sha256"))

    def id_of(self, subject: bytes) -> bytes:
        return hmac.digest(self._index_key, subject, "sha256")

    def seal(self, record: Record, key_name: str | None) -> Row:
        row_id = self.id_of(record.subject)
        place = _place(record.kind, row_id, key_name)
        head = self._sealer.seal(record.subject + _padded(record.head), f"{place}/head")
        body = None if record.body is None else self._sealer.seal(record.body, f"{place}/body")
        return record.kind, row_id, key_name, head, body

    def open(self, row: Row) -> Record | None:
        """None if the row was altered or moved. A row read without its body gives a record without one."""
        kind, row_id, key_name, sealed_head, sealed_body = row
        if not isinstance(row_id, bytes):
            return None
        place = _place(kind, row_id, key_name)
        head = self._sealer.open(sealed_head, f"{place}/head")
        body = None if sealed_body is None else self._sealer.open(sealed_body, f"{place}/body")
        if head is None or (body is None) != (sealed_body is None):
            return None
        return Record(kind, head[:SUBJECT_BYTES], json.loads(head[SUBJECT_BYTES:].decode()), body)

    def seal_entry(self, number: int, entry: Entry) -> bytes:
        return self._sealer.seal(_padded(entry.fields), f"reguise/{FORMAT}/activity/{number}")

    def open_entry(self, number: int, sealed: bytes) -> Entry | None:
        plain = self._sealer.open(sealed, f"reguise/{FORMAT}/activity/{number}")
        return None if plain is None else Entry(json.loads(plain.decode()))


def _place(kind: str, row_id: bytes, key_name: str | None) -> str:
    return f"reguise/{FORMAT}/{kind}/{row_id.hex()}/{key_name or ''}"


def _padded(fields: Fields) -> bytes:
    """JSON, with spaces up to a multiple of 64 bytes, so that a row's size says little about a name."""
    text = json.dumps(fields, separators=(",", ":")).encode()
    return text + b" " * (-len(text) % 64)
