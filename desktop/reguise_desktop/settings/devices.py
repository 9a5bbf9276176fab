"""Choosing the camera and the microphone by name, and trying them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from reguise import frontend
from reguise.errors import DeviceError, ReguiseError
from reguise_desktop.jobs import Job, Task, in_turns
from reguise_desktop.settings.rows import Configurable, Saver
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.meter import LevelMeter
from reguise_desktop.widgets.preview import Preview
from reguise_desktop.widgets.text import Label, announce, restyle
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise.frontend import Guidance

_TRIAL_BLOCKS = 300
_VIEW_HEIGHT = 200


class Device(Card):
    """`key` is the setting's. The device is open only while a trial runs and the card can be seen."""

    def __init__(
        self, station: Configurable, key: str, default: str, view: QWidget, names: Callable[[], list[str]]
    ) -> None:
        super().__init__(gap=10, margin=14)
        self._station, self._key, self._default, self._names = station, key, default, names
        self.try_when_listed = False
        self.choice, self.status = Choice(key.capitalize(), {"": default}), Label(role="small", wrap=True)
        self.button = Button("Test", self._toggle)
        self.button.setAccessibleName(f"Test the {key}")
        rescan = Button(f"Look for {key}s again", self.rescan, "quiet", "reissue", bare=True)
        view.setFixedHeight(_VIEW_HEIGHT)
        heading = row(
            Icon("camera" if key == "camera" else "voice"), Label(key.capitalize(), "strong"), STRETCH, rescan
        )
        self.body.addLayout(column(heading, view, row((self.choice, 1), self.button), self.status, gap=10))
        self.body.addStretch()
        self.trial = Job(self, lambda _: self.stop(), self._failed)
        self.trial.busy.connect(lambda busy: self.button.setText("Stop" if busy else "Test"))
        self._listing, self._saver = Job(self, self._listed, self._failed), Saver(self, station, key)
        self._saver.failed.connect(self._failed)
        self.choice.activated.connect(self._chosen)

    def rescan(self) -> None:
        self._listing.start(lambda _: (self._station.settings().text(self._key), self._names()))

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self.trial.abandon()

    def say(self, tone: Tone, text: str) -> None:
        if text != self.status.text():
            restyle(self.status, tone=tone)
            self.status.setText(text)
            announce(self, text)

    def showEvent(self, event: QShowEvent) -> None:
        in_turns(self, self.rescan)  # Loading a device's library holds Python's lock, so the card is painted first.

    def hideEvent(self, event: QHideEvent) -> None:
        self.try_when_listed = False
        self.stop()

    def _toggle(self) -> None:
        if self.trial.running:
            self.stop()
        else:
            self.start()

    def _listed(self, listing: tuple[str, list[str]]) -> None:
        chosen, names = listing
        absent = {chosen: f"{chosen} (not connected)"} if chosen and chosen not in names else {}
        self.choice.offer({"": self._default, **{name: name for name in names}, **absent}, chosen)
        if self.try_when_listed:
            self.try_when_listed = False
            self.start()

    def _chosen(self) -> None:
        self._saver.save(self.choice.currentData())
        self.start()

    def _failed(self, error: ReguiseError) -> None:
        self.stop()
        self.say(Tone.WARNING if isinstance(error, DeviceError) else Tone.BAD, worded(error.cause))


class CameraCard(Device):
    def __init__(self, station: Configurable) -> None:
        self.preview = Preview(guide=False)
        super().__init__(station, "camera", "The first camera", self.preview, lambda: frontend.camera_names())
        self.preview.painted.connect(lambda: self.say(Tone.GOOD, "The camera works."))

    def start(self) -> None:
        name = self.choice.currentData()

        def film(task: Task) -> None:
            with frontend.Camera(name, self.preview.show_frame) as camera:
                for _ in camera.frames(task.cancel):
                    pass

        self.say(Tone.MUTED, "")
        self.preview.start()
        self.trial.start(film)

    def stop(self) -> None:
        super().stop()
        self.preview.stop()


class MicrophoneCard(Device):
    def __init__(self, station: Configurable) -> None:
        self.meter = LevelMeter()
        view = Card(self.meter, role="well")
        super().__init__(station, "microphone", "System default", view, lambda: frontend.microphone_names())
        self.trial.reported.connect(self._heard)

    def start(self) -> None:
        name = self.choice.currentData()
        self.say(Tone.MUTED, "Say a few words.")
        self.trial.start(lambda task: _listen(name, task))

    def stop(self) -> None:
        super().stop()
        self.meter.clear()

    def _heard(self, guidance: Guidance) -> None:
        self.meter.add(guidance.level, warn=bool(guidance.hint))
        if guidance.hint:
            self.say(Tone.WARNING, guidance.hint)
        elif guidance.speech_seconds:
            self.say(Tone.GOOD, "The microphone hears speech.")


class Devices(QWidget):
    def __init__(self, station: Configurable) -> None:
        super().__init__()
        self.camera, self.microphone = CameraCard(station), MicrophoneCard(station)
        self.setLayout(row((self.camera, 1), (self.microphone, 1), gap=12))

    def try_both(self) -> None:
        """As soon as they are shown."""
        self.camera.try_when_listed = self.microphone.try_when_listed = True


def _listen(name: str, task: Task) -> None:
    with closing(frontend.microphone_test(name, task.cancel)) as heard:
        for guidance in itertools.islice(heard, _TRIAL_BLOCKS):
            task.report(guidance)
