"""Logging in through real PAM, with the profile that `enable` installs."""

import functools
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pexpect
import pytest

from reguise.capture import camera
from reguise.capture.camera import CAMERA_SILENT
from reguise.face.live.collector import NO_LIGHT
from reguise.face.live.liveness import PROMPTS, LivenessCollector
from reguise.frontend import MODELS, Guidance, Live
from reguise.login import client, service
from reguise.station.attempts import running
from reguise.station.attempts.lockout import FREE_UNANSWERED
from support.heads import Visitor
from support.pam import ADA, BO, PASSWORD, STRANGER, run_as
from support.stations import PIN, enroll

pytestmark = pytest.mark.skipif(client.under_remote_server(), reason="a remote session gets no face login")


@pytest.fixture
def machine(system, station, cli, use_models, monkeypatch):
    """Ada is at the camera, and a service runs on a thread."""
    use_models(*MODELS)
    enroll(station, "Ada", "face")
    station.edit("Ada", account=ADA)
    assert cli("login", "enable", *system.options).code == 0
    system.be_patient()
    system.camera = SimpleNamespace(opened=0, on=False)

    def sit(visitor):
        def film(*_):
            system.camera.opened, system.camera.on = system.camera.opened + 1, True
            try:
                while True:
                    yield np.full((48, 64, 3), 128, np.uint8)
                    time.sleep(0.01)
            finally:
                system.camera.on = False

        visitor.sit_at_camera(monkeypatch)
        monkeypatch.setattr(camera, "_film", film)

    monkeypatch.setattr(service, "LIDS", system.root / "lids")
    for limit in ("CALLER", "HANDOVER", "WAKING"):
        monkeypatch.setattr(service, f"{limit}_SECONDS", 60)
    running = service.Service(station)
    system.sit = sit
    sit(Visitor("s10"))
    with service.listen(system.socket) as listener:
        threading.Thread(target=running.serve, args=(listener,), daemon=True).start()
        yield system
        listener.shutdown(socket.SHUT_RDWR)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def logins(station):
    return [(event.name, event.outcome) for event in station.log(action="login")]


def falls_through(machine, account=ADA, *items, **options):
    return machine.log_in(account, *items, password=PASSWORD, **options).by == "password"


@pytest.mark.parametrize(("caller", "operation"), [("root", "authenticate(PAM_SILENT)"), (ADA, "authenticate")])
def test_a_live_face_logs_in_and_is_prompted_in_text(caller, operation, machine, station):
    """As a greeter or sudo asks, and as a lock screen does."""
    done = machine.log_in(ADA, f"ruser={ADA}", caller=caller, operation=operation)
    assert done.by == "face", done.said
    assert service.OPENING in done.said
    assert sum(line in PROMPTS.values() for line in done.said.splitlines()) >= 2
    assert not any(letter.isdigit() for letter in done.said)
    assert logins(station) == [("Ada", "accepted")]
    wait_for(lambda: not machine.camera.on)


def test_gnome_is_sent_only_prompts_and_time_to_show_each(machine, monkeypatch):
    shown, feed = {}, LivenessCollector.feed

    def timed(collector, frame, at):
        guidance = feed(collector, frame, at)
        if guidance.hint and guidance.hint != next(reversed(shown.values()), None):
            shown[collector._hint_changed_at] = guidance.hint
        return guidance

    monkeypatch.setattr(LivenessCollector, "feed", timed)
    done = machine.log_in(ADA, service="gdm-password")
    assert done.by == "face", done.said
    assert done.said.splitlines()[0] in PROMPTS.values()
    assert min(np.diff(list(shown))) >= service.GNOME_MESSAGE_SECONDS - 0.01


def test_sitting_still_for_the_password_is_never_a_failure(machine, station):
    machine.sit(Visitor("s10", obeys=0))
    for _ in range(FREE_UNANSWERED + 1):
        done = machine.log_in(ADA, password=PASSWORD)
        assert (done.by, "not " in done.said) == ("password", False), done.said
    assert (station.person("Ada").face.failures, machine.camera.opened) == (0, FREE_UNANSWERED)


def test_another_face_is_counted_and_gets_the_password(machine, station):
    machine.sit(Visitor("s12"))
    done = machine.log_in(ADA)
    assert (done.by, "Face not recognised.\n" in done.said, "Password:" in done.said) == (None, True, True)
    assert (logins(station), station.person("Ada").face.failures) == ([("Ada", "rejected")], 1)


