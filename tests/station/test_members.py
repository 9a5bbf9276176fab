"""A member's record: names, numbers, last days and suspension, what is held, and the report."""

import csv
from datetime import date, timedelta

import pytest

from reguise.errors import AmbiguousName, UnknownName, UsageError
from reguise.frontend import day_of
from reguise.station.history.activity import Action, event, save
from reguise.station.members.people import find, today
from support.stations import FACES, PIN, VOICES, enroll, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")


def test_a_new_name_keeps_the_id_the_templates_and_the_history(station):
    before = enroll(station, "Ada Byron")
    assert station.edit("ada byron", name="Ada Lovelace").id == before.person_id
    assert verify(station, "Ada Lovelace")
    assert {event.name for event in station.log()} == {"Ada Lovelace"}
    with pytest.raises(UnknownName):
        verify(station, "Ada Byron")


def test_namesakes_are_told_apart_by_number(station, cli):
    enroll(station, "Wei Chen")
    with pytest.raises(UsageError, match="both have a number"):
        enroll(station, "Wei Chen", "face", number="7")
    station.edit("Wei Chen", number="007")
    enroll(station, "wei chen", person=1, number="7")
    assert [bool(verify(station, number)) for number in ("007", "7")] == [True, False]
    asked = cli("verify", "Wei Chen", "--voice", VOICES[0].probes[0], "--json")
    assert (asked.code, asked.json["cause"], "007, 7" in asked.json["message"]) == (2, "ambiguous-name", True)
    assert enroll(station, "Wei Chen", "face", number="7").person_id == station.person("7").id
    for details in ({"number": "007"}, {"number": None}, {"name": "007"}):
        with pytest.raises(UsageError):
            station.edit("7", **details)
    with pytest.raises(UsageError, match="already the number"):
        enroll(station, "Bo", number="7")


def test_accents_are_optional_while_only_one_person_fits(station):
    enroll(station, "José García")
    enroll(station, "Søren O\u2019Łukasz")
    assert verify(station, "jose  GARCIA").name == "José García"
    assert [p.name for p in station.people("o'lukasz soren")] == [station.person("Soren O'Lukasz").name]
    assert len(station.log("garcia")) == 2
    enroll(station, "Josè García", person=1)
    assert verify(station, "José García")
    with pytest.raises(AmbiguousName):
        verify(station, "Jose Garcia")


def test_a_guest_is_admitted_through_their_last_day_and_is_then_offered_for_removal(station, cli, clock):
    enroll(station, "Ada", until=today() + timedelta(days=1))
    enroll(station, "Bo", person=1)
    clock(86_400)
    assert verify(station, "Ada")
    clock(86_400)
    late = cli("verify", "Ada", "--voice", VOICES[0].probes[0], "--json")
    assert (late.code, late.json["outcome"], late.json["cause"]) == (1, "rejected", "expired")
    assert "remove --expired" in cli("list").out
    assert cli("remove", "--expired", "--json").json["names"] == ["Ada"]
    assert [person.name for person in station.people()] == ["Bo"]


def test_suspension_keeps_the_templates_and_brings_no_lockout(station, cli):
    enroll(station, "Ada")
    enroll(station, "Bo", person=1)
    assert cli("edit", "Ada", "Bo", "--suspend").code == 0
    assert {verify(station, "Ada").cause for _ in range(7)} == {"suspended"}
    enroll(station, "Bo", person=1, replace=True)
    cli("edit", "Ada", "--resume")
    assert (bool(verify(station, "Ada")), bool(verify(station, "Bo", person=1))) == (True, False)


@pytest.mark.parametrize(("days_left", "cause"), [(0, None), (-1, "expired")])
def test_the_last_day_still_counts(station, days_left, cause):
    enroll(station, "Ada", until=date.today() + timedelta(days_left))
    assert verify(station, "Ada").cause == cause


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-31",
        "2027/3/31",
        "31/03/2027",
        "3/31/2027",
        "31.03.2027",
        "31 Mar 2027",
        "March 31, 2027",
        "3/31/27",
        "2027-03-31 00:00:00",
        "2027-03-31T00:00:00Z",
        "20270331",
        "Wednesday, 31 March 2027",
    ],
)
def test_a_date_in_any_plain_spelling(text):
    assert day_of(text) == date(2027, 3, 31)


