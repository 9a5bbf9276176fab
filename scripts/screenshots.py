"""Take the pictures in docs/images by using the real app, on a throwaway station.

    python scripts/screenshots.py
    python scripts/screenshots.py --all FOLDER [--size 1024x600] [--scale 2] [--font FAMILY]

`--all` takes every screen and state in both themes, for review. It needs the models in REGUISE_MODELS, and what
`./test` installs. The docs use the font Inter (Debian's fonts-inter).
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QApplication, QWidget

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from reguise import Station  # noqa: E402
from reguise_desktop import application, jobs  # noqa: E402
from reguise_desktop.kiosk.window import KioskWindow  # noqa: E402
from reguise_desktop.shell.window import Window  # noqa: E402
from reguise_desktop.theme import theme  # noqa: E402
from support.faces import face_video  # noqa: E402
from support.heads import Visitor  # noqa: E402
from support.servers import sound_server  # noqa: E402
from support.stations import FACES, PASSPHRASE, PIN, VOICES  # noqa: E402
from support.windows import OPERATOR, User, pause, until  # noqa: E402

FOR_DOCS = {"people": "light", "kiosk-name": "dark"}
SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
ADA, LOCKED_OUT = "Ada Okafor", "Tomás Rivera"


class Photographer(User):
    def __init__(self, window: QWidget, options: argparse.Namespace) -> None:
        super().__init__(window)
        self._options = options
        window.setFixedSize(*map(int, options.size.split("x")))
        window.show()

    def shoots(self, name: str) -> None:
        for scheme in SCHEMES:
            if self._options.all:
                self._save(scheme, self._options.all / f"{name}-{scheme}.png")
            elif FOR_DOCS.get(name) == scheme:
                self._save(scheme, ROOT / "docs" / "images" / f"{name}.png")

    def _save(self, scheme: str, path: Path) -> None:
        theme().apply(SCHEMES[scheme])
        pause(30)
        picture = self.window.grab()
        if self.top is not self.window:
            with QPainter(picture) as painter:
                painter.fillRect(self.window.rect(), QColor(0, 0, 0, 90))
                painter.drawPixmap(self.window.rect().center() - self.top.rect().center(), self.top.grab())
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(str(path))


def first_start(user: Photographer, patch: pytest.MonkeyPatch, scratch: Path) -> None:
    user.sees("Welcome to Reguise")
    user.shoots("start-welcome")
    user.clicks("Set up this station")
    user.types_twice("Vault passphrase", PASSPHRASE)
    user.shoots("start-keys")
    with patch.context() as without:
        without.setenv("REGUISE_MODELS", str(scratch / "no-models"))
        user.clicks("Continue")
        user.types_twice("Operator passphrase", OPERATOR)
        user.shoots("start-operator")
        user.clicks("Continue")
        user.sees("Get the recommended models")
        user.shoots("start-models")
        user.clicks("Go on with the built-in engines")
    user.sees("The camera works")
    user.shoots("start-devices")
    user.clicks("Finish")
    user.sees("Nobody is enrolled yet")
    user.shoots("people-nobody")


def enrolling(user: Photographer, room) -> None:
    screen = user.goes_to("enrol")
    user.shoots("enrol-consent")
    user.types("Name", ADA)
    user.clicks("This person agrees", "Use the camera")
    preview = screen.stage.view.preview
    until(lambda: preview.guidance and preview.guidance.progress)
    user.shoots("enrol-face")
    user.sees("is enrolled")
    user.shoots("enrol-done")
    user.clicks("Enrol their voice too", "This person agrees", "Protect with a PIN")
    user.types_twice("PIN", PIN)
    user.shoots("enrol-pin")
    with room.speaks(VOICES[0].enrolment):
        user.clicks("Use the microphone")
        until(lambda: screen.stage.view.voice.bar.value() > 250)
        user.shoots("enrol-voice")
        user.sees("is enrolled")


def populate(station: Station) -> None:
    station.enroll("Bjørn Halvorsen", "face", FACES[1].enrolment)
    station.enroll("Chen Wei", "voice", VOICES[1].enrolment, engine="voice-lpcc")
    station.enroll("Mira Haddad", "face", FACES[2].enrolment)
    station.enroll("Mira Haddad", "voice", VOICES[2].enrolment)
    station.enroll("Priya Nair", "face", FACES[3].enrolment)
    station.revoke("Priya Nair")
    station.enroll(LOCKED_OUT, "face", FACES[3].enrolment)
    for _ in range(5):
        station.verify(LOCKED_OUT, "face", FACES[1].probes[0])
    station.verify(ADA, "voice", VOICES[0].probes[0], pin=PIN)


def operating(user: Photographer) -> None:
    screen = user.goes_to("verify")
    user.types("Name", ADA)
    user.shoots("verify")
    for outcome, person in (("Rejected", FACES[1]), ("Accepted", FACES[0])):
        user.drops(screen.stage, person.probes[:1])
        user.sees(outcome)
        user.shoots(f"verify-{outcome.lower()}")
    user.drops(screen.stage, [Path(__file__)])
    user.sees("could not be used")
    user.shoots("verify-unreadable")
    user.goes_to("people")
    user.sees("6 people")
    user.shoots("people")
    user.clicks("Revoke & reissue")
    user.sees("Reissued")
    user.shoots("people-reissued")
    user.clicks("Remove this person")
    user.shoots("people-remove")
    user.clicks("Cancel")
    for name in ("Tom", "Chen", "nobody"):
        user.types("Search by name", name)
        user.shoots(f"people-search-{name.lower()}")
    activity = user.goes_to("activity")
    until(lambda: activity.model.events)
    user.shoots("activity")
    doctor = user.goes_to("doctor")
    until(lambda: doctor.banner.text)
    user.shoots("doctor")
    user.goes_to("settings")
    for tab in ("Devices", "Models", "Kiosk", "Station"):
        user.clicks(tab)
        user.shoots(f"settings-{tab.lower()}")
    user.clicks("Change…")
    user.shoots("settings-passphrase")
    user.clicks("Cancel", "Lock")
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not")
    user.shoots("locked")


def visiting(user: Photographer, station: Station) -> None:
    user.find(QWidget, "Touch keyboard")
    user.shoots("kiosk-name")
    user.types("Your name", ADA, enter=True)
    user.sees("Turn your head")
    user.shoots("kiosk-challenge")
    user.sees(f"Welcome, {ADA}")
    user.shoots("kiosk-welcome")
    user.types("Your name", "Mira Haddad", enter=True)
    user.sees("Not recognised")
    user.shoots("kiosk-refused")
    station.config("kiosk-tiles", "on")
    user.clicks("Operator")
    user.shoots("kiosk-operator")
    user.clicks("Start again")
    user.find(QWidget, "Names")
    user.shoots("kiosk-tiles")
    station.config("kiosk-require-pin", "on")
    user.types("Your name", ADA, enter=True)
    user.types("PIN", PIN)
    user.shoots("kiosk-pin")
    user.clicks("Continue")
    user.sees("Speak now")
    user.shoots("kiosk-voice")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    for name, default in (("--size", "1024x600"), ("--scale", "2"), ("--font", "Inter")):
        parser.add_argument(name, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sound_server() as room, pytest.MonkeyPatch.context() as patch:
        scratch = Path(folder)
        room.plug_in()
        os.environ.pop("REGUISE_PASSPHRASE_FILE", None)
        os.environ.update(
            room.environment,
            QT_QPA_PLATFORM="offscreen",
            QT_SCALE_FACTOR=options.scale,
            REGUISE_HOME=str(scratch / "station"),
            REGUISE_CAMERA=str(face_video(scratch / "camera.avi", "s10", range(6))),
            DBUS_SESSION_BUS_ADDRESS=f"unix:path={scratch}/no-bus",
        )
        QApplication(["reguise"]).setFont(QFont(options.font, 10))
        application.prepare()
        user = Photographer(window := Window(), options)
        first_start(user, patch, scratch)
        enrolling(user, room)
        populate(station := window.context.station)
        operating(user)
        window.close()
        del os.environ["REGUISE_CAMERA"]
        Visitor("s10").sit_at_camera(patch)
        visiting(Photographer(KioskWindow(station, station.kiosk()), options), station)
        jobs.stop_all(application.STOP_SECONDS)


if __name__ == "__main__":
    main()
