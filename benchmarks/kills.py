"""Kills a process with SIGKILL at a random moment of each kind of change, against gnome-keyring, and checks the rest.

    python benchmarks/kills.py [KILLS]

Only a run that the signal cut short counts as a kill.
"""

import os
import random
import signal
import sys
import time
from collections import Counter
from functools import partial

from common import milliseconds, print_table, scratch_home

from reguise import Station
from reguise.storage.backup_file import Backup
from support import faults, gnome_keyring
from support.changes import AFTER, BEFORE, CHANGES, admitted, prepare, put_back
from support.stations import needed_keys, sql

COLUMNS = ("Kills", "Cut in a key change", "Not made", "Made", "Someone lost or wrong", "Key orphaned or missing")


def start(change: str, station: Station, backup: Backup) -> int:
    return faults.start_apart(lambda: CHANGES[change](station, backup) and None)


def kill_once(change: str, backup: Backup, after_ms: float) -> list[str]:
    """The columns that this run counts in."""
    station = Station()
    last_event = station.log(limit=1)
    pid = start(change, station, backup)
    time.sleep(after_ms / 1000)
    os.kill(pid, signal.SIGKILL)
    killed = faults.ending(pid) == -signal.SIGKILL
    half_done = bool(sql(station.folder, "SELECT name FROM loose_keys"))
    station = Station()
    made = station.log(limit=1) != last_event
    keys_match = gnome_keyring.key_names(os.environ["DBUS_SESSION_BUS_ADDRESS"], station.folder) == needed_keys(
        station.folder
    )
    found = admitted(station)
    whole = found == (AFTER.get(change, BEFORE) if made else BEFORE)
    put_back(station, backup, found)
    facts = (killed, killed and half_done, killed and not made, killed and made, not whole, not keys_match)
    return [column for column, fact in zip(COLUMNS, facts, strict=True) if fact]


def main(wanted: int) -> None:
    chance, counts, lengths = random.Random(0), {change: Counter[str]() for change in CHANGES}, {}
    with scratch_home() as folder:
        station = Station.init()
        backup = prepare(station, folder / "backup")
        for change in CHANGES:
            lengths[change] = milliseconds(partial(lambda c: faults.ending(start(c, station, backup)), change))
            put_back(station, backup, admitted(station))
        while sum(count["Kills"] for count in counts.values()) < wanted:
            change = min(counts, key=lambda c: counts[c]["Kills"])
            counts[change].update(kill_once(change, backup, chance.uniform(0, lengths[change])))
    counts["all"] = sum(counts.values(), Counter())
    print_table(("Change", *COLUMNS), [(change, *(count[c] for c in COLUMNS)) for change, count in counts.items()])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
