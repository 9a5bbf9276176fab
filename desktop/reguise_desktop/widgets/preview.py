"""The camera's picture, mirrored, in a ring that shows progress. Nothing is ever drawn over the picture."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QImage, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise_desktop.jobs import poster
from reguise_desktop.language import tr, translated
from reguise_desktop.theme import DARK, font
from reguise_desktop.widgets.head_guide import REACH, draw_prompt
from reguise_desktop.widgets.icons import draw_icon, smooth_painter
from reguise_desktop.widgets.text import announce

if TYPE_CHECKING:
    from reguise.frontend import Frame, Guidance

_CORNER = 12
_TICKS = 72
_PICTURE_SHARE = 0.86
"""Of the ring's diameter."""
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


def image_of(frame: Frame) -> QImage:
    """A copy of a BGR or grey picture."""
    pixels = frame.copy(order="C")
    kind = QImage.Format.Format_BGR888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
    return image.convertToFormat(QImage.Format.Format_RGB32)


class Preview(QWidget):
    """Call `start`, give `show_frame` to the camera, pass on each `Guidance`, and call `stop`."""

    painted = Signal()
    """A new frame has reached the screen."""

    def __init__(self, *, guide: bool = True) -> None:
        super().__init__()
        self.setAccessibleName("Camera preview")
        self.setMinimumSize(240, 180)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.guidance: Guidance | None = None
        self._with_guide, self._post = guide, poster(self)
        self._newest: Frame | None = None
        self._image: QImage | None = None
        self._live, self._hint = False, ""
        self._asked_at = 0.0
        self.ground, self.guide_colour = QColor(DARK.muted_wash), QColor(DARK.fill)
        self.caption_scale = 1.0

    @property
    def showing(self) -> bool:
        return self._image is not None

    def start(self, hint: str = "") -> None:
        self._reset(True, hint)

    def stop(self, message: str = "") -> None:
        """Forget the last frame: it is somebody's face."""
        self._reset(False, message)

    def show_frame(self, frame: Frame) -> None:
        """For any thread. A frame that the screen has no time for is dropped."""
        if self._live:
            self._newest = frame
            self._post(self._take_newest)

    def guide(self, guidance: Guidance) -> None:
        if (hint := translated(guidance.hint)) != self._hint:
            announce(self, hint)
        if _way(guidance) != _way(self.guidance):
            self._asked_at = time.monotonic()
            self.update()  # The time to answer is running, so a prompt does not wait for the next frame.
        self.guidance, self._hint = guidance, hint

    def _reset(self, live: bool, hint: str) -> None:
        self._live, self._hint = live, hint
        self._newest = self._image = self.guidance = None
        self.update()

    def _take_newest(self) -> None:
        frame, self._newest = self._newest, None
        if frame is not None and self._live:
            self._image = image_of(frame)
            self.repaint()
            self.painted.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        stage = QRectF(self.rect())
        with smooth_painter(self) as painter:
            painter.setBrush(_covering(self._image, stage) if self._image and not self._with_guide else self.ground)
            painter.drawRoundedRect(stage, _CORNER * self._growth, _CORNER * self._growth)
            if self._live and self._with_guide:
                self._draw_guided(painter, Places.within(stage, self.caption_scale))
            elif self._image is None:
                _draw_idle(painter, stage, tr("Starting the camera…") if self._live else self._hint)

    @property
    def _growth(self) -> float:
        return max(1.0, min(self.width(), self.height()) / 240) if self._with_guide else 1.0

    def _draw_guided(self, painter: QPainter, places: Places) -> None:
        picture = places.picture
        painter.setBrush(_covering(self._image, picture) if self._image else QColor(255, 255, 255, 20))
        painter.drawEllipse(picture)
        if self._image is None:
            draw_icon(painter, "camera", "white", _around(picture.center(), picture.width() / 5, picture.width() / 5))
        _draw_ring(painter, places.ring, self.guidance)
        if (way := _way(self.guidance)) is not None:
            seconds = time.monotonic() - self._asked_at
            for centre in places.guides(*way):
                draw_prompt(painter, centre, places.guide_radius, QPointF(*way), seconds, self.guide_colour)
        _draw_caption(painter, places.caption, self._hint if self._image else tr("Starting the camera…"))


