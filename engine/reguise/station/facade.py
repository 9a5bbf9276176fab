"""`Station`: every verb, for the command line, the windows and scripts.

Verbs that need NumPy or an engine import them when called, so that listing people stays quick.
"""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from reguise.engines.catalogue import Modality
from reguise.errors import DamagedStore, PassphraseRequired, UsageError
from reguise.settings import Settings, passphrase_from_file, station_folder
from reguise.station import activity, operator, people, withdrawing
from reguise.station.activity import Action, Event, event, save
from reguise.station.configuration import read_settings, settings_record
from reguise.station.credentials import check_passphrase
from reguise.station.names import name_of
from reguise.station.people import Enrolment, Person
from reguise.storage.backup_file import Backup, read_backup
from reguise.storage.records import STATION
from reguise.storage.store import VAULT_FILE, Keys, Store, keys_of, os_keyring

if TYPE_CHECKING:
    from reguise.station.backup import BackedUp, Restored
    from reguise.station.gathering import Sources
    from reguise.station.kiosk import Kiosk
    from reguise.station.outcomes import Attempt
    from reguise.station.reissuing import Reissued

PathLike = str | os.PathLike[str]
Progress = Callable[[float], None]
"""Gets the fraction that is done, and may raise `Cancelled`."""


def _quietly(_done: float) -> None:
    """Progress that nobody watches."""