def test_the_stations_lockout_holds_without_turning_the_camera_on(machine, station):
    for _ in range(5):
        station.verify("Ada", "face", Visitor("s12").frame())
    assert falls_through(machine)
    assert (logins(station), machine.camera.opened) == ([("Ada", "locked")], 0)


def test_someone_suspended_is_refused(machine, station):
    station.edit("Ada", suspended=True)
    assert falls_through(machine)
    assert logins(station) == [("Ada", "rejected")]


def test_an_account_that_is_taken_away_during_the_attempt_is_not_logged_in_to(machine, station, monkeypatch):
    def verify(*arguments, verify=running.verify):
        station.edit("Ada", account=None)
        return verify(*arguments)

    monkeypatch.setattr(running, "verify", verify)
    assert falls_through(machine)
    assert logins(station) == [("Ada", "accepted")]


def test_the_camera_stays_off_for_a_login_that_is_not_local_or_not_ones_own(machine, station):
    assert falls_through(machine, ADA, "rhost=example.org")
    assert falls_through(machine, ADA, "rhost=localhost")
    assert falls_through(machine, service="sshd")
    assert falls_through(machine, environment={"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"})
    assert falls_through(machine, ADA, f"ruser={BO}")
    assert falls_through(machine, caller=BO)
    assert falls_through(machine, BO, caller=BO)
    assert falls_through(machine, "no-such-account")
    (lid := machine.root / "lids/LID0").mkdir(parents=True)
    (lid / "state").write_text("state:      closed\n")
    assert falls_through(machine)
    assert (machine.camera.opened, logins(station)) == (0, [])


