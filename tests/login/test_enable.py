"""`reguise login enable` and `disable`, under a root folder of their own."""

import ast
import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import reguise
from reguise import Station
from reguise.login import client
from reguise.system import login as install
from support.pam import STRANGER

SERVICE_ACCOUNT = "daemon"
PROGRAM_FILES = install.program_files


def refusal(cli, system, *options):
    before = system.files()
    answer = cli("login", "enable", *system.options, *options, "--json").json
    assert system.files() == before
    return answer["cause"]


def test_enable_shows_its_changes_and_disable_undoes_them(system, station, cli):
    before = system.files()
    shown = cli("login", "enable", *system.options, "--dry-run").err
    assert system.files() == before
    assert all(str(system.root / file) in shown for file in install.FILES)
    assert "pam_exec.so" in shown
    umask = os.umask(0o077)
    try:
        assert [cli("login", "enable", *system.options).code for _ in range(2)] == [0, 0]
    finally:
        os.umask(umask)
    modules = [line.split()[3] for line in system.stack.read_text().splitlines() if line.startswith("auth\t[")]
    assert modules == ["pam_exec.so", "pam_unix.so"]
    assert (system.root / install.CLIENT).parent.stat().st_mode & 0o777 == 0o755
    assert (system.root / "etc/systemd/system/multi-user.target.wants/reguise-login.service").is_symlink()
    assert [cli("login", "disable", "--root", system.root).code for _ in range(2)] == [0, 0]
    assert system.files() == before


def test_the_unit_is_valid_whatever_the_stations_path(system, tpm, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / 'a "100%" odd\nname'))
    Station.init(keys="tpm")
    assert cli("login", "enable", *system.options).code == 0
    unit = system.root / install.SERVICE
    assert "SupplementaryGroups=video tss\n" in unit.read_text()
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, "reguise-login" in verified.stderr) == (0, False), verified.stderr


@pytest.mark.parametrize("command", ["enable", "disable"])
def test_the_last_releases_socket_unit_is_removed(command, system, station, cli):
    (old := system.root / install.OLD_SOCKET).write_text(
        "[Socket]\nListenStream=/x\n[Install]\nWantedBy=sockets.target\n"
    )
    subprocess.run(["systemctl", f"--root={system.root}", "enable", old.name], check=True)
    assert cli("login", command, *(system.options if command == "enable" else system.options[:2])).code == 0
    assert not any(path.name == old.name for path in system.files())


def test_a_stack_that_was_edited_by_hand_is_left_alone(system, station, cli):
    system.stack.write_text("auth required pam_unix.so\n")
    assert refusal(cli, system) == "login-pam-edited"


@pytest.fixture
def places(station, program, tmp_path, monkeypatch):
    """What decides a login."""
    for name in ("models", "cache"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
    monkeypatch.setenv("REGUISE_CACHE", str(tmp_path / "cache"))
    files = "passphrase", "models", "models/file", "cache", "cache/file", "program", "program/module.py"
    return [tmp_path, station.folder, station.folder / "store.db", *(tmp_path / file for file in files)]


def test_enable_refuses_whatever_another_account_owns_or_can_write(system, places, cli):
    for path in [*places, system.root / "etc"]:
        mode = path.stat().st_mode
        for bit in (0o020, 0o002):
            path.chmod(mode | bit)
            assert refusal(cli, system) == "login-writable-file", path
        path.chmod(mode)
        shutil.chown(path, STRANGER)
        assert refusal(cli, system) == "login-foreign-file", path
        shutil.chown(path, "root")
    assert cli("login", "enable", *system.options).code == 0


def test_enable_follows_links_and_refuses_a_folder_that_anyone_could_make(system, places, cli, tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    (shared / "hop").symlink_to(tmp_path / "cache/file")
    (link := tmp_path / "models/link").symlink_to("../shared/hop")
    assert refusal(cli, system) == "login-writable-file"
    link.unlink()
    link.symlink_to("link")
    assert refusal(cli, system) == "login-unchecked-file"
    link.unlink()
    shared.chmod(0o1777)
    monkeypatch.setenv("REGUISE_CACHE", str(shared / "not-made-yet"))
    assert refusal(cli, system) == "login-writable-file"


def test_enable_refuses_secrets_that_others_can_read(system, station, cli, tmp_path):
    for path in (station.folder, tmp_path / "passphrase"):
        mode = path.stat().st_mode
        path.chmod(mode | 0o004)
        assert refusal(cli, system) == "login-readable-file"
        path.chmod(mode)


def test_the_service_may_have_a_system_account_but_no_ordinary_one(system, places, cli):
    for path in places[1:]:
        shutil.chown(path, SERVICE_ACCOUNT)
    assert refusal(cli, system) == "login-foreign-file"
    assert refusal(cli, system, "--user", STRANGER) == "login-ordinary-account"
    assert refusal(cli, system, "--user", "no-such-account") == "no-such-account"
    assert cli("login", "enable", *system.options, "--user", SERVICE_ACCOUNT).code == 0
    assert f" {pwd.getpwnam(SERVICE_ACCOUNT).pw_uid}\n" in system.stack.read_text()


def test_the_service_gets_the_folders_that_its_account_would(system, station, cli):
    assert cli("login", "enable", *system.options, "--user", SERVICE_ACCOUNT).code == 0
    unit = (system.root / "etc/systemd/system/reguise-login.service").read_text()
    assert f'"REGUISE_CACHE={pwd.getpwnam(SERVICE_ACCOUNT).pw_dir}/.cache/reguise"' in unit


def test_enable_refuses_a_station_that_the_service_could_not_open(system, keyring, cli, tmp_path, monkeypatch):
    assert refusal(cli, system) == "no-station"
    Station.init()
    assert refusal(cli, system) == "login-keyring"
    monkeypatch.setenv("REGUISE_HOME", str(Station.init(tmp_path / "other", passphrase="typed each time").folder))
    assert refusal(cli, system) == "login-no-passphrase-file"


def test_the_program_is_all_that_the_service_could_import():
    assert {Path(sys.executable), Path(reguise.__file__).parent, Path(os.__file__).parent} <= set(PROGRAM_FILES())


def test_the_client_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(client.__file__).read_bytes())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names
