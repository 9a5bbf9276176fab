"""Bad input gets one line that names the cause, the right exit code, and changes nothing."""

import resource
import wave

import pytest
from PIL import Image

from reguise.frontend import examine, log_file
from reguise_desktop import entry
from support import faults
from support.stations import FACES, VOICES, enroll, folder_bytes

pytestmark = pytest.mark.usefixtures("quick_argon2")

PRECIOUS = ("station/store.db", "station/vault.db", "station/store.db-journal", "backup.csv", "passphrase", "good.png")
CASES = [
    ("verify Ada --face missing.jpg", 3, "missing.jpg: No such file"),
    ("enroll Bo --face good.png missing.jpg", 3, "missing.jpg: No such file"),
    ("verify Ada --face wall.jpg", 3, "face"),
    ("enroll Ada --face wall.jpg --replace", 3, "face"),
    ("verify Ada --voice silence.wav", 3, "silen"),
    ("enroll Bo --voice silence.wav", 3, "silen"),
    ("verify Ada --face empty.jpg", 3, "empty.jpg is empty"),
    ("verify Ada --face half.png", 3, "half.png is damaged"),
    ("verify Ada --face good.opus", 3, "not a photo"),
    ("verify Ada --voice good.png", 3, "not a sound"),
    ("verify Ada --face .", 3, "directory"),
    ("verify Nobody --face good.png", 2, "Nobody named Nobody"),
    *[(f"{verb} Nobody", 2, "Nobody named Nobody") for verb in ("reissue", "revoke", "remove", "unlock")],
    ("verify Ada good.png", 2, "--face or --voice"),
    ("verify Ada --face --voice good.png", 2, "not both"),
    ("enroll Ada --face good.png", 2, "--replace"),
    ("enroll Bo --face good.png --engine voice-lpcc", 2, "cannot enrol a face"),
    ("enroll Bo --face good.png --pin", 2, "standard input"),
    ("enroll Bo --face good.png --engine face-neural", 5, "reguise models download"),
    ("enroll --face good.png", 2, "looks like a file"),
    ("enroll --face typo.JPG good.png", 2, "looks like a file"),
    ("enroll Bo --face good.png --until 01/02/2027", 2, "could be 2027-01-02 or 2027-02-01"),
    ("enroll Bo --face good.png --until March", 2, "not a whole date"),
    ("edit Ada", 2, "something to change"),
    ("identify --voice good.opus", 2, "Only a face"),
    ("import missing.csv --consent forms", 3, "missing.csv: No such file"),
    ("import good.png --consent forms", 3, "UTF-8"),
    *[(f"{verb} --csv {file}", 2, "Choose another") for verb in ("log", "list", "report") for file in PRECIOUS],
    ("reissue", 2, "--all"),
    ("init", 2, "already a station"),
    ("frobnicate", 2, "No such command"),
    ("backup nowhere/backup", 2, "standard input"),
    ("log --csv nowhere/log.csv", 5, "Cannot write"),
]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = FACES[0].probes[0].read_bytes()
    (tmp_path / "good.png").write_bytes(photo)
    (tmp_path / "half.png").write_bytes(photo[: len(photo) // 2])
    (tmp_path / "good.opus").write_bytes(VOICES[0].probes[0].read_bytes())
    (tmp_path / "empty.jpg").touch()
    Image.linear_gradient("L").save("wall.jpg")
    with wave.open("silence.wav", "w") as silence:
        silence.setparams((1, 2, 16_000, 0, "NONE", ""))
        silence.writeframes(bytes(320_000))


def test_each_mistake_is_named_and_changes_nothing(station, cli, files, subtests):
    enroll(station, "Ada", "face")
    enroll(station, "Ada", "voice")
    station.backup("backup.csv", "open sesame")
    before = folder_bytes(station.folder)
    for command, code, cause in CASES:
        with subtests.test(command):
            done = cli(*command.split())
            (line,) = (done.out + done.err).splitlines()
            assert (done.code, cause in line) == (code, True), line
            assert folder_bytes(station.folder) == before


def test_an_error_in_json_has_a_stable_code_and_a_message(cli):
    done = cli("list", "--json")
    assert (done.code, done.json["error"], "reguise init" in done.json["message"]) == (5, "no-station", True)


def test_a_bug_is_never_mistaken_for_a_rejection_or_an_acceptance(station, cli, monkeypatch):
    monkeypatch.setattr(type(station), "verify", lambda *_, **__: 1 / 0)
    assert cli("verify", "Ada", "--face", "photo.jpg").code == 5


@pytest.mark.parametrize("name", ["-h", "--help", "-hh", "--version", "--", "--json", "--verbose", "--pin", ""])
@pytest.mark.parametrize("command", ["verify {} --face good.png", "identify --face good.png {}", "kiosk --once {}"])
def test_no_argument_makes_a_deciding_command_succeed(station, files, command, name, capsys):
    assert entry.run([word.format(name) for word in command.split()]) != 0


def test_an_export_replaces_an_earlier_one(station, cli, files):
    assert [cli("log", "--csv", file).code for file in ("log.csv", "log.txt") * 2] == [0] * 4


def test_the_doctor_finds_a_full_disk(station):
    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        assert next(check for check in examine() if check.subject == "Disk").health == "broken"

    assert faults.ending(faults.start_apart(work)) == faults.FINISHED


def test_a_bug_is_logged_with_its_traceback_and_without_what_was_typed(station, cli, monkeypatch):
    monkeypatch.setattr(type(station), "verify", lambda _, name, *__, **___: int(name))
    name = "Wintersmith"
    assert "test_bad_input.py" in cli("verify", name, "--face", "photo.jpg", "--verbose").err
    logged = log_file().read_text()
    assert ("test_bad_input.py" in logged, "ValueError" in logged, name in logged) == (True, True, False)
