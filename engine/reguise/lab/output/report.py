"""The lab's main results, short enough to read in ten minutes: one HTML page that needs no other file, or a PDF."""

import base64
import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path

from reguise.engines.catalogue import Modality, default_engine
from reguise.errors import Cause, NotAcquired, UsageError
from reguise.files import exporting
from reguise.lab.bench import Bench
from reguise.lab.catalogue import EXPERIMENTS, papers_engine
from reguise.lab.choices import SHIPPED, CurveChoice, Experiment, Reads, SchemeChoice, Setup, is_vectors
from reguise.lab.data.folders import list_people
from reguise.lab.data.vectors import read_vectors
from reguise.lab.output.results import Chart, Plot, Result
from reguise.lab.output.wording import EER_METHOD
from reguise.lab.progress import Progress, silent, staged
from reguise.spreadsheet import as_text

WRONG_REPORT_FORMAT = Cause("wrong-report-format", "A report's name must end in .html or .pdf; got {name}.")

PAGE_WIDTH = 1152
HEADING = b'<!doctype html>\n<html lang="en" class="reguise-lab-report">'
TITLE = "Reguise lab report"
OPENING = (
    "The experiments of Wang and Plataniotis (faces) and of Chong and Teoh (voices), repeated on other data, with "
    "their figure and equation numbers. The attacks show faces, so share this only as you would share those. The "
    f"sample faces are by AT&T Laboratories Cambridge, and the sample voices are synthetic. {EER_METHOD}",
    "Our attacks contradict both papers on privacy. The voice paper calls its projection non-invertible, but a "
    "template and its key give back nearly all of the speaker's model. The face paper finds RP of the pixels private, "
    "but with other people's photos one leak gives a face back.",
    "Reguise's own engines keep more than half of the dimensions, for accuracy, so their privacy rests on the key, "
    "which the face paper set out to avoid. That paper's small M and fresh matrix cancel a plain forgery, and "
    "Reguise's reissue does not.",
)
FACE, VOICE = Modality.FACE, Modality.VOICE


@dataclass(frozen=True)
class Topic:
    name: str
    """The experiment's."""
    figures: tuple[int, ...]
    """Those that the report shows, counted from 1."""
    modality: Modality | None = None
    on_station_engine: bool = False
    """Whether it uses the engine that a station would, and not the paper's."""
    on_samples: Mapping[str, float] = field(default_factory=dict)
    """The samples only show the ideas, so they get one key, and these choices."""


TOPICS = (
    Topic("face-accuracy", (1, 3), FACE),
    Topic("changeability", (1, 3), FACE),
    Topic("distances", (1, 2)),
    Topic("change-bound", (1, 4)),
    Topic("voice-accuracy", (1, 3), VOICE, on_samples={"people": 10}),
    Topic("known-matrix", (1, 2, 3), FACE),
    Topic("known-matrix", (2, 3), VOICE, on_samples={"people": 10}),
    Topic("leaks", (1, 2, 3), FACE),
    Topic("forgery", (1, 2), FACE),
    Topic("forgery", (1, 2), FACE, True, {"people": 10}),
    Topic("unlinkability", (2, 3), FACE, True, {"people": 10}),
    Topic("compare", (1,), FACE),
)
COMPARED = (SHIPPED, "biohashing", "iom")


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    setup: Setup
    figures: tuple[int, ...]
    features: str = ""
    """An engine's name, or what kind of vectors they are."""

    @property
    def anchor(self) -> str:
        return "-".join(filter(None, (self.experiment.name, self.features)))

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.experiment.title, self.features)))


