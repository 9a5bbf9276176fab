import csv
import os
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from PIL import Image

from reguise.errors import Cancelled
from reguise.lab import cohort, report
from reguise.lab.bench import Bench
from reguise.lab.catalogue import EXPERIMENTS
from reguise.protection import layers
from reguise_resources import SAMPLE_FACES

BENCH = Bench()


def table_of(name, engine=None, **numbers):
    result = BENCH.run(EXPERIMENTS[name], EXPERIMENTS[name].setup(None, engine, **numbers))
    return [dict(zip(result.header, row, strict=True)) for row in result.rows]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_command_gives_a_plot_a_table_and_sentences_from_the_sample_media(cli, tmp_path, name):
    quick = ["--engine", "voice-lpcc"] * (len(EXPERIMENTS[name].engines) > 1) + ["--pairs", 30] * ("link" in name)
    reply = cli("lab", name, "--keys", 1, *quick, "--plot", tmp_path / "p.png", "--csv", tmp_path / "t.csv", "--json")
    assert reply.code == 0, reply.out
    assert all(reply.json[part].endswith(".") for part in ("finding", "reading", "method"))
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        expected = [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in reply.json["rows"]]
        assert list(csv.DictReader(file)) == expected
    assert Image.open(tmp_path / "p.png").convert("L").getextrema()[0] < 60
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.png", "t.csv"]


def test_the_papers_example_is_printed_beside_its_simulation_and_drawn_as_svg(cli, tmp_path):
    reply = cli("lab", "distances", "--m", 200, "--epsilon", 0.3, "--keys", 20, "--plot", tmp_path / "p.svg")
    assert "probability 99.68% (simulated: 99." in " ".join(reply.out.split())
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")


def test_simulations_agree_with_the_exact_formulas():
    for row in table_of("distances", keys=40, points=30):
        assert row["One kept, simulated"] == pytest.approx(row["One kept, equation 6"], abs=0.02)
    for row in table_of("change-bound", keys=20_000):
        assert row["Simulated"] == pytest.approx(row["Exact"], abs=0.012)
    for row in table_of("privacy", keys=2000, n=60, m=8, tau=5.0):
        assert row["Private, simulated"] == pytest.approx(row["Private, exact"], abs=0.035)


def test_only_translation_cancels_a_template_at_every_threshold():
    loosest = table_of("changeability", keys=1)[-1]
    assert loosest["RP, translated"] == loosest["PCARP, translated"] == 1
    assert max(loosest[name] for name in ("RP", "PCARP", "MRP", "BioHashing")) < 1


def test_a_stolen_token_at_m_equal_to_p_is_the_unprotected_system():
    rows = {(row.pop("Case"), row.pop("m")): row for row in table_of("voice-accuracy", keys=1)}
    assert rows["Stolen token", 30] == pytest.approx(rows["2DPCA-GMM", 30], abs=2e-4)
    assert all(row["EER"] == 0 for (case, _), row in rows.items() if case == "Own token")


def test_a_neural_template_with_its_key_is_accepted_and_without_it_is_not(engine_named):
    shipped = engine_named("face-neural").scheme.m
    accepted = {row["Case"]: row["Accepted"] for row in table_of("known-matrix", "face-neural") if row["M"] == shipped}
    assert accepted["Key"] > 0.9
    assert accepted["Template alone"] == accepted["Key, but no PIN"] == accepted["Key from before a reissue"] == 0


@pytest.mark.parametrize("engine", ["face-builtin", "voice-lpcc"])
def test_templates_cannot_be_linked_and_the_control_can(engine):
    rows = table_of("unlinkability", engine, keys=2, pairs=300)
    assert max(row["Excess"] for row in rows if not row["Templates"].startswith("Control")) <= 0.05
    assert max(row["Excess"] for row in rows) > 0.8
    assert any(row["Link"] == "Internal distances" for row in rows) == (engine == "voice-lpcc")


