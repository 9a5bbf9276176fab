"""Lays out plots, for a file, a page or the window."""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from reguise.lab.output.drawing import CAPTION_HEIGHT, PIXELS_AN_INCH, TITLE_HEIGHT, Box, Palette, draw
from reguise.lab.output.results import Chart, Plot, ScoreMatrix

CHART_WIDTH, NARROWEST_CHART, SHORTEST_CHART, TALLEST_PICTURE = 480, 400, 290, 150
A4, MARGIN = (794, 1123), 48
SQUEEZE = 0.8
"""The share of their height to which figures shrink to fit on a page."""
LIGHT = Palette(
    paper="#ffffff",
    ink="#1c2128",
    grey="#5f6873",
    grid="#e4e7eb",
    colours=("#1f66c9", "#d9590f", "#108a62", "#a343b8", "#9a7b00", "#d01f5a", "#0794ad", "#1c2128"),
)
DARK = Palette(
    paper="#1e2128",
    ink="#e8ebef",
    grey="#a2abb6",
    grid="#343a43",
    colours=("#6cabff", "#ff9a57", "#45cc9e", "#d892ea", "#e2c548", "#ff7aa5", "#5fd8ee", "#e8ebef"),
)

# A folder's name may be in any script. An SVG keeps it, and the other formats show boxes.
warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)


_DRAWING = threading.Lock()
"""Matplotlib's settings and fonts are shared by all threads."""


@dataclass(frozen=True)
class Band:
    across: int
    figures: Sequence[Plot]


def bands(figures: Sequence[Plot], most_across: int) -> list[Band]:
    """A row for each grid of pictures or matrix, and then the charts in a grid."""
    charts = [figure for figure in figures if isinstance(figure, Chart)]
    across = max(1, min(most_across, len(charts), 3 if len(charts) % 3 == 0 or len(charts) == 5 else 2))
    others = [Band(1, [figure]) for figure in figures if not isinstance(figure, Chart)]
    return others + [Band(across, charts[at : at + across]) for at in range(0, len(charts), across)]


def height_of(figure: Plot, width: int) -> int:
    """The height that suits a figure at this width."""
    if isinstance(figure, ScoreMatrix):
        return int(min(width, np.clip(120 + 36 * len(figure.names), 300, 900)))
    if isinstance(figure, Chart):
        return int(np.clip(0.68 * width, 310, 480))
    high, wide = figure.rows[0][0].pixels.shape[:2]
    picture = min(TALLEST_PICTURE, 0.9 * width / len(figure.rows[0]) * high / wide)
    return round(TITLE_HEIGHT + len(figure.rows) * (picture + CAPTION_HEIGHT))


def render(
    figure: Plot, width: int, kind: str = "png", palette: Palette = LIGHT, zoom: float = 2, height: int = 0
) -> bytes:
    """One figure as the contents of a file. A PNG has `zoom` pixels for each one of `width`."""
    with _canvas(width, height or height_of(figure, width), palette) as box:
        draw(box, figure, palette)
        return _encode(box.canvas, kind, zoom)


