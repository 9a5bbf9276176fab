"""Importing folders and rosters, as people really keep them."""

import shutil

import pytest

from reguise import Cancelled, Station
from reguise.station.members import importing
from reguise.station.members.roster import read_roster
from support.stations import FACES, VOICES, folder_bytes

pytestmark = pytest.mark.usefixtures("quick_argon2")

ROSTER = 'name,number,until\n"García, José",007,2027-03-31\nWei Chen,7,\n'


def put(folder, files, name="{n}"):
    folder.mkdir(parents=True, exist_ok=True)
    for n, file in enumerate(files, 1):
        shutil.copy(file, folder / (name.format(n=n) + file.suffix.upper()))


@pytest.fixture
def club(tmp_path):
    put(tmp_path / "club" / "Ada Lovelace", FACES[0].enrolment[:3])
    put(tmp_path / "club" / "Ada Lovelace" / "voice", VOICES[0].enrolment)
    put(tmp_path / "club", FACES[1].enrolment[:2], "Bo_Li ({n})")
    put(tmp_path / "club" / "Mixed", [FACES[2].enrolment[0], FACES[2].enrolment[1], FACES[3].enrolment[0]])
    (tmp_path / "club" / "Empty").mkdir()
    for junk in ("._Bo_Li.jpg", "Thumbs.db", "Ada Lovelace/.DS_Store", "Ada Lovelace/notes.txt"):
        (tmp_path / "club" / junk).write_text("junk")
    return tmp_path / "club"


def test_a_folder_is_previewed_imported_and_imported_again(station, club, cli):
    before = folder_bytes(station.folder)
    assert cli("import", club, "--consent", "Forms", "--dry-run", "--json").json["added"] == 3
    assert folder_bytes(station.folder) == before
    done = cli("import", club, "--consent", "Forms", "--json").json
    assert {row["name"] for row in done["people"] if row["cause"]} == {"Empty", "Mixed"}
    assert [(p.name, len(p.enrolments), p.consent.how) for p in station.people()] == [
        ("Ada Lovelace", 2, "Forms"),
        ("Bo Li", 1, "Forms"),
    ]
    assert station.verify("Bo Li", "face", FACES[1].enrolment[0])
    station.revoke("Bo Li")
    again = cli("import", club, "--consent", "Forms")
    assert ("Already here: 1." in again.out, "was revoked here" in again.out, len(station.people())) == (True, True, 2)


def test_a_cancelled_import_keeps_whom_it_had_and_goes_on_later(station, club, monkeypatch):
    def cancel(done):
        if done:
            raise Cancelled

    monkeypatch.setattr(importing, "SAVE_SECONDS", 0)
    with pytest.raises(Cancelled):
        station.import_people(club, "Forms", progress=cancel)
    (first,) = station.people()
    station.import_people(club, "Forms")
    assert (station.people()[0], len(station.people())) == (first, 2)


def test_a_roster_names_files_and_each_bad_row_is_left_out_with_its_cause(station, club):
    rows = [
        "Face,Until,NAME,Number,Notes",
        "Ada Lovelace,2999-03-31,Ada,1,",
        "Ada Lovelace\\1.PNG,,Ada,2,the same face",
        ",01/02/2027,Cy,3,",
        "missing.jpg,,Di,4,",
        ",,Ed,1,",
        ",,,6,",
        ",,Flo,1.23457E+11,",
        ",,Gus,8,,extra",
        ",,Ada,,",
    ]
    (club / "roster.csv").write_text("\n".join(rows))
    done = station.import_people(club / "roster.csv", "Forms")
    assert [(row.place, row.cause.code) for row in done.left_out] == [
        ("row 4", "ambiguous-date"),
        ("row 5", "no-such-file"),
        ("row 6", "listed-twice"),
        ("row 7", "empty"),
        ("row 8", "rounded-number"),
        ("row 9", "extra-cells"),
        ("row 10", "listed-twice"),
    ]
    assert "enrolled already, as Ada (1)" in done.rows[1].note
    assert [person.label for person in station.people()] == ["Ada (1)", "Ada (2)"]


