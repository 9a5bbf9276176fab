"""Keys in a file, under a vault key that only this machine's TPM, or the recovery passphrase, gives back.

Each change begins a new generation. The vault key is replaced by a hash of itself, everything is encrypted again, and
the new key is sealed to open only until the chip's counter passes that generation. After the commit, the counter is
raised to it. So a crash at any point leaves a file that opens, and the chip itself refuses every earlier one. The
recovery passphrase holds the first vault key, from which the later ones follow.
"""

import hmac
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Self

from reguise.errors import Cause, RecoveryNeeded, ReguiseError, StoreKeyMissing, TpmUnavailable, WrongPassphrase
from reguise.protection.keys import KEY_BYTES, stretch
from reguise.storage import database
from reguise.storage.passphrase_vault import VAULT_MISSING
from reguise.storage.sealing import SALT_BYTES, Sealer
from reguise.storage.tpm import TPM_OWNED, TPM_REFUSED, Policy, Tpm
from reguise.storage.vault import TPM_FILE, KeyReader, Vault

FORMAT = 1
SCHEMA = """
CREATE TABLE vault (boot_state BLOB, counter INTEGER, generation INTEGER, public BLOB, private BLOB,
                    salt BLOB, first_key BLOB, first_generation INTEGER, proof BLOB);
CREATE TABLE keys (name TEXT PRIMARY KEY, sealed BLOB NOT NULL) WITHOUT ROWID;
"""
ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
"""Without the letters and digits that look alike on paper. Five groups of five give 123 bits."""
MOST_GENERATIONS = 10**7
"""More than a chip's memory lasts, so only damage gives more."""

OTHER_TPM = Cause(
    "tpm-cleared",
    "The TPM does not know this station: it was cleared, or the folder is from another machine. "
    "The recovery passphrase opens it.",
)
BOOT_CHANGED = Cause(
    "boot-state-changed",
    "The machine's secure boot state has changed, as it may after a firmware update, so the TPM keeps the keys shut. "
    "The recovery passphrase opens them.",
)
EARLIER_COPY = Cause(
    "earlier-copy",
    "This is an earlier copy of the station's folder: its keys have changed since. Put the latest one back.",
)
OWNED_SINCE = Cause(
    "tpm-owned-since",
    "The TPM has been given an owner password, or its owner hierarchy is turned off. The recovery passphrase and that "
    "password open the station for good.",
)
SEAL_DAMAGED = Cause(
    "seal-damaged", "The sealed key in {path} may be damaged. {why} The recovery passphrase can mend it."
)
BOOT_UNMEASURED = Cause(
    "boot-unmeasured",
    "This machine's firmware does not measure its boot (PCR 7 is blank), so any system that is started on it can open "
    "the keys. Boot by UEFI with Secure Boot on, and then recover the station.",
)
WRONG_RECOVERY = Cause("wrong-recovery-passphrase", "That is not this station's recovery passphrase.")


@dataclass(frozen=True)
class _Header:
    boot_state: bytes
    counter: int
    generation: int
    public: bytes = b""
    private: bytes = b""
    salt: bytes = b""
    first_key: bytes = b""
    """The vault key of `first_generation`, under the recovery passphrase."""
    first_generation: int = 0
    proof: bytes = b""

    @property
    def policy(self) -> Policy:
        return Policy(self.boot_state, self.counter, self.generation)

    @property
    def context(self) -> str:
        """What `proof` vouches for, so that nobody can have the next key sealed to a policy of their own."""
        return _context(f"{self.boot_state.hex()}/{self.counter}/{self.generation}")

    def fits(self, key: bytes) -> bool:
        return Sealer(key).open(self.proof, self.context) is not None


