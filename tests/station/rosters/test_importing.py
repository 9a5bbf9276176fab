"""What an import adds and changes, and what it must leave alone."""

import shutil

import pytest

from reguise import Cancelled, Station
from reguise.station.rosters import importing
from support.stations import FACES, PIN, VOICES, folder_bytes

pytestmark = pytest.mark.usefixtures("quick_argon2")

ROSTER = 'name,number,until\n"García, José",007,2027-03-31\nWei Chen,7,\n'


def put(folder, files, name="{n}"):
    folder.mkdir(parents=True, exist_ok=True)
    for n, file in enumerate(files, 1):
        shutil.copy(file, folder / (name.format(n=n) + file.suffix.upper()))


def causes(done):
    return [row.cause and row.cause.code for row in done.rows]


@pytest.fixture
def imports(station, tmp_path):
    """Call with a roster's text."""

    def run(text, **options):
        (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
        return station.import_people(tmp_path / "roster.csv", "Forms", **options)

    return run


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


def test_a_member_whom_two_rows_fit_is_given_to_neither(station, imports):
    station.enroll("Wei Chen", "face", FACES[0].enrolment[0])
    assert causes(imports("name,number\nWei Chen,1\nWei Chen,2", update=True)) == ["fits-twice"] * 2
    assert [person.label for person in station.people()] == ["Wei Chen"]
    station.edit("Wei Chen", number="1")
    imports("name,number\nWei Chen,1\nWei Chen,2")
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


def test_an_exported_roster_imports_as_it_was(station, cli, tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER + "=1+1,-5,\n", encoding="utf-8")
    station.import_people(tmp_path / "roster.csv", "Forms")
    station.edit("7", suspended=True)
    cli("list", "--csv", tmp_path / "out.csv")
    assert "'=1+1" in (tmp_path / "out.csv").read_text(encoding="utf-8")
    other = Station.init(tmp_path / "other", passphrase="a long passphrase")
    other.import_people(tmp_path / "out.csv", "Forms")
    assert [(p.label, p.until, p.suspended) for p in other.people()] == [
        (p.label, p.until, p.suspended) for p in station.people()
    ]


@pytest.mark.parametrize("update", [False, True])
def test_importing_again_lifts_no_restriction(station, imports, update):
    names = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus"]
    rows = [f"{name},{'' if name in ('Cy', 'Gus') else f'00{n}'},2099-03-31,no" for n, name in enumerate(names, 41)]
    imports("\n".join(["name,number,until,suspended", *rows]))
    station.edit("Ada", until="2030-01-01")
    station.remove("Bo")
    station.remove("Gus")
    station.edit("Cy", name="Cy Cole", suspended=True)
    station.enroll("Di", "pin", pin=PIN)
    station.enroll("Ed", "voice", VOICES[0].enrolment, pin=PIN)
    station.edit("Flo", consent=None)
    before = station.people()
    photos = [f"{row}," + ("" if row[0] in "AC" else str(FACES[0].enrolment[0])) for row in rows]
    done = imports("\n".join(["name,number,until,suspended,face", *photos]), update=update)
    assert causes(done) == [None, "was-removed", None, "declined", "has-a-pin", "declined", "was-removed"]
    assert "set here: last day from 2030-01-01 to 2099-03-31" in done.rows[0].note
    assert "set here: suspended from yes to no" in done.rows[2].note
    assert station.people() == before


def test_photos_named_by_number_bring_back_nobody_who_was_removed(station, imports, tmp_path):
    imports("name,number\nAda,0041\nBo,0042")
    station.remove("Bo")
    put(tmp_path / "photos", FACES[0].enrolment[:1], "41")
    put(tmp_path / "photos", FACES[1].enrolment[:1], "0042")
    assert causes(station.import_people(tmp_path / "photos", "Forms")) == ["was-removed", None]
    assert [(person.label, bool(person.face)) for person in station.people()] == [("Ada (0041)", True)]


def test_only_an_update_changes_a_member_and_it_names_each_change(station, imports):
    imports("name,number,until\nAda Byron,0044,2027-03-31\nBo,45,2099-01-01\nCy,46,2027-03-31\nDi,47,")
    station.edit("Cy", until="2027-06-30")
    before = station.people()
    newer = "name,number,until,status\nAda Byron,44,2099-03-31,Active\nBo,45,,Lapsed\nCy,46,2099-03-31,Active"
    done = imports(newer)
    assert "differs: last day from 2027-03-31 to 2099-03-31" in done.rows[0].note
    assert (station.people(), done.missing) == (before, ["Di (47)"])
    preview = imports(newer, update=True, dry_run=True)
    assert [row.changes for row in preview.rows] == [
        ("last day from 2027-03-31 to 2099-03-31",),
        ("suspended from no to yes",),
        ("last day from 2027-06-30 to 2099-03-31",),
    ]
    assert station.people() == before
    done = imports(newer.replace("46,2099", "46,2098"), update=True, previewed=preview)
    assert causes(done) == [None, None, "not-as-previewed"]
    assert [(p.label, str(p.until), p.suspended) for p in station.people()] == [
        ("Ada Byron (0044)", "2099-03-31", False),
        ("Bo (45)", "2099-01-01", True),
        ("Cy (46)", "2027-06-30", False),
        ("Di (47)", "None", False),
    ]


def test_a_bad_photo_holds_back_no_suspension(station, imports, tmp_path):
    imports("name\nAda")
    (tmp_path / "ada.jpg").touch()
    assert "empty" in imports("name,suspended,face\nAda,yes,ada.jpg", update=True).rows[0].note
    assert station.person("Ada").suspended


def test_a_number_that_went_to_someone_else_renews_nobody(station, imports):
    imports("name,number,until\nAda Byron,1,2020-01-01\nBo Berg,2,2020-01-01")
    newer = "name,number,until\nAda Lovelace,1,2099-01-01\nCy Cole,2,2099-01-01"
    assert causes(imports(newer)) == ["other-name"] * 2
    assert causes(imports(newer, update=True)) == [None, "other-name"]
    assert [(p.name, p.expired) for p in station.people()] == [("Ada Lovelace", False), ("Bo Berg", True)]


@pytest.mark.parametrize("update", [False, True])
def test_a_new_namesake_renews_nobody(station, imports, update):
    imports("name,number,until\nJohn Smith,,2020-01-01\nWei Chen,1,2020-01-01")
    done = imports("name,number,until\nJohn Smith,8,2099-01-01\nWei Chen,9,2099-01-01", update=update)
    assert causes(done) == ["unnumbered", None]
    assert [(p.label, p.expired) for p in station.people()] == [
        ("John Smith", True),
        ("Wei Chen (1)", True),
        ("Wei Chen (9)", False),
    ]


def test_a_name_that_is_only_near_is_another_person_unless_that_would_end_a_suspension(station, imports):
    imports("name\nTrần Văn Dũng\nJosé García")
    station.edit("José García", suspended=True)
    done = imports('name\nTrần Văn Dung\n"Garcia, Jose"')
    assert causes(done) == [None, "like-suspended"]
    assert "Trần Văn Dũng is here too" in done.rows[0].note
    assert len(station.people()) == 3


def test_a_row_that_says_no_gives_no_face(station, imports):
    photo = FACES[0].enrolment[0]
    imports(f"Name,Biometric consent,Photo\nAda,Yes,{photo}\nBo,No,{photo}\nCy,,{photo}")
    assert [(bool(p.face), bool(p.consent)) for p in station.people()] == [(True, True), (False, False), (False, False)]


def test_a_terminal_is_asked_about_dates_and_shown_the_changes_first(station, imports, cli, tmp_path, monkeypatch):
    imports("name\nAda")
    (roster := tmp_path / "newer.csv").write_text("name,Runs out\nAda,03/04/2099")
    command = "import", roster, "--consent", "Forms", "--update"
    piped = cli(*command)
    assert (piped.code, "--column until=" in piped.out) == (3, True)
    for module in ("common", "importing"):
        monkeypatch.setattr(f"reguise.cli.{module}.on_terminal", lambda: True)
    refused = cli(*command, lines=["1", "2", "n"])
    assert ("Last day from none to 2099-03-04" in refused.err, station.person("Ada").until) == (True, None)
    cli(*command, "--column", "until=runs out", "--dates", "dmy", lines=["y"])
    assert str(station.person("Ada").until) == "2099-04-03"
