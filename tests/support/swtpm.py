"""A TPM 2.0 in software, on a socket of its own, with no resource manager."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


class Chip:
    def __init__(self, folder):
        self.socket, self.log = folder / "socket", folder / "log"
        self.tcti = f"swtpm:path={self.socket}"

    def start(self):
        self.socket.unlink(missing_ok=True)
        sockets = "--server", f"type=unixio,path={self.socket}", "--ctrl", f"type=unixio,path={self.socket}.ctrl"
        state = "--tpmstate", f"dir={self.socket.parent}", "--flags", "not-need-init,startup-clear"
        self.process = subprocess.Popen(
            ["swtpm", "socket", "--tpm2", *sockets, *state, "--log", f"file={self.log},level=2"]
        )
        deadline = time.monotonic() + 60
        while self.run("getrandom", "1", check=False) == b"":
            assert time.monotonic() < deadline, "swtpm did not start"
            time.sleep(0.02)

    def stop(self):
        """As a power cut does."""
        self.process.kill()
        self.process.wait()

    def run(self, tool, *arguments, check=True):
        environment = {**os.environ, "TPM2TOOLS_TCTI": self.tcti}
        command = [f"tpm2_{tool}", *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, check=check).stdout

    def change_boot_state(self):
        self.run("pcrextend", f"7:sha256={'ab' * 32}")

    def counters(self):
        indices = self.run("getcap", "handles-nv-index").decode().split()[1::2]
        return [int.from_bytes(self.run("nvread", index, "--size=8")) for index in indices]

    def traffic(self):
        """Every byte that has crossed the bus."""
        return bytes.fromhex("".join(re.findall(r"^(?: [0-9A-F]{2})+", self.log.read_text(), re.MULTILINE)))


@contextmanager
def running_tpm():
    if not (shutil.which("swtpm") and shutil.which("tpm2_unseal")):
        pytest.skip("needs swtpm and tpm2-tools")
    with tempfile.TemporaryDirectory() as folder:
        chip = Chip(Path(folder))
        chip.start()
        try:
            yield chip
        finally:
            chip.stop()
