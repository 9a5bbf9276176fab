"""Line icons from `reguise_resources/icons`, in the theme's colours and sharp at any scale."""

import functools

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from reguise_desktop.theme import ICONS, Tone, colour

_DRAWN_IN = b"#808898"


def draw_icon(painter: QPainter, name: str, tint: str, box: QRectF) -> None:
    _renderer(name, colour(tint).name()).render(painter, box)


def icon(name: str, tint: str, size: int = 18, gap: int = 0) -> QIcon:
    """`gap` is clear space on the right, since Qt leaves none between a button's icon and its text."""
    scales = frozenset(screen.devicePixelRatio() for screen in QApplication.screens())
    return _icon(name, colour(tint).name(), colour("faint").name(), size, gap, scales)


@functools.cache
def _icon(name: str, normal: str, disabled: str, size: int, gap: int, scales: frozenset[float]) -> QIcon:
    made = QIcon()
    for scale in scales:
        for mode, shade in ((QIcon.Mode.Normal, normal), (QIcon.Mode.Disabled, disabled)):
            pixmap = QPixmap(round((size + gap) * scale), round(size * scale))
            pixmap.setDevicePixelRatio(scale)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                draw_icon(painter, name, shade, QRectF(0, 0, size, size))
            made.addPixmap(pixmap, mode)
    return made


class Icon(QWidget):
    """With `disc`, the icon sits on a circle of its tone's ground."""

    def __init__(self, name: str, tone: Tone = Tone.MUTED, size: int = 20, *, disc: bool = False) -> None:
        super().__init__()
        self.name, self.tone, self._disc = name, tone, disc
        self.setFixedSize(size, size)

    def change(self, name: str, tone: Tone) -> None:
        self.name, self.tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect())
        with smooth_painter(self) as painter:
            if self._disc:
                painter.setBrush(colour(f"{self.tone}_wash"))
                painter.drawEllipse(box)
                margin = box.width() * 0.24
                box.adjust(margin, margin, -margin, -margin)
            draw_icon(painter, self.name, self.tone, box)


def smooth_painter(widget: QWidget) -> QPainter:
    """With smooth edges and no pen. Use it in a `with` block."""
    painter = QPainter(widget)
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    return painter


@functools.cache
def _renderer(name: str, tint: str) -> QSvgRenderer:
    return QSvgRenderer((ICONS / f"{name}.svg").read_bytes().replace(_DRAWN_IN, tint.encode()))
