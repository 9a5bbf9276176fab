"""A result as files: its plots, its table and its curves."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from reguise.errors import Cause, UsageError
from reguise.files import WOULD_REPLACE, exporting, writing
from reguise.lab.choices import PLOT_FORMATS
from reguise.lab.output.results import Axis, Cell, Chart, Plot, Result, Scale, Style
from reguise.spreadsheet import write_csv

WRONG_PLOT_FORMAT = Cause("wrong-plot-format", "A plot's name must end in .png, .svg or .pdf; got {name}.")
NO_SUCH_FIGURE = Cause("no-such-figure", "The figures are numbered from 1 to {count}; got {figure}.")
WRONG_SIZE = Cause("wrong-size", "A figure's width and height must be from 2 to 20 inches; got {size}.")
WRONG_LIMITS = Cause("wrong-limits", "The limits of the axis {axis!r} must be {rule}; got {limits}.")

CURVE_HEADER = ("Figure", "Series", "X axis", "Y axis", "X", "Y", "Threshold", "Deviation over keys")

PathLike = str | os.PathLike[str]
Pair = tuple[float, float]


class Look(TypedDict, total=False):
    """How a figure is fitted to a paper."""

    size: Pair | None
    """Width and height, in inches."""
    xlim: Pair | None
    ylim: Pair | None
    """As the axis shows them, so in percent for a rate."""
    bare: bool
    """Without the footer and, on a figure alone, the title."""


def save_plot(
    result: Result, path: PathLike, figure: int | None = None, *, may_replace: bool = True, **look: Unpack[Look]
) -> None:
    """All the figures on one sheet, or one alone, counted from 1. Either is marked with the data, engine and seed."""
    from reguise.lab.output import plots

    ending = Path(path).suffix.lower()
    if ending not in PLOT_FORMATS:
        raise UsageError(WRONG_PLOT_FORMAT(name=Path(path).name))
    if figure is not None and not 1 <= figure <= len(result.figures):
        raise UsageError(NO_SUCH_FIGURE(count=len(result.figures), figure=figure))
    size, bare = look.get("size"), look.get("bare", False)
    if size and not all(2 <= inches <= 20 for inches in size):
        raise UsageError(WRONG_SIZE(size=f"{size[0]:g} by {size[1]:g}"))
    figures = _limited(result.figures if figure is None else result.figures[figure - 1 : figure], look)
    if bare and len(figures) == 1:
        figures = [replace(figures[0], title="")]
    mark = f"Reguise lab, {result.title}. {result.method}".encode(errors="backslashreplace").decode()
    with exporting(Path(path), ending, may_replace=may_replace) as draft:
        draft.write_bytes(plots.render_marked(figures, result.title, mark, ending[1:], size, bare))


def _limited(figures: Sequence[Plot], look: Look) -> list[Plot]:
    def within(axis: Axis, limits: Pair | None) -> Axis:
        if not limits:
            return axis
        low, high = (limit / 100 if axis.percent else limit for limit in limits)
        least, most, rule = {
            Scale.LINEAR: (-math.inf, math.inf, "two rising numbers"),
            Scale.LOG: (0, math.inf, "two rising numbers above 0"),
            Scale.DEVIATE: (0, 1, "two rising percentages between 0 and 100"),
        }[axis.scale]
        if not least < low < high < most:
            raise UsageError(WRONG_LIMITS(axis=axis.label, rule=rule, limits=f"{limits[0]:g} and {limits[1]:g}"))
        return replace(axis, limits=(low, high))

    return [
        replace(each, x=within(each.x, look.get("xlim")), y=within(each.y, look.get("ylim")))
        if isinstance(each, Chart)
        else each
        for each in figures
    ]


def save_figures(
    result: Result, folder: PathLike, kind: str = "pdf", *, may_replace: bool = True, **look: Unpack[Look]
) -> list[Path]:
    """Each figure alone, named after its number and its title."""
    if f".{kind}" not in PLOT_FORMATS:
        raise UsageError(WRONG_PLOT_FORMAT(name=kind))
    names = (f"{result.title} {number} {figure.title}" for number, figure in enumerate(result.figures, 1))
    paths = [Path(folder, f"{'-'.join(re.findall('[a-z0-9]+', name.lower()))}.{kind}") for name in names]
    # All or none: a refusal half way would leave two runs' figures mixed.
    _limited(result.figures, look)
    if not may_replace and (taken := next((path for path in paths if os.path.lexists(path)), None)):
        raise UsageError(WOULD_REPLACE(path=taken))
    with writing(Path(folder)):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(paths, 1):
        save_plot(result, path, number, may_replace=may_replace, **look)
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
