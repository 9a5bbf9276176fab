"""A student's own vectors and scheme."""

import csv

import numpy as np
import pytest

from reguise import lab
from reguise.errors import UsageError
from reguise.lab import EXPERIMENTS
from reguise.lab.choices import SCHEMES
from reguise.lab.data.vectors import read_vectors
from reguise_resources import SAMPLE_FACES

ON_VECTORS = [name for name, each in EXPERIMENTS.items() if each.takes_vectors]
SIGNS = """
class Signs:
    def __init__(self, n, m, random):
        self.planes = random.standard_normal((n, m))

    def protect(self, vectors):
        return vectors @ self.planes > 0

    def compare(self, templates, probes):
        return (templates[:, None] == probes).mean(axis=2)
"""
ROWS = [[1.5, -2, 3], [1, 2, 0.25], [0, 1, 7]]


@pytest.fixture
def signs(tmp_path):
    (path := tmp_path / "signs.py").write_text(SIGNS)
    return path


@pytest.mark.parametrize("name", ON_VECTORS)
def test_each_experiment_takes_vectors_with_and_without_a_users_scheme(cli, npz, signs, name):
    quick = ["--pairs", 40] if name == "unlinkability" else []
    quick += ["--keys", 1] if name != "matrix" else []
    plain, own = (cli("lab", name, npz, "--json", *quick, *more) for more in ([], ["--scheme", signs]))
    assert (plain.code, own.code) == (0, 0), plain.out + own.out
    assert "Vectors from mine.npz: " in plain.json["method"]
    assert "Signs" in own.out
    assert own.json["rows"] != plain.json["rows"]


@pytest.mark.parametrize("scheme", ["iom", "commitment"])
@pytest.mark.parametrize("name", ON_VECTORS)
def test_each_experiment_runs_the_example_schemes(vectors, name, scheme):
    quick = {"pairs": 40, "keys": 1} if name == "unlinkability" else {} if name == "matrix" else {"keys": 1}
    result = lab.run(name, vectors, scheme=scheme, **quick)
    assert SCHEMES[scheme] in f"{result.finding} {result.method}"
    assert all(np.isfinite(cell) for row in result.rows for cell in row if isinstance(cell, float))


def test_vectors_are_compared_by_cosine_and_a_persons_first_rows_enrol(cli, tmp_path):
    (path := tmp_path / "v.csv").write_text("b,0,2,0\na,5,0,0\na,3,4,0\nb,0,0,-9\n")
    assert cli("lab", "evaluate", path, "--enroll", 1, "--scores", tmp_path / "s.csv").code == 0
    with (tmp_path / "s.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["scenario"] == "unprotected"]
    scores = {row["claimed"] + row["actual"]: float(row["score"]) for row in rows}
    assert scores == pytest.approx({"aa": 0.6, "ba": 0.8, "ab": 0, "bb": 0})


@pytest.mark.parametrize(
    "contents",
    [
        "é,1.5,-2,3\n007,1,2,0.25\né,0,1,7".encode(),
        "person,x1,x2,x3\r\né,1.5,-2,3\r\n007,1,2,0.25\r\n\r\né,0,1,7\r\n".encode("utf-8-sig"),
        "My vectors\n\nwho;0;1;2\né;1,5;-2;3\n007;1;2;0,25\né;0;1;7\n".encode("cp1252"),
        "é\t1.5e0\t-2\t3\n'007\t1\t2\t.25\né\t0\t1\t7\n".encode("utf-16"),
        ",label,0,1,2\n0,é,1.5,-2,3\n1,007,1,2,0.25\n2,é,0,1,7\n".encode(),
    ],
    ids=["plain", "header", "european", "unicode-text", "pandas"],
)
def test_a_table_is_read_as_spreadsheets_and_scripts_save_it(tmp_path, contents):
    (path := tmp_path / "v.csv").write_bytes(contents)
    read = read_vectors(path)
    assert (read.vectors.tolist(), read.labels) == (ROWS, ["é", "007", "é"])


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ("", "holds no vectors"),
        ("a,1,2,3\nb,1,2\na,4,2,3", "line 2: it has 2 numbers"),
        ("a,5,2,3\nb,5,2,3\nb,1", "line 3: it has 1 number"),
        ("a,1,2,3\nb,1,nan,3", "line 2: column 3 is 'nan'"),
        ("a,1,2,3\n,1,2,3", "line 2: it names no person"),
        ("a,5,2,3\nb,0,0,0", "vector 2, of b, has no direction"),
        ('a,"1,234",2,3\nb,1,2,3', "could mark decimals or thousands"),
    ],
)
def test_a_wrong_table_is_refused_by_its_line(tmp_path, contents, words):
    (path := tmp_path / "v.csv").write_text(contents)
    with pytest.raises(UsageError, match=words):
        read_vectors(path)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": ROWS}, "must hold the arrays vectors and labels"),
        ({"vectors": ROWS, "labels": ["a", "b"]}, "for each label"),
        ({"vectors": ROWS, "labels": np.array(["a", "b", "c"], object)}, "unsafe to load"),
    ],
)
def test_wrong_arrays_are_refused_and_nothing_is_unpickled(tmp_path, arrays, words):
    np.savez(path := tmp_path / "v.npz", **arrays)
    with pytest.raises(UsageError, match=words):
        read_vectors(path)


