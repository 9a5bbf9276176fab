"""`reguise kiosk install` under a root folder of its own, and the script that it installs."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import reguise_desktop.entry  # noqa: F401 - it adds the `kiosk` command.
from reguise import Station
from reguise.station.kiosk.command import KioskCommand
from reguise.storage.tpm import TPM_MISSING
from reguise.storage.vault import VaultKind
from reguise.system import kiosk, plan

pytestmark = pytest.mark.skipif(not shutil.which("systemctl"), reason="needs systemd's tools")


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "root").mkdir()
    return root


def files(root):
    return {path.relative_to(root) for path in root.rglob("*") if not path.is_dir()}


def program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def script(tmp_path, reguise="false"):
    text = plan.template("reguise-kiosk", reguise=reguise).replace("shared=/run/reguise", f"shared={tmp_path}")
    return program(tmp_path / "reguise-kiosk", text)


def test_install_shows_its_changes_and_uninstall_undoes_them(root, cli):
    shown = cli("kiosk", "install", "--root", root, "--dry-run")
    assert (shown.code, files(root)) == (0, set())
    assert all(str(root / path) in shown.err for path in kiosk.FILES)
    assert [cli("kiosk", "install", "--root", root, "--yes").code for _ in range(2)] == [0, 0]
    assert files(root) == {*kiosk.FILES, plan.UNITS / "multi-user.target.wants/reguise-kiosk.service"}
    assert not any("@" + name in (root / path).read_text() for path in kiosk.FILES for name in ("REG", "PASS"))
    units = [root / path for path in kiosk.FILES if path.suffix == ".service"]
    verified = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert all("is not executable" in line for line in verified.stderr.splitlines() if "reguise" in line)
    assert [cli("kiosk", "uninstall", "--root", root, "--yes").code for _ in range(2)] == [0, 0]
    assert files(root) == set()


def test_an_install_that_fails_leaves_no_kiosk(root, cli):
    (root / "etc").mkdir()
    (root / "etc/X11").touch()
    assert cli("kiosk", "install", "--root", root, "--yes", "--json").json["cause"] == "cannot-write"
    assert files(root) == {Path("etc/X11")}


def test_install_refuses_a_program_that_is_not_there(root, cli):
    answer = cli("kiosk", "install", "--root", root, "--program", "no-such-program -x", "--json").json
    assert (answer["cause"], files(root)) == ("command-not-found", set())


def test_a_new_station_gets_a_browser_and_an_old_one_keeps_its_settings(cli, quick_argon2, tmp_path, monkeypatch):
    monkeypatch.setattr(VaultKind, "obstacle", lambda kind: TPM_MISSING if kind.name == "tpm" else None)
    monkeypatch.setattr(kiosk, "PASSPHRASE_FILE", secret := tmp_path / "made")
    monkeypatch.setenv("REGUISE_PASSPHRASE_FILE", str(secret))
    monkeypatch.setenv("PATH", str(program(tmp_path / "firefox-esr", "").parent))
    assert "encrypt the disk" in cli("kiosk", "prepare", lines=["the operator's own words"]).err
    assert (Station().settings().kiosk_command, secret.stat().st_mode & 0o777) == (("firefox-esr",), 0o600)
    Station().config("kiosk-command", "writer --new")
    assert cli("kiosk", "prepare").code == 0
    assert Station().settings().kiosk_command == ("writer", "--new")
    Station().require_operator("the operator's own words", "A test.")


@pytest.mark.parametrize(("status", "left"), [(0, True), (5, True), (139, False)])
def test_the_usual_login_takes_over_if_the_kiosk_is_left_or_cannot_start_but_not_if_it_crashes(status, left, tmp_path):
    program(tmp_path / "sleep", "#!/bin/sh\n")
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run([script(tmp_path, f"sh -c 'exit {status}'"), "session"], env=environment)
    assert (tmp_path / "left").exists() is left


@pytest.mark.skipif(not shutil.which("xauth"), reason="needs xauth")
@pytest.mark.parametrize("takes", [0, 600])
def test_a_visit_is_stopped_and_forgotten_however_it_ends(takes, tmp_path, monkeypatch):
    """`sudo` is a stand-in that notes what it was asked."""
    start = f"cp -r visit seen; touch started; sleep {takes}"
    program(tmp_path / "sudo", f'#!/bin/sh\ncd {tmp_path}; echo "$3" >>asked; [ "$3" = stop ] || {{ {start}; }}\n')
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XAUTHORITY", str(tmp_path / "authority"))
    monkeypatch.setenv("DISPLAY", ":950")
    subprocess.run(["xauth", "add", ":950", ".", kiosks_cookie := "ab" * 16], check=True)
    words = [str(script(tmp_path)), "visit", "browser", "two words"]
    command = KioskCommand(words, {"REGUISE_NAME": "$(id) %s", "REGUISE_NUMBER": "007"})
    while not (tmp_path / "started").exists() or (not takes and command.exit_code is None):
        time.sleep(0.01)
    command.close()
    assert (tmp_path / "seen/command").read_text() == "REGUISE_NAME=$(id) %s\0REGUISE_NUMBER=007\0browser\0two words\0"
    assert not any(bytes.fromhex(kiosks_cookie) in path.read_bytes() for path in (tmp_path / "seen").iterdir())
    assert not any((tmp_path / folder).exists() for folder in ("visit", "display"))
    assert (tmp_path / "asked").read_text().split() == ["stop", "start", "stop"]


@pytest.mark.skipif(not (shutil.which("startx") and shutil.which("Xvfb")), reason="needs startx and Xvfb")
def test_stopping_the_service_ends_the_kiosk_and_its_x_server(tmp_path):
    """Under the real startx, and as systemd stops it: with one SIGTERM to its first process."""
    display = next(n for n in range(700, 800) if not Path(f"/tmp/.X{n}-lock").exists())
    with socket.create_server(("127.0.0.1", 0)) as watcher:
        stays = f"import signal, socket\nalive = socket.create_connection({watcher.getsockname()})\n"
        window = program(tmp_path / "kiosk", f"#!{sys.executable}\n{stays}signal.alarm(200)\nsignal.pause()\n")
        console = script(tmp_path, window)
        text = console.read_text().replace(" -config reguise-kiosk.conf", "")
        console.write_text(text.replace(":50 vt1 -keeptty", f"{shutil.which('Xvfb')} :{display}"))
        watcher.settimeout(100)
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        with subprocess.Popen([console, "console"], env=environment, start_new_session=True) as service:
            try:
                with watcher.accept()[0] as alive:
                    alive.settimeout(60)
                    service.terminate()
                    assert alive.recv(1) == b""
                assert service.wait(60) == 0
                assert not Path(f"/tmp/.X{display}-lock").exists()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(service.pid, signal.SIGTERM)


def test_manage_with_no_desktop_says_to_give_a_command(cli, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(kiosk, "_has_account", lambda: True)
    monkeypatch.delenv("DISPLAY", raising=False)
    answer = cli("kiosk", "manage")
    assert (answer.code, "give a command instead" in answer.err) == (2, True)
