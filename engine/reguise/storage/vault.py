"""What a place that keeps keys must do, and the table of such places."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from reguise.errors import Cause, ReguiseError

VAULT_FILE, TPM_FILE = "vault.db", "tpm.db"

KeyReader = Callable[[str], bytes | None]


class Vault(Protocol):
    """Keys under opaque names. A name is written once, and the store keeps the index: keyrings cannot be listed."""

    recovery_passphrase: str | None = None
    """Only a vault that was just made knows it."""

    @classmethod
    def require_available(cls) -> None:
        """Raise an error that says why, if this machine cannot keep keys here. Nothing is written."""

    @classmethod
    def create(cls, folder: Path, passphrase: str | None) -> Self: ...

    @classmethod
    def open(cls, folder: Path, passphrase: str | None) -> Self: ...

    def get(self, name: str) -> bytes | None: ...

    @contextmanager
    def reader(self) -> Iterator[KeyReader]:
        """A `get` for one thread and a short while, which may be quicker over several keys."""
        yield self.get

    def put(self, keys: dict[str, bytes]) -> None: ...

    def delete(self, names: list[str]) -> None:
        """A name that is already gone is not an error."""


@dataclass(frozen=True)
class VaultKind:
    name: str
    """As `init --keys` takes it, and as the store records it."""
    place: str
    """Follows "with its keys in"."""
    implementation: str
    """The `module:class` in `reguise.storage`, which is imported only when it is needed."""
    file: str | None = None
    """What it keeps in the station's folder."""
    needs_passphrase: bool = False

    def load(self) -> type[Vault]:
        vault: type[Vault] = pkgutil.resolve_name(f"reguise.storage.{self.implementation}")
        return vault

    def obstacle(self) -> Cause | None:
        """Why it is unavailable on this machine, if it is."""
        try:
            self.load().require_available()
        except ReguiseError as error:
            return error.cause
        return None


OS_KEYRING = VaultKind("os", "the OS keyring", "keyring_vault:KeyringVault")
PASSPHRASE_VAULT = VaultKind("passphrase", "a passphrase vault", "passphrase_vault:PassphraseVault", VAULT_FILE, True)
TPM_VAULT = VaultKind("tpm", "the TPM", "tpm_vault:TpmVault", TPM_FILE)
VAULTS = {kind.name: kind for kind in (OS_KEYRING, PASSPHRASE_VAULT, TPM_VAULT)}
