"""Take the window's pictures in docs/images by using the real app, on a throwaway station of made-up members.

    python scripts/screenshots.py
    python scripts/screenshots.py --all FOLDER [--size 1080x1920] [--scale 1.5] [--font FAMILY]

`--all` takes every screen and state in both themes, for review: the whole of an X display, under openbox. Both need the
models in REGUISE_MODELS, and what `./test` installs. The docs use the font Inter (Debian's fonts-inter).
"""

import argparse
import csv
import os
import random
import sys
import tempfile
import time
import traceback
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
from reguise_desktop.settings.kiosk import KioskPreview  # noqa: E402
from reguise_desktop.shell.window import Window  # noqa: E402
from reguise_desktop.theme import theme  # noqa: E402
from support.faces import face_video  # noqa: E402
from support.servers import SILENT, running, sound_server, x_server  # noqa: E402
from support.stations import FACES, PASSPHRASE, PIN, VOICES  # noqa: E402
from support.windows import OPERATOR, User, pause, until  # noqa: E402

FOR_DOCS = {"people": "light", "checklist": "light", "enrol": "light", "import-preview": "light", "report": "dark"}
SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
ADA, TOMAS = "Ada Okafor", "Tomás Rivera"
FIRST_NAMES = ("Ada", "Adam", "Bjørn", "Chloé", "José", "Lena", "Mira", "Noor", "Priya", "Sam", "Wei", "Yuki")
LAST_NAMES = ("Aziz", "Chen", "Dubois", "Fischer", "García", "Haddad", "Halvorsen", "Kowalski", "Nair", "Reid", "Sato")
MEMBERS, SEARCH = 120, "Search by name or number"


class Photographer(User):
    def __init__(self, window: QWidget, options: argparse.Namespace, for_docs: dict[str, str] = FOR_DOCS) -> None:
        super().__init__(window)
        self._options, self._for_docs = options, for_docs
        self._scheme = "light"
        if options.all:
            window.show_fitted()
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
        user.sees("What it does")
        user.shoots("checklist-new")
        user.goes_to("people")
        user.shoots("people-nobody")
        user.goes_to("doctor")
        user.shoots("doctor")


def make_up_a_roster(path: Path) -> None:
    """As a club's secretary would keep it."""
    draw = random.Random(1)
    names = [ADA, TOMAS, *draw.sample([f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES], MEMBERS - 2)]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(("Member No", "First name", "Surname", "Expiry date"))
        for number, name in enumerate(names):
            ends = date.today() + timedelta(days=-3 if number % 40 == 9 else draw.randrange(40, 400))
            rows.writerow((f"{100 + number:04}", *name.split(), ends))


def setting_up_the_kiosk(user: Photographer, scratch: Path) -> None:
    make_up_a_roster(scratch / "members.csv")
    user.goes_to("kiosk")
    user.clicks("Import a roster")
    user.sees("Many people at once")
    user.shoots("import")
    user.clicks("Choose a roster…")
    user.chooses_path(scratch / "members.csv")
    user.types("How they agreed", "Signed the membership form")
    user.shoots("import-preview")
    user.clicks(f"Import {MEMBERS} people")
    user.sees("Imported")
    user.shoots("import-done")
    user.window.context.station.config("kiosk-name", "Riverside Makers")
    user.goes_to("kiosk")
    user.sees("still to enrol")
    user.shoots("checklist")
    user.clicks("A door")
    user.sees("Give it a command")
    user.shoots("checklist-door")
    user.clicks("A desk", "Invite…")
    user.reads_paper("Invitations")
    user.shoots("paper-invitations")
    user.clicks("Close")


def enrolling(user: Photographer) -> None:
    stage = user.goes_to("enrol").stage
    user.types("Name", "Ada")
    user.shoots("enrol")
    user.types("Name", ADA, enter=True)
    user.clicks("This person agrees")
    user.shoots("enrol-consent")
    user.goes_on()
    user.shoots("enrol-pin")
    user.goes_on()
    user.shoots("enrol-capture")
    user.drops(stage, FACES[0].enrolment)
    user.sees("is enrolled")
    user.shoots("enrol-done")
    user.clicks("Enrol their voice too")
    user.agrees()
    user.drops(user.sets_pin(PIN), VOICES[0].enrolment)
    user.sees("is enrolled")
    user.clicks("Enrol someone else")
    user.drops(user.prepares("A. Okafor"), FACES[0].probes[:2])
    user.sees("enrolled already")
    user.shoots("enrol-duplicate")
    user.window.context.station.remove("A. Okafor")


