"""What logging in by face costs, through real PAM in a folder of its own. Run as root, with the models installed.

python benchmarks/login.py [ROUNDS]
"""

import os
import signal
import socket
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

import common

import pytest

from reguise import Station
from reguise.capture import camera
from reguise.face.live.liveness import LivenessCollector
from reguise.login import service
from reguise.system import login as install
from support import pam, swtpm
from support.heads import Visitor
from support.stations import enroll

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 9
IDLE_SECONDS = 20


def added_to_the_capture(system: pam.System, station: Station) -> float:
    """From starting pamtester to opening the camera, and from the last frame to pamtester's end."""
    moments, added = dict[str, float](), []
    with pytest.MonkeyPatch.context() as patch, service.listen(system.socket) as listener:
        threading.Thread(target=service.Service(station).serve, args=(listener,), daemon=True).start()
        Visitor("s10").sit_at_camera(patch)
        feed, still = LivenessCollector.feed, Visitor("s10").frame()

        def film(_name: str, stop: threading.Event) -> object:
            moments["opened"] = time.perf_counter()
            while not stop.wait(1 / 30):
                yield still.copy()

        def timed(*arguments: object) -> object:
            guidance = feed(*arguments)
            moments["fed"] = time.perf_counter()
            return guidance

        patch.setattr(camera, "_film", film)
        patch.setattr(LivenessCollector, "feed", timed)
        for _ in range(ROUNDS):
            start, done = time.perf_counter(), system.log_in(pam.ADA)
            assert done.by == "face", done.said
            added.append(1000 * (time.perf_counter() - start - (moments["fed"] - moments["opened"])))
        listener.shutdown(socket.SHUT_RDWR)
    return statistics.median(added)


def to_the_password(system: pam.System, *items: str) -> float:
    def log_in() -> None:
        assert system.log_in(pam.ADA, *items, password=pam.PASSWORD).by == "password"

    return common.milliseconds(log_in, 3)


def processor_milliseconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def main() -> None:
    with pam.debian() as system, swtpm.running_tpm() as chip:
        os.environ.update(REGUISE_HOME=str(system.root / "station"), REGUISE_TPM=chip.tcti)
        station = Station.init(keys="tpm")
        enroll(station, "Ada", "face")
        station.edit("Ada", account=pam.ADA)
        install.enable(plan := install.plan_to_enable("root", system.socket, system.root))
        system.be_patient()  # The simulated head is drawn within the capture.
        rows = [("Added to the capture", added_to_the_capture(system, station))]
        install.enable(plan)
        rows += [("To the password: service stopped", to_the_password(system))]
        command = [sys.executable, "-m", "reguise.cli", "login", "serve", "--socket", str(system.socket)]
        no_camera = {**os.environ, "REGUISE_CAMERA": "a camera that is not there"}
        with subprocess.Popen(command, env=no_camera, stderr=subprocess.PIPE) as server:
            try:
                assert server.stderr
                server.stderr.readline()
                rows += [("To the password: no camera", to_the_password(system))]
                rows += [("To the password: remote", to_the_password(system, "rhost=example.org"))]
                time.sleep(1)
                before = processor_milliseconds(server.pid)
                time.sleep(IDLE_SECONDS)
                rows += [(f"Processor time in {IDLE_SECONDS} s of idling", processor_milliseconds(server.pid) - before)]
                server.send_signal(signal.SIGSTOP)
                rows += [("To the password: service hung", to_the_password(system))]
            finally:
                server.kill()
        rows += [("Opening a station in swtpm", common.milliseconds(Station, 5))]
        rows += [("A reissue in swtpm", common.milliseconds(lambda: station.reissue("Ada"), 5))]
    common.print_table(("", "ms"), rows)


if __name__ == "__main__":
    main()
