"""The kiosk's sizes, which grow with the screen: it is read from a step away, and touched. Colours are in kiosk.qss."""

import re

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QBoxLayout, QWidget

SMALLEST_SCREEN = QSize(1024, 600)
_LEAST_ZOOM, _GROWTH = 0.75, 0.8
"""A larger screen is given mostly larger type, and some more room around it."""
_SIZES = """
#masthead { min-height: 48px; max-height: 48px; }
#corners { min-height: 46px; max-height: 46px; }
#emblem { min-width: 124px; max-width: 124px; min-height: 124px; max-height: 124px; }
#line, #tiles[role="row"] { max-width: 800px; }
#tiles[role=""] { max-width: 1100px; }
#line[role="short"], #pad { max-width: 460px; }
#keyboard { max-width: 800px; }
#keys { max-height: 300px; }
#view { max-width: 700px; max-height: 525px; }
QLabel[role="owner"], QLabel[role="clock"] { font-size: 25px; }
QLabel[role="day"], QLabel[role="help"], QLabel[role="tile"] { font-size: 17px; }
QLabel[role="footnote"] { font-size: 14px; padding: 0 40px; }
QLabel[role="question"] { font-size: 34px; }
QLabel[role="headline"] { font-size: 44px; }
QLabel[role="lead"], QLabel[role="reading"] { font-size: 20px; }
QLabel[role="detail"], QLabel[role="large"] { font-size: 24px; }
QLabel[role="detail"], QLabel[role="reading"] { padding: 0 70px; }
QLineEdit { font-size: 25px; min-height: 40px; border-radius: 12px; }
QPushButton { font-size: 21px; min-height: 40px; padding: 6px 26px; border-radius: 12px; }
QPushButton:focus { padding: 5px 25px; }
#corners QPushButton { font-size: 17px; min-height: 30px; padding: 6px 12px; }
QPushButton[role="key"] { font-size: 22px; min-height: 36px; padding: 0; border-radius: 9px; }
#pad QPushButton { font-size: 30px; }
QPushButton[role="tile"] { min-height: 48px; max-height: 76px; padding: 0; }
QPushButton[role="tab"] { font-size: 17px; min-height: 30px; padding: 5px 0; min-width: 48px; }
#bar QLabel { font-size: 16px; }
#bar QPushButton { font-size: 16px; min-height: 26px; padding: 4px 14px; border-radius: 8px; }
"""


def zoom_for(screen: QSize) -> float:
    fits = min(screen.width() / SMALLEST_SCREEN.width(), screen.height() / SMALLEST_SCREEN.height())
    return max(_LEAST_ZOOM, min(fits, 1 + _GROWTH * (fits - 1)))


def apply_zoom(widget: QWidget, zoom: float) -> None:
    widget.setStyleSheet(re.sub(r"(\d+)px", lambda size: f"{round(zoom * int(size[1]))}px", _SIZES))
    for layout in widget.findChildren(QBoxLayout):
        if layout.property("gap") is None:
            layout.setProperty("gap", layout.spacing())
        layout.setSpacing(round(zoom * layout.property("gap")))
