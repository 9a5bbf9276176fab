"""Light and dark, following the system. Widgets that paint themselves read `colours()` at each paint."""

import functools
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from reguise_resources import ROOT

ICONS = ROOT / "icons"
SMALLEST_POINTS = 10.0
_SCALES = {"small": 0.9, "heading": 1.15, "large": 1.4, "title": 1.75, "display": 2.6}


class Tone(StrEnum):
    """Each is the name of a colour, and with `_wash` of the ground that goes behind it."""

    ACCENT = "accent"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"
    MUTED = "muted"


@dataclass(frozen=True)
class Colours:
    window: str
    sidebar: str
    surface: str
    line: str
    edge: str
    """The border of a control."""
    text: str
    faint: str
    """Disabled text."""
    fill: str
    """The ground of a main button, under white text."""
    fill_hover: str
    muted: str
    muted_wash: str
    accent: str
    accent_wash: str
    good: str
    good_wash: str
    warning: str
    warning_wash: str
    bad: str
    bad_wash: str


LIGHT = Colours(
    window="#f6f7f9",
    sidebar="#eceef3",
    surface="#ffffff",
    line="#e0e3ea",
    edge="#c6cbd6",
    text="#191c24",
    faint="#9aa1ae",
    fill="#4f46e5",
    fill_hover="#4238ca",
    muted="#596172",
    muted_wash="#eef0f4",
    accent="#4a41d8",
    accent_wash="#e9e8fd",
    good="#12703f",
    good_wash="#e2f5e9",
    warning="#8a5200",
    warning_wash="#fdf1d8",
    bad="#b92632",
    bad_wash="#fde9ea",
)
DARK = Colours(
    window="#15171c",
    sidebar="#101116",
    surface="#1e2128",
    line="#2d313b",
    edge="#434957",
    text="#eceef2",
    faint="#666e7d",
    fill="#5b54ec",
    fill_hover="#6861f0",
    muted="#a0a8b7",
    muted_wash="#292d36",
    accent="#aaa7ff",
    accent_wash="#2b2a52",
    good="#62d394",
    good_wash="#173326",
    warning="#f2bb5c",
    warning_wash="#3a2e17",
    bad="#ff9096",
    bad_wash="#412026",
)


class Theme(QObject):
    changed = Signal()
    _sheet_changed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.colours, self.sheet = LIGHT, ""

    def follow_system(self) -> None:
        font = QApplication.font()
        font.setPointSizeF(max(font.pointSizeF(), SMALLEST_POINTS))
        QApplication.setStyle("Fusion")
        QApplication.setFont(font)
        hints = QApplication.styleHints()
        hints.colorSchemeChanged.connect(self.apply, Qt.ConnectionType.UniqueConnection)
        self.apply(hints.colorScheme())

    def apply(self, scheme: Qt.ColorScheme) -> None:
        self.colours = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
        sizes = {name: f"{font(name).pointSizeF():.1f}pt" for name in _SCALES}
        files = sorted(Path(__file__).parent.rglob("*.qss"), key=lambda path: (len(path.parts), path))
        sheet = Template("".join(path.read_text(encoding="utf-8") for path in files))
        self.sheet = sheet.substitute(asdict(self.colours), icons=ICONS.as_posix(), **sizes)
        QApplication.setPalette(_palette(self.colours))
        self._sheet_changed.emit(self.sheet)
        self.changed.emit()

    def style(self, window: QWidget) -> None:
        """Give the style sheet, now and whenever it changes, to a window that has no parent to take it from.

        On the application, it would restyle every widget each time that one is nested in another, which doubles the
        time to build a screen.
        """
        window.setStyleSheet(self.sheet)
        self._sheet_changed.connect(window.setStyleSheet)


@functools.cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return theme().colours


def colour(name: str) -> QColor:
    """A field of `Colours`, or else a colour as Qt names it."""
    return QColor(getattr(colours(), name, name))


def font(size: str = "", *, strong: bool = False) -> QFont:
    """The system's font, at one of the style sheet's sizes."""
    chosen = QApplication.font()
    chosen.setPointSizeF(chosen.pointSizeF() * _SCALES.get(size, 1))
    chosen.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return chosen


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    for value, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.fill, (role.Highlight, role.Accent)),
        (chosen.accent, (role.Link,)),
        ("white", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette
