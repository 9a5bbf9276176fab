import pytest

from support.stations import sample_each_voice_once


@pytest.fixture(autouse=True)
def _quick_voices(monkeypatch):
    sample_each_voice_once(monkeypatch)
