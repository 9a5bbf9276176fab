"""The one page on which a visitor types: a name, a PIN, or the operator passphrase."""

from PySide6.QtCore import QSize, QSortFilterProxyModel, QStringListModel, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QLineEdit,
    QListView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from reguise.station.inputs import LONGEST_NAME
from reguise_desktop.kiosk.keyboard import Keyboard
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.layout import STRETCH, column, holder, row
from reguise_desktop.widgets.lists import Index
from reguise_desktop.widgets.text import Label, announce, restyle

_WIDEST = 760
_TILE = QSize(184, 60)
_TILE_INSET = 11
"""Four tiles and a scroll bar fill the widest page. This much on the left balances the bar."""
_LONGEST_SECRET = 4000


class Prompt(QWidget):
    answered = Signal(str)
    typing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title, self.note = Label(role="display", centred=True), Label(role="lead", wrap=True, centred=True)
        self.entry, self.keyboard, self.tiles = Entry(""), Keyboard(), Tiles()
        self.entry.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._with_tiles, self._echo = False, QLineEdit.EchoMode.Normal
        go = Button("Continue", self._answer, "primary")
        go.setMinimumWidth(150)
        parts = column(
            STRETCH,
            self.title,
            self.note,
            4,
            row((self.entry, 1), go),
            (self.tiles, 3),
            (self.keyboard, 12),
            STRETCH,
            gap=8,
        )
        middle = holder(parts)
        middle.setMaximumWidth(_WIDEST)
        self.setLayout(row(STRETCH, (middle, 1000), STRETCH))
        self.setFocusProxy(self.entry)
        self.tiles.hide()
        self.keyboard.hide()
        self.entry.returnPressed.connect(self._answer)
        self.entry.textEdited.connect(self._edited)
        self.keyboard.typed.connect(self.entry.insert)
        self.keyboard.erased.connect(self.entry.backspace)
        self.tiles.picked.connect(self.answered)

    def ask(self, what: str, title: str, note: str, *, secret: bool = False, tiles: bool = False) -> None:
        self.title.setText(title)
        self.note.setText(note)
        restyle(self.note, tone="")
        self.entry.take()
        self._echo = QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal
        self.entry.setAccessibleName(what)
        self.entry.setPlaceholderText(what)
        self.entry.setEchoMode(self._echo)
        self.entry.setMaxLength(_LONGEST_SECRET if secret else LONGEST_NAME)
        self.keyboard.reset()
        self._with_tiles = tiles
        self.tiles.narrow("")
        self._show_tiles()
        announce(self, f"{title}. {note}")

    def conceal(self) -> None:
        """Until the next question: a quick typist may already be giving their PIN."""
        self.entry.setEchoMode(QLineEdit.EchoMode.Password)

    def complain(self, text: str) -> None:
        self.entry.take()
        self.entry.setEchoMode(self._echo)
        self.note.setText(text)
        restyle(self.note, tone="bad")
        announce(self, text)

    def offer(self, names: list[str], *, keyboard: bool) -> None:
        self.tiles.offer(names)
        self.keyboard.setVisible(keyboard)
        self._show_tiles()

    def _show_tiles(self) -> None:
        self.tiles.setVisible(self._with_tiles and self.tiles.any)

    def _edited(self, text: str) -> None:
        if self._with_tiles:
            self.tiles.narrow(text)
        self.typing.emit()

    def _answer(self) -> None:
        if self.entry.text().strip():
            self.answered.emit(self.entry.take())


class Tiles(QListView):
    """Names to touch. Typing narrows them."""

    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._names: list[str] = []
        self._all, self._shown = QStringListModel(self), QSortFilterProxyModel(self)
        self._shown.setSourceModel(self._all)
        self._shown.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setAccessibleName("Names")
        self.setModel(self._shown)
        self.setItemDelegate(_Tile(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setViewportMargins(_TILE_INSET, 0, 0, 0)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(_TILE.height() + 2)
        self.setMaximumHeight(4 * _TILE.height() + 2)
        self.clicked.connect(lambda index: self.picked.emit(index.data()))

    @property
    def any(self) -> bool:
        return bool(self._names)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def offer(self, names: list[str]) -> None:
        if names != self._names:
            self._names = names
            self._all.setStringList(names)

    def narrow(self, text: str) -> None:
        self.clearSelection()
        self.scrollToTop()
        self._shown.setFilterFixedString(text.strip())


class _Tile(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _TILE

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.displayAlignment = Qt.AlignmentFlag.AlignCenter
