"""The kiosk's peak memory, its time to a welcome, and what it holds over 2,000 visits. It needs the models, and Linux.

    python benchmarks/kiosk_soak.py [--only peak|welcome|soak] [--visits N]

`peak` watches a real `reguise kiosk` process, with a video and a sound file as its devices. The other parts run the
kiosk in this process, where simulated visitors answer the prompts on a clock of their own. So that the memory here is
the kiosk's, another process enrols the members, and the visitors keep their frames on disk. The test libraries still
count. In the soak nobody waits to read a message, and Argon2id is at its least cost for a PIN alone.
"""

import argparse
import ctypes
import os
import statistics
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

from common import REGUISE, print_table, scratch_home

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from reguise import Station
from reguise.arrays import Frame
from reguise.engines import live
from reguise.protection import keys
from reguise.station.kiosk import admission
from reguise_desktop import application, jobs, memory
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


class LightVisitor(Visitor):
    """Keeps the frames that it has drawn in `folder`. A plain `Visitor` keeps up to 56 MB of them in memory."""

    def __init__(self, person: str, folder: Path) -> None:
        super().__init__(person)
        draw, lock = self._show.__wrapped__, threading.Lock()

        def show(yaw: float, pitch: float) -> Frame:
            with lock:  # The camera's thread asks too, and must not read a file that is half written.
                if not (path := folder / f"{person} {yaw} {pitch}.npy").exists():
                    np.save(path, draw(yaw, pitch))
            return np.load(path)

        self._show = show


def cheap_pins() -> AbstractContextManager[object]:
    argon2, least = keys.Argon2id, {"iterations": 1, "lanes": 1, "memory_cost": 8}
    return patch.object(keys, "Argon2id", lambda **options: argon2(**options | least))


