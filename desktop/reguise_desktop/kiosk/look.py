"""The kiosk's look. Its colours come from the operator's one, and its sizes grow with the screen."""

import re
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPixmap, QRadialGradient
from PySide6.QtWidgets import QBoxLayout, QWidget

from reguise.frontend import Settings
from reguise_desktop.theme import colours

SMALLEST_SCREEN, _TALL_SCREEN = QSize(1024, 600), QSize(640, 1000)
"""The sizes in the style sheet are for these."""
_LEAST_ZOOM = 0.6
_LARGER = 7
"""Large text adds this many pixels to all type, so that the smallest grows most."""
_DARK_INK = "#14161c"
_LIGHTEST_UNDER_WHITE = 0.183
"""The relative luminance on which white text still has a contrast of 4.5."""
_SHEET = """
QLabel { color: $ink; }
QLabel[role="owner"], QLabel[role="clock"] { font-size: 23px; font-weight: 600; }
QLabel[role="day"], QLabel[role="help"] { font-size: 16px; }
QLabel[role="hour"] { font-size: 104px; font-weight: 200; }
QLabel[role="footnote"] { font-size: 13px; padding: 0 20px; }
QLabel[role="question"] { font-size: 38px; font-weight: 600; }
QLabel[role="headline"] { font-size: 50px; font-weight: 600; }
QLabel[role="lead"] { font-size: 20px; color: $ink; }
QLabel[role="detail"] { font-size: 24px; padding: 0 24px; }
QLabel[role="alert"] {
    font-size: 18px; font-weight: 600; color: $bad; background: $bad_wash; border-radius: 12px; padding: 9px 14px;
}
QLabel[role="alert"][tone="warning"] { color: $warning; background: $warning_wash; }
#masthead { min-height: 48px; max-height: 48px; }

QPushButton {
    font-size: 20px; min-height: 42px; padding: 5px 26px; border-radius: 26px;
    color: $ink; background: $veil; border: 2px solid transparent;
}
QPushButton:hover { background: $veil; }
QPushButton:pressed { background: $thick_veil; }
QPushButton:focus { padding: 5px 26px; border: 2px solid $ink; }
QPushButton[role="primary"], QPushButton[role="primary"]:hover, #corners QPushButton:checked {
    color: $brand; background: $ink; font-weight: 600;
}
#corners QPushButton, #extras QPushButton { font-size: 16px; min-height: 32px; padding: 4px 15px; border-radius: 21px; }
#extras QPushButton { font-size: 18px; padding: 5px 18px; }
#corners QPushButton[bare="true"] { padding: 4px 9px; }

#card, #view QFrame[role="card"] { background: $surface; border: none; border-radius: 24px; }
#card { padding: 14px; }
#card QLabel, #view QLabel { color: $text; }
#card QLabel[role="reading"] { font-size: 19px; padding: 4px 12px; }
#card QLabel[role="tile"] { font-size: 15px; padding: 0 3px; }
#view QLabel[role="large"] { font-size: 26px; }
#view QProgressBar::chunk { background: $brand; }
#view QLabel[tone="warning"] { font-size: 21px; color: $warning; }
#card QLineEdit {
    font-size: 24px; min-height: 44px; padding: 4px 12px; border: 2px solid $edge; border-radius: 14px;
}
#card QLineEdit:focus { border-color: $brand; }
#card QPushButton { color: $text; background: $muted_wash; border-radius: 14px; padding: 5px 18px; }
#card QPushButton:pressed { background: $edge; }
#card QPushButton:focus { border-color: $text; }
#card QPushButton[role="primary"] { color: $ink; background: $brand; }
#card QPushButton[role="key"] { font-size: 22px; min-height: 36px; padding: 0; border-radius: 11px; }
#card #pad QPushButton { font-size: 30px; border-radius: 16px; }
#card QPushButton[role="tile"] { min-height: 44px; max-height: 96px; padding: 0; }
#card QPushButton[role="tab"] { font-size: 14px; min-height: 32px; padding: 3px 0; background: transparent; }
#card QPushButton[role="tab"]:disabled { color: $faint; }
#card QPushButton[role="key"]:checked, #card QPushButton[role="tab"]:checked { color: $ink; background: $brand; }

#bar { background: $brand; }
#bar[tone="warning"] { background: $warning_wash; }
#bar QLabel { font-size: 16px; }
#bar QPushButton { font-size: 16px; min-height: 26px; padding: 3px 14px; border-radius: 17px; }
#bar QPushButton:disabled { color: $thick_veil; background: transparent; }
#bar[tone="warning"] QLabel { color: $warning; font-weight: 600; }
#bar[tone="warning"] QPushButton { color: $text; background: $surface; }
#bar[tone="warning"] QPushButton:disabled { color: $faint; background: transparent; }
"""
_WIDE = """
#emblem { min-height: 80px; max-height: 170px; }
#card[role="reading"] { max-height: 300px; margin: 0 40px; }
"""
_TALL = """
#emblem { min-height: 120px; max-height: 290px; }
#keys { max-height: 470px; }
#card[role="reading"] { max-height: 440px; }
#choices QPushButton { font-size: 24px; min-height: 56px; min-width: 400px; border-radius: 34px; }
#choices[many="true"] QPushButton { min-width: 200px; }
"""


