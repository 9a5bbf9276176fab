"""Whom the kiosk admits, and how little a visitor learns from a refusal."""

import pytest

from reguise import Station
from reguise.engines.catalogue import ENGINES
from reguise.engines.live import Live
from reguise.errors import DamagedRecord, DeviceError, Locked, Rejected, UsageError
from reguise.models.catalogue import MINIFASNET
from reguise.station.attempts import running
from reguise.station.attempts.policy import obstacle
from reguise.station.kiosk import plans
from support.faces import photos
from support.heads import Visitor, printed
from support.stations import PIN, damage, enroll, media

OPERATOR = "open sesame"
pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def kiosk(station, monkeypatch):
    monkeypatch.setattr(plans, "REFUSAL_SECONDS", 0)
    station.set_operator_passphrase(OPERATOR)
    return station.kiosk()


@pytest.fixture
def visit(kiosk, monkeypatch):
    """Call with a name and a PIN. A sample person's files stand in for the devices; `meanwhile` runs in the capture."""
    gather = running.gather

    def visit(name, pin=PIN, face=0, voice=0, meanwhile=lambda: None):
        def capture(store, engine, _live, terms):
            meanwhile()
            return gather(
                store, engine, [media(engine.modality, face if engine.modality == "face" else voice)[1]], terms
            )

        monkeypatch.setattr(running, "gather", capture)
        return kiosk.attempt(kiosk.plan(name), {"face": pin, "voice": pin}, lambda _: Live())

    return visit


@pytest.fixture
def neural(use_models):
    use_models(*ENGINES["face-neural"].models, MINIFASNET)


def told(attempt):
    return attempt.outcome, attempt.reason, attempt.score, attempt.threshold, attempt.engine, attempt.outcome.exit_code


def test_the_kiosk_needs_a_way_out(station):
    with pytest.raises(UsageError, match="way out"):
        station.kiosk()


def test_a_live_face_is_admitted_without_a_pin_and_its_photo_is_not_even_with_one(neural, station, kiosk):
    station.enroll("Ada", "face", photos("s10"))
    station.enroll("Bo", "face", photos("s12"), pin=PIN)
    assert kiosk.attempt(kiosk.plan("ada"), {}, lambda _: Visitor("s10").live()).name == "Ada"
    assert station.log(limit=1)[0].outcome == "accepted"
    assert not kiosk.attempt(kiosk.plan("Bo"), {"face": PIN}, lambda _: Visitor("s12", show=printed).live())
    station.unlock("Bo")  # The photo's failure counts only if it seemed to turn.
    assert not kiosk.attempt(kiosk.plan("Bo"), {"face": PIN}, lambda _: Visitor("s12", obeys=-1).live())
    assert station.person("Bo").face.failures == 1


def test_the_built_in_face_engine_admits_without_a_pin(station, visit):
    enroll(station, "Ada", "face", engine="face-builtin")
    assert visit("Ada", pin=None)
    assert not visit("Ada", pin=None, face=1)


@pytest.mark.parametrize(("modality", "engine"), [("face", "face-pixels"), ("voice", "voice-lpcc")])
def test_an_engine_with_no_liveness_admits_only_with_a_pin(station, visit, modality, engine):
    enroll(station, "Ada", modality, engine=engine, pin=PIN)
    enroll(station, "Bo", modality, engine=engine)
    assert visit("Ada")
    assert not visit("Bo")
    assert [bool(obstacle(person, station.settings())) for person in station.people()] == [False, True]


@pytest.mark.parametrize(("engine", "admits"), [("voice-neural", True), ("voice-builtin", False)])
def test_of_the_voices_only_the_neural_one_admits_without_a_pin(use_models, station, visit, engine, admits):
    use_models(*ENGINES[engine].models)
    enroll(station, "Ada", engine=engine)
    assert bool(visit("Ada")) == admits


def test_the_operator_can_require_a_pin_of_everyone(neural, station, visit):
    enroll(station, "Ada", "face")
    assert visit("Ada")
    station.config("kiosk-require-pin", "on")
    assert not visit("Ada")
    assert obstacle(station.person("Ada"), station.settings()).code == "pin-required-by-rule"


