"""Rosters and folders of photos, as people really keep them."""

import locale
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest

from reguise.errors import ReguiseError
from reguise.station.rosters.folders import read_folder
from reguise.station.rosters.rows import RosterHints
from reguise.station.rosters.tables import read_roster

ROSTER = 'name,number,until\n"García, José",007,2027-03-31\nWei Chen,7,\n'


@pytest.fixture
def read(tmp_path):
    """Call with a roster's text to get its rows and its layout."""

    def run(text, saved_as="utf-8", **hints):
        (tmp_path / "roster.csv").write_bytes(text.encode(saved_as))
        return read_roster(tmp_path / "roster.csv", RosterHints(**hints))

    return run


def people_in(rows):
    return [row.fault.code if row.fault else (" ".join(row.name.split()), row.number, row.until) for row in rows]


@pytest.mark.parametrize(
    "saved",
    [
        ROSTER.replace("\n", "\r\n"),
        ROSTER.replace("2027-03-31", "46477"),
        f"```csv\n{ROSTER}```\n",
        "| name | number | until |\n|---|:-:|---|\n| García, José | 007 | 2027-03-31 |\n| Wei Chen | 7 | |\n",
        "sep=;\nName;Number;Until\nGarcía, José;007;31.03.2027\nWei Chen;7.0;-\n;;\nTotal: 2;;\n",
        "Members, spring term\n\n name \tnumber\tuntil\t\nGarcía, José\t'007\t31 Mar 2027\t\n\nWei Chen\t7\n",
        'until, name, number\n3/31/2027, "García,\u00a0José ", "=""007"""\n, Wei Chen, 7',
        'No.,Full name,Member No,Expires (d/m/y),Notes\n1,"García, José",007,31/3/27,"Two\nlines"\n2,Wei Chen,7,,\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_roster_reads_the_same_however_it_was_saved(read, saved, encoding):
    assert people_in(read(saved, encoding)[0]) == [("García, José", "007", "2027-03-31"), ("Wei Chen", "7", "")]


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_a_workbook_is_read_with_its_title_and_its_own_headings(ending):
    rows, layout = read_roster(Path(__file__).with_name(f"club.{ending}"), RosterHints())
    assert people_in(rows) == [
        ("Łukasz Wiśniewski", "0044", "2027-03-04"),
        ("José García", "45", "2027-12-31"),
        ("Wei Chen", "46", ""),
        "formula-error",
    ]
    assert ([row.suspended for row in rows[:3]], rows[0].place) == ([False, True, False], "row 4")
    assert list(map(str, layout.notes)) == [
        "Only the sheet 'Members' was read, and not 'Cover'.",
        "Columns that were not read: Joined.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Surname,Member number,Expires\nAda,Alby,1,2020-01-31",
        "Name,Surname,ID,Last day\nAda Alby,Alby,1,2020-01-31",
        "last_name,first_name,StudentID,valid_until\nAlby,Ada,1,2020-01-31",
        "Vorname;Name;Mitgliedsnummer;Gültig bis\nAda;Alby;1;31.01.2020",
        "Nombre;Apellidos;Nº de socio;Vencimiento\nAda;Alby;1;31/01/2020",
        "Display name,First,Last,Badge,Membership ends,Renewal date\nAda Alby,A,Alby,1,31 Jan 2020,2019-01-01",
    ],
)
def test_headings_are_matched_to_fields(read, text):
    assert people_in(read(text)[0]) == [("Ada Alby", "1", "2020-01-31")]


def test_dates_under_an_unknown_heading_let_nobody_in_until_it_is_explained(read):
    text = "name,Born,Runs out\nAda,1990-01-02,2020-01-31\nBo,,"
    rows, layout = read(text)
    assert people_in(rows) == ["unclear-date-column", ("Bo", "", "")]
    answers = [read(text, **vars(hints))[0][0] for hints in layout.question.answers.values()]
    assert people_in(answers) == [("Ada", "", "2020-01-31"), ("Ada", "", "")]


def test_a_status_is_read_only_if_it_is_about_being_admitted(read):
    rows, _ = read("name,status\nAda,Active\nBo,LAPSED\nCy,Pending")
    assert [row.fault.code if row.fault else row.suspended for row in rows] == [False, True, "unclear-standing"]
    assert read("name,status,photo\nAda,Student,yes")[1].columns == {"name": "name"}


@pytest.mark.parametrize(
    ("other", "dates", "day"),
    [
        ("31/03/2027", None, "2027-02-01"),
        ("03/31/2027", None, "2027-01-02"),
        ("05/05/2027", None, None),
        ("27-03-31", None, None),
        ("31/03/2027\nCy,03/31/2027", None, None),
        ("05/05/2027", "mdy", "2027-01-02"),
    ],
)
def test_the_order_of_day_and_month_is_settled_for_the_column_or_asked(read, other, dates, day):
    rows, layout = read(f"name,until\nAda,01/02/2027\nBo,{other}", dates=dates)
    assert people_in(rows)[0] == (("Ada", "", day) if day else "ambiguous-date")
    assert (layout.question and list(layout.question.answers)) == (
        None if day else ["1 February 2027", "2 January 2027"]
    )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łukasz Wiśniewski", "Małgorzata Dąbrowska"]),
        ("cp1254", ["Ayşe Yılmaz", "Mehmet Doğan"]),  # noqa: RUF001
        ("cp1251", ["Иван Петров", "Ольга Смирнова"]),
    ],
)
def test_a_code_page_is_guessed_aloud_or_can_be_given(read, encoding, names):
    rows, layout = read("\n".join(["name", *names]), encoding)
    assert [(row.name, row.warnings[0].code) for row in rows] == [(name, "check-spelling") for name in names]
    assert encoding in str(layout.notes[0])
    rows, layout = read("\n".join(["name", *names]), encoding, encoding=encoding)
    assert ([(row.name, row.warnings) for row in rows], layout.notes) == ([(name, ()) for name in names], [])


