"""The recovery passphrase of a station whose keys are in the TPM."""

from reguise.errors import Cause, NoStation, UsageError
from reguise.files import STORE_FILE
from reguise.station.facade import Station
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import PathLike, as_text, folder_of
from reguise.storage import database, home
from reguise.storage.records import FORMAT
from reguise.storage.store import NO_STATION, locked, vault_of
from reguise.storage.tpm_vault import TpmVault
from reguise.storage.vault import TPM_VAULT

NO_RECOVERY = Cause("no-recovery", "This station keeps its keys in {place}, so it has no recovery passphrase.")


def recover(
    passphrase: str, folder: PathLike | None = None, *, bring_back: bool = False, owner_password: str | None = None
) -> Station:
    """Seal a station to this machine's TPM and secure boot state, and open it.

    A copy that the chip knows to be an earlier one needs `bring_back`, which undoes the revokes made since. The
    TPM's `owner_password`, if it has one, is needed only where the chip does not know the station.
    """
    path = folder_of(folder)
    kind = vault_of(path)
    if kind is None:
        raise NoStation(NO_STATION(folder=path))
    if kind is not TPM_VAULT:
        raise UsageError(NO_RECOVERY(place=kind.place))
    with locked(path), database.connect(path / STORE_FILE, FORMAT) as db:
        a_copy = database.format_of(db) >= home.SINCE_FORMAT and home.obstacle(db, path) is not None
        vault, typed = TpmVault.open(path, None), as_text(passphrase, "passphrase")
        vault.recover(typed, even_if_earlier=bring_back, a_copy=a_copy, owner_password=owner_password)
        if a_copy:
            home.claim(db, path, as_another=home.obstacle(db, path) == home.IS_A_COPY)
    station = Station(path)
    with station.store.session() as session:
        save(session, event(Action.SETTING, detail="The keys were sealed to the TPM with the recovery passphrase."))
    return station


def new_recovery_passphrase(station: Station) -> str:
    """In place of one that was lost or seen. The old one still opens copies of the folder made before now."""
    vault = station.store.vault
    if not isinstance(vault, TpmVault):
        raise UsageError(NO_RECOVERY(place=station.vault.place))
    with station.store.session() as session:
        session.require_original()
        save(session, event(Action.SETTING, detail="A new recovery passphrase was asked for."))
        return vault.replace_recovery_passphrase()
