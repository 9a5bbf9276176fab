"""Play a day of mixed visits at the kiosk, on a real X server under a window manager, and photograph each screen.

    python scripts/kiosk_day.py
    python scripts/kiosk_day.py --all FOLDER [--size 1920x1080] [--dark] [--colour '#0f766e']

Without `--all`, only the pictures in docs/images are kept. It needs the models in REGUISE_MODELS, Xvfb, openbox and
xdotool. Every touch and key goes through the X server. The visitors are the tests' simulated heads and voices.
"""

import argparse
import os
import shlex
import sys
import tempfile
import traceback
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from reguise import Station  # noqa: E402
from reguise_desktop import application, jobs  # noqa: E402
from reguise_desktop.kiosk.window import KioskWindow  # noqa: E402
from reguise_desktop.language import tr  # noqa: E402
from reguise_desktop.theme import theme  # noqa: E402
from support.faces import photos  # noqa: E402
from support.heads import Visitor  # noqa: E402
from support.kiosks import LOGO, add_members, read_digits, skip_visit_time  # noqa: E402
from support.servers import Display, running, x_server  # noqa: E402
from support.speakers import answering  # noqa: E402
from support.stations import PASSPHRASE, PIN  # noqa: E402
from support.windows import OPERATOR, User, pause, until  # noqa: E402

FOR_DOCS = ("walk-up", "prompt", "ar-tiles", "visit")
ADA, JOSE, GUEST = "Ada Okafor", "José García", "Maximiliana Featherstonehaugh-Cholmondeley"
NEWCOMER = "Mina Haddad"
CATALOGUE = """
from PySide6.QtWidgets import QApplication, QLabel
from PySide6.QtCore import Qt
app = QApplication([])
page = QLabel("The library's catalogue", alignment=Qt.AlignCenter, styleSheet="font-size: 40px; background: #dde7ee")
page.setWindowTitle("Catalogue")
page.showFullScreen()
app.exec()
"""


class Passer(User):
    """Someone at the kiosk, with a real finger and a real keyboard."""

    def __init__(self, window: QWidget, display: Display, options: argparse.Namespace) -> None:
        super().__init__(window)
        self.display, self._options = display, options

    def clicks(self, *names: str) -> None:
        for name in names:
            pause(60)
            button = self.find(QAbstractButton, name)
            spot = button.mapToGlobal(button.rect().center())
            self.display.xdotool("mousemove", spot.x(), spot.y(), "click", 1)
            pause(60)

    def enters(self, text: str, after: str) -> None:
        self.sees(after)
        for line in text.split("\n"):
            self.display.enters(line)

    def shoots(self, name: str, text: str = "", after: int = 300) -> None:
        self.sees(text)
        until(lambda: self.window.windowHandle().isExposed())
        pause(after)
        picture = self.window.screen().grabWindow(0)
        if self._options.all:
            self._options.all.mkdir(parents=True, exist_ok=True)
            picture.save(str(self._options.all / f"{name}.png"))
        elif name in FOR_DOCS:
            picture = picture.copy(0, 0, picture.width(), 90) if name == "visit" else picture
            picture.save(str(ROOT / "docs" / "images" / f"kiosk-{name}.jpg"), quality=92)


def set_up(scratch: Path, colour: str) -> Station:
    station = Station.init(scratch / "station", passphrase=PASSPHRASE)
    station.set_operator_passphrase(OPERATOR)
    (scratch / "logo.svg").write_text(LOGO)
    station.config("kiosk-name", "Northgate Library")
    station.config("kiosk-logo", scratch / "logo.svg")
    station.config("kiosk-colour", colour)
    station.config("kiosk-help", "Ask at the front desk.")
    station.enroll(ADA, "face", photos("s10")[:6], number="0007")
    station.enroll(JOSE, "face", photos("s12")[:6], pin=PIN)
    read_digits(station, JOSE, "john", pin=PIN)
    add_members(station, 118)
    station.edit("1001", suspended=True)
    station.edit(JOSE, staff=True)
    (scratch / "roster.csv").write_text(f"name,number\n{NEWCOMER},2001\n")
    station.import_people(scratch / "roster.csv", "the membership form")
    return station


