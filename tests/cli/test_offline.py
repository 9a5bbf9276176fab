"""No command but `models download` touches the network or leaves telemetry, native libraries included.

The commands run in an empty network namespace, with every call that makes a socket traced.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from reguise.cli.main import COMMANDS
from reguise.engines.catalogue import ENGINES
from reguise.models.catalogue import SFACE, YUNET
from reguise_resources import SAMPLE_FACES
from support import scripted
from support.stations import FACES, SAMPLES, enroll

CACHES = (".cache/reguise", ".cache/matplotlib", ".cache/fontconfig", ".config/pulse", ".local/state/reguise")
SERVE_AND_CHECK = """
import os, sys, threading, time
from reguise.cli.main import run
from reguise.login import client

client.SILENT_SECONDS = 60  # A busy machine must not make it give up.
service = threading.Thread(target=run, args=(["login", "serve", "--socket", sys.argv[1]],), daemon=True)
service.start()
while service.is_alive() and not (os.path.exists(sys.argv[1]) and os.stat(sys.argv[1]).st_mode & 0o002):
    time.sleep(0.1)
run(["login", "check", "root", "--socket", sys.argv[1], "--json"])
os._exit(0)
"""


@pytest.fixture
def traced(station, tmp_path):
    """Call with a command. Returns its output, and whether it made a network socket."""
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"], capture_output=True).returncode:
        pytest.skip("needs permission to make a network namespace")
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()

    def trace_of(*command, secret="open sesame"):
        environment = {
            key: value for key, value in os.environ.items() if key.startswith(("PATH", "PYTHONPATH", "REGUISE"))
        }
        environment |= {"HOME": str(home), "TMPDIR": str(home), "QT_QPA_PLATFORM": "offscreen"}
        watch = ["unshare", "--map-root-user", "--net", "strace", "-f", "--seccomp-bpf", "-e", "socket", "-o", trace]
        secrets = f"{secret}\n" * 4
        done = subprocess.run([*watch, *command], env=environment, input=secrets, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        left = {str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()}
        assert {file for file in left if not file.startswith(CACHES)} == set()
        return done.stdout, "AF_INET" in trace.read_text()

    return trace_of


def assert_offline(traced, commands, **options):
    script = json.dumps([list(map(str, command)) for command in commands])
    printed, networked = traced(sys.executable, scripted.__file__, script, **options)
    assert (json.loads(printed), networked) == ([0] * len(commands), False)


def test_the_trace_would_show_a_network_socket(traced):
    assert traced(sys.executable, "-c", "import socket; socket.socket()") == ("", True)


@pytest.mark.sweep
def test_every_command_on_every_engine_that_is_installed(use_models, traced, tmp_path, monkeypatch):
    use_models(YUNET, SFACE)
    source = YUNET.path.parent
    engines = [listing for listing in ENGINES.values() if listing.installed]
    monkeypatch.setenv("REGUISE_MODELS", str(tmp_path / "models"))
    commands = [["models", "import", source], ["models", "list"], ["demo"], ["doctor"]]
    for engine in engines:
        files = [f"--{engine.modality}", *SAMPLES[engine.modality][0].enrolment]
        commands += [["enroll", engine.name, "--engine", engine.name, *files], ["verify", engine.name, *files]]
    commands += [[verb, "face-pixels"] for verb in ("reissue", "unlock", "revoke", "remove")]
    commands += [["import", SAMPLE_FACES, "--consent", "Samples"], ["identify", "--face", FACES[1].probes[0]]]
    commands += [["edit", "s12", "--number", "7"], ["show", "7"], ["report"], ["pin", "7", FACES[1].probes[0]]]
    commands += [["list"], ["log"], ["config"], ["passphrase"], ["consent-form"], ["recovery-sheet"]]
    commands += [["revoke", "7"], ["invite", "7"], ["here"], ["guests"], ["translate", "es"]]
    commands += [["pass-on-event", "5", "true"]]
    commands += [["backup", tmp_path / "backup"], ["restore", tmp_path / "backup"]]
    commands += [["lab", "evaluate", SAMPLE_FACES, "--engine", "face-neural"]]
    commands += [["lab", "distances", "--plot", tmp_path / "plot.png"], ["serve"]]
    assert {command[0] for command in commands} == set(COMMANDS) - {"init", "recover", "login"}
    assert_offline(traced, commands)


def test_init_and_recover_on_a_tpm(tpm, traced, tmp_path, monkeypatch):
    monkeypatch.setenv("REGUISE_HOME", str(tmp_path / "sealed"))
    made, networked = traced(sys.executable, "-m", "reguise.cli", "init", "--keys", "tpm", "--json")
    assert not networked
    assert_offline(traced, [["recover"]], secret=json.loads(made)["recovery_passphrase"])


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, or the service would not trust the folders above it")
def test_the_login_service_and_its_client(use_models, station, traced, tmp_path, monkeypatch):
    use_models(YUNET, SFACE)
    monkeypatch.setenv("REGUISE_MODELS", str(shutil.copytree(YUNET.path.parent, tmp_path / "models")))
    monkeypatch.setenv("REGUISE_CAMERA", "a camera that is not there")
    (tmp_path / "passphrase").chmod(0o600)
    enroll(station, "Ada", "face")
    station.edit("Ada", account="root")
    answer, networked = traced(sys.executable, "-c", SERVE_AND_CHECK, tmp_path / "socket")
    assert (json.loads(answer), networked) == ({"account": "root", "accepted": False}, False)
    assert station.log(limit=1)[0].cause == "camera-unplugged"


@pytest.mark.parametrize("command", ["window", "kiosk"])
def test_the_windows(station, traced, command):
    station.enroll("Ada", "face", FACES[0].enrolment, pin="482913")
    station.set_operator_passphrase("open sesame")
    assert_offline(traced, [[command]])


def test_a_playlist_that_is_given_as_a_recording_is_not_followed(station, traced, tmp_path):
    playlist = tmp_path / "voice.m3u8"
    playlist.write_text("#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nhttp://127.0.0.1/voice.ts\n#EXT-X-ENDLIST\n")
    script = json.dumps([["enroll", "Ada", "--voice", str(playlist)]])
    assert traced(sys.executable, scripted.__file__, script) == ("[3]\n", False)
