"""Every experiment on one HTML page that needs no other file."""

import base64
import csv
import io
import itertools
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path

from reguise.engines.catalogue import ENGINES, Modality, default_engine
from reguise.errors import NotAcquired, UsageError
from reguise.files import replacing, writing
from reguise.lab import plots
from reguise.lab.bench import Bench
from reguise.lab.catalogue import ENGINE_GROUP, EXPERIMENTS, Experiment
from reguise.lab.folders import list_people
from reguise.lab.progress import Progress, silent, staged
from reguise.lab.results import Chart, Gallery, Result
from reguise.lab.wording import shown

PAGE_WIDTH = 1152
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1.2rem }
h1 { margin-bottom: .2rem } h2 { margin-top: 3.5rem; border-bottom: 2px solid #e4e7eb } h3 { margin: 2.4rem 0 0 }
p { max-width: 50rem } a { color: #1f66c9 } .quiet { color: #5f6873; font-size: .9rem; margin-top: .2rem }
nav { columns: 19rem } nav div { break-inside: avoid } nav ul { margin: .2rem 0 1rem; padding-left: 1.2rem }
.finding { background: #f0f5fc; border-left: 4px solid #1f66c9; padding: .7rem 1rem; max-width: none }
.band { display: flex; flex-wrap: wrap; margin: 1.2rem 0 } .band img { flex: 1 1 20rem; min-width: 0; width: 100% }
details { overflow-x: auto } summary { cursor: pointer; color: #1f66c9 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #e4e7eb; text-align: left }
@media print { section { break-inside: avoid } nav { display: none } }
"""


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    engine: str | None
    outcome: Result | str
    """A string is the reason why the folder would not do."""

    @property
    def anchor(self) -> str:
        return f"{self.experiment.name}-{self.engine}" if len(self.experiment.engines) > 1 else self.experiment.name

    @property
    def title(self) -> str:
        return f"{self.experiment.title}: {self.engine}" if len(self.experiment.engines) > 1 else self.experiment.title


def write_report(
    path: Path,
    faces: Path | None = None,
    voices: Path | None = None,
    progress: Progress = silent,
    bench: Bench | None = None,
    **choices: float,
) -> list[Section]:
    """Run everything, on the sample media where a folder is None. `choices` go to each experiment that reads files."""
    bench, folders = bench or Bench(), {Modality.FACE: faces, Modality.VOICE: voices}
    for folder in filter(None, folders.values()):
        list_people(folder)
    with writing(path):  # Refuse now, and not after minutes of work.
        tempfile.TemporaryFile(dir=path.parent).close()
    runs = [(experiment, engine) for experiment in EXPERIMENTS.values() for engine in engines_reported(experiment)]
    setups = [
        experiment.setup(folders[ENGINES[engine].modality], engine, **choices)
        if engine
        else experiment.setup(seed=choices.get("seed", 0))
        for experiment, engine in runs
    ]
    sections, bodies = [], []
    for ((experiment, engine), part), setup in zip(staged(runs, progress), setups, strict=True):
        try:
            outcome: Result | str = bench.run(experiment, setup, part)
        except (UsageError, NotAcquired) as cause:
            outcome = str(cause)
        sections.append(Section(experiment, engine, outcome))
        bodies.append(_section(sections[-1]))
    with replacing(path) as draft:
        draft.write_text(_page(sections, bodies), encoding="utf-8", errors="backslashreplace")
    return sections


def engines_reported(experiment: Experiment) -> list[str] | list[None]:
    """Every installed engine is measured. The attacks take the one with pictures, and the two that a station uses."""
    if len(experiment.engines) < 2:
        return list(experiment.engines) or [None]
    if experiment.group == ENGINE_GROUP:
        return [name for name, listing in ENGINES.items() if listing.installed]
    return [experiment.engines[0], *map(default_engine, Modality)]


def _page(sections: list[Section], bodies: list[str]) -> str:
    contents, main = "", ""
    for group, pairs in itertools.groupby(zip(sections, bodies, strict=True), lambda pair: pair[0].experiment.group):
        members = list(pairs)
        links = "".join(f'<li><a href="#{section.anchor}">{section.title}</a>' for section, _ in members)
        contents += f"<div><strong>{group}</strong><ul>{links}</ul></div>"
        main += f"<h2>{group}</h2>{''.join(body for _, body in members)}"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"<title>Reguise lab report</title><style>{STYLE}</style><h1>Reguise lab report</h1>"
        "<p>The experiments of Wang and Plataniotis (faces) and of Chong and Teoh (voices), repeated on other data. "
        "Figure, table and equation numbers are theirs. The attacks show faces from the folder, so share this page "
        f"only as you would share those.</p><nav>{contents}</nav><main>{main}</main></html>\n"
    )


def _section(section: Section) -> str:
    head = f'<section id="{section.anchor}"><h3>{section.title}</h3><p class="quiet">{section.experiment.question}</p>'
    if isinstance(result := section.outcome, str):
        return f'{head}<p class="finding">Not run. {escape(result)}</p></section>\n'
    header = "".join(f"<th>{escape(name)}" for name in result.header)
    rows = "".join("<tr>" + "".join(f"<td>{escape(shown(cell))}" for cell in row) for row in result.rows)
    return (
        f'{head}<p class="finding">{escape(result.finding)}</p>'
        f"{''.join(map(_band, plots.bands(result.figures, 3)))}"
        f'<p>{escape(result.reading)}</p><p class="quiet">{escape(result.method)}</p>'
        f"<details><summary>Table</summary><p>{_download(section.anchor, result)}</p>"
        f"<table><tr>{header}{rows}</table></details></section>\n"
    )


def _download(name: str, result: Result) -> str:
    csv.writer(text := io.StringIO()).writerows([result.header, *result.rows])
    data = base64.b64encode(text.getvalue().encode()).decode()
    return f'<a download="{name}.csv" href="data:text/csv;base64,{data}">Save as CSV</a>'


def _band(band: plots.Band) -> str:
    return f'<div class="band">{"".join(_image(figure, PAGE_WIDTH // band.across) for figure in band.figures)}</div>'


def _image(figure: Chart | Gallery, width: int) -> str:
    kind, media = ("svg", "svg+xml") if isinstance(figure, Chart) else ("png", "png")
    data = base64.b64encode(plots.render(figure, width, kind, zoom=1)).decode()
    return f'<img alt="{escape(figure.title)}" src="data:image/{media};base64,{data}">'