@dataclass(frozen=True)
class Look:
    colour: str = Settings().kiosk_colour
    zoom: float = 1.0
    tall: bool = False
    large_text: bool = False

    @classmethod
    def on(cls, screen: QSize, colour: str, *, large_text: bool) -> "Look":
        tall = screen.height() > screen.width()
        least = _TALL_SCREEN if tall else SMALLEST_SCREEN
        zoom = min(screen.width() / least.width(), screen.height() / least.height())
        return cls(colour, max(_LEAST_ZOOM, zoom), tall, large_text)

    @property
    def is_pale(self) -> bool:
        """Whether words on it must be dark. A middling colour is darkened to take white instead."""
        return _luminance(QColor(self.colour)) > 2 * _LIGHTEST_UNDER_WHITE

    @property
    def ink(self) -> str:
        return _DARK_INK if self.is_pale else "white"

    @property
    def brand(self) -> QColor:
        shade = QColor(self.colour)
        while not self.is_pale and _luminance(shade) > _LIGHTEST_UNDER_WHITE:
            shade = shade.darker(104)
        return shade

    def pixels(self, size: float) -> int:
        return round(self.zoom * size)

    def apply_to(self, widget: QWidget) -> None:
        # A button's ground is further from the ink than the backdrop is, so its words lose no contrast.
        veil = "rgba(255, 255, 255, %d)" if self.is_pale else "rgba(0, 0, 0, %d)"
        shades = {"brand": self.brand.name(), "ink": self.ink, "veil": veil % (120 if self.is_pale else 62)}
        sheet = Template(_SHEET + (_TALL if self.tall else _WIDE))
        text = sheet.substitute(asdict(colours()), thick_veil="rgba(128, 128, 128, 150)", **shades)
        widget.setStyleSheet(re.sub(r"(font-size: )?(\d+)px", self._scaled, text))
        for layout in widget.findChildren(QBoxLayout):
            if layout.property("gap") is None:
                layout.setProperty("gap", layout.spacing())
            layout.setSpacing(self.pixels(layout.property("gap")))

    def backdrop(self, size: QSize, ratio: float) -> QPixmap:
        """The colour, deepening towards one corner, with a few soft rings."""
        picture, area, brand = QPixmap(size * ratio), QRectF(QPointF(), size), self.brand
        picture.setDevicePixelRatio(ratio)
        far = _turned(brand, 0.04).lighter(112) if self.is_pale else _turned(brand, 0.035).darker(215)
        fade = QLinearGradient(area.topLeft(), area.bottomRight())
        fade.setStops([(0, brand if self.is_pale else brand.darker(108)), (1, far)])
        reach = max(area.width(), area.height())
        glow = QRadialGradient(QPointF(0.9 * area.width(), 0), 0.7 * reach)
        glow.setStops([(0, _faded(_turned(brand, -0.05), 120)), (1, _faded(brand, 0))])
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(area, fade)
            painter.fillRect(area, glow)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(255, 255, 255, 22 if self.is_pale else 6))
            for share in (0.2, 0.36, 0.54):
                painter.drawEllipse(QPointF(0.04 * area.width(), area.height()), share * reach, share * reach)
        return picture

    def _scaled(self, size: re.Match[str]) -> str:
        return f"{size[1] or ''}{self.pixels(int(size[2]) + (_LARGER if size[1] and self.large_text else 0))}px"


def _luminance(shade: QColor) -> float:
    """As WCAG defines it."""
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in (shade.redF(), shade.greenF(), shade.blueF())
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _turned(shade: QColor, turn: float) -> QColor:
    return QColor.fromHsvF((max(0.0, shade.hueF()) + turn) % 1, shade.saturationF(), shade.valueF())


def _faded(shade: QColor, alpha: int) -> QColor:
    return QColor(shade.red(), shade.green(), shade.blue(), alpha)
