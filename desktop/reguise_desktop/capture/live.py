"""What a person sees during a live capture: the camera's picture, or digits to read and a level meter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from reguise.frontend import Modality
from reguise_desktop.theme import Tone, colour, font
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.meter import LevelMeter
from reguise_desktop.widgets.notices import Bar
from reguise_desktop.widgets.preview import Preview
from reguise_desktop.widgets.text import Label, announce

if TYPE_CHECKING:
    from reguise.frontend import Guidance


class Digits(Label):
    """One line, in the largest type that fits, to be read from a step away."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Digits to read aloud")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(48)

    def show_digits(self, digits: str) -> None:
        """In fours, and spaced so that they are read one by one and not as a number."""
        self.setText("    ".join(" ".join(digits[start : start + 4]) for start in range(0, len(digits), 4)))

    def fitted_font(self) -> QFont:
        type_ = font("display", strong=True)
        size = QFontMetricsF(type_).size(0, self.text() or "0")
        scale = min(0.96 * self.width() / size.width(), self.height() / size.height())
        type_.setPointSizeF(max(1.0, type_.pointSizeF() * scale))
        return type_

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self.fitted_font())
            painter.setPen(colour("text"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())


class VoiceView(Card):
    def __init__(self) -> None:
        super().__init__()
        self.digits, self.meter, self.bar = Digits(), LevelMeter(), Bar("Speech heard")
        self.ask, self.hint = (Label(role="large", wrap=True, centred=True) for _ in range(2))
        self.hint.setProperty("tone", "warning")
        self.hint.setMinimumHeight(2 * QFontMetrics(font("large")).lineSpacing() + 2)
        self._enrolling = False
        heard = row(STRETCH, (column(self.meter, self.bar, gap=12), 4), STRETCH)
        speak = row(STRETCH, Icon("voice", Tone.ACCENT, 56, disc=True), STRETCH)
        self.body.addLayout(column(STRETCH, speak, self.ask, (self.digits, 4), heard, self.hint, STRETCH, gap=10))

    def start(self, *, enrolling: bool) -> None:
        self._enrolling = enrolling
        self.ask.setText("Starting the microphone…")
        self.setAccessibleDescription("")
        for part in (self.digits, self.meter, self.hint):
            part.clear()
        self.bar.advance(0)

    def guide(self, guidance: Guidance) -> None:
        self.bar.advance(guidance.progress)
        if guidance.progress >= 1:
            return
        if guidance.digits:
            ask = "Read these aloud, one by one." + (" More will follow." if self._enrolling else "")
        else:
            ask = "Count aloud in any language, over and over."
        if (spoken := guidance.hint or ask) != self.accessibleDescription():
            announce(self, spoken)
        self.ask.setText(ask)
        self.digits.show_digits(guidance.digits or "12345678")
        self.hint.setText(guidance.advice if guidance.digits else guidance.hint)
        self.meter.add(guidance.level, warn=bool(self.hint.text()))


class LiveView(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.preview, self.voice = Preview(), VoiceView()
        self.addWidget(self.preview)
        self.addWidget(self.voice)

    def start(self, modality: Modality, *, enrolling: bool = False, hint: str = "Look at the camera.") -> None:
        if modality is Modality.FACE:
            self.setCurrentWidget(self.preview)
            self.preview.start(hint)
        else:
            self.stop()
            self.setCurrentWidget(self.voice)
            self.voice.start(enrolling=enrolling)

    def guide(self, guidance: Guidance) -> None:
        (self.preview if self.currentWidget() is self.preview else self.voice).guide(guidance)

    def stop(self) -> None:
        self.preview.stop()
