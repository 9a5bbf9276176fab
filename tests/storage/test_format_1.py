"""What release 0.1.0 stored opens whole, and scores as it did then.

`format-1/` was written by that release and is never made again. It has a person named after each engine, enrolled from
the first sample person with a PIN and reissued once, and a revoked, a removed and a locked-out person.
"""

import hashlib
import itertools
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from reguise import Station
from reguise.engines.catalogue import ENGINES
from reguise.station.migrations import MIGRATIONS
from reguise.storage.store import Store
from reguise_resources import PARAMETERS
from support import faults
from support.stations import PASSPHRASE, PIN, verify

FIXTURE = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FIXTURE / "expected.json").read_bytes())
SCORE_TOLERANCE = 0.02
"""Processors round 8-bit arithmetic differently."""


@pytest.fixture(params=["store", "backup"])
def opened(request, tmp_path, clock):
    clock(EXPECTED["written_at"] - time.time())  # Or the log would have expired.
    if request.param == "store":
        return Station(shutil.copytree(FIXTURE / "station", tmp_path / "copy"), PASSPHRASE)
    station = Station.init(passphrase=PASSPHRASE)
    station.restore(Station.read_backup(FIXTURE / "station.backup", PASSPHRASE))
    return station


def test_people_settings_lockouts_and_activity(opened):
    states = {p.name: [(e.active, e.locked) for e in p.enrolments] for p in opened.people()}
    assert states == {
        **{name: [(True, False)] for name in ENGINES},
        "Révoquée": [(False, False)],
        "잠김": [(True, True)],
    }
    assert opened.settings().kiosk_command == ("my program", "--flag")
    assert [event.name for event in opened.log(action="remove")] == ["Removed"]
    opened.require_operator("open sesame", "To test.")
    assert not opened.reissue_all().problems


def test_every_enrolment_scores_as_it_did(opened, use_models):
    # The engines that need the rarest models come last, so that the rest are checked before any skip.
    for name, score in EXPECTED["scores"].items():
        use_models(*ENGINES[name].models)
        attempt = verify(opened, name, ENGINES[name].modality, pin=PIN)
        assert attempt.score == pytest.approx(score, abs=SCORE_TOLERANCE, rel=SCORE_TOLERANCE), name


def test_released_parameters_never_change():
    found = {name: hashlib.sha256((PARAMETERS / name).read_bytes()).hexdigest() for name in EXPECTED["parameters"]}
    assert found == EXPECTED["parameters"]


def copy(tmp_path, name="copy"):
    return shutil.copytree(FIXTURE / "station", tmp_path / name)


def states(station):
    return [(p.id, p.name, [(e.engine, e.active, e.pin, e.locked) for e in p.enrolments]) for p in station.people()]


def test_a_kill_at_any_step_of_the_migration_loses_nothing(tmp_path, clock):
    clock(EXPECTED["written_at"] - time.time())
    whole = Station(copy(tmp_path), PASSPHRASE)
    for step in itertools.chain(range(1, 6), itertools.count(6, 9)):
        folder = copy(tmp_path, str(step))

        def work(folder=folder, step=step):
            store = Store(folder, whole.vault, whole.store.vault, MIGRATIONS)

            def migrate():
                with store.session():
                    pass

            return faults.with_fault(migrate, step, lambda _: os.kill(os.getpid(), signal.SIGKILL))

        ending = faults.ending(faults.start_apart(work))
        again = Station.__new__(Station)
        again.store = Store(folder, whole.vault, whole.store.vault, MIGRATIONS)
        assert (states(again), again.log(), again.settings()) == (states(whole), whole.log(), whole.settings()), step
        if ending == faults.FINISHED_UNTOUCHED:
            break
        assert ending == -signal.SIGKILL
    assert step > 20


def test_an_old_backup_changes_nobody_in_the_migrated_store_and_removal_then_holds(tmp_path, clock):
    clock(EXPECTED["written_at"] - time.time())
    station = Station(copy(tmp_path), PASSPHRASE)
    station.remove("face-pixels")
    before = states(station)
    done = station.restore(FIXTURE / "station.backup", passphrase=PASSPHRASE)
    assert (states(station), [enrolment.name for enrolment in done.withheld]) == (before, ["face-pixels"])
    assert "face-pixels" not in [event.name for event in station.log()]


def test_an_old_store_that_cannot_be_written_is_still_backed_up(tmp_path, monkeypatch):
    folder = copy(tmp_path)
    faults.refuse_the_lock(monkeypatch)
    assert Station(folder, PASSPHRASE).backup(tmp_path / "backup", PASSPHRASE).enrolments == 7
    assert (folder / "store.db").read_bytes() == (FIXTURE / "station" / "store.db").read_bytes()
