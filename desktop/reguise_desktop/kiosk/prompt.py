"""The one page on which a visitor types: a name, a PIN, or the operator passphrase."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from reguise.frontend import LONGEST_NAME, Person
from reguise_desktop.kiosk.keyboard import Keyboard
from reguise_desktop.kiosk.tiles import Tiles
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.layout import STRETCH, column, holder, middle, row
from reguise_desktop.widgets.text import Label, announce, restyle

_LONGEST_SECRET = 4000


class Answer(Enum):
    NAME = auto()
    """The visitor's own, which may be picked from the tiles."""
    TEXT = auto()
    PIN = auto()
    PASSPHRASE = auto()


class Prompt(QWidget):
    typing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title, self.note = Label(role="question"), Label(role="lead", wrap=True)
        self.entry, self.keyboard, self.tiles = Entry(""), Keyboard(), Tiles()
        self.entry.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._swap = Button("Keyboard", self._swap_keyboard)
        self._kind, self._has_keyboard, self._keyboard_wanted = Answer.TEXT, False, False
        self._then: Callable[[str], None] | None = None
        self._early: str | None = None
        """While a name is looked up, the line that has been entered after it, if any."""
        self._lay_out()
        self.entry.returnPressed.connect(self._answer)
        self.entry.textEdited.connect(self._edited)
        self.keyboard.typed.connect(self.entry.insert)
        self.keyboard.erased.connect(self.entry.backspace)
        self.keyboard.touched.connect(self.typing)
        self.tiles.touched.connect(self.typing)

    def _lay_out(self) -> None:
        for label in (self.title, self.note):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._line = holder(row((self.entry, 1), self._swap, Button("Continue", self._answer, "primary")))
        self._line.setObjectName("line")
        self._names, self._keys = holder(middle(self.tiles)), holder(middle(self.keyboard))
        self._keys.setObjectName("keys")
        parts = (self.title, self.note, 2, middle(self._line), (self._names, 100), (self._keys, 400))
        self.setLayout(column(STRETCH, *parts, STRETCH, gap=6))
        self.setFocusProxy(self.entry)

    def offer(self, people: Sequence[Person], *, keyboard: bool) -> None:
        self._has_keyboard = keyboard
        self.tiles.offer(people)
        self._arrange()

    def ask(self, kind: Answer, what: str, title: str, note: str, then: Callable[[str], None]) -> None:
        begun, early, held = self.entry.take(), self._early, self._early is not None and kind is Answer.PIN
        secret = kind in (Answer.PIN, Answer.PASSPHRASE)
        self._kind, self._then, self._early, self._keyboard_wanted = kind, then, None, False
        self.title.setText(title)
        self.note.setText(note)
        restyle(self.note, tone="")
        self.entry.setAccessibleName(what)
        self.entry.setPlaceholderText(what)
        self.entry.setEchoMode(QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)
        self.entry.setMaxLength(_LONGEST_SECRET if secret else LONGEST_NAME)
        self.entry.setText(begun if held else "")
        restyle(self._line, role="short" if kind is Answer.PIN else "")
        self.keyboard.reset(numbers=kind is Answer.PIN)
        self._arrange()
        announce(self, f"{title}. {note}")
        if held and early:
            then(early)

    def hold(self) -> None:
        """Until the next question, hide and keep what is typed: a quick typist may already be giving their PIN."""
        self.forget()
        self._early = ""
        self.entry.setEchoMode(QLineEdit.EchoMode.Password)

    def forget(self) -> None:
        self._then = self._early = None
        self.entry.take()

    def complain(self, text: str) -> None:
        self.note.setText(text)
        restyle(self.note, tone="bad")
        announce(self, text)

    def _arrange(self) -> None:
        """The tiles and the keyboard do not both fit, so the keyboard leaves one row of tiles."""
        with_tiles = self._kind is Answer.NAME and bool(self.tiles.people)
        with_keyboard = self._has_keyboard and (self._keyboard_wanted or not with_tiles)
        self._names.setVisible(with_tiles)
        self._keys.setVisible(with_keyboard)
        restyle(self.tiles, role="row" if with_keyboard else "")
        self.title.setVisible(not (with_tiles and with_keyboard))
        self._swap.setVisible(with_tiles and self._has_keyboard)
        self._swap.relabel("All names" if with_keyboard else "Keyboard")
        if with_tiles:
            self.tiles.narrow(self.entry.text() if self._early is None else "", one_row=with_keyboard)

    def _swap_keyboard(self) -> None:
        self._keyboard_wanted = not self._keyboard_wanted
        if not self._keyboard_wanted:
            self.entry.take()
        self._edited()

    def _edited(self) -> None:
        self._arrange()
        self.typing.emit()

    def _answer(self) -> None:
        if not self.entry.text().strip():
            return
        if self._then:
            self._then(self.entry.take())
        elif self._early is not None:
            self._early = self.entry.take()
