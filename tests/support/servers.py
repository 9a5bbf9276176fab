"""A real sound server and a real X server, each of the tests' own."""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from reguise.capture.recordings import read_recording

SILENT = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def running(*command, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Room:
    """PulseAudio with one 44.1 kHz stereo microphone, which hears what `plays`. Clients need `environment`."""

    def __init__(self, folder):
        self._folder, self._server = Path(folder), ExitStack()
        # ALSA is told of nothing else, so the machine's own microphones are never opened.
        Path(folder, "alsa.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }\n")
        self.environment = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        }
        self._own = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder, **self.environment}
        self._own["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={folder}/no-bus"

    def plug_in(self):
        listener = f"module-native-protocol-unix socket={self._folder}/socket auth-anonymous=1"
        # Without `norewinds` an idle sink works two seconds ahead, and the first block waits for that.
        sink = "module-null-sink sink_name=room rate=44100 channels=2 norewinds=1"
        options = "-n", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no", "-L", sink, "-L", listener
        self._server.enter_context(running("pulseaudio", *options, env=self._own, **SILENT))
        deadline = time.monotonic() + 60
        while subprocess.run(["pactl", "set-default-source", "room.monitor"], env=self._own, **SILENT).returncode:
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.05)

    def unplug(self):
        self._server.close()

    def plays(self, samples, rate):
        """A context in which the microphone hears this, mono or stereo."""
        path = self._folder / "sound"
        samples.astype("<f4").tofile(path)
        form = "--raw", "--format=float32le", f"--rate={rate}", f"--channels={samples.ndim}"
        return running("paplay", "--device=room", *form, path, env=self._own, **SILENT)

    def speaks(self, paths, times=3):
        recordings = [read_recording(path) for path in paths]
        return self.plays(np.concatenate([each.samples for each in recordings] * times), recordings[0].rate)


@contextmanager
def sound_server():
    """A `Room` that is not yet plugged in."""
    with tempfile.TemporaryDirectory() as folder:
        room = Room(folder)
        try:
            yield room
        finally:
            room.unplug()


class Display:
    def __init__(self, name):
        self.environment = {**os.environ, "DISPLAY": name, "QT_QPA_PLATFORM": "xcb"}

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60).stdout.split()

    def windows(self, title):
        """The visible windows with exactly this title."""
        return self.xdotool("search", "--onlyvisible", "--name", f"^{title}$")

    def enters(self, text):
        self.xdotool("type", "--delay", 2, text)
        self.xdotool("key", "Return")


@contextmanager
def x_server(size="1024x600"):
    """With no window manager, as on a locked-down kiosk."""
    command = "Xvfb", "-displayfd", 1, "-screen", 0, f"{size}x24", "-nolisten", "tcp", "-noreset"
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Display(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()  # It then removes its socket.
            server.wait()
