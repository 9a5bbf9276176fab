"""The list of people. Qt holds one string a person and paints only the rows in sight, so 10,000 cost little."""

import itertools
from collections.abc import Collection

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from reguise_desktop.people.standing import Standing
from reguise_desktop.theme import colour, font
from reguise_desktop.widgets.icons import draw_icon
from reguise_desktop.widgets.table import Index

TICK_WIDTH = 38
"""A click this near the left of a row adds it to the selection, which a finger can do too."""
Flag, Align = QItemSelectionModel.SelectionFlag, Qt.AlignmentFlag


class PeopleList(QListView):
    chosen = Signal()
    """The selection was changed, other than by `show_rows`."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Standing] = []
        self.ticking = False
        """Whether the selection shows as ticks. Until it does, the first tick replaces the selection."""
        self._on_tick = False
        self._names = QStringListModel(self)
        self.setAccessibleName("People")
        self.setModel(self._names)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.selectionModel().selectionChanged.connect(self._follow)

    @property
    def selected(self) -> list[Standing]:
        spans = sorted((span.top(), span.bottom() + 1) for span in self.selectionModel().selection().toList())
        return [row for start, end in spans for row in self.rows[start:end]]

    def show_rows(self, rows: list[Standing], spoken: list[str], wanted: Collection[str]) -> None:
        """Select the people whose ids are `wanted`, or else the first. `spoken` is each row for a screen reader."""
        scrolled, was = self.verticalScrollBar().value(), self.currentIndex().row()
        self.blockSignals(True)
        self.rows = rows
        self._names.setStringList(spoken)
        numbers = [number for number, row in enumerate(rows) if row.person.id in wanted]
        ticking = self.ticking and bool(numbers)
        numbers = numbers or [0][: len(rows)]
        selection = QItemSelection()
        for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            span = [number for _, number in run]
            selection.select(self._names.index(span[0]), self._names.index(span[-1]))
        if numbers:
            self.selectionModel().setCurrentIndex(self._names.index(numbers[0]), Flag.NoUpdate)
            self.selectionModel().select(selection, Flag.ClearAndSelect)
        if was in numbers:
            self.verticalScrollBar().setValue(scrolled)
        self.ticking |= ticking
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._on_tick = event.position().x() < TICK_WIDTH
        if not self._on_tick:
            super().mousePressEvent(event)
        elif (index := self.indexAt(event.position().toPoint())).isValid():
            self.selectionModel().setCurrentIndex(index, Flag.Toggle if self.ticking else Flag.ClearAndSelect)
            self.ticking = True
            self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._on_tick:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._on_tick:
            super().mouseReleaseEvent(event)

    def _follow(self) -> None:
        self.ticking = len(self.selected) > 1
        self.viewport().update()
        self.chosen.emit()


class _Painter(QStyledItemDelegate):
    def __init__(self, people_list: PeopleList) -> None:
        super().__init__(people_list)
        self._list = people_list
        self._fonts = font(), font("small")

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * self._list.fontMetrics().height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._list.rows[index.row()], QRectF(option.rect).adjusted(1, 1, -1, -1)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or focused:
            painter.setPen(QPen(colour("accent" if focused else "accent_wash"), 1.5))
            painter.setBrush(colour("accent_wash" if selected else "transparent"))
            painter.drawRoundedRect(box, 8, 8)
        tick = QRectF(box.left() + 10, box.center().y() - 8, 16, 16)
        ticked = selected and self._list.ticking
        painter.setPen(QPen(colour("fill" if ticked else "edge"), 1.5))
        painter.setBrush(colour("fill" if ticked else "surface"))
        painter.drawRoundedRect(tick, 4, 4)
        if ticked:
            draw_icon(painter, "tick", "white", tick)
        active = [enrolment.modality for enrolment in row.person.enrolments if enrolment.active]
        for number, factor in enumerate(reversed(active), 1):
            draw_icon(painter, factor, "muted", QRectF(box.right() - 4 - 21 * number, box.center().y() - 8, 16, 16))
        self._write(painter, row, box.adjusted(TICK_WIDTH - 2, 5, -10 - 21 * len(active), -5))
        painter.restore()

    def _write(self, painter: QPainter, row: Standing, box: QRectF) -> None:
        status, tone = row.status
        below = " · ".join(filter(None, (row.person.number, status)))
        lines = (
            (row.person.name, "text", Align.AlignTop if below else Align.AlignVCenter),
            (below, tone, Align.AlignBottom),
        )
        for (text, shade, side), chosen in zip(lines, self._fonts, strict=True):
            painter.setFont(chosen)
            painter.setPen(colour(shade))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
            painter.drawText(box, side | Align.AlignLeft, shown)
