"""The kiosk's peak memory, its time to a welcome, and what it holds over 2,000 visits. It needs the models, and Linux.

    python benchmarks/kiosk_soak.py [--only peak|welcome|soak] [--visits N]

The peak is that of a real `reguise kiosk` process, with a video and a sound file as its devices. The rest runs in
this process, where simulated visitors answer the prompts on a clock of their own. For the soak alone, Argon2id is at
its least cost and nobody waits to read a message: neither changes what is held between visits.
"""

import argparse
import ctypes
import gc
import os
import statistics
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from common import REGUISE, print_table, scratch_home

import pytest
from PySide6.QtWidgets import QApplication

from reguise import Station
from reguise.engines import live
from reguise.protection import keys
from reguise.station import kiosk
from reguise_desktop import application, jobs
from reguise_desktop.kiosk import flow
from reguise_desktop.kiosk.machine import State
from reguise_desktop.kiosk.window import KioskWindow
from support import windows
from support.faces import face_video, photos
from support.heads import Visitor
from support.kiosks import NAME, KioskUser, read_digits
from support.servers import SILENT, Display, running, x_server
from support.speakers import answering
from support.stations import PIN, VOICES
from support.windows import OPERATOR, pause, until

PARTS = ("peak", "welcome", "soak")
ROWS = 8
TIMED = 9
IDLE_SECONDS = 10


class Heap(ctypes.Structure):
    """glibc's `mallinfo2`."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def set_up(scratch: Path) -> Station:
    """Those who are "still" are excused the prompts, and so are admitted from a file."""
    os.environ["REGUISE_CAMERA"] = str(face_video(scratch / "camera.avi", "s12"))
    station = Station.init()
    station.set_operator_passphrase(OPERATOR)
    station.enroll("Face", "face", photos("s10")[:6])
    station.enroll("Still face", "face", photos("s12")[:6], pin=PIN, prompts=False)
    station.enroll("Absent", "face", photos("s24")[:6], pin=PIN, prompts=False)
    read_digits(station, "Voice", "cori", pin=PIN)
    station.enroll("Still voice", "voice", VOICES[0].enrolment, pin=PIN, prompts=False)
    station.enroll("Kim", "pin", pin=PIN, number="42")
    return station


def real_process(station: Station, display: Display) -> list[tuple[str, float]]:
    def status(field: str) -> float:
        return int(Path(f"/proc/{process.pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024

    def processor_seconds() -> float:
        return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    environment = display.environment | {"REGUISE_MICROPHONE": str(VOICES[0].probes[0])}
    with running(REGUISE, "kiosk", env=environment, **SILENT) as process:
        while not ((found := display.windows("Reguise kiosk")) and found == display.xdotool("getwindowfocus")):
            time.sleep(0.2)
        for done, name in enumerate(("Face", "Voice", "Still face", "Still voice", "Kim") * 2):
            display.enters(name)
            if name != "Face":
                display.enters(PIN)
            while len(station.log(action="kiosk")) == done:
                time.sleep(0.2)
            time.sleep(1)
        time.sleep(flow.READ_SECONDS)
        before = processor_seconds()
        time.sleep(IDLE_SECONDS)
        idle = 100 * (processor_seconds() - before) / IDLE_SECONDS
        return [("Peak, MB", status("VmHWM")), ("At rest, MB", status("VmRSS")), ("Idle, % of a core", idle)]


@contextmanager
def at_the_camera(visitor: Visitor) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("REGUISE_CAMERA")
        visitor.sit_at_camera(patch)
        yield


class Day:
    """Each kind of visit starts and ends at the kiosk's first screen."""

    def __init__(self, window: KioskWindow, station: Station) -> None:
        self.user, self._bar, self._station = KioskUser(window), KioskUser(window.bar), station
        self._member, self._stranger, self._unknown = Visitor("s10"), Visitor("s22"), 0

    def walks_up(self) -> None:
        with at_the_camera(self._member):
            self.user.clicks("Start")
            self._is_welcomed("Face")

    def names_face(self) -> None:
        with at_the_camera(self._member):
            self._gives("Face")
            self._is_welcomed("Face")

    def reads_digits(self) -> None:
        with answering("cori"):
            self._gives("Voice", PIN)
            self._is_welcomed("Voice")

    def stranger(self) -> None:
        with at_the_camera(self._stranger):
            self.user.clicks("Start")
            self.user.sees("Who are you?")

    def face_and_pin(self) -> None:
        self._gives("Still face", PIN)
        self._is_welcomed("Still face")

    def wrong_face(self) -> None:
        self._gives("Absent", PIN)
        self.user.sees("Not recognised")
        self._station.unlock("Absent")

    def pin_alone(self) -> None:
        self._gives("42", PIN)
        self._is_welcomed("Kim")

    def locks_and_resumes(self) -> None:
        self.pin_alone()
        self._bar.clicks("Lock")
        self.user.clicks("Resume")
        self.user.types("PIN", PIN, enter=True)

    def wrong_pin(self) -> None:
        self._gives("42", "000000")
        self.user.sees("Not recognised")

    def unknown_walks_away(self) -> None:
        self._unknown += 1
        self._gives(f"Nobody {self._unknown}")
        until(lambda: self.user.window.flow.machine.state is not State.PLANNING)

    def leaves(self) -> None:
        """Whoever was let in signs out, and anyone else starts again."""
        window = self.user.window
        until(lambda: window.bar.isVisible() or (window.pages.back.isVisible() and not window.flow.visit))
        if window.flow.visit:
            self._bar.clicks("Sign out")
        else:
            self.user.clicks("Start again")
        self.user.sees("Touch the screen")

    def forget_views(self) -> None:
        """Each simulated head keeps up to 64 frames of itself, which are not the kiosk's."""
        for visitor in (self._member, self._stranger):
            visitor._show.cache_clear()

    def _is_welcomed(self, name: str) -> None:
        until(lambda: self.user.window.pages.notice.title.text() == f"Welcome, {name}", self.user.words)

    def _gives(self, name: str, pin: str = "") -> None:
        self.user.clicks("Use my name or number")
        self.user.types(NAME, name, enter=True)
        if pin:
            self.user.types("PIN", pin, enter=True)


