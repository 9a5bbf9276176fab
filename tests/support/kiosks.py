"""A kiosk's visitor, its members, its logo, and a program for it to run."""

import itertools
import json
import os
import re
import shlex
import sys
from unittest.mock import patch

from PySide6.QtWidgets import QAbstractButton, QLabel, QLineEdit

from reguise.protection import keys
from reguise.station.kiosk import visit
from support.speakers import answering
from support.stations import PIN
from support.windows import User, until

NAME = "Your name or number"
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 48 48">
<rect width="48" height="48" rx="10" fill="#0f766e"/>
<path d="M9 14q8-3 14 1v21q-6-4-14-1zM39 14q-8-3-14 1v21q6-4 14-1z" fill="#fff"/></svg>"""
_GIVEN = "Amara Bjørn Chloé Dmitri Emeka Fatima Grace Hiro Inês Kwame Lena Mateo Noor Priya Sam Tomás Yuki Zoë"
_FAMILY = "Rivera Nakamura O'Hara Lindqvist Abdullah-Whitfield Singh Kowalski"

_PROGRAM = """
import json, os, pathlib, signal, sys, time
folder = pathlib.Path(sys.argv[1])
def asked(*_):
    (folder / "asked").touch()
    if not (folder / "stubborn").exists():
        sys.exit()
signal.signal(signal.SIGTERM, asked)
told = [os.environ["REGUISE_NAME"], os.environ["REGUISE_NUMBER"], *sys.argv[2:]]
(folder / "part").write_text(json.dumps({"told": told, "pid": os.getpid()}))
(folder / "part").rename(folder / "began")
while not (folder / "done").exists():
    time.sleep(0.02)
"""


class KioskUser(User):
    def tries(self, name, pin=PIN):
        self.types(NAME, name, enter=True)
        self.types("PIN", pin, enter=True)

    def buttons(self):
        return {each.accessibleName() for each in self.window.findChildren(QAbstractButton) if each.isVisible()}

    def screen(self):
        """All that can be read or touched, but for the clock."""
        clock = User(self.window.pages.masthead).words()
        return self.words().replace(clock, ""), frozenset(self.buttons())


def cut_off(window):
    """The words and controls in sight that do not fit the window, or the room that they were given."""

    def fits(part):
        inside = window.rect().contains(part.rect().translated(part.mapTo(window, part.rect().topLeft())))
        if isinstance(part, QLabel):
            scrolls = part.property("role") == "reading"
            longest = max(
                map(part.fontMetrics().horizontalAdvance, re.findall(r"[^\s\u3000-\uffff]+", part.text())), default=0
            )
            unbroken = longest <= part.width() + 1 or not part.wordWrap() or part.property("role") == "tile"
            return scrolls or (inside and unbroken and part.heightForWidth(part.width()) <= part.height())
        wide_enough = part.property("role") in ("key", "tile", "tab") or part.width() >= part.minimumSizeHint().width()
        return inside and wide_enough and part.height() >= 36

    parts = (part for kind in (QLabel, QAbstractButton, QLineEdit) for part in window.findChildren(kind))
    return [(part.text(), part.geometry()) for part in parts if part.isVisible() and not fits(part)]


def skip_visit_time(monkeypatch, seconds):
    before = visit.monotonic
    monkeypatch.setattr(visit, "monotonic", lambda: before() + seconds)


def add_members(station, count):
    """With a PIN alone and numbers from 1000. 1003 and 1004 are both Wei Chen. Only the first five can get in."""
    names = [f"{given} {family}" for family, given in itertools.product(_FAMILY.split(), _GIVEN.split())]
    names[3:5] = ["Wei Chen"] * 2
    for place, name in enumerate(names[:count]):
        with patch.object(keys, "stretch", keys.stretch if place < 5 else lambda text, salt: salt):
            station.enroll(name, "pin", pin=PIN, number=str(1000 + place))


def read_digits(station, name, speaker, **options):
    """Enrol a voice live, as one who answers its prompts should be."""
    with answering(speaker):
        station.enroll(name, "voice", **options)


class Program:
    """Makes itself the station's kiosk command. It notes what it was told, and runs until it is closed."""

    def __init__(self, station, folder, *arguments):
        self._folder = folder
        station.config("kiosk-command", shlex.join([sys.executable, "-c", _PROGRAM, str(folder), *arguments]))

    @property
    def began(self):
        return (self._folder / "began").exists()

    @property
    def asked_to_close(self):
        return (self._folder / "asked").exists()

    @property
    def told(self):
        return self._noted()["told"]

    @property
    def running(self):
        try:
            os.kill(self._noted()["pid"], 0)
        except ProcessLookupError:
            return False
        return True

    def ignore_requests(self):
        (self._folder / "stubborn").touch()

    def quit(self):
        (self._folder / "done").touch()

    def _noted(self):
        until(lambda: self.began)
        return json.loads((self._folder / "began").read_text())
