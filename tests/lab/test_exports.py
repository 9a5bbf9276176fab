"""What the commands print and write."""

import csv
import os
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from PIL import Image

from reguise import lab
from reguise.errors import UsageError
from reguise.files import BACKUP_MAGIC
from reguise.lab import EXPERIMENTS
from reguise.lab.output import report
from reguise_resources import SAMPLE_FACES

WRITERS = [("scores", "--csv"), ("compare", "--curves"), ("evaluate", "--scores")]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["preprocessing", "change-bound", "correlation", "matrix", "unlinkability"])
def test_a_command_gives_a_plot_a_table_and_sentences(cli, tmp_path, npz, name):
    data = [npz] if EXPERIMENTS[name].schemes else []
    reply = cli("lab", name, *data, "--plot", tmp_path / "p.png", "--csv", tmp_path / "t.csv", "--json")
    assert reply.code == 0, reply.out
    assert all(reply.json[part].endswith(".") for part in ("finding", "reading", "method"))
    expected = [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in reply.json["rows"]]
    assert rows_of(tmp_path / "t.csv") == expected
    assert Image.open(tmp_path / "p.png").convert("L").getextrema()[0] < 60
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.npz", "p.png", "t.csv"]


def test_the_papers_example_is_printed_beside_its_simulation(cli):
    reply = cli("lab", "distances", "--m", 200, "--epsilon", 0.3, "--keys", 20)
    assert "probability 99.68% (simulated: 99." in " ".join(reply.out.split())


def test_a_figure_is_saved_alone_and_marked_with_its_data_engine_and_seed(tmp_path):
    result = lab.run("scores", SAMPLE_FACES, engine="face-builtin", seed=7, keys=1)
    for ending in ("svg", "png", "pdf"):
        lab.save_plot(result, tmp_path / f"det.{ending}", 2)
    text = " ".join(each.text for each in ElementTree.parse(tmp_path / "det.svg").iterfind(".//{*}text"))
    assert "False match rate (FMR)" in text
    assert "Density" not in text
    for mark in (text, Image.open(tmp_path / "det.png").text["Description"]):
        assert all(words in mark for words in ("face-builtin", "on faces: 4 people", "Seed: 7."))
    assert b"Seed: 7." in (tmp_path / "det.pdf").read_bytes()


def test_a_figure_for_a_paper_has_its_size_and_limits_and_no_title_or_footer(cli, tmp_path, npz):
    look = ["--figure", 2, "--size", 3.5, 2.5, "--xlim", 0.5, 30, "--ylim", 2, 60, "--bare"]
    assert cli("lab", "scores", npz, "--plot", tmp_path / "det.svg", *look).code == 0
    figure = ElementTree.parse(tmp_path / "det.svg").getroot()
    words = [each.text for each in figure.iterfind(".//{*}text") if each.text]
    assert (figure.get("width"), figure.get("height")) == ("252pt", "180pt")
    assert [word for word in words if word.endswith("%")] == ["1%", "5%", "20%", "5%", "20%", "50%"]
    assert not [word for word in words if "DET" in word or "Seed" in word]


@pytest.mark.sweep
def test_the_report_on_the_samples_is_whole_and_short_and_a_pdf_when_so_named(bench, tmp_path):
    results = [section.outcome for section in lab.write_report(tmp_path / "r.pdf", bench=bench)]
    words = " ".join([*report.OPENING, *(f"{each.finding} {each.reading} {each.method}" for each in results)])
    assert len(words.split()) < 2000
    assert "billion" not in words
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF-")


def test_each_figure_goes_into_a_folder(cli, tmp_path):
    assert cli("lab", "biohash-bound", "--figures", tmp_path / "new", "--format", "svg").code == 0
    assert sorted(path.name[:13] for path in (tmp_path / "new").glob("*.svg")) == ["biohashing-1-", "biohashing-2-"]


