"""Times the window on a real X server, with 120 people and with 10,000. It needs Linux, and the models.

python benchmarks/window.py
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import milliseconds, print_table

from scale import grow

from reguise import Station
from support.faces import face_video
from support.servers import sound_server, x_server
from support.stations import FACES, PASSPHRASE

SIZES = (120, 10_000)
FIRST_PAINT = """
import os
from reguise_desktop.entry import main
from reguise_desktop.start.entrance import Entrance
Entrance.open = lambda _: os._exit(0)  # It is called just after the first paint.
main()
"""


def tour(folder: Path) -> dict[str, list[float]]:
    """In a new process, so that each screen is imported as it is for a user."""
    command = sys.executable, Path(__file__).with_name("window_tour.py")
    done = subprocess.run(command, env=os.environ | {"REGUISE_HOME": str(folder)}, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main() -> None:
    # In memory, since only reading is timed.
    with TemporaryDirectory(dir="/dev/shm") as folder, x_server("1280x800") as display, sound_server() as room:
        scratch = Path(folder)
        (scratch / "passphrase").write_text(PASSPHRASE)
        os.environ.update(display.environment | room.environment, REGUISE_PASSPHRASE_FILE=str(scratch / "passphrase"))
        os.environ.update(REGUISE_HOME=str(scratch / "none"), DBUS_SESSION_BUS_ADDRESS=f"unix:path={scratch}/no-bus")
        os.environ.update(REGUISE_TPM=f"device:{scratch}/no-tpm")
        os.environ["REGUISE_CAMERA"] = str(face_video(scratch / "still.avi", "s10", [0], 90))
        first_paint = milliseconds(lambda: subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True), 5)
        rows = [(step, 0, *found) for step, found in tour(scratch / "none").items()]
        station, enrolled = Station.init(scratch / "station", "passphrase"), 1
        station.enroll("Person 0", "face", FACES[0].enrolment)
        for size in SIZES:
            grow(station, range(enrolled, enrolled := size))
            rows += [(step, size, *found) for step, found in tour(station.folder).items()]
        print_table(("Step", "People", "Until done, ms", "Longest stall, ms", "GUI thread's CPU, ms"), rows)
        print(f"\nThe longest stall of all: {max(row[3] for row in rows):.0f} ms. The target is 50.")
        print(f"From the command to the window's first paint: {first_paint:.0f} ms.")


if __name__ == "__main__":
    main()
