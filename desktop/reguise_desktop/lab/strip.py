"""A row of captioned pictures that grows with the window, for a projector."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QImage, QPaintEvent, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise.lab.results import Picture
from reguise_desktop.theme import colour
from reguise_desktop.widgets.icons import draw_icon, smooth_painter
from reguise_desktop.widgets.preview import image_of

_ARROW = 18


class Strip(QWidget):
    def __init__(self, name: str, *, arrows: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumHeight(96)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._arrows = arrows
        self.pictures: list[tuple[str, QImage]] = []

    def present(self, pictures: Sequence[Picture]) -> None:
        self.pictures = [(picture.caption, image_of(picture.pixels)) for picture in pictures]
        self.setAccessibleDescription(". ".join(" ".join(picture.caption.split()) for picture in pictures))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            for place, (caption, image) in enumerate(self.pictures):
                pitch = self.width() / len(self.pictures)
                words = self.fontMetrics().lineSpacing() * (1 + caption.count("\n")) + 4
                cell = QRectF(place * pitch, 0, pitch - (_ARROW + 12) * self._arrows, self.height() - words)
                frame = QRectF(
                    cell.topLeft(), QSizeF(image.size()).scaled(cell.size(), Qt.AspectRatioMode.KeepAspectRatio)
                )
                frame.moveCenter(cell.center())
                pixels = (frame.size() * self.devicePixelRatioF()).toSize()
                brush = QBrush(image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation))
                shrink = 1 / self.devicePixelRatioF()
                brush.setTransform(QTransform().translate(frame.x(), frame.y()).scale(shrink, shrink))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(brush)
                painter.drawRoundedRect(frame, 6, 6)
                painter.setPen(colour("text"))
                below = QRectF(cell.x() - _ARROW, cell.bottom() + 4, cell.width() + 2 * _ARROW, words)
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, caption)
                if self._arrows:
                    arrow = QRectF(cell.right() + 6, cell.center().y() - _ARROW / 2, _ARROW, _ARROW)
                    draw_icon(painter, "right", "muted", arrow)
