"""The list of people. Qt holds one string a person and paints only the rows in sight, so 10,000 cost little."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from reguise import Enrolment, Person, Settings, folded, obstacle, ways_in
from reguise_desktop.theme import Tone, colour, font
from reguise_desktop.widgets.icons import draw_icon
from reguise_desktop.widgets.lists import Index


@dataclass(frozen=True, slots=True)
class Row:
    person: Person
    key: str
    """The name as a search reads it."""
    obstacle: str | None
    needs: tuple[Enrolment, ...]
    """What the kiosk asks of them."""
    locked: bool

    @classmethod
    def of(cls, person: Person, settings: Settings) -> "Row":
        locked = any(enrolment.locked and enrolment.active for enrolment in person.enrolments)
        return cls(
            person,
            folded(person.name),
            obstacle(person, settings),
            tuple(next(iter(ways_in(person, settings)), ())),
            locked,
        )

    @property
    def status(self) -> tuple[str, Tone]:
        if self.locked:
            return "Locked out", Tone.BAD
        if not self.obstacle:
            return "Can use the kiosk", Tone.GOOD
        if any(enrolment.active for enrolment in self.person.enrolments):
            return "Cannot use the kiosk", Tone.MUTED
        return "Revoked", Tone.MUTED


class PeopleList(QListView):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._names = QStringListModel(self)
        self.setAccessibleName("People")
        self.setModel(self._names)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.selectionModel().currentChanged.connect(self.chosen)

    @property
    def current(self) -> Row | None:
        return self.rows[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def show_rows(self, rows: list[Row], wanted: str) -> None:
        """Choose the row whose key is `wanted`, or else the first."""
        self.rows = rows
        self._names.setStringList([f"{row.person.name}. {row.status[0]}" for row in rows])
        if rows:
            self.setCurrentIndex(self._names.index(next((n for n, row in enumerate(rows) if row.key == wanted), 0)))
        else:
            self.chosen.emit()


class _Painter(QStyledItemDelegate):
    def __init__(self, roll: PeopleList) -> None:
        super().__init__(roll)
        self._roll = roll

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * self._roll.fontMetrics().height() + 22)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._roll.rows[index.row()], QRectF(option.rect).adjusted(1, 1, -1, -1)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(colour("accent" if self._roll.hasFocus() else "accent_wash"), 1.5))
            painter.setBrush(colour("accent_wash"))
            painter.drawRoundedRect(box, 8, 8)
        active = [enrolment.modality for enrolment in row.person.enrolments if enrolment.active]
        for number, modality in enumerate(reversed(active), 1):
            draw_icon(painter, modality, "muted", QRectF(box.right() - 4 - 24 * number, box.center().y() - 9, 18, 18))
        words = box.adjusted(11, 8, -12 - 24 * len(active), -8)
        status, tone = row.status
        for text, shade, size, side in (
            (row.person.name, "text", "", Qt.AlignmentFlag.AlignTop),
            (status, tone, "small", Qt.AlignmentFlag.AlignBottom),
        ):
            painter.setFont(font(size))
            painter.setPen(colour(shade))
            shown = QFontMetrics(painter.font()).elidedText(text, Qt.TextElideMode.ElideRight, int(words.width()))
            painter.drawText(words, side | Qt.AlignmentFlag.AlignLeft, shown)
        painter.restore()
