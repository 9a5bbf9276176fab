"""The command line, as a script sees it: exit codes, JSON, and standard input."""

import subprocess
import sys

import pytest

from reguise import Station
from reguise.cli.main import COMMANDS
from reguise.station.history.on_event import RELAY_COMMAND
from support.stations import FACES, PASSPHRASE, PIN, SAMPLES, VOICES, enroll


@pytest.mark.parametrize("modality", ["face", "voice"])
def test_the_whole_life_cycle_on_the_os_keyring(cli, keyring, modality):
    (ada, stranger, *_), flag = SAMPLES[modality], f"--{modality}"
    enrolled = cli("enroll", "Ada", flag, *ada.enrolment)
    assert (enrolled.code, "the OS keyring" in enrolled.err) == (0, True)
    assert f"with {modality}-builtin" in enrolled.out
    assert "with a PIN" in enrolled.out
    assert "reguise models download" in enrolled.out

    accepted = cli("verify", "ada", flag, ada.probes[0], "--json")
    assert set(accepted.json) >= {"outcome", "score", "threshold", "engine", "reason", "retry_after"}
    assert (accepted.code, accepted.json["outcome"]) == (0, "accepted")
    rejected = cli("verify", "Ada", flag, stranger.probes[0], "--json")
    assert (rejected.code, rejected.json["outcome"]) == (1, "rejected")
    assert rejected.json["score"] < rejected.json["threshold"] <= accepted.json["score"]

    assert "If both leaked together" in cli("reissue", "Ada").out
    assert cli("verify", "Ada", flag, ada.probes[0], "--json").json["score"] == pytest.approx(accepted.json["score"])
    assert cli("revoke", "Ada").code == 0
    assert cli("list", "--json").json["people"][0][modality]["state"] == "revoked"
    assert cli("verify", "Ada", flag, ada.probes[0], "--json").json["error"] == "not-enrolled"
    assert cli("remove", "Ada").code == 0
    assert cli("list", "--json").json == {"people": []}


@pytest.mark.usefixtures("quick_argon2")
def test_the_vaults_passphrase_is_the_first_line_and_the_pin_the_second(cli):
    ada, lines = VOICES[0], [PASSPHRASE, PIN]
    assert cli("init", "--keys", "passphrase", "--json", lines=lines).json["keys"] == "passphrase"
    assert cli("enroll", "Ada", "--voice", "--pin", *ada.enrolment, lines=lines).code == 0
    verify = ("verify", "Ada", "--voice", ada.probes[0], "--json")
    assert cli(*verify, "--pin", lines=[f"\ufeff{PASSPHRASE}\r", f"{PIN}\r"]).code == 0
    assert cli(*verify, "--pin", lines=[PASSPHRASE, "000000"]).code == 1
    assert cli(*verify, lines=lines).json["error"] == "pin-required"
    assert cli(*verify, "--pin", lines=["a guess", PIN]).json["error"] == "wrong-passphrase"
    assert cli(*verify).json["error"] == "passphrase-required"


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n", "{}\r", "{} \n\n\n"])
def test_the_passphrase_file_opens_the_vault_however_an_editor_saved_it(station, cli, tmp_path, saved):
    (tmp_path / "passphrase").write_bytes(saved.format(PASSPHRASE).encode())
    assert cli("list").code == 0


@pytest.mark.parametrize(("saved", "cause"), [(b"\n", "is empty"), (PASSPHRASE.encode("utf-16"), "not UTF-8")])
def test_a_passphrase_file_that_cannot_be_used_says_why(station, cli, tmp_path, saved, cause):
    (tmp_path / "passphrase").write_bytes(saved)
    assert cause in cli("list").err


@pytest.mark.usefixtures("quick_argon2")
def test_a_locked_name_gets_its_own_code_and_is_unlocked(station, cli):
    enroll(station, "Ada")
    assert [cli("verify", "Ada", "--voice", VOICES[1].probes[0]).code for _ in range(6)] == [1] * 5 + [4]
    assert cli("verify", "Ada", "--voice", VOICES[0].probes[0], "--json").json["retry_after"] > 0
    assert cli("unlock", "Ada").code == 0
    assert cli("verify", "Ada", "--voice", VOICES[0].probes[0]).code == 0


@pytest.mark.usefixtures("quick_argon2")
def test_settings_and_the_operator_passphrase(station, cli):
    assert cli("config", "kiosk-command", "firefox --kiosk 'my page'").code == 0
    assert cli("config", "kiosk-command", "--json").json == {"kiosk-command": ["firefox", "--kiosk", "my page"]}
    assert cli("config", "activity-days", "-3", "--json").json["error"] == "bad-setting"
    assert cli("config", "--reset", "--json").json["kiosk-command"] == []
    assert cli("passphrase", lines=["short"]).code == 2
    assert cli("passphrase", lines=["open sesame"]).code == 0
    Station().require_operator("open sesame", "To test.")


def test_the_doctor_names_what_is_missing_and_fails_only_for_what_is_broken(station, cli, tmp_path):
    enroll(station, "Ada")
    checks = {check["subject"]: check for check in cli("doctor", "--json").json["checks"]}
    assert checks["Enrolments"]["health"] == "ok"
    assert "reguise models download" in checks["Models"]["detail"]
    assert "reguise passphrase" in checks["Operator passphrase"]["detail"]
    assert cli("doctor").code == 0
    station.config("kiosk-command", "no-such-program")
    assert cli("doctor").code == 5


def test_the_demo_needs_no_display_keyring_or_models_and_keeps_nothing(cli, tmp_path):
    demo = cli("demo", "--json")
    assert (demo.code, len(demo.json["steps"])) == (0, 14)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != RELAY_COMMAND])  # No user runs that one.
def test_every_command_has_help_and_json(cli, command):
    shown = cli(command, "--help")
    assert shown.code == 0
    assert "--json" in shown.out or "Commands:" in shown.out


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "PySide6", "keyring"}),
        (["list"], {"numpy", "PySide6"}),
        (["verify", "Ada", "--face", FACES[0].probes[0]], {"PySide6", "scipy", "sklearn", "matplotlib", "av"}),
        (["verify", "Ada", "--voice", VOICES[0].probes[0]], {"PySide6", "scipy", "sklearn", "matplotlib", "cv2"}),
    ],
)
def test_a_command_imports_only_what_it_needs(station, arguments, unwanted):
    enroll(station, "Ada", "face")
    enroll(station, "Ada", "voice", engine="voice-builtin")
    command = [sys.executable, "-X", "importtime", "-m", "reguise_desktop", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not unwanted & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
