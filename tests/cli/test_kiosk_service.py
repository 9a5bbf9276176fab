"""The unit's own command, under the real startx, stopped as systemd stops it: one SIGTERM to its first process."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[2] / "packaging/kiosk/reguise-kiosk.service"
KIOSK = """#!{python}
import signal, socket
alive = socket.create_connection({address})
signal.alarm(200)
signal.pause()
"""


@pytest.mark.skipif(not (shutil.which("startx") and shutil.which("Xvfb")), reason="needs startx and Xvfb")
def test_stopping_the_service_ends_the_kiosk_and_its_x_server(tmp_path):
    display = next(n for n in range(700, 800) if not Path(f"/tmp/.X{n}-lock").exists())
    (line,) = (each for each in UNIT.read_text().replace("\\\n", " ").splitlines() if each.startswith("ExecStart="))
    line = line.replace("/opt/reguise/bin/reguise", str(kiosk := tmp_path / "kiosk"))
    line = line.replace(":0 vt1 -keeptty", f"{shutil.which('Xvfb')} :{display}")
    with socket.create_server(("127.0.0.1", 0)) as watcher:
        kiosk.write_text(KIOSK.format(python=sys.executable, address=watcher.getsockname()))
        kiosk.chmod(0o700)
        watcher.settimeout(100)
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        with subprocess.Popen(shlex.split(line.partition("=")[2]), env=environment, start_new_session=True) as service:
            try:
                with watcher.accept()[0] as alive:
                    alive.settimeout(60)
                    service.terminate()
                    assert alive.recv(1) == b""
                service.wait(60)
                assert not Path(f"/tmp/.X{display}-lock").exists()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(service.pid, signal.SIGTERM)