def to_the_welcome(day: Day) -> list[tuple[str, float, float, float]]:
    """From the frame or block of sound that completes the last answer, until the welcome is painted."""
    fed, collector_for, rows = [(0.0, 0.0)], live.collector_for, []

    def timed_collector(*arguments: object) -> object:
        collector = collector_for(*arguments)
        feed = collector.feed
        collector.feed = lambda *piece: (fed.append((time.perf_counter(), time.process_time())), feed(*piece))[1]
        return collector

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "collector_for", timed_collector)
        for title, visit in (("Walk-up", day.walks_up), ("A face", day.names_face), ("A voice", day.reads_digits)):
            taken = []
            for _ in range(TIMED):
                visit()
                day.user.window.repaint()
                taken.append((1000 * (time.perf_counter() - fed[-1][0]), 1000 * (time.process_time() - fed[-1][1])))
                day.leaves()
            wall, processor = zip(*taken, strict=True)
            rows.append((title, statistics.median(wall), max(wall), statistics.median(processor)))
    return rows


def holdings() -> tuple[float, float, int, int, int, int]:
    """Resident memory moves with the gaps in the heap. What is in use tells a leak from that."""
    pause(500)
    gc.collect()
    (mallinfo := ctypes.CDLL(None).mallinfo2).restype = Heap
    counts = mallinfo().counts
    in_use = (counts[4] + counts[7]) / 2**20  # Mapped blocks, and blocks in the heap.
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    handles, threads = (len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task"))
    return resident, in_use, sys.getallocatedblocks(), handles, threads, len(QApplication.allWidgets())


def soak(day: Day, visits: int) -> list[tuple[object, ...]]:
    """Of every 90 visits, four answer prompts, and six more use the camera."""
    quick = [day.pin_alone, day.unknown_walks_away, day.wrong_pin, day.locks_and_resumes]
    slow = [
        day.walks_up,
        day.stranger,
        day.names_face,
        day.reads_digits,
        *[day.face_and_pin] * 4,
        *[day.wrong_face] * 2,
    ]
    turns, rows = [visit for other in slow for visit in (other, *quick, *quick)], []
    for number in range(1, visits + 1):
        turns[number % len(turns)]()
        day.leaves()
        if number % (visits // ROWS) == 0:
            day.forget_views()
            rows.append((number, *holdings()))
            print(*rows[-1], f"after {time.process_time():.0f} s of processor time", file=sys.stderr)
    return rows


def cheapen(station: Station) -> None:
    argon2 = keys.Argon2id
    keys.Argon2id = lambda **options: argon2(**options | {"iterations": 1, "lanes": 1, "memory_cost": 8})
    for name, factor, person in (("Still face", "face", "s12"), ("Absent", "face", "s24")):
        station.reset_pin(name, factor, photos(person)[:6], new_pin=PIN)
    read_digits(station, "Voice", "cori", pin=PIN, replace=True)
    station.reset_pin("Kim", "pin", new_pin=PIN)


def in_this_process(station: Station, parts: Sequence[str], visits: int) -> None:
    kiosk.REFUSAL_SECONDS, flow.READ_SECONDS, flow.GLANCE_SECONDS = 0, 0, 0.05
    windows.PATIENCE_SECONDS = 600
    station.config("kiosk-command", "sleep 1000")
    station.config("kiosk-walk-up", "on")
    app = QApplication(["reguise"])
    application.prepare()
    (window := KioskWindow(station, station.kiosk())).cover_screen()
    day = Day(window, station)
    try:
        if "welcome" in parts:
            print_table(("To the welcome", "Median ms", "Slowest ms", "Median processor ms"), to_the_welcome(day))
        if "soak" in parts:
            cheapen(station)
            header = "Visits", "Resident MB", "Heap in use, MB", "Python blocks", "Handles", "Threads", "Widgets"
            print_table(header, soak(day, visits))
    except Exception:
        traceback.print_exc()  # Qt ends the process as soon as its X server goes.
        raise
    finally:
        jobs.stop_all(application.STOP_SECONDS)
        app.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--visits", type=int, default=2000)
    options = parser.parse_args()
    parts = [options.only] if options.only else PARTS
    with scratch_home() as scratch, ExitStack() as servers:
        station = set_up(scratch)
        os.environ.update((display := servers.enter_context(x_server())).environment)
        if "peak" in parts:
            print_table(("A real kiosk", "Found"), real_process(station, display))
        if options.only != "peak":
            in_this_process(station, parts, options.visits)


if __name__ == "__main__":
    main()