def test_a_weakened_offset_is_caught(monkeypatch):
    monkeypatch.setattr(layers, "OFFSET_SCALE", 1.0)
    rows = table_of("unlinkability", "voice-lpcc", keys=1, pairs=60)
    assert max(row["Excess"] for row in rows if row["Templates"] == "Reissues") > 0.5


def test_a_seed_repeats_a_run_and_another_changes_it():
    first, again, other = (table_of("independence", keys=2, seed=seed) for seed in (4, 4, 5))
    assert first == again != other


def test_a_file_is_described_once_until_it_changes(tmp_path, monkeypatch):
    folder, described, real = shutil.copytree(SAMPLE_FACES, tmp_path / "faces"), [], cohort.acquire
    monkeypatch.setattr(cohort, "acquire", lambda *job: described.append(job[1]) or real(*job))
    bench, experiment = Bench(), EXPERIMENTS["scores"]
    setup = experiment.setup(folder, "face-builtin", keys=1, people=2)
    bench.run(experiment, setup)
    changed, before = described[-1], len(described)
    changed[0].write_bytes(b"")
    assert "1 file not acquired" in bench.run(experiment, setup).method
    assert described[before:] == [changed]


@pytest.mark.parametrize("name", ["distances", "voice-accuracy", "unlinkability"])
def test_progress_rises_until_it_is_cancelled(name):
    told = []

    def progress(done):
        told.append(done)
        if done > 0.45:
            raise Cancelled

    with pytest.raises(Cancelled):
        BENCH.run(EXPERIMENTS[name], EXPERIMENTS[name].setup(), progress)
    assert told == pytest.approx(sorted(told))
    assert told[-1] < 0.6


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["distances", "--epsilon", "nan"], 2, "--epsilon must be a number from 0.1 to 0.9"),
        (["privacy", "--n", 10, "--m", 20], 2, "M must be at most N = 10"),
        (["distances", "--plot", "plot.docx"], 2, "must end in .png or .svg"),
        (["face-accuracy", "--people", 3], 2, "needs 4 people"),
        (["independence", SAMPLE_FACES], 3, "not a sound recording"),
        (["report", "--faces", "missing", "--out", "report.html"], 2, "missing is not a folder"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(cli, arguments, code, words):
    reply = cli("lab", *arguments)
    assert reply.code == code
    assert words in reply.err


def test_an_output_goes_through_a_link_and_never_replaces_a_pipe(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(tmp_path / "table.csv")
    assert [cli("lab", "privacy", "--keys", 5, "--csv", path).code for path in (pipe, link)] == [2, 0]
    assert pipe.is_fifo()
    assert (tmp_path / "table.csv").read_text(encoding="utf-8").startswith("Tau,")


def test_the_report_is_one_page_that_shows_names_as_text_and_says_what_did_not_run(cli, tmp_path, monkeypatch):
    few = {name: EXPERIMENTS[name] for name in ("face-accuracy", "privacy", "correlation")}
    monkeypatch.setattr(report, "EXPERIMENTS", few)
    folder, page, tags = shutil.copytree(SAMPLE_FACES, tmp_path / "R&D; é"), tmp_path / "report.html", []
    reply = cli("lab", "report", "--faces", folder, "--out", page, "--keys", 1, "--people", 3, "--json")
    assert [*reply.json["findings"]] == [
        "privacy",
        *(f"correlation-{e}" for e in ("face-pixels", "face-builtin", "voice-builtin")),
    ]
    assert [*reply.json["not_run"]] == ["face-accuracy"]
    parser, text = HTMLParser(), page.read_text(encoding="utf-8")
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    links = [value for _, attributes in tags for name, value in attributes.items() if name in ("src", "href")]
    assert sum(tag == "img" for tag, _ in tags) == 2 + 3 * 3
    assert all(link.startswith(("data:image/", "data:text/csv;", "#")) for link in links)
    assert "R&amp;D; é" in text
    assert "Not run. This needs 4 people" in text