def check_in_desk(user: Passer, station: Station, patch: pytest.MonkeyPatch) -> None:
    user.shoots("name", "Check in or out")
    user.clicks("Privacy")
    user.shoots("privacy", "Your privacy")
    user.clicks("Close", "123", *"1000", "Continue")
    user.sees("Your PIN")
    user.clicks(*PIN[:4])
    user.shoots("pin")
    user.clicks("Continue")
    user.shoots("wrong-pin", "Not recognised")
    user.clicks("Try again")
    user.shoots("try-again", "Correct your name")
    user.clicks("Continue", "Change my PIN")
    user.shoots("change-pin", "First, the one")
    user.enters(PIN, "First, the one")
    user.enters("123", "Choose a PIN")
    user.shoots("short-pin", "too short")
    user.enters("258147", "Choose a PIN")
    user.enters("258147", "Once more")
    user.shoots("checked-in", "You are checked in")
    user.enters("1000\n258147", "Check in or out")
    user.shoots("checked-out", "You are checked out")
    user.enters(f"1001\n{PIN}", "Check in or out")
    user.shoots("suspended", "suspended")
    for _ in range(5):
        station.verify("1002", "pin", pin="000000")
    user.display.enters("1002")
    user.shoots("wait", "Too many")
    patch.setenv("REGUISE_CAMERA", "unplugged")
    user.clicks("Start again")
    user.enters(f"jose garcia\n{PIN}", "Check in or out")
    user.shoots("no-camera", "The camera is not working")
    user.clicks("Use my voice")
    with answering("john"):
        user.enters(PIN, "Your PIN")
        user.shoots("voice", "Say each digit aloud")
        user.sees(f"Welcome, {JOSE}")
    patch.delenv("REGUISE_CAMERA")


def first_timer(user: Passer, station: Station, patch: pytest.MonkeyPatch) -> None:
    Visitor("s24").sit_at_camera(patch)
    user.clicks("First time here?")
    user.shoots("code", "Type the code")
    user.enters(station.invite(NEWCOMER)[0].code, "Type the code")
    user.shoots("consent", "Hello")
    user.clicks("I agree")
    user.shoots("choose", "How would you like")
    user.clicks("Use my face")
    user.shoots("choose-pin", "Choose a PIN")
    user.clicks("Go on without a PIN")
    user.shoots("enrolled", "You are enrolled")
    user.clicks("Start again")


def in_languages(user: Passer) -> None:
    for code, language in user.window.pages.appearance.languages.items():
        user.clicks(tr("Language"))
        user.shoots(f"{code}-languages")
        user.clicks(language.name)
        user.shoots(f"{code}-tiles", tr("Check in or out"))
        user.clicks(tr("Large text"), tr("First time here?"))
        user.shoots(f"{code}-large")
        user.clicks(tr("Large text"), tr("Start again"))
    user.clicks(tr("Language"), "English")


def door(user: Passer, station: Station) -> None:
    station.config("kiosk-mode", "door")
    station.config("kiosk-command", "sleep 4")
    user.enters(f"1004\n{PIN}", "Give your name")
    user.shoots("door", "Please come in")
    station.config("kiosk-mode", "computer")


def tiles(user: Passer, station: Station) -> None:
    station.config("kiosk-tiles", "on")
    user.find(QAbstractButton, "Later names")
    user.shoots("tiles")
    in_languages(user)
    user.clicks("Keyboard", "w", "e")
    user.shoots("tiles-typing")
    user.clicks("Wei Chen (1003)")
    user.enters(PIN, "Your PIN")
    user.sees("Welcome, Wei Chen")
    station.config("kiosk-tiles", "off")


