"""A change acts only on the person who was named exactly, and says who that was."""

import pytest

from reguise.errors import UnknownName, UsageError
from support.stations import PIN, VOICES, enroll, verify

pytestmark = pytest.mark.usefixtures("quick_argon2")
FILES = VOICES[0].enrolment


@pytest.mark.parametrize(
    ("enrolled", "typed"), [("Lê Thị Hà", "Lê Thị Hạ"), ("Trần Văn Dũng", "Trần Văn Dung"), ("Weiß", "Weiss")]
)
def test_no_change_takes_a_near_name_for_a_member(station, cli, enrolled, typed):
    enroll(station, enrolled, number="7")
    before, enrolling = station.people(), ("enroll", typed, "--voice", *FILES)
    for command in (
        *((verb, typed) for verb in ("remove", "revoke", "reissue", "unlock")),
        ("edit", typed, "--suspend"),
        ("pin", typed, *FILES),
        *((*enrolling, how) for how in ("--replace", "--add", "--upgrade")),
    ):
        done = cli(*command, lines=[PIN])
        assert (done.code, f"{enrolled} (7)" in done.err) == (2, True), command
    assert station.people() == before


def test_a_near_name_is_enrolled_as_a_new_person_and_told_so(station):
    enroll(station, "Trần Văn Dũng", "face")
    made = enroll(station, "Trần Văn Dung")
    assert str(made.warnings[0]) == "Trần Văn Dung is a new person, and not Trần Văn Dũng."
    assert station.person("Trần Văn Dũng").voice is None


def test_an_attempt_may_leave_accents_out_but_not_give_other_ones(station):
    enroll(station, "Lê Thị Hà")
    assert [verify(station, name).name for name in ("le thi ha", "Lê Thi Hà")] == ["Lê Thị Hà"] * 2
    with pytest.raises(UnknownName):
        verify(station, "Lê Thị Hạ")


def test_a_replacement_under_another_number_makes_nobody(station):
    enroll(station, "Ada", number="0041")
    with pytest.raises(UsageError, match=r"0042 is not the number of Ada \(0041\)"):
        enroll(station, "Ada", person=1, replace=True, number="0042")
    assert [person.label for person in station.people()] == ["Ada (0041)"]


def test_each_change_says_whom_it_acted_on(station, cli):
    enroll(station, "Ada", number="7", pin=PIN)
    for command in (("unlock",), ("reissue",), ("edit", "--until", "never"), ("revoke",), ("remove",)):
        assert "Ada (7)" in cli(command[0], "7", *command[1:]).out


def test_a_replacement_is_not_quietly_a_newcomer(station):
    enroll(station, "Ada", number="0041")
    with pytest.raises(UnknownName, match=r"Ada \(0041\)"):
        enroll(station, "41", replace=True)
    assert [told.code for told in enroll(station, "Adda", pin=PIN, replace=True).warnings] == ["nothing-replaced"]
