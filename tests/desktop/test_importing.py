"""Importing people in the window."""

import threading

from PySide6.QtWidgets import QProgressBar

from reguise.station.rosters import importing
from support.stations import VOICES
from support.windows import unnamed, until

IMPORTED = "People to import"


def test_a_roster_is_previewed_imported_and_ends_with_who_was_left_out(start, station, tmp_path):
    (tmp_path / "empty.wav").touch()
    roster = tmp_path / "members.csv"
    roster.write_text(
        f"Name;Number;Until;Voice\nAda;01;;{VOICES[0].enrolment[0].parent}\nBo;02;31/04/2099;\nCy;03;;empty.wav\n"
    )
    user = start()
    user.clicks("Import a roster", "Choose a roster…")
    user.chooses_path(roster)
    user.finds_rows(IMPORTED, "Ada (01) | To add", "Bo (02) | Left out | '31/04/2099' is not", "Cy (03) | To add")
    user.clicks("Import 2 people")
    user.sees("Say how these people agreed")
    assert station.people() == []
    user.types("How they agreed", "Signed the form", enter=True)
    user.sees("Imported: 1 added, 2 left out")
    user.finds_rows(IMPORTED, "is not a whole date", "empty.wav is empty")
    roster.write_text(roster.read_text().replace("31/04/2099", "2099-04-03"))
    user.clicks("Read again", "Import 2 people")
    user.sees("Imported: 1 added, 1 already here, 1 left out")
    assert [(person.label, person.consent.how) for person in station.people()] == [
        (label, "Signed the form") for label in ("Ada (01)", "Bo (02)")
    ]


def test_a_cancelled_import_keeps_whom_it_saved_and_finishes_without_duplicates(start, station, tmp_path, monkeypatch):
    (roster := tmp_path / "members.csv").write_text("name\nAda\nBo\nCy\n")
    go_on, save = threading.Event(), importing._save
    monkeypatch.setattr(importing, "SAVE_SECONDS", -1)
    monkeypatch.setattr(importing, "_save", lambda *batch: (save(*batch), go_on.wait(60)))
    user = start()
    user.clicks("Import a roster", "Choose a roster…")
    user.chooses_path(roster)
    user.types("How they agreed", "Signed the form", enter=True)
    user.find(QProgressBar, "Progress")
    until(station.people)
    user.clicks("Cancel")
    go_on.set()
    user.sees("The import was cancelled.")
    user.finds_rows(IMPORTED, "Already here", "To add", "To add")
    user.clicks("Import 2 people", "Back")
    until(lambda: len(station.people()) == 3)


def test_columns_dates_and_encoding_are_settled_in_the_preview(start, station, tmp_path):
    (roster := tmp_path / "members.csv").write_text("Rower,Locker,Runs out\nZoë Müller,7,03/04/2099\n", "mac-roman")
    user = start()
    user.clicks("Import a roster", "Choose a roster…")
    user.chooses_path(roster)
    user.sees("Choose which column is which")
    user.picks("Name", "Rower")
    user.sees("Is 'Runs out' the last day")
    user.clicks("Yes")
    user.sees("Which day is 03/04/2099?")
    assert unnamed(user.window) == []
    user.clicks("3 April 2099")
    user.sees("Columns that were not read: Locker.")
    user.picks("Number", "Locker")
    user.finds_rows(IMPORTED, "(7) | To add")
    user.picks("Encoding", "Western European, Mac")
    user.finds_rows(IMPORTED, "Zoë Müller (7) | To add | Last day 2099-04-03.")
    user.types("How they agreed", "Signed the form", enter=True)
    user.sees("Imported: 1 added")
    assert [(person.label, str(person.until)) for person in station.people()] == [("Zoë Müller (7)", "2099-04-03")]


def test_an_update_shows_each_change_and_who_is_missing(start, station, tmp_path):
    (roster := tmp_path / "members.csv").write_text("name,until\nAda,2098-01-01\nBo,\nCy,\n")
    station.import_people(roster, "Forms")
    roster.write_text("name,until\nAda,2099-01-01\nBo,\n")
    user = start()
    user.goes_to("people")
    user.clicks("Import", "Choose a roster…")
    user.chooses_path(roster)
    user.sees("2 already here, 1 not on the roster")
    user.clicks("Not on the roster")
    user.finds_rows(IMPORTED, "Cy")
    user.clicks("Update members")
    user.finds_rows(IMPORTED, "Ada | To update | Last day from 2098-01-01 to 2099-01-01.")
    assert str(station.person("Ada").until) == "2098-01-01"
    user.types("How they agreed", "Forms", enter=True)
    user.sees("Imported: 1 updated")
    assert str(station.person("Ada").until) == "2099-01-01"
