"""A visitor's language, large text, tones and speech."""

import re
import sys
import wave
from itertools import pairwise
from types import SimpleNamespace

import polib
import pytest
from PySide6.QtWidgets import QAbstractButton, QLineEdit

from reguise.engines import live
from reguise.engines.base import CaptureOptions, Guidance, Purpose
from reguise.frontend import Modality, languages
from reguise.station.kiosk.languages import SHIPPED
from reguise_desktop.kiosk import sounds
from reguise_desktop.language import tr
from support.kiosks import NAME, cut_off, read_digits
from support.phrases import phrases
from support.stations import PIN
from support.windows import settle, until

pytestmark = pytest.mark.usefixtures("quick_argon2")
CODES = ["ar", "de", "es", "fr", "hi", "pt", "zh"]


def test_every_word_that_a_visitor_sees_is_in_every_language_with_its_fields():
    """`scripts/translations.py` adds the messages that are missing."""
    wanted = phrases()
    assert {"Come closer.", "This membership is suspended.", "Too loud.", "Sign out"} <= wanted.keys()
    assert sorted(path.stem for path in SHIPPED.glob("*.po")) == CODES
    for code in CODES:
        entries = polib.pofile(str(SHIPPED / f"{code}.po")).translated_entries()
        assert (code, wanted.keys() ^ {entry.msgid for entry in entries}) == (code, set())
        for entry in entries:
            last = entry.msgstr or list(entry.msgstr_plural.values())[-1]
            assert set(re.findall(r"\{(\w+)", last)) == set(re.findall(r"\{(\w+)", entry.msgid)), (code, entry.msgid)


def test_an_engines_words_are_translated_sentence_by_sentence_and_plurals_follow_the_language(station):
    offered = languages(station.folder)
    english = "This membership ended on 2027-01-31. Hold still. A sentence of a later release."
    assert offered["es"].sentences(english) == "Esta membresía terminó el 2027-01-31. No se mueva. " + english[49:]
    assert (
        len({offered["ar"].counted("{count} day", "{count} days", n).strip("0123456789") for n in (1, 2, 5, 90)}) == 4
    )


def test_an_operator_corrects_a_language_and_adds_one_and_a_slip_breaks_nothing(station, cli):
    for code, changes in {
        "es": {"Start": "¡Vamos!", "Hello, {name}": "Hola, {nombre}"},
        "cy": {"English": "Cymraeg"},
    }.items():
        file = polib.pofile(path := cli("translate", code, "--json").json["file"])
        for english, words in changes.items():
            file.find(english).msgstr = words
        file.save()
        with open(path, "r+", encoding="utf-8", newline="") as saved:  # noqa: PTH123
            text = saved.read().replace("\n", "\r\n")
            saved.seek(0)
            saved.write(f"\ufeff{text}")  # As Notepad saves it.
    (station.folder / "languages" / "fr.po").write_text('msgid "Start\nnonsense')
    offered = languages(station.folder)
    assert [offered[code].text("Start") for code in ("es", "cy", "fr")] == ["¡Vamos!", "Start", "Commencer"]
    assert (offered["es"].text("Hello, {name}", name="{x}"), offered["cy"].name) == ("Hola, {x}", "Cymraeg")
    assert ("cannot be read" in cli("translate", "fr").err, cli("translate", "../x").code) == (True, 2)


def test_a_visitors_language_and_large_text_last_until_they_have_gone(start_kiosk, station, kim):
    station.edit("Kim", until="2020-02-13")
    user = start_kiosk()
    small = user.find(QLineEdit, NAME).font().pixelSize()
    user.clicks("Large text", "Language")
    user.sees("machine translations")
    user.clicks("Español")
    assert user.find(QLineEdit, "Su nombre o número").font().pixelSize() > 1.25 * small
    user.types("Su nombre o número", "42", enter=True)
    user.types("PIN", PIN, enter=True)
    user.sees("Esta membresía terminó el 2020-02-13.")
    user.window.flow.machine.abandoned.emit()
    assert user.find(QLineEdit, NAME).font().pixelSize() == small


