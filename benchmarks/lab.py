"""Time the lab's report, each of its experiments, and `lab evaluate`, on the samples and on public sets.

python benchmarks/lab.py --data DATA [--only report|experiments|evaluate] [--size samples|small|large]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import milliseconds, print_table

import click

from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.lab import save_plot
from reguise.lab.accuracy import evaluation
from reguise.lab.bench import FEATURES_DONE, Bench
from reguise.lab.catalogue import EXPERIMENTS
from reguise.lab.choices import Experiment, Setup

SIZES = {
    "samples": None,
    "small": {Modality.FACE: "face/orl", Modality.VOICE: "voice/digits"},
    "large": {Modality.FACE: "face/lfw", Modality.VOICE: "voice/phrases"},
}
EVALUATED = {Modality.FACE: "face/lfw", Modality.VOICE: "voice/phrases"}


class Stopwatch:
    """A `Progress` that notes when the work reaches one fraction."""

    def __init__(self, fraction: float) -> None:
        self._fraction = fraction
        self._start = time.perf_counter()
        self._reached: float | None = None

    def __call__(self, done: float) -> None:
        if self._reached is None and done >= self._fraction:
            self._reached = time.perf_counter()

    def laps(self) -> tuple[float, float]:
        """The seconds before that fraction, and since."""
        reached = self._reached or self._start
        return reached - self._start, time.perf_counter() - reached


def time_experiment(bench: Bench, experiment: Experiment, setup: Setup, scratch: Path) -> list[float]:
    watch = Stopwatch(FEATURES_DONE if experiment.engines else 0)
    result = bench.run(experiment, setup, watch)
    laps = watch.laps()
    return [*laps, milliseconds(lambda: save_plot(result, scratch / "plot.png")) / 1000]


def time_experiments(data: Path, size: str, scratch: Path) -> None:
    """On one bench, so a file's features are paid for by the first experiment to use it."""
    bench, sets, rows = Bench(), SIZES[size], []
    folders = {modality: data / sets[modality] if sets else None for modality in Modality}
    for experiment in EXPERIMENTS.values():
        folder = folders[ENGINES[experiment.engines[0]].modality] if experiment.engines else None
        setup = experiment.setup(folder)
        rows.append([experiment.name, setup.engine, *time_experiment(bench, experiment, setup, scratch)])
    print_table((f"Experiment ({size})", "Engine", "Features, s", "Experiment, s", "Plot, s"), rows)


def time_report(scratch: Path) -> None:
    """The whole command, from a new process."""
    command = [sys.executable, "-c", "from reguise_desktop.entry import main; main()", "lab", "report"]
    wall = milliseconds(lambda: subprocess.run([*command, "--out", scratch / "report.html"], check=True)) / 1000
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print_table(("lab report", "Wall, s", "CPU, s"), [["samples", wall, used.ru_utime + used.ru_stime]])


def time_evaluation(folder: Path, name: str, scratch: Path) -> list[object]:
    engine, watch = load_engine(name), Stopwatch(evaluation.FEATURES_DONE)
    _, decisions = evaluation.evaluate(engine, folder, progress=watch)
    trials = decisions.trials
    features, scoring = watch.laps()
    writing = milliseconds(lambda: evaluation.write_scores(scratch / "scores.csv", decisions)) / 1000
    share = f"{features / (features + scoring + writing):.0%}"
    return [name, folder.name, f"{trials.claimed.size * len(trials.scores):,}", features, scoring, writing, share]


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--only", type=click.Choice(["report", "experiments", "evaluate"]))
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option("--engine", "names", type=click.Choice(list(ENGINES)), multiple=True, help="For `lab evaluate`.")
def main(data: Path, only: str | None, sizes: tuple[str, ...], names: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if only in (None, "report"):
            time_report(Path(scratch))
        if only in (None, "evaluate"):
            chosen = names or [name for name, listing in ENGINES.items() if listing.installed]
            rows = [time_evaluation(data / EVALUATED[ENGINES[name].modality], name, Path(scratch)) for name in chosen]
            print_table(
                ("lab evaluate", "Folder", "Trials", "Features, s", "Scoring, s", "CSV, s", "On features"), rows
            )
        if only in (None, "experiments"):
            for size in sizes:
                time_experiments(data, size, Path(scratch))


if __name__ == "__main__":
    main()
