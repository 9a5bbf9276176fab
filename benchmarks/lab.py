"""Time every experiment on the samples and on public sets, and see where `lab evaluate` spends its time.

python benchmarks/lab.py --data DATA [--only experiments|evaluate] [--size samples|small|large]
"""

import tempfile
import time
from pathlib import Path

from common import milliseconds, print_table

import click

from reguise.engines.catalogue import ENGINES, Modality, load_engine
from reguise.lab import evaluation, plots
from reguise.lab.bench import FEATURES_DONE, Bench
from reguise.lab.catalogue import EXPERIMENTS, Experiment, Setup
from reguise.lab.report import engines_reported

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
    return [*laps, milliseconds(lambda: plots.save(scratch / "plot.png", experiment.title, result.figures)) / 1000]


def time_experiments(data: Path, size: str, scratch: Path) -> None:
    """In the report's order and on one bench, so a file's features are paid for by the first experiment to use it."""
    bench, sets, rows, total = Bench(), SIZES[size], [], 0.0
    for experiment in EXPERIMENTS.values():
        for engine in engines_reported(experiment):
            folder = data / sets[ENGINES[engine].modality] if engine and sets else None
            seconds = time_experiment(bench, experiment, experiment.setup(folder, engine), scratch)
            rows.append([experiment.name, engine or "", folder.name if folder else "", *seconds])
            total += sum(seconds)
    print_table((f"Experiment ({size})", "Engine", "Folder", "Features, s", "Experiment, s", "Plot, s"), rows)
    print(f"\nAll together, as in `lab report`: {total:.0f} s")


def time_evaluation(folder: Path, name: str, scratch: Path) -> list[object]:
    engine, watch = load_engine(name), Stopwatch(evaluation.FEATURES_DONE)
    summary, trials = evaluation.evaluate(engine, folder, progress=watch)
    features, scoring = watch.laps()
    writing = milliseconds(lambda: evaluation.write_scores(scratch / "scores.csv", trials, summary.threshold)) / 1000
    share = f"{features / (features + scoring + writing):.0%}"
    return [name, folder.name, f"{trials.claimed.size * len(trials.scores):,}", features, scoring, writing, share]


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--only", type=click.Choice(["experiments", "evaluate"]))
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option("--engine", "names", type=click.Choice(list(ENGINES)), multiple=True, help="For `lab evaluate`.")
def main(data: Path, only: str | None, sizes: tuple[str, ...], names: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if only != "experiments":
            chosen = names or [name for name, listing in ENGINES.items() if listing.installed]
            rows = [time_evaluation(data / EVALUATED[ENGINES[name].modality], name, Path(scratch)) for name in chosen]
            print_table(
                ("lab evaluate", "Folder", "Trials", "Features, s", "Scoring, s", "CSV, s", "On features"), rows
            )
        if only != "evaluate":
            for size in sizes:
                time_experiments(data, size, Path(scratch))


if __name__ == "__main__":
    main()
