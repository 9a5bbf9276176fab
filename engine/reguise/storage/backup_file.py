"""A backup: records with their keys, and the activity log, in one file under one passphrase."""

import base64
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from reguise.errors import StationError, UnreadableInput, UsageError, WrongPassphrase
from reguise.files import replacing, writing
from reguise.protection.keys import stretch
from reguise.storage.records import Entry, Record
from reguise.storage.sealing import SALT_BYTES, Sealer

MAGIC = b"reguise backup "
HEADER = MAGIC + b"1\n"


@dataclass(frozen=True)
class Backup:
    records: list[Record]
    entries: list[Entry]


def require_replaceable(path: Path) -> None:
    """A backup takes the place of nothing but another backup."""
    with writing(path):
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(MAGIC)) not in (MAGIC, b""):
                    raise UsageError(f"{path} exists and is not a Reguise backup. Choose another name.")


def write_backup(path: Path, backup: Backup, passphrase: str) -> None:
    contents = {
        "records": [[r.kind, r.subject.hex(), r.head, _text(r.body), _text(r.key)] for r in backup.records],
        "activity": [entry.fields for entry in backup.entries],
    }
    salt = secrets.token_bytes(SALT_BYTES)
    sealed = Sealer(stretch(passphrase, salt)).seal(json.dumps(contents).encode(), HEADER.decode())
    with replacing(path) as draft:
        draft.write_bytes(HEADER + salt + sealed)


def read_backup(path: Path, passphrase: str) -> Backup:
    try:
        with path.open("rb") as file:
            header, salt = file.read(len(HEADER)), file.read(SALT_BYTES)
            if not header.startswith(MAGIC) or len(salt) < SALT_BYTES:
                raise UnreadableInput(f"{path} is not a Reguise backup.")
            if header != HEADER:
                raise StationError(f"{path} is a backup from a newer Reguise. Upgrade Reguise to restore it.")
            plain = Sealer(stretch(passphrase, salt)).open(file.read(), HEADER.decode())
    except OSError as error:
        raise UnreadableInput(f"Cannot read {path}: {error.strerror}.") from error
    if plain is None:
        raise WrongPassphrase("That is not the backup's passphrase, or the backup is damaged.")
    contents = json.loads(plain)
    records = [
        Record(kind, bytes.fromhex(subject), head, _bytes(body), _bytes(key))
        for kind, subject, head, body, key in contents["records"]
    ]
    return Backup(records, [Entry(fields) for fields in contents["activity"]])


def _text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)
