"""Draws charts and galleries, for a file, a page or the window."""

import io
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.figure import Figure, SubFigure
from scipy.special import ndtr, ndtri

from reguise.errors import UsageError
from reguise.files import replacing
from reguise.lab.catalogue import PLOT_FORMATS
from reguise.lab.results import Axis, Chart, Gallery, Scale, Series, Style

PIXELS_AN_INCH = 96
CHART_WIDTH, AXIS_WIDTH = 480, 70
CAPTION_HEIGHT, TITLE_HEIGHT, TALLEST_PICTURE = 44, 34, 150
DEVIATE_TICKS = (1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
MARKERS = "osD^v"
"""A shape for each colour, for readers who cannot tell the colours apart."""


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    grey: str
    grid: str
    colours: tuple[str, ...]


LIGHT = Palette("#ffffff", "#1c2128", "#5f6873", "#e4e7eb", ("#1f66c9", "#d9590f", "#108a62", "#a343b8", "#9a7b00"))
DARK = Palette("#1e2128", "#e8ebef", "#a2abb6", "#343a43", ("#6cabff", "#ff9a57", "#45cc9e", "#d892ea", "#e2c548"))

_DRAWING = threading.Lock()
"""Matplotlib's settings and fonts are shared by all threads."""


@dataclass(frozen=True)
class Band:
    across: int
    figures: Sequence[Chart | Gallery]


def bands(figures: Sequence[Chart | Gallery], most_across: int) -> list[Band]:
    """A row for each gallery, and then the charts in a grid."""
    charts = [figure for figure in figures if isinstance(figure, Chart)]
    across = min(most_across, 3 if len(charts) % 3 == 0 else 2)
    galleries = [Band(1, [figure]) for figure in figures if isinstance(figure, Gallery)]
    return galleries + [Band(across, charts[at : at + across]) for at in range(0, len(charts), across)]


def height_of(figure: Chart | Gallery, width: int) -> int:
    """The height that suits a figure at this width."""
    if isinstance(figure, Chart):
        return int(np.clip(0.62 * width, 300, 440))
    high, wide = figure.rows[0][0].pixels.shape[:2]
    picture = min(TALLEST_PICTURE, 0.9 * width / len(figure.rows[0]) * high / wide)
    return round(TITLE_HEIGHT + len(figure.rows) * (picture + CAPTION_HEIGHT))


def render(figure: Chart | Gallery, width: int, kind: str = "png", palette: Palette = LIGHT, zoom: float = 2) -> bytes:
    """One figure as the contents of a file. A PNG has `zoom` pixels for each one of `width`."""
    with _canvas(width, height_of(figure, width), palette) as canvas:
        _draw(canvas, figure, palette)
        return _encode(canvas, kind, zoom)


def save(path: Path, title: str, figures: Sequence[Chart | Gallery]) -> None:
    """All of an experiment's figures on one sheet."""
    if path.suffix.lower() not in PLOT_FORMATS:
        raise UsageError(f"A plot's name must end in .png or .svg; got {path.name}.")
    rows = bands(figures, 3)
    width = max(2, *(band.across for band in rows)) * CHART_WIDTH
    heights = [height_of(band.figures[0], width // band.across) for band in rows]
    with _canvas(width, sum(heights) + TITLE_HEIGHT, LIGHT) as canvas:
        canvas.suptitle(title, x=8 / width, ha="left", fontsize=13, fontweight="bold")
        strips = canvas.subfigures(len(rows), 1, squeeze=False, height_ratios=heights)[:, 0]
        for band, strip in zip(rows, strips, strict=True):
            for figure, place in zip(band.figures, strip.subfigures(1, band.across, squeeze=False)[0], strict=False):
                _draw(place, figure, LIGHT)
        contents = _encode(canvas, path.suffix[1:].lower(), 1.5)
    with replacing(path) as draft:
        draft.write_bytes(contents)


@contextmanager
def _canvas(width: int, height: int, palette: Palette) -> Iterator[Figure]:
    settings: dict[Any, Any] = {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), palette.paper),
        **dict.fromkeys(("text.color", "axes.labelcolor"), palette.ink),
        **dict.fromkeys(("xtick.color", "ytick.color", "axes.edgecolor"), palette.grey),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "legend.frameon"), False),
        **dict.fromkeys(("axes.grid", "axes.axisbelow"), True),
        "grid.color": palette.grid,
        "font.size": 9,
        "text.hinting": "no_hinting",
        "legend.fontsize": 8.5,
        "legend.handlelength": 1.8,
        "legend.columnspacing": 1.2,
        "svg.hashsalt": "reguise",
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
    }
    with _DRAWING, matplotlib.rc_context(settings):
        yield Figure((width / PIXELS_AN_INCH, height / PIXELS_AN_INCH), layout="constrained")


