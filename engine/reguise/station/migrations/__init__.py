"""Bringing what an earlier release stored up to date. A store and a backup go through the same steps."""

from reguise.station.migrations import to_format_2, to_format_3
from reguise.storage.backup_file import Backup
from reguise.storage.records import FORMAT
from reguise.storage.store import Migrations

_STEPS = {2: to_format_2, 3: to_format_3}
MIGRATIONS: Migrations = {number: step.migrate_store for number, step in _STEPS.items()}


def up_to_date(backup: Backup) -> Backup:
    for number in range(backup.format + 1, FORMAT + 1):
        backup = _STEPS[number].migrate_backup(backup)
    return backup