@pytest.mark.parametrize("name", ["Søren Dahl", "Renée Smith", "Björn Berg", "Iñaki Muñoz", "Hélène Roy"])
def test_one_accent_among_plain_names_is_read_as_western(read, name):
    rows, _ = read("\r\n".join(["Name,Number", f"{name},1", *(f"Ann Lee,{n}" for n in range(2, 30))]), "cp1252")
    assert rows[0].name == name


def test_a_macs_csv_is_read(read):
    rows, _ = read(ROSTER.replace("\n", "\r"), "mac-roman")
    assert people_in(rows) == [("García, José", "007", "2027-03-31"), ("Wei Chen", "7", "")]


def test_every_name_that_a_wrong_guess_could_garble_has_a_warning(read):
    rows, _ = read("name\nJosé García\nZoë Müller\nAnn Lee", "mac-roman")
    assert [bool(row.warnings) for row in rows] == [True, True, False]
    assert read("name\nZoë Müller", "mac-roman", encoding="macroman")[0][0].name == "Zoë Müller"


@pytest.mark.parametrize(
    ("text", "hints", "words"),
    [
        ('name,number\nAda,1\n"Bo,2\nCy,3\n', {}, "Row 3 of"),
        ('name,notes\nAda,"tall\nBo,\n"Cole, Cy",\n', {}, "Row 2 of"),
        ('name,number\n"Bo,2\nCy",3\n', {}, "Row 2 of"),
        ("who,what\nAda,1", {}, "which column has the names"),
        ("", {}, "which column has the names"),
        ("name,Expires,End date\nAda,,", {}, "both 'Expires' and 'End date'"),
        ("name,name\nAda,Bo", {}, "both 'name' and"),
        (ROSTER, {"columns": {"until": "Ends"}}, "no column headed 'Ends'"),
        (ROSTER, {"columns": {"age": "number"}}, "no field 'age'"),
        (ROSTER, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (ROSTER, {"encoding": "ascii"}, "not written in ascii"),
    ],
)
def test_a_roster_that_could_be_misread_is_refused(read, text, hints, words):
    with pytest.raises(ReguiseError, match=words):
        read(text, **hints)


def test_a_damaged_workbook_is_refused(tmp_path):
    (tmp_path / "club.xlsx").write_bytes(Path(__file__).with_name("club.xlsx").read_bytes()[:2000])
    with pytest.raises(ReguiseError, match="cannot be read as a workbook"):
        read_roster(tmp_path / "club.xlsx", RosterHints())


def test_named_photos_are_grouped_by_person(tmp_path):
    stems = {
        "Ada": ["Ada 2", "ada-1", "Ada3", "Ada - Copy", "Ada (2)"],
        "Ada Lovelace": ["Ada_Lovelace_0001", "Ada_Lovelace_0002"],
        "सीता": ["सीता 1", "सीता 2"],
        "José": [unicodedata.normalize("NFD", "José 1"), "José 2"],
        "EMP001": ["EMP001", "EMP001_2"],
        "EMP002": ["EMP002"],
        "staff_003": ["staff_003"],
        "0042": ["0042", "0042 (2)"],
        "0043": ["0043"],
        "Wei Chen 7": ["Wei Chen (007)"],
    }
    for stem in ("IMG_1234", *(stem for own in stems.values() for stem in own)):
        (tmp_path / f"{stem}.jpg").touch()
    rows = read_folder(tmp_path)
    found = {f"{row.name} {row.number[2:]}".strip(): len(row.files["face"]) for row in rows if not row.fault}
    assert found == {name: len(own) for name, own in stems.items()}
    assert [row.place for row in rows if row.fault] == ["IMG_1234.jpg"]


@pytest.mark.parametrize(
    ("yes", "others"),
    [
        ("Yes.", ["Pending", "Ask her mother", "?", "Yes?", ""]),
        ("Given", ["Not given"]),
        ("Yes, by letter", ["No, by letter"]),
        ("03/04/2026", ["", "Withdrawn 05/04/2026"]),
    ],
)
def test_only_a_yes_is_consent(read, yes, others):
    rows, _ = read("Name;Consent\n" + "".join(f"Member {n};{cell}\n" for n, cell in enumerate([yes, *others])))
    assert [row.agreed for row in rows] == [True] + [False] * len(others)


@pytest.mark.skipif(not (shutil.which("localedef") and Path("/usr/share/i18n/locales/de_DE").exists()), reason="glibc")
def test_dates_are_read_in_a_window_that_has_taken_the_systems_language(read, tmp_path, monkeypatch):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_TIME)
    locale.setlocale(locale.LC_TIME, "de_DE")  # As Qt does when it starts.
    try:
        assert people_in(read("Name;Gültig bis\nAda;31.03.2027")[0]) == [("Ada", "", "2027-03-31")]
    finally:
        locale.setlocale(locale.LC_TIME, before)