@pytest.mark.parametrize(
    "text",
    ["01/02/2027", "1.2.27", "27-03-05", "March 2027", "31 March", "46477", "Friday", "2027-02-30", "2027-13-01"],
)
def test_a_date_that_is_not_plain_is_refused(text):
    with pytest.raises(UsageError):
        day_of(text)


def test_a_face_that_is_already_someone_elses_brings_a_warning(station, cli):
    enroll(station, "Ada", "face", number="7")
    assert "same-face" not in [warning.code for warning in enroll(station, "Bo", "face", person=1).warnings]
    assert "enrolled already, as Ada (7)" in cli("enroll", "Eve", "--face", *FACES[0].probes).out


def test_show_gives_all_that_is_held_and_removal_takes_it_all_away(station, cli, tmp_path):
    station.set_operator_passphrase("open sesame")
    station.kiosk().operator("open sesame", "A test.").let_in("Zoë Wintersmith")
    enroll(station, "Zoë Wintersmith", pin=PIN, number="0042", until="2999-03-31", consent="Signed form 12")
    recording = tmp_path / f"Wintersmith{VOICES[1].probes[0].suffix}"
    recording.write_bytes(VOICES[1].probes[0].read_bytes())
    station.verify("0042", "voice", [VOICES[0].probes[0], recording], pin=PIN)
    verify(station, "0042", pin=PIN)
    shown = cli("show", "0042").out
    assert all(
        fact in shown for fact in ("Zoë Wintersmith", "31 Mar 2999", "Signed form 12", "with a PIN", "Recognised")
    )
    assert cli("show", "0042", "--json").json["consent"]["how"] == "Signed form 12"
    station.remove("0042")
    station.backup(tmp_path / "backup", "open sesame")
    left = repr(station.read_backup(tmp_path / "backup", "open sesame"))
    assert ("intersmith" in left, "'0042'" in left, len(station.log(action="verify")) > 0) == (False, False, True)


def test_the_report_counts_visits_hours_and_refusals(station, cli, clock, tmp_path):
    enroll(station, "=Ada")
    enroll(station, "Bo", person=1, number="7")
    verify(station, "=Ada")
    clock(2 * 86_400)
    verify(station, "=Ada")
    with station.store.session() as session:
        save(session, event(Action.VISIT, find(session, "=Ada"), seconds=18))
    for _ in range(6):
        verify(station, "Bo")
    report = station.report()
    assert [(day.visits, day.refusals) for day in report.days] == [(1, 0), (0, 0), (1, 6)]
    assert [(use.name, use.visits, use.hours) for use in report.people] == [("=Ada", 2, 0.005), ("Bo", 0, 0)]
    assert [(refused.cause, refused.count) for refused in report.refusals] == [("no-match", 5), ("locked", 1)]
    assert [use.number for use in report.enrol_again] == ["7"]
    assert station.report(start=today()).total.visits == 1
    assert "Should enrol again" in cli("report").out
    cli("report", "--csv", tmp_path / "report.csv")
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["name"]: row["visits"] for row in csv.DictReader(file)}["'=Ada"] == "2"


def test_the_number_that_a_pin_alone_needs_cannot_be_cleared(station, cli):
    station.enroll("Ada", "pin", pin=PIN, number="0042")
    assert cli("edit", "Ada", "--number", "", "--json").json["cause"] == "number-in-use"
    assert station.verify("0042", "pin", pin=PIN)


def test_staff_is_a_detail_like_any_other(station, cli):
    enroll(station, "Ada")
    assert [cli("edit", "Ada", flag, "--json").json["staff"] for flag in ("--staff", "--no-staff")] == [True, False]
    assert [event.detail for event in station.log(action="edit")] == ["No longer staff.", "Made staff."]
