"""Give the lesson in docs/lesson.md and visit the exhibit, in the real app, and take their pictures.

    python scripts/lab_screenshots.py
    python scripts/lab_screenshots.py --all FOLDER [--size 1920x1080] [--font FAMILY]

`--all` takes every step and every panel of the lab in both themes, for review, as in `screenshots.py`.
"""

import argparse
import copy
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from screenshots import Photographer

from reguise.lab import EXPERIMENTS, SLIDES
from reguise_desktop import application, jobs
from reguise_desktop.lab import LabScreen
from reguise_desktop.shell.window import Window
from support.faces import PEOPLE, face_video
from support.servers import SILENT, running, x_server
from support.windows import pause, until

FOR_DOCS = {"presenter": "light", "exhibit": "dark"}
RUN = ("face-accuracy", "voice-accuracy", "known-matrix", "forgery", "compare", "matrix")
"""One of each kind of result. The calculators run by themselves."""


def lesson(lecturer: Photographer, lab: LabScreen, options: argparse.Namespace, scratch: Path) -> None:
    lecturer.clicks("Present")
    presenter = until(lambda: lab.presenter)
    user = copy.copy(lecturer)
    user.window = presenter
    if not options.all:
        presenter.showNormal()
        presenter.setFixedSize(lecturer.window.size())
    for number, slide in enumerate(SLIDES, 1):
        user.sees(slide.title)
        until(lambda: presenter.strip.pictures)
        user.shoots("presenter" if number == 9 else f"step-{number:02}")
        if number == 4:
            user.picks_from_menu("Impostor", "Volunteer")
            until(lambda: lab.cast.staged.cast["impostor"].picture.shape[1] == 640)
            presenter.m.slider.setValue(2)
            until(lambda: presenter.state.m == 2 and not presenter.job.running)
            while "Got in" not in user.words():
                user.clicks("New key")
                until(lambda: not presenter.job.running)
            user.shoots("step-04-got-in")
        presenter.activateWindow()
        user.presses(Qt.Key.Key_PageDown)
    user.shoots("step-class-nobody")
    os.environ["REGUISE_CAMERA"] = str(face_video(scratch / "other.avi", PEOPLE[3], range(6)))
    user.types("Name", "Ada Okafor")
    user.clicks("Enrol")
    user.sees("Enrol one more person")
    user.picks_from_menu("Add", "Sample people")
    user.sees("match their own template")
    lab.classroom.m.slider.setValue(8)
    until(lambda: lab.classroom.scores.m == 8 and lab.classroom.sheet.placed)
    user.shoots("step-class")
    user.clicks("Leave")
    lecturer.clicks("Class", "Own key")
    lecturer.shoots("class")
    lecturer.clicks("Wipe the class")
    lecturer.shoots("class-wiped")


def exhibit(lecturer: Photographer, lab: LabScreen, options: argparse.Namespace) -> None:
    lecturer.clicks("Live", "Exhibit")
    lecturer.types_twice("Exit word", "open day")
    lecturer.shoots("exhibit-start")
    lecturer.clicks("Start")
    shown = until(lambda: lab.exhibit)
    visitor = copy.copy(lecturer)
    visitor.window = shown
    shown.setFixedSize(shown.size() if options.all else lecturer.window.size())
    until(lambda: shown.strip.pictures)
    shown.clock.stop()
    visitor.shoots("exhibit")
    if options.all:
        visitor.clicks("Try it with my face")
        until(lambda: shown.preview.showing)
        shown.grab().save(str(options.all / "exhibit-0.png"))
        for number in range(1, 5):
            visitor.sees(f"{number}. ")
            shown.grab().save(str(options.all / f"exhibit-{number}.png"))
            visitor.clicks("Next")
        visitor.shoots("exhibit-wiped")
    QTest.keyClick(shown, Qt.Key.Key_Escape)
    visitor.types("Exit word", "open day", enter=True)
    until(lambda: not lab.exhibit)


def panels(user: Photographer, lab: LabScreen) -> None:
    user.clicks("Live", "Voice", "Reissue")
    user.shoots("live-voice")
    for name in EXPERIMENTS:
        panel = lab.open(name)
        pause(100)
        boxes = panel.form.boxes
        if name in RUN:
            boxes["people"].setValue(6)
            boxes.get("keys", boxes["seed"]).setValue(1)
            user.clicks("Run")
        user.shoots(name)
    lab.open("voice-accuracy").form.boxes["seed"].setValue(1)
    user.clicks("Table")
    user.shoots("table-stale")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--size", default="1024x600")
    parser.add_argument("--font", default="Inter")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        camera = face_video(scratch / "camera.avi", PEOPLE[2], range(6))
        os.environ.update(QT_QPA_PLATFORM="offscreen", REGUISE_HOME=str(scratch / "none"), REGUISE_CAMERA=str(camera))
        if options.all:
            os.environ.update(stack.enter_context(x_server(options.size)).environment)
            stack.enter_context(running("openbox", "--sm-disable", **SILENT))
        (app := QApplication(["reguise"])).setFont(QFont(options.font, 10))
        stack.callback(app.shutdown)
        application.prepare()
        sys.excepthook = sys.__excepthook__
        user = Photographer(window := Window(), options, FOR_DOCS)
        lab = user.goes_to("lab")
        user.sees("Accepted")
        user.shoots("live")
        lesson(user, lab, options, scratch)
        exhibit(user, lab, options)
        if options.all:
            panels(user, lab)
        window.close()
        jobs.stop_all(application.STOP_SECONDS)


if __name__ == "__main__":
    main()
