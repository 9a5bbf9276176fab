"""Draws a chart, a grid of pictures or a score matrix in a part of a canvas.

Each piece is placed by pixels, which takes less than half the time of Matplotlib's own layout.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, TransformedBbox
from scipy.special import ndtr, ndtri

from reguise.arrays import Frame
from reguise.lab.output.results import Axis, Chart, PictureGrid, Plot, Scale, ScoreMatrix, Series, Style

PIXELS_AN_INCH = 96
LETTER, LINE = 6.8, 16
"""The width of a letter and the height of a line, in pixels."""
CAPTION_HEIGHT, TITLE_HEIGHT, AXIS_HEIGHT = 44, 30, 46
DEVIATE_TICKS = (1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
MARKERS = "osD^vPX<"
"""A shape for each colour, for readers who cannot tell the colours apart."""
LAST_DRAWABLE = "\u052f"
"""The font has the Latin, Greek and Cyrillic alphabets."""


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    grey: str
    grid: str
    colours: tuple[str, ...]


@dataclass(frozen=True)
class Box:
    """A part of a canvas, in pixels from its top left corner."""

    canvas: Figure
    left: float
    top: float
    width: float
    height: float

    def inner(self, left: float, top: float, width: float, height: float) -> "Box":
        return Box(self.canvas, self.left + left, self.top + top, max(1, width), max(1, height))

    @property
    def shares(self) -> tuple[float, float, float, float]:
        wide, high = self.canvas.get_size_inches() * PIXELS_AN_INCH
        return self.left / wide, 1 - (self.top + self.height) / high, self.width / wide, self.height / high

    def write(self, x: float, y: float, text: str, **look: Any) -> None:
        left, bottom, *_ = self.inner(x, y - 1, 1, 1).shares
        self.canvas.text(left, bottom, text, va="top", **look)


def draw(box: Box, figure: Plot, palette: Palette) -> None:
    if figure.title:
        box.write(8, 8, figure.title, fontsize=min(10, 1.25 * box.width / (len(figure.title) + 4)), fontweight="bold")
    top = TITLE_HEIGHT if figure.title else 4
    below = box.inner(0, top, box.width, box.height - top)
    if isinstance(figure, PictureGrid):
        _draw_pictures(below, figure)
    elif isinstance(figure, ScoreMatrix):
        _draw_matrix(below, figure, palette)
    else:
        _draw_chart(below, figure, palette)


def _draw_pictures(box: Box, grid: PictureGrid) -> None:
    wide, high = box.width / len(grid.rows[0]), box.height / len(grid.rows)
    longest = max(len(line) for row in grid.rows for picture in row for line in picture.caption.splitlines())
    for down, row in enumerate(grid.rows):
        for across, picture in enumerate(row):
            cell = box.inner((across + 0.05) * wide, down * high, 0.9 * wide, high - CAPTION_HEIGHT)
            _paste(cell, picture.pixels)
            size = min(8.5, 1.3 * wide / longest)
            cell.write(cell.width / 2, cell.height + 5, picture.caption, fontsize=size, ha="center")


def _paste(box: Box, pixels: Frame) -> None:
    """As large as fits, in the middle. Axes round it would take many times as long to make."""
    high, wide = np.multiply(pixels.shape[:2], min(box.height / pixels.shape[0], box.width / pixels.shape[1]))
    place = box.inner((box.width - wide) / 2, (box.height - high) / 2, wide, high)
    image = BboxImage(TransformedBbox(Bbox.from_bounds(*place.shares), box.canvas.transFigure))
    image.set_data(pixels[..., ::-1])
    box.canvas.add_artist(image)


def _draw_matrix(box: Box, matrix: ScoreMatrix, palette: Palette) -> None:
    count, scores = len(matrix.names), matrix.scores
    names = [
        f"{name[:14] if max(name, default='') <= LAST_DRAWABLE else ''}  {at}"
        for at, name in enumerate(matrix.names, 1)
    ]
    left = 30 + LETTER * max(map(len, names))
    high = min(box.width - left - 12, box.height - AXIS_HEIGHT)
    wide = min(box.width - left - 12, 1.8 * high)
    axes = box.canvas.add_axes(box.inner(left + (box.width - left - wide) / 2 - 6, 0, wide, high).shares)
    # The scale follows the genuine scores, so that a wrong key's far lower ones do not flatten it.
    top = max(scores.max(), matrix.threshold)
    low = max(scores.min(), top - 4 * (top - min(matrix.threshold, scores.diagonal().min())))
    shades = LinearSegmentedColormap.from_list("scores", [palette.paper, palette.colours[0]])
    axes.imshow(scores, shades, vmin=low, vmax=top + (top - low) / 2, aspect="auto", interpolation="nearest")
    cell = wide / count
    for (row, column), score in np.ndenumerate(scores):
        if matrix.matches[row, column]:
            frame = palette.colours[2 if row == column else 5]
            axes.add_patch(Rectangle((column - 0.46, row - 0.46), 0.92, 0.92, fill=False, edgecolor=frame, linewidth=2))
        if cell >= 30 and count <= 20:
            text = f"{score:z.2f}" if abs(score) < 10 else f"{score:.0f}" if abs(score) < 1000 else "far"
            axes.text(column, row, text, ha="center", va="center", fontsize=min(11, cell / 4.6))
    size = min(9, 0.62 * high / count)
    axes.set_xticks(range(count), [str(at + 1) for at in range(count)], fontsize=size)
    axes.set_yticks(range(count), names, fontsize=size)
    axes.set(xlabel=f"Template. Framed: a match. Usual threshold: {matrix.threshold:.3g}", ylabel="Attempt")
    axes.grid(False)


def _draw_chart(box: Box, chart: Chart, palette: Palette) -> None:
    axes = box.canvas.add_axes(box.shares)
    count = len(chart.series)
    drawn = [_draw_series(axes, each, (at + 0.5) / count - 0.5, count, palette) for at, each in enumerate(chart.series)]
    if chart.mark:
        drawn.append(axes.axvline(chart.mark[0], color=palette.ink, linewidth=1, linestyle=":"))
    _rule(axes, "x", chart.x, int(box.width / 75))
    left = 40 + LETTER * _rule(axes, "y", chart.y, 6)
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
        axes.xaxis.grid(False)
    labels = [series.label for series in chart.series] + ([chart.mark[1]] if chart.mark else [])
    columns = next((n for n in range(len(labels), 1, -1) if _legend_width(labels, n) < box.width - 16), 1)
    top = LINE * math.ceil(len(labels) / columns) + 8
    box.canvas.legend(
        drawn,
        labels,
        loc="upper left",
        bbox_to_anchor=box.inner(8, 0, box.width, top).shares,
        ncols=columns,
        borderpad=0,
        borderaxespad=0,
    )
    inside = box.inner(left, top, box.width - left - 22, box.height - top - AXIS_HEIGHT)
    axes.set_position(inside.shares)
    axes.xaxis.set_label_coords(0.5, -25 / inside.height)
    axes.yaxis.set_label_coords((24 - left) / inside.width, 0.5)
    if chart.square:
        axes.set_aspect("equal")


def _legend_width(labels: Sequence[str], columns: int) -> float:
    lengths = np.array_split([len(label) for label in labels], columns)
    return float(sum(6.2 * column.max() + 44 for column in lengths))


def _draw_series(axes: Axes, series: Series, offset: float, count: int, palette: Palette) -> Any:
    """Gives what the legend shows for it."""
    dashed, hue = divmod(series.colour or 0, len(palette.colours))
    colour, marker = palette.grey if series.colour is None else palette.colours[hue], MARKERS[hue]
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    match series.style:
        case Style.HISTOGRAM:
            return axes.stairs(y, x, fill=True, facecolor=(colour, 0.4), edgecolor=colour, linewidth=1)
        case Style.AREA:
            return axes.fill(x, y, color=colour, alpha=0.25, linewidth=0)[0]
        case Style.BARS:
            bars = axes.bar(x + 0.8 * offset, y, 0.74 / count, color=colour)
            axes.bar_label(bars, fmt="%.2f", fontsize=8, padding=2)
            return bars
    if series.spread is not None and (spread := np.asarray(series.spread, float)).any():
        axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.15, linewidth=0)
    looks: dict[Style, dict[str, Any]] = {
        Style.MEASURED: {"marker": marker, "markersize": 4, "linewidth": 1.6},
        Style.CURVE: {"linewidth": 1.8, "linestyle": "-." if dashed else "-"},
        Style.REFERENCE: {"linewidth": 1.4, "linestyle": "--"},
        Style.POINTS: {"marker": marker, "markersize": 5.5, "fillstyle": "none", "linestyle": "", "zorder": 3},
        Style.DOTS: {"marker": ".", "markersize": 3, "linestyle": ""},
    }
    # No threshold gives the rates between two corners of a DET curve, so it is drawn in steps.
    steps = "default" if series.thresholds is None else "steps-pre"
    return axes.plot(x, y, color=colour, drawstyle=steps, **looks[series.style])[0]


def _rule(axes: Axes, name: str, axis: Axis, most_ticks: int) -> int:
    """Scale and label an axis, and give the length of its longest tick."""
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
    elif axis.scale is Scale.LOG:
        ruler.set_major_locator(ticker.LogLocator(numticks=max(6, most_ticks)))
    elif axis.scale is Scale.LINEAR:
        ruler.set_major_locator(ticker.MaxNLocator(max(5, most_ticks), steps=(1, 2, 5, 10), integer=high - low > 3))
    ruler.set_minor_locator(ticker.NullLocator())
    ruler.set_major_formatter(lambda value, _: _tick(value, axis.percent))
    ruler.set_label_text(axis.label)
    return max((len(_tick(at, axis.percent)) for at in ruler.get_majorticklocs() if low <= at <= high), default=0)


def _tick(value: float, percent: bool) -> str:
    if (0 < value < 1e-3 or value >= 1e6) and not percent and math.log10(value).is_integer():
        return "10" + f"{math.log10(value):.0f}".translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    text = f"{100 * value:g}%" if percent else f"{value:,g}"
    return text.replace("-", "\N{MINUS SIGN}")
