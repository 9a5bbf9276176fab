"""The part of `Station` that backs up and restores."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from reguise.errors import Cause, ReguiseError, UsageError
from reguise.station.inputs import PathLike, Secret, as_path, as_secret, as_text
from reguise.station.opening import OpenStation, quietly
from reguise.station.records import BACKUP_KEY
from reguise.storage.backup_file import Backup
from reguise.storage.records import STATION
from reguise.storage.store import Progress

if TYPE_CHECKING:
    from reguise.station.backups.plan import Restored
    from reguise.station.backups.writing import BackedUp

BACKUP_PASSPHRASE_NEEDED = Cause("backup-passphrase-needed", "Restoring from a file needs the backup's passphrase.")


class BackupVerbs(OpenStation):
    def backup(self, path: PathLike, passphrase: str, progress: Progress = quietly) -> BackedUp:
        """Write everything, keys included, to one file under a passphrase of its own."""
        from reguise.station.backups import writing

        return writing.back_up(self.store, as_path(path), passphrase, progress)

    @staticmethod
    def read_backup(path: PathLike, passphrase: Secret) -> Backup:
        from reguise.station.backups import writing

        return writing.read(as_path(path), as_text(passphrase, "passphrase"))

    def restore(
        self,
        contents: Backup | PathLike,
        bring_back: Iterable[str] = (),
        *,
        passphrase: Secret | None = None,
        dry_run: bool = False,
        take_settings: bool = False,
    ) -> Restored:
        """Merge a backup in. People removed or revoked here stay so, unless they are named in `bring_back`.

        Its settings, logo and operator passphrase come only with `take_settings`, or into an unused station.
        """
        from reguise.station.backups import folder, restoring

        if not isinstance(contents, Backup):
            if passphrase is None:
                raise UsageError(BACKUP_PASSPHRASE_NEEDED)
            contents = self.read_backup(contents, passphrase)
        whos = [bring_back] if isinstance(bring_back, str) else bring_back
        done = restoring.restore(self.store, contents, whos, dry_run=dry_run, take_settings=take_settings)
        if not dry_run:
            folder.back_up_if_due(self.store, even_today=bool(done.added or done.changed))
        return done

    def set_backup_folder(self, folder: PathLike | None, passphrase: Secret | None = None) -> BackedUp | None:
        """Back up there now, and from now on. The passphrase is needed once. No folder turns these backups off."""
        from reguise.station.backups import folder as backup_folder

        return backup_folder.choose(self.store, folder, as_secret(passphrase))

    def has_backup_passphrase(self) -> bool:
        with self.store.session() as session:
            return session.has(BACKUP_KEY, STATION)

    def back_up_to_folder(self, progress: Progress = quietly) -> BackedUp:
        from reguise.station.backups import folder

        return folder.back_up_now(self.store, progress)

    def back_up_if_due(self) -> Cause | None:
        """Keep the backup folder up to date. It raises nothing, and returns what went wrong. Call it at least daily."""
        with suppress(ReguiseError):
            if self.settings().backup_folder:
                from reguise.station.backups import folder

                return folder.back_up_if_due(self.store)
        return None
