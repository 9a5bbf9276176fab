"""The part of `Station` that opens or makes one."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from reguise.errors import Cause, DamagedStore, UsageError
from reguise.settings import Settings, passphrase_from_file
from reguise.station.inputs import PathLike, Secret, as_secret, check_passphrase, folder_of
from reguise.station.migrations import MIGRATIONS
from reguise.station.records import read_settings
from reguise.storage.store import Store, vault_of
from reguise.storage.vault import OS_KEYRING, PASSPHRASE_VAULT, VAULTS, VaultKind

UNKNOWN_VAULT = Cause("unknown-vault", "Keys go in {known}, and only 'passphrase' takes one; got {keys!r}.")


def quietly(_done: float) -> None:
    """Progress that nobody watches."""


class OpenStation:
    def __init__(self, folder: PathLike | None = None, passphrase: Secret | None = None) -> None:
        """Open a station: by default the one in REGUISE_HOME, with the passphrase in REGUISE_PASSPHRASE_FILE."""
        if passphrase is None and (kind := vault_of(folder_of(folder))) and kind.needs_passphrase:
            passphrase = passphrase_from_file()
        self.store = Store.open(folder_of(folder), as_secret(passphrase), MIGRATIONS)

    @classmethod
    def init(
        cls,
        folder: PathLike | None = None,
        keys: str | None = None,
        passphrase: Secret | None = None,
        *,
        set_aside: bool = False,
    ) -> Self:
        """Make a station, with its keys in the "os" keyring, in the "tpm" or, if given one, under a "passphrase".

        With `set_aside`, the files of a station that no longer opens move to a subfolder first.
        """
        kind = VAULTS.get(keys) if keys else OS_KEYRING if passphrase is None else PASSPHRASE_VAULT
        if kind is None or (passphrase is not None and not kind.needs_passphrase):
            raise UsageError(UNKNOWN_VAULT(known=" or ".join(map(repr, VAULTS)), keys=keys))
        if kind.needs_passphrase and passphrase is None:
            passphrase = passphrase_from_file()
        passphrase = None if passphrase is None else check_passphrase(passphrase)
        station = cls.__new__(cls)
        station.store = Store.create(folder_of(folder), kind, passphrase, MIGRATIONS, set_aside=set_aside)
        return station

    @staticmethod
    def keys_in(folder: PathLike | None = None) -> str | None:
        """The name of the vault in which a folder's station keeps its keys, or None if it has no station."""
        kind = vault_of(folder_of(folder))
        return kind.name if kind else None

    @staticmethod
    def keys_left_in(folder: PathLike | None = None) -> str:
        """Where a station that no longer opens kept its keys, as far as its files tell."""
        with suppress(DamagedStore):
            if kind := vault_of(folder_of(folder)):
                return kind.name
        return next((k for k in VAULTS.values() if k.file and (folder_of(folder) / k.file).exists()), OS_KEYRING).name

    @property
    def folder(self) -> Path:
        return self.store.folder

    def settings(self) -> Settings:
        with self.store.session() as session:
            return read_settings(session)

    def confirm_move(self) -> None:
        """Say that the folder was moved here from another disk. Until then it may be a copy, and changes no key."""
        self.store.confirm_move()

    @property
    def vault(self) -> VaultKind:
        return self.store.kind

    @property
    def recovery_passphrase(self) -> str | None:
        """Of a station that `init` has just made with its keys in the TPM. Show it once: it is kept nowhere."""
        return self.store.vault.recovery_passphrase
