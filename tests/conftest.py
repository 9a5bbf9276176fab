"""Keeps every test away from the user's own station, models and keyring, and finds the test inputs.

REGUISE_TEST_MODELS names a folder of pretrained models and REGUISE_TEST_DATA the public data sets. Tests
that need what is absent skip, unless REGUISE_TEST_NO_SKIPS is set, which makes any skip a failure.
"""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from reguise.engines.catalogue import ENGINES, load_engine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REGUISE_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "station"))
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    for name in ("REGUISE_PASSPHRASE_FILE", "REGUISE_CAMERA", "PYTHON_KEYRING_BACKEND"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def use_models(monkeypatch):
    """Call with the models that a test needs. Without this, no model is installed."""

    def use(*models):
        if models:
            monkeypatch.setenv("REGUISE_MODELS", os.environ.get("REGUISE_TEST_MODELS", "no-models"))
        for model in models:
            if not model.installed:
                pytest.skip(f"needs {model.name} in REGUISE_TEST_MODELS")

    return use


@pytest.fixture
def engine_named(use_models):
    """Call with an engine's name to load it, with its models."""

    def load(name):
        use_models(*ENGINES[name].models)
        return load_engine(name)

    return load


@pytest.fixture
def data():
    """The folder that holds the public sets, `face/` and `voice/`."""
    if "REGUISE_TEST_DATA" not in os.environ:
        pytest.skip("needs the public data sets in REGUISE_TEST_DATA")
    return Path(os.environ["REGUISE_TEST_DATA"])
