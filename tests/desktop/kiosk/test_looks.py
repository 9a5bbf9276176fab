"""The owner's look, the tiles, and the page of Settings that sets them."""

import re

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton

from reguise import Attempt, Outcome
from reguise.capture import camera, microphone
from reguise.errors import Cause
from reguise_desktop.kiosk import wording
from reguise_desktop.settings.kiosk import KioskPreview
from support.kiosks import LOGO, NAME, KioskUser, add_members, cut_off
from support.stations import PIN, enroll
from support.windows import OPERATOR, settle, until

pytestmark = pytest.mark.usefixtures("quick_argon2")
TEAL = QColor("#0f766e")


@pytest.fixture
def logo(tmp_path):
    (tmp_path / "logo.svg").write_text(LOGO)
    return tmp_path / "logo.svg"


def shows_teal(pixmap):
    image = pixmap.toImage()
    return any(image.pixelColor(x, y) == TEAL for x in range(80) for y in range(min(70, image.height())))


def test_the_kiosk_shows_its_owners_name_logo_clock_help_and_notice(start_kiosk, station, logo, monkeypatch):
    monkeypatch.chdir(logo.parent)
    station.config("kiosk-logo", logo.name)
    monkeypatch.chdir("/")
    station.config("kiosk-name", "R&D <b>Library</b>")
    station.config("kiosk-help", "Ring 5512.")
    station.config("activity-days", 30)
    user = start_kiosk()
    for words in ("R&D <b>Library</b>", "Need help? Ring 5512.", "No picture or recording is kept", "for 30 days"):
        user.sees(words)
    assert re.search(r"\d:\d\d", user.words())
    until(lambda: shows_teal(user.window.grab()))
    user.clicks("Privacy")
    user.sees("If you cannot turn your head")


@pytest.mark.parametrize("size", [(1024, 600), (1920, 1080), (1080, 1920)])
def test_the_longest_words_fit_every_page(start_kiosk, station, size):
    add_members(station, 30)
    station.edit("1000", name="Maximiliana Featherstonehaugh " * 6)
    for key, letters in (("name", 80), ("help", 80), ("notice", 600)):
        station.config(f"kiosk-{key}", ("Some words " * 60)[:letters])
    station.config("kiosk-tiles", "on")
    user = start_kiosk()
    user.window.pages.setFixedSize(*size)
    user.find(QAbstractButton, "Later names")
    for touches in ((), ("Keyboard",), ("Start again", "Privacy"), ("Close", "Staff"), ("Leave the kiosk",)):
        user.clicks(*touches)
        settle()
        assert cut_off(user.window.pages) == []
    user.clicks("Start again")
    user.tries("1000")
    user.sees("checked in")
    settle()
    assert cut_off(user.window.pages) == []


def test_each_of_120_people_is_two_touches_away_and_namesakes_are_told_apart(start_kiosk, station):
    add_members(station, 120)
    enroll(station, "A voice with no PIN")
    user = start_kiosk()
    assert "Amara Rivera" not in user.buttons()
    station.config("kiosk-tiles", "on")
    user.clicks("Staff", "Start again")
    user.find(QAbstractButton, "Later names")
    tab_of = {}
    for tab in [name for name in user.buttons() if "\N{EN DASH}" in name]:
        user.clicks(tab)
        tab_of |= dict.fromkeys(user.buttons(), tab)
    names = {p.label if p.name == "Wei Chen" else p.name for p in station.people()}
    assert names - tab_of.keys() == {"A voice with no PIN"}
    user.clicks(tab_of["Wei Chen (1004)"], "Wei Chen (1004)")
    user.types("PIN", "000000", enter=True)
    user.clicks("Try again", "Continue")
    user.types("PIN", PIN, enter=True)
    user.sees("Welcome, Wei Chen")
    assert station.log()[0].member == "1004"


def test_typing_narrows_the_tiles_by_name_with_no_accents_and_never_by_number(start_kiosk, station):
    add_members(station, 30)
    station.config("kiosk-tiles", "on")
    user = start_kiosk()
    user.clicks("Keyboard", *"zoe")
    assert {name for name in user.buttons() if "Rivera" in name} == {"Zoë Rivera"}
    user.types(NAME, "1000")
    assert not any("Rivera" in name for name in user.buttons())


def test_every_fault_of_a_device_is_put_in_a_visitors_words():
    causes = [cause for module in (camera, microphone) for cause in vars(module).values() if isinstance(cause, Cause)]
    assert len(causes) > 10
    assert all(wording.is_device_fault(Attempt("", Outcome.NOT_ACQUIRED, cause=cause.code)) for cause in causes)
    assert not wording.is_device_fault(Attempt("", Outcome.NOT_ACQUIRED, cause="other-microphone"))


def test_the_operator_sets_the_look_beside_a_preview(start, station, logo):
    operator = start()
    operator.goes_to("settings")
    operator.clicks("Kiosk")
    preview = until(lambda: operator.window.findChild(KioskPreview))
    until(lambda: not preview.picture.isNull())
    operator.clicks("Choose a logo…")
    operator.chooses_path(logo)
    until(lambda: shows_teal(preview.grab()))
    operator.types("Logo", str(__file__), enter=True)
    operator.sees("That file cannot be shown")


def test_the_window_starts_the_kiosk_and_leaving_it_asks_for_the_passphrase_once(start, station):
    operator = start()
    operator.goes_to("kiosk")
    operator.clicks("Start the kiosk")
    operator.types_twice("Operator passphrase", OPERATOR)
    operator.clicks("Set passphrase")
    user = KioskUser(until(lambda: operator.window.kiosk))
    assert operator.window.isHidden()
    assert not operator.window.context.operator
    user.clicks("Staff", "Leave the kiosk")
    user.types("Operator passphrase", OPERATOR, enter=True)
    operator.find(QAbstractButton, "Start the kiosk")


@pytest.mark.parametrize(("colour", "ink"), [("#0f766e", "white"), ("#ffd400", "#14161c"), ("#22a6f2", "white")])
def test_the_operators_colour_and_welcome_are_used_with_words_that_can_be_read_on_it(start_kiosk, station, colour, ink):
    station.config("kiosk-colour", colour)
    station.config("kiosk-welcome", "Hello, <b>climbers</b>")
    user = start_kiosk()
    user.sees("Hello, <b>climbers</b>")
    ground = user.window.grab().toImage().pixelColor(2, 2)
    assert ground.hue() == pytest.approx(QColor(colour).hue(), abs=8)
    assert user.window.pages.prompt.title.palette().windowText().color() == QColor(ink)


def test_a_portrait_screen_is_filled(start_kiosk):
    pages = start_kiosk().window.pages
    pages.setFixedSize(1080, 1920)
    pages.fit_greeting()
    settle()
    keys = pages.prompt.keyboard
    assert (keys.width() > 0.8 * 1080, keys.height() > 0.3 * 1920) == (True, True)
