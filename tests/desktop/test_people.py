import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel, QListView, QPushButton

from reguise.models.catalogue import CAMPLUS
from reguise_desktop.people.picture import TemplatePicture
from support.stations import PIN, VOICES, damage, enroll, verify
from support.windows import OPERATOR, csv_rows, until

pytestmark = pytest.mark.usefixtures("quick_argon2")

Key = Qt.Key
SEARCH = "Search by name or number"


def pictures(user):
    return [each.grab().toImage() for each in user.window.findChildren(TemplatePicture) if each.isVisible()]


def ticks(user, *rows):
    people = user.find(QListView, "People")
    for row in rows:
        at = QPoint(15, people.visualRect(people.model().index(row)).center().y())
        QTest.mouseClick(people.viewport(), Qt.MouseButton.LeftButton, pos=at)


def members(station, **last_days):
    for number, (name, until_day) in enumerate(last_days.items(), 1):
        station.enroll(name, "pin", pin=PIN, number=str(number), until=until_day)


def test_one_click_reissues_and_the_picture_changes(start, station):
    enroll(station, "Ada")
    user = start()
    user.sees("No attempt yet")
    assert "Key issued" not in user.words()
    user.picks_from_menu("More for the voice", "Details")
    user.sees("Key issued just now")
    user.clicks("Close")
    before = pictures(user)
    user.clicks("Revoke & reissue")
    user.sees("Reissued Ada under a new key")
    user.sees("If both leaked together")
    until(lambda: [old == new for old, new in zip(before, pictures(user), strict=True)] == [True, False, True])
    assert verify(station, "Ada")


def test_everybody_is_reissued_with_one_click(start, station):
    before = [enroll(station, name).template_digest for name in ("Ada", "Bo")]
    user = start()
    user.sees("2 people")
    user.picks_from_menu("More", "Reissue everybody")
    user.sees("Reissued 2 enrolments")
    assert not {person.voice.template_digest for person in station.people()} & set(before)


def test_revoke_and_remove_ask_first(start, station):
    enroll(station, "Ada")
    user = start()
    user.picks_from_menu("More for the voice", "Revoke…")
    user.sees("Revoke the voice of Ada?")
    until(user.top.isActiveWindow)
    user.presses(Key.Key_Return)
    assert station.person("Ada").voice.active
    user.picks_from_menu("More for the voice", "Revoke…")
    user.clicks("Revoke")
    user.sees("Revoked the voice of Ada")
    user.sees("Revoked just now")
    assert not any(
        button.isVisible() and "reissue" in button.text() for button in user.window.findChildren(QPushButton)
    )
    assert not station.person("Ada").voice.active
    for answer in ("Cancel", "Remove"):
        user.picks_from_menu("More for this person", "Remove…")
        user.clicks(answer)
    user.sees("Nobody is enrolled yet")
    assert station.people() == []


def test_people_are_found_without_accents_or_by_number_and_only_exceptions_are_remarked(start, station):
    enroll(station, "José García", pin=PIN, number="0042")
    enroll(station, "김민준")
    user = start()
    user.sees("Their voice with its PIN")
    assert user.reads("People") == ["José García (0042). ", "김민준. Needs a PIN"]
    for typed, found in (("garcia JOSE", ["José"]), ("nobody", []), ("004", ["José"]), ("", ["José", "김민준"])):
        user.types(SEARCH, typed)
        user.finds_rows("People", *found)
    user.picks("Show", "Cannot get in")
    user.finds_rows("People", "김민준")
    user.sees("The kiosk needs a PIN with this enrolment.")
    station.config("purpose", "verify")
    user.window.front.reload()
    user.sees("Nobody matches")


def test_a_record_is_edited_and_a_refusal_keeps_what_was_typed(start, station):
    enroll(station, "Ada", pin=PIN)
    enroll(station, "Bo", number="7")
    user = start()
    user.clicks("Edit…")
    for name, text in (("Name", "Ada Lovelace"), ("Linux account", "ada"), ("How they agreed", "By letter")):
        user.types(name, text)
    for number, day, words in (("7", "", "already the number"), ("8", "03/04/2099", "Write it as year-month-day")):
        user.types("Member number", number)
        user.types("Last day", day)
        user.clicks("Save")
        user.sees(words)
    user.types("Last day", "2099-04-03", enter=True)
    user.sees("3 Apr 2099")
    user.sees("By letter")
    assert (station.person("8").name, station.person("8").account) == ("Ada Lovelace", "ada")
    assert verify(station, "Ada Lovelace", pin=PIN)


def test_many_are_suspended_resumed_extended_and_exported_at_once(start, station, tmp_path):
    members(station, Ada=None, Bo=None, Cy=None, Di=None)
    user = start()
    user.sees("Their number and a PIN")
    ticks(user, 1, 2, 3, 2)
    user.sees("2 people selected")
    user.clicks("Suspend")
    user.finds_rows("People", "Ada", "Suspended", "Cy", "Suspended")
    assert [person.suspended for person in station.people()] == [False, True, False, True]
    user.clicks("Resume")
    user.sees("Resumed 2 people")
    user.clicks("Extend…", "Save")
    user.sees("The last day is empty.")
    user.types("Last day", "2099-12-31", enter=True)
    user.finds_rows("People", "Ada", "Until 31 Dec 2099", "Cy", "Until 31 Dec 2099")
    user.saves(tmp_path / "some.csv", "Export…")
    user.sees("Exported the roster")
    assert [row["name"] for row in csv_rows(tmp_path / "some.csv")] == ["Bo", "Di"]
    assert not any(person.suspended for person in station.people())