class Station:
    """One machine's people and keys. Threads and processes may share a station; each call sees it as it is now.

    Every failure is a `ReguiseError`. A modality is "face" or "voice".
    """

    def __init__(self, folder: PathLike | None = None, passphrase: str | None = None) -> None:
        """Open a station: by default the one in REGUISE_HOME, with the passphrase in REGUISE_PASSPHRASE_FILE."""
        if passphrase is None and self.keys_in(folder) is Keys.PASSPHRASE:
            passphrase = passphrase_from_file()
        self.store = Store.open(_folder(folder), passphrase)

    @classmethod
    def init(
        cls,
        folder: PathLike | None = None,
        keys: str | None = None,
        passphrase: str | None = None,
        *,
        set_aside: bool = False,
    ) -> Self:
        """Make a station, with its keys in the "os" keyring or, if given a passphrase, in a "passphrase" vault.

        With `set_aside`, the files of a station that no longer opens move to a subfolder first.
        """
        if keys not in (None, *Keys) or (keys == Keys.OS and passphrase is not None):
            raise UsageError(f"Keys go in 'os', with no passphrase, or in 'passphrase'; got {keys!r}.")
        if keys == Keys.PASSPHRASE and passphrase is None and (passphrase := passphrase_from_file()) is None:
            raise PassphraseRequired("A vault needs a passphrase. Give one, or set REGUISE_PASSPHRASE_FILE.")
        if passphrase is not None:
            check_passphrase(passphrase)
        station = cls.__new__(cls)
        station.store = Store.create(_folder(folder), passphrase, set_aside=set_aside)
        return station

    @staticmethod
    def keys_in(folder: PathLike | None = None) -> Keys | None:
        """Where a folder's station keeps its keys, or None if it has no station."""
        return keys_of(_folder(folder))

    @staticmethod
    def keys_left_in(folder: PathLike | None = None) -> Keys:
        """Where a station that no longer opens kept its keys, as far as its files tell."""
        with suppress(DamagedStore):
            if keys := keys_of(_folder(folder)):
                return keys
        return Keys.PASSPHRASE if (_folder(folder) / VAULT_FILE).exists() else Keys.OS

    @staticmethod
    def require_keyring() -> None:
        """Raise `KeyringUnavailable` unless the OS keyring answers. Nothing is written."""
        os_keyring().get(secrets.token_hex(16))

    @property
    def folder(self) -> Path:
        return self.store.folder

    def enroll(
        self,
        name: str,
        modality: str,
        sources: Sources = None,
        *,
        engine: str | None = None,
        pin: str | None = None,
        replace: bool = False,
        add: bool = False,
    ) -> Enrolment:
        """Enrol from files or arrays, or else live. `replace` starts again, and `add` adds a second look."""
        from reguise.station import enrolling

        if not add:
            return enrolling.enroll(self.store, name_of(name), _modality(modality), sources, engine, pin, replace)
        if replace or engine:
            raise UsageError("A second look joins the enrolment as it is. Leave out --replace and --engine.")
        return enrolling.add_look(self.store, name_of(name), _modality(modality), sources, pin)

    def verify(self, name: str, modality: str, sources: Sources = None, *, pin: str | None = None) -> Attempt:
        """Make one comparison, on all the sources together, or else live."""
        from reguise.station import attempts

        return attempts.verify(self.store, name_of(name), _modality(modality), sources, pin)

    def reissue(self, name: str, modality: str | None = None) -> Reissued:
        """Put a person's templates under new keys, and delete the old ones."""
        from reguise.station import reissuing

        return reissuing.reissue(self.store, name_of(name), None if modality is None else _modality(modality))

    def reissue_all(self, progress: Progress = _quietly) -> Reissued:
        """Reissue everybody, and replace the store key."""
        from reguise.station import reissuing

        return reissuing.reissue_all(self.store, progress)

    def revoke(self, name: str, modality: str | None = None) -> list[Modality]:
        """Delete a person's templates and keys. They stay listed."""
        return withdrawing.revoke(self.store, name_of(name), None if modality is None else _modality(modality))

    def remove(self, name: str) -> None:
        withdrawing.remove(self.store, name_of(name))

    def unlock(self, name: str) -> None:
        withdrawing.unlock(self.store, name_of(name))

    def people(self) -> list[Person]:
        with self.store.session() as session:
            return people.everyone(session)

    def person(self, name: str) -> Person | None:
        with self.store.session() as session:
            return people.person_at(session, name_of(name).subject)

    def log(
        self, search: str = "", *, action: str | None = None, before: int | None = None, limit: int | None = 100
    ) -> list[Event]:
        """A page of the activity, newest first."""
        with self.store.session() as session:
            return activity.events(session, search, action, before, limit)

    def settings(self) -> Settings:
        with self.store.session() as session:
            return read_settings(session)

    def config(self, key: str, value: str) -> Settings:
        """Change a setting."""
        with self.store.session() as session:
            settings = read_settings(session).changed(key, value)
            detail = f"{key.replace('_', '-')} = {settings.text(key)}"
            save(session, settings_record(settings), event(Action.SETTING, detail=detail))
        return settings

    def reset_config(self) -> None:
        with self.store.session() as session:
            save(session, settings_record(Settings()), event(Action.SETTING, detail="Every setting was reset."))

    def has_operator_passphrase(self) -> bool:
        with self.store.session() as session:
            return session.has(operator.KIND, STATION)

    def set_operator_passphrase(self, passphrase: str) -> None:
        operator.set_passphrase(self.store, passphrase)

    def require_operator(self, passphrase: str, purpose: str) -> None:
        """Raise `Rejected` or `Locked` unless this is the operator passphrase. `purpose` goes in the log."""
        operator.require_passphrase(self.store, passphrase, purpose)

    def kiosk(self) -> Kiosk:
        from reguise.station.kiosk import Kiosk

        if not self.has_operator_passphrase():
            raise UsageError(f"The kiosk will not start without a way out. {operator.NOT_SET}")
        return Kiosk(self.store)

    def backup(self, path: PathLike, passphrase: str, progress: Progress = _quietly) -> BackedUp:
        """Write everything, keys included, to one file under a passphrase of its own."""
        from reguise.station import backup

        return backup.back_up(self.store, Path(path), passphrase, progress)

    @staticmethod
    def read_backup(path: PathLike, passphrase: str) -> Backup:
        return read_backup(Path(path), passphrase)

    def restore(self, contents: Backup, bring_back: Iterable[str] = ()) -> Restored:
        """Merge a backup in. People removed or revoked here stay so, unless they are named in `bring_back`."""
        from reguise.station import backup

        names = [bring_back] if isinstance(bring_back, str) else bring_back
        return backup.restore(self.store, contents, {name_of(name).subject for name in names})


def _folder(folder: PathLike | None) -> Path:
    return (station_folder() if folder is None else Path(folder)).absolute()


def _modality(text: str) -> Modality:
    if text not in tuple(Modality):
        raise UsageError(f"A modality is 'face' or 'voice'; got {text!r:.60}.")
    return Modality(text)
