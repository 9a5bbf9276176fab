"""Times the window and the kiosk on a real X server. It needs the models in REGUISE_MODELS, and Linux.

python benchmarks/window.py DATA/face/webcam
"""

import itertools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from common import REGUISE, print_table, scratch_home

import cv2
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication
from scale import grow

from reguise import Station
from reguise_desktop import application, jobs
from reguise_desktop.kiosk.window import KioskWindow
from reguise_desktop.shell.window import Window
from support.faces import face_video, write_video
from support.servers import Display, running, sound_server, x_server
from support.stations import FACES, PASSPHRASE, PIN, VOICES
from support.windows import OPERATOR, User, pause, until

Row = tuple[str, float, str]
IDLE_SECONDS = 65
"""Longer than the minute after which an idle kiosk reads its settings again."""
FIRST_PAINT = """
import os
from reguise_desktop.entry import main
from reguise_desktop.start.entrance import Entrance
Entrance.open = lambda _: os._exit(0)  # It is called just after the first paint.
main()
"""


@contextmanager
def stalls() -> Iterator[list[float]]:
    """The milliseconds between ticks of a 2 ms timer on the GUI thread, once the block ends."""
    ticks, gaps = [time.perf_counter()], []
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    yield gaps
    timer.stop()
    gaps += [1000 * (after - before) for before, after in itertools.pairwise(ticks)]


def film(photos: list[Path], video: Path) -> None:
    os.environ["REGUISE_CAMERA"] = str(write_video(video, [cv2.imread(str(photo)) for photo in photos] * 10))


def open_window() -> User:
    (window := Window()).show()
    return User(window)


def starting() -> Iterator[Row]:
    taken = []
    for _ in range(7):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True)
        taken.append(1000 * (time.perf_counter() - start))
    yield "From the command to the window's first paint, ms", statistics.median(taken), "1,000"


def resting(station: Station, display: Display, photos: list[Path], scratch: Path) -> Iterator[Row]:
    """A kiosk in a process of its own admits someone on face, voice and PIN three times, and is then left alone."""

    def seconds_used() -> float:
        return sum(map(int, Path(f"/proc/{kiosk.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def megabytes(field: str) -> float:
        return int(Path(f"/proc/{kiosk.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024

    def admitted(times: int) -> None:
        until(lambda: len(station.log("accepted", action="kiosk")) == 2 * times, lambda: station.log(limit=4))

    station.enroll("Both", "face", photos[:4])
    station.enroll("Both", "voice", VOICES[0].enrolment, pin=PIN)
    station.config("kiosk-require-both", "on")
    film(photos[4:8], scratch / "both.avi")
    with sound_server() as room, running(REGUISE, "kiosk", env=os.environ | room.environment) as kiosk:
        room.plug_in()
        until(lambda: display.windows("Reguise kiosk"))
        with room.speaks(VOICES[0].probes, times=12):
            for number in (1, 2, 3):
                time.sleep(3)
                display.enters("Both")
                display.enters(PIN)
                admitted(number)
        time.sleep(5)
        yield "A kiosk's memory after face and voice attempts, MB", megabytes("VmRSS"), "400"
        yield "Its peak, MB", megabytes("VmHWM"), "400"
        before = seconds_used()
        time.sleep(IDLE_SECONDS)
        yield "An idle kiosk, % of a core", 100 * (seconds_used() - before) / IDLE_SECONDS, "2"
    station.remove("Both")
    station.reset_config()


def attempting(scratch: Path) -> Iterator[Row]:
    """A grey photo is challenged and never turns, so every frame is described until the time is up."""
    os.environ["REGUISE_CAMERA"] = str(face_video(scratch / "still.avi", "s10", [0], 90))
    user, painted = open_window(), []
    stage = user.goes_to("verify").stage
    stage.view.preview.painted.connect(lambda: painted.append(time.perf_counter()))
    user.types("Name", "Person 0")
    user.clicks("Use the camera")
    until(lambda: painted)
    with stalls() as gaps:
        until(lambda: not stage.job.running)
    yield "Preview during a challenge, frames a second", (len(painted) - 1) / (painted[-1] - painted[0]), "30"
    yield "Longest stall of the GUI thread meanwhile, ms", max(gaps), "50"
    user.window.close()


def admitting(station: Station, webcam: Path, scratch: Path) -> Iterator[Row]:
    """Each person enrols on four frames, and the next four play as the camera. Challenged attempts are left out.

    The face is in view from the start, so the wait from Enter includes the wait from the first good frame.
    """
    (window := KioskWindow(station, station.kiosk())).cover_screen()
    user, pages, waits = User(window), window.pages, []
    for person in sorted(webcam.iterdir()):
        photos = sorted(person.iterdir())
        station.enroll(person.name, "face", photos[:4])
        film(photos[4:8], scratch / f"{person.name}.avi")
        user.types("Your name", person.name)
        pause(500)
        start = time.perf_counter()
        user.presses(Qt.Key.Key_Return)
        until(lambda: pages.front is pages.notice or "Turn" in user.words())
        if "Welcome" in user.words():
            waits.append(1000 * (time.perf_counter() - start))
        user.clicks("Start again")
    window.hide()
    yield f"Kiosk: from Enter to the welcome, median of {len(waits)} people, ms", statistics.median(waits), "500"
    yield "The slowest of them, ms", max(waits), "2,000"


def listing(scratch: Path) -> Iterator[Row]:
    """`scratch` is in memory, since 10,000 commits to a disk take minutes. Reading them back is from memory anyway."""
    (scratch / "passphrase").write_text(PASSPHRASE)
    os.environ.update(REGUISE_HOME=str(scratch / "large"), REGUISE_PASSPHRASE_FILE=str(scratch / "passphrase"))
    station = Station.init(keys="passphrase")
    station.enroll("Person 0", "face", FACES[0].enrolment)
    grow(station, range(1, 10_000))
    user, opened = open_window(), []
    user.window.entrance.opened.connect(lambda _: opened.append(time.perf_counter()))
    until(lambda: opened)
    with stalls() as gaps:
        user.sees("10,000 people")
        pause(1)
    yield "People screen with 10,000 people, ms", 1000 * (time.perf_counter() - opened[0]), "1,000"
    yield "Longest stall meanwhile, ms", max(gaps), ""
    user.window.close()


def main() -> None:
    with scratch_home() as scratch, x_server("1280x800") as display, TemporaryDirectory(dir="/dev/shm") as memory:
        os.environ.update(DISPLAY=display.environment["DISPLAY"], QT_QPA_PLATFORM="xcb")
        station = Station.init()
        station.enroll("Person 0", "face", FACES[0].enrolment)
        station.set_operator_passphrase(OPERATOR)
        QApplication(["reguise"])
        application.prepare()
        webcam = Path(sys.argv[1])
        rows = [
            *starting(),
            *resting(station, display, sorted(min(webcam.iterdir()).iterdir()), scratch),
            *attempting(scratch),
            *admitting(station, webcam, scratch),
            *listing(Path(memory)),
        ]
        jobs.stop_all(application.STOP_SECONDS)
        print_table(("Measure", "Found", "Target"), rows)
        QApplication.instance().shutdown()


if __name__ == "__main__":
    main()