def visits(user: Passer, bar: Passer, station: Station, patch: pytest.MonkeyPatch) -> None:
    station.config("kiosk-walk-up", "on")
    station.config("kiosk-command", shlex.join([sys.executable, "-c", CATALOGUE]))
    user.shoots("walk-up", "Touch the screen")
    Visitor("s22").sit_at_camera(patch)
    user.clicks("Start")
    until(lambda: user.window.pages.view.preview.showing)
    user.shoots("camera")
    user.shoots("stranger", "Who are you?")
    Visitor("s10").sit_at_camera(patch)
    user.clicks("Start again")
    user.display.xdotool("key", "space")
    until(lambda: (asked := user.window.pages.view.preview.guidance) and (asked.turn or asked.nod))
    user.shoots("prompt", after=40)
    user.shoots("welcome", f"Welcome, {ADA}")
    until(lambda: user.window.isHidden() and user.display.windows("Catalogue"))
    pause(500)
    bar.shoots("visit", ADA)
    bar.clicks("Lock")
    user.shoots("locked", "In use")
    user.display.xdotool("key", "alt+Tab", "alt+F4")
    Visitor("s22").sit_at_camera(patch)
    user.clicks("Resume")
    user.shoots("not-theirs", "Not recognised")
    user.clicks("Staff")
    user.shoots("staff-locked", "is logged")
    Visitor("s10").sit_at_camera(patch)
    user.clicks("Start again", "Resume")
    bar.sees(ADA)
    assert user.display.windows("Catalogue")
    skip_visit_time(patch, user.window.flow.visit.seconds_left - 100)
    bar.shoots("warning", "Save your work")
    bar.clicks("Extend")
    bar.sees(ADA)
    bar.clicks("Sign out")
    user.shoots("signed-out", "Goodbye")
    assert not user.display.windows("Catalogue")


def operator(user: Passer, bar: Passer, station: Station, patch: pytest.MonkeyPatch) -> None:
    def lets_in() -> None:
        user.sees("Touch the screen")
        user.clicks("Staff")
        user.shoots("staff", "is logged")
        user.clicks("Let someone in")
        user.enters(GUEST, "Who is it for?")
        user.shoots("staff-name", "your own name")
        user.clicks("Operator passphrase")
        user.enters("a guess", "Give the operator")
        user.shoots("passphrase", "That is not")
        user.enters(OPERATOR, "That is not")

    lets_in()
    bar.shoots("guest", GUEST)
    skip_visit_time(patch, 900)
    user.shoots("time-up", "The time is up")
    station.config("kiosk-command", "no-such-program")
    lets_in()
    user.shoots("no-program", "could not be started")
    user.clicks("Staff", "Leave the kiosk")
    user.enters(OPERATOR, "Give the operator")
    until(user.window.isHidden)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path)
    parser.add_argument("--size", default="1024x600")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--colour", default="")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        x_server(options.size) as display,
        running("openbox", env=display.environment),
        pytest.MonkeyPatch.context() as patch,
    ):
        os.environ.update(display.environment)
        station, app = set_up(Path(scratch), options.colour), QApplication(["reguise"])
        app.setFont(QFont("Inter"))
        application.prepare()
        theme().apply(Qt.ColorScheme.Dark if options.dark else Qt.ColorScheme.Light)
        (window := KioskWindow(station, station.kiosk())).cover_screen()
        user, bar = Passer(window, display, options), Passer(window.bar, display, options)
        try:
            check_in_desk(user, station, patch)
            first_timer(user, station, patch)
            tiles(user, station)
            door(user, station)
            visits(user, bar, station, patch)
            operator(user, bar, station, patch)
        except Exception:
            traceback.print_exc()  # Qt ends the process as soon as its X server goes.
            raise
        finally:
            jobs.stop_all(application.STOP_SECONDS)
            for event in reversed(station.log(limit=None)):
                if event.action in ("kiosk", "resume", "visit", "pin"):
                    print(*event.cells()[1:6], sep=" | ", flush=True)
            app.shutdown()


if __name__ == "__main__":
    main()
