import itertools
import os

import pytest
import shiboken6

from reguise.models.catalogue import SFACE, YUNET
from reguise_desktop import jobs
from reguise_desktop.shell.window import Window
from reguise_desktop.theme import theme
from support.faces import write_video
from support.windows import User


@pytest.fixture(scope="session")
def qapp_args():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return ["reguise"]


@pytest.fixture(scope="session")
def _themed(qapp):
    theme().follow_system()


@pytest.fixture(autouse=True)
def _no_work_left(_themed):
    yield
    assert jobs.stop_all(20)


@pytest.fixture(autouse=True)
def _no_devices(_isolated, no_microphone, monkeypatch):
    monkeypatch.setenv("REGUISE_CAMERA", "no camera")
    for programs in ("PLAYERS", "VOICES"):
        monkeypatch.setattr(f"reguise_desktop.kiosk.sounds.{programs}", ())


@pytest.fixture
def start(qapp):
    """Call to start the app, on the smallest screen that it supports. It gives the person using it."""
    windows = []

    def started():
        windows.append(window := Window())
        window.resize(1024, 600)
        window.show()
        return User(window)

    yield started
    for window in windows:
        window.close()
        shiboken6.delete(window)


@pytest.fixture
def neural(use_models):
    use_models(YUNET, SFACE)


@pytest.fixture
def film(tmp_path, monkeypatch):
    """Call with frames to play them as the camera."""
    numbers = itertools.count()

    def play(*frames):
        monkeypatch.setenv("REGUISE_CAMERA", str(write_video(tmp_path / f"{next(numbers)}.avi", frames * 4)))

    return play
