"""What each release stored opens whole, scores as it did then, and merges by today's rule.

`format-1/` was written by 0.1.0 and `format-2/` by 0.2.0, and neither is ever made again. Each station has a person
named after each engine, enrolled from the first sample person with a PIN and reissued once, and a revoked, a removed
and a locked-out person. The tests that read the other backups say what is in them.
"""

import functools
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
from support.backups import admits, backup_of, new_station
from support.stations import PASSPHRASE, PIN, media, verify

FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"format-{number}") for number in (1, 2))
SCORE_TOLERANCE = 0.02
"""Processors round 8-bit arithmetic differently."""


def expected(release):
    return json.loads((release / "expected.json").read_bytes())


@functools.cache
def read(path):
    return Station.read_backup(path, PASSPHRASE)


def restored(folder, *backups):
    station = new_station(folder)
    for backup in backups:
        station.restore(backup)
    return station


def copy(release, folder):
    return shutil.copytree(release / "station", folder)


def states(station):
    return [(p.id, p.name, [(e.engine, e.active, e.pin, e.locked) for e in p.enrolments]) for p in station.people()]


@pytest.fixture(params=[FORMAT_1, FORMAT_2], ids=lambda path: path.name)
def release(request, clock):
    clock(expected(request.param)["written_at"] - time.time())  # Or the log would have expired.
    return request.param


@pytest.mark.parametrize("source", ["store", "backup"])
def test_everything_opens_and_scores_as_it_did(release, source, tmp_path, use_models):
    if source == "store":
        station = Station(copy(release, tmp_path / "copy"), PASSPHRASE)
    else:
        station = restored(tmp_path, read(release / "station.backup"))
    assert {p.name: [(e.active, e.locked) for e in p.enrolments] for p in station.people()} == {
        **{name: [(True, False)] for name in (*ENGINES, *(["Changed"] if release is FORMAT_2 else []))},
        "Révoquée": [(False, False)],
        "잠김": [(True, True)],
    }
    assert all(len(e.template_digest) == 36 for p in station.people() for e in p.enrolments if e.active)
    assert station.settings().kiosk_command == ("my program", "--flag")
    assert [event.name for event in station.log(action="remove")] == ["Removed" if release is FORMAT_1 else ""]
    station.require_operator("open sesame", "To test.")
    assert not station.reissue_all().problems
    if release is FORMAT_2:
        person = station.person("0042")
        assert (str(person.until), person.account, person.consent.how) == ("2999-01-01", "ada", "on paper")
        assert station.verify("0042", "pin", pin=PIN)
    # The engines that need models come last, so that the rest are checked before any skip.
    for name, score in sorted(expected(release)["scores"].items(), key=lambda pair: len(ENGINES[pair[0]].models)):
        use_models(*ENGINES[name].models)
        attempt = verify(station, name, ENGINES[name].modality, pin=PIN)
        assert attempt.score == pytest.approx(score, abs=SCORE_TOLERANCE, rel=SCORE_TOLERANCE), name


def test_released_parameters_never_change(release):
    digests = expected(release)["parameters"]
    assert {name: hashlib.sha256((PARAMETERS / name).read_bytes()).hexdigest() for name in digests} == digests


@pytest.mark.sweep
def test_a_kill_at_any_step_of_the_migration_loses_nothing(release, tmp_path):
    whole = Station(copy(release, tmp_path / "whole"), PASSPHRASE)
    for step in itertools.chain(range(1, 6), itertools.count(6, 9)):
        folder = copy(release, tmp_path / str(step))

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


def test_an_old_backup_changes_nobody_in_the_migrated_store_and_later_changes_hold(release, tmp_path):
    station = Station(copy(release, tmp_path / "copy"), PASSPHRASE)
    station.remove("face-pixels")
    station.edit("voice-lpcc", name="Renamed", account="ada2")
    before, done = states(station), station.restore(read(release / "station.backup"))
    assert (states(station), [enrolment.name for enrolment in done.withheld]) == (before, ["face-pixels"])
    assert (done.changed, done.warnings, done.events) == ([], [], 0)
    assert "face-pixels" not in [event.name for event in station.log()]


def test_the_first_backup_after_an_upgrade_takes_the_place_of_the_last_one_before_it(release, tmp_path):
    station, nightly = Station(copy(release, tmp_path / "copy"), PASSPHRASE), tmp_path / "nightly"
    shutil.copy(release / "station.backup", nightly)
    station.edit("voice-lpcc", name="Renamed")
    assert station.backup(nightly, PASSPHRASE).path == nightly


def test_an_old_store_that_cannot_be_written_is_still_backed_up(release, tmp_path, monkeypatch):
    folder = copy(release, tmp_path / "copy")
    faults.refuse_the_lock(monkeypatch)
    assert Station(folder, PASSPHRASE).backup(tmp_path / "backup", PASSPHRASE).enrolments == 7 + (release is FORMAT_2)
    assert (folder / "store.db").read_bytes() == (release / "station" / "store.db").read_bytes()


def test_two_john_smiths_from_format_1_stay_two_people(tmp_path, request):
    """Each backup is of a station with only a John Smith: sample voice 0 in one, and 1 in the other."""
    backups = [read(FORMAT_1 / f"john-{side}.backup") for side in "ab"]
    request.getfixturevalue("quick_argon2")
    a, b = (restored(tmp_path, backup) for backup in backups)
    a.edit("John Smith", account="john")
    b.add_look("John Smith", "voice", media("voice", 1)[0])
    before, done = a.people(), a.restore(backup_of(b))
    assert (["John Smith" in str(clash) for clash in done.clashes], a.people()) == ([True], before)
    assert (admits(a, "John Smith", person=1), admits(a, "John Smith")) == (False, True)

    b.edit("John Smith", name="John B. Smith")
    assert a.restore(backup_of(b)).added == ["John B. Smith"]
    assert (admits(a, "John B. Smith", person=1), a.person("John B. Smith").account) == (True, None)
    assert b.restore(backup_of(a)).added == ["John Smith"]
    b.remove("John B. Smith")
    assert a.restore(backup_of(b)).removed == ["John B. Smith"]
    assert admits(a, "John Smith")


@pytest.mark.parametrize("order", [("before", "a", "b"), ("b", "a", "before")])
def test_changes_that_were_made_apart_in_format_2_merge_field_by_field(order, tmp_path):
    """After `before`, station A did to each person what their name says. B made more changes to them, none stricter."""
    station = restored(tmp_path, *(read(FORMAT_2 / f"{name}.backup") for name in order))
    assert {p.name: (p.suspended, p.until.year, p.pin_only.active) for p in station.people()} == {
        "Suspended B": (True, 2990, True),
        "Renewed B": (False, 2999, True),
        "Resumed": (False, 2990, True),
        "Revoked": (False, 2990, False),
        "Changed": (False, 2990, True),
        "Enrolled again": (False, 2990, True),
    }
    assert [admits(station, "Changed", "pin", pin=pin) for pin in (PIN, "906142")] == [False, True]


def test_a_pin_that_is_changed_after_the_upgrade_reaches_the_station_that_the_backup_came_from(release, tmp_path):
    first, second = (
        Station(copy(release, tmp_path / "copy"), PASSPHRASE),
        restored(tmp_path, read(release / "station.backup")),
    )
    second.change_pin("voice-lpcc", "voice", media("voice", 0)[1], pin=PIN, new_pin="906142")
    assert first.restore(backup_of(second)).changed == ["voice-lpcc"]
    assert [admits(first, "voice-lpcc", pin=pin) for pin in (PIN, "906142")] == [False, True]