def _encode(canvas: Figure, kind: str, zoom: float) -> bytes:
    contents = io.BytesIO()
    canvas.savefig(contents, format=kind, dpi=PIXELS_AN_INCH * zoom, metadata={"Date": None} if kind == "svg" else {})
    return contents.getvalue()


def _draw(place: Figure | SubFigure, figure: Chart | Gallery, palette: Palette) -> None:
    room = place.bbox.width / place.dpi * PIXELS_AN_INCH
    place.suptitle(figure.title, x=8 / room, ha="left", fontsize=10, fontweight="bold")
    if isinstance(figure, Gallery):
        grid = place.subplots(len(figure.rows), len(figure.rows[0]), squeeze=False)
        for axes, picture in zip(grid.flat, (picture for row in figure.rows for picture in row), strict=True):
            axes.imshow(picture.pixels[..., ::-1])
            axes.set(xticks=[], yticks=[], frame_on=False)
            axes.set_xlabel(picture.caption, fontsize=8.5)
        return
    axes = place.subplots()
    for index, series in enumerate(figure.series):
        _draw_series(axes, series, (index + 0.5) / len(figure.series) - 0.5, len(figure.series), palette)
    if figure.mark:
        axes.axvline(figure.mark[0], color=palette.ink, linewidth=1, linestyle=":", label=figure.mark[1])
    _rule(axes, "x", figure.x)
    _rule(axes, "y", figure.y)
    if figure.categories:
        axes.set_xticks(range(len(figure.categories)), figure.categories)
        axes.xaxis.grid(False)
    labels = axes.get_legend_handles_labels()[1]
    columns = max(1, int((room - AXIS_WIDTH) // (6 * max(map(len, labels)) + 34)))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderpad=0, borderaxespad=0.6)


def _draw_series(axes: Axes, series: Series, offset: float, count: int, palette: Palette) -> None:
    colour = palette.grey if series.colour is None else palette.colours[series.colour]
    marker = MARKERS[series.colour or 0]
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    look: dict[str, Any] = {"color": colour, "label": series.label}
    match series.style:
        case Style.MEASURED:
            axes.plot(x, y, marker=marker, markersize=4, linewidth=1.6, clip_on=False, **look)
            if series.spread is not None:
                spread = np.asarray(series.spread, float)
                axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.15, linewidth=0)
        case Style.CURVE:
            axes.plot(x, y, linewidth=1.8, **look)
        case Style.REFERENCE:
            axes.plot(x, y, linewidth=1.4, linestyle="--", **look)
        case Style.POINTS:
            axes.plot(x, y, marker, markersize=5.5, markerfacecolor="none", markeredgewidth=1.3, zorder=3, **look)
        case Style.HISTOGRAM:
            axes.stairs(y, x, fill=True, facecolor=(colour, 0.4), edgecolor=colour, linewidth=1, label=series.label)
        case Style.BARS:
            bars = axes.bar(x + 0.8 * offset, y, 0.74 / count, **look)
            axes.bar_label(bars, fmt="%.2f", fontsize=8, padding=2)


def _rule(axes: Axes, name: str, axis: Axis) -> None:
    ruler: Ruler = getattr(axes, f"{name}axis")
    rescale = getattr(axes, f"set_{name}scale")
    if axis.scale is Scale.LOG:
        rescale("log", nonpositive="mask")
    elif axis.scale is Scale.DEVIATE:
        rescale("function", functions=(lambda share: ndtri(np.clip(share, 1e-9, 1 - 1e-9)), ndtr))
        ruler.set_major_locator(ticker.FixedLocator(DEVIATE_TICKS))
    low, high = getattr(axes, f"set_{name}lim")(*axis.limits)
    if axis.scale is Scale.LOG and high < 400 * low:
        ruler.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    elif axis.scale is Scale.LINEAR:
        ruler.set_major_locator(ticker.MaxNLocator("auto", steps=(1, 2, 5, 10), integer=high - low > 3))
    ruler.set_minor_locator(ticker.NullLocator())
    ruler.set_major_formatter(lambda value, _: _tick(value, axis.percent))
    ruler.set_label_text(axis.label)


def _tick(value: float, percent: bool) -> str:
    if 0 < value < 1e-3 and not percent and math.log10(value).is_integer():
        return "10" + f"{math.log10(value):.0f}".translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    text = f"{100 * value:g}%" if percent else f"{value:,g}"
    return text.replace("-", "\N{MINUS SIGN}")
