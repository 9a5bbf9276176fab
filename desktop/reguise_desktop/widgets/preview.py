"""The camera's picture, mirrored, with a guide for the face and what to do now."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from reguise_desktop.jobs import poster
from reguise_desktop.theme import DARK, font
from reguise_desktop.widgets.head_guide import draw_prompt
from reguise_desktop.widgets.icons import draw_icon, smooth_painter
from reguise_desktop.widgets.text import announce

if TYPE_CHECKING:
    from reguise.frontend import Frame, Guidance

_CORNER = 12
_LINES_HIGH = 18
"""The hint's type grows with the picture, so that about this many lines would fill it."""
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
        if guidance.hint != self._hint:
            announce(self, guidance.hint)
        if _way(guidance) != _way(self.guidance):
            self._asked_at = time.monotonic()
            self.update()  # The time to answer is running, so a prompt does not wait for the next frame.
        self.guidance, self._hint = guidance, guidance.hint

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
            painter.setBrush(_covering(self._image, stage) if self._image else QColor(DARK.muted_wash))
            painter.drawRoundedRect(stage, _CORNER, _CORNER)
            if self._image is None:
                _draw_idle(painter, stage, "Starting the camera…" if self._live else self._hint)
                return
            if self._with_guide:
                _draw_guide(painter, stage, self.guidance)
            if (way := _way(self.guidance)) is not None:
                draw_prompt(painter, _oval(stage), QPointF(*way), time.monotonic() - self._asked_at)
            if self._hint:
                _draw_hint(painter, stage, self._hint)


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


def _oval(stage: QRectF) -> QRectF:
    """It leaves room at its sides for a prompt."""
    height = min(stage.height() * 0.78, stage.width() * 0.72)
    return _around(stage.center() - QPointF(0, stage.height() * 0.05), height * 0.76, height)


def _draw_guide(painter: QPainter, stage: QRectF, guidance: Guidance | None) -> None:
    oval, outside = _oval(stage), QPainterPath()
    outside.addRoundedRect(stage, _CORNER, _CORNER)
    outside.addEllipse(oval)
    painter.fillPath(outside, QColor(10, 11, 16, 120))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(255, 255, 255, 230 if guidance and guidance.box else 120), 2))
    painter.drawEllipse(oval)
    if guidance and guidance.progress > 0:
        width = max(6.0, oval.height() / 45)
        painter.setPen(QPen(QColor(DARK.good), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawArc(oval, 90 * 16, round(-360 * 16 * min(guidance.progress, 1)))


def _draw_hint(painter: QPainter, stage: QRectF, hint: str) -> None:
    type_ = font("heading", strong=True)
    growth = min(stage.height(), stage.width()) / _LINES_HIGH / QFontMetricsF(type_).height()
    type_.setPointSizeF(type_.pointSizeF() * max(1.0, growth))
    painter.setFont(type_)
    words = QFontMetricsF(painter.font()).boundingRect(stage.adjusted(36, 0, -36, 0), _CENTRED, hint)
    words.moveBottom(stage.bottom() - 22)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(10, 11, 16, 215))
    painter.drawRoundedRect(words.adjusted(-16, -8, 16, 8), 16, 16)
    painter.setPen(QColor("white"))
    painter.drawText(words.adjusted(-1, 0, 1, 0), _CENTRED, hint)
