"""What a person sees during a live capture: the camera's picture, or digits to read and a level meter."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from reguise.engines.catalogue import Modality
from reguise_desktop.widgets.layout import STRETCH, Card, centred, column, row
from reguise_desktop.widgets.meter import LevelMeter
from reguise_desktop.widgets.notices import Bar
from reguise_desktop.widgets.preview import Preview
from reguise_desktop.widgets.text import Label, announce

if TYPE_CHECKING:
    from reguise.engines.base import Guidance


class VoiceView(Card):
    def __init__(self) -> None:
        super().__init__()
        self.digits, self.meter, self.bar = Label(role="title", centred=True), LevelMeter(), Bar("Speech heard")
        self.seconds, self.hint = Label(role="small"), Label(wrap=True, centred=True)
        self.digits.setObjectName("digits")
        self.digits.setContentsMargins(0, 8, 0, 8)
        self.hint.setProperty("tone", "warning")
        self.hint.setMinimumHeight(2 * self.hint.fontMetrics().lineSpacing() + 2)
        ask = Label("Read these aloud, and start again if you reach the end.", "muted", wrap=True, centred=True)
        heard = column(self.bar, row(STRETCH, self.seconds, STRETCH), gap=6)
        self.body.addLayout(centred(column(ask, self.digits, self.meter, heard, self.hint, gap=12), 600))

    def start(self, lines: int) -> None:
        """Each line has all ten digits, so that any attempt shares its sounds with the enrolment."""
        orders = (random.sample("0123456789", 10) for _ in range(lines))
        self.digits.setText("\n".join(f"{'  '.join(order[:5])}      {'  '.join(order[5:])}" for order in orders))
        self.meter.clear()
        self.bar.advance(0)
        self.hint.clear()
        self.seconds.setText("Listening…")
        announce(self, f"Read aloud: {self.digits.text()}")

    def guide(self, guidance: Guidance) -> None:
        if guidance.hint != self.hint.text():
            announce(self, guidance.hint)
        self.hint.setText(guidance.hint)
        self.meter.add(guidance.level, warn=bool(guidance.hint))
        self.bar.advance(guidance.progress)
        if 0 < guidance.progress < 1:
            needed = guidance.speech_seconds / guidance.progress
            self.seconds.setText(f"{guidance.speech_seconds:.1f} of {needed:.3g} seconds of speech")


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
            self.voice.start(4 if enrolling else 2)

    def guide(self, guidance: Guidance) -> None:
        (self.preview if self.currentWidget() is self.preview else self.voice).guide(guidance)

    def stop(self) -> None:
        self.preview.stop()