@dataclass(frozen=True)
class Section:
    run: Run
    outcome: Result | str
    """A string is the reason why the data would not do."""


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
    """On the samples where there is no data.

    `choices` go to each experiment that has them, and a user's own `scheme` to each that can take one.
    """
    pdf, data, bench = path.suffix.lower() == ".pdf", {FACE: faces, VOICE: voices}, bench or Bench()
    if not pdf and path.suffix.lower() not in (".html", ".htm", ""):
        raise UsageError(WRONG_REPORT_FORMAT(name=path.name))
    for each in filter(None, data.values()):
        (read_vectors if is_vectors(each) else list_people)(each)
    sections: list[Section] = []
    # The draft is made first, so that a bad path is refused before minutes of work.
    with exporting(path, ".pdf" if pdf else ".html", heading=HEADING, may_replace=may_replace) as draft:
        for run, part in staged(runs_of(data, choices, scheme), progress):
            try:
                result = bench.run(run.experiment, run.setup, part)
            except (UsageError, NotAcquired) as cause:
                sections.append(Section(run, str(cause)))
                continue
            figures = [figure for number, figure in enumerate(result.figures, 1) if number in run.figures]
            again = any(each.run.experiment is run.experiment and isinstance(each.outcome, Result) for each in sections)
            sections.append(Section(run, replace(result, figures=figures, reading="" if again else result.reading)))
        draft.write_bytes(_pdf(sections) if pdf else _html(sections))
    return sections


def runs_of(
    data: Mapping[Modality, Path | None], choices: Mapping[str, float], scheme: SchemeChoice | None = None
) -> list[Run]:
    """Each modality with data of the user's own also gets the scores of a station's engine."""
    topics = [*TOPICS, *(Topic("scores", (1, 2), modality, True) for modality in data if data[modality])]
    runs: dict[str, Run] = {}
    for topic in topics:
        experiment = EXPERIMENTS[topic.name]
        if topic.modality is None:
            runs[topic.name] = Run(experiment, experiment.setup(seed=choices.get("seed", 0)), topic.figures)
            continue
        source, names = data[topic.modality], {number.name for number in experiment.numbers}
        engine = (
            "" if is_vectors(source) else (default_engine if topic.on_station_engine else papers_engine)(topic.modality)
        )
        wanted = choices if source else {"keys": 1, **topic.on_samples, **choices}
        compared = (*COMPARED, *filter(None, [scheme])) if experiment.reads is Reads.SEVERAL else ()
        curves = [CurveChoice(source, engine, each) for each in compared]
        setup = experiment.setup(
            source, engine, scheme, curves, **{name: wanted[name] for name in names & wanted.keys()}
        )
        run = Run(experiment, setup, topic.figures, engine or f"{topic.modality}-vectors")
        runs.setdefault(run.anchor, run)
    return [*runs.values()]


def _pdf(sections: Sequence[Section]) -> bytes:
    from reguise.lab.output import plots

    sheets: list[tuple[str, Sequence[str], Sequence[Plot]]] = [(TITLE, OPENING, ())]
    for section in sections:
        if isinstance(result := section.outcome, str):
            sheets.append((section.run.title, [f"Not run. {result}"], ()))
        else:
            words = (result.finding, result.reading, result.method)
            sheets.append((section.run.title, [_encoded(each).decode() for each in words if each], result.figures))
    return plots.render_pages(sheets)


def _html(sections: Sequence[Section]) -> bytes:
    import jinja2

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(images=_images, csv_address=_csv_address)
    template = resources.files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    others = [name for name in EXPERIMENTS if all(section.run.experiment.name != name for section in sections)]
    return _encoded(
        environment.from_string(template).render(title=TITLE, opening=OPENING, sections=sections, others=others)
    )


def _encoded(text: str) -> bytes:
    """A folder's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace")


def _images(result: Result) -> list[list[tuple[str, str]]]:
    """Row by row, each figure's title and its contents as an address."""
    from reguise.lab.output import plots

    rows = []
    for band in plots.bands(result.figures, 3):
        row = []
        for figure in band.figures:
            kind, media = ("svg", "image/svg+xml") if isinstance(figure, Chart) else ("png", "image/png")
            width = PAGE_WIDTH // (max(2, band.across) if isinstance(figure, Chart) else 1)
            row.append((figure.title, _address(media, plots.render(figure, width, kind, zoom=1))))
        rows.append(row)
    return rows


def _csv_address(result: Result) -> str:
    rows = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in (result.header, *result.rows)]
    csv.writer(text := io.StringIO()).writerows(rows)
    return _address("text/csv", text.getvalue().encode("utf-8-sig", "backslashreplace"))


def _address(media: str, contents: bytes) -> str:
    return f"data:{media};base64,{base64.b64encode(contents).decode()}"
