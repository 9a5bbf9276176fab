"""`reguise lab`: accuracy on a folder of people or a file of vectors, and the papers' experiments."""

from __future__ import annotations

import dataclasses
import itertools
import math
import os
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reguise.cli.common import Reply, progress, replies, table
from reguise.engines.catalogue import ENGINES, load_engine
from reguise.files import writing
from reguise.lab.catalogue import EXPERIMENTS, FMR, USUAL_M
from reguise.lab.choices import PLOT_FORMATS, SCHEMES, CurveChoice, Experiment, Number, Reads, is_vectors

if TYPE_CHECKING:
    from reguise.lab.accuracy.evaluation import Summary
    from reguise.lab.output.results import Result

CAUSES_SHOWN = 5
AS_AT_A_STATION = "Each attempt is decided as at a station of these people, which may move that threshold."
FOLDER_HELP = "DATA is a folder that holds a folder for each person."
DATA_HELP = (
    "DATA is a folder that holds a folder for each person, or your own features: VECTORS.csv, where each row is a "
    "person and then the numbers, or VECTORS.npz with the arrays vectors and labels."
)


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


def _require_distinct(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """An export may replace an earlier one, and an input file of vectors would pass for that."""
    named = [path.resolve() for path in (*set(inputs), *outputs) if path]
    if twice := next((path for path in outputs if path and named.count(path.resolve()) > 1), None):
        raise click.UsageError(f"{twice} is named twice, and writing it would destroy the other. Choose another name.")


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def lab() -> None:
    """Measure the engines and run the papers' experiments. Nothing here needs or touches a station."""


def _number_option(number: Number, *, multiple: bool = False) -> click.Option:
    return click.Option(
        [f"--{number.name}"],
        type=int if number.whole else float,
        default=None if multiple else number.default,
        show_default=True,
        multiple=multiple,
        help=number.meaning,
    )


def _scheme_option(schemes: tuple[str, ...], *, multiple: bool = False) -> click.Option:
    words = f"{', '.join(schemes)}, or a scheme of your own as FILE.py or FILE.py:CLASS.  [default: {schemes[0]}]"
    return click.Option(["--scheme"], metavar="SCHEME", multiple=multiple, help=words)


@lab.command(params=[_scheme_option(tuple(SCHEMES)), _number_option(USUAL_M), _number_option(FMR)], epilog=DATA_HELP)
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--engine", type=click.Choice(list(ENGINES)), help="Needed for a folder.")
@click.option("--enroll", type=click.IntRange(1), metavar="N", help="Files a person enrols.  [3 images, 5 utterances]")
@click.option("--with-pin", is_flag=True, help="Use the threshold for a PIN, which the impostors know too.")
@click.option("--threshold", type=click.FloatRange(-1e12, 1e12), help="Count the errors at this score instead.")
@click.option("--scores", type=OutputFile(), metavar="FILE.csv", help="Write every trial here.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the keys.")
@replies
def evaluate(
    data: Path,
    engine: str | None,
    enroll: int | None,
    with_pin: bool,
    scores: Path | None,
    seed: int,
    threshold: float | None,
    **choices: Any,
) -> Reply:
    """Measure error rates on a folder of people, or on your own vectors.

    Each person's first N files in name order, or first N rows, are enrolled, and every other is tried against everyone.
    """
    setup = EXPERIMENTS["scores"].setup(data, engine, **choices)
    _require_distinct([data], scores)
    if threshold is not None and math.isnan(threshold):
        raise click.BadParameter("It must be a number.", param_hint="--threshold")
    if not engine and not is_vectors(data):
        raise click.MissingParameter("A folder needs one.", param_hint="'--engine'", param_type="option")
    from reguise.lab.accuracy import evaluation
    from reguise.lab.data.datasets import too_few

    with progress("Evaluating") as advance:
        summary, decisions = evaluation.evaluate(
            load_engine(engine) if engine else None,
            data,
            enroll,
            with_pin,
            seed,
            advance,
            scheme=setup.scheme,
            m=setup.m,
            fmr=setup.fmr,
            threshold=threshold,
        )
    if scores:
        with progress("Writing scores") as advance:
            evaluation.write_scores(scores, decisions, advance)
    if summary.scenarios:
        return Reply(dataclasses.asdict(summary), _describe(summary))
    nothing = too_few(decisions.trials.subjects)
    failure = {"error": nothing.code, "cause": nothing.cause.code, "message": str(nothing)}
    return Reply(failure | dataclasses.asdict(summary), _describe(summary), nothing.exit_code)


def _describe(summary: Summary) -> str:
    from reguise.lab.output.wording import EER_METHOD, interval, percent

    failed = summary.not_acquired
    fixed = f"FNMR at FMR {100 * summary.fmr:g}%"
    header = ("Scenario", "Threshold", "EER", "False matches (95% interval)", "False non-matches (95% interval)", fixed)
    basis = ", fitted to these scores" if summary.fitted else " (with a PIN)" if summary.with_pin else ""
    rates = [
        (
            scenario,
            f"{found.threshold:.4g}",
            percent(found.eer),
            interval(found.false_match),
            interval(found.false_non_match),
            percent(found.fnmr_at_fmr),
        )
        for scenario, found in summary.scenarios.items()
    ]
    return "\n".join(
        [
            f"{summary.engine} at threshold {summary.threshold:g}{basis}. Scheme: {summary.scheme}, M = {summary.m}.",
            *([AS_AT_A_STATION] if summary.as_at_a_station else []),
            f"People: {summary.people:,}, and {summary.left_out:,} left out for too few files. "
            f"Files enrolled a person: {summary.enroll}. Probes: {summary.probes:,}.",
            *(["The impostor trials are a seeded sample."] if summary.sampled else []),
            "",
            table(header, rates) if rates else "Too few files were usable to compare people.",
            "",
            EER_METHOD,
            f"Not acquired, and counted as false non-matches: {failed.enrolments:,} of {summary.people:,} "
            f"enrolments and {failed.probes:,} of {summary.probes:,} probes.",
            *([f"Files that an enrolment did without: {failed.enrolment_files:,}."] if failed.enrolment_files else []),
            *(f"  {count:,} x {cause}" for cause, count in list(failed.causes.items())[:CAUSES_SHOWN]),
        ]
    )


@lab.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option("--engine", type=click.Choice(list(ENGINES)), required=True)
@click.option("--out", type=OutputFile(".csv", ".npz"), metavar="FILE", required=True, help="A .csv or an .npz.")
@replies
def features(folder: Path | None, engine: str, out: Path) -> Reply:
    """Export an engine's features, unprotected, as vectors.

    There is a row for each file of DIR/PERSON/FILE, or of the samples. They identify those people as their photos or
    recordings do, and cannot be revoked.
    """
    from reguise.lab import Bench, write_vectors

    with progress("Describing") as advance:
        vectors, lost = Bench().features(folder, engine, advance)
    write_vectors(out, vectors)
    rows, length = vectors.vectors.shape
    text = (
        f"Wrote {rows:,} rows of {length:,} numbers to {out}. They are unprotected, so guard them as you would photos."
    )
    missing = f" Files that were not acquired: {lost:,}." if lost else ""
    return Reply({"out": str(out), "rows": rows, "length": length, "not_acquired": lost}, text + missing)


@lab.command(epilog=DATA_HELP)
@click.option("--scheme", metavar="FILE.py", help="A scheme of your own, for each experiment that can take one.")
@click.option("--faces", type=click.Path(path_type=Path), metavar="DATA", help="[the sample faces]")
@click.option("--voices", type=click.Path(path_type=Path), metavar="DATA", help="[the sample voices]")
@click.option("--out", type=OutputFile(), metavar="FILE", required=True, help="An .html or a .pdf.")
@click.option("--people", type=int, help="The most people to use.  [each experiment's own]")
@click.option(
    "--keys", type=int, help="How many times to repeat, under new keys.  [each experiment's own; 1 on the samples]"
)
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the keys and any sample.")
@replies
def report(faces: Path | None, voices: Path | None, out: Path, scheme: str | None, **choices: int | None) -> Reply:
    """Write the main experiments as one HTML page, or a PDF."""
    from reguise.lab.output.report import write_report

    with progress("Running the experiments") as advance:
        given: dict[str, Any] = {name: value for name, value in choices.items() if value is not None}
        sections = write_report(out, faces, voices, advance, scheme=scheme, **given)
    findings = {s.run.anchor: s.outcome.finding for s in sections if not isinstance(s.outcome, str)}
    not_run = {s.run.anchor: s.outcome for s in sections if isinstance(s.outcome, str)}
    lines = [
        f"Wrote {len(findings)} experiments to {out}.",
        *(f"{name} did not run. {why}" for name, why in not_run.items()),
    ]
    return Reply({"out": str(out), "findings": findings, "not_run": not_run}, "\n".join(lines))


def _command(experiment: Experiment) -> click.Command:
    @click.option("--plot", type=OutputFile(*PLOT_FORMATS), metavar="FILE", help="Write the plots: .png, .svg or .pdf.")
    @click.option("--figure", type=click.IntRange(1), metavar="N", help="Have --plot write this figure alone.")
    @click.option(
        "--figures", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write each figure alone."
    )
    @click.option(
        "--format",
        "kind",
        type=click.Choice([each[1:] for each in PLOT_FORMATS]),
        default="pdf",
        show_default=True,
        help="For --figures.",
    )
    @click.option("--size", type=(float, float), metavar="W H", help="The plot's width and height, in inches.")
    @click.option("--xlim", type=(float, float), metavar="LOW HIGH", help="As on the axis, so in percent for a rate.")
    @click.option("--ylim", type=(float, float), metavar="LOW HIGH", help="Likewise.")
    @click.option("--bare", is_flag=True, help="Leave out the title and the footer, for a paper.")
    @click.option("--csv", type=OutputFile(), metavar="FILE", help="Write the table.")
    @click.option("--curves", type=OutputFile(), metavar="FILE", help="Write every point of every chart, as CSV.")
    @replies
    def run(
        plot: Path | None,
        figure: int | None,
        figures: Path | None,
        kind: str,
        csv: Path | None,
        curves: Path | None,
        **choices: Any,
    ) -> Reply:
        if figure and not plot:
            raise click.UsageError("--figure needs --plot FILE.")
        look = {name: choices.pop(name) for name in ("size", "xlim", "ylim", "bare")}
        if not (plot or figures) and (given := next(filter(look.get, look), None)):
            raise click.UsageError(f"--{given} needs --plot FILE or --figures DIR.")
        if experiment.reads is Reads.SEVERAL:
            choices["curves"] = _curves(experiment, *(choices.pop(name) for name in ("data", "engine", "scheme", "m")))
        setup = experiment.setup(**choices)
        sources = (each.data for each in setup.curves or [setup])
        _require_distinct((each for each in sources if isinstance(each, Path)), plot, csv, curves)
        from reguise.lab import Bench
        from reguise.lab.output import exports

        with progress(experiment.title) as advance:
            result = Bench().run(experiment, setup, advance)
        if plot:
            exports.save_plot(result, plot, figure, **look)
        if figures:
            exports.save_figures(result, figures, kind, **look)
        if csv:
            exports.save_table(result, csv)
        if curves:
            exports.save_curves(result, curves)
        return _reply(experiment, result, drawn=bool(plot or figures))

    several = experiment.reads is Reads.SEVERAL
    words = experiment.question
    params: list[click.Parameter] = []
    if experiment.engines:
        data = click.Argument(["data"], type=click.Path(path_type=Path), required=False, nargs=-1 if several else 1)
        default = f"For a folder.  [default: {experiment.engines[0]}]"
        params += [
            data,
            click.Option(["--engine"], type=click.Choice(experiment.engines), multiple=several, help=default),
        ]
        words += f"\n\n{DATA_HELP if experiment.takes_vectors else FOLDER_HELP} Without it, the samples are used."
    if experiment.schemes:
        params.append(_scheme_option(experiment.schemes, multiple=several))
    if several:
        words += (
            "\n\nGive DATA, --engine, --scheme and --m as often as you like: there is a curve for each combination."
        )
    params += [_number_option(number, multiple=several and number.name == "m") for number in experiment.numbers]
    summary = f"{experiment.group}: {experiment.question}"
    return click.command(experiment.name, params=params, help=words, short_help=summary)(run)


def _curves(
    experiment: Experiment,
    data: tuple[Path, ...],
    engines: tuple[str, ...],
    schemes: tuple[str, ...],
    sizes: tuple[int, ...],
) -> list[CurveChoice]:
    """Every combination. Vectors take no engine."""
    sources = [
        (each, engine) for each in data or [None] for engine in (engines if engines and not is_vectors(each) else [""])
    ]
    combinations = itertools.product(sources, schemes or experiment.schemes[:1], sizes or [0])
    return [CurveChoice(*source, scheme, m) for source, scheme, m in combinations]


def _reply(experiment: Experiment, result: Result, *, drawn: bool) -> Reply:
    from reguise.lab.output.wording import shown

    words = {"finding": result.finding, "reading": result.reading, "method": result.method}
    rows = [dict(zip(result.header, row, strict=True)) for row in result.rows]
    titles = [figure.title for figure in result.figures]
    text = [table(result.header, [[*map(shown, row)] for row in result.rows])]
    text += [textwrap.fill(paragraph, 100) for paragraph in words.values()]
    text.append("\n".join(f"Figure {number}: {title}" for number, title in enumerate(titles, 1)))
    text += [] if drawn else ["Add --plot FILE.png for the figures, and --csv FILE for the table."]
    return Reply({"experiment": experiment.name, **words, "figures": titles, "rows": rows}, "\n\n".join(text))


for _experiment in EXPERIMENTS.values():
    lab.add_command(_command(_experiment))
