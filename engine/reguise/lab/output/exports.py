"""A result as files: its plots, its table and its curves."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reguise.errors import Cause, UsageError
from reguise.files import WOULD_REPLACE, exporting, writing
from reguise.lab.choices import PLOT_FORMATS
from reguise.lab.output.results import Cell, Chart, Result, Style
from reguise.spreadsheet import write_csv

WRONG_PLOT_FORMAT = Cause("wrong-plot-format", "A plot's name must end in .png, .svg or .pdf; got {name}.")
NO_SUCH_FIGURE = Cause("no-such-figure", "The figures are numbered from 1 to {count}; got {figure}.")

CURVE_HEADER = ("Figure", "Series", "X axis", "Y axis", "X", "Y", "Threshold", "Deviation over keys")

PathLike = str | os.PathLike[str]


def save_plot(result: Result, path: PathLike, figure: int | None = None, *, may_replace: bool = True) -> None:
    """All the figures on one sheet, or one alone, counted from 1. Either is marked with the data, engine and seed."""
    from reguise.lab.output import plots

    ending = Path(path).suffix.lower()
    if ending not in PLOT_FORMATS:
        raise UsageError(WRONG_PLOT_FORMAT(name=Path(path).name))
    if figure is not None and not 1 <= figure <= len(result.figures):
        raise UsageError(NO_SUCH_FIGURE(count=len(result.figures), figure=figure))
    figures = result.figures if figure is None else result.figures[figure - 1 : figure]
    mark = f"Reguise lab, {result.title}. {result.method}".encode(errors="backslashreplace").decode()
    with exporting(Path(path), ending, may_replace=may_replace) as draft:
        draft.write_bytes(plots.render_marked(figures, result.title, mark, ending[1:]))


def save_figures(result: Result, folder: PathLike, kind: str = "pdf", *, may_replace: bool = True) -> list[Path]:
    """Each figure alone, named after its number and its title."""
    if f".{kind}" not in PLOT_FORMATS:
        raise UsageError(WRONG_PLOT_FORMAT(name=kind))
    names = (f"{result.title} {number} {figure.title}" for number, figure in enumerate(result.figures, 1))
    paths = [Path(folder, f"{'-'.join(re.findall('[a-z0-9]+', name.lower()))}.{kind}") for name in names]
    # All or none: a refusal half way would leave two runs' figures mixed.
    if not may_replace and (taken := next((path for path in paths if os.path.lexists(path)), None)):
        raise UsageError(WOULD_REPLACE(path=taken))
    with writing(Path(folder)):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(paths, 1):
        save_plot(result, path, number, may_replace=may_replace)
    return paths


def save_table(result: Result, path: PathLike, *, for_excel: bool = False, may_replace: bool = True) -> None:
    write_csv(Path(path), result.header, result.rows, for_excel=for_excel, may_replace=may_replace)


def save_curves(result: Result, path: PathLike, *, for_excel: bool = False, may_replace: bool = True) -> None:
    """Every point of every chart. A histogram's points are the middles of its bins."""
    write_csv(Path(path), CURVE_HEADER, _points(result), for_excel=for_excel, may_replace=may_replace)


def _points(result: Result) -> Iterator[tuple[Cell, ...]]:
    for chart in (figure for figure in result.figures if isinstance(figure, Chart)):
        for series in chart.series:
            x = np.asarray(series.x, float)
            x = (x[:-1] + x[1:]) / 2 if series.style is Style.HISTOGRAM else x
            columns = [
                [None] * len(x) if values is None else np.asarray(values, float).tolist()
                for values in (series.y, series.thresholds, series.spread)
            ]
            for point in zip(chart.categories or x.tolist(), *columns, strict=True):
                yield chart.title, series.label, chart.x.label, chart.y.label, *point
