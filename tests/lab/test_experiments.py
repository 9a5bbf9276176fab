"""The papers' results, on the samples."""

import shutil

import numpy as np
import pytest

from reguise.errors import Cancelled
from reguise.lab import EXPERIMENTS, Bench
from reguise.lab.data import extraction
from reguise.lab.output.results import Style
from reguise.protection import layers
from reguise_resources import ROOT, SAMPLE_FACES


@pytest.fixture
def run(bench):
    return lambda name, engine=None, **numbers: bench.run(
        EXPERIMENTS[name], EXPERIMENTS[name].setup(None, engine, **numbers)
    )


@pytest.fixture
def table(run):
    def rows(*arguments, **numbers):
        result = run(*arguments, **numbers)
        return [dict(zip(result.header, row, strict=True)) for row in result.rows]

    return rows


def test_the_samples_fit_in_six_megabytes_and_say_whose_they_are():
    assert sum(path.stat().st_size for path in (ROOT / "samples").rglob("*") if path.is_file()) < 6e6
    assert all((folder / "CREDIT.md").exists() for folder in (ROOT / "samples").iterdir())


def test_simulations_agree_with_the_exact_formulas(table):
    for row in table("distances", keys=40, points=30):
        assert row["One kept, simulated"] == pytest.approx(row["One kept, equation 6"], abs=0.02)
    for row in table("change-bound", keys=20_000):
        assert row["Simulated"] == pytest.approx(row["Exact"], abs=0.012)
    for row in table("biohash-bound"):
        assert row["Simulated"] == pytest.approx(row["Formula"], abs=0.02)
    for row in table("privacy", keys=2000, n=60, m=8):
        assert row["Private, simulated"] == pytest.approx(row["Private, exact"], abs=0.035)


def test_pca_leads_at_a_small_m_and_rp_nears_the_raw_pixels(table):
    eer = {
        (row["Method"], row["M"]): row["EER"] for row in table("face-accuracy", keys=1) if row["Scenario"] != "own-key"
    }
    assert eer["PCA", 10] < eer["RP", 10] < eer["RP", 2]
    assert eer["RP", 400] == pytest.approx(eer["Raw pixels", 17_154], abs=0.02)


def test_only_translation_cancels_a_template_at_every_threshold(table):
    loosest = table("changeability", keys=1)[-1]
    assert loosest["RP, translated"] == loosest["PCARP, translated"] == 1
    assert max(loosest[name] for name in ("RP", "PCARP", "MRP", "BioHashing")) < 1


def test_pcarp_falls_to_two_leaks_and_rp_to_eighty_six_or_to_one_with_examples(table):
    likeness = {(row["Scheme"], row["Leaks"]): row["Likeness"] for row in table("leaks", people=12)}
    average = likeness["Average of the examples", 0]
    # Two leaks give all the components, which are not all of the face.
    assert likeness["PCARP", 1] < likeness["PCARP", 2] == pytest.approx(likeness["PCARP", 10], abs=0.001)
    assert likeness["RP", 2] < 0.2 < average < average + 0.05 < likeness["RP, with examples", 1]
    assert likeness["BioHashing", 2] < likeness["PCARP", 2] < 0.95 < likeness["RP", 86]
    assert likeness["RP", 43] < 0.8


@pytest.mark.parametrize("engine", ["face-builtin", "voice-lpcc"])
def test_a_forgery_outlives_a_reissue_and_a_fresh_matrix_stops_it_only_at_a_small_m(table, engine):
    *rows, _ = (row for row in table("forgery", engine, people=10, keys=1) if row["Thief"] == "Key")
    assert all(row["After a reissue"] == row["Before renewal"] for row in rows)
    assert rows[-1]["Before renewal"] == rows[-1]["After a fresh matrix"] == 1
    assert rows[0]["After a fresh matrix"] < 0.5


def test_a_stolen_token_costs_less_as_m_grows_and_nothing_at_p(table):
    rows = {(row.pop("Case"), row.pop("m")): row for row in table("voice-accuracy", keys=1, people=10)}
    assert rows["Stolen token", 30] == pytest.approx(rows["2DPCA-GMM", 30], abs=2e-4)
    assert rows["Stolen token", 5]["EER"] > rows["Stolen token", 15]["EER"] > rows["Own token", 15]["EER"] == 0
    assert rows["2DPCA-GMM", 30]["EER"] > 0


