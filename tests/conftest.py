"""Keeps every test away from the user's own station, models and keyring, and finds the test inputs.

REGUISE_TEST_MODELS names a folder of pretrained models and REGUISE_TEST_DATA the public data sets. Tests
that need what is absent skip, unless REGUISE_TEST_NO_SKIPS is set, which makes any skip a failure.
"""

import io
import itertools
import json
import os
import random
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from hypothesis import settings

from reguise import Station
from reguise.cli.main import run
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.lab.data.seeds import seeded_key
from reguise.protection.keys import Key
from support import gnome_keyring, servers, swtpm
from support.stations import PASSPHRASE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


LINUX_ONLY = re.compile(r"^(import|from) .*\b(fcntl|pam|pexpect|pwd|resource)\b|os\.getuid", re.MULTILINE)


def pytest_ignore_collect(collection_path):
    """Windows has tests of its own, and cannot import some of the others."""
    if sys.platform != "win32":
        return collection_path.name == "windows" or None
    is_test = collection_path.match("test_*.py")
    needs_linux = is_test and LINUX_ONLY.search(collection_path.read_text("utf-8"))
    return bool(needs_linux or collection_path.name in ("login", "system")) or None


def require_linux():
    if sys.platform != "linux":
        pytest.skip("needs Linux")


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux"):
        require_linux()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REGUISE_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _isolated(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "station"))
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.setenv("REGUISE_TPM", f"device:{tmp_path}/no-tpm")
    for name in (
        "REGUISE_PASSPHRASE_FILE",
        "REGUISE_CAMERA",
        "REGUISE_MICROPHONE",
        "REGUISE_CACHE",
        "PYTHON_KEYRING_BACKEND",
    ):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":  # There, the keyring is the user's own, whatever the bus.
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path_factory.getbasetemp()))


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


@pytest.fixture(scope="session")
def _keyring_daemon():
    require_linux()
    with gnome_keyring.running_keyring() as address:
        yield address


@pytest.fixture
def keyring(_keyring_daemon, monkeypatch):
    """Makes a real, empty gnome-keyring the OS keyring, and gives its bus's address."""
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", _keyring_daemon)
    gnome_keyring.empty(_keyring_daemon)
    return _keyring_daemon


@pytest.fixture
def tpm(monkeypatch):
    """Makes a new swtpm the machine's TPM."""
    require_linux()
    with swtpm.running_tpm() as chip:
        monkeypatch.setenv("REGUISE_TPM", chip.tcti)
        yield chip


@pytest.fixture
def quick_argon2(monkeypatch):
    """Argon2id at its least cost, for tests that type many secrets. No other process can open their station."""

    def cheapest(**options):
        return Argon2id(**options | {"iterations": 1, "lanes": 1, "memory_cost": 8})

    monkeypatch.setattr("reguise.protection.keys.Argon2id", cheapest)


@pytest.fixture
def no_microphone(monkeypatch):
    """Hides the machine's microphones, and gives a `Room` to plug in."""
    if sys.platform != "linux":
        monkeypatch.setenv("REGUISE_MICROPHONE", "no microphone")
        yield None
        return
    with servers.sound_server() as room:
        for name, value in room.environment.items():
            monkeypatch.setenv(name, value)
        yield room


@pytest.fixture
def room(no_microphone):
    """Makes a real PulseAudio the only microphone."""
    require_linux()
    no_microphone.plug_in()
    return no_microphone


@pytest.fixture
def station(tmp_path, monkeypatch):
    """An empty station in REGUISE_HOME, whose vault's passphrase is in REGUISE_PASSPHRASE_FILE."""
    (tmp_path / "passphrase").write_text(PASSPHRASE)
    monkeypatch.setenv("REGUISE_PASSPHRASE_FILE", str(tmp_path / "passphrase"))
    return Station.init(keys="passphrase")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Call with a command line's arguments, and any lines for its standard input."""

    def call(*arguments, lines=()):
        typed = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=json.loads(out) if "--json" in arguments else None)

    return call


@pytest.fixture
def clock(monkeypatch):
    """Call with seconds to move the wall clock by."""
    real, moves = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(moves))
    return moves.append


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    """Keys and prompts come in a fixed order, so that no test fails by chance. Other processes draw real ones."""
    keys, prompts = map(seeded_key, itertools.count()), random.Random(0)
    monkeypatch.setattr(Key, "generate", lambda: Key((key := next(keys)).secret, key.wrap))
    monkeypatch.setattr(random, "SystemRandom", lambda: prompts)
