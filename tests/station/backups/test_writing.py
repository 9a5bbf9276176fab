"""A station comes back from one file, and a restore undoes nothing."""

import resource
import shutil

import pytest

from reguise import Station
from reguise.errors import CannotWrite, UnreadableInput, UsageError, WrongPassphrase
from reguise.storage.records import Record
from support import faults, gnome_keyring
from support.stations import PIN, damage, enroll, flipped, folder_bytes, needed_keys, verify

SECRET = "the backup's passphrase"
pytestmark = pytest.mark.usefixtures("quick_argon2")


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
    assert gnome_keyring.key_names(keyring, back.folder) == needed_keys(back.folder)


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
    enroll(station, "Ada Lovelace", person=2, replace=True, drop_pin=True)
    enroll(station, "Di")
    station.config("kiosk-require-pin", "off")
    for _ in range(5):
        verify(station, "Bo")
    assert len(station.restore(backup, passphrase=SECRET).kept) == 2
    assert verify(station, "Ada Lovelace", person=2)
    assert verify(station, "Di")
    assert (verify(station, "Bo", person=1).outcome, station.settings().kiosk_require_pin) == ("locked", False)


def test_a_restore_mends_a_damaged_record_without_reviving_its_old_template(station, backup):
    old = station.person("Ada Lovelace").voice.template_digest
    damage(station.folder, "voice", "body")
    assert len(station.restore(Station.read_backup(backup, SECRET)).restored) == 1
    assert verify(station, "Ada Lovelace", pin=PIN)
    assert station.person("Ada Lovelace").voice.template_digest != old


@pytest.mark.parametrize(
    ("kind", "column", "left"),
    [("voice", "head", 1), ("voice", "body", 1), ("settings", "head", 2), ("person", "head", 2)],
)
def test_an_incomplete_backup_says_so_and_never_replaces_a_whole_one(station, backup, cli, kind, column, left):
    whole = backup.read_bytes()
    damage(station.folder, kind, column)
    done = cli("backup", backup, "--json", lines=[SECRET])
    assert (done.code, done.json["enrolments"], len(done.json["problems"])) == (5, left, 1)
    assert (backup.read_bytes(), done.json["file"]) == (whole, f"{backup}.incomplete")


@pytest.mark.parametrize(
    ("passphrase", "people"),
    [(SECRET, []), ("another passphrase", []), (SECRET, ["Di"]), ("another passphrase", ["Di"])],
)
def test_an_empty_or_another_station_never_replaces_a_backup(backup, tmp_path, passphrase, people):
    whole, other = backup.read_bytes(), Station.init(tmp_path / "other", passphrase=SECRET)
    for name in people:
        enroll(other, name)
    with pytest.raises(UsageError, match="this station lacks"):
        other.backup(backup, passphrase)
    assert backup.read_bytes() == whole


def test_a_backup_with_activity_that_the_station_lacks_is_replaced_only_once_it_is_restored(station, backup, tmp_path):
    other = Station.init(tmp_path / "other", passphrase=SECRET)
    other.restore(backup, passphrase=SECRET)
    verify(station, "Bo", person=1)
    station.backup(backup, SECRET)
    with pytest.raises(UsageError, match="this station lacks"):
        other.backup(backup, SECRET)
    other.restore(backup, passphrase=SECRET)
    assert other.backup(backup, SECRET).enrolments == 2


def test_a_station_replaces_its_own_backup_under_a_new_passphrase(station, backup):
    station.backup(backup, "another passphrase")
    assert Station.read_backup(backup, "another passphrase")


def test_a_station_replaces_its_own_backup_even_once_everyone_is_removed(station, backup):
    station.remove("Ada Lovelace", "Bo", "Cy")
    assert station.backup(backup, SECRET).enrolments == 0


def test_a_station_that_cannot_be_written_is_backed_up_and_admits_nobody(station, tmp_path, monkeypatch):
    enroll(station, "Ada")
    before = folder_bytes(station.folder)
    faults.refuse_the_lock(monkeypatch)
    assert Station().backup(tmp_path / "backup", SECRET).enrolments == 1
    with pytest.raises(CannotWrite):
        verify(Station(), "Ada")
    assert folder_bytes(station.folder) == before


def test_a_station_whose_disk_is_full_is_backed_up(station, tmp_path):
    enroll(station, "Ada")
    station.backup(tmp_path / "first", SECRET)
    room = (tmp_path / "first").stat().st_size + 500

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        Station().backup(tmp_path / "second", SECRET)

    assert faults.ending(faults.start_apart(work)) == faults.FINISHED
    assert len(station.log(action="backup")) == 1
    assert any(record.key for record in Station.read_backup(tmp_path / "second", SECRET).records)


def test_a_new_kind_of_record_reaches_a_backup_by_itself(station, tmp_path):
    enroll(station, "Ada")
    note = Record("note", bytes.fromhex(station.person("Ada").id), {"text": "hello"}, rank=(1,))
    with station.store.session() as session:
        session.commit(note)
    station.backup(tmp_path / "backup", SECRET)
    other = Station.init(tmp_path / "other", passphrase=SECRET)
    other.restore(tmp_path / "backup", passphrase=SECRET)
    with other.store.session() as session:
        assert session.get("note", note.subject) == note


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
    with pytest.raises(UsageError, match="own files"):
        station.backup(station.folder / "store.db", SECRET)
    assert folder_bytes(station.folder) == before
