"""A small picture drawn from a protected template. It shows nothing of the person, and a reissue changes all of it."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from reguise_desktop.theme import colour
from reguise_desktop.widgets.icons import draw_icon, smooth_painter

_CELLS, _CELL, _EMPTY_HEIGHT = 6, 9, 36


class TemplatePicture(QWidget):
    def __init__(self, factor: str) -> None:
        super().__init__()
        self._digest, self._factor = b"", factor

    def show_digest(self, digest: bytes) -> None:
        self._digest = digest
        self.setAccessibleName(f"Picture of the protected {self._factor} template" if digest else "No template")
        self.setFixedSize(_CELLS * _CELL, _CELLS * _CELL if digest else _EMPTY_HEIGHT)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), 10, 10)
        with smooth_painter(self) as painter:
            if not self._digest:
                painter.fillPath(outline, colour("line"))
                draw_icon(painter, self._factor, "faint", QRectF(self.rect()).adjusted(17, 8, -17, -8))
                return
            painter.setClipPath(outline)
            # One hue for the whole, so that a change shows at a glance.
            hue = sum(self._digest) % 256 / 256
            for number, value in enumerate(self._digest):
                shade = QColor.fromHslF((hue + value % 16 / 110) % 1, 0.62, 0.3 + value // 16 / 28)
                painter.fillRect(number % _CELLS * _CELL, number // _CELLS * _CELL, _CELL, _CELL, shade)