class TpmVault(Vault):
    """Use it only under the store's lock. It unseals once, when a key is first needed."""

    def __init__(self, folder: Path, passphrase: str | None) -> None:
        self._path, self._passphrase = folder / TPM_FILE, passphrase
        self._key = b""
        self._seen: tuple[_Header, int] | None = None

    @classmethod
    def require_available(cls) -> None:
        tpm = Tpm()
        tpm.boot_state()
        tpm.require_owner_access()

    @classmethod
    def create(cls, folder: Path, passphrase: str | None) -> Self:
        vault, tpm = cls(folder, None), Tpm(folder)
        key, boot_state, counter = secrets.token_bytes(KEY_BYTES), tpm.boot_state(), tpm.new_counter()
        vault.recovery_passphrase = random_passphrase()
        try:
            tpm.keep_parent()
            header = _Header(boot_state, counter, vault._count(counter))
            header = vault._sealed(_with_recovery(header, key, vault.recovery_passphrase), key)
            database.create(vault._path, SCHEMA, FORMAT, {"vault": vars(header)})
        except ReguiseError:
            with suppress(TpmUnavailable):
                tpm.delete_counter(counter)
            raise
        return vault

    @classmethod
    def open(cls, folder: Path, passphrase: str | None) -> Self:
        """With the recovery passphrase it needs no chip, until a key changes."""
        if not (folder / TPM_FILE).exists():
            raise StoreKeyMissing(VAULT_MISSING(path=folder / TPM_FILE))
        return cls(folder, passphrase)

    @contextmanager
    def reader(self) -> Iterator[KeyReader]:
        with ExitStack() as held:
            connect = database.lazily(held, self._path, FORMAT)

            def get(name: str) -> bytes | None:
                self._unlock(connect())
                rows = connect().execute("SELECT sealed FROM keys WHERE name = ?", (name,)).fetchall()
                return Sealer(self._key).open(rows[0][0], _context(name)) if rows else None

            yield get

    def warning(self) -> Cause | None:
        with database.connect(self._path, FORMAT) as db:
            return BOOT_UNMEASURED if set(self._header(db).boot_state) in ({0x00}, {0xFF}) else None

    def put(self, keys: dict[str, bytes]) -> None:
        self._change(keys, [])

    def delete(self, names: list[str]) -> None:
        """After a crash the store repeats this, which also raises a counter that was left behind."""
        if names:
            self._change({}, names)

    def counter(self) -> int:
        """The NV index that it takes up in the chip."""
        with database.connect(self._path, FORMAT) as db:
            self._count(counter := self._unlock(db).counter)  # Raises if the chip no longer answers.
        return counter

    def recover(self, passphrase: str, *, even_if_earlier: bool, a_copy: bool, owner_password: str | None) -> None:
        """Seal the vault to this chip and this boot state. A copy takes a counter of its own."""
        with database.connect(self._path, FORMAT) as db:
            header = self._header(db)
            self._key, tpm = self._recovered(header, passphrase), Tpm(self._path.parent, owner_password)
            if not even_if_earlier:
                self._refuse_earlier(header)
            tpm.keep_parent()
            if a_copy or tpm.count(header.counter) is None:
                header = replace(header, counter=tpm.new_counter(), generation=0)
            self._start_again(db, replace(header, boot_state=tpm.boot_state()), passphrase)

    def replace_recovery_passphrase(self) -> str:
        with database.connect(self._path, FORMAT) as db:
            self._start_again(db, self._unlock(db), passphrase := random_passphrase())
        self._passphrase = self._passphrase and passphrase
        return passphrase

    @property
    def _tpm(self) -> Tpm:
        return Tpm(self._path.parent)

    def _header(self, db: sqlite3.Connection) -> _Header:
        row = next(iter(db.execute("SELECT * FROM vault").fetchall()), ())
        if list(map(type, row)) != list(map(type, astuple(_Header(b"", 0, 0)))):
            raise database.damaged(self._path)
        return _Header(*row)

    def _unlock(self, db: sqlite3.Connection) -> _Header:
        """The file's change time shows an earlier copy that was put back under a running program."""
        header = self._header(db)
        if (seen := (header, self._path.stat().st_ctime_ns)) != self._seen:
            if self._passphrase is not None:
                with suppress(TpmUnavailable):
                    self._refuse_earlier(header)
                self._key = self._recovered(header, self._passphrase)
            elif self._seen and header.fits(key := _later(self._key, header.generation - self._seen[0].generation)):
                self._require_current(header)
                self._key = key
            else:
                self._key = self._unsealed(header)
            self._seen = seen
        return header

    def _count(self, counter: int) -> int:
        count = self._tpm.count(counter)
        if count is None:
            raise RecoveryNeeded(OTHER_TPM)
        return count

    def _require_current(self, header: _Header) -> None:
        if self._count(header.counter) > header.generation:
            raise RecoveryNeeded(EARLIER_COPY)

    def _refuse_earlier(self, header: _Header) -> None:
        """Another machine's chip cannot tell."""
        if self._tpm.count(header.counter) is not None:
            self._require_current(header)

    def _unsealed(self, header: _Header) -> bytes:
        try:
            key = self._proved(header, self._tpm.unseal(header.public, header.private, header.policy))
        except TpmUnavailable as error:
            if error.cause == TPM_OWNED:
                raise RecoveryNeeded(OWNED_SINCE) from error
            if error.cause.code != TPM_REFUSED.code:
                raise
            self._require_current(header)
            if self._tpm.boot_state() != header.boot_state:
                raise RecoveryNeeded(BOOT_CHANGED) from error
            raise RecoveryNeeded(SEAL_DAMAGED(path=self._path, why=error)) from error
        self._tpm.keep_parent()  # A station from before the parent was kept.
        return key

    def _recovered(self, header: _Header, passphrase: str) -> bytes:
        key = _recovery_sealer(passphrase, header.salt).open(header.first_key, _context("recovery"))
        if key is None:
            raise WrongPassphrase(WRONG_RECOVERY)
        return self._proved(header, _later(key, header.generation - header.first_generation))

    def _proved(self, header: _Header, key: bytes) -> bytes:
        if not header.fits(key):
            raise database.damaged(self._path)
        return key

    def _sealed(self, header: _Header, key: bytes) -> _Header:
        public, private = self._tpm.seal(key, header.policy)
        return replace(header, public=public, private=private, proof=Sealer(key).seal(b"", header.context))

    def _change(self, added: dict[str, bytes], deleted: list[str]) -> None:
        with database.connect(self._path, FORMAT) as db:
            header = self._unlock(db)
            key = _later(self._key, 1)
            self._commit(db, self._sealed(replace(header, generation=header.generation + 1), key), key, added, deleted)

    def _start_again(self, db: sqlite3.Connection, header: _Header, passphrase: str) -> None:
        """With a vault key that follows from no earlier one."""
        key, generation = secrets.token_bytes(KEY_BYTES), max(header.generation, self._count(header.counter)) + 1
        header = _with_recovery(replace(header, generation=generation), key, passphrase)
        self._commit(db, self._sealed(header, key), key, {}, [])

    def _commit(
        self, db: sqlite3.Connection, header: _Header, key: bytes, added: dict[str, bytes], deleted: list[str]
    ) -> None:
        old, new, count = Sealer(self._key), Sealer(key), self._count(header.counter)
        if count >= header.generation:
            raise RecoveryNeeded(EARLIER_COPY)
        with db:
            db.executemany("DELETE FROM keys WHERE name = ?", [(name,) for name in deleted])
            kept = {name: old.open(sealed, _context(name)) for name, sealed in db.execute("SELECT * FROM keys")}
            rows = [(name, new.seal(plain, _context(name))) for name, plain in (kept | added).items() if plain]
            db.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?)", rows)
            db.execute("DELETE FROM vault")
            db.execute("INSERT INTO vault VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(header))
        self._key, self._seen = key, (header, self._path.stat().st_ctime_ns)
        for _ in range(header.generation - count):
            self._tpm.increment(header.counter)


def _later(key: bytes, generations: int) -> bytes:
    for _ in range(generations if generations < MOST_GENERATIONS else 0):
        key = hmac.digest(key, b"reguise/next-generation", "sha256")
    return key


def random_passphrase() -> str:
    return "-".join("".join(secrets.choice(ALPHABET) for _ in range(5)) for _ in range(5))


def _recovery_sealer(passphrase: str, salt: bytes) -> Sealer:
    """Case, spaces and hyphens do not count."""
    return Sealer(stretch("".join(filter(str.isalnum, passphrase.upper())), salt))


def _with_recovery(header: _Header, key: bytes, passphrase: str) -> _Header:
    salt = secrets.token_bytes(SALT_BYTES)
    first_key = _recovery_sealer(passphrase, salt).seal(key, _context("recovery"))
    return replace(header, salt=salt, first_key=first_key, first_generation=header.generation)


def _context(name: str) -> str:
    return f"reguise/tpm/{FORMAT}/{name}"
