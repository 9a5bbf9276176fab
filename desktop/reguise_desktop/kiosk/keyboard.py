"""A touch keyboard and a number pad. No key takes the focus, so a real keyboard or a badge reader works too."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from reguise_desktop.language import tr
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import column, holder, row

_LAYERS = {
    "abc": ("1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm-"),
    "#+=": ("!@#$%^&*()", "_+=[]{}\\|/", ':;"<>?`~€£', "¥§°±×÷¿¡"),  # noqa: RUF001
    "àéñ": ("àáâãäåæçčć", "èéêëěęìíîï", "ñńòóôõöøœł", "ùúûüßšžý"),
}
_GAP = 5


class Keyboard(QStackedWidget):
    typed = Signal(str)
    erased = Signal()
    touched = Signal()
    """Any key, even one that types nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("keyboard")
        self.setAccessibleName("Touch keyboard")
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self._layer, self._erasers, self._space = 0, list[Button](), self._key("")
        self._letters = [[self._letter() for _ in line] for line in _LAYERS["abc"]]
        self._shift, self._next_layer = self._key("⇧"), self._key("")
        self._shift.setCheckable(True)
        self._shift.toggled.connect(self._relabel)
        self._next_layer.clicked.connect(self._turn_layer)
        self._typewriter, self._pad = self._lay_out_letters(), self._lay_out_pad()
        self.addWidget(self._typewriter)
        self.addWidget(self._pad)
        self._relabel()

    def reset(self, *, numbers: bool) -> None:
        """The last visitor's layer could tell something of their PIN."""
        self._space.relabel(tr("Space"))
        self._shift.setAccessibleName(tr("Shift"))
        for eraser in self._erasers:
            eraser.setAccessibleName(tr("Erase"))
        self.setCurrentWidget(self._pad if numbers else self._typewriter)
        if self._layer or self._shift.isChecked():
            self._layer = 0
            self._shift.setChecked(False)
            self._relabel()

    def _lay_out_letters(self) -> QWidget:
        space, to_pad = self._space, self._key("123")
        space.clicked.connect(lambda: self.typed.emit(" "))
        to_pad.clicked.connect(lambda: self.reset(numbers=True))
        lines = [[(key, 1) for key in line] for line in self._letters]
        lines[-1] = [(self._shift, 1), *lines[-1], (self._eraser(), 1)]
        lines.append([(to_pad, 3), (self._next_layer, 3), (space, 10), (self._letter(","), 2), (self._letter("."), 2)])
        return holder(column(*(row(*line, gap=_GAP) for line in lines), gap=_GAP))

    def _lay_out_pad(self) -> QWidget:
        to_letters = self._key("abc")
        to_letters.clicked.connect(lambda: self.reset(numbers=False))
        lines = [list(map(self._letter, digits)) for digits in ("123", "456", "789")]
        lines.append([to_letters, self._letter("0"), self._eraser()])
        keys = holder(column(*(row(*line, gap=_GAP) for line in lines), gap=_GAP))
        keys.setObjectName("pad")
        return keys

    def _key(self, text: str) -> Button:
        key = Button(text, self.touched.emit, "key")
        key.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        return key

    def _eraser(self) -> Button:
        self._erasers.append(key := self._key("⌫"))
        key.setAutoRepeat(True)
        key.clicked.connect(self.erased)
        return key

    def _letter(self, text: str = "") -> Button:
        key = self._key(text)
        key.clicked.connect(lambda: self._press(key.accessibleName()))
        return key

    def _press(self, letter: str) -> None:
        self.typed.emit(letter)
        self._shift.setChecked(False)

    def _turn_layer(self) -> None:
        self._layer = (self._layer + 1) % len(_LAYERS)
        self._relabel()

    def _relabel(self) -> None:
        names = list(_LAYERS)
        self._next_layer.relabel(names[(self._layer + 1) % len(names)])
        for keys, letters in zip(self._letters, _LAYERS[names[self._layer]], strict=True):
            for key, letter in zip(keys, letters, strict=True):
                key.relabel(letter.upper() if self._shift.isChecked() and letter != "ß" else letter)
