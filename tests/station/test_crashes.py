"""After a crash or a failed write at any step, everyone is as before or as after, and no key is left over."""

import itertools
import os
import resource
import signal

import pytest

from reguise import Station
from support import faults, gnome_keyring
from support.changes import AFTER, BEFORE, CHANGES, admitted, prepare, put_back
from support.stations import enroll, needed_keys, vault_keys, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


def kill(_error):
    os.kill(os.getpid(), signal.SIGKILL)


def throw(error):
    raise error


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("change", "fault", "keys"),
    [
        *((change, fault, "passphrase") for change in CHANGES for fault in (kill, throw)),
        # The keyring's own steps are the same for every change that adds or deletes a key.
        ("reissue", kill, "os"),
        ("reissue", throw, "os"),
    ],
)
def test_a_fault_at_each_step(change, fault, keys, request, tmp_path):
    keyring = request.getfixturevalue("keyring") if keys == "os" else None
    station = Station.init() if keyring else request.getfixturevalue("station")
    backup = prepare(station, tmp_path / "backup")
    after = AFTER.get(change, BEFORE)
    for step in itertools.count(1):

        def work(station=station, step=step):
            return faults.with_fault(lambda: CHANGES[change](station, backup), step, fault, every_write=fault is throw)

        ending = faults.ending(faults.start_apart(work))
        if keyring:
            gnome_keyring.wait_for(keyring)
        station = Station()
        held = gnome_keyring.key_names(keyring, station.folder) if keyring else vault_keys(station.folder)
        assert held == needed_keys(station.folder), step
        found = admitted(station)
        assert ending != faults.TRACEBACK, step
        assert found in ([BEFORE, after] if ending in (faults.REFUSED, -signal.SIGKILL) else [after]), step
        if ending == faults.FINISHED_UNTOUCHED:
            break
        put_back(station, backup, found)
    assert step > (8 if keyring else 5)


@pytest.mark.sweep
@pytest.mark.parametrize("fault", [kill, throw])
def test_a_fault_while_making_a_station_leaves_none_or_a_whole_one(fault, keyring, tmp_path):
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        gnome_keyring.empty(keyring)

        def work(folder=folder, step=step):
            return faults.with_fault(lambda: Station.init(folder), step, fault)

        ending = faults.ending(faults.start_apart(work))
        gnome_keyring.wait_for(keyring)
        assert ending != faults.TRACEBACK
        assert (Station(folder) if Station.keys_in(folder) else Station.init(folder)).people() == []
        assert gnome_keyring.key_names(keyring, folder) == needed_keys(folder), step
        if ending == faults.FINISHED_UNTOUCHED:
            break


@pytest.mark.sweep
@pytest.mark.parametrize("change", CHANGES)
def test_a_disk_that_fills_at_any_point(change, station, tmp_path):
    backup, endings = prepare(station, tmp_path / "backup"), set()
    for room in (0, 6_000, 14_000, 24_000, 40_000, 60_000, 10**9):

        def work(room=room):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            CHANGES[change](station, backup)

        endings.add(faults.ending(faults.start_apart(work)))
        found = admitted(Station())
        assert found in (BEFORE, AFTER.get(change, BEFORE))
        assert vault_keys(station.folder) == needed_keys(station.folder)
        put_back(station, backup, found)
    assert endings == {faults.REFUSED, faults.FINISHED}


def test_nobody_is_admitted_when_the_attempt_cannot_be_counted(station):
    enroll(station, "Ada")

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        verify(station, "Ada")

    assert faults.ending(faults.start_apart(work)) == faults.REFUSED
