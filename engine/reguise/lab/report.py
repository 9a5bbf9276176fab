"""Every experiment on one HTML page that needs no other file."""

import base64
import csv
import io
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from reguise.engines.catalogue import ENGINES, Modality, default_engine
from reguise.errors import Cancelled, NotAcquired, UsageError
from reguise.files import exporting
from reguise.lab import plots
from reguise.lab.bench import Bench
from reguise.lab.catalogue import EXPERIMENTS, papers_engine
from reguise.lab.choices import Experiment, SchemeChoice, Setup, is_vectors
from reguise.lab.folders import list_people
from reguise.lab.progress import Progress, one_thread_each, silent
from reguise.lab.results import Chart, Result
from reguise.lab.vectors import read_vectors
from reguise.lab.wording import shown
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
POLL_SECONDS = 0.1

Images = list[list[tuple[str, str]]]
"""Row by row, each figure's title and its contents as an address."""


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    features: str
    """An engine's name or that of a file of vectors, where the experiment is run on several."""
    outcome: Result | str
    """A string is the reason why the data would not do."""

    @property
    def anchor(self) -> str:
        return "-".join(filter(None, (self.experiment.name, self.features)))

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.experiment.title, self.features)))


def write_report(
    path: Path,
    faces: Path | None = None,
    voices: Path | None = None,
    progress: Progress = silent,
    bench: Bench | None = None,
    *,
    scheme: SchemeChoice | None = None,
    may_replace: bool = True,
    **choices: float,
) -> list[Section]:
    """Run everything, on the samples where there is no data.

    `choices` go to each experiment that reads data, and a user's own `scheme` to each that can take one.
    """
    import jinja2

    data = {Modality.FACE: faces, Modality.VOICE: voices}
    for each in filter(None, data.values()):
        (read_vectors if is_vectors(each) else list_people)(each)
    runs = [(each, *run) for each in EXPERIMENTS.values() for run in setups_of(each, data, choices, scheme)]
    # The draft is made first, so that a bad path is refused before minutes of work.
    with exporting(path, ".html", heading=HEADING, may_replace=may_replace) as draft, one_thread_each():
        drawn = _run_and_draw(runs, bench or Bench(), progress)
        groups: dict[str, list[tuple[Section, Images]]] = {}
        for section, images in drawn:
            groups.setdefault(section.experiment.group, []).append((section, images))
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        environment.filters.update(shown=shown, csv_address=_csv_address)
        template = resources.files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
        page = environment.from_string(template).render(groups=groups)
        draft.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
    return [section for section, _ in drawn]


def _run_and_draw(
    runs: Sequence[tuple[Experiment, str, Setup]], bench: Bench, progress: Progress
) -> list[tuple[Section, Images]]:
    """Faces run in one thread and the rest in another, since they share no features. This thread draws."""
    done, stopped = [0.0] * len(runs), threading.Event()

    def run(place: int) -> Section:
        def tell(fraction: float) -> None:
            if stopped.is_set():
                raise Cancelled
            done[place] = fraction

        experiment, features, setup = runs[place]
        try:
            return Section(experiment, features, bench.run(experiment, setup, tell))
        except (UsageError, NotAcquired) as cause:
            return Section(experiment, features, str(cause))
        finally:
            done[place] = 1.0

    with ThreadPoolExecutor(1) as faces, ThreadPoolExecutor(1) as others:
        on_faces = (setup.engine and ENGINES[setup.engine].modality is Modality.FACE for *_, setup in runs)
        jobs = [(faces if each else others).submit(run, place) for place, each in enumerate(on_faces)]
        images: dict[Future[Section], Images] = {}
        try:
            while waiting := [job for job in jobs if job not in images]:
                progress((sum(done) + len(images)) / (2 * len(runs)))
                if job := next(iter(wait(waiting, POLL_SECONDS, FIRST_COMPLETED).done), None):
                    images[job] = _images(job.result().outcome)
        finally:
            stopped.set()
            for job in jobs:
                job.cancel()
    return [(job.result(), images[job]) for job in jobs]


def setups_of(
    experiment: Experiment,
    data: Mapping[Modality, Path | None],
    choices: Mapping[str, float],
    scheme: SchemeChoice | None = None,
) -> list[tuple[str, Setup]]:
    """The runs of one experiment in a report, each with the name of its features."""
    if not experiment.engines:
        return [("", experiment.setup(seed=choices.get("seed", 0)))]
    names, several = {number.name for number in experiment.numbers}, experiment.name in (*ON_EVERY_ENGINE, *ATTACKS)
    brief = {"keys": 1, "people": SAMPLE_PEOPLE, **ON_SAMPLES.get(experiment.name, {}), **choices}
    runs: dict[str, Setup] = {}
    for engine in _engines_reported(experiment, data):
        modality = ENGINES[engine].modality
        given = {name: value for name, value in (choices if data[modality] else brief).items() if name in names}
        vectors = f"{modality}-vectors" if is_vectors(data[modality]) else None
        runs[(vectors or engine) if several else ""] = experiment.setup(
            data[modality], None if vectors else engine, scheme if experiment.schemes else None, (), **given
        )
    return list(runs.items())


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


def _images(outcome: Result | str) -> Images:
    rows = []
    for band in [] if isinstance(outcome, str) else plots.bands(outcome.figures, 3):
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
