"""One contract that every vault keeps, and the keyrings that are refused."""

import secrets
import shutil
import socket
import time

import keyring.backends.SecretService
import pytest

from reguise import Station
from reguise.errors import KeyMissing, KeyringUnavailable, StationError, StoreKeyMissing, UsageError, WrongPassphrase
from reguise.storage.os_keyring import OsKeyring
from reguise.storage.vault import VAULTS
from support import gnome_keyring
from support.stations import PASSPHRASE, PIN, enroll, folder_bytes, needed_keys, sql, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")

SECRET_SERVICE = keyring.backends.SecretService.Keyring


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.sweep if name == "tpm" else ()) for name in VAULTS])
def kind(request):
    """A software TPM takes seconds for each test."""
    if request.param != "passphrase":
        request.getfixturevalue("keyring" if request.param == "os" else "tpm")
    return VAULTS[request.param]


@pytest.fixture
def passphrase(kind):
    return PASSPHRASE if kind.needs_passphrase else None


def test_a_vault_gives_back_what_it_was_given_until_that_is_deleted(kind, passphrase, tmp_path):
    keys = {"one": bytes(range(64)), "two": bytes(32)}
    kind.load().create(tmp_path, passphrase).put(keys)
    vault = kind.load().open(tmp_path, passphrase)
    assert {name: vault.get(name) for name in keys} == keys
    vault.delete(["one", "never-there"])
    assert (vault.get("one"), vault.get("two")) == (None, keys["two"])


def test_a_reader_sees_each_change(kind, passphrase, tmp_path):
    vault = kind.load().create(tmp_path, passphrase)
    vault.put({"one": b"1", "two": b"2"})
    with vault.reader() as get:
        assert list(map(get, ("one", "two", "three"))) == [b"1", b"2", None]
        vault.delete(["one"])
        vault.put({"three": b"3"})
        assert list(map(get, ("one", "two", "three"))) == [None, b"2", b"3"]


@pytest.mark.linux
def test_a_keyring_that_is_locked_under_a_reader_is_not_taken_for_an_empty_one(monkeypatch, tmp_path):
    with gnome_keyring.running_keyring() as address:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        vault = VAULTS["os"].load().create(tmp_path, None)
        vault.put({str(number): b"1" for number in range(40)})  # The first and the last are on different shelves.
        with vault.reader() as get, gnome_keyring.collection(address) as collection:
            assert get("0") == b"1"
            collection.lock()
            with pytest.raises(KeyringUnavailable, match="locked"):
                get("39")


def test_a_deleted_key_leaves_nothing_in_the_vaults_file(kind, passphrase):
    station = Station.init(keys=kind.name, passphrase=passphrase)
    enroll(station, "Ada")
    old = needed_keys(station.folder)
    station.reissue_all()
    assert not any(name.encode() in b"".join(folder_bytes(station.folder).values()) for name in old)


def test_a_change_made_by_one_program_holds_at_once_in_another(kind, passphrase):
    one, other = Station.init(keys=kind.name, passphrase=passphrase), Station(passphrase=passphrase)
    enroll(one, "Ada")
    other.reissue("Ada")
    assert verify(one, "Ada")


def test_a_wrong_passphrase_opens_nothing(station):
    with pytest.raises(WrongPassphrase):
        Station(passphrase=PASSPHRASE + "!")


@pytest.mark.linux
def test_with_no_keyring_the_vault_is_offered_and_nothing_is_stored(tmp_path, cli):
    assert "reguise init --keys passphrase" in cli("init").err
    assert (VAULTS["os"].obstacle().code, VAULTS["passphrase"].obstacle()) == ("keyring-unavailable", None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("backend", ["null.Keyring", "fail.Keyring", "chainer.ChainerBackend"])
def test_a_backend_that_could_lose_or_expose_keys_is_refused(keyring, monkeypatch, backend):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"keyring.backends.{backend}")
    with pytest.raises(KeyringUnavailable, match="not a safe place"):
        Station.init()
    assert Station.keys_in() is None


def test_a_keyring_that_drops_writes_is_caught_by_reading_back(keyring, monkeypatch):
    station = Station.init()
    enroll(station, "Ada")
    monkeypatch.setattr(SECRET_SERVICE, "set_password", lambda *_: None)
    with pytest.raises(StationError, match="read back"):
        station.reissue("Ada")
    assert verify(station, "Ada")


@pytest.mark.linux
def test_a_locked_keyring_is_named_and_no_new_key_is_made(monkeypatch):
    with gnome_keyring.running_keyring() as address:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        folder = Station.init().folder
        before = folder_bytes(folder)
        with gnome_keyring.collection(address) as collection:
            collection.lock()
        with pytest.raises(KeyringUnavailable, match="locked"):
            Station()
        assert folder_bytes(folder) == before


