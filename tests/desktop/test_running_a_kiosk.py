"""The operator's side of a kiosk: the checklist, invitations, who is in, guests, staff and daily backups."""

import re

import pytest
from PySide6.QtWidgets import QAbstractItemView

from reguise.station.kiosk.invitations import redeem
from reguise_desktop.checklist import ChecklistItem
from support.stations import PIN, enroll
from support.windows import OPERATOR, until

pytestmark = pytest.mark.usefixtures("quick_argon2")

CODE = r"\d{4} \d{4} \d{4}"


@pytest.fixture
def roster(station, tmp_path):
    """Ada is enrolled, and Bo and Cy are not."""
    (tmp_path / "roster.csv").write_text("name,number\nAda,1\nBo,2\nCy,3\n")
    station.import_people(tmp_path / "roster.csv", "Signed the form")
    station.enroll("Ada", "pin", pin=PIN)


def test_the_checklist_ticks_what_is_done_and_sets_the_mode(start, station, roster):
    user = start()
    user.goes_to("kiosk")
    for line in ("What it does: done", "Members: done", "Enrolment: to do", "Operator passphrase: to do"):
        user.find(ChecklistItem, line)
    user.sees("2 still to enrol")
    user.clicks("A door")
    user.sees("Give it a command.")
    user.types("Command to run", "no-such-relay")
    user.clicks("Start the kiosk")
    user.sees("The kiosk could let nobody in")
    user.sees("'no-such-relay' is not found")
    user.types("Command to run", "true", enter=True)
    user.find(ChecklistItem, "What it does: done")
    assert station.settings().mode == "door"
    until(lambda: not user.window.sidebar.buttons["here"].isVisible())
    user.clicks("Set…")
    user.types_twice("Operator passphrase", OPERATOR)
    user.clicks("Set passphrase")
    user.find(ChecklistItem, "Operator passphrase: done")


def test_inviting_the_rest_does_not_cancel_a_slip_that_was_handed_out(start, station, roster):
    user = start()
    user.types("Search by name or number", "Bo")
    user.sees("Nothing is enrolled yet")
    user.clicks("Invite…")
    (first,) = re.findall(CODE, user.reads_paper("Invitations", "Bo (2)"))
    user.clicks("Close")
    user.finds_rows("People", "Bo (2). Invited until")
    user.clicks("2 still to enrol")
    user.sees("2 people selected")
    user.clicks("Invite…")
    user.sees("Invited already: Bo (2).")
    user.clicks("Invite")
    assert "Bo" not in user.reads_paper("Cy (3)")
    assert redeem(station.store, first).name == "Bo"


def test_a_guest_is_on_the_fire_roll_is_checked_out_and_has_their_name_removed(start, station):
    user = start()
    user.sees("Nobody is enrolled yet")
    station.set_operator_passphrase(OPERATOR)
    operator = station.kiosk().operator(OPERATOR, "To let someone in.")
    for name in ("Gus <b>", "Hal"):
        operator.let_in(name)
    user.goes_to("here")
    user.finds_rows("Who is in", "Gus <b> | Guest", "Hal | Guest")
    user.clicks("Fire roll…")
    user.reads_paper("Gus <b>", "Hal")
    user.clicks("Close")
    user.find(QAbstractItemView, "Who is in").selectRow(1)
    user.clicks("Check out")
    user.sees("Checked out Hal")
    user.finds_rows("Who is in", "Gus")
    user.goes_to("people")
    user.picks_from_menu("More", "Guests")
    user.types("Search the guests", "gus")
    user.finds_rows("Guests", "Gus <b> | 1")
    user.find(QAbstractItemView, "Guests").selectRow(0)
    user.clicks("Remove…", "Remove")
    user.sees("Removed the guest Gus <b>")
    assert station.log("Gus") == []


def test_a_member_is_made_staff_and_listed_as_such(start, station):
    enroll(station, "Ada", pin=PIN)
    user = start()
    user.picks_from_menu("More for this person", "Make staff")
    user.sees("Ada is now staff")
    user.finds_rows("People", "Ada. Staff")
    user.picks_from_menu("More for this person", "No longer staff")
    user.sees("Ada is no longer staff")
    assert not station.person("Ada").staff


def test_daily_backups_begin_when_their_folder_is_chosen(start, station, roster, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    user = start()
    user.goes_to("kiosk")
    user.clicks("Choose a folder…")
    user.chooses_path(folder)
    user.types_twice("The backup's passphrase", OPERATOR)
    user.clicks("Back up")
    user.find(ChecklistItem, "Backups: done")
    user.goes_to("settings")
    user.clicks("Backups", "Back up now")
    user.sees("Backed up 1 enrolment")
    assert station.read_backup(next(folder.glob("*.backup")), OPERATOR)
    folder.rename(tmp_path / "unplugged")
    station.remove("Cy")
    user.window._backup_clock.timeout.emit()
    user.sees("Is its disk connected?")
    user.clicks("Turn off")
    user.sees("Daily backups are off")
    assert not station.settings().backup_folder
