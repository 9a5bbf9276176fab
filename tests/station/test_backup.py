"""A station comes back from one file, and a restore undoes nothing."""

import shutil

import pytest

from reguise import Station
from reguise.errors import UnreadableInput, UsageError, WrongPassphrase
from support import gnome_keyring
from support.stations import PIN, damage, enroll, flipped, folder_bytes, needed_keys, verify

SECRET = "the backup's passphrase"


@pytest.fixture
def backup(station, tmp_path):
    enroll(station, "Ada Lovelace", pin=PIN)
    enroll(station, "Bo", person=1)
    enroll(station, "Cy", person=2)
    station.revoke("Cy")
    station.config("kiosk-require-pin", "on")
    station.set_operator_passphrase("open sesame")
    assert station.backup(tmp_path / "backup", SECRET).enrolments == 2
    return tmp_path / "backup"


def test_a_backup_brings_everything_back_on_a_machine_with_an_empty_keyring(station, backup, keyring, cli):
    score, events = verify(station, "Bo", person=1).score, station.log(action="enroll")
    shutil.rmtree(station.folder)
    assert cli("restore", backup, lines=[SECRET]).code == 0
    back = Station()
    assert [(p.name, p.voice.active) for p in back.people()] == [("Ada Lovelace", True), ("Bo", True), ("Cy", False)]
    assert verify(back, "Ada Lovelace", pin=PIN)
    assert verify(back, "Bo", person=1).score == pytest.approx(score, abs=1e-5)
    assert (back.settings().kiosk_require_pin, back.log(action="enroll")) == (True, events)
    back.require_operator("open sesame", "To test.")
    assert gnome_keyring.key_names(keyring) == needed_keys(back.folder)


@pytest.mark.parametrize("loss", ["store.db", "vault.db"])
@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b"garbage" * 999), lambda path: path.unlink()])
def test_a_station_that_no_longer_opens_is_set_aside_and_restored(station, backup, cli, loss, lose):
    lose(station.folder / loss)
    assert cli("restore", backup, lines=[SECRET]).code == 0
    assert verify(Station(), "Bo", person=1)
    assert list(station.folder.glob("set-aside-*/*.db"))


def test_a_station_whose_keyring_was_emptied_is_restored(backup, keyring, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "other"))
    enroll(Station.init(), "Bo", person=1)
    gnome_keyring.empty(keyring)
    assert cli("restore", backup, lines=[SECRET]).code == 0
    assert verify(Station(), "Bo", person=1)


def test_a_restore_does_not_quietly_bring_back_the_removed_or_the_revoked(station, backup, cli):
    station.remove("Ada Lovelace")
    station.revoke("Bo")
    station.reissue_all()
    said = cli("restore", backup, lines=[SECRET]).out
    assert ("Ada Lovelace" in said, "Bo" in said) == (True, True)
    assert not any(person.voice.active for person in station.people())
    cli("restore", backup, "--bring-back", "bo", lines=[SECRET])
    assert [person.name for person in station.people() if person.voice.active] == ["Bo"]


def test_a_restore_keeps_newer_enrolments_settings_and_lockouts(station, backup):
    enroll(station, "Ada Lovelace", person=2, replace=True)
    enroll(station, "Di")
    station.config("kiosk-require-pin", "off")
    for _ in range(5):
        verify(station, "Bo")
    assert len(station.restore(Station.read_backup(backup, SECRET)).kept) == 2
    assert verify(station, "Ada Lovelace", person=2)
    assert verify(station, "Di")
    assert (verify(station, "Bo", person=1).outcome, station.settings().kiosk_require_pin) == ("locked", False)


def test_a_restore_mends_a_damaged_record_without_reviving_its_old_template(station, backup):
    old = station.person("Ada Lovelace").voice.picture
    damage(station.folder, "voice", "body")
    (restored,) = station.restore(Station.read_backup(backup, SECRET)).restored
    assert verify(station, "Ada Lovelace", pin=PIN)
    assert restored.picture != old


@pytest.mark.parametrize("column", ["head", "body"])
def test_a_backup_leaves_out_only_what_is_damaged_and_says_so(station, backup, cli, column):
    damage(station.folder, "voice", column)
    done = cli("backup", backup, "--json", lines=[SECRET])
    assert (done.code, done.json["enrolments"], len(done.json["problems"])) == (5, 1, 1)


def test_a_backup_shows_nothing_and_opens_only_whole_and_with_its_passphrase(backup):
    whole = backup.read_bytes()
    assert b"Lovelace" not in whole
    for contents, passphrase in [(whole, SECRET + "!"), (flipped(whole, 500), SECRET), (whole[:-9], SECRET)]:
        backup.write_bytes(contents)
        with pytest.raises(WrongPassphrase):
            Station.read_backup(backup, passphrase)
    backup.write_bytes(b"")
    with pytest.raises(UnreadableInput, match="not a Reguise backup"):
        Station.read_backup(backup, SECRET)


def test_a_backup_never_takes_the_place_of_another_kind_of_file(station):
    before = folder_bytes(station.folder)
    with pytest.raises(UsageError, match="not a Reguise backup"):
        station.backup(station.folder / "store.db", SECRET)
    assert folder_bytes(station.folder) == before