def test_no_new_store_key_is_made_over_a_store_whose_key_is_missing(keyring):
    folder = Station.init().folder
    before = folder_bytes(folder)
    gnome_keyring.empty(keyring)
    with pytest.raises(StoreKeyMissing):
        Station()
    with pytest.raises(UsageError, match="already"):
        Station.init()
    assert (folder_bytes(folder), gnome_keyring.key_names(keyring, folder)) == (before, set())


def test_the_keyrings_labels_name_nobody_and_its_secrets_fit_windows(keyring):
    enroll(Station.init(), "Ada Lovelace")
    with gnome_keyring.collection(keyring) as collection:
        items = [
            (item.get_label() + str(item.get_attributes()), item.get_secret()) for item in collection.get_all_items()
        ]
    assert len(items) == 1
    assert all(
        "lovelace" not in label.lower() and "voice" not in label and len(secret) < 1280 for label, secret in items
    )


def test_an_earlier_copy_of_the_folder_loses_only_the_key_that_was_revoked(keyring, tmp_path):
    station = Station.init()
    for number in "12":
        station.enroll(f"Member {number}", "pin", pin=PIN, number=number)
    earlier = shutil.copytree(station.folder, tmp_path / "earlier")
    station.revoke("1")
    for number in "34":  # One takes the slot that was freed.
        station.enroll(f"Member {number}", "pin", pin=PIN, number=number)
        assert Station(earlier).verify("2", "pin", pin=PIN)
        with pytest.raises(KeyMissing):
            Station(earlier).verify("1", "pin", pin=PIN)


def test_a_key_from_format_2_has_its_own_entry_until_it_is_deleted(keyring, tmp_path):
    name, key, vault = secrets.token_hex(16), bytes(range(64)), VAULTS["os"].load().open(tmp_path, None)
    OsKeyring().put(name, key.hex())
    assert vault.get(name) == key
    vault.put({"new": key})
    vault.delete([name])
    assert (vault.get(name), vault.get("new"), len(gnome_keyring.entries(keyring))) == (None, key, 1)


@pytest.mark.parametrize("original", ["in place", "moved away"])
def test_a_copy_of_the_folder_cannot_destroy_the_originals_keys(kind, passphrase, original, tmp_path):
    station = Station.init(keys=kind.name, passphrase=passphrase)
    enroll(station, "Ada")
    folder = shutil.copytree(station.folder, tmp_path / "copy")
    home = station.folder if original == "in place" else station.folder.rename(tmp_path / "moved")
    copy = Station(folder, passphrase)
    for change in (copy.reissue_all, lambda: enroll(copy, "Bo"), lambda: copy.remove("Ada")):
        if passphrase:
            change()
        else:
            with pytest.raises(StationError, match="a copy"):
                change()
    Station(home, passphrase).reissue_all()
    assert verify(Station(home, passphrase), "Ada")


def test_a_station_from_another_disk_changes_keys_once_it_is_known_to_be_no_copy(keyring, cli, tmp_path, monkeypatch):
    station = Station.init()
    enroll(station, "Ada")
    monkeypatch.setenv("REGUISE_HOME", str(shutil.copytree(station.folder, tmp_path / "elsewhere")))
    assert cli("recover", "--moved", "--json").json["cause"] == "station-is-a-copy"
    shutil.rmtree(station.folder)
    assert verify(Station(), "Ada")
    assert "recover --moved" in cli("revoke", "Ada").err
    assert (cli("recover", "--moved").code, cli("revoke", "Ada").code) == (0, 0)


def test_a_copy_from_before_homes_were_noted_yields_to_the_station_in_the_usual_folder(keyring, tmp_path, monkeypatch):
    usual = Station.init().folder
    monkeypatch.setattr("reguise.storage.home.default_station_folder", lambda: usual)
    sql(usual, "UPDATE station SET home=NULL, identity=NULL")
    with pytest.raises(StationError, match="a copy"):
        Station(shutil.copytree(usual, tmp_path / "before the upgrade")).reissue_all()
    assert not Station().reissue_all().problems


def test_a_copy_from_before_homes_were_noted_is_known_by_its_age_wherever_the_original_is(keyring, tmp_path):
    original = Station.init(tmp_path / "original")
    enroll(original, "Ada")
    sql(original.folder, "UPDATE station SET home=NULL, identity=NULL")
    time.sleep(0.02)  # A file system's clock is coarse.
    folder = shutil.copytree(original.folder, tmp_path / "before the upgrade")
    assert verify(Station(folder), "Ada"), "which makes its last event the later of the two"
    with pytest.raises(StationError, match="a copy"):
        Station(folder).reissue_all()
    assert not Station(original.folder).reissue_all().problems


@pytest.mark.linux
def test_an_open_vault_outlasts_its_connection_to_the_keyring(keyring, tmp_path):
    vault = VAULTS["os"].load().create(tmp_path, None)
    vault.put({"one": b"1"})
    vault._keyring._reader._collection.connection.sock.shutdown(socket.SHUT_RDWR)
    assert vault.get("one") == b"1"
