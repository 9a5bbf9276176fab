"""A drawn head that acts out a prompt, so that nobody needs to read it. It moves as a reflection would."""

import math

from PySide6.QtCore import QEasingCurve, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from reguise_desktop.theme import DARK

REACH = 2.0
_LOOP_SECONDS = 1.1
_TURN, _NOD = math.radians(30), math.radians(22)
"""It moves little, since a small movement is enough."""
_EASING = QEasingCurve(QEasingCurve.Type.OutCubic)
_WIDTH, _HEIGHT = 0.56, 0.7
"""Half of the head's, where the disc that it is on has a radius of 1."""


def draw_prompt(painter: QPainter, centre: QPointF, radius: float, way: QPointF, seconds: float, fill: QColor) -> None:
    """`way` is one step across or down the screen, or none for holding still. It was asked for `seconds` ago.

    The head is on a disc of `radius`, and its arrows reach to `REACH` times that.
    """
    painter.save()
    painter.translate(centre)
    painter.scale(radius, radius)
    painter.setPen(_pen(QColor("white"), 0.05))
    painter.setBrush(QColor(10, 11, 16, 215) if way.isNull() else fill)
    painter.drawEllipse(QPointF(), 1, 1)
    phase = seconds / _LOOP_SECONDS % 1
    _draw_head(painter, way * _EASING.valueForProgress(2 * phase))
    if way.isNull():
        _draw_pause(painter)
    else:
        _draw_chevrons(painter, way, phase, fill)
    painter.restore()


def _draw_head(painter: QPainter, way: QPointF) -> None:
    yaw, pitch = way.x() * _TURN, way.y() * _NOD

    def at(x: float, y: float, height: float = 1.0) -> QPointF:
        """A place on the front of the head, in shares of its half-width and half-height, once it has turned."""
        depth = height * math.sqrt(1 - x * x - y * y)
        return QPointF(
            _WIDTH * (x * math.cos(yaw) + depth * math.sin(yaw)),
            _HEIGHT * (y * math.cos(pitch) + depth * math.sin(pitch)),
        )

    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor("white"))
    painter.drawEllipse(QPointF(), _WIDTH, _HEIGHT)
    for side in (-1, 1):
        painter.drawEllipse(QPointF(side * _WIDTH * math.cos(yaw), 0), 0.09, 0.15)
    painter.setBrush(QColor(DARK.window))
    for side in (-1, 1):
        painter.drawEllipse(at(side * 0.38, -0.2, 0.8), 0.065, 0.075)
    lines = QPainterPath(at(0, -0.08, 0.85))
    lines.lineTo(at(0, 0.17, 1.1))
    lines.lineTo(at(0, 0.23, 0.85))
    lines.moveTo(at(-0.3, 0.45, 0.8))
    lines.quadTo(at(0, 0.6), at(0.3, 0.45, 0.8))
    painter.strokePath(lines, _pen(QColor(DARK.window), 0.06))


def _draw_pause(painter: QPainter) -> None:
    centre = QPointF(0.75, 0.75)
    painter.setBrush(QColor(DARK.warning))
    painter.drawEllipse(centre, 0.42, 0.42)
    painter.setPen(_pen(QColor(DARK.window), 0.12))
    for side in (-0.12, 0.12):
        painter.drawLine(centre + QPointF(side, -0.16), centre + QPointF(side, 0.16))


def _draw_chevrons(painter: QPainter, way: QPointF, phase: float, fill: QColor) -> None:
    painter.rotate(math.degrees(math.atan2(way.y(), way.x())))
    for number in range(2):
        tip = 1.42 + 0.36 * number + 0.1 * math.sin(2 * math.pi * phase)
        chevron = QPainterPath(QPointF(tip - 0.3, -0.42))
        chevron.lineTo(tip, 0)
        chevron.lineTo(tip - 0.3, 0.42)
        # The edge ties it to the disc.
        painter.strokePath(chevron, _pen(fill, 0.24))
        painter.strokePath(chevron, _pen(QColor("white"), 0.14))


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