def test_a_det_curve_is_written_whole_and_agrees_with_the_table(cli, tmp_path, npz):
    reply = cli("lab", "compare", npz, "--scheme", "rp", "--m", 4, "--m", 20, "--curves", tmp_path / "c.csv", "--json")
    for row in reply.json["rows"][:2]:
        points = [each for each in rows_of(tmp_path / "c.csv") if each["Series"] == f"RP, M = {row['M']}"]
        assert {float(each["X"]) for each in points} >= {0, 1}
        assert all(each["Threshold"] for each in points)
        best = min(float(each["Y"]) for each in points if float(each["X"]) <= 0.01)
        assert best == pytest.approx(row["FNMR at FMR 1%"])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["distances", "--epsilon", "nan"], 2, "epsilon must be a number from 0.1 to 0.9"),
        (["privacy", "--n", 10, "--m", 20], 2, "M must be at most N = 10"),
        (["privacy", "--tau", 80], 2, "from 0.01 to 4"),
        (["distances", "--plot", "plot.docx"], 2, "must end in .png or .svg or .pdf"),
        (["biohash-bound", "--plot", "plot.png", "--figure", 3], 2, "numbered from 1 to 2"),
        (["biohash-bound", "--bare"], 2, "--bare needs --plot"),
        (["biohash-bound", "--plot", "plot.png", "--size", 3, "nan"], 2, "from 2 to 20 inches"),
        (["biohash-bound", "--plot", "plot.png", "--ylim", 0, 1], 2, "two rising numbers above 0"),
        (["report", "--out", "report.docx"], 2, "must end in .html or .pdf"),
        (["face-accuracy", "--people", 3], 2, "needs 4 people"),
        (["scores", "--scheme", "rot13"], 2, "cannot use the scheme 'rot13'"),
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
    assert (tmp_path / "table.csv").read_text(encoding="utf-8").startswith("M,")


@pytest.mark.parametrize(
    ("ending", "arguments"),
    [
        (".csv", ["scores", "DATA", "--csv"]),
        (".csv", ["scores", "DATA", "--curves"]),
        (".csv", ["evaluate", "DATA", "--scores"]),
        (".pdf", ["scores", "DATA", "--plot"]),
        (".npz", ["features", SAMPLE_FACES, "--engine", "face-pixels", "--out"]),
        (".html", ["report", "--out"]),
    ],
)
def test_no_export_replaces_a_stations_files_or_a_backup(cli, station, tmp_path, npz, ending, arguments):
    (backup := tmp_path / f"backup{ending}").write_bytes(BACKUP_MAGIC + b"and the rest")
    (link := tmp_path / f"link{ending}").symlink_to(tmp_path / "station" / "store.db")
    for target in (backup, link, tmp_path / "station" / "vault.db", tmp_path / "passphrase"):
        before = target.read_bytes()
        assert cli("lab", *(npz if each == "DATA" else each for each in arguments), target).code == 2
        assert target.read_bytes() == before


def test_a_result_does_not_replace_the_vectors_that_it_came_from(cli, vectors, tmp_path):
    lab.write_vectors(path := tmp_path / "mine.csv", vectors)
    before = path.read_bytes()
    assert [cli("lab", *command, path, option, path).code for *command, option in WRITERS] == [2, 2, 2]
    assert path.read_bytes() == before


def test_figures_are_all_saved_or_none(tmp_path):
    result = lab.run("biohash-bound")
    first, _ = lab.save_figures(result, tmp_path, "svg")
    first.unlink()
    with pytest.raises(UsageError, match="already exists"):
        lab.save_figures(result, tmp_path, "svg", may_replace=False)
    assert not first.exists()


def test_the_report_is_one_page_that_shows_names_as_text_and_says_what_did_not_run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "TOPICS", report.TOPICS[:1])
    monkeypatch.setattr(report, "default_engine", lambda _: "face-builtin")
    folder, page, tags = shutil.copytree(SAMPLE_FACES, tmp_path / "R&D; <b>é"), tmp_path / "report.html", []
    reply = cli("lab", "report", "--faces", folder, "--out", page, "--keys", 1, "--people", 3, "--json")
    assert ([*reply.json["findings"]], [*reply.json["not_run"]]) == (
        ["scores-face-builtin"],
        ["face-accuracy-face-pixels"],
    )
    parser, text = HTMLParser(), page.read_text(encoding="utf-8")
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    links = [value for _, attributes in tags for name, value in attributes.items() if name in ("src", "href")]
    assert sum(tag == "img" for tag, _ in tags) == 2
    assert all(link.startswith(("data:image/", "data:text/csv;", "#")) for link in links)
    assert "R&amp;D; &lt;b&gt;é" in text
    assert "Not run. This needs 4 people" in text
