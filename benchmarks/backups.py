"""Times backups, restores and reading every key, for a station of many people.

python benchmarks/backups.py [PEOPLE [os|passphrase]]
"""

import os
import sys
import time
from collections.abc import Callable

from common import print_table, scratch_home

from scale import grow

from reguise import Station
from reguise.station.enrolments.templates import every_active
from support import gnome_keyring
from support.stations import PASSPHRASE


def main(people: int, keys: str) -> None:
    rows: list[tuple[object, ...]] = []

    def timed(name: str, work: Callable[[], object]) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        rows.append((name, time.perf_counter() - wall, time.process_time() - cpu))

    with scratch_home() as folder:
        source, file = Station.init(folder / "source", passphrase=PASSPHRASE), folder / "backup"
        grow(source, range(people))
        source.backup(file, PASSPHRASE)
        station = Station.init(keys=keys, passphrase=PASSPHRASE if keys == "passphrase" else None)
        timed("restore into a new station", lambda: station.restore(file, passphrase=PASSPHRASE))
        timed("restore again", lambda: station.restore(file, passphrase=PASSPHRASE))
        timed("read every enrolment and key", lambda: every_active(station.store))
        timed("reissue one", lambda: station.reissue("Person 1"))
        timed("reissue --all", station.reissue_all)
        timed("backup", lambda: station.set_backup_folder(folder / "backups", PASSPHRASE))
        timed("remove one, and renew the backup folder", lambda: station.remove("Person 2"))
        rows.append(("keyring entries", len(gnome_keyring.entries(os.environ["DBUS_SESSION_BUS_ADDRESS"])), ""))
    print_table((f"{people:,} people, keys in {keys}", "Seconds", "CPU seconds of Reguise"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_200, sys.argv[2] if sys.argv[2:] else "os")
