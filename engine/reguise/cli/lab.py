"""`reguise lab`: accuracy on a folder of people, and the papers' experiments."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, progress, replies, table
from reguise.engines.catalogue import ENGINES, load_engine

if TYPE_CHECKING:
    from reguise.lab.evaluation import Summary

CAUSES_SHOWN = 5


class OutputFile(click.Path):
    """A file to write, checked before the long work that fills it."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Path:  # type: ignore[override]
        super().convert(value, param, ctx)
        path = Path(value)
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            self.fail(f"{path.parent} is not a folder that you can write to.", param, ctx)
        return path


@click.group()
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
    return Reply(dataclasses.asdict(summary), _describe(summary))


def _describe(summary: Summary) -> str:
    from reguise.lab.wording import interval, percent

    failed = summary.not_acquired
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
            table(("Scenario", "EER", "False matches (95% interval)", "False non-matches (95% interval)"), rates),
            "",
            f"Not acquired, and counted as false non-matches: {failed.enrolments:,} of {summary.people:,} "
            f"enrolments and {failed.probes:,} of {summary.probes:,} probes.",
            *(f"  {count:,} x {cause}" for cause, count in list(failed.causes.items())[:CAUSES_SHOWN]),
        ]
    )
