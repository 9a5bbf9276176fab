"""What the station's folder shows to a reader, and what a writer can do with it."""

import stat
from urllib.parse import urlsplit

import numpy as np
import pytest

from reguise import Station
from reguise.engines.base import Purpose
from reguise.engines.catalogue import load_engine
from reguise.errors import DamagedRecord, DamagedStore, ReguiseError, StationError
from reguise.storage.database import uri_of
from support.stations import PASSPHRASE, PIN, damage, enroll, flipped, folder_bytes, media, sql, verify, whole_record

pytestmark = pytest.mark.usefixtures("quick_argon2")


def test_no_name_feature_or_key_is_in_the_folders_bytes(station):
    name = "Zoë Wintersmith"
    enroll(station, name, "face", pin=PIN)
    assert verify(station, name, "face", pin=PIN)
    station.config("kiosk-command", "open-the-door")
    record = whole_record(station, name, "face")
    engine = load_engine(record.engine)
    features = engine.features([engine.sample(m, Purpose.ENROLL) for m in media("face", 0)[0]], Purpose.ENROLL)
    secrets = [
        *(text.encode(coding) for text in ("Wintersmith", "wintersmith", PIN) for coding in ("utf-8", "utf-16-le")),
        *(part for key in (record.key[:16], record.key[-16:], record.subject) for part in (key, key.hex().encode())),
        *(features.ravel()[:2].astype(kind).tobytes() for kind in (np.float32, np.float64)),
        record.template[:16],
        PASSPHRASE.encode(),
        b"open-the-door",
    ]
    everything = b"".join(folder_bytes(station.folder).values())
    assert [secret for secret in secrets if secret in everything] == []


@pytest.mark.linux
def test_only_the_owner_can_read_the_folder(station):
    enroll(station, "Ada")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (station.folder, *station.folder.iterdir())]
    assert all(mode & 0o077 == 0 for mode in modes)


@pytest.mark.parametrize("column", ["head", "body"])
def test_an_altered_record_is_an_error_and_takes_down_only_itself(station, column):
    enroll(station, "Ada")
    enroll(station, "Bo", person=1)
    damage(station.folder, "voice", column)
    with pytest.raises(DamagedRecord, match="Ada"):
        verify(station, "Ada")
    assert verify(station, "Bo", person=1)
    assert station.reissue_all().problems
    assert verify(station, "Bo", person=1)
    enroll(station, "Ada", replace=True)
    assert verify(station, "Ada")


@pytest.mark.parametrize("columns", ["head", "body", "key_name", "body, key_name", "head, body, key_name"])
def test_a_record_moved_to_another_person_never_admits(station, columns):
    enroll(station, "Ada")
    enroll(station, "Mallory", person=1)
    mallorys = f"SELECT {columns} FROM records WHERE kind='voice' ORDER BY rowid DESC"
    sql(station.folder, f"UPDATE records SET ({columns}) = ({mallorys}) WHERE kind='voice'")
    with pytest.raises(DamagedRecord):
        verify(station, "Ada", person=1)
    station.remove("Ada")
    assert verify(station, "Mallory", person=1)


def test_a_record_moved_to_the_other_modality_never_admits(station):
    enroll(station, "Ada")
    sql(station.folder, "UPDATE records SET kind='face' WHERE kind='voice'")
    with pytest.raises(DamagedRecord):
        verify(station, "Ada", "face")


def test_no_flipped_bit_in_the_file_admits_a_stranger_or_ends_in_a_traceback(station):
    enroll(station, "Ada")
    path = station.folder / "store.db"
    whole = path.read_bytes()
    used = np.flatnonzero(np.frombuffer(whole, np.uint8))
    structural = used[(used % 4096 < 120) | (used % 4096 > 3900)]
    refusals = 0
    for at in np.random.default_rng(0).choice(structural, 120):
        path.write_bytes(flipped(whole, at))
        try:
            station.people()
            assert not verify(station, "Ada", person=1)
        except ReguiseError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize("contents", [b"", b"not a database" * 100])
def test_a_store_that_is_no_database_is_reported_and_left_alone(station, contents):
    (station.folder / "store.db").write_bytes(contents)
    for attempt in (Station, lambda: Station.init(keys="passphrase")):
        with pytest.raises(DamagedStore, match="is damaged"):
            attempt()
    assert (station.folder / "store.db").read_bytes() == contents


def test_a_store_from_a_newer_version_asks_for_an_upgrade(station):
    sql(station.folder, "PRAGMA user_version = 99")
    with pytest.raises(StationError, match="Upgrade"):
        Station()


@pytest.mark.linux
def test_a_path_on_a_server_is_not_taken_for_a_host(tmp_path):
    assert (
        urlsplit(uri_of(r"\\server\share\store.db")).netloc == urlsplit(uri_of("//server/share/store.db")).netloc == ""
    )
    assert Station.init(f"/{tmp_path}/a ?#%20 é", passphrase=PASSPHRASE).people() == []
