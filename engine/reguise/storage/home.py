"""Telling a station from a copy of its folder.

A copy shares the original's entries in the OS keyring, or its counter in the TPM, so a change of keys in one would shut
the other. The store therefore notes the folder that it lives in, and only there may keys change.
"""

import ctypes
import os
import secrets
import sqlite3
import struct
import sys
from contextlib import suppress
from pathlib import Path

from reguise.errors import Cause, ReguiseError
from reguise.files import STORE_FILE
from reguise.settings import default_station_folder
from reguise.storage import database
from reguise.storage.records import FORMAT

SINCE_FORMAT = 3
_ELSEWHERE = b""
"""Noted as the home of a store from an earlier format that was last used in some other folder."""
_AT_FDCWD, _STATX_BTIME = -100, 0x800

IS_A_COPY = Cause(
    "station-is-a-copy",
    "This folder is a copy of the station in {home}, and shares its keys, so it may not change them. Use that station, "
    "or delete it if it is no longer used. For a second station, restore a backup into a new folder.",
)
MAY_BE_A_COPY = Cause(
    "station-moved",
    "This station was in {home}. If this folder is a copy, a change to its keys would destroy the original's.",
)


def obstacle(db: sqlite3.Connection, folder: Path) -> Cause | None:
    """Why this folder may not be the original, if it may not."""
    station_id, key_name, noted, identity = db.execute("SELECT id, key_name, home, identity FROM station").fetchone()
    home = Path(os.fsdecode(noted)) if isinstance(noted, bytes) and noted and b"\0" not in noted else None
    if home == folder.resolve():
        return None
    # A store from an earlier format has no home yet. If it has a twin in the usual folder, that is the original.
    other = home or default_station_folder()
    if _holds(other, {station_id, key_name}) and _identity(other) != _identity(folder):
        return IS_A_COPY(home=other)
    if noted == _ELSEWHERE or (home and identity != _identity(folder)):
        return MAY_BE_A_COPY(home=home or "another folder")
    return None


def settle(db: sqlite3.Connection, folder: Path, last_used_at: float, *, shares_keys: bool) -> None:
    """Note where the station is now. A copy that has keys of its own is another station from here on.

    A store with no home yet was copied here if its folder is younger than its last event.
    """
    (noted,) = db.execute("SELECT home FROM station").fetchone()
    if noted is None and _made_at(folder) > last_used_at and _identity(folder) != _identity(default_station_folder()):
        with db:
            db.execute("UPDATE station SET home=?", (_ELSEWHERE,))
    found = obstacle(db, folder)
    if found is None or not shares_keys:
        claim(db, folder, as_another=found == IS_A_COPY)


def claim(db: sqlite3.Connection, folder: Path, *, as_another: bool = False) -> None:
    place = os.fsencode(folder.resolve()), _identity(folder)
    if db.execute("SELECT home, identity FROM station").fetchone() != place:
        with db:
            new_id = secrets.token_hex(16) if as_another else None
            db.execute("UPDATE station SET home=?, identity=?, id=coalesce(?, id)", (*place, new_id))


def _identity(folder: Path) -> str:
    """A move within one disk keeps it, and a copy does not."""
    with suppress(OSError):
        found = folder.stat()
        return f"{found.st_dev}/{found.st_ino}"
    return ""


def _made_at(folder: Path) -> float:
    """0 where the file system does not keep it. On Linux, Python's `stat` leaves it out."""
    with suppress(OSError, AttributeError):
        if sys.platform != "linux":
            return float(getattr(folder.stat(), "st_ctime" if sys.platform == "win32" else "st_birthtime"))
        found = ctypes.create_string_buffer(256)
        ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found)
        filled, seconds, nanoseconds = struct.unpack_from("=I76xqI", found)
        return float(seconds + nanoseconds / 1e9) if filled & _STATX_BTIME else 0
    return 0


def _holds(folder: Path, names: set[str]) -> bool:
    with suppress(ReguiseError), database.connect(folder / STORE_FILE, FORMAT, read_only=True) as db:
        return not names.isdisjoint(set(db.execute("SELECT * FROM station").fetchone() or ()) - {None})
    return False
