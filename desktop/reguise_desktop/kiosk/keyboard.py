"""A touch keyboard. Its keys never take the focus, so a real keyboard or a badge reader works beside it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import column, row

_LAYERS = {
    "abc": ("1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm-"),
    "#+=": ("!@#$%^&*()", "_+=[]{}\\|/", ':;"<>?`~€£', "¥§°±×÷¿¡"),  # noqa: RUF001
    "àéñ": ("àáâãäåæçčć", "èéêëěęìíîï", "ñńòóôõöøœł", "ùúûüßšžý"),
}
_TALLEST_KEY = 64


class Keyboard(QWidget):
    typed = Signal(str)
    erased = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Touch keyboard")
        self._layer = 0
        self._letters = [[self._letter() for _ in line] for line in _LAYERS["abc"]]
        self._shift, erase = _key("Shift", "shift"), _key("Erase", "erase")
        self._next_layer, space = _key(""), _key("Space")
        self._shift.setCheckable(True)
        self._shift.toggled.connect(self._relabel)
        erase.setAutoRepeat(True)
        erase.clicked.connect(self.erased)
        space.clicked.connect(lambda: self.typed.emit(" "))
        self._next_layer.clicked.connect(self._turn_layer)
        lines = [[(key, 1) for key in line] for line in self._letters]
        lines[-1] = [(self._shift, 1), *lines[-1], (erase, 1)]
        lines.append([(self._next_layer, 2), (space, 6), (self._letter(","), 1), (self._letter("."), 1)])
        self.setLayout(column(*(row(*line, gap=5) for line in lines), gap=5))
        self.setMaximumHeight(len(lines) * _TALLEST_KEY)
        self._relabel()

    def reset(self) -> None:
        """The last visitor's layer could tell something of their PIN."""
        if self._layer or self._shift.isChecked():
            self._layer = 0
            self._shift.setChecked(False)
            self._relabel()

    def _letter(self, text: str = "") -> Button:
        key = _key(text)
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


def _key(text: str, icon: str = "") -> Button:
    key = Button(text, None, "key", icon, bare=bool(icon))
    key.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
    return key
