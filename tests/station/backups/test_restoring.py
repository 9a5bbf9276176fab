"""A restore never undoes a revoke, a removal or a PIN, and restores commute."""

import itertools
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reguise.errors import UsageError
from reguise.frontend import ENGINES, obstacle
from reguise.station.kiosk.languages import start_translation
from reguise.station.members.traces import formerly, was_removed
from support.backups import admits, backup_of, file_of, new_station
from support.stations import FACES, PASSPHRASE, PIN, add_look, damage, enroll, media

pytestmark = pytest.mark.usefixtures("quick_argon2")

WITHDRAWALS = {
    "revoke": lambda station: station.revoke("Ada"),
    "remove": lambda station: station.remove("Ada"),
    "PIN": lambda station: enroll(station, "Ada", pin=PIN, replace=True),
    "suspend": lambda station: station.edit("Ada", suspended=True),
}


@pytest.fixture
def old(station):
    enroll(station, "Ada")
    return backup_of(station)


@pytest.fixture
def other(station, tmp_path):
    """A second station, which has what the first has: Ada, with a number, a last day, an account and a voice."""
    enroll(station, "Ada", number="0042", until="2990-01-01")
    station.edit("Ada", account="ada", staff=True)
    other = new_station(tmp_path)
    other.restore(backup_of(station))
    return other


def swap(one, other):
    """What each station is told, as each restores the other's backup."""
    backups = backup_of(other), backup_of(one)
    return one.restore(backups[0]), other.restore(backups[1])


def change_pin(station, old, new):
    station.change_pin("0042", "voice", media("voice", 0)[1], pin=old, new_pin=new)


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


@pytest.mark.parametrize(
    ("detail", "value"), [("suspended", True), ("account", None), ("until", "2999-01-01"), ("staff", False)]
)
def test_a_change_to_one_field_survives_any_number_of_changes_to_others(station, other, detail, value):
    station.edit("Ada", **{detail: value})
    other.edit("Ada", consent="on paper")
    other.edit("Ada", name="Ada King")
    assert [done.conflicts for done in swap(station, other)] == [[], []]
    for person in (station.person("0042"), other.person("0042")):
        assert (str(getattr(person, detail)), person.name, person.consent.how) == (str(value), "Ada King", "on paper")


def test_of_changes_made_apart_the_stricter_wins_and_is_named_until_someone_means_to_lift_it(station, other, cli):
    station.edit("Ada", until="2980-01-01", suspended=True)
    for suspended in (True, False):
        other.edit("Ada", until="2999-01-01", suspended=suspended)
    said = cli("restore", file_of(other), "--dry-run", lines=[PASSPHRASE]).out
    assert "Ada (0042): both stations changed the last day. The stricter change stands: 2980-01-01." in said
    assert [len(done.conflicts) for done in swap(station, other)] == [2, 2]
    assert (admits(station), admits(other), other.person("Ada").until.year) == (False, False, 2980)
    other.edit("Ada", suspended=False)
    done, _ = swap(station, other)
    assert (done.details, done.conflicts, admits(station)) == ({"Ada (0042)": "Resumed."}, [], True)


@pytest.mark.parametrize("had", [None, PIN])
def test_a_new_pin_survives_an_enrolment_that_was_made_apart(station, other, had):
    enroll(station, "Ada", pin=had, replace=True)
    other.restore(backup_of(station))
    change_pin(station, had, "906142")
    for _ in range(2):
        enroll(other, "Ada", pin=had, replace=True)
    assert [len(done.conflicts) for done in swap(station, other)] == [1, 1]
    assert [admits(each, pin=pin) for each in (station, other) for pin in (had, "906142")] == [False, True] * 2


def test_a_way_in_that_was_made_apart_is_no_way_round_a_new_pin(station, other):
    change_pin(station, None, PIN)
    enroll(other, "Ada", "face")
    assert [len(done.conflicts) for done in swap(station, other)] == [1, 1]
    for each in (station, other):
        assert (admits(each, pin=PIN), each.person("Ada").face.active) == (True, False)
    enroll(other, "Ada", "face", pin=PIN)
    swap(station, other)
    assert station.person("Ada").face.active


@pytest.mark.parametrize("forgotten", [False, True])
def test_nothing_that_was_made_apart_with_the_old_pin_outlives_its_change(station, other, forgotten):
    change_pin(station, None, PIN)
    swap(station, other)
    if forgotten:
        station.reset_pin("Ada", "voice", media("voice", 0)[0], new_pin="906142")
    else:
        change_pin(station, PIN, "906142")
    other.enroll("Ada", "pin", pin=PIN)
    for _ in range(2):
        enroll(other, "Ada", pin=PIN, replace=True)
    assert [len(done.conflicts) for done in swap(station, other)] == [2, 2]
    for each in (station, other):
        assert (admits(each, pin=PIN), admits(each, pin="906142")) == (False, True)
        assert not each.person("Ada").pin_only.active
    other.enroll("Ada", "pin", pin="906142")
    swap(station, other)
    assert admits(station, "Ada", "pin", pin="906142")


def test_a_pin_that_was_dropped_on_purpose_stays_dropped(station, other):
    change_pin(station, None, PIN)
    with_pin = backup_of(station)
    other.restore(with_pin)
    enroll(other, "Ada", replace=True, drop_pin=True)
    swap(station, other)
    station.restore(with_pin)
    assert (admits(station), admits(other)) == (True, True)


