"""A backup: records with their keys, and the activity log, in one file under one passphrase."""

import base64
import hashlib
import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reguise.errors import Cause, StationError, UnreadableInput, UsageError, WrongPassphrase
from reguise.files import BACKUP_MAGIC, replacing, require_outside_station, writing
from reguise.protection.keys import stretch
from reguise.storage.records import FORMAT, LogLine, Record
from reguise.storage.sealing import NONCE_BYTES, SALT_BYTES, Sealer

NOT_REPLACEABLE = Cause("not-a-backup-file", "{path} exists and is not a Reguise backup. Choose another name.")
NOT_A_BACKUP = Cause("not-a-backup", "{path} is not a Reguise backup.")
NEWER_BACKUP = Cause("newer-backup", "{path} is a backup from a newer Reguise. Upgrade Reguise to restore it.")
CANNOT_READ_BACKUP = Cause("cannot-read-backup", "Cannot read {path}: {why}.")
WRONG_PASSPHRASE = Cause("wrong-backup-passphrase", "That is not the backup's passphrase, or the backup is damaged.")

_HEADERS = {BACKUP_MAGIC + b"%d\n" % number: number for number in range(1, FORMAT + 1)}
_START_BYTES = len(list(_HEADERS)[-1]) + SALT_BYTES + NONCE_BYTES


@dataclass(frozen=True)
class Backup:
    records: list[Record]
    lines: list[LogLine]
    made_at: float
    """In seconds since 1970. It is only ever shown: a restore trusts no clock."""
    format: int = FORMAT


@dataclass(frozen=True)
class BackupKey:
    salt: bytes
    stretched: bytes = field(repr=False)

    @classmethod
    def of(cls, passphrase: str, salt: bytes | None = None) -> "BackupKey":
        salt = salt or secrets.token_bytes(SALT_BYTES)
        return cls(salt, stretch(passphrase, salt))


def fingerprint_of(path: Path) -> str | None:
    """What tells the backup at `path` from any other, if there is one. Raises if another kind of file is there."""
    require_outside_station(path)
    with writing(path):
        if not path.exists():
            return None
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
    if start and not start.startswith(BACKUP_MAGIC):
        raise UsageError(NOT_REPLACEABLE(path=path))
    return hashlib.sha256(start).hexdigest()[:32] if start else None


def write_backup(path: Path, backup: Backup, key: BackupKey) -> None:
    records = [
        [r.kind, r.subject.hex(), r.head, _text(r.body), _text(r.key), r.rank, r.labels, r.history]
        for r in backup.records
    ]
    contents = {"records": records, "activity": [line.fields for line in backup.lines], "made_at": backup.made_at}
    header = list(_HEADERS)[-1]
    sealed = Sealer(key.stretched).seal(json.dumps(contents).encode(), header.decode())
    with replacing(path) as draft:
        draft.write_bytes(header + key.salt + sealed)


def read_backup(path: Path, secret: str | BackupKey) -> Backup:
    """In the format in which it was written."""
    try:
        with path.open("rb") as file:
            header, salt = file.readline(32), file.read(SALT_BYTES)
            if not header.startswith(BACKUP_MAGIC) or len(salt) < SALT_BYTES:
                raise UnreadableInput(NOT_A_BACKUP(path=path))
            if header not in _HEADERS:
                raise StationError(NEWER_BACKUP(path=path))
            key = secret if isinstance(secret, BackupKey) else BackupKey.of(secret, salt)
            plain = Sealer(key.stretched).open(file.read(), header.decode())
    except OSError as error:
        raise UnreadableInput(CANNOT_READ_BACKUP(path=path, why=error.strerror)) from error
    if plain is None:
        raise WrongPassphrase(WRONG_PASSPHRASE)
    contents = json.loads(plain)
    lines = [LogLine(fields) for fields in contents["activity"]]
    made_at = contents.get("made_at") or (lines[-1].fields["time"] if lines else 0.0)
    return Backup([_record(*row) for row in contents["records"]], lines, made_at, _HEADERS[header])


def _record(kind: str, subject: str, head: Any, body: str | None, key: str | None, *mark: Any) -> Record:
    """Format 1 has no rank or labels, and format 2 no history."""
    rank, labels, history = [*mark, *[(), (), {}][len(mark) :]]
    return Record(kind, bytes.fromhex(subject), head, _bytes(body), _bytes(key), tuple(rank), tuple(labels), history)


def _text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