def test_people_past_their_last_day_are_offered_for_removal(start, station):
    members(station, Ada="2001-01-01", Bo="2099-01-01", Cy="2001-01-01")
    user = start()
    user.clicks("2 past their last day", "Remove…")
    user.sees("Ada (1), Cy (3).")
    user.clicks("Remove")
    user.sees("Removed 2 people")
    user.sees("Ada (1), Cy (3).")
    assert [person.name for person in station.people()] == ["Bo"]
    assert {event.name for event in station.log()} == {"Bo", ""}


def test_a_persons_page_has_their_history_and_nobody_elses(start, station):
    members(station, Ada=None, Bo=None)
    for name, pin in (("Ada", PIN), ("Bo", PIN), ("Ada", "000000")):
        station.verify(name, "pin", pin=pin)
    user = start()
    user.finds_rows("History", "Rejected", "Accepted", "Enrol")
    user.types(SEARCH, "Bo")
    user.finds_rows("History", "Accepted", "Enrol")


def test_everything_held_is_shown_saved_and_printed_but_never_over_the_station(start, station, tmp_path):
    enroll(station, "Zoë <b>", consent="By letter")
    user = start()
    user.picks_from_menu("More for this person", "Everything held on them…")
    user.reads_paper(
        "What we hold about Zoë <b>", "By letter", "No picture, recording or PIN is held", "Enrolled (voice)"
    )
    user.saves(tmp_path / "zoe.txt", "Save…")
    user.sees("zoe.txt")
    assert (tmp_path / "zoe.txt").read_text("utf-8").strip() == station.show("Zoe <b>").text()
    for path, words in ((station.folder / "store.db", "station's own files"), (tmp_path / "zoe.pdf", "zoe.pdf")):
        user.clicks("Print…")
        dialog = until(lambda: isinstance(user.top, QPrintDialog) and user.top)
        dialog.printer().setOutputFileName(str(path))
        dialog.done(QDialog.DialogCode.Accepted)
        user.sees(words)
    assert (tmp_path / "zoe.pdf").read_bytes().startswith(b"%PDF")
    assert verify(station, "Zoë <b>")


def test_no_export_replaces_a_backup(start, station, tmp_path):
    members(station, Ada=None, Bo=None)
    station.backup(kept := tmp_path / "precious.csv", OPERATOR)
    before, user = kept.read_bytes(), start()
    user.finds_rows("People", "Ada", "Bo")
    for route, buttons in (
        ("activity", ["Export CSV…"]),
        ("report", ["Export CSV…"]),
        ("people", ["Select all", "Export…"]),
    ):
        user.goes_to(route)
        user.saves(kept, *buttons)
        user.sees("saving would destroy it")
    assert kept.read_bytes() == before


def test_damage_is_named_and_can_be_mended_from_the_page(start, station):
    enroll(station, "Ada")
    damage(station.folder, "voice")
    user = start()
    user.finds_rows("People", "Ada. Damaged")
    screen = user.goes_to("verify")
    user.types("Name or number", "Ada", enter=True)
    user.clicks("Voice")
    user.drops(screen.stage, VOICES[0].probes[:1])
    user.sees("The voice enrolment of Ada was altered or damaged.")
    user.clicks("People", "Enrol: voice")
    user.agrees()
    user.drops(user.sets_pin(PIN), VOICES[0].enrolment)
    user.sees("Ada is enrolled")


def test_a_button_clears_a_lockout(start, station):
    enroll(station, "Ada")
    for _ in range(5):
        verify(station, "Ada", person=1)
    user = start()
    user.clicks("Verify: voice")
    user.sees("Verify a voice")
    user.drops(user.window.front.stage, VOICES[0].probes[:1])
    user.sees("Too many failed attempts. Try again in")
    user.goes_to("people")
    user.clicks("Unlock")
    user.sees("Unlocked")
    assert verify(station, "Ada")


def test_a_better_engine_is_offered_once_its_model_is_installed(start, station, use_models):
    enroll(station, "Ada", engine="voice-builtin", pin=PIN)
    user = start()
    user.sees("No attempt yet")
    assert "more accurate" not in user.words()
    use_models(CAMPLUS)
    user.goes_to("people")
    user.window.front.reload()
    user.clicks("Move to it: voice")
    user.agrees()
    user.drops(user.sets_pin(PIN), VOICES[0].enrolment)
    user.sees("Ada is enrolled")
    assert station.person("Ada").voice.engine == "voice-neural"


def test_awkward_names_stay_text_and_no_spreadsheet_runs_them(start, station, tmp_path):
    names = ["<b>Bo</b> & <img src=x>", "=SUM(A1)", "W" * 200]
    for name in names:
        enroll(station, name)
    user = start()
    user.sees("3 people")
    for name in names:
        user.types(SEARCH, name)
        user.finds_rows("People", name)
        user.picks_from_menu("More for this person", "Remove…")
        user.sees(f"Remove {name}?")
        assert {label.textFormat() for label in user.top.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
        user.clicks("Cancel")
        assert not any("<b>" in label.toolTip() for label in user.window.findChildren(QLabel))
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert user.window.minimumSizeHint().width() <= 1024
    user.goes_to("activity")
    user.clicks("Export CSV…")
    user.chooses_path(tmp_path / "log.csv")
    user.sees("Exported 3 events")
    assert [row["name"] for row in csv_rows(tmp_path / "log.csv")] == [names[2], f"'{names[1]}", names[0]]