def test_the_operator_can_require_both_and_a_refusal_does_not_say_which_failed(station, visit):
    station.config("kiosk-require-both", "on")
    enroll(station, "Ada", "face", pin=PIN)
    assert not visit("Ada")
    enroll(station, "Ada", "voice", drop_pin=True)
    assert visit("Ada")
    wrong_face, wrong_voice = visit("Ada", face=1), visit("Ada", voice=1)
    assert not wrong_face
    assert wrong_face == wrong_voice
    assert [event.outcome for event in station.log(action="kiosk", limit=3)] == ["rejected", "rejected", "accepted"]


def test_an_unknown_name_a_wrong_pin_and_a_wrong_person_look_the_same(station, kiosk, visit):
    enroll(station, "Ada", pin=PIN)
    enroll(station, "Bo", pin=PIN)
    station.revoke("Bo")
    assert kiosk.plan("Nobody").steps == kiosk.plan("Bo").steps == kiosk.plan("Ada").steps
    refusals = [visit("Nobody"), visit("Bo"), visit("Ada", pin="000000"), visit("Ada", pin=""), visit("Ada", voice=1)]
    assert set(map(told, refusals)) == {("rejected", "Not recognised.", None, None, None, 1)}
    assert "Nobody" not in [event.name for event in station.log()]


def test_an_unknown_name_is_locked_out_like_a_real_one(station, kiosk, visit):
    enroll(station, "Ada", pin=PIN)
    for name in ("Ada", "Nobody"):
        assert not any(visit(name, voice=1) for _ in range(5))
        with pytest.raises(Locked) as lock:
            Station().kiosk().plan(name)
        assert lock.value.retry_after == pytest.approx(30, abs=5)
    assert [person.name for person in station.people()] == ["Ada"]


def test_a_revoke_while_the_visitor_stands_there_holds(station, visit):
    enroll(station, "Ada", pin=PIN)
    assert visit("Ada", meanwhile=lambda: Station().revoke("Ada")).reason == "Not recognised."


def test_a_broken_device_is_not_a_failure_and_a_damaged_record_admits_nobody(station, visit):
    def unplugged():
        raise DeviceError("The microphone was unplugged.")

    enroll(station, "Ada", pin=PIN)
    assert visit("Ada", meanwhile=unplugged).outcome == "not-acquired"
    assert station.person("Ada").voice.failures == 0
    damage(station.folder, "voice", "body")
    with pytest.raises(DamagedRecord):
        visit("Ada")
    assert station.log(limit=1)[0].outcome == "error"


def test_the_operator_lets_someone_in_and_that_is_logged(station, kiosk):
    with pytest.raises(Rejected):
        kiosk.operator("a guess", "A test.")
    assert kiosk.operator(OPERATOR, "A test.").let_in("Ada")
    assert [(event.name, event.detail) for event in station.log(action="kiosk")] == [("Ada", "Let in by the operator.")]


def test_walk_up_tells_no_score_and_a_close_second_is_like_a_stranger(neural, station, kiosk):
    station.enroll("Ada", "face", photos("s10")[:4])
    assert told(kiosk.walk_up(Visitor("s10").live())) == ("rejected", "Not recognised.", None, None, None, 1)
    station.config("kiosk-walk-up", "on")
    assert told(kiosk.walk_up(Visitor("s10").live())) == ("accepted", None, None, None, None, 0)
    station.enroll("Her twin", "face", photos("s10")[:4])
    assert kiosk.walk_up(Visitor("s10").live()) == kiosk.walk_up(Visitor("s22").live())
    assert [event.cause for event in station.log(action="kiosk")] == ["not-identified", "close-second", ""]


def test_another_way_in_that_is_revoked_meanwhile_admits_nobody(station, kiosk):
    enroll(station, "Ada", pin=PIN, number="7")
    station.enroll("Ada", "pin", pin="905172")
    other = kiosk.plan("7").preferring("pin")
    assert kiosk.attempt(other, {"pin": "905172"}, None)
    station.revoke("Ada", "pin")
    assert not kiosk.attempt(other, {"pin": "905172"}, None)


def test_a_way_that_is_locked_leaves_the_other_open_for_a_member_and_a_stranger_alike(station, kiosk, visit):
    enroll(station, "Ada", pin=PIN, number="7")
    station.enroll("Ada", "pin", pin=PIN)
    for name in ("7", "Nobody"):
        assert [other.steps[0].modality for other in kiosk.plan(name).others()] == ["pin"]
        assert not any(visit(name, voice=1) for _ in range(5))
        assert [way[0].modality for way in kiosk.plan(name).ways] == ["pin"]
    assert kiosk.attempt(kiosk.plan("7"), {"pin": PIN}, None)
