"""Every experiment on one HTML page that needs no other file."""

import base64
import csv
import io
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path

from reguise.engines.catalogue import ENGINES, Modality, default_engine
from reguise.errors import NotAcquired, UsageError
from reguise.files import exporting
from reguise.lab.bench import Bench
from reguise.lab.catalogue import EXPERIMENTS, papers_engine
from reguise.lab.choices import Experiment, SchemeChoice, Setup, is_vectors
from reguise.lab.data.vectors import read_vectors
from reguise.lab.folders import list_people
from reguise.lab.output.results import Chart, Result
from reguise.lab.output.wording import shown
from reguise.lab.output.worker import Worker
from reguise.lab.progress import MOST_THREADS, Progress, on_threads, silent, staged
from reguise.spreadsheet import as_text

PAGE_WIDTH = 1152
HEADING = b'<!doctype html>\n<html lang="en" class="reguise-lab-report">'
ON_EVERY_ENGINE = ("scores", "unlinkability")
ATTACKS = ("correlation", "known-matrix", "cross-matching")
ON_SAMPLES: dict[str, dict[str, float]] = {
    "face-accuracy": {"people": 40},
    "changeability": {"people": 40},
    "leaks": {"people": 16},
    "compare": {"people": 16},
    "unlinkability": {"m": 50, "pairs": 200},
    "independence": {"keys": 5},
}
"""The samples only show the ideas. So each experiment gets one key and a few people, but for these choices."""
SAMPLE_PEOPLE = 10

Images = list[list[tuple[str, str]]]
"""Row by row, each figure's title and its contents as an address."""


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    features: str
    """An engine's name or that of a file of vectors, where the experiment is run on several."""
    setup: Setup

    @property
    def anchor(self) -> str:
        return "-".join(filter(None, (self.experiment.name, self.features)))

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.experiment.title, self.features)))

    @property
    def on_faces(self) -> bool:
        return bool(self.setup.engine) and ENGINES[self.setup.engine].modality is Modality.FACE


@dataclass(frozen=True)
class Section:
    run: Run
    outcome: Result | str
    """A string is the reason why the data would not do."""
    images: Images


def write_report(
    path: Path,
    faces: Path | None = None,
    voices: Path | None = None,
    progress: Progress = silent,
    bench: Bench | None = None,
    *,
    scheme: SchemeChoice | None = None,
    may_replace: bool = True,
    second_process: bool = False,
    **choices: float,
) -> list[Section]:
    """Run everything, on the samples where there is no data.

    `choices` go to each experiment that reads data, and a user's own `scheme` to each that can take one.
    A `second_process` takes half of the work. It imports the main module again, as `multiprocessing` does.
    """
    import jinja2

    data = {Modality.FACE: faces, Modality.VOICE: voices}
    for each in filter(None, data.values()):
        (read_vectors if is_vectors(each) else list_people)(each)
    runs = [run for each in EXPERIMENTS.values() for run in runs_of(each, data, choices, scheme)]
    # A bundle has no interpreter to start.
    second_process = second_process and not getattr(sys, "frozen", False)
    # The draft is made first, so that a bad path is refused before minutes of work.
    with exporting(path, ".html", heading=HEADING, may_replace=may_replace) as draft:
        sections = _sections(runs, bench or Bench(), progress, second_process)
        groups: dict[str, list[Section]] = {}
        for section in sections:
            groups.setdefault(section.run.experiment.group, []).append(section)
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        environment.filters.update(shown=shown, csv_address=_csv_address)
        template = resources.files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
        page = environment.from_string(template).render(groups=groups)
        draft.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
    return sections


def _sections(runs: Sequence[Run], bench: Bench, progress: Progress, second_process: bool) -> list[Section]:
    """Faces stay in this process, and the rest can go to another, since the two share no features."""
    found: list[Section] = []
    faces, others = ([run for run in runs if run.on_faces == side] for side in (True, False))
    if second_process and faces and others:
        with Worker(partial(_section, Bench()), others) as worker:

            def tell(done: float = 1.0) -> None:
                progress((done + worker.done) / 2)

            found += [_section(bench, run, part) for run, part in staged(faces, tell)]
            found += worker.outcomes(tell)
    by_anchor = {section.run.anchor: section for section in found}
    for run, part in staged([run for run in runs if run.anchor not in by_anchor], progress):
        by_anchor[run.anchor] = _section(bench, run, part)
    return [by_anchor[run.anchor] for run in runs]


def _section(bench: Bench, run: Run, progress: Progress) -> Section:
    try:
        # The samples' jobs are so short that threads lose more at Python's lock than they gain.
        with on_threads(MOST_THREADS if run.setup.data else 1):
            result = bench.run(run.experiment, run.setup, progress)
    except (UsageError, NotAcquired) as cause:
        return Section(run, str(cause), [])
    return Section(run, result, _images(result))


def runs_of(
    experiment: Experiment,
    data: Mapping[Modality, Path | None],
    choices: Mapping[str, float],
    scheme: SchemeChoice | None = None,
) -> list[Run]:
    if not experiment.engines:
        return [Run(experiment, "", experiment.setup(seed=choices.get("seed", 0)))]
    names = {number.name for number in experiment.numbers}
    several = experiment.name in (*ON_EVERY_ENGINE, *ATTACKS)
    brief = {"keys": 1, "people": SAMPLE_PEOPLE, **ON_SAMPLES.get(experiment.name, {}), **choices}
    setups: dict[str, Setup] = {}
    for engine in _engines_reported(experiment, data):
        modality = ENGINES[engine].modality
        given = {name: value for name, value in (choices if data[modality] else brief).items() if name in names}
        vectors = f"{modality}-vectors" if is_vectors(data[modality]) else None
        setups[(vectors or engine) if several else ""] = experiment.setup(
            data[modality], None if vectors else engine, scheme if experiment.schemes else None, (), **given
        )
    return [Run(experiment, features, setup) for features, setup in setups.items()]


def _engines_reported(experiment: Experiment, data: Mapping[Modality, Path | None]) -> list[str]:
    engines = [experiment.engines[0]]
    for modality, source in data.items():
        if experiment.name in ON_EVERY_ENGINE and source:
            engines += [name for name, each in ENGINES.items() if each.modality is modality and each.installed]
        elif experiment.name == "scores":
            engines += [papers_engine(modality), default_engine(modality)]
        elif experiment.name == "known-matrix" or (experiment.name in ATTACKS and source):
            engines.append(default_engine(modality))
    return engines


def _images(result: Result) -> Images:
    from reguise.lab.output import plots

    rows = []
    for band in plots.bands(result.figures, 3):
        row = []
        for figure in band.figures:
            kind, media = ("svg", "image/svg+xml") if isinstance(figure, Chart) else ("png", "image/png")
            row.append((figure.title, _address(media, plots.render(figure, PAGE_WIDTH // band.across, kind, zoom=1))))
        rows.append(row)
    return rows


def _csv_address(result: Result) -> str:
    rows = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in (result.header, *result.rows)]
    csv.writer(text := io.StringIO()).writerows(rows)
    return _address("text/csv", text.getvalue().encode("utf-8-sig", "backslashreplace"))


def _address(media: str, contents: bytes) -> str:
    return f"data:{media};base64,{base64.b64encode(contents).decode()}"
