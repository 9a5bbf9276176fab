"""Take the window's pictures in docs/images by using the real app, on a throwaway station of made-up members.

    python scripts/screenshots.py
    python scripts/screenshots.py --all FOLDER [--size 1920x1080] [--font FAMILY]

`--all` takes every screen and state in both themes, for review: the whole of an X display, under openbox. Both need the
models in REGUISE_MODELS, and what `./test` installs. The docs use the font Inter (Debian's fonts-inter).
"""

import argparse
import csv
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from reguise.frontend import Action, Station  # noqa: E402
from reguise.station.attempts import policy  # noqa: E402
from reguise.station.history import activity  # noqa: E402
from reguise.station.members import people  # noqa: E402
from reguise_desktop import application, jobs  # noqa: E402
from reguise_desktop.shell.window import Window  # noqa: E402
from reguise_desktop.theme import theme  # noqa: E402
from support.faces import face_video  # noqa: E402
from support.servers import SILENT, running, sound_server, x_server  # noqa: E402
from support.stations import FACES, PASSPHRASE, PIN, VOICES  # noqa: E402
from support.windows import OPERATOR, User, pause, until  # noqa: E402

FOR_DOCS = {"people": "light", "start-purpose": "light", "enrol": "light", "import-preview": "light", "report": "dark"}
SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
ADA, TOMAS = "Ada Okafor", "Tomás Rivera"
MEMBERS = ("Bjørn Halvorsen", "Wei Chen", "Wei Chen", TOMAS, "José García", "Mira Haddad", "Priya Nair", "Sam Reid")


class Photographer(User):
    def __init__(self, window: QWidget, options: argparse.Namespace, for_docs: dict[str, str] = FOR_DOCS) -> None:
        super().__init__(window)
        self._options, self._for_docs = options, for_docs
        self._scheme = "light"
        if options.all:
            window.showMaximized()
        else:
            window.setFixedSize(*map(int, options.size.split("x")))
            window.show()

    def shoots(self, name: str) -> None:
        for scheme in sorted(SCHEMES, key=lambda scheme: scheme != self._scheme):
            if self._options.all:
                self._options.all.mkdir(parents=True, exist_ok=True)
                self._settle(scheme)
                self.window.screen().grabWindow(0).save(str(self._options.all / f"{name}-{scheme}.png"), quality=80)
            elif self._for_docs.get(name) == scheme:
                self._settle(scheme)
                self._with_dialog().save(path := str(ROOT / "docs" / "images" / f"{name}.png"))
                Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)

    def _settle(self, scheme: str) -> None:
        if scheme != self._scheme:
            self._scheme = scheme
            theme().apply(SCHEMES[scheme])
        for _ in range(3):  # The end of one job may start another.
            until(lambda: not any(job.running for job in self.window.findChildren(jobs.Job) if not _is_live(job)))
            pause(100)

    def _with_dialog(self) -> QPixmap:
        picture = self.window.grab()
        if self.top is not self.window:
            with QPainter(picture) as painter:
                painter.fillRect(self.window.rect(), QColor(0, 0, 0, 90))
                painter.drawPixmap(self.window.rect().center() - self.top.rect().center(), self.top.grab())
        return picture


def _is_live(job: jobs.Job) -> bool:
    return job is getattr(job.parent(), "trial", None)


def first_start(user: Photographer, patch: pytest.MonkeyPatch, scratch: Path) -> None:
    user.sees("Welcome to Reguise")
    user.shoots("start-welcome")
    user.clicks("Set up this station")
    user.shoots("start-purpose")
    user.clicks("Continue")
    user.types_twice("Vault passphrase", PASSPHRASE)
    user.shoots("start-keys")
    with patch.context() as without:
        without.setenv("REGUISE_MODELS", str(scratch / "no-models"))
        user.clicks("Continue")
        user.types_twice("Operator passphrase", OPERATOR)
        user.shoots("start-operator")
        user.clicks("Continue")
        user.shoots("start-models")
        user.clicks("Go on with the built-in engines")
        user.sees("The camera works")
        user.shoots("start-devices")
        user.clicks("Finish")
        user.sees("Nobody is enrolled yet")
        user.shoots("people-nobody")
        user.goes_to("doctor")
        user.shoots("doctor")


def enrolling(user: Photographer) -> None:
    screen = user.goes_to("enrol")
    user.shoots("enrol-consent")
    user.types("Name", ADA)
    user.types("Member number", "0100")
    user.clicks("This person agrees")
    user.shoots("enrol")
    user.drops(screen.stage, FACES[0].enrolment)
    user.sees("is enrolled")
    user.shoots("enrol-done")
    user.clicks("Enrol their voice too", "This person agrees", "Protect with a PIN")
    user.types_twice("PIN", PIN)
    user.shoots("enrol-pin")
    user.clicks("More options")
    user.shoots("enrol-options")
    user.drops(screen.stage, VOICES[0].enrolment)
    user.sees("is enrolled")
    user.clicks("Enrol someone else", "This person agrees")
    user.types("Name", "A. Okafor")
    user.drops(screen.stage, FACES[0].probes[:2])
    user.sees("enrolled already")
    user.shoots("enrol-duplicate")
    user.window.context.station.remove("A. Okafor")


