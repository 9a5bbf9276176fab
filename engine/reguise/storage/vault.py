"""What a place that keeps keys must do, and the table of such places."""

import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from reguise.errors import Cause, ReguiseError

VAULT_FILE, TPM_FILE, KEYRING_FILE = "vault.db", "tpm.db", "keyring.db"

KEY_NOT_KEPT = Cause("key-not-kept", "A new key could not be read back from where keys are kept. Nothing changed.")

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

    def reader(self) -> AbstractContextManager[KeyReader]:
        """A `get` for one thread and a short while, which is quicker over many keys. It sees each change."""

    def get(self, name: str) -> bytes | None:
        with self.reader() as get:
            return get(name)

    def groups(self) -> dict[str, str]:
        """For each key that is kept together with others, the name of its group. A group is rewritten as one."""
        return {}

    def warning(self) -> Cause | None:
        """What the operator should know of how well the keys are kept."""
        return None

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
    """Such a vault is all in the folder. The others keep something outside it, which a copy of the folder shares."""
    least_batch: int = 16
    """How many keys are worth one change. In the TPM, each change wears the chip's counter."""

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


OS_KEYRING = VaultKind("os", "the OS keyring", "keyring_vault:KeyringVault", KEYRING_FILE, least_batch=128)
PASSPHRASE_VAULT = VaultKind("passphrase", "a passphrase vault", "passphrase_vault:PassphraseVault", VAULT_FILE, True)
TPM_VAULT = VaultKind("tpm", "the TPM", "tpm_vault:TpmVault", TPM_FILE, least_batch=256)
VAULTS = {kind.name: kind for kind in (OS_KEYRING, PASSPHRASE_VAULT, TPM_VAULT)}