@pytest.mark.parametrize("ending", [".csv", ".npz"])
def test_vectors_come_back_as_they_were_written(tmp_path, ending):
    lab.write_vectors(path := tmp_path / f"v{ending}", lab.Vectors(ROWS, ["=1+1", "김민수", "O'Neil, José"]))
    read = read_vectors(path)
    assert (read.vectors.tolist(), read.labels) == (ROWS, ["=1+1", "김민수", "O'Neil, José"])


def test_exported_features_score_as_the_engine_does(cli, tmp_path):
    reply = cli("lab", "features", SAMPLE_FACES, "--engine", "face-builtin", "--out", tmp_path / "f.csv")
    assert "unprotected" in reply.out
    scores = []
    for source in ([tmp_path / "f.csv"], [SAMPLE_FACES, "--engine", "face-builtin"]):
        cli("lab", "evaluate", *source, "--enroll", 1, "--scores", tmp_path / "s.csv")
        with (tmp_path / "s.csv").open(newline="") as file:
            scores.append([float(row["score"]) for row in csv.DictReader(file) if row["scenario"] == "unprotected"])
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_any_features_go_under_any_scheme_on_one_det_plot(bench, vectors, signs):
    curves = [lab.CurveChoice(vectors, "", scheme, 6) for scheme in (*SCHEMES, signs) if scheme != "prp-em"]
    curves += [lab.CurveChoice(None, "voice-lpcc", scheme, 10) for scheme in ("prp-em", "biohashing")]
    result = bench.run(EXPERIMENTS["compare"], EXPERIMENTS["compare"].setup(curves=curves, keys=1, people=8))
    assert len({series.label for series in result.figures[0].series}) == len(curves)
    assert all(row[result.header.index("EER")] < 0.5 for row in result.rows)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("self.planes > 0", "self.plane", "Signs failed at line 7: AttributeError"),
        ("self.planes > 0", "self.planes[:, 0]", "Signs.protect must return a row"),
        (".mean(axis=2)", ".mean(axis=2) * float('nan')", "not all of it finite"),
        ("    def protect", "    def fit(self, rows, labels): pass\n    def protect", "Make it a @staticmethod"),
        ("    def protect", "    fit = staticmethod(lambda *_: len)\n    def protect", "fit's function must return"),
        ("def protect", "def hide", "must define one class with a protect method"),
        ("class Signs:", "class Signs", "SyntaxError"),
    ],
)
def test_a_mistake_in_a_scheme_is_named(cli, npz, signs, old, new, words):
    signs.write_text(SIGNS.replace(old, new))
    reply = cli("lab", "scores", npz, "--scheme", signs)
    assert reply.code == 2
    assert words in reply.err


def test_a_scheme_with_the_name_of_one_of_the_papers_does_not_take_its_place(npz, signs):
    signs.write_text(SIGNS.replace("Signs", "RP"))
    assert {"RP", "RP (yours)"} <= {scheme for scheme, *_ in lab.run("leaks", npz, scheme=signs).rows}


def test_the_attacks_see_through_a_scheme_that_only_shuffles(vectors):
    class Shuffle:
        def __init__(self, n, m, random):
            self.order = random.permutation(n)

        def protect(self, vectors):
            return vectors[:, self.order]

    stolen = lab.run("known-matrix", vectors, scheme=Shuffle, keys=1)
    assert all(likeness > 0.999 for case, _, likeness, _ in stolen.rows if case == "Key")
    linked = {row[1]: row[4] for row in lab.run("unlinkability", vectors, scheme=Shuffle).rows if row[0][0] == "F"}
    assert linked["Distance"] < 0.1 < 0.2 < linked["Sorted values"]