def test_arabic_runs_right_to_left_but_for_the_keys(start_kiosk, station):
    station.config("kiosk-language", "ar")
    user = start_kiosk()
    user.sees("الحضور أو الانصراف")
    settle()
    parts = (*(user.find(QAbstractButton, key) for key in "12"), user.window.pages.prompt.title)
    assert all(a < b for a, b in pairwise(part.mapToGlobal(part.rect().center()).x() for part in parts))


@pytest.mark.parametrize("size", [(1024, 600), (720, 1280)])
@pytest.mark.parametrize(
    "code", ["fr", *(pytest.param(c, marks=pytest.mark.sweep) for c in ("en", *CODES) if c != "fr")]
)
def test_every_page_fits_in_large_text(start_kiosk, station, webcam, code, size):
    read_digits(station, "Ada", "cori", pin=PIN)
    station.enroll("Ada", "pin", pin=PIN)
    station.config("kiosk-language", code)
    webcam.plugged_in = False
    user = start_kiosk()
    user.window.pages.setFixedSize(*size)

    def fits(*touches):
        user.clicks(*map(tr, touches))
        settle()
        assert cut_off(user.window.pages) == []

    user.find(QAbstractButton, tr("Use my voice"))
    fits("Large text")
    for touch in ("Language", "Privacy", "Staff", "First time here?"):
        fits(touch)
        user.clicks(tr("Start again"))
    user.types(tr("Your name or number"), "Ada", enter=True)
    user.types(tr("PIN"), PIN)
    fits()
    user.clicks(tr("Continue"), tr("Use my PIN"))
    user.types(tr("PIN"), "000000", enter=True)
    user.sees(tr("Not recognised"))
    fits()


@pytest.fixture
def heard(tmp_path, monkeypatch):
    """Programs that stand in for the player and the voice. Call it for what they have been given."""
    notes = tmp_path / "heard"
    notes.touch()
    monkeypatch.setattr(sounds, "PLAYERS", (("sh", "-c", 'echo "$1" >>"$0"', str(notes)),))
    monkeypatch.setattr(sounds, "VOICES", (("sh", "-c", 'echo "$1: $(cat)" >>"$0"', str(notes), "{language}"),))
    return notes.read_text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows plays tones itself.")
def test_a_result_has_a_tone_and_words_are_spoken_only_to_whoever_asks(start_kiosk, station, kim, heard):
    (user := start_kiosk()).tries("42", "000000")
    until(lambda: "BAD.wav" in heard())
    with wave.open(heard().split()[-1]) as tone:
        assert 0.1 < tone.getnframes() / tone.getframerate() < 0.5
    assert "en:" not in heard()
    user.clicks("Start again", "Language", "Deutsch", "Vorlesen")
    until(lambda: "de: Kommen oder gehen." in heard())
    pages = user.window.pages
    pages.show_capture(Modality.FACE, {}, enrolling=False)
    pages.guide(Guidance("Turn your head a little to your left.", 0.2, turn=-1))
    until(lambda: "LEFT.wav" in heard() and "de: Drehen Sie den Kopf etwas nach links." in heard())
    pages.show_capture(Modality.VOICE, {}, enrolling=False)
    pages.guide(Guidance("", 0.0, digits="4029"))
    assert pages.sounds.is_speaking()
    until(lambda: "4 0 2 9" in heard() and not pages.sounds.is_speaking())


def test_what_the_microphone_hears_while_the_kiosk_speaks_is_dropped_and_takes_none_of_the_time(monkeypatch):
    fed, ticks, speaking = [], iter(range(9)), iter([False, True, True, False])
    collector = SimpleNamespace(feed=lambda *given: fed.append(given) or Guidance("", 0), patience=9, samples=list)
    monkeypatch.setattr(live, "_pieces", lambda *_: iter("abcd"))
    engine = SimpleNamespace(modality=Modality.VOICE, collector=lambda _: collector)
    live.collect(
        engine, CaptureOptions(Purpose.VERIFY), live.Live(clock=ticks.__next__, paused=speaking.__next__), None
    )
    assert fed == [("a", 0), ("d", 1)]
