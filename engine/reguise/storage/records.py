"""What the store holds, and how each record is encrypted and bound to its place."""

import hmac
import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reguise.storage.sealing import Sealer

FORMAT = 3
SUBJECT_BYTES = 32
STATION = bytes(SUBJECT_BYTES)
"""The subject of records that are about the station and not about a person."""
PERSON = "person"
"""The kind that every other record about a subject goes with."""

_CONTEXT = "reguise/1"
"""Rows are sealed alike in every format so far."""

Fields = dict[str, Any]
Rank = tuple[float, ...]


@dataclass(frozen=True)
class Record:
    """One `kind` of fact about one `subject`. The head is small and quick to list; the body is a template."""

    kind: str
    subject: bytes
    head: Fields
    body: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)
    """Kept in the vault, under a fresh name each time that the record is written."""
    rank: Rank = ()
    """Orders the versions of a record. Only one that has a rank has its labels and history kept."""
    labels: tuple[str, ...] = ()
    """What else it can be found by."""
    history: Fields = field(default_factory=dict)
    """The changes that it has been through, by which a restore merges it."""


@dataclass(frozen=True)
class Amendment:
    """A new head for a record whose key stays as it is. So does its body, unless `body` is given."""

    record: Record
    body: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Deletion:
    kind: str
    subject: bytes


@dataclass(frozen=True)
class LogLine:
    """A line of the activity log. With a number, it takes the place of that line."""

    fields: Fields
    number: int | None = None


Change = Record | Amendment | Deletion | LogLine


class Row(NamedTuple):
    kind: str
    id: bytes
    key_name: str | None
    head: bytes
    body: bytes | None
    mark: bytes | None
    """A second copy of the subject, rank, labels and history: whose a damaged head was, and how new."""


class Codec:
    """The store key, as the two things that it does: hide whom a row is about, and seal the row."""

    def __init__(self, store_key: bytes) -> None:
        self._index_key = hmac.digest(store_key, b"reguise/index", "sha256")
        self._sealer = Sealer(hmac.digest(store_key, b"reguise/seal", "sha256"))

    def id_of(self, subject: bytes) -> bytes:
        return hmac.digest(self._index_key, subject, "sha256")

    def token_of(self, label: str) -> bytes:
        return hmac.digest(self._index_key, f"label/{label}".encode(errors="surrogatepass"), "sha256")

    def seal(self, record: Record, key_name: str | None) -> Row:
        row_id = self.id_of(record.subject)
        place = _place(record.kind, row_id, key_name)
        marked: Fields = {"_rank": record.rank, "_labels": record.labels} if record.rank else {}
        marked |= {"_history": record.history} if record.history else {}
        head = self._sealer.seal(record.subject + _padded({**record.head, **marked}), f"{place}/head")
        body = None if record.body is None else self._sealer.seal(record.body, f"{place}/body")
        mark = self._sealer.seal(record.subject + _padded(marked), _mark_place(record.kind, row_id)) if marked else None
        return Row(record.kind, row_id, key_name, head, body, mark)

    def open(self, row: Row) -> Record | None:
        """None if the row was altered or moved. A row read without its body gives a record without one."""
        if not isinstance(row.id, bytes):
            return None
        place = _place(row.kind, row.id, row.key_name)
        head = self._sealer.open(row.head, f"{place}/head")
        body = None if row.body is None else self._sealer.open(row.body, f"{place}/body")
        if head is None or (body is None) != (row.body is None):
            return None
        return _record(row.kind, head, body)

    def open_header(self, row: Row) -> Record | None:
        """The record's head or, if that is damaged, a record with only the subject, rank, labels and history."""
        if (record := self.open(row._replace(body=None))) or not (row.mark and isinstance(row.id, bytes)):
            return record
        mark = self._sealer.open(row.mark, _mark_place(row.kind, row.id))
        return None if mark is None else _record(row.kind, mark, None)

    def seal_line(self, number: int, line: LogLine) -> bytes:
        return self._sealer.seal(_padded(line.fields), f"{_CONTEXT}/activity/{number}")

    def open_line(self, number: int, sealed: bytes) -> LogLine | None:
        plain = self._sealer.open(sealed, f"{_CONTEXT}/activity/{number}")
        return None if plain is None else LogLine(json.loads(plain.decode()), number)


def _record(kind: str, plain: bytes, body: bytes | None) -> Record:
    head = json.loads(plain[SUBJECT_BYTES:].decode())
    rank, labels = tuple(head.pop("_rank", ())), tuple(head.pop("_labels", ()))
    return Record(kind, plain[:SUBJECT_BYTES], head, body, None, rank, labels, head.pop("_history", {}))


def _place(kind: str, row_id: bytes, key_name: str | None) -> str:
    return f"{_CONTEXT}/{kind}/{row_id.hex()}/{key_name or ''}"


def _mark_place(kind: str, row_id: bytes) -> str:
    return f"{_place(kind, row_id, None)}/mark"


def _padded(fields: Fields) -> bytes:
    """JSON, with spaces up to a multiple of 64 bytes, so that a row's size says little about a name."""
    text = json.dumps(fields, separators=(",", ":")).encode()
    return text + b" " * (-len(text) % 64)