def importing(user: Photographer, scratch: Path) -> None:
    for number, sample in enumerate(FACES[1:4]):
        shutil.copytree(sample.enrolment[0].parent, scratch / f"photos/{number}")
    ends = {4: date.today() - timedelta(days=3), 5: date.today() + timedelta(days=5), 7: "03/04/2031"}
    with (scratch / "members.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            (name, f"0{101 + n}", ends.get(n, ""), f"photos/{n % 3}" if n < 7 else "") for n, name in enumerate(MEMBERS)
        ]
        csv.writer(file).writerows([("name", "number", "until", "face"), *rows, ("Noor Aziz", "0110", "", "noor.jpg")])
    user.goes_to("people")
    user.clicks("Import")
    user.sees("Many people at once")
    user.shoots("import")
    user.clicks("Choose a roster…")
    user.chooses_path(scratch / "members.csv")
    user.types("How they agreed", "Signed the membership form")
    user.shoots("import-preview")
    user.clicks("Import 7 people")
    user.sees("Imported")
    user.shoots("import-done")


def make_up_a_month(station: Station, patch: pytest.MonkeyPatch) -> None:
    draw, now, lines = random.Random(1), time.time(), []
    with station.store.session() as session:
        members = people.members(session)
        for hours_ago in sorted((draw.uniform(1, 30 * 24) for _ in range(260)), reverse=True):
            member = draw.choice(members)
            with patch.context() as earlier:
                earlier.setattr(time, "time", lambda then=now - 3600 * hours_ago: then)
                if draw.random() < (0.45 if member.name == TOMAS else 0.05):
                    lines.append(activity.event(Action.KIOSK, member, "face", "rejected", policy.NO_MATCH(what="face")))
                else:
                    lines.append(activity.event(Action.KIOSK, member, "face", "accepted"))
                    lines.append(activity.event(Action.VISIT, member, seconds=draw.uniform(600, 7200)))
        activity.save(session, *lines)
    station.edit("Priya Nair", suspended=True)
    station.enroll("Lena Fischer", "pin", pin=PIN, number="0111", consent="In person, at the station")
    for _ in range(5):
        station.verify(TOMAS, "face", FACES[0].probes[0])


def managing(user: Photographer) -> None:
    user.goes_to("people")
    user.sees("9 people")
    user.types("Search by name or number", "ada ok")
    user.sees(ADA)
    user.types("Search by name or number", "")
    user.shoots("people")
    user.clicks("Edit…")
    user.shoots("people-edit")
    user.clicks("Cancel", "Everything held")
    user.shoots("dossier")
    user.clicks("Back")
    for item, name in (("Change the PIN", "pin-change"), ("Forgotten PIN", "pin-forgotten")):
        user.picks_from_menu("More for the voice", item)
        user.sees("New PIN")
        user.shoots(name)
        user.clicks("Back")
    user.clicks("Select all")
    user.shoots("people-several")
    user.clicks("Remove…")
    user.shoots("people-remove")
    user.clicks("Cancel")
    user.types("Search by name or number", "tomas")
    user.shoots("people-locked")
    user.clicks("Review 1 past their last day")
    user.shoots("people-expired")
    for route in ("activity", "report"):
        user.goes_to(route)
        user.shoots(route)


def verifying(user: Photographer) -> None:
    screen = user.goes_to("verify")
    user.types("Name or number", "0100", enter=True)
    for outcome, person in (("Rejected", FACES[1]), ("Accepted", FACES[0])):
        user.drops(screen.stage, person.probes[:1])
        user.sees(outcome)
        user.shoots(f"verify-{outcome.lower()}")


def configuring(user: Photographer, station: Station, scratch: Path) -> None:
    station.backup(scratch / "all.backup", OPERATOR)
    user.goes_to("settings")
    for tab in ("Devices", "Models", "Kiosk", "Station"):
        user.clicks(tab)
        user.shoots(f"settings-{tab.lower()}")
    other = Station.init(scratch / "other", passphrase=PASSPHRASE)
    other.restore(scratch / "all.backup", passphrase=OPERATOR)
    other.remove("Mira Haddad")
    other.edit(TOMAS, until="2031-01-31")
    other.enroll("Omar Said", "face", FACES[1].enrolment)
    other.backup(scratch / "other.backup", OPERATOR)
    user.clicks("Restore…")
    user.chooses_path(scratch / "other.backup")
    user.types("The backup's passphrase", OPERATOR, enter=True)
    user.sees("1 to remove")
    user.shoots("settings-restore")
    user.clicks("Cancel", "Lock")
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not")
    user.shoots("locked")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    for name, default in (("--size", "1024x600"), ("--font", "Inter")):
        parser.add_argument(name, default=default)
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        patch, room = stack.enter_context(pytest.MonkeyPatch.context()), stack.enter_context(sound_server())
        room.plug_in()
        os.environ.pop("REGUISE_PASSPHRASE_FILE", None)
        os.environ.update(
            room.environment,
            QT_QPA_PLATFORM="offscreen",
            REGUISE_HOME=str(scratch / "station"),
            REGUISE_CAMERA=str(face_video(scratch / "camera.avi", "s10", range(6))),
            REGUISE_TPM=f"device:{scratch}/no-tpm",
            DBUS_SESSION_BUS_ADDRESS=f"unix:path={scratch}/no-bus",
        )
        if options.all:
            os.environ.update((display := stack.enter_context(x_server(options.size))).environment)
            stack.enter_context(running("openbox", "--sm-disable", **SILENT))
            while not display.xdotool("get_num_desktops"):  # A window that opens while openbox starts is never shown.
                time.sleep(0.1)
        (app := QApplication(["reguise"])).setFont(QFont(options.font, 10))
        stack.callback(app.shutdown)
        stack.callback(jobs.stop_all, application.STOP_SECONDS)
        application.prepare()
        user = Photographer(window := Window(), options)
        first_start(user, patch, scratch)
        enrolling(user)
        importing(user, scratch)
        make_up_a_month(station := window.context.station, patch)
        managing(user)
        verifying(user)
        configuring(user, station, scratch)
        window.close()


if __name__ == "__main__":
    main()
