"""A score against its threshold, for the operator or a class."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise.lab import figure
from reguise_desktop.theme import colour
from reguise_desktop.widgets.icons import smooth_painter


class Gauge(QWidget):
    """The threshold is in the middle. Scores have no common range, so the far ends are squeezed."""

    def __init__(self, *, plain: bool = False) -> None:
        """A `plain` score is neither green nor red, for where a low one may be good news."""
        super().__init__()
        self._plain = plain
        self._score = self._threshold = 0.0
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, round(3.6 * self.fontMetrics().height()))

    def show_score(self, score: float, threshold: float) -> None:
        self._score, self._threshold = score, threshold
        self.setAccessibleName(f"Score {figure(score)}, threshold {threshold:.3f}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        width, middle, line = self.width(), self.height() / 2, self.fontMetrics().height()
        margin, radius = self._score - self._threshold, line / 2
        at = width / 2 + (width / 2 - radius - 2) * margin / (abs(margin) + max(abs(self._threshold), 0.1) / 2)
        tone = "text" if self._plain else "good" if margin >= 0 else "bad"
        with smooth_painter(self) as painter:
            for left, shade in ((0, "bad"), (width / 2 + 3, "good")):
                tint = colour(shade)
                tint.setAlphaF(0.28)
                painter.setBrush(tint)
                painter.drawRoundedRect(QRectF(left, middle - radius / 2, width / 2 - 3, radius), 4, 4)
            painter.fillRect(QRectF(width / 2 - 1, middle - radius - 1, 2, line + 2), colour("muted"))
            painter.setBrush(colour(tone))
            painter.setPen(QPen(colour("surface"), 2))
            painter.drawEllipse(QPointF(at, middle), radius, radius)
            for text, centre, top, shade in (
                (f"Score {figure(self._score)}", at, 0, tone),
                (f"Threshold {self._threshold:.3f}", width / 2, self.height() - line, "muted"),
            ):
                (font := self.font()).setWeight(QFont.Weight.DemiBold if shade == tone else QFont.Weight.Normal)
                painter.setFont(font)
                painter.setPen(colour(shade))
                wide = painter.fontMetrics().horizontalAdvance(text) + 4
                box = QRectF(min(max(0, centre - wide / 2), width - wide), top, wide, line)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
