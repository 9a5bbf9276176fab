"""The backup folder looks after itself, and deletes only what this station has replaced."""

import shutil

import pytest

from reguise import Station
from reguise.errors import PassphraseRequired, UsageError, WrongPassphrase
from reguise.station.backups.writing import read, receipts_in
from reguise.station.records import BACKUP_KEY
from reguise.storage.records import STATION
from support.backups import new_station
from support.stations import PIN, damage, folder_bytes, sql

pytestmark = pytest.mark.usefixtures("quick_argon2")
SECRET, DAY = "the backups' passphrase", 86_400


@pytest.fixture
def folder(station, tmp_path):
    for name in ("Ada", "Bo"):
        station.enroll(name, "pin", pin=PIN, number=f"{name} 1")
    station.set_backup_folder(tmp_path / "backups", SECRET)
    return tmp_path / "backups"


def names_in(folder, secret=SECRET):
    records = [record for path in folder.iterdir() for record in Station.read_backup(path, secret).records]
    return {record.head["name"] for record in records if record.kind == "person"} - {""}


def doctor(cli):
    return next(check for check in cli("doctor", "--json").json["checks"] if check["subject"] == "Backups")


def test_the_passphrase_is_asked_for_once_and_is_in_no_file(station, cli, tmp_path):
    with pytest.raises(PassphraseRequired):
        station.config("backup-folder", tmp_path / "one")
    assert cli("config", "backup-folder", tmp_path / "one", lines=[SECRET]).code == 0
    assert Station.read_backup(cli("config", "backup-folder", tmp_path / "two", "--json").json["file"], SECRET)
    assert SECRET.encode() not in b"".join(folder_bytes(station.folder).values())
    with pytest.raises(UsageError, match="own folder"):
        station.config("backup-folder", station.folder / "backups")


def test_no_key_that_the_station_has_opens_a_later_backup(station, folder):
    with station.store.session() as session:
        stolen = [session.get(BACKUP_KEY, STATION, whole=True).key, bytes.fromhex(receipts_in(session)[-1].file_key)]
    earlier, later = next(folder.iterdir()), station.back_up_to_folder().path
    assert read(earlier, stolen[1])
    for key in stolen:
        with pytest.raises(WrongPassphrase):
            read(later, key)


def test_a_script_that_gives_no_passphrase_is_given_one(station, cli, tmp_path):
    said = cli("config", "backup-folder", tmp_path / "backups", "--json").json
    assert Station.read_backup(said["file"], said["backup_passphrase"])


def test_any_command_makes_the_days_backup_and_a_week_of_them_is_kept(station, folder, cli, clock):
    for day in range(1, 10):
        clock(DAY)
        for _ in range(2):
            cli("list")
        assert len(list(folder.iterdir())) == min(day + 1, 7)


@pytest.mark.parametrize("verb", ["remove", "revoke", "reissue", "reissue_all"])
def test_backups_that_hold_what_was_cancelled_are_replaced_at_once(station, folder, verb):
    station.back_up_to_folder()
    before = set(folder.iterdir())
    getattr(station, verb)(*([] if verb == "reissue_all" else ["Ada"]))
    (only,) = folder.iterdir()
    assert (only in before, names_in(folder)) == (False, {"Bo"} if verb == "remove" else {"Ada", "Bo"})


def test_removing_someone_who_has_no_key_counts_too(station, folder):
    station.revoke("Ada")
    station.remove("Ada")
    assert names_in(folder) == {"Bo"}


def test_what_another_station_a_copy_or_the_operator_put_there_is_never_deleted(station, folder, tmp_path):
    (own,) = folder.iterdir()
    new_station(tmp_path).set_backup_folder(folder, SECRET)
    Station(shutil.copytree(station.folder, tmp_path / "copy")).remove("Bo")
    assert own.exists()
    station.backup(folder / "by hand.backup", SECRET)
    (folder / "notes.txt").write_text("Mine.")
    others = set(folder.iterdir()) - {own}
    station.remove("Ada")
    assert (own.exists(), len(others), all(path.exists() for path in others)) == (False, 4, True)


@pytest.mark.parametrize("loss", ["damaged", "deleted"])
def test_the_only_copy_of_an_enrolment_is_kept(station, folder, cli, loss):
    (only,) = folder.iterdir()
    if loss == "damaged":
        damage(station.folder, "pin", "body", which=1)
    else:
        sql(station.folder, "DELETE FROM records WHERE rowid=(SELECT max(rowid) FROM records WHERE kind='pin')")
    station.remove("Ada")
    assert doctor(cli)["cause"] == "backups-hold-cancelled"
    station.restore(only, passphrase=SECRET)
    assert (bool(station.verify("Bo", "pin", pin=PIN)), names_in(folder)) == (True, {"Bo"})


def test_an_unplugged_disk_fails_no_removal_and_is_caught_up_with(station, folder, cli):
    away = folder.rename(folder.with_name("away"))
    removed = cli("remove", "Ada")
    assert (removed.code, "Is its disk connected?" in removed.err, folder.exists()) == (0, True, False)
    assert doctor(cli)["health"] == "broken"
    away.rename(folder)
    assert (station.back_up_if_due(), names_in(folder)) == (None, {"Bo"})


def test_the_doctor_gives_the_last_backups_age(station, cli, tmp_path, clock):
    assert doctor(cli)["cause"] == "no-backup-folder"
    station.set_backup_folder(tmp_path / "backups", SECRET)
    assert "under an hour ago" in doctor(cli)["detail"]
    clock(3 * DAY)
    assert doctor(cli)["detail"] == "The last backup was made 3 days ago."


def test_a_new_passphrase_replaces_the_backups_under_the_old(folder, cli):
    assert cli("backup", "--new-passphrase", lines=["another passphrase"]).code == 0
    assert names_in(folder, "another passphrase") == {"Ada", "Bo"}