def test_mixtures_trained_by_em_tell_speakers_apart(table):
    eer = {(row["Case"], row["m"]): row["EER"] for row in table("voice-em", people=8)}
    assert eer["Trained by EM", 27] < min(0.1, eer["Trained by EM", 5])


def test_the_independence_test_enrols_all_the_files_that_it_says(table):
    one, five = (table("independence", keys=1, people=6, enroll=count) for count in (3, 5))
    assert one[0]["Mean"] != five[0]["Mean"]
    assert all(row["Accepted"] == 0 for row in five)


def test_a_histogram_draws_each_score_on_its_own_side_of_the_threshold(run):
    result = run("scores", "face-builtin", keys=1, people=12)
    missed = {scenario.replace("-", " "): fnmr for scenario, _, _, fnmr, *_ in result.rows}
    for chart in (figure for figure in result.figures if figure.series[0].style is Style.HISTOGRAM):
        edges, heights = chart.series[1].x, chart.series[1].y
        drawn_below = np.sum((heights * np.diff(edges))[edges[:-1] < chart.mark[0] - 1e-9])
        assert drawn_below == pytest.approx(missed[chart.title.lower()])


def test_a_neural_template_with_its_key_is_accepted_and_without_it_is_not(engine_named, table):
    shipped = engine_named("face-neural").scheme.m
    rows = table("known-matrix", "face-neural", people=4, keys=1)
    accepted = {row["Case"]: row["SAR"] for row in rows if row["M"] == shipped}
    assert accepted["Key"] > 0.9
    assert accepted["Template alone"] == accepted["Key, but no PIN"] == accepted["Key from before a reissue"] == 0


@pytest.mark.parametrize("engine", ["face-builtin", "voice-lpcc"])
def test_templates_cannot_be_linked_and_the_control_can(table, engine):
    rows = table("unlinkability", engine, keys=2, pairs=300)
    assert max(row["Excess"] for row in rows if not row["Templates"].startswith("Control")) <= 0.05
    assert max(row["Excess"] for row in rows) > 0.8
    assert any(row["Link"] == "Internal distances" for row in rows) == (engine == "voice-lpcc")


def test_a_weakened_offset_is_caught(monkeypatch, table):
    monkeypatch.setattr(layers, "OFFSET_SCALE", 1.0)
    rows = table("unlinkability", "voice-lpcc", keys=1, pairs=60, people=8)
    assert max(row["Excess"] for row in rows if row["Templates"] == "Reissues") > 0.5


def test_a_seed_repeats_a_run_and_another_changes_it(table):
    first, again, other = (table("biohash-bound", seed=seed) for seed in (4, 4, 5))
    assert first == again != other


def test_a_file_is_described_once_until_it_changes(tmp_path, monkeypatch):
    folder, described, real = shutil.copytree(SAMPLE_FACES, tmp_path / "faces"), [], extraction.acquire
    monkeypatch.setattr(extraction, "acquire", lambda *job: described.append(job[1]) or real(*job))
    bench, experiment = Bench(), EXPERIMENTS["scores"]
    setup = experiment.setup(folder, "face-builtin", keys=1, people=2)
    bench.run(experiment, setup)
    changed, before = max(described), len(described)
    changed[0].write_bytes(b"")
    assert "1 file not acquired" in bench.run(experiment, setup).method
    assert described[before:] == [changed]


@pytest.mark.parametrize("name", ["distances", "voice-accuracy", "unlinkability"])
def test_progress_rises_until_it_is_cancelled(bench, name):
    told = []

    def progress(done):
        told.append(done)
        if done > 0.45:
            raise Cancelled

    few = {} if name == "distances" else {"people": 4}
    with pytest.raises(Cancelled):
        bench.run(EXPERIMENTS[name], EXPERIMENTS[name].setup(**few), progress)
    assert told == pytest.approx(sorted(told))
    assert told[-1] < 0.6
