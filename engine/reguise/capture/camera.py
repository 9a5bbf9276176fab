"""The camera, or a video file played as one."""

import itertools
import logging
import os
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import cv2

from reguise.arrays import Frame
from reguise.errors import Cancelled, Cause, DeviceError

OPEN_SECONDS = 20.0
"""Some drivers take 12 s."""
STALL_SECONDS = 3.0
QUEUED_FRAMES = 4
"""V4L2 queues this many, which may show whoever was there before."""
MISSED_FRAMES = 5
"""A camera may fail a read or two and go on."""
HANDOVER_SECONDS = 2.0
UNLIT = 0.4
"""A frame with less than this share of the light of the one before is skipped."""
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_RAW_NODES = ("intel ipu", "ipu3", "ipu6", "ipu7", "unicam", "rp1-cfe", "bcm2835-", "pispbe", "rpivid")
"""How the names begin of Linux nodes that give pictures only through libcamera."""
_VIRTUAL = re.compile(
    r"virtual|loopback|dummy|\bobs\b|\bndi\b|manycam|xsplit|splitcam|snap camera|droidcam|iriun|epoccam|\bcamo\b"
    r"|mmhmm|vmix|streamlabs|broadcast|webcam utility|logi capture|youcam|cyberlink|screen.capture|unity video",
    re.IGNORECASE,
)
"""The names of programs that pose as cameras. When idle they show a logo."""
_INFRARED = re.compile(r"\bir\b|infrared", re.IGNORECASE)
_filming = threading.Lock()

NO_CAMERA = Cause("no-camera", "No camera was found. Plug it in, choose another, or use a photo.")
CAMERA_UNPLUGGED = Cause(
    "camera-unplugged", "The camera {camera!r} is not connected. Plug it in, choose another, or use a photo."
)
ONLY_VIRTUAL = Cause(
    "camera-virtual",
    "The only camera, {camera!r}, is a virtual one. Plug in a real camera, or choose that one by name.",
)
CAMERA_BUSY = Cause(
    "camera-busy",
    "The camera is busy or not allowed. Close other programs that use it, "
    "or give Reguise permission in the system's settings, and try again.",
)
CAMERA_UNSUPPORTED = Cause(
    "camera-unsupported",
    "The camera {camera!r} works only through libcamera, which Reguise cannot use. Use a USB camera.",
)
CAMERA_SILENT = Cause("camera-silent", "The camera sends no pictures. Plug it in again, then try again.")
CAMERA_STOPPED = Cause(
    "camera-stopped", "The camera stopped, or another program has it. Check its cable, and try again."
)
CAMERA_FAILED = Cause("camera-failed", "The camera failed: {why}")
NOT_A_VIDEO = Cause("not-a-video", "{path} is not a video that can be played as the camera.")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Device:
    index: int
    name: str
    name_and_port: str

    @property
    def raw(self) -> bool:
        return self.name.lower().startswith(_RAW_NODES)

    @property
    def virtual(self) -> bool:
        return bool(_VIRTUAL.search(self.name))


def camera_names() -> list[str]:
    """The cameras that are plugged in. Names outlast a reboot; numbers do not."""
    devices = _devices()
    namesakes = Counter(device.name for device in devices)
    return [device.name if namesakes[device.name] == 1 else device.name_and_port for device in devices]


def chosen_camera(setting: str) -> str:
    return os.environ.get("REGUISE_CAMERA") or setting


class Camera:
    """Reads on a thread of its own, all the time, so that a preview is smooth and no frame is ever stale.

    Use it in a `with` block. `open` and `close` never wait, and so suit a GUI thread. `on_frame` runs on the reader's.
    """

    def __init__(self, name: str = "", on_frame: Callable[[Frame], None] | None = None) -> None:
        self._name = chosen_camera(name)
        self._on_frame = on_frame
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._newest: Frame | None = None
        self._failure: Cause | None = None
        self._reader = threading.Thread(target=self._read, name="camera", daemon=True)

    def open(self) -> Self:
        self._reader.start()
        return self

    def close(self) -> None:
        self._closing.set()

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, *_: object) -> None:
        self.close()
        self._reader.join(timeout=1)  # A driver that hangs is released whenever it returns.

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def frames(self, cancel: threading.Event) -> Iterator[Frame]:
        """The newest frame, again and again, starting with the first one captured after this call."""
        seen = self._newest
        while True:
            deadline = time.monotonic() + (OPEN_SECONDS if seen is None else STALL_SECONDS)
            with self._changed:
                while not cancel.is_set() and (self._newest is seen or self._newest is None):
                    if self._failure:
                        raise DeviceError(self._failure)
                    if self._closing.is_set():
                        raise Cancelled
                    if time.monotonic() > deadline:
                        self._failure = CAMERA_SILENT
                    self._changed.wait(0.05)
                seen = self._newest
            if cancel.is_set() or seen is None:
                raise Cancelled
            yield seen

    def _read(self) -> None:
        try:
            source = (_play if Path(self._name).is_file() else _film)(self._name, self._closing)
            with closing(source):
                for frame in _lit(itertools.takewhile(lambda _: not self._closing.is_set(), source)):
                    with self._changed:
                        self._newest = frame
                        self._changed.notify_all()
                    if self._on_frame:
                        self._on_frame(frame)
        except DeviceError as error:
            self._failure = error.cause
        except Exception as error:  # Nobody could catch it on this thread.
            log.exception("The camera failed.")
            self._failure = CAMERA_FAILED(why=error)
        finally:
            self._newest = None  # It is somebody's face.


