import pytest

from support import pam


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Stands for the installation, since a checkout may belong to anyone."""
    (folder := tmp_path / "program").mkdir()
    (folder / "module.py").touch()
    monkeypatch.setattr("reguise.system.login.program_files", lambda: [folder])
    return folder


@pytest.fixture
def system(program):
    with pam.debian() as system:
        yield system


@pytest.fixture
def station(station, tmp_path):
    (tmp_path / "passphrase").chmod(0o600)
    return station
