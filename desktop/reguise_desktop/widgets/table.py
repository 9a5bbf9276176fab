"""A read-only table of any list. Only the rows in sight are worded and painted, so its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from reguise_desktop.theme import colour
from reguise_desktop.widgets.text import tooltip

_TOP = QModelIndex()
_PADDING = 11
_LEAST_FOLDING_LETTERS = 26
Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Any], str]
    widest: str = ""
    """Text as wide as the column should be. Without it, the column takes a share of the spare room."""
    shade: Callable[[Any], str] = lambda _: "text"
    """The name of its colour."""
    numeric: bool = False
    folds: bool = False
    """For the last column: whether it moves to a second line of each row where it would be too narrow to read."""

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        return (Align.AlignRight if self.numeric else Align.AlignLeft) | Align.AlignVCenter


class _Model(QAbstractTableModel):
    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def canFetchMore(self, parent: Index) -> bool:
        return self._table.has_more

    def fetchMore(self, parent: Index) -> None:
        self._table.more_wanted.emit()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self._table.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self._table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (Role.DisplayRole, Role.TextAlignmentRole):
            column = self._table.columns[section]
            return column.title if role == Role.DisplayRole else column.alignment.value
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = self._table.columns[index.column()].text(self._table.rows[index.row()])
            return text if role == Role.DisplayRole else tooltip(text)
        return None


class _Painter(QStyledItemDelegate):
    """Qt's own would call into Python seven times for each cell."""

    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        column, row, box = self._table.columns[index.column()], self._table.rows[index.row()], option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, colour("accent_wash"))
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, colour("line"))
        if self._table.folded and self._table.columns[-1].text(row):
            box = box.adjusted(0, 0, 0, -painter.fontMetrics().height())
        _write(painter, box, column, row)


def _write(painter: QPainter, box: QRect, column: Column, row: object) -> None:
    if text := column.text(row):
        words = box.adjusted(_PADDING, 0, -_PADDING, 0)
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, words.width())
        painter.setPen(colour(column.shade(row)))
        painter.drawText(words, column.alignment, shown)


class Table(QTableView):
    chosen = Signal(object)
    """With the row that became current, or None."""
    more_wanted = Signal()
    """The last row came into sight while `has_more` was set."""

    def __init__(self, name: str, columns: Sequence[Column], empty: str = "") -> None:
        """`empty` is what it says while it has no rows."""
        super().__init__()
        self.columns, self.empty, self.has_more, self.folded = columns, empty, False, False
        self.rows: list[Any] = []
        self._model = _Model(self)
        self.setProperty("role", "table")
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 16)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        for number, column in enumerate(columns):
            if column.widest:
                self.setColumnWidth(number, self.fontMetrics().horizontalAdvance(column.widest) + 2 * _PADDING + 3)
            else:
                header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._emit_current)

    def show_rows(self, rows: Sequence[Any], *, has_more: bool = False) -> None:
        self._model.beginResetModel()
        self.rows, self.has_more = list(rows), has_more
        self._model.endResetModel()
        self.chosen.emit(None)

    def add_rows(self, rows: Sequence[Any], *, has_more: bool) -> None:
        self.has_more = has_more
        if rows:
            self._model.beginInsertRows(_TOP, len(self.rows), len(self.rows) + len(rows) - 1)
            self.rows += rows
            self._model.endInsertRows()

    @property
    def current(self) -> Any:
        """The row that is selected, or None."""
        return self.rows[index.row()] if (index := self.currentIndex()).isValid() else None

    def spelt_out(self, row: object) -> str:
        """A row in full, since the table cuts long text short."""
        return "" if row is None else " · ".join(filter(None, (column.text(row) for column in self.columns)))

    def second_line(self, number: int) -> QRect:
        """Where a row's last column goes while the table is `folded`."""
        line = self.fontMetrics().height()
        return QRect(0, self.rowViewportPosition(number) + line + 8, self.viewport().width(), line + 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        *others, last = self.columns
        taken = sum(self.fontMetrics().horizontalAdvance(column.widest) + 2 * _PADDING for column in others)
        folded = last.folds and self.width() - taken < self.fontMetrics().horizontalAdvance(
            "n" * _LEAST_FOLDING_LETTERS
        )
        if folded != self.folded:
            self.folded = folded
            self.setColumnHidden(len(others), folded)
            self.horizontalHeader().setStretchLastSection(folded)
            self.verticalHeader().setDefaultSectionSize((1 + folded) * self.fontMetrics().height() + 16)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            if not self.rows:
                painter.setPen(colour("muted"))
                painter.drawText(self.viewport().rect(), Align.AlignCenter, self.empty)
            elif self.folded:
                top, in_sight = max(0, self.rowAt(0)), self.height() // self.rowHeight(0) + 2
                for number, row in enumerate(self.rows[top : top + in_sight], top):
                    _write(painter, self.second_line(number), self.columns[-1], row)

    def _emit_current(self) -> None:
        self.chosen.emit(self.current)
