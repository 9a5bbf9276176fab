"""The operating system's keyring: which backends are trusted, and what their errors mean."""

import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import keyring.core
import keyring.errors
from keyring.backend import KeyringBackend

from reguise.errors import Cause, KeyringUnavailable

NATIVE = {
    "darwin": "keyring.backends.macOS.Keyring",
    "win32": "keyring.backends.Windows.WinVaultKeyring",
    "linux": "keyring.backends.SecretService.Keyring",
}
TRUSTED = {*NATIVE.values(), "keyring.backends.kwallet.DBusKeyring", "keyring.backends.libsecret.Keyring"}
"""The null backend accepts writes, and the chainer can hide a plaintext one, so only these are used."""
ACCOUNT = "reguise"
_NOT_ENOUGH_MEMORY = 8
"""What Windows answers when its credential store is full."""

KEYRING_UNSAFE = Cause("keyring-unsafe", "The keyring backend {backend} is not a safe place for keys.")
KEYRING_LOCKED = Cause("keyring-locked", "The OS keyring is locked. Unlock it and try again.")
KEYRING_FULL = Cause(
    "keyring-full",
    "Windows' credential store is full: it holds about 1,400 entries. Remove some in Credential Manager, "
    "other than Reguise's, or restore a backup to a station with a passphrase vault.",
)
KEYCHAIN_DENIED = Cause(
    "keychain-denied",
    "macOS did not let Reguise use a key. It asks once for each entry, and again when Reguise or Python is upgraded: "
    "unlock the keychain, and choose Always Allow. A passphrase vault needs no such answers.",
)
KEYRING_FAILED = Cause("keyring-unavailable", "The OS keyring is not available ({why}).")


class OsKeyring:
    """Each entry has a service name of its own: Windows shuffles, and keeps copies of, secrets that share one."""

    def __init__(self) -> None:
        with _explained():
            self._backend = _trusted_backend()
        self._reader = _SecretService(self._backend) if _kind(self._backend) == NATIVE["linux"] else self._backend

    def get(self, name: str) -> str | None:
        with _explained():
            return self._reader.get_password(_service(name), ACCOUNT) or None

    def put(self, name: str, text: str) -> None:
        with _explained():
            self._backend.set_password(_service(name), ACCOUNT, text)

    def delete(self, name: str) -> None:
        with _explained():
            try:
                self._backend.delete_password(_service(name), ACCOUNT)
            except keyring.errors.PasswordDeleteError:
                # macOS raises this both for an entry that is gone and for one that it refuses to delete.
                if self._backend.get_password(_service(name), ACCOUNT):
                    raise


def _service(name: str) -> str:
    return f"reguise-{name}"


class _SecretService:
    """Reads over one connection. The backend's `get_password` connects anew each time: five sixths of its work."""

    def __init__(self, backend: Any) -> None:
        self._backend, self._lock = backend, threading.Lock()
        self._collection: Any = None
        self._process = 0

    def get_password(self, service: str, username: str) -> str | None:
        with self._lock:
            with suppress(Exception):  # The keyring may have been restarted since.
                # Some keyrings seem empty while they are locked. Connecting asks the user to unlock them.
                if self._process == os.getpid() and not self._collection.is_locked():
                    return self._read(service, username)
            self._collection, self._process = self._backend.get_preferred_collection(), os.getpid()
            weakref.finalize(self._collection, self._collection.connection.close)
            return self._read(service, username)

    def _read(self, service: str, username: str) -> str | None:
        labels = self._backend.schemes[self._backend.scheme]
        for item in self._collection.search_items({labels["service"]: service, labels["username"]: username}):
            self._backend.unlock(item)
            secret, self._collection.session = item.get_secret(), item.session
            return str(secret.decode())
        return None


def _kind(backend: KeyringBackend) -> str:
    return f"{type(backend).__module__}.{type(backend).__name__}"


def _trusted_backend() -> KeyringBackend:
    chosen = keyring.core.load_env() or keyring.core.load_config()
    backend = chosen or keyring.core.load_keyring(NATIVE.get(sys.platform, NATIVE["linux"]))
    kind = _kind(backend)
    if kind not in TRUSTED:
        raise KeyringUnavailable(KEYRING_UNSAFE(backend=kind))
    if kind == NATIVE["win32"]:
        # Or Windows copies the keys to every machine that the account signs in to.
        # It must be assigned: `with_properties` goes round the descriptor that the backend reads.
        backend.persist = "local machine"  # type: ignore[attr-defined]
    return backend


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KeyringUnavailable:
        raise
    except keyring.errors.KeyringLocked as error:
        raise KeyringUnavailable(KEYCHAIN_DENIED if sys.platform == "darwin" else KEYRING_LOCKED) from error
    except Exception as error:  # Windows and D-Bus raise errors that are not `KeyringError`.
        full = getattr(error, "winerror", None) == _NOT_ENOUGH_MEMORY and getattr(error, "funcname", "") == "CredWrite"
        raise KeyringUnavailable(KEYRING_FULL if full else KEYRING_FAILED(why=str(error).rstrip("."))) from error
