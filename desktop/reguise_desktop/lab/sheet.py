"""Plots, drawn off the GUI thread to fit the width, the theme and the size of the type."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise.lab import Plot
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import DARK, colours, theme

_EMPTY_HEIGHT = 400
_SETTLE_MS = 150
_PLAIN_TYPE = 16
"""In pixels. Plots are enlarged with any larger type."""

Placed = list[tuple[QRectF, QImage]]


class Sheet(QWidget):
    def __init__(self, *, fitted: bool = False) -> None:
        """A `fitted` sheet takes the height that it is given. Any other is as tall as its plots."""
        super().__init__()
        self.setAccessibleName("Plots")
        self._fitted = fitted
        self.setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored if fitted else QSizePolicy.Policy.Fixed
        )
        self.placed: Placed = []
        self._figures: Sequence[Plot] = ()
        self._drawn: object = None
        self.job = Job(self, self._place)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._draw)
        theme().changed.connect(self._draw)

    def show_figures(self, figures: Sequence[Plot]) -> None:
        """The old plots go at once, or they would be read beside the new words."""
        self._figures, self._drawn, self.placed = figures, None, []
        self.job.abandon()
        self.setAccessibleDescription(". ".join(figure.title for figure in figures))
        self.update()
        self._draw()

    def sizeHint(self) -> QSize:
        return QSize(0, round(max((place.bottom() for place, _ in self.placed), default=_EMPTY_HEIGHT)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._settle.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._settle.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for place, image in self.placed:
                painter.drawImage(place, image)

    def _draw(self) -> None:
        scale = max(1, self.fontInfo().pixelSize() / _PLAIN_TYPE, self.width() / 1250)
        size = int(self.width() / scale), int(self.height() / scale) if self._fitted else 0
        figures, wanted = self._figures, (size, scale, self.devicePixelRatioF(), colours() is DARK)
        if figures and self.isVisible() and wanted != self._drawn:
            self._drawn = wanted
            self.job.start(lambda task: _lay_out(figures, *wanted, task))

    def _place(self, placed: Placed) -> None:
        self.placed = placed
        self.updateGeometry()
        self.update()


def _lay_out(
    figures: Sequence[Plot], size: tuple[int, int], scale: float, ratio: float, dark: bool, task: Task
) -> Placed:
    from reguise.lab import lay_out

    placed: Placed = []
    for left, top, contents in lay_out(figures, size[0], scale * ratio, dark=dark, height=size[1]):
        task.stop_if_cancelled()
        image = QImage.fromData(contents)
        placed.append(
            (QRectF(round(left * scale), round(top * scale), image.width() / ratio, image.height() / ratio), image)
        )
    return placed
