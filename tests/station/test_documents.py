"""What is printed, and what the report counts as a visit."""

import time
from datetime import date, datetime

import pytest

from reguise.errors import Cause
from reguise.station.documents import Blanks, Code, Document, Facts, Heading, Slips, Table
from reguise.station.history.activity import Action, Event, event, save
from reguise.station.history.wording import describe_event
from reguise.station.members.people import find
from support.stations import PIN

pytestmark = pytest.mark.usefixtures("quick_argon2")


@pytest.fixture
def ada(station):
    station.enroll("Ada <i>", "pin", pin=PIN, number="0042", consent="Signed form 12")
    station.config("kiosk-name", "Riverside & Co")

    def logs(*arguments, **more):
        with station.store.session() as session:
            save(session, event(arguments[0], find(session, "0042"), *arguments[1:], **more))

    return logs


def test_text_stays_text_in_every_kind_of_block():
    odd = "<script>&"
    blocks = [
        odd,
        Heading(odd),
        Code(odd),
        Facts([(odd, odd)]),
        Blanks([odd]),
        Table([odd], [[odd]]),
        Table([], [], odd),
    ]
    document = Document(odd, odd, [Slips([Document(odd, odd, blocks)])])
    assert "<script" not in document.html()
    assert document.html().count("&lt;script&gt;&amp;") - 1 == document.text().count(odd) == 13


def test_a_preview_says_how_many_rows_it_leaves_out():
    document = Document("Long", blocks=[Table(["Row"], [[f"row {n}"] for n in range(30)])])
    assert ("row 10" in document.html(10), "And 20 more" in document.html(10)) == (False, True)
    assert "row 29" in document.html()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["show", "0042"], ["What we hold about Ada", "Signed form 12", "Could not be checked (face)"]),
        (["report"], ["Report of visits", "By person"]),
        (["consent-form", "0042"], ["Consent to sign in", "0042", "Signature"]),
        (["recovery-sheet"], ["Recovery sheet", "Vault passphrase"]),
    ],
)
def test_each_document_is_titled_and_is_given_as_text_or_as_a_page(ada, cli, tmp_path, command, words):
    ada(Action.KIOSK, "face", "not-acquired", Cause("dark", "The face is too dark."))
    text = cli(*command).out
    assert text.startswith(words[0])
    assert "not-acquired" not in text
    assert cli(*command, "--save", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(word in text and word in page for word in words)
    assert ("Riverside &amp; Co" in page, "<i>" in page) == (True, False)
    assert "ending .html" in cli(*command, "--save", tmp_path / "page.docx").err


@pytest.mark.parametrize("action", Action)
def test_every_action_has_words_of_its_own(action):
    assert describe_event(Event(1, datetime.now(), action, "", "", "done", "")).lower() != action


def test_a_test_is_no_visit_and_a_failed_command_is_no_refusal(station, ada):
    station.verify("0042", "pin", pin=PIN, trial=True)
    station.verify("0042", "pin", pin="000000", trial=True)
    ada(Action.KIOSK, "pin", "error", Cause("cannot-start", "The command cannot be started."))
    report = station.report()
    assert (report.total.visits, report.total.refusals, report.refusals) == (0, 0, [])


def test_a_visit_over_midnight_stays_in_its_month(station, ada, clock):
    year = date.today().year + 1
    clock(datetime(year, 1, 31, 23, 30).timestamp() - time.time())
    ada(Action.KIOSK, "pin", "accepted")
    clock(3600)
    ada(Action.VISIT, seconds=3600)
    january, february = station.report(f"{year}-01-01", f"{year}-01-31"), station.report(f"{year}-02-01")
    assert (january.total.visits, january.total.hours) == (1, 1)
    assert (february.total.visits, february.total.hours, february.days) == (0, 0, [])
