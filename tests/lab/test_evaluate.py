import csv
import shutil
from dataclasses import replace

import pytest

from reguise.engines.acquire import NOTHING_GIVEN
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import Evidence
from reguise_resources import SAMPLE_FACES, SAMPLE_VOICES
from support.faces import PEOPLE, photos


def folder_of(root, names, files=5):
    for name, person in zip(names, PEOPLE, strict=False):
        (root / name).mkdir(parents=True)
        for photo in photos(person)[:files]:
            shutil.copy(photo, root / name)
    return root


@pytest.fixture
def evaluate(cli, tmp_path):
    def call(folder, *options, engine="face-builtin", code=0):
        reply = cli("lab", "evaluate", folder, "--engine", engine, "--scores", tmp_path / "s.csv", "--json", *options)
        assert reply.code == code, reply.out
        with (tmp_path / "s.csv").open(encoding="utf-8", newline="") as file:
            return reply.json, list(csv.DictReader(file))

    return call


def test_every_other_file_is_tried_against_everyone_and_the_summary_counts_the_rows(evaluate, tmp_path):
    folder = folder_of(tmp_path / "people", "abcd")
    for photo in sorted((folder / "d").iterdir())[3:]:
        photo.unlink()
    summary, rows = evaluate(folder, "--threshold", 0.8)
    assert list(rows[0]) == ["scenario", "claimed", "actual", "probe", "score", "accepted"]
    assert sorted((row["scenario"], row["claimed"], row["actual"], row["probe"]) for row in rows) == [
        (scenario, claimed, actual, photo.name)
        for scenario in ("own-key", "stolen-key", "unprotected")
        for claimed in "abc"
        for actual in "abc"
        for photo in sorted((folder / actual).iterdir())[3:]
    ]
    assert all(row["accepted"] == str(int(float(row["score"]) >= 0.8)) for row in rows)
    assert (summary["people"], summary["left_out"], summary["probes"]) == (3, 1, 6)
    for scenario, rates in summary["scenarios"].items():
        outcomes = [(row["claimed"] == row["actual"], row["accepted"]) for row in rows if row["scenario"] == scenario]
        assert rates["false_match"]["errors"] == outcomes.count((False, "1"))
        assert rates["false_non_match"]["errors"] == outcomes.count((True, "0"))
    assert summary["scenarios"]["own-key"]["false_match"]["errors"] == 0
    assert not (tmp_path / "station").exists()


@pytest.mark.parametrize(("engine", "samples"), [("face-builtin", SAMPLE_FACES), ("voice-lpcc", SAMPLE_VOICES)])
def test_scores_and_decisions_are_those_of_a_station(evaluate, cli, station, monkeypatch, engine, samples):
    from reguise.lab.data.seeds import seeded_key
    from reguise.protection.keys import Key

    person, kind = min(path for path in samples.iterdir() if path.is_dir()), f"--{engine.partition('-')[0]}"
    key, files = seeded_key(0, person.name), sorted(person.iterdir())
    monkeypatch.setattr(Key, "generate", lambda: Key(key.secret, key.wrap))
    assert cli("enroll", "a", kind, *files[:5], "--engine", engine).code == 0
    attempt = cli("verify", "a", kind, files[5], "--json").json
    _, rows = evaluate(samples, "--enroll", 5, engine=engine)
    trial = next(row for row in rows if [*row.values()][:4] == ["stolen-key", person.name, person.name, files[5].name])
    assert float(trial["score"]) == pytest.approx(attempt["score"], abs=1e-4)
    assert trial["accepted"] == str(int(attempt["score"] >= attempt["threshold"]))


def test_each_attempt_is_decided_by_the_engines_own_evidence(evaluate, tmp_path, monkeypatch):
    engine = load_engine("face-builtin")

    def measure(samples, claimed):
        source = samples[0].source
        return Evidence(1, {"doubt": source == "04.png"}, NOTHING_GIVEN if source == "05.png" else None)

    monkeypatch.setattr(engine, "measure", measure)
    monkeypatch.setattr(engine, "rule", replace(engine.rule, strict=0, weights={"doubt": 2}, usual={"doubt": 0}))
    summary, rows = evaluate(folder_of(tmp_path / "people", "abcd", files=6))
    assert {row["probe"] for row in rows if row["accepted"] == "1"} == {"06.png"}
    assert summary["scenarios"]["stolen-key"]["false_non_match"]["errors"] == 8


def test_a_pin_lowers_the_threshold(evaluate, tmp_path):
    folder = folder_of(tmp_path / "people", "ab", files=4)
    assert evaluate(folder, "--with-pin")[0]["threshold"] < evaluate(folder)[0]["threshold"]


def test_litter_changes_nothing(evaluate, tmp_path):
    folder = folder_of(tmp_path / "people", "ab", files=4)
    clean = evaluate(folder)
    for litter in (
        "a/.DS_Store",
        "a/._01.png",
        "b/Thumbs.db",
        "b/desktop.ini",
        "__MACOSX/x.png",
        ".git/HEAD",
        "README",
    ):
        (folder / litter).parent.mkdir(exist_ok=True)
        (folder / litter).write_text("litter")
    assert evaluate(folder) == clean


def test_names_in_any_script_stay_text_in_a_spreadsheet(evaluate, tmp_path):
    _, rows = evaluate(folder_of(tmp_path / "사람들", ["김민수", "=1+1", "O'Neil, José"], files=4))
    assert {row["claimed"] for row in rows} == {"김민수", "'=1+1", "O'Neil, José"}


def test_what_was_not_acquired_has_an_empty_score_and_counts_against_the_person(evaluate, tmp_path):
    folder = folder_of(tmp_path / "people", "abc")
    first, *_, last = sorted((folder / "a").iterdir())
    for file in (first, last, *sorted((folder / "c").iterdir())[:3]):
        file.write_bytes(b"not a picture")
    summary, rows = evaluate(folder)
    for row in rows:
        lost = row["claimed"] == "c" or (row["actual"], row["probe"]) == ("a", last.name)
        assert (row["score"] == "") == lost
        assert row["accepted"] == "0" or not lost
    failed = summary["not_acquired"]
    assert (failed["enrolments"], failed["probes"], failed["enrolment_files"]) == (1, 1, 1)
    assert summary["scenarios"]["stolen-key"]["false_non_match"]["errors"] >= 3


def test_a_folder_with_nothing_usable_gives_its_rows_and_the_cause_but_no_rates(evaluate, tmp_path):
    summary, rows = evaluate(folder_of(tmp_path / "people", "ab", files=2), "--enroll", 1, engine="voice-lpcc", code=3)
    assert (summary["scenarios"], summary["error"]) == ({}, "not-acquired")
    assert "sound recording" in next(iter(summary["not_acquired"]["causes"]))
    assert [(row["score"], row["accepted"]) for row in rows] == [("", "0")] * 12


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing"], "is not a folder"),
        ([SAMPLE_FACES / PEOPLE[0]], "DIR/PERSON/FILE"),
        ([SAMPLE_FACES, "--enroll", 50], "at least 51 files"),
        ([SAMPLE_FACES, "--scores", "missing/scores.csv"], "not a folder that you can write to"),
    ],
)
def test_a_wrong_request_is_named_before_any_work(cli, arguments, words):
    reply = cli("lab", "evaluate", *arguments, "--engine", "face-builtin")
    assert reply.code == 2
    assert words in reply.err
