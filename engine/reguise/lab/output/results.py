"""What an experiment gives: figures, a table and some sentences. Nothing here draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import ArrayLike, NDArray

Cell = str | int | float | None


class Share(float):
    """A cell that people read as a percentage. Files get the fraction."""


class Style(Enum):
    MEASURED = auto()
    """Points joined by lines."""
    CURVE = auto()
    REFERENCE = auto()
    POINTS = auto()
    HISTOGRAM = auto()
    """`x` holds the edges of the bins."""
    BARS = auto()
    DOTS = auto()
    """A cloud of small points."""
    AREA = auto()
    """The inside of a closed line."""


class Scale(Enum):
    LINEAR = auto()
    LOG = auto()
    DEVIATE = auto()
    """The normal deviate, on which a DET curve of normal scores is straight."""


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Scale = Scale.LINEAR
    percent: bool = False
    limits: tuple[float | None, float | None] = (None, None)


@dataclass(frozen=True)
class Series:
    label: str
    x: ArrayLike
    y: ArrayLike
    style: Style = Style.MEASURED
    colour: int | None = None
    """A place in the palette. None is grey."""
    spread: ArrayLike | None = None
    """The standard deviation over keys."""
    thresholds: ArrayLike | None = None
    """For a DET or ROC curve, the threshold at each point."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    mark: tuple[float, str] | None = None
    """An upright line and its name."""
    categories: Sequence[str] = ()
    """The names of the groups of bars."""
    square: bool = False
    """Whether both axes have one scale, so that a circle is round."""


@dataclass(frozen=True)
class Picture:
    caption: str
    pixels: NDArray[np.uint8]
    """Height x width x 3, in blue, green, red order."""


@dataclass(frozen=True)
class PictureGrid:
    title: str
    rows: Sequence[Sequence[Picture]]


@dataclass(frozen=True)
class ScoreMatrix:
    """A row for each person's attempt, and a column for each person's template."""

    title: str
    names: Sequence[str]
    scores: NDArray[np.float64]
    matches: NDArray[np.bool_]
    threshold: float
    """That of a usual attempt."""

    @property
    def summary(self) -> str:
        matches, people = self.matches, len(self.names)
        genuine = int(matches.trace())
        return (
            f"{genuine} of {people} people match their own template, and {int(matches.sum()) - genuine} of "
            f"{people * (people - 1):,} impostor attempts match."
        )


Plot = Chart | PictureGrid | ScoreMatrix


@dataclass(frozen=True)
class Result:
    finding: str
    """What this run found, with its figures."""
    reading: str
    """How to read the plot."""
    method: str
    """The data, the engine and the seed. Every exported figure is marked with it."""
    figures: Sequence[Plot]
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""


def histogram(label: str, values: ArrayLike, edges: NDArray[np.float64], colour: int | None) -> Series:
    """Bins of equal width, as a density."""
    counts = np.histogram(values, edges)[0]
    return Series(label, edges, counts / max(1, np.size(values)) / (edges[1] - edges[0]), Style.HISTOGRAM, colour)


def bins_for(*samples: ArrayLike, edge: float | None = None) -> NDArray[np.float64]:
    """Edges that span all the samples, and are as fine as the smallest allows.

    A threshold given as `edge` falls between two bins, so that no score is drawn on the wrong side of it.
    """
    count = int(np.clip(1.5 * np.sqrt(min(np.size(sample) for sample in samples)), 16, 50))
    edges = np.histogram_bin_edges(np.concatenate([np.ravel(sample) for sample in samples]), count)
    if edge is None:
        return edges
    width = float(edges[1] - edges[0])
    first, last = np.floor((edges[[0, -1]] - edge) / width)
    return np.asarray(edge + width * np.arange(first, last + 2), np.float64)


def normal_density(x: NDArray[np.float64], mean: float, deviation: float) -> NDArray[np.float64]:
    return np.asarray(np.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi)))


def over_keys(label: str, x: ArrayLike, runs: ArrayLike, colour: int | None) -> Series:
    """The mean and spread of `runs`, which has a row for each key."""
    table = np.asarray(runs, float)
    return Series(label, x, table.mean(axis=0), Style.MEASURED, colour, table.std(axis=0))


def level(label: str, x: Sequence[float], y: float, colour: int | None = None) -> Series:
    return Series(label, [min(x), max(x)], [y, y], Style.REFERENCE, colour)