def _lit(frames: Iterator[Frame]) -> Iterator[Frame]:
    """An infrared camera lights only every other frame. The unlit ones would make a preview strobe."""
    before = 0.0
    for frame in frames:
        level = float(frame[::16, ::16].mean())
        if level >= UNLIT * before:
            yield frame
        before = level


def _film(name: str, stop: threading.Event) -> Generator[Frame, None, None]:
    """No other camera stands in for one that fails, since it may be infrared or show anything at all."""
    with ExitStack() as held:
        # A camera that was just closed is busy until its reader lets go, which a hung driver never does.
        if _filming.acquire(timeout=HANDOVER_SECONDS):
            held.callback(_filming.release)
        device = _device_named(name)
        try:
            yield from () if stop.is_set() else _stream(device)
        except DeviceError as error:
            raise DeviceError(CAMERA_UNSUPPORTED(camera=device.name) if device.raw else error.cause) from error


def _stream(device: _Device) -> Generator[Frame, None, None]:
    capture = cv2.VideoCapture(device.index, _BACKEND)
    try:
        if not capture.isOpened():
            raise DeviceError(CAMERA_BUSY)  # macOS refuses too while its question about permission is still open.
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, 640)  # A wish: macOS, and some drivers, keep their own size.
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 480)
        for _ in range(QUEUED_FRAMES):
            asked = time.monotonic()
            # A node that never streams may take the driver's whole time limit to fail each read.
            if not capture.grab() and time.monotonic() - asked > STALL_SECONDS:
                raise DeviceError(CAMERA_SILENT)
        yield from _frames(capture, MISSED_FRAMES)
        raise DeviceError(CAMERA_STOPPED)
    finally:
        capture.release()


def _play(path: str, stop: threading.Event) -> Generator[Frame, None, None]:
    """A video at its own speed, over and over."""
    while True:
        capture, played = cv2.VideoCapture(str(Path(path).absolute()), cv2.CAP_FFMPEG), 0
        try:
            rate, start = capture.get(cv2.CAP_PROP_FPS), time.monotonic()
            for played, frame in enumerate(_frames(capture), 1):
                yield frame
                stop.wait(start + played / (rate if 1 <= rate <= 240 else 30) - time.monotonic())
        finally:
            capture.release()
        if not played:
            raise DeviceError(NOT_A_VIDEO(path=path))


def _frames(capture: cv2.VideoCapture, most_missed: int = 0) -> Iterator[Frame]:
    missed = 0
    while missed <= most_missed:
        read, frame = capture.read()
        missed = 0 if read and frame is not None and frame.size else missed + 1
        if not missed:
            yield cast(Frame, frame if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))


def _device_named(name: str) -> _Device:
    """Without a name, the first ordinary camera. A virtual one is used only if it is named."""
    fitting = [
        device
        for device in _devices()
        if name in ("", device.name, device.name_and_port, str(device.index), f"/dev/video{device.index}")
    ]
    if not fitting:
        raise DeviceError(CAMERA_UNPLUGGED(camera=name) if name else NO_CAMERA)
    device = min(fitting, key=lambda each: (each.raw, each.virtual, bool(_INFRARED.search(each.name))))
    if device.virtual and not name:
        raise DeviceError(ONLY_VIRTUAL(camera=device.name))
    return device


def _devices() -> list[_Device]:
    from cv2_enumerate_cameras import enumerate_cameras

    # A laptop's colour and infrared cameras often share a name. Only Linux's paths change with the numbers.
    ports = {str(link.resolve()): link.name for link in sorted(Path("/dev/v4l/by-path").glob("*"))}
    found = sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index)
    return [_Device(c.index, c.name, f"{c.name} [{ports.get(str(c.path), c.path)}]") for c in found]