def make_up_a_month(station: Station, patch: pytest.MonkeyPatch) -> None:
    draw, now, lines = random.Random(1), time.time(), []
    regulars = [station.person(TOMAS), *draw.sample([p for p in station.people() if p.name not in (ADA, TOMAS)], 82)]
    for person in regulars:
        station.enroll(person, "face", draw.choice(FACES[1:]).enrolment[:1], pin=PIN if draw.random() < 0.1 else None)
    with station.store.session() as session:
        members = [people.find(session, who) for who in (ADA, ADA, *regulars)]
        for hours_ago in sorted((draw.uniform(1, 30 * 24) for _ in range(900)), reverse=True):
            member = draw.choice(members)
            with patch.context() as earlier:
                earlier.setattr(time, "time", lambda then=now - 3600 * hours_ago: then)
                if draw.random() < (0.6 if member.name == TOMAS else 0.02):
                    lines.append(activity.event(Action.KIOSK, member, "face", "rejected", policy.NO_MATCH(what="face")))
                else:
                    lines.append(activity.event(Action.KIOSK, member, "face", "accepted"))
                    lines.append(activity.event(Action.VISIT, member, seconds=draw.uniform(600, 7200)))
        activity.save(session, *lines)
    station.edit(regulars[1], suspended=True)
    station.edit(ADA, staff=True)
    for _ in range(5):
        station.verify(TOMAS, "face", FACES[0].probes[0])
    operator = station.kiosk().operator(OPERATOR, "To let someone in.")
    for name in (ADA, "Gus Lindqvist", *(person.number for person in regulars[2:9] if not person.expired)):
        operator.let_in(name)


def managing(user: Photographer) -> None:
    user.goes_to("people")
    user.types(SEARCH, "ada ok")
    user.sees(ADA)
    user.types(SEARCH, "")
    user.shoots("people")
    user.clicks("Edit…")
    user.shoots("people-edit")
    user.clicks("Cancel")
    user.picks_from_menu("More for this person", "Everything held on them…")
    user.shoots("paper-held")
    user.clicks("Close")
    user.picks_from_menu("More for this person", "Print their consent form…")
    user.shoots("paper-consent")
    user.clicks("Close")
    for item, name in (("Change the PIN", "pin-change"), ("Forgotten PIN", "pin-forgotten")):
        user.picks_from_menu("More for the voice", item)
        user.sees("New PIN")
        user.shoots(name)
        user.clicks("Back")
    user.types(SEARCH, TOMAS)
    user.shoots("people-locked")
    user.types(SEARCH, "")
    user.picks("Show", "Still to enrol")
    user.shoots("people-to-enrol")
    user.clicks("3 past their last day")
    user.shoots("people-expired")
    user.clicks("Remove…")
    user.shoots("people-remove")
    user.clicks("Cancel")
    user.picks_from_menu("More", "Guests")
    user.finds_rows("Guests", "Gus")
    user.shoots("guests")
    for route, button in (("activity", ""), ("here", "Fire roll…"), ("report", "Print…")):
        user.goes_to(route)
        user.shoots(route)
        if button:
            user.clicks(button)
            user.shoots(f"paper-{route}")
            user.clicks("Close")


def verifying(user: Photographer) -> None:
    screen = user.goes_to("verify")
    user.types("Name or number", "0100", enter=True)
    for outcome, person in (("Rejected", FACES[1]), ("Accepted", FACES[0])):
        user.drops(screen.stage, person.probes[:1])
        user.sees(outcome)
        user.shoots(f"verify-{outcome.lower()}")
    user.clicks("Details")
    user.shoots("verify-details")


def configuring(user: Photographer, station: Station, scratch: Path) -> None:
    station.backup(scratch / "all.backup", OPERATOR)
    user.goes_to("settings")
    for tab in ("Devices", "Models", "Kiosk", "Station", "Backups"):
        user.clicks(tab)
        if tab == "Kiosk":
            until(lambda: not user.find(KioskPreview, "Preview of the kiosk").picture.isNull())
        user.shoots(f"settings-{tab.lower()}")
    user.clicks("Print…")
    user.shoots("paper-recovery")
    other = Station.init(scratch / "other", passphrase=PASSPHRASE)
    other.restore(scratch / "all.backup", passphrase=OPERATOR)
    other.remove("0105")
    other.edit(TOMAS, until="2031-01-31")
    station.edit(TOMAS, until="2030-06-30")
    other.enroll("Omar Said", "face", FACES[1].enrolment)
    other.config("activity-days", 30)
    other.backup(scratch / "other.backup", OPERATOR)
    user.clicks("Close", "Restore…")
    user.chooses_path(scratch / "other.backup")
    user.types("The backup's passphrase", OPERATOR, enter=True)
    user.sees("1 to remove")
    user.shoots("settings-restore")
    user.clicks("Cancel", "Lock")
    user.types("Operator passphrase", "a guess", enter=True)
    user.sees("That is not")
    user.shoots("locked")


def tour(user: Photographer, patch: pytest.MonkeyPatch, scratch: Path) -> None:
    first_start(user, patch, scratch)
    setting_up_the_kiosk(user, scratch)
    enrolling(user)
    make_up_a_month(station := user.window.context.station, patch)
    managing(user)
    verifying(user)
    configuring(user, station, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    for name, default in (("--size", "1024x600"), ("--scale", "1"), ("--font", "Inter")):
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
            QT_SCALE_FACTOR=options.scale,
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
        sys.excepthook = sys.__excepthook__  # The window's own would only show a banner.
        user = Photographer(window := Window(), options)
        try:
            tour(user, patch, scratch)
        except Exception:
            traceback.print_exc()  # Now, since Qt's shutdown can end the process before Python would print it.
            sys.exit(1)
        finally:
            window.close()


if __name__ == "__main__":
    main()
