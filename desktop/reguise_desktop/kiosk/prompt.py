"""The one page on which a visitor types: a name, a PIN, a code or the operator passphrase."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QWidget

from reguise.frontend import LONGEST_NAME, Person
from reguise_desktop.kiosk.keyboard import Keyboard
from reguise_desktop.kiosk.look import Look
from reguise_desktop.kiosk.notice import Actions, ButtonRows, KioskButton
from reguise_desktop.kiosk.tiles import Tiles
from reguise_desktop.language import tr
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.layout import STRETCH, Card, column, holder, row
from reguise_desktop.widgets.text import Label, announce

_LONGEST_SECRET = 4000


class Answer(Enum):
    NAME = auto()
    """The visitor's own, which may be picked from the tiles."""
    TEXT = auto()
    CODE = auto()
    PIN = auto()
    PASSPHRASE = auto()


class Prompt(QWidget):
    typing = Signal()
    complained = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.title, self.note = Label(role="question", wrap=True), Label(role="lead", wrap=True)
        self._complaint, self._extras = Label(role="alert", wrap=True), ButtonRows("extras")
        self.entry, self.keyboard, self.tiles = Entry(""), Keyboard(), Tiles()
        self.entry.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._swap, self._go = KioskButton("", self._swap_keyboard), KioskButton("", self._answer, "primary")
        self._kind, self._has_keyboard, self._keyboard_wanted = Answer.TEXT, False, False
        self._then: Callable[[str], None] | None = None
        self._early: str | None = None
        """While a name is being looked up: what was entered after it, which may be the PIN. Otherwise None."""
        self._lay_out()
        self.entry.returnPressed.connect(self._answer)
        self.entry.textEdited.connect(self._edited)
        self.keyboard.typed.connect(self.entry.insert)
        self.keyboard.erased.connect(self.entry.backspace)
        self.keyboard.touched.connect(self.typing)
        self.tiles.touched.connect(self.typing)

    def _lay_out(self) -> None:
        """The question is beside the card that answers it, or above it on a tall screen."""
        self._keys = holder(column(self.keyboard))
        self._keys.setObjectName("keys")
        line = row((self.entry, 1), self._swap, self._go)
        card = Card(line, (self.tiles, 100), (self._keys, 400), gap=10, margin=0, role="")
        card.setObjectName("card")
        question = column(STRETCH, self.title, self.note, self._complaint, 12, self._extras, STRETCH, gap=10)
        self._answering = column(STRETCH, (card, 1), STRETCH, gap=0)
        self._halves = row(holder(question), holder(self._answering), gap=24)
        self.setLayout(self._halves)
        self.setFocusProxy(self.entry)

    def apply_look(self, look: Look) -> None:
        self._halves.setDirection(QBoxLayout.Direction.TopToBottom if look.tall else QBoxLayout.Direction.LeftToRight)
        for place, share in enumerate((30, 70) if look.tall else (38, 62)):
            self._halves.setStretch(place, share)
        self._extras.centred = look.tall
        self._align()

    def _align(self) -> None:
        """By the page's direction, and not by that of each label's first word."""
        side = Qt.AlignmentFlag.AlignRight if self.isRightToLeft() else Qt.AlignmentFlag.AlignLeft
        across = Qt.AlignmentFlag.AlignHCenter if self._extras.centred else side | Qt.AlignmentFlag.AlignAbsolute
        for label in (self.title, self.note, self._complaint):
            label.setAlignment(across | Qt.AlignmentFlag.AlignVCenter)

    def offer(self, people: Sequence[Person], *, keyboard: bool) -> None:
        self._has_keyboard = keyboard
        self.tiles.offer(people)
        self._arrange()

    def ask(self, kind: Answer, what: str, title: str, note: str, then: Callable[[str], None], extras: Actions) -> None:
        begun, early, held = self.entry.take(), self._early, self._early is not None and kind is Answer.PIN
        secret = kind in (Answer.PIN, Answer.PASSPHRASE)
        self._kind, self._then, self._early, self._keyboard_wanted = kind, then, None, False
        self.title.setText(title)
        self.note.setText(note)
        self._complaint.say("")
        self._extras.offer(extras)
        self._go.relabel(tr("Continue"))
        self._align()
        self.entry.setAccessibleName(what)
        self.entry.setPlaceholderText(what)
        self.entry.setEchoMode(QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)
        self.entry.setMaxLength(_LONGEST_SECRET if secret else LONGEST_NAME)
        self.entry.setText(begun if held else "")
        self.keyboard.reset(numbers=kind in (Answer.PIN, Answer.CODE))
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
        self._complaint.say(text)
        self.complained.emit(text)
        announce(self, text)

    def _arrange(self) -> None:
        """The tiles and the keyboard do not both fit, so the keyboard leaves one row of tiles."""
        with_tiles = self._kind is Answer.NAME and bool(self.tiles.people)
        with_keyboard = self._has_keyboard and (self._keyboard_wanted or not with_tiles)
        self.tiles.setVisible(with_tiles)
        self._keys.setVisible(with_keyboard)
        self._answering.setStretch(1, 1000 if with_tiles or with_keyboard else 0)
        self._swap.setVisible(with_tiles and self._has_keyboard)
        self._swap.relabel(tr("All names") if with_keyboard else tr("Keyboard"))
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
