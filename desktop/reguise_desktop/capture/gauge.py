"""A score against its threshold, for the operator."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from reguise_desktop.theme import colour, font
from reguise_desktop.widgets.icons import smooth_painter


class Gauge(QWidget):
    """The threshold is in the middle. Scores have no common range, so the far ends are squeezed."""

    def __init__(self) -> None:
        super().__init__()
        self._score = self._threshold = 0.0
        self.setFixedHeight(2 * self.fontMetrics().height() + 28)

    def show_score(self, score: float, threshold: float) -> None:
        self._score, self._threshold = score, threshold
        self.setAccessibleName(f"Score {_figure(score)}, threshold {threshold:.3f}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, middle, line = self.width(), self.height() / 2, self.fontMetrics().height()
        margin = self._score - self._threshold
        at = width / 2 + (width / 2 - 10) * margin / (abs(margin) + max(abs(self._threshold), 0.1) / 2)
        tone = "good" if margin >= 0 else "bad"
        with smooth_painter(self) as painter:
            for left, shade in ((0, "bad"), (width / 2 + 3, "good")):
                tint = colour(shade)
                tint.setAlphaF(0.28)
                painter.setBrush(tint)
                painter.drawRoundedRect(QRectF(left, middle - 4, width / 2 - 3, 8), 4, 4)
            painter.fillRect(QRectF(width / 2 - 1, middle - 9, 2, 18), colour("muted"))
            painter.setBrush(colour(tone))
            painter.setPen(QPen(colour("surface"), 2))
            painter.drawEllipse(QPointF(at, middle), 8, 8)
            for text, centre, top, shade in (
                (f"Score {_figure(self._score)}", at, 0, tone),
                (f"Threshold {self._threshold:.3f}", width / 2, self.height() - line, "muted"),
            ):
                painter.setFont(font("small", strong=shade == tone))
                painter.setPen(colour(shade))
                wide = painter.fontMetrics().horizontalAdvance(text) + 4
                box = QRectF(min(max(0, centre - wide / 2), width - wide), top, wide, line)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _figure(score: float) -> str:
    """A wrong key or PIN scores millions below any threshold."""
    return f"{score:.3f}" if abs(score) < 1000 else f"{score:.2g}"
