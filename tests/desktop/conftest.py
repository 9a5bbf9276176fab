import os

import pytest

from reguise_desktop import jobs
from reguise_desktop.theme import theme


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