def megabytes(field: str, process: int | str = "self") -> float:
    return int(Path(f"/proc/{process}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def set_up(camera: Path) -> None:
    """Those who are "still" are excused the prompts, and so are admitted from a file."""
    face_video(camera, "s12")
    station = Station.init()
    station.set_operator_passphrase(OPERATOR)
    station.enroll("Face", "face", photos("s10")[:6])
    station.enroll("Still face", "face", photos("s12")[:6], pin=PIN, prompts=False)
    station.enroll("Absent", "face", photos("s24")[:6], pin=PIN, prompts=False)
    read_digits(station, "Voice", "cori", pin=PIN)
    station.enroll("Still voice", "voice", VOICES[0].enrolment, pin=PIN, prompts=False)
    station.enroll("Kim", "pin", pin=PIN, number="42")
    with cheap_pins():
        station.enroll("Lee", "pin", pin=PIN, number="43")


def real_process(station: Station, display: Display) -> list[tuple[str, float]]:
    def processor_seconds() -> float:
        return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    environment = display.environment | {
        "REGUISE_CAMERA": os.environ["REGUISE_CAMERA"],
        "REGUISE_MICROPHONE": str(VOICES[0].probes[0]),
    }
    with running(REGUISE, "kiosk", env=environment, **SILENT) as process:
        while not ((found := display.windows("Reguise kiosk")) and found == display.xdotool("getwindowfocus")):
            time.sleep(0.2)
        for done, name in enumerate(("Face", "Voice", "Still face", "Still voice", "Kim") * 2):
            display.enters(name)
            if name != "Face":
                display.enters(PIN)
            while sum(event.action in ("kiosk", "visit") for event in station.log()) == done:  # Some check out.
                time.sleep(0.2)
            time.sleep(1)
        time.sleep(flow.READ_SECONDS)
        before = processor_seconds()
        time.sleep(IDLE_SECONDS)
        idle = 100 * (processor_seconds() - before) / IDLE_SECONDS
        peak, at_rest = megabytes("VmHWM", process.pid), megabytes("VmRSS", process.pid)
        return [("Peak, MB", peak), ("At rest, MB", at_rest), ("Idle, % of a core", idle)]


@contextmanager
def at_the_camera(visitor: Visitor) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as changes:
        changes.delenv("REGUISE_CAMERA")
        visitor.sit_at_camera(changes)
        yield


class Day:
    """Each kind of visit starts and ends at the kiosk's first screen."""

    def __init__(self, window: KioskWindow, station: Station, scratch: Path) -> None:
        self.user, self._bar, self._station = KioskUser(window), KioskUser(window.bar), station
        self._member, self._stranger, self._unknown = LightVisitor("s10", scratch), LightVisitor("s22", scratch), 0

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
        self._gives("43", PIN)
        self._is_welcomed("Lee")

    def locks_and_resumes(self) -> None:
        self.pin_alone()
        self._bar.clicks("Lock")
        self.user.clicks("Resume")
        self.user.types("PIN", PIN, enter=True)

    def wrong_pin(self) -> None:
        self._gives("43", "000000")
        self.user.sees("Not recognised")

    def unknown_walks_away(self) -> None:
        self._unknown += 1
        self._gives(f"Nobody {self._unknown}")
        until(lambda: self.user.window.flow.machine.state is not State.PLANNING)

    def leaves(self) -> None:
        """Whoever was let in signs out, and anyone else starts again."""
        window = self.user.window
        until(lambda: window.bar.isVisible() or (window.pages.corners.back.isVisible() and not window.flow.visit))
        if window.flow.visit:
            self._bar.clicks("Sign out")
        else:
            self.user.clicks("Start again")
        self.user.sees("Touch the screen")

    def _is_welcomed(self, name: str) -> None:
        until(lambda: self.user.window.pages.notice.title.text() == f"Welcome, {name}", self.user.words)

    def _gives(self, name: str, pin: str = "") -> None:
        self.user.clicks("Use my name or number")
        self.user.types(NAME, name, enter=True)
        if pin:
            self.user.types("PIN", pin, enter=True)


def to_the_welcome(day: Day) -> list[tuple[str, float, float, float]]:
    """From the frame or block of sound that completes the last answer, until the welcome is painted."""
    fed, pieces, rows = [(0.0, 0.0)], live._pieces, []

    def timed_pieces(*arguments: object) -> object:
        for piece in pieces(*arguments):
            fed.append((time.perf_counter(), time.process_time()))
            yield piece

    with patch.object(live, "_pieces", timed_pieces):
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


def holdings() -> tuple[float, float, float, int, int, int, int]:
    """At the first screen. The peak is that since the last call. Of the heap, only what is in use counts."""
    pause(500)
    peak, resident = megabytes("VmHWM"), megabytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    (mallinfo := ctypes.CDLL(None).mallinfo2).restype = Heap
    counts = mallinfo().counts
    in_use = (counts[4] + counts[7]) / 2**20  # Mapped blocks, and blocks in the heap.
    handles, threads = (len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task"))
    return peak, resident, in_use, sys.getallocatedblocks(), handles, threads, len(QApplication.allWidgets())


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
        visit = turns[number % len(turns)]
        with cheap_pins() if visit in quick else nullcontext():
            visit()
            day.leaves()
        if number % (visits // ROWS) == 0:
            rows.append((number, *holdings()))
            print(*rows[-1], f"after {time.process_time():.0f} s of processor time", file=sys.stderr)
    return rows


def in_this_process(station: Station, scratch: Path, parts: Sequence[str], visits: int) -> None:
    admission.REFUSAL_SECONDS, flow.READ_SECONDS, flow.GLANCE_SECONDS = 0, 0, 0.05
    windows.PATIENCE_SECONDS = 600
    station.config("kiosk-command", "sleep 1000")
    station.config("kiosk-walk-up", "on")
    app = QApplication(["reguise"])
    application.prepare()
    (window := KioskWindow(station, station.kiosk())).cover_screen()
    day = Day(window, station, scratch)
    try:
        if "welcome" in parts:
            print_table(("To the welcome", "Median ms", "Slowest ms", "Median processor ms"), to_the_welcome(day))
        if "soak" in parts:
            header = (
                "Visits",
                "Peak MB",
                "At rest MB",
                "Heap in use MB",
                "Python blocks",
                "Handles",
                "Threads",
                "Widgets",
            )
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
    memory.use_one_heap()
    with scratch_home() as scratch, x_server() as display:
        with ProcessPoolExecutor(1) as other_process:
            other_process.submit(set_up, camera := scratch / "camera.avi").result()
        os.environ.update(display.environment, REGUISE_CAMERA=str(camera))
        station = Station()
        if "peak" in parts:
            print_table(("A real kiosk", "Found"), real_process(station, display))
        if options.only != "peak":
            in_this_process(station, scratch, parts, options.visits)


if __name__ == "__main__":
    main()
