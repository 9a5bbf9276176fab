"""Invitations, and what staff may do for a visitor."""

import pytest

from reguise.errors import Locked, PinRequired, Rejected, UsageError
from reguise.frontend import Enrolment, Live
from reguise.station.attempts import learning, running
from reguise.station.enrolments import enrolling
from reguise.station.kiosk import plans
from support.stations import PIN, damage, enroll, media
from support.windows import OPERATOR, csv_rows

DAY = 86_400
ALONE = ("pin",)
pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def kiosk(station, tmp_path, monkeypatch):
    """Ada (1) and Bo (2) are on the roster, with nothing enrolled."""
    monkeypatch.setattr(plans, "REFUSAL_SECONDS", 0)
    (tmp_path / "roster.csv").write_text("name,number\nAda,1\nBo,2\n")
    station.import_people(tmp_path / "roster.csv", "the form")
    station.set_operator_passphrase(OPERATOR)
    return station.kiosk()


@pytest.fixture
def files_for_devices(monkeypatch):
    gather = enrolling.gather

    def from_files(store, engine, _live, options):
        return gather(store, engine, media(engine.modality, 0)[0], options)

    monkeypatch.setattr(enrolling, "gather", from_files)


def refusal_of(kiosk, code):
    with pytest.raises(Rejected) as refused:
        kiosk.first_time(code)
    return str(refused.value)


def test_a_code_enrols_its_own_member_once_however_it_is_spaced(station, kiosk):
    ada, bo = station.invite(["Ada", "Bo"])
    enrollee = kiosk.first_time(ada.code.replace(" ", "-"))
    assert enrollee.name == "Ada"
    enrollee.enroll(ALONE, PIN, None)
    assert station.verify("1", "pin", pin=PIN)
    assert refusal_of(kiosk, ada.code) == refusal_of(kiosk, "0" * 12)
    assert list(station.invited()) == [station.person("Bo").id]
    assert kiosk.first_time(bo.code.replace(" ", "")).name == "Bo"


def test_agreeing_is_recorded_and_a_weak_engine_needs_a_pin(station, kiosk, files_for_devices):
    enrollee = kiosk.first_time(station.invite("Ada")[0].code)
    with pytest.raises(PinRequired):
        enrollee.enroll(("voice",), None, lambda _: Live())
    enrollee.enroll(("voice",), PIN, lambda _: Live())
    ada = station.person("Ada")
    assert (ada.voice.pin, "kiosk" in ada.consent.how) == (True, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda station, _: station.edit("Ada", suspended=True),
        lambda station, _: station.edit("Ada", until="2020-02-13"),
        lambda station, _: station.remove("Ada"),
        lambda station, _: station.invite("Ada"),
        lambda station, _: (station.enroll("Ada", "pin", pin=PIN), station.revoke("Ada")),
        lambda _, clock: clock(15 * DAY),
        lambda _, clock: clock(-2 * DAY),
    ],
)
def test_a_code_dies_with_any_change_of_mind_even_while_the_notice_is_read(station, kiosk, clock, change):
    code = station.invite("Ada")[0].code
    reading = kiosk.first_time(code)
    change(station, clock)
    assert refusal_of(kiosk, code) == "That code is wrong, used or out of date."
    with pytest.raises(Rejected):
        reading.enroll(ALONE, PIN, None)


def test_a_code_lasts_14_days_and_guessing_brings_a_wait(station, kiosk, clock):
    code = station.invite("Ada")[0].code
    clock(14 * DAY - 3600 * 2)
    for guess in range(5):
        refusal_of(kiosk, str(guess))
    with pytest.raises(Locked):
        kiosk.first_time(code)
    clock(31)
    assert kiosk.first_time(code).name == "Ada"


def test_invite_prints_slips_or_a_table_and_cancels_no_code_by_accident(station, kiosk, cli, tmp_path):
    first = cli("invite", "Ada", "--json").json["invitations"][0]["code"]
    assert cli("invite", "Ada", "--csv", tmp_path / "missing" / "codes.csv").code != 0
    assert cli("invite", "--all", "--csv", tmp_path / "codes.csv").code == 0
    (row,) = csv_rows(tmp_path / "codes.csv")
    assert [kiosk.first_time(code).name for code in (first, row["code"])] == ["Ada", "Bo"]
    assert "First time here?" in cli("invite", "Bo").out
    assert not any(first in event.detail for event in station.log())


def test_nobody_who_is_enrolled_or_barred_is_invited(station, kiosk):
    station.enroll("Ada", "pin", pin=PIN)
    with pytest.raises(UsageError, match="enrolled already"):
        station.invite(["Bo", "Ada"])
    assert station.invited() == {}
    station.edit("Bo", suspended=True)
    with pytest.raises(UsageError, match="suspended"):
        station.invite("Bo")


