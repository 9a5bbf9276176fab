"""An experiment's figures, drawn off the GUI thread to fit the width and the theme."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise.lab.results import Chart, Gallery
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import DARK, colours, theme

_NARROWEST_CHART = 400
_SETTLE_MS = 150

Placed = list[tuple[QRectF, QImage]]


class Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Plots")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.placed: Placed = []
        self._figures: Sequence[Chart | Gallery] = ()
        self._drawn: object = None
        self.job = Job(self, self._place)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._draw)
        theme().changed.connect(self._draw)

    def present(self, figures: Sequence[Chart | Gallery]) -> None:
        self._figures, self._drawn = figures, None
        self.setAccessibleDescription(". ".join(figure.title for figure in figures))
        self._draw()

    def sizeHint(self) -> QSize:
        return QSize(0, round(max((place.bottom() for place, _ in self.placed), default=_NARROWEST_CHART)))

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
        figures, wanted = self._figures, (self.width(), self.devicePixelRatioF(), colours() is DARK)
        if self.isVisible() and wanted != self._drawn:
            self._drawn = wanted
            self.job.start(lambda task: _lay_out(figures, *wanted, task))

    def _place(self, placed: Placed) -> None:
        self.placed = placed
        self.updateGeometry()
        self.update()


def _lay_out(figures: Sequence[Chart | Gallery], width: int, zoom: float, dark: bool, task: Task) -> Placed:
    from reguise.lab import plots

    placed: Placed = []
    top = 0
    for band in plots.bands(figures, max(1, width // _NARROWEST_CHART)):
        each = width // band.across
        for column, figure in enumerate(band.figures):
            task.stop_if_cancelled()
            image = QImage.fromData(plots.render(figure, each, "png", plots.DARK if dark else plots.LIGHT, zoom))
            placed.append((QRectF(column * each, top, image.width() / zoom, image.height() / zoom), image))
        top += plots.height_of(band.figures[0], each) + 8
    return placed