def test_a_member_whom_two_rows_fit_is_given_to_neither(station, tmp_path):
    station.enroll("Wei Chen", "face", FACES[0].enrolment[0])
    (tmp_path / "roster.csv").write_text("name,number\nWei Chen,1\nWei Chen,2\n")
    assert [row.cause.code for row in station.import_people(tmp_path / "roster.csv", "Forms").rows] == [
        "fits-twice"
    ] * 2
    assert [person.label for person in station.people()] == ["Wei Chen"]
    station.edit("Wei Chen", number="1")
    station.import_people(tmp_path / "roster.csv", "Forms")
    assert [(p.label, bool(p.face)) for p in station.people()] == [("Wei Chen (1)", True), ("Wei Chen (2)", False)]


@pytest.mark.parametrize("rows", ["Ada,42\n42,7", "42,7\nAda,42"])
def test_one_rows_number_cannot_be_anothers_name(station, tmp_path, rows):
    (tmp_path / "roster.csv").write_text(f"name,number\n{rows}\n")
    (left_out,) = station.import_people(tmp_path / "roster.csv", "Forms").left_out
    assert (left_out.place, left_out.cause.code) == ("row 3", "listed-twice")


def test_the_results_do_not_replace_the_roster(station, cli, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    assert cli("import", roster, "--consent", "Forms", "--csv", roster, "--json").json["cause"] == "would-replace"
    assert (roster.read_text(encoding="utf-8"), station.people()) == (ROSTER, [])


@pytest.mark.parametrize(
    "saved",
    [
        ROSTER.replace("\n", "\r\n"),
        ROSTER.replace("\n", "\r"),
        "sep=;\nName;Number;Until\nGarcía, José;007;31.03.2027\nWei Chen;7;\n;;\n",
        "Members, spring term\n\n name \tnumber\tuntil\t\nGarcía, José\t'007\t31 Mar 2027\t\n\nWei Chen\t7\n",
        'until, name, number\n3/31/2027, "García,\u00a0José ", "=""007"""\n, Wei Chen, 7',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_roster_reads_the_same_however_it_was_saved(station, tmp_path, saved, encoding):
    (tmp_path / "roster.csv").write_bytes(saved.encode(encoding))
    station.import_people(tmp_path / "roster.csv", "Forms")
    assert [(p.name, p.number, str(p.until)) for p in station.people()] == [
        ("García, José", "007", "2027-03-31"),
        ("Wei Chen", "7", "None"),
    ]


def test_a_roster_in_another_code_page_is_refused_and_not_misread(station, cli, tmp_path):
    names = "Иван Петров;1\nОльга Смирнова;2"  # noqa: RUF001
    (tmp_path / "roster.csv").write_bytes(f"name;number\n{names}\n".encode("cp1251"))
    assert cli("import", tmp_path / "roster.csv", "--consent", "Forms", "--json").json["cause"] == "unknown-encoding"
    assert station.people() == []


def test_an_exported_roster_imports_as_it_was(station, cli, tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER + "=1+1,-5,\n", encoding="utf-8")
    station.import_people(tmp_path / "roster.csv", "Forms")
    cli("list", "--csv", tmp_path / "out.csv")
    assert "'=1+1" in (tmp_path / "out.csv").read_text(encoding="utf-8")
    other = Station.init(tmp_path / "other", passphrase="a long passphrase")
    other.import_people(tmp_path / "out.csv", "Forms")
    assert [(p.label, p.until) for p in other.people()] == [(p.label, p.until) for p in station.people()]


def test_named_photos_are_grouped_by_person(tmp_path):
    for name in ("ada-1", "Ada 2", "Ada_Lovelace_0001", "0042", "0043", "Wei Chen"):
        (tmp_path / f"{name}.jpg").touch()
    found = {row.name.lower(): len(row.files["face"]) for row in read_roster(tmp_path)}
    assert found == {"ada": 2, "ada lovelace": 1, "0042": 1, "0043": 1, "wei chen": 1}