@pytest.fixture
def prove(station, kiosk, monkeypatch):
    """Call with a name, whose face and PIN are then given as a member of staff's. Sam is one."""
    gather = running.gather
    monkeypatch.setattr(running, "gather", lambda s, engine, _, o: gather(s, engine, [media("face", 0)[1]], o))
    enroll(station, "Sam", "face", pin=PIN, number="9")
    station.edit("Sam", staff=True)

    def proved(name="Sam"):
        attempt = kiosk.attempt(plan := kiosk.plan_for_staff(name), {"face": PIN, "pin": PIN}, lambda _: Live())
        return kiosk.staff(plan, attempt) if attempt else attempt.cause

    return proved


def test_staff_need_the_role_and_both_a_face_and_a_pin(station, prove):
    enroll(station, "Ada", "face", pin=PIN)
    station.enroll("Bo", "pin", pin=PIN)
    enroll(station, "Cy", "face", engine="face-builtin", number="3")
    station.edit_all(["Bo", "Cy"], staff=True)
    station.edit("Sam", suspended=True)
    causes = [prove(name) for name in ("Ada", "Bo", "Cy", "Sam", "Nobody")]
    assert causes == ["not-staff", "staff-need-both", "staff-need-both", "suspended", "not-recognised"]
    assert {event.outcome for event in station.log(action="staff")} == {"rejected"}
    station.enroll("Cy", "pin", pin=PIN)
    assert prove("Cy").let_in("A guest")


def test_the_log_names_staff_until_they_are_removed(station, prove):
    sam = prove()
    sam.let_in("A guest")
    sam.unlock("Ada")
    sam.enrollee("Bo").enroll(ALONE, PIN, None)
    told = [(event.name, event.detail) for event in station.log("By Sam")]
    assert told == [
        ("Bo", "Enrolled at the kiosk. By Sam (9)."),
        ("Ada", "Unlocked. By Sam (9)."),
        ("A guest", "Let in. By Sam (9)."),
    ]
    assert [presence.name for presence in station.here()] == ["A guest"]
    assert "Signed in as staff" not in station.show("Bo").text()
    station.remove("Sam")
    assert station.log("Sam") == []


def test_staff_lift_no_restriction_and_replace_no_enrolment(station, kiosk, prove):
    station.edit("Ada", suspended=True)
    for name, number in (("Revoked", "3"), ("Removed", "4")):
        station.enroll(name, "pin", pin=PIN, number=number)
    station.revoke("Revoked")
    station.remove("Removed")
    station.edit("Bo", staff=True)
    sam = prove()
    for name in ("Ada", "Revoked", "Removed", "4"):
        for deed in (sam.let_in, sam.enrollee):
            with pytest.raises(Rejected, match="Only the operator"):
                deed(name)
    with pytest.raises(Rejected, match="Only the operator"):
        sam.enrollee("Bo")
    with pytest.raises(UsageError, match="enrolled already"):
        sam.enrollee("Sam")
    assert kiosk.operator(OPERATOR, "A test.").let_in("Ada")


def test_staff_who_let_a_member_in_vouch_for_the_attempt_just_refused(station, kiosk, prove, monkeypatch):
    taught = []
    monkeypatch.setattr(learning, "_gain", lambda _, person, __, *, vouched: taught.append((person.name, vouched)))
    enroll(station, "Ada", "face", person=1)
    assert not kiosk.attempt(kiosk.plan("Ada"), {}, lambda _: Live())
    prove().let_in("Ada")
    assert taught == [("Ada", True)]


def test_only_the_operator_has_an_enrolment_replaced_that_is_damaged_or_lacks_its_models(
    station, kiosk, prove, cli, files_for_devices, monkeypatch
):
    enroll(station, "Ada", pin=PIN)
    damage(station.folder, "voice")
    enroll(station, "Bo", engine="voice-builtin", pin=PIN)
    monkeypatch.setattr(Enrolment, "lacks_models", property(lambda each: each.name == "Bo"))
    assert cli("invite", "--all", "--json").json["invitations"] == []
    for name in ("Ada", "Bo"):
        with pytest.raises(Rejected, match="Only the operator"):
            prove().enrollee(name)
    kiosk.first_time(station.invite("Ada")[0].code).enroll(("voice",), PIN, lambda _: Live())
    assert (station.person("Ada").damaged, station.person("Ada").voice.pin) == ((), True)


def test_staff_may_leave_out_accents_to_check_out_and_unlock_as_they_may_to_let_in(station, prove):
    station.edit("Ada", name="José")
    sam = prove()
    assert (sam.let_in("Jose").name, sam.check_out("Jose"), sam.unlock("Jose")) == ("José",) * 3
