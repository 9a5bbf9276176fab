"""The operating system's keyring: which backends are trusted, and what their errors mean."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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


EntryReader = Callable[[str], str | None]


class OsKeyring:
    """Each entry has a service name of its own: Windows shuffles, and keeps copies of, secrets that share one."""

    def __init__(self) -> None:
        with _explained():
            self._backend = _trusted_backend()

    def get(self, name: str) -> str | None:
        with _explained():
            return self._backend.get_password(_service(name), ACCOUNT) or None

    @contextmanager
    def reader(self) -> Iterator[EntryReader]:
        """A `get` for one thread and a short while, which may be quicker over several entries."""
        with ExitStack() as held:
            yield _sharing_a_connection(self._backend, held) if _kind(self._backend) == NATIVE["linux"] else self.get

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


def _sharing_a_connection(backend: Any, held: ExitStack) -> EntryReader:
    """The Secret Service's `get_password` connects and agrees a session key each time: five sixths of its work."""

    @functools.cache
    def collection() -> Any:
        opened = backend.get_preferred_collection()
        held.callback(opened.connection.close)
        return opened

    def get(name: str) -> str | None:
        with _explained():
            labels = backend.schemes[backend.scheme]
            for item in collection().search_items({labels["service"]: _service(name), labels["username"]: ACCOUNT}):
                backend.unlock(item)
                secret, collection().session = item.get_secret(), item.session
                return str(secret.decode()) or None
        return None

    return get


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