def test_two_stations_that_each_revoked_and_enrolled_again_keep_one_of_the_new_enrolments(station, other):
    for each in (station, other):
        each.revoke("Ada")
        enroll(each, "Ada", person=1)
    swap(station, other)
    assert (admits(station, person=1), admits(other, person=1)) == (True, True)


@pytest.mark.parametrize(
    ("name", "details", "what"),
    [("Ada", {}, "name"), ("Ada", {"number": "0042"}, "number"), ("Bo", {"account": "ada"}, "account")],
)
def test_someone_else_with_the_same_details_is_named_and_left_out(station, other, tmp_path, cli, name, details, what):
    third = new_station(tmp_path)
    enroll(third, name, person=1)
    third.edit(name, **details)
    before, file = station.people(), file_of(third)
    preview = cli("restore", file, "--dry-run", "--json", lines=[PASSPHRASE]).json
    assert (preview["added"], f"the {what} of Ada (0042)" in preview["clashes"][0]["reason"]) == ([], True)
    station.restore(file, passphrase=PASSPHRASE)
    assert (station.people(), admits(station), admits(station, person=1)) == (before, True, False)
    with pytest.raises(UsageError, match="this station lacks"):
        station.backup(file, PASSPHRASE)
    third.edit(name, number="0043", account=None)
    assert station.restore(backup_of(third)).added == [f"{name} (0043)"]


def test_a_number_that_is_taken_here_does_not_come_but_a_suspension_does(station, other):
    enroll(station, "Bo", person=1, number="7")
    other.edit("Ada", number="7", suspended=True)
    assert len(station.restore(backup_of(other)).clashes) == 1
    assert [(p.label, p.suspended) for p in station.people()] == [("Ada (0042)", True), ("Bo (7)", False)]


def test_someone_who_was_removed_is_known_again_and_stays_out(station, other, tmp_path):
    station.edit("Ada", name="Ada King")
    with station.store.session() as session:
        assert [person.name for person in formerly(session, "ada")] == ["Ada King"]
    station.remove("0042")
    station.reissue_all()
    for each in (other, fresh := new_station(tmp_path)):
        each.restore(backup_of(station))
    for each in (station, other, fresh):
        with each.store.session() as session:
            asked = [("Ada", None), ("ada king", None), ("Anyone", "42"), ("Ada", "7"), ("Bo", None)]
            assert [was_removed(session, *who) for who in asked] == [True, True, True, False, False]
    enroll(unrelated := new_station(tmp_path), "Ada King", number="0042")
    assert (len(station.restore(backup_of(unrelated)).withheld), station.people()) == (1, [])


def test_a_station_in_use_takes_settings_only_when_asked_and_the_logo_comes_with_them(station, cli, tmp_path):
    enroll(station, "Bo")
    source, logo = new_station(tmp_path), Path(shutil.copy(FACES[0].probes[0], tmp_path / "logo.png"))
    for key, value in {"kiosk-command": "open-the-door", "activity-days": 7, "kiosk-logo": logo}.items():
        source.config(key, value)
    source.set_operator_passphrase("open sesame")
    file, picture, before = file_of(source), logo.read_bytes(), station.settings()
    logo.unlink()
    said = cli("restore", file, lines=[PASSPHRASE]).out
    assert all(word in said for word in ("activity-days", "kiosk-command", "operator passphrase", "--settings"))
    assert (station.settings(), station.has_operator_passphrase()) == (before, False)
    assert "come from the backup" in cli("restore", file, "--settings", lines=[PASSPHRASE]).out
    assert (station.settings().activity_days, Path(station.settings().kiosk_logo).read_bytes()) == (7, picture)
    station.require_operator("open sesame", "To test.")


def test_a_stations_own_translation_is_in_its_backup(station, other, tmp_path):
    files = [start_translation(each.folder, "es") for each in (station, other)]
    files[0].write_bytes(files[0].read_bytes() + b"# Corrected.\n")
    fresh, backup = new_station(tmp_path), backup_of(station)
    fresh.restore(backup)
    assert start_translation(fresh.folder, "es").read_bytes() == files[0].read_bytes()
    assert other.restore(backup).settings_differ == ["the translation es.po"]
    assert files[1].read_bytes() != files[0].read_bytes()
    other.restore(backup, take_settings=True)
    assert files[1].read_bytes() == files[0].read_bytes()


def test_a_station_that_was_only_restored_takes_no_settings_from_an_unrelated_one(other, tmp_path):
    stranger = new_station(tmp_path)
    stranger.config("activity-days", 7)
    assert other.restore(backup_of(stranger)).settings_differ == ["activity-days"]
    assert other.settings().activity_days == 90


def test_activity_is_a_union_in_order_of_time_without_those_who_were_removed(station, other):
    def story(each):
        return [(event.action, event.name) for event in each.log() if event.action in ("verify", "enroll")]

    enroll(other, "Bo", person=1)
    for each in (station, other, station):
        assert admits(each)
    swap(station, other)
    swap(station, other)
    assert story(station) == story(other) == [("verify", "Ada")] * 3 + [("enroll", "Bo"), ("enroll", "Ada")]
    assert (times := [event.time for event in station.log()]) == sorted(times, reverse=True)
    station.remove("Bo")
    assert admits(other, "Bo", person=1)
    swap(station, other)
    assert (story(station), station.log("Bo"), other.log("Bo")) == (story(other), [], [])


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


@pytest.mark.sweep
@settings(max_examples=12)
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