def test_an_account_whose_password_would_not_do_gets_no_face_login(machine):
    today = int(time.time() // 86400)
    for shadow in ({"password": "!$y$j9T$salt$hash"}, {"password": "*"}, {"expires": today}, {"inactive": 30}):
        machine.set_shadow(**shadow)
        assert falls_through(machine), shadow
        assert falls_through(machine, caller=ADA), shadow
    assert machine.camera.opened == 0
    machine.set_shadow(expires=today + 2)
    assert machine.log_in(ADA, "rhost=localhost", caller=ADA).by == "face"  # As xsecurelock asks.


def test_an_error_from_logind_gets_the_password(machine):
    (machine.root / "run/systemd/system").mkdir(parents=True)  # systemd is running, and knows of no seat.
    assert falls_through(machine)
    assert machine.camera.opened == 0


@pytest.mark.parametrize("key", ["\x03", "what was typed too soon\n"])
def test_ctrl_c_or_enter_skips_to_the_password(key, machine, station, monkeypatch):
    monkeypatch.setattr(LivenessCollector, "feed", lambda *_: Guidance("", 0.0, box=(0, 0, 1, 1)))
    monkeypatch.setattr(service, "Live", functools.partial(Live, clock=lambda: 0))
    command = shlex.join(machine.command(ADA, "tty=TERMINAL")).replace("TERMINAL", "$(tty)")
    with pexpect.spawn("sh", ["-c", f"exec {command}"], timeout=120) as terminal:
        terminal.expect(service.OPENING)
        terminal.send(key)
        terminal.expect("Password:")
        assert b"typed" not in terminal.before
        terminal.sendline(PASSWORD)
        terminal.expect("successfully authenticated")
    wait_for(lambda: not machine.camera.on)
    assert station.person("Ada").face.failures == 0


def test_a_weak_enrolment_never_logs_in(machine, station, cli):
    for options in ({"engine": "face-pixels"}, {"pin": PIN}, {"pin": PIN, "prompts": False}):
        enroll(station, "Ada", "face", replace=True, **options)
        assert falls_through(machine)
        faults = cli("login", "check", *machine.options, "--json").json["faults"]
        assert faults[f"{ADA}: Ada"]["cause"] == "login-too-weak"
    station.revoke("Ada")
    assert falls_through(machine)
    assert machine.camera.opened == 0


def test_a_station_that_is_opened_to_others_stops_deciding_logins(machine, station):
    station.folder.chmod(0o770)
    assert falls_through(machine)
    assert machine.camera.opened == 0


def test_a_missing_covered_or_silent_camera_gets_the_password(machine, station, monkeypatch):
    def missing(*_):
        raise camera.DeviceError(camera.NO_CAMERA)

    def black(*_):
        while True:
            yield np.zeros((480, 640, 3), np.uint8)
            time.sleep(0.03)

    def silent(_name, stop):
        stop.wait()
        yield from ()

    monkeypatch.setattr(LivenessCollector, "feed", LivenessCollector.feed.original)
    for film, seconds, cause in ((missing, 60, camera.NO_CAMERA), (black, 60, NO_LIGHT), (silent, 0.2, CAMERA_SILENT)):
        monkeypatch.setattr(camera, "_film", film)
        monkeypatch.setattr(service, "WAKING_SECONDS", seconds)
        done = machine.log_in(ADA, password=PASSWORD)
        assert (done.by, str(cause).partition(".")[0] in done.said) == ("password", True), done.said
    assert [event.cause for event in station.log(action="login")] == ["camera-silent", "camera-black", "no-camera"]
    assert station.person("Ada").face.failures == 0


def test_the_camera_goes_off_when_the_caller_is_interrupted(machine, station, monkeypatch):
    monkeypatch.setattr(LivenessCollector, "feed", lambda *_: Guidance("", 0.0, box=(0, 0, 1, 1)))
    monkeypatch.setattr(service, "Live", functools.partial(Live, clock=lambda: 0))
    with subprocess.Popen(machine.command(ADA), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as caller:
        wait_for(lambda: machine.camera.on)
        caller.kill()
    wait_for(lambda: not machine.camera.on)
    assert logins(station) == []


def test_the_socket_says_no_to_anything_but_an_account_that_may_be_asked_about(machine):
    for question in (b"", b"\n", ADA.encode(), f"{ADA}\0\n".encode(), b"\xff\n", f"{ADA}\n{ADA}\n".encode()):
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(str(machine.socket))
            line.sendall(question)
            line.shutdown(socket.SHUT_WR)
            assert line.recv(100) == b"no\n"
    assert machine.camera.opened == 0


def test_check_reports_on_the_set_up_and_tries_a_face(machine, cli, monkeypatch):
    monkeypatch.setattr(client, "SILENT_SECONDS", 120)
    monkeypatch.setattr(client, "account_is_open", lambda _: False)
    faults = cli("login", "check", *machine.options, "--json").json["faults"]
    assert faults[f"Account {ADA}"]["cause"] == "login-account-shut"
    monkeypatch.setattr(client, "account_is_open", lambda _: True)
    assert cli("login", "check", *machine.options).code == 0
    assert [cli("login", "check", account, *machine.options).code for account in (ADA, BO)] == [0, 1]
    machine.socket.unlink()
    faults = cli("login", "check", *machine.options, "--json").json["faults"]
    assert faults["Service"]["cause"] == "login-no-service"


def test_a_yes_from_another_accounts_socket_is_not_believed(system, station, cli):
    cli("login", "enable", *system.options)
    system.root.chmod(0o1777)
    script = (
        f"import socket; s = socket.create_server({str(system.socket)!r}, family=socket.AF_UNIX); print(flush=True)\n"
        "line = s.accept()[0]; line.recv(99) and line.send(b'yes\\n')"
    )
    with subprocess.Popen(["/usr/bin/python3", "-c", script], stdout=subprocess.PIPE, **run_as(STRANGER)) as mock:
        mock.stdout.readline()
        assert falls_through(system)


def test_the_password_works_whether_the_real_service_is_absent_running_hung_or_killed(
    system, station, cli, use_models, monkeypatch
):
    use_models(*MODELS)
    enroll(station, "Ada", "face")
    station.edit("Ada", account=ADA)
    cli("login", "enable", *system.options)
    assert falls_through(system)
    monkeypatch.setenv("REGUISE_CAMERA", "a camera that is not there")
    command = [sys.executable, "-m", "reguise.cli", "login", "serve", "--socket", system.socket]
    systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind(notices := str(system.root / "notices"))
    monkeypatch.setenv("NOTIFY_SOCKET", notices)
    with systemd, subprocess.Popen(command) as server:
        try:
            assert systemd.recv(99) == b"READY=1"
            monkeypatch.setattr(client, "SILENT_SECONDS", 120)
            monkeypatch.setattr(client, "MOST_SECONDS", 240)
            assert cli("login", "check", ADA, *system.options).code == 1
            assert logins(station) == [("Ada", "not-acquired")]
            server.send_signal(signal.SIGSTOP)
            assert falls_through(system)
        finally:
            server.kill()
    assert falls_through(system)
    assert system.log_in(ADA).by is None
