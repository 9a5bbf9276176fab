"""The activity log, names, and settings."""

import csv
import shutil

import pytest

from reguise.errors import BadSetting, DamagedRecord, UsageError
from reguise.frontend import ENGINES
from reguise.station.history import activity
from reguise.station.inputs import cleaned, folded
from reguise.station.records import SettingsRecord
from support.stations import FACES, damage, enroll, sql, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")

AWKWARD = [
    "<b>Ada</b> & co",
    "=cmd|'/c calc'!A1",
    "Robert'); DROP TABLE records;--",
    "../../etc",
    "\x1b[2J\x07",
    "김민준",
]


def test_everything_done_is_logged_and_can_be_filtered_and_paged(station):
    enroll(station, "Zoë")
    verify(station, "Zoë")
    verify(station, "Zoë", person=1)
    station.config("kiosk-tiles", "on")
    for verb in (station.reissue, station.unlock, station.revoke):
        verb("zoë")
    events = station.log()
    actions = ["enroll", "verify", "verify", "setting", "reissue", "unlock", "revoke"]
    assert [event.action for event in reversed(events)] == actions
    assert [event.outcome for event in station.log("ZOE\u0308", action="verify")] == ["rejected", "accepted"]
    assert station.log(limit=3) + station.log(before=events[2].number) == events


def test_a_files_name_stays_out_of_the_log(station, use_models, tmp_path):
    use_models(*ENGINES["face-neural"].models)
    enroll(station, "Ada", "face")
    files = [shutil.copy(FACES[n].probes[0], tmp_path / f"Okafor {n}.png") for n in (0, 1)]
    assert station.verify("Ada", "face", files).cause == "other-face"
    assert (len(station.log("other-face")), station.log("Okafor")) == (1, [])


def test_the_log_is_bounded_in_age_and_length(station, clock, monkeypatch):
    station.config("activity-days", "2")
    clock(86_400)
    station.config("camera", "a")
    clock(86_401)
    assert [event.detail for event in station.log()] == ["camera = a"]
    monkeypatch.setattr(activity, "MOST_EVENTS", 3)
    for letter in "bcdef":
        station.config("camera", letter)
    assert [event.detail[-1] for event in station.log()] == list("fed")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë Ng", " ZOE\u0308\u00a0 ng\n"),
        ("Strauß", "STRAUSS"),
        ("한", "\u1112\u1161\u11ab"),
        *(("Ada", f"A{unseen}da") for unseen in "\ufe0f\u034f\u3164\U000e0100\u180b\x07"),
        ("Bo", "\ufeff\uff22o\u200b"),
    ],
)
def test_a_name_typed_another_way_is_the_same_person(one, other):
    assert folded(one) == folded(other)


def test_names_that_a_reader_tells_apart_are_different_people():
    assert len({folded(name) for name in ("Zoe", "Zoë", "Zo e", "Zoe2")}) == 4


@pytest.mark.parametrize(
    "name", ["", " \t", "\u200b", "a" * 201, "a\0b", "caf\udce9", "\u3164", "\u2800", "\u0301", None]
)
def test_a_name_that_is_no_name_is_refused(name):
    with pytest.raises(UsageError):
        cleaned(name)


def test_awkward_names_stay_text_in_the_store_the_terminal_and_a_spreadsheet(station, cli, tmp_path):
    for name in AWKWARD:
        enroll(station, name)
    assert {person["name"] for person in cli("list", "--json").json["people"]} == set(AWKWARD)
    shown = cli("list").out + cli("log").out + cli("reissue", AWKWARD[4]).out + cli("unlock", "\x1b]0;x").err
    assert "김민준" in shown
    assert not {"\x1b", "\x07"} & set(shown)
    cli("log", "--csv", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        names = {row["name"] for row in csv.DictReader(file)}
    assert names == {f"'{name}" if name.startswith("=") else name for name in AWKWARD}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("activity-days", value) for value in ("-1", "0", "nan", "1e9", "99999999999", "")),
        ("kiosk-require-pin", "maybe"),
        ("kiosk-command", "say 'hello"),
        ("threshold", "0.1"),
    ],
)
def test_an_absurd_setting_is_refused_by_name(station, key, value):
    before = station.settings()
    with pytest.raises(BadSetting, match=key):
        station.config(key, value)
    assert station.settings() == before


def test_damaged_settings_never_fall_back_to_looser_ones(station):
    enroll(station, "Ada")
    station.set_operator_passphrase("open sesame")
    station.config("kiosk-require-both", "on")
    damage(station.folder, "settings")
    with pytest.raises(DamagedRecord, match="settings were altered"):
        station.kiosk().plan("Ada")
    assert verify(station, "Ada")
    station.reissue_all()
    with pytest.raises(DamagedRecord, match="settings were altered"):
        station.settings()
    station.reset_config()
    assert not station.settings().kiosk_require_both


def test_a_setting_from_a_later_release_is_kept_and_stops_nothing(station):
    enroll(station, "Ada")
    station.set_operator_passphrase("open sesame")
    with station.store.session() as session:
        session.commit(SettingsRecord(chosen={"kiosk-hologram": "on", "kiosk-tiles": "on"}).record())
    assert station.kiosk().plan("Ada").steps
    assert station.config("activity-days", 30).kiosk_tiles
    with station.store.session() as session:
        assert "kiosk-hologram" in SettingsRecord.current(session).chosen


def use_for_days(station, clock, days):
    for _ in range(days):
        clock(86_400)
        station.config("camera", "daily")


def test_a_clock_that_runs_ahead_for_a_while_erases_nothing(station, clock):
    use_for_days(station, clock, 6)
    for ahead in (100, 5000):
        clock(ahead * 86_400)
        for _ in range(3):
            station.config("camera", "ahead")
        station.log()
        clock(-ahead * 86_400)
    assert len(station.log("daily")) == 6


def test_events_are_deleted_in_time_even_behind_one_that_is_dated_ahead(station, clock):
    station.config("activity-days", 2)
    clock(5000 * 86_400)
    station.config("camera", "ahead")
    clock(-5000 * 86_400)
    use_for_days(station, clock, 12)
    assert {event.detail for event in station.log()} == {"camera = daily"}
    assert len(sql(station.folder, "SELECT 1 FROM activity")) <= 2 + activity.DAYS_TO_BELIEVE


def test_the_log_is_filtered_by_day_and_by_person(station, clock, cli):
    enroll(station, "Ada")
    first = station.log()[0].time.astimezone().date()
    clock(2 * 86_400)
    enroll(station, "Bo")
    assert [event.name for event in station.log(end=first)] == ["Ada"]
    assert [event["name"] for event in cli("log", "--from", first, "--json").json["events"]] == ["Bo", "Ada"]
    assert [event.name for event in station.log(who="bo")] == ["Bo"]
    assert cli("log", "--from", "2027-02-01", "--to", "2027-01-01", "--json").json["cause"] == "days-reversed"
