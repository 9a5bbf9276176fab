"""A backup: records with their keys, and the activity log, in one file under one passphrase.

The stretched passphrase is an X25519 private key, and each file's key is agreed with it afresh. So a station can write
backups unattended while keeping nothing that opens the later ones.
"""

import base64
import hashlib
import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from reguise.errors import Cause, StationError, UnreadableInput, UsageError, WrongPassphrase
from reguise.files import BACKUP_MAGIC, replacing, require_outside_station, writing
from reguise.protection.keys import KEY_BYTES, stretch
from reguise.storage.records import FORMAT, LogLine, Record
from reguise.storage.sealing import SALT_BYTES, Sealer

NOT_REPLACEABLE = Cause("not-a-backup-file", "{path} exists and is not a Reguise backup. Choose another name.")
NOT_A_BACKUP = Cause("not-a-backup", "{path} is not a Reguise backup.")
NEWER_BACKUP = Cause("newer-backup", "{path} is a backup from a newer Reguise. Upgrade Reguise to restore it.")
CANNOT_READ_BACKUP = Cause("cannot-read-backup", "Cannot read {path}: {why}.")
WRONG_PASSPHRASE = Cause("wrong-backup-passphrase", "That is not the backup's passphrase, or the backup is damaged.")

_HEADERS = {BACKUP_MAGIC + b"%d\n" % number: number for number in range(1, FORMAT + 1)}
_START_BYTES = len(list(_HEADERS)[-1]) + SALT_BYTES + KEY_BYTES
_AGREED_SINCE_FORMAT = 3


@dataclass(frozen=True)
class Backup:
    records: list[Record]
    lines: list[LogLine]
    made_at: float
    """In seconds since 1970. It is only ever shown: a restore trusts no clock."""
    format: int = FORMAT


@dataclass(frozen=True)
class Recipient:
    """What backups are sealed to. Whoever has it can forge one, so it is kept as a secret."""

    salt: bytes
    public: bytes = field(repr=False)

    @classmethod
    def of(cls, passphrase: str) -> "Recipient":
        salt = secrets.token_bytes(SALT_BYTES)
        return cls(salt, X25519PrivateKey.from_private_bytes(stretch(passphrase, salt)).public_key().public_bytes_raw())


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


def write_backup(path: Path, backup: Backup, recipient: Recipient) -> bytes:
    """Returns the key of this file alone."""
    records = [
        [r.kind, r.subject.hex(), r.head, _text(r.body), _text(r.key), r.rank, r.labels, r.history]
        for r in backup.records
    ]
    contents = {"records": records, "activity": [line.fields for line in backup.lines], "made_at": backup.made_at}
    header, ephemeral = list(_HEADERS)[-1], X25519PrivateKey.generate()
    key = _agreed(ephemeral, recipient.public)
    sealed = Sealer(key).seal(json.dumps(contents).encode(), header.decode())
    with replacing(path) as draft:
        draft.write_bytes(header + recipient.salt + ephemeral.public_key().public_bytes_raw() + sealed)
    return key


def read_backup(path: Path, secret: str | bytes) -> Backup:
    """In the format in which it was written. `secret` is the passphrase, or the file's own key."""
    try:
        with path.open("rb") as file:
            header, salt = file.readline(32), file.read(SALT_BYTES)
            if not header.startswith(BACKUP_MAGIC) or len(salt) < SALT_BYTES:
                raise UnreadableInput(NOT_A_BACKUP(path=path))
            if header not in _HEADERS:
                raise StationError(NEWER_BACKUP(path=path))
            ephemeral = file.read(KEY_BYTES) if _HEADERS[header] >= _AGREED_SINCE_FORMAT else None
            key = secret if isinstance(secret, bytes) else _file_key(stretch(secret, salt), ephemeral)
            plain = key and Sealer(key).open(file.read(), header.decode())
    except OSError as error:
        raise UnreadableInput(CANNOT_READ_BACKUP(path=path, why=error.strerror)) from error
    if not plain:
        raise WrongPassphrase(WRONG_PASSPHRASE)
    contents = json.loads(plain)
    lines = [LogLine(fields) for fields in contents["activity"]]
    made_at = contents.get("made_at") or (lines[-1].fields["time"] if lines else 0.0)
    return Backup([_record(*row) for row in contents["records"]], lines, made_at, _HEADERS[header])


def _file_key(stretched: bytes, ephemeral: bytes | None) -> bytes | None:
    with suppress(ValueError):
        return stretched if ephemeral is None else _agreed(X25519PrivateKey.from_private_bytes(stretched), ephemeral)
    return None


def _agreed(private: X25519PrivateKey, public: bytes) -> bytes:
    both = b"".join(sorted([private.public_key().public_bytes_raw(), public]))
    shared = private.exchange(X25519PublicKey.from_public_bytes(public))
    return HKDF(SHA256(), KEY_BYTES, salt=both, info=b"reguise/backup").derive(shared)


def _record(kind: str, subject: str, head: Any, body: str | None, key: str | None, *mark: Any) -> Record:
    """Format 1 has no rank or labels, and format 2 no history."""
    missing: tuple[Any, ...] = (), (), {}
    rank, labels, history = mark + missing[len(mark) :]
    return Record(kind, bytes.fromhex(subject), head, _bytes(body), _bytes(key), tuple(rank), tuple(labels), history)


def _text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
