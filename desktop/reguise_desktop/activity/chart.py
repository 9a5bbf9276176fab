"""A bar chart of something by day."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from reguise.frontend import day_text
from reguise_desktop.theme import colour, font
from reguise_desktop.widgets.icons import smooth_painter
from reguise_desktop.widgets.text import tooltip

MOST_BARS = 100
_WIDEST_BAR = 44
Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class Span:
    """The days that one bar stands for, and their sum."""

    first: date
    last: date
    value: float


def spans(values: Mapping[date, float], first: date, last: date) -> list[Span]:
    """A day each, or as few whole weeks as will fit."""
    days = (last - first).days + 1
    size = 1 if days <= MOST_BARS else 7 * math.ceil(days / 7 / MOST_BARS)
    sums = [0.0] * math.ceil(days / size)
    for day, value in values.items():
        if first <= day <= last:
            sums[(day - first).days // size] += value
    return [
        Span(first + timedelta(size * n), first + timedelta(min(size * (n + 1), days) - 1), value)
        for n, value in enumerate(sums)
    ]


def amount(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


class DayChart(QWidget):
    def __init__(self, height: int) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self._what, self._shade = "", "fill"
        self.setMinimumHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_days(self, what: str, values: Mapping[date, float], first: date, last: date, shade: str = "fill") -> None:
        self.spans, self._what, self._shade = spans(values, first, last), what, shade
        self.setAccessibleName(f"{what} by day")
        highest = max(self.spans, key=lambda span: span.value, default=None)
        self.setAccessibleDescription(f"The most was on {self._describe(highest)}" if highest else "")
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.spans:
            plot = self._plot()
            number = int((event.x() - plot.left()) / plot.width() * len(self.spans))
            span = self.spans[max(0, min(number, len(self.spans) - 1))]
            QToolTip.showText(event.globalPos(), tooltip(self._describe(span)), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.spans:
            return
        plot, top = self._plot(), self._top()
        step = plot.width() / len(self.spans)
        width = min(step * 0.72, _WIDEST_BAR)
        with smooth_painter(self) as painter:
            painter.setFont(font("small"))
            self._draw_axes(painter, plot, top, step)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(self._shade))
            for number, span in enumerate(self.spans):
                if span.value:
                    height = max(2.0, plot.height() * span.value / top)
                    bar = QRectF(plot.left() + step * (number + 0.5) - width / 2, plot.bottom() - height, width, height)
                    painter.drawRoundedRect(bar, 2.5, 2.5)

    def _draw_axes(self, painter: QPainter, plot: QRectF, top: float, step: float) -> None:
        painter.setPen(colour("muted"))
        for share in (0, 0.5, 1):
            y = round(plot.bottom() - share * plot.height())
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colour("line"))
            label = QRectF(0, y - 10, plot.left() - 8, 20)
            painter.drawText(label, Align.AlignRight | Align.AlignVCenter, amount(top * share))
        long = (self.spans[-1].last - self.spans[0].first).days > 365
        room = self.fontMetrics().horizontalAdvance("00 May 0000" if long else "00 May")
        for number in range(0, len(self.spans), math.ceil(1.4 * room / step)):
            day = self.spans[number].first
            label = QRectF(plot.left() + step * (number + 0.5) - room / 2, plot.bottom() + 3, room, 20)
            if label.right() <= self.width():
                painter.drawText(label, Align.AlignCenter, day_text(day) if long else f"{day.day} {day:%b}")

    def _top(self) -> float:
        """A round number whose half is whole too."""
        most = max(2.0, *(span.value for span in self.spans))
        unit = 10.0 ** math.floor(math.log10(most / 2))
        return 2 * unit * math.ceil(most / 2 / unit)

    def _plot(self) -> QRectF:
        left = self.fontMetrics().horizontalAdvance(amount(self._top())) + 12
        return QRectF(self.rect()).adjusted(max(left, 26), 10, 0, -24)

    def _describe(self, span: Span) -> str:
        days = f"{span.first:%A} {day_text(span.first)}"
        if span.last != span.first:
            days = f"{day_text(span.first)} to {day_text(span.last)}"
        return f"{days}. {self._what}: {amount(span.value)}."
