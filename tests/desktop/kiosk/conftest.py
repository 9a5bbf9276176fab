import pytest
import shiboken6

from reguise_desktop.kiosk import admission, first_time, flow, machine, staff
from reguise_desktop.kiosk.window import KioskWindow
from support.cameras import Webcam, connect
from support.faces import photos, scene
from support.kiosks import KioskUser
from support.stations import PIN
from support.windows import OPERATOR, looks


@pytest.fixture
def _nothing_goes_unseen(monkeypatch):
    """A page outlasts its time until the test has looked at it, which a busy machine may put off for any time."""
    after = machine.Machine.after

    def after_a_look(self, seconds, then):
        def due():
            return then() if looks[0] > shown_at else after(self, 0.005, due)

        shown_at = looks[0]
        after(self, seconds, due)

    monkeypatch.setattr(machine.Machine, "after", after_a_look)


@pytest.fixture
def start_kiosk(qapp, station, monkeypatch, _nothing_goes_unseen):
    """Call to start the kiosk. It gives a visitor, who is never too slow for it and does not wait long."""
    windows = []
    station.set_operator_passphrase(OPERATOR)
    monkeypatch.setattr("reguise.station.kiosk.plans.REFUSAL_SECONDS", 0)
    monkeypatch.setattr(machine, "IDLE_SECONDS", 600)
    monkeypatch.setattr(admission, "REFUSAL_SECONDS", 600)
    monkeypatch.setattr(staff, "DONE_SECONDS", 0.4)
    monkeypatch.setattr(first_time, "DONE_SECONDS", 600)
    monkeypatch.setattr(flow, "READ_SECONDS", 0.4)
    monkeypatch.setattr(flow, "GLANCE_SECONDS", 0.2)

    def started(**options):
        windows.append(window := KioskWindow(station, station.kiosk(**options), **options))
        window.cover_screen()
        return KioskUser(window)

    yield started
    for window in windows:
        if not window.isHidden():
            window.flow.go_home()
        window.bar.hide()
        shiboken6.delete(window)


@pytest.fixture
def webcam(station, monkeypatch):
    """Ada is in front of it. She cannot turn her head, and so is admitted on her face and her PIN."""
    frame = scene("s10")
    station.enroll("Ada", "face", frame, engine="face-pixels", pin=PIN, prompts=False, number="0007")
    return connect(monkeypatch, Webcam(lambda: frame))


@pytest.fixture
def sits(station, neural, monkeypatch):
    """Call with whoever sits at the camera. Ada is admitted on her face alone."""
    station.enroll("Ada", "face", photos("s10")[:6], number="0007")
    monkeypatch.delenv("REGUISE_CAMERA")
    return lambda visitor: visitor.sit_at_camera(monkeypatch)


@pytest.fixture
def kim(station):
    """Kim declines biometrics, and has the number 42 and a PIN."""
    station.enroll("Kim", "pin", pin=PIN, number="42")
