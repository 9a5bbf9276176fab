"""What a person sees during a live capture: the camera's picture, or digits to read and a level meter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetrics, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from reguise.frontend import Modality
from reguise_desktop.language import tr, translated
from reguise_desktop.theme import Tone, colour, font
from reguise_desktop.widgets.icons import Icon, smooth_painter
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.meter import LevelMeter
from reguise_desktop.widgets.notices import Bar
from reguise_desktop.widgets.preview import Preview
from reguise_desktop.widgets.text import Label, announce

if TYPE_CHECKING:
    from reguise.frontend import Guidance

_TILE_SHAPE = 1.3
"""A tile's height, over the distance from one to the next."""


class Digits(Label):
    """Each on a tile of its own, so that nobody reads two as a number. They run left to right in every language."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Digits to read aloud")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(48)

    def show_digits(self, digits: str) -> None:
        self.setText(" ".join(digits))

    def tiles(self) -> list[QRectF]:
        count = len(self.text().split())
        pitch = min(self.width() / max(1, count), self.height() / _TILE_SHAPE)
        size, left = QSizeF(0.86 * pitch, _TILE_SHAPE * pitch), (self.width() - (count - 0.14) * pitch) / 2
        return [QRectF(QPointF(left + n * pitch, (self.height() - size.height()) / 2), size) for n in range(count)]

    def paintEvent(self, event: QPaintEvent) -> None:
        type_ = font(strong=True)
        with smooth_painter(self) as painter:
            for digit, tile in zip(self.text().split(), self.tiles(), strict=True):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour("muted_wash"))
                painter.drawRoundedRect(tile, tile.width() / 5, tile.width() / 5)
                type_.setPixelSize(max(1, round(0.7 * tile.height())))
                painter.setFont(type_)
                painter.setPen(colour("text"))
                painter.drawText(tile, Qt.AlignmentFlag.AlignCenter, digit)


class VoiceView(Card):
    def __init__(self) -> None:
        super().__init__()
        self.digits, self.meter, self.bar = Digits(), LevelMeter(), Bar("Speech heard")
        self.ask, self.hint = (Label(role="large", wrap=True, centred=True) for _ in range(2))
        self.hint.setProperty("tone", "warning")
        self.hint.setMinimumHeight(2 * QFontMetrics(font("large")).lineSpacing() + 2)
        self._enrolling = False
        heard = row(STRETCH, (column(self.meter, self.bar, gap=12), 4), STRETCH)
        self.icon = Icon("voice", Tone.ACCENT, 56, disc=True)
        speak = row(STRETCH, self.icon, STRETCH)
        self.body.addLayout(column(STRETCH, speak, self.ask, (self.digits, 4), heard, self.hint, STRETCH, gap=10))

    def start(self, *, enrolling: bool) -> None:
        self._enrolling = enrolling
        self.ask.setText(tr("Starting the microphone…"))
        self.setAccessibleDescription("")
        for part in (self.digits, self.meter, self.hint):
            part.clear()
        self.bar.advance(0)

    def guide(self, guidance: Guidance) -> None:
        self.bar.advance(guidance.progress)
        if guidance.progress >= 1:
            return
        if guidance.digits:
            ask = tr("Say each digit aloud, one by one.") + (f" {tr('More will follow.')}" if self._enrolling else "")
        else:
            ask = tr("Count aloud in any language, over and over.")
        advice = translated(guidance.advice if guidance.digits else guidance.hint)
        if (spoken := " ".join(filter(None, (advice, ask, *guidance.digits)))) != self.accessibleDescription():
            announce(self, spoken)
        self.ask.setText(ask)
        self.digits.show_digits(guidance.digits or "12345678")
        self.hint.setText(advice)
        self.meter.add(guidance.level, warn=bool(self.hint.text()))


class LiveView(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.preview, self.voice = Preview(), VoiceView()
        self.addWidget(self.preview)
        self.addWidget(self.voice)

    def start(self, modality: Modality, *, enrolling: bool = False, hint: str = "") -> None:
        if modality is Modality.FACE:
            self.setCurrentWidget(self.preview)
            self.preview.start(hint or tr("Look at the camera."))
        else:
            self.stop()
            self.setCurrentWidget(self.voice)
            self.voice.start(enrolling=enrolling)

    def guide(self, guidance: Guidance) -> None:
        (self.preview if self.currentWidget() is self.preview else self.voice).guide(guidance)

    def stop(self) -> None:
        self.preview.stop()
