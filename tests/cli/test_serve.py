"""Reguise from another program: `serve`, files on standard input or in memory, and `log --follow`."""

import io
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from reguise.cli.main import run
from reguise.errors import UnreadableInput
from support.speakers import answering
from support.stations import FACES, PASSPHRASE, PIN, VOICES, enroll

PHOTO, RECORDING = str(FACES[0].probes[0]), str(VOICES[0].probes[0])
REGUISE = [sys.executable, "-m", "reguise.cli"]


@pytest.fixture
def served(monkeypatch, capsysbinary):
    """Call with requests, to get every line that `serve` answers."""

    def serve(*requests):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in requests)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
        assert run(["serve"]) == 0
        return list(map(json.loads, capsysbinary.readouterr().out.splitlines()))

    return serve


@contextmanager
def started(*arguments):
    with subprocess.Popen([*REGUISE, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_answers_each_line_as_it_comes_sees_other_programs_changes_and_ends_with_its_input(station):
    def ask(*arguments):
        server.stdin.write(json.dumps({"args": arguments}).encode() + b"\n")
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    enroll(station, "Zoë", "face")
    with started("serve") as server:
        first = ask("verify", "Zoë", "--face", PHOTO)
        assert (first["exit"], first["name"]) == (0, "Zoë")
        assert first["score"] == pytest.approx(station.verify("Zoë", "face", PHOTO).score)
        station.edit("Zoë", suspended=True)
        second = ask("identify", PHOTO)
        assert (second["exit"], second["cause"]) == (1, "suspended")
        server.stdin.close()
        assert server.wait(60) == 0


def test_a_dash_is_standard_input_after_the_secrets(station):
    enroll(station, "Ada", "face", pin=PIN)
    given = f"{PIN}\n".encode() + Path(PHOTO).read_bytes()
    done = subprocess.run([*REGUISE, "verify", "Ada", "--face", "-", "--pin"], input=given, capture_output=True)
    assert (done.returncode, done.stdout[:13]) == (0, b"accepted: Ada")


def test_following_the_log_prints_each_new_event_once(station):
    enroll(station, "Ada")
    with started("log", "--follow", "--json", "--limit", "1") as following:
        assert json.loads(following.stdout.readline())["action"] == "enroll"
        station.unlock("Ada")
        station.revoke("Ada")
        events = [json.loads(following.stdout.readline()) for _ in range(2)]
    assert [(event["action"], event["name"]) for event in events] == [("unlock", "Ada"), ("revoke", "Ada")]


@pytest.mark.usefixtures("quick_argon2")
class TestInThisProcess:
    def test_secrets_are_those_that_the_command_would_read_and_none_is_remembered(self, station, served, monkeypatch):
        enroll(station, "Ada", pin=PIN)
        monkeypatch.delenv("REGUISE_PASSPHRASE_FILE")
        given = ([PASSPHRASE, PIN], [PASSPHRASE, "730518"], [PASSPHRASE], ["a wrong guess", PIN], [], [PASSPHRASE, PIN])
        answers = served(*({"args": ["verify", "Ada", "--voice", RECORDING, "--pin"], "secrets": s} for s in given))
        assert [answer["exit"] for answer in answers] == [0, 1, 2, 5, 5, 0]

    def test_a_bad_request_gets_an_error_and_the_next_is_answered(self, station, served):
        enroll(station, "Ada")
        bad = ["nonsense", "[]", {"args": "list"}, {"args": []}, {"args": [1]}, {"args": ["list"], "secrets": ["a\nb"]}]
        commands = (["serve"], ["login", "serve"], ["log", "--follow"], ["verify", "Ada", "--face", "-"], ["nothing"])
        sly = (["edit", "Ada", "--name"], ["verify", "-h", "--voice", RECORDING], ["verify", "--help"])
        *answers, last = served(*bad, *({"args": words} for words in (*commands, *sly)), {"args": ["models", "list"]})
        assert [(answer["exit"], answer["error"]) for answer in answers] == [(2, "usage")] * 14
        assert (last["exit"], station.people()[0].name) == (0, "Ada")

    def test_guidance_comes_before_the_answer_to_a_live_attempt(self, station, served):
        enroll(station, "Ada")
        with answering("cori"):
            *shown, answer = served({"args": ["verify", "Ada", "--voice"]})
        assert shown[0]["guidance"]["digits"].isdecimal()
        assert shown[-1]["guidance"]["progress"] == 1
        assert answer["score"] is not None

    @pytest.mark.parametrize(("modality", "path"), [("face", PHOTO), ("voice", RECORDING)])
    def test_bytes_and_open_files_score_as_their_files_do(self, station, modality, path):
        enroll(station, "Ada", modality)
        contents = Path(path).read_bytes()
        with Path(path).open("rb") as file:
            sources = (path, contents, file, [io.BytesIO(contents)])
            assert len({station.verify("Ada", modality, source).score for source in sources}) == 1
        with pytest.raises(UnreadableInput, match="sample 1 is damaged"):
            station.verify("Ada", modality, b"not a file of that kind")
