"""The microphone's level."""

from collections import deque

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from reguise_desktop.theme import colour
from reguise_desktop.widgets.icons import smooth_painter

_BAR, _PITCH = 4, 8
_MOST_BARS = 200


class LevelMeter(QWidget):
    """The last few seconds, newest on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Microphone level")
        self.setMinimumSize(120, 56)
        self.setMaximumHeight(88)
        self.tint = "accent"
        self.levels: deque[tuple[float, bool]] = deque(maxlen=_MOST_BARS)

    def add(self, level: float, *, warn: bool = False) -> None:
        """`level` is from 0 to 1."""
        self.levels.appendleft((level, warn))
        self.update()

    def clear(self) -> None:
        self.levels.clear()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            for age in range(self.width() // _PITCH):
                heard = age < len(self.levels)
                level, warn = self.levels[age] if heard else (0, False)
                height = _BAR + (self.height() - _BAR) * level**2
                painter.setBrush(colour("warning" if warn else self.tint if heard else "edge"))
                bar = QRectF(self.width() - (age + 1) * _PITCH, (self.height() - height) / 2, _BAR, height)
                painter.drawRoundedRect(bar, _BAR / 2, _BAR / 2)
