"""A restore never undoes a revoke, a removal or a PIN, and restores commute."""

import itertools
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reguise.errors import ReguiseError, UsageError
from reguise.frontend import ENGINES, Station, obstacle
from support.stations import PASSPHRASE, PIN, add_look, damage, enroll, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")

WITHDRAWALS = {
    "revoke": lambda station: station.revoke("Ada"),
    "remove": lambda station: station.remove("Ada"),
    "PIN": lambda station: enroll(station, "Ada", pin=PIN, replace=True),
    "suspend": lambda station: station.edit("Ada", suspended=True),
}


def new_station(folder):
    return Station.init(Path(folder, secrets.token_hex(4)), passphrase=PASSPHRASE)


def backup_of(station):
    path = station.folder.with_name(secrets.token_hex(4))
    station.backup(path, PASSPHRASE)
    return Station.read_backup(path, PASSPHRASE)


def admits(station, person=0):
    with suppress(ReguiseError):
        return bool(verify(station, "Ada", person=person))
    return False


@pytest.fixture
def old(station):
    enroll(station, "Ada")
    return backup_of(station)


@pytest.mark.parametrize("withdraw", WITHDRAWALS)
def test_a_withdrawal_holds_in_any_order_whatever_the_clock(station, old, withdraw, tmp_path, clock):
    clock(-86_400)
    WITHDRAWALS[withdraw](station)
    new = backup_of(station)
    station.restore(old)
    assert not admits(station)
    for backups in itertools.permutations([old, new]):
        other = new_station(tmp_path)
        for backup in backups:
            other.restore(backup)
        assert not admits(other)


@pytest.mark.parametrize("withdraw", ["revoke", "remove", "PIN"])
def test_a_withdrawal_outranks_whatever_another_machine_did_meanwhile(station, old, withdraw, tmp_path):
    other = new_station(tmp_path)
    other.restore(old)
    for day in (1, 2, 3):
        other.reissue("Ada")
        add_look(other, "Ada")
        other.edit("Ada", until=f"2999-01-0{day}")
    WITHDRAWALS[withdraw](station)
    station.restore(backup_of(other))
    other.restore(backup_of(station))
    assert (admits(station), admits(other)) == (False, False)


@pytest.mark.parametrize(
    ("withdraw", "kind"), [("revoke", "voice"), ("PIN", "voice"), ("remove", "person"), ("suspend", "person")]
)
def test_damage_to_the_record_of_a_withdrawal_does_not_let_a_restore_undo_it(station, old, withdraw, kind):
    WITHDRAWALS[withdraw](station)
    damage(station.folder, kind)
    station.reissue_all()
    assert len(station.restore(old).withheld) == (withdraw != "suspend")
    assert not admits(station)


def test_a_namesakes_damaged_record_is_not_mended_with_the_removed_persons(station, old):
    station.remove("Ada")
    enroll(station, "Ada", person=1)
    own = backup_of(station)
    damage(station.folder, "voice")
    station.restore(old)
    assert not admits(station)
    station.restore(own)
    assert (admits(station), admits(station, person=1)) == (False, True)


def test_a_damaged_person_is_mended(station, old):
    damage(station.folder, "person")
    assert not admits(station)
    assert station.restore(old).changed == ["Ada"]
    assert admits(station)


def test_a_station_that_lost_its_vault_says_who_may_have_come_back(station, old, cli, tmp_path):
    station.backup(tmp_path / "backup", PASSPHRASE)
    station.revoke("Ada")
    (station.folder / "vault.db").unlink()
    said = cli("restore", tmp_path / "backup", lines=[PASSPHRASE]).out
    assert "Added (1): Ada." in said
    assert "removed, revoked, suspended or given a PIN since" in said


def test_a_removal_reaches_a_second_machine_and_so_does_bringing_back(station, old, tmp_path):
    other = new_station(tmp_path)
    other.restore(old)
    station.remove("Ada")
    assert other.restore(backup_of(station), dry_run=True).removed == ["Ada"]
    assert admits(other)
    other.restore(backup_of(station))
    assert (other.people(), other.log("Ada")) == ([], [])
    station.restore(old, bring_back="ada")
    other.restore(backup_of(station))
    assert admits(other)


def test_a_newer_backup_replaces_restored_settings_but_not_the_stations_own(station, tmp_path):
    station.config("kiosk-tiles", "on")
    old = backup_of(station)
    station.config("kiosk-require-pin", "on")
    restored, chosen = new_station(tmp_path), new_station(tmp_path)
    chosen.config("camera", "its own")
    for other, backup in itertools.product((restored, chosen), (old, backup_of(station), old)):
        other.restore(backup)
    assert (restored.settings(), chosen.settings().camera) == (station.settings(), "its own")
    station.backup(tmp_path / "latest", PASSPHRASE)
    (warning,) = chosen.restore(tmp_path / "latest", passphrase=PASSPHRASE).warnings
    assert str(warning).endswith("differ in: kiosk-require-pin, kiosk-tiles.")


def test_two_machines_that_each_enrolled_an_ada_keep_both_and_say_so(station, old, tmp_path):
    other = new_station(tmp_path)
    enroll(other, "Ada", person=1)
    (clash,) = other.restore(old).warnings
    assert (admits(other), admits(other, person=1)) == (False, False)
    other.edit(clash.arguments["id"], name="Ada King")
    assert admits(other, person=1)


def test_a_restore_says_when_models_are_missing(station, use_models, monkeypatch, tmp_path):
    use_models(*ENGINES["face-neural"].models)
    enroll(station, "Ada", "face")
    backup, other = backup_of(station), new_station(tmp_path)
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "none"))
    assert "models-not-installed" in [warning.code for warning in other.restore(backup).warnings]
    assert obstacle(other.person("Ada"), other.settings()).code == "models-needed"


STEPS = {
    "enrol": lambda station, who, _: station.enroll(who, "pin", pin=secrets.token_hex(3), replace=True),
    "revoke": lambda station, who, _: station.revoke(who),
    "remove": lambda station, who, _: station.remove(who),
    "reissue": lambda station, who, _: station.reissue(who),
    "suspend": lambda station, who, _: station.edit(who, suspended=True),
    "resume": lambda station, who, _: station.edit(who, suspended=False),
    "rename": lambda station, who, _: station.edit(who, name=secrets.token_hex(3)),
    "restore": lambda station, _, backups: station.restore(backups[-1]),
    "bring back": lambda station, who, backups: station.restore(backups[0], bring_back=who),
}


@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1]), st.sampled_from(list(STEPS)), st.sampled_from("12")), min_size=3, max_size=7
    ),
    st.randoms(),
)
def test_any_order_of_restores_gives_the_same_people(history, random):
    with tempfile.TemporaryDirectory() as scratch:
        machines = new_station(scratch), new_station(scratch)
        for number in "12":
            machines[0].enroll(f"Member {number}", "pin", pin=PIN, number=number)
        backups = [backup_of(machines[0])]
        machines[1].restore(backups[0])
        for machine, step, who in history:
            with suppress(UsageError):
                STEPS[step](machines[machine], who, backups)
                backups.append(backup_of(machines[machine]))
        found = []
        for station in (*machines, new_station(scratch)):
            for backup in random.sample(backups, len(backups)):
                station.restore(backup)
            found.append(
                [
                    (p.id, p.name, p.suspended, [(e.enrolled_at, e.revoked_at) for e in p.enrolments])
                    for p in station.people()
                ]
            )
        assert found[0] == found[1] == found[2]