@dataclass(frozen=True)
class Places:
    """The caption is at the top, near the camera. The guide is beside the ring, or under it on a tall screen."""

    caption: QRectF
    ring: QRectF
    room: QRectF
    """All that is under the caption."""
    tall: bool

    @classmethod
    def within(cls, stage: QRectF, caption_scale: float = 1.0) -> Places:
        margin = 0.03 * min(stage.width(), stage.height())
        inner = stage.adjusted(margin, margin, -margin, -margin)
        band = caption_scale * min(0.15 * inner.height(), 0.18 * inner.width())
        caption, room = QRectF(inner.topLeft(), QSizeF(inner.width(), band)), inner.adjusted(0, band, 0, 0)
        beside, under = min(room.height(), 0.56 * room.width()), min(room.width(), 0.74 * room.height())
        tall, size = under > beside, max(under, beside)
        centre = QPointF(room.center().x(), room.top() + size / 2) if tall else room.center()
        return cls(caption, _around(centre, size, size), room, tall)

    @property
    def picture(self) -> QRectF:
        size = _PICTURE_SHARE * self.ring.width()
        return _around(self.ring.center(), size, size)

    @property
    def guide_radius(self) -> float:
        spare = self.room.bottom() - self.ring.bottom() if self.tall else self.ring.left() - self.room.left()
        return min(spare / (REACH + 1.4), 0.19 * self.ring.width())

    def guides(self, across: int, down: int) -> list[QPointF]:
        """Their centres. Beside the ring, a prompt that is not for one side shows on both, so as to suggest neither."""
        radius, ring = self.guide_radius, self.ring
        if self.tall:
            middle = (ring.bottom() + self.room.bottom()) / 2
            return [QPointF(ring.center().x() + across * ring.width() / 4, middle - down * radius / 2)]
        aside = ring.width() / 2 + (1.3 if across else 1.7) * radius
        sides = [across] if across else [-1, 1]
        return [ring.center() + QPointF(side * aside, down * 0.14 * ring.height()) for side in sides]


def _way(guidance: Guidance | None) -> tuple[int, int] | None:
    """Across and down the screen, if a prompt is showing. In a mirror, a person's own left is on the left."""
    prompting = guidance and (guidance.turn or guidance.nod or guidance.hold)
    return (guidance.turn, guidance.nod) if guidance and prompting else None


def _covering(image: QImage, stage: QRectF) -> QBrush:
    scale = max(stage.width() / image.width(), stage.height() / image.height())
    mirror = QTransform().translate(stage.center().x(), stage.center().y()).scale(-scale, scale)
    brush = QBrush(image)
    brush.setTransform(mirror.translate(-image.width() / 2, -image.height() / 2))
    return brush


def _around(centre: QPointF, width: float, height: float) -> QRectF:
    return QRectF(centre - QPointF(width / 2, height / 2), QSizeF(width, height))


def _draw_idle(painter: QPainter, stage: QRectF, message: str) -> None:
    draw_icon(painter, "camera", DARK.muted, _around(stage.center() - QPointF(0, 24), 44, 44))
    painter.setPen(QColor(DARK.muted))
    painter.drawText(_around(stage.center() + QPointF(0, 32), stage.width() - 48, 56), _CENTRED, message)


def _draw_ring(painter: QPainter, ring: QRectF, guidance: Guidance | None) -> None:
    radius, done = ring.width() / 2, round(_TICKS * guidance.progress) if guidance else 0
    waiting = QColor(255, 255, 255, 190 if guidance and guidance.box else 90)
    painter.save()
    painter.translate(ring.center())
    for tick in range(_TICKS):
        shade, length = (QColor(DARK.good), 0.985) if tick < done else (waiting, 0.955)
        painter.setPen(QPen(shade, radius / 42, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawLine(QPointF(0, -0.905 * radius), QPointF(0, -length * radius))
        painter.rotate(360 / _TICKS)
    painter.restore()


def _draw_caption(painter: QPainter, band: QRectF, words: str) -> None:
    """In the largest type that fits."""
    type_, pixels = font(strong=True), 0.45 * band.height()
    while True:
        type_.setPixelSize(max(1, round(pixels)))
        if pixels < 9 or QFontMetricsF(type_).boundingRect(band, _CENTRED, words).height() <= band.height():
            break
        pixels *= 0.92
    painter.setFont(type_)
    painter.setPen(QColor("white"))
    painter.drawText(band, _CENTRED, words)
