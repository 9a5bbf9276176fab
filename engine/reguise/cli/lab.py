"""`reguise lab`: accuracy on a folder of people, and the papers' experiments."""

from __future__ import annotations

import dataclasses
import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, progress, replies, table
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.files import writing
from reguise.lab.catalogue import EXPERIMENTS, PLOT_FORMATS, Experiment

if TYPE_CHECKING:
    from reguise.lab.evaluation import Summary

CAUSES_SHOWN = 5


class OutputFile(click.Path):
    """A file to write, checked before the long work that fills it."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)
        self._suffixes = suffixes

    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Path:
        super().convert(value, param, ctx)
        path = Path(value)
        # The file is replaced whole, which would destroy a pipe, a device or a link.
        with writing(path):
            if path.exists() and not path.is_file():
                self.fail(f"{path} is not an ordinary file.", param, ctx)
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            self.fail(f"{path.parent} is not a folder that you can write to.", param, ctx)
        if self._suffixes and path.suffix.lower() not in self._suffixes:
            self.fail(f"The name must end in {' or '.join(self._suffixes)}.", param, ctx)
        return path.resolve() if path.is_symlink() else path


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def lab() -> None:
    """Measure the engines and run the papers' experiments. Nothing here needs or touches a station."""


@lab.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--engine", "name", type=click.Choice(list(ENGINES)), required=True)
@click.option("--enroll", type=click.IntRange(1), metavar="N", help="Files a person enrols.  [3 images, 5 utterances]")
@click.option("--with-pin", is_flag=True, help="Use the threshold for a PIN, which the impostors know too.")
@click.option("--scores", type=OutputFile(), metavar="FILE.csv", help="Write every trial here.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the keys.")
@replies
def evaluate(folder: Path, name: str, enroll: int | None, with_pin: bool, scores: Path | None, seed: int) -> Reply:
    """Measure an engine's error rates on DIR/PERSON/FILE.

    Each person's first N files in name order are enrolled, and every other file is tried against everyone.
    """
    from reguise.lab import evaluation

    engine = load_engine(name)
    with progress("Evaluating") as advance:
        summary, trials = evaluation.evaluate(engine, folder, enroll, with_pin, seed, advance)
    if scores:
        with progress("Writing scores") as advance:
            evaluation.write_scores(scores, trials, summary.threshold, advance)
    if summary.scenarios:
        return Reply(dataclasses.asdict(summary), _describe(summary))
    nothing = evaluation.too_few(trials.subjects)
    data = {"error": nothing.code, "message": str(nothing), **dataclasses.asdict(summary)}
    return Reply(data, _describe(summary), nothing.exit_code)


def _describe(summary: Summary) -> str:
    from reguise.lab.wording import interval, percent

    failed = summary.not_acquired
    header = ("Scenario", "EER", "False matches (95% interval)", "False non-matches (95% interval)")
    rates = [
        (scenario, percent(found.eer), interval(found.false_match), interval(found.false_non_match))
        for scenario, found in summary.scenarios.items()
    ]
    return "\n".join(
        [
            f"{summary.engine} at threshold {summary.threshold:g}{' (with a PIN)' if summary.with_pin else ''}",
            f"People: {summary.people:,}, and {summary.left_out:,} left out for too few files. "
            f"Files enrolled a person: {summary.enroll}. Probes: {summary.probes:,}.",
            *(["The impostor trials are a seeded sample."] if summary.sampled else []),
            "",
            table(header, rates) if rates else "Too few files were usable to compare people.",
            "",
            f"Not acquired, and counted as false non-matches: {failed.enrolments:,} of {summary.people:,} "
            f"enrolments and {failed.probes:,} of {summary.probes:,} probes.",
            *([f"Files that an enrolment did without: {failed.enrolment_files:,}."] if failed.enrolment_files else []),
            *(f"  {count:,} x {cause}" for cause, count in list(failed.causes.items())[:CAUSES_SHOWN]),
        ]
    )


@lab.command()
@click.option("--faces", type=click.Path(path_type=Path), metavar="DIR", help="[the sample faces]")
@click.option("--voices", type=click.Path(path_type=Path), metavar="DIR", help="[the sample voices]")
@click.option("--out", type=OutputFile(), metavar="FILE.html", required=True)
@click.option("--people", type=int, help="The most people to use.  [each experiment's own]")
@click.option("--keys", type=int, help="How many times to repeat, under new keys.  [each experiment's own]")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the keys and any sample.")
@replies
def report(faces: Path | None, voices: Path | None, out: Path, **choices: int | None) -> Reply:
    """Write every experiment into one HTML page."""
    from reguise.lab.report import write_report

    with progress("Running the experiments") as advance:
        given = {name: value for name, value in choices.items() if value is not None}
        sections = write_report(out, faces, voices, advance, None, **given)
    findings = {s.anchor: s.outcome.finding for s in sections if not isinstance(s.outcome, str)}
    not_run = {s.anchor: s.outcome for s in sections if isinstance(s.outcome, str)}
    lines = [
        f"Wrote {len(findings)} experiments to {out}.",
        *(f"{name} did not run. {why}" for name, why in not_run.items()),
    ]
    return Reply({"out": str(out), "findings": findings, "not_run": not_run}, "\n".join(lines))


def _command(experiment: Experiment) -> click.Command:
    @click.option("--plot", type=OutputFile(*PLOT_FORMATS), metavar="FILE", help="Write the plot here: .png or .svg.")
    @click.option("--csv", type=OutputFile(), metavar="FILE", help="Write the table here.")
    @replies
    def run(
        plot: Path | None, csv: Path | None, folder: Path | None = None, engine: str = "", **numbers: float
    ) -> Reply:
        setup = experiment.setup(folder, engine, **numbers)
        from reguise.lab.bench import Bench
        from reguise.lab.wording import shown
        from reguise.spreadsheet import write_csv

        with progress(experiment.title) as advance:
            result = Bench().run(experiment, setup, advance)
        if csv:
            write_csv(csv, result.header, result.rows)
        if plot:
            from reguise.lab.plots import save

            save(plot, experiment.title, result.figures)
        words = {"finding": result.finding, "reading": result.reading, "method": result.method}
        rows = [dict(zip(result.header, row, strict=True)) for row in result.rows]
        text = [table(result.header, [[*map(shown, row)] for row in result.rows])]
        text += [textwrap.fill(paragraph, 100) for paragraph in words.values()]
        text += [] if plot else ["Add --plot FILE.png for the plot, and --csv FILE for the table."]
        return Reply({"experiment": experiment.name, **words, "rows": rows}, "\n\n".join(text))

    params: list[click.Parameter] = [
        click.Option(
            [f"--{n.name}"], type=int if n.whole else float, default=n.default, show_default=True, help=n.meaning
        )
        for n in experiment.numbers
    ]
    words = experiment.question
    if experiment.engines:
        params.insert(0, click.Argument(["folder"], metavar="[DIR]", type=click.Path(path_type=Path), required=False))
        words += "\n\nDIR holds a folder for each person. Without it, the sample media are used."
    if len(engines := experiment.engines) > 1:
        params.insert(1, click.Option(["--engine"], type=click.Choice(engines), default=engines[0], show_default=True))
    summary = f"{experiment.group}: {experiment.title[0].lower()}{experiment.title[1:]}."
    return click.command(experiment.name, params=params, help=words, short_help=summary)(run)


for _experiment in EXPERIMENTS.values():
    lab.add_command(_command(_experiment))
