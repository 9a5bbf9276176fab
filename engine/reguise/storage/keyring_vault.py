"""Keys in the operating system's keyring."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import keyring.core
import keyring.errors
from keyring.backend import KeyringBackend

from reguise.errors import KeyringUnavailable

NATIVE = {
    "darwin": "keyring.backends.macOS.Keyring",
    "win32": "keyring.backends.Windows.WinVaultKeyring",
    "linux": "keyring.backends.SecretService.Keyring",
}
TRUSTED = {*NATIVE.values(), "keyring.backends.kwallet.DBusKeyring", "keyring.backends.libsecret.Keyring"}
"""The null backend accepts writes, and the chainer can hide a plaintext one, so only these are used."""
ACCOUNT = "reguise"


class KeyringVault:
    """Each key has a service name of its own: Windows shuffles, and keeps copies of, secrets that share one."""

    def __init__(self) -> None:
        with _explained():
            self._backend = _trusted_backend()

    def get(self, name: str) -> bytes | None:
        with _explained():
            secret = self._backend.get_password(_service(name), ACCOUNT)
            return bytes.fromhex(secret) if secret else None

    def put(self, keys: dict[str, bytes]) -> None:
        with _explained():
            for name, key in keys.items():
                self._backend.set_password(_service(name), ACCOUNT, key.hex())

    def delete(self, names: list[str]) -> None:
        with _explained():
            for name in names:
                try:
                    self._backend.delete_password(_service(name), ACCOUNT)
                except keyring.errors.PasswordDeleteError:
                    # macOS raises this both for a key that is gone and for one that it refuses to delete.
                    if self._backend.get_password(_service(name), ACCOUNT):
                        raise


def _service(name: str) -> str:
    return f"reguise-{name}"


def _trusted_backend() -> KeyringBackend:
    chosen = keyring.core.load_env() or keyring.core.load_config()
    backend = chosen or keyring.core.load_keyring(NATIVE.get(sys.platform, NATIVE["linux"]))
    kind = f"{type(backend).__module__}.{type(backend).__name__}"
    if kind not in TRUSTED:
        raise KeyringUnavailable(
            f"The keyring backend {kind} is not a safe place for keys. "
            "Unset PYTHON_KEYRING_BACKEND, or remove it from keyringrc.cfg."
        )
    # Windows would otherwise copy the keys to every machine that the account signs in to.
    return backend.with_properties(persist="local machine")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KeyringUnavailable:
        raise
    except keyring.errors.KeyringLocked as error:
        raise KeyringUnavailable("The OS keyring is locked. Unlock it and try again.") from error
    except Exception as error:  # Windows and D-Bus raise errors that are not `KeyringError`.
        raise KeyringUnavailable(f"The OS keyring is not available ({str(error).rstrip('.')}).") from error
