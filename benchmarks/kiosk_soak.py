"""Makes 2,000 attempts at one kiosk, and prints what the process holds as it goes. It needs the models, and Linux.

    python benchmarks/kiosk_soak.py DATA/face/webcam [ATTEMPTS]

Visitors take turns: a face that is admitted, a wrong face, an unknown name, an attempt that is abandoned, and now and
then a voice through real PortAudio. The camera is a video file that is opened for each of them.
"""

import ctypes
import gc
import os
import sys
from pathlib import Path

from common import print_table, scratch_home

import cv2
from PySide6.QtWidgets import QApplication

from reguise import Station
from reguise.station import kiosk
from reguise_desktop import application, jobs
from reguise_desktop.kiosk.window import KioskWindow
from support.faces import write_video
from support.servers import Room, sound_server, x_server
from support.stations import PIN, VOICES
from support.windows import OPERATOR, User, pause, until

ROWS = 8
VOICE_EVERY = 50


class Heap(ctypes.Structure):
    """glibc's `mallinfo2`."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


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


def visit(user: User, station: Station, room: Room, number: int) -> None:
    pages = user.window.pages
    name = ("Present", "Absent", f"Nobody {number}", "Present")[number % 4] if number % VOICE_EVERY else "Speaker"
    user.types("Your name", name, enter=True)
    until(lambda: pages.front is not pages.prompt or "Your PIN" in user.words())
    if name == "Speaker":
        user.types("PIN", PIN, enter=True)
        with room.speaks(VOICES[0].probes):
            user.sees("Welcome, Speaker")
    # An unknown name may be given the speaker's prompts, and then walks away too.
    elif number % 4 != 3 and pages.front is not pages.prompt:
        user.sees("Welcome, Present" if name == "Present" else "Not recognised")
        station.unlock("Absent")
    user.clicks("Start again")


def main() -> None:
    first, second = (sorted(person.iterdir()) for person in sorted(Path(sys.argv[1]).iterdir())[:2])
    attempts = int(sys.argv[2]) if sys.argv[2:] else 2000
    kiosk.REFUSAL_SECONDS = 0  # It is only a sleep.
    with scratch_home() as scratch, sound_server() as room, x_server() as display:
        room.plug_in()
        video = write_video(scratch / "camera.avi", [cv2.imread(str(photo)) for photo in first[4:8]] * 10)
        os.environ.update(display.environment | room.environment, REGUISE_CAMERA=str(video))
        station = Station.init()
        station.set_operator_passphrase(OPERATOR)
        station.config("kiosk-command", "true")
        station.enroll("Present", "face", first[:4])
        station.enroll("Absent", "face", second[:4])
        station.enroll("Speaker", "voice", VOICES[0].enrolment, pin=PIN)
        QApplication(["reguise"])
        application.prepare()
        (window := KioskWindow(station, station.kiosk())).cover_screen()
        rows = []
        for number in range(1, attempts + 1):
            visit(User(window), station, room, number)
            if number % (attempts // ROWS) == 0:
                rows.append((number, *holdings()))
                print(*rows[-1], file=sys.stderr)
        jobs.stop_all(application.STOP_SECONDS)
        QApplication.instance().shutdown()
    print_table(
        ("Attempts", "Resident MB", "Heap in use, MB", "Python blocks", "Open handles", "Threads", "Widgets"), rows
    )


if __name__ == "__main__":
    main()
