"""Cameras with faults that a video file cannot have. They stand in for OpenCV's driver, and for nothing of ours."""

import threading
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras


@dataclass
class Webcam:
    """`picture` gives each frame. `queued` come first. Clear `opens` or `sends` to make it hang there."""

    picture: object
    name: str = "Webcam"
    port: str = "usb-1"
    queued: list = field(default_factory=list)
    busy: bool = False
    plugged_in: bool = True
    held: bool = False
    opens: threading.Event = field(default_factory=threading.Event)
    sends: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self):
        self.mend()

    def mend(self):
        self.opens.set()
        self.sends.set()


class _Driver:
    def __init__(self, webcam):
        webcam.opens.wait(30)
        self._webcam, self._open = webcam, not (webcam.busy or webcam.held)
        webcam.held |= self._open

    def isOpened(self):
        return self._open

    def set(self, *_):
        return True

    def grab(self):
        return self.read()[0]

    def read(self):
        webcam = self._webcam
        webcam.sends.wait(30)
        if webcam.queued:
            return True, webcam.queued.pop(0)
        time.sleep(1 / 30)
        return (True, webcam.picture().copy()) if webcam.plugged_in else (False, None)

    def release(self):
        if self._open:
            self._webcam.held = False


def connect(monkeypatch, *webcams):
    """Make these the machine's only cameras, numbered in this order."""

    def listed(_backend):
        present = [(index, each) for index, each in enumerate(webcams) if each.plugged_in]
        return [SimpleNamespace(index=index, name=each.name, path=each.port) for index, each in present]

    monkeypatch.delenv("REGUISE_CAMERA", raising=False)
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", listed)
    monkeypatch.setattr(cv2, "VideoCapture", lambda index, _backend: _Driver(webcams[index]))
    return webcams[0] if webcams else None
