"""Finding whose face this is."""

import pytest

from reguise.errors import UsageError
from reguise.frontend import ENGINES, Station
from support.heads import Visitor, printed
from support.stations import FACES, PIN, enroll, media

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def club(station, use_models):
    use_models(*ENGINES["face-neural"].models)
    enroll(station, "Ada", "face", number="7")
    enroll(station, "Bo", "face", person=1, pin=PIN)
    enroll(station, "Cy", "face", person=2)
    return station


def identify(station, person):
    return station.identify("face", media("face", person)[1])


def test_a_member_is_named_and_an_outsider_or_someone_with_a_pin_is_not(club, cli):
    named = cli("identify", "--face", FACES[0].probes[0], "--json")
    assert (named.code, named.json["name"], named.json["number"]) == (0, "Ada", "7")
    assert named.json.keys() == cli("verify", "Ada", "--face", FACES[0].probes[0], "--json").json.keys()
    for person in (1, 3):
        refused = cli("identify", "--face", FACES[person].probes[0], "--json")
        assert (refused.code, refused.json["name"], refused.json["cause"]) == (1, "", "not-identified")


def test_another_process_changes_who_is_found_at_once(club):
    other = Station()
    assert club.identify(FACES[0].probes[0])
    other.reissue_all()
    assert identify(club, 0)
    other.edit("Ada", suspended=True)
    assert identify(club, 0).cause == "suspended"
    other.revoke("Cy")
    assert identify(club, 2).cause == "not-identified"
    enroll(other, "Di", "face", person=3)
    assert identify(club, 3).name == "Di"


def test_faces_are_found_as_soon_as_their_models_are_installed(club, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("REGUISE_MODELS", str(tmp_path / "none"))
        running = Station()
        assert not identify(running, 0)
    assert identify(running, 0).name == "Ada"


def test_a_second_source_is_not_passed_over(club):
    with pytest.raises(UsageError):
        club.identify(FACES[0].probes[0], FACES[3].probes[0])


@pytest.mark.parametrize("engine", ["face-neural", "face-builtin"])
def test_a_close_second_names_nobody(club, engine):
    enroll(club, "Twin", "face", engine=engine)
    refused = identify(club, 0)
    assert (refused.cause, refused.name) == ("close-second", "")


def test_failures_are_limited_for_the_whole_station_and_names_still_work(club, cli):
    assert [identify(club, 3).outcome for _ in range(6)] == ["rejected"] * 5 + ["locked"]
    assert identify(club, 0).outcome == "locked"
    assert club.verify("Ada", "face", FACES[0].probes[0])
    cli("unlock", "--identify")
    assert identify(club, 0)


def test_a_person_who_is_locked_out_stays_so(club):
    for _ in range(5):
        club.verify("Ada", "face", FACES[3].probes[0])
    assert identify(club, 0).outcome == "locked"


def test_a_live_search_needs_the_prompts_answered(club):
    assert club.identify(Visitor("s10").live()).name == "Ada"
    assert not club.identify(Visitor("s10", show=printed).live())
    assert club.identify(Visitor("s10", obeys=-1).live()).outcome == "rejected"