def lay_out(
    figures: Sequence[Plot], width: int, zoom: float, *, dark: bool, height: int = 0
) -> Iterator[tuple[int, int, bytes]]:
    """For the window: the left and top of each figure, and a PNG. With a `height`, all of them share it."""
    rows, top = bands(figures, len(figures) if height else max(1, width // NARROWEST_CHART)), 0
    for band in rows:
        each = width // band.across
        high = height // len(rows) or height_of(band.figures[0], each)
        if band.across == 1 and isinstance(band.figures[0], Chart):
            high = min(high, max(SHORTEST_CHART, each // 2))  # So that the smallest window shows a whole one.
        for column, figure in enumerate(band.figures):
            yield column * each, top, render(figure, each, "png", DARK if dark else LIGHT, zoom, high)
        top += high


def render_marked(
    figures: Sequence[Plot],
    title: str,
    mark: str,
    kind: str,
    inches: tuple[float, float] | None = None,
    bare: bool = False,
) -> bytes:
    """One figure, or several under a title. `mark` goes in the file's description and, unless `bare`, below them."""
    rows, alone = bands(figures, 3), len(figures) == 1
    width = 640.0 if alone and isinstance(figures[0], Chart) else max(2, *(band.across for band in rows)) * CHART_WIDTH
    width = inches[0] * PIXELS_AN_INCH if inches else width
    lines, top = [] if bare else textwrap.wrap(mark, int(width / 5.4)), 0 if alone or bare else TITLE_HEIGHT + 6
    margins = top + (13 * len(lines) + 10 if lines else 0)
    height = inches[1] * PIXELS_AN_INCH if inches else margins + sum(_heights(rows, width))
    with _canvas(width, height, LIGHT) as box:
        if top:
            box.write(8, 8, title, fontsize=13, fontweight="bold")
        _draw_bands(box.inner(0, top, width, height - margins), rows)
        box.write(8, top + height - margins + 4, "\n".join(lines), fontsize=7, color=LIGHT.grey)
        return _encode(box.canvas, kind, 300 / PIXELS_AN_INCH if alone or inches else 1.5, mark)


def render_pages(sheets: Iterable[tuple[str, Sequence[str], Sequence[Plot]]]) -> bytes:
    """An A4 PDF. Each sheet is a heading, paragraphs and figures, and goes on a new page unless it fits on the last."""
    from matplotlib.backends.backend_pdf import PdfPages

    width, height = A4[0] - 2 * MARGIN, A4[1] - 2 * MARGIN
    with _canvas(*A4, LIGHT) as page, PdfPages(contents := io.BytesIO(), metadata={"CreationDate": None}) as pdf:
        top = 0.0
        for heading, paragraphs, figures in sheets:
            rows, text = bands(figures, 2), "\n\n".join(textwrap.fill(each, 114) for each in paragraphs)
            words = TITLE_HEIGHT + 15.6 * (text.count("\n") + 2)
            drawn = sum(_heights(rows, width))
            if top and top + words + SQUEEZE * drawn > height:
                pdf.savefig(page.canvas, dpi=200)
                page.canvas.clear()
                top = 0
            needed = min(height - top, words + drawn)
            box = page.inner(MARGIN, MARGIN + top, width, needed)
            box.write(8, 0, heading, fontsize=13, fontweight="bold")
            box.write(8, TITLE_HEIGHT, text, fontsize=8.5, linespacing=1.35)
            _draw_bands(box.inner(0, words, width, needed - words), rows)
            top += needed + 8
        pdf.savefig(page.canvas, dpi=200)
    return contents.getvalue()


def _heights(rows: Sequence[Band], width: float) -> list[int]:
    return [height_of(band.figures[0], int(width) // band.across) for band in rows]


def _draw_bands(box: Box, rows: Sequence[Band]) -> None:
    """They share the box's height as they would their own."""
    heights, top = _heights(rows, box.width), 0.0
    for band, usual in zip(rows, heights, strict=True):
        each, height = box.width / band.across, usual * box.height / sum(heights)
        for place, figure in enumerate(band.figures):
            draw(box.inner(place * each, top, each, height), figure, LIGHT)
        top += height


@contextmanager
def _canvas(width: float, height: float, palette: Palette) -> Iterator[Box]:
    settings: dict[Any, Any] = {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), palette.paper),
        **dict.fromkeys(("text.color", "axes.labelcolor"), palette.ink),
        **dict.fromkeys(("xtick.color", "ytick.color", "axes.edgecolor"), palette.grey),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "legend.frameon"), False),
        **dict.fromkeys(("axes.grid", "axes.axisbelow"), True),
        "axes.titley": 1.0,
        "grid.color": palette.grid,
        "font.size": 9,
        "text.hinting": "no_hinting",
        "legend.fontsize": 8.5,
        "legend.handlelength": 1.8,
        "legend.columnspacing": 1.2,
        "legend.labelspacing": 0.35,
        "svg.hashsalt": "reguise",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
    }
    with _DRAWING, matplotlib.rc_context(settings):
        yield Box(Figure((width / PIXELS_AN_INCH, height / PIXELS_AN_INCH)), 0, 0, width, height)


def _encode(canvas: Figure, kind: str, zoom: float, mark: str | None = None) -> bytes:
    """With no date, so that the same run gives the same file."""
    about: dict[str, dict[str, Any]] = {
        "png": {"Description": mark},
        "svg": {"Description": mark, "Date": None},
        "pdf": {"Subject": mark, "CreationDate": None},
    }
    canvas.savefig(contents := io.BytesIO(), format=kind, dpi=PIXELS_AN_INCH * zoom, metadata=about[kind])
    return contents.getvalue()
