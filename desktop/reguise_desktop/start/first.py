"""The first start: where the keys go, an operator passphrase, the models, and a device check."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise import SHORTEST_PASSPHRASE, Station, check_passphrase
from reguise_desktop.context import Context
from reguise_desktop.settings.backups import ask_for_backup
from reguise_desktop.settings.devices import Devices
from reguise_desktop.settings.models import Models
from reguise_desktop.start.keys import KeysStep
from reguise_desktop.start.step import Step
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, centred, column, holder, row
from reguise_desktop.widgets.secrets import Secret, SecretForm
from reguise_desktop.widgets.text import Label

if TYPE_CHECKING:
    from reguise import Backup

_PROMISES = (
    ("face", "Face or voice", "Enrol someone in seconds, live or from files."),
    ("lock", "Stays on this machine", "No picture or recording is kept, and nothing is sent."),
    ("reissue", "Revocable", "If a template leaks, one click gives it a new key."),
)


class FirstStart(QStackedWidget):
    finished = Signal(object)
    """With the `Context`."""
    sample_wanted = Signal()

    def __init__(self, *, set_aside: bool) -> None:
        super().__init__()
        self._set_aside = set_aside
        self._show(self._welcome())

    def restore(self, contents: Backup) -> None:
        """Make the station for a backup that was read."""
        self._keys(contents)

    def _show(self, page: QWidget) -> None:
        before = self.currentWidget()
        self.setCurrentIndex(self.addWidget(page))
        self.setFocusProxy(page)
        page.setFocus()
        if before:
            before.deleteLater()

    def _welcome(self) -> QWidget:
        begin = Button("Set up this station", self._keys, "primary")
        sample = Button("Try with sample media", self.sample_wanted.emit, icon="play")
        restore = Button("Restore a backup…", lambda: ask_for_backup(self, self.restore), "quiet")
        cards = [
            Card(
                Icon(icon, Tone.ACCENT, 24), 2, Label(title, "strong"), Label(line, "muted", wrap=True), STRETCH, gap=4
            )
            for icon, title, line in _PROMISES
        ]
        words = column(
            row(STRETCH, Icon("reguise", size=72), STRETCH),
            Label("Welcome to Reguise", "display", centred=True),
            Label("Offline verification, with templates that can be revoked like passwords.", "lead", centred=True),
            14,
            row(*((card, 1) for card in cards), gap=12),
            14,
            row(STRETCH, begin, sample, STRETCH),
            row(STRETCH, restore, STRETCH),
            gap=8,
        )
        page = holder(centred(words, 680))
        page.setFocusProxy(begin)
        return page

    def _keys(self, backup: Backup | None = None) -> None:
        step = KeysStep(backup, set_aside=self._set_aside)
        step.made.connect(lambda made: self._models(*made) if made[1] else self._operator(made[0]))
        step.back.clicked.connect(lambda: self._show(self._welcome()))
        self._show(step)

    def _operator(self, station: Station) -> None:
        step = Step(
            2,
            "Choose an operator passphrase",
            "It guards the screens that manage people and settings, and the way out of the kiosk. "
            "Anyone can still verify without it.",
            "Not now",
        )
        secret = Secret("Operator passphrase", check_passphrase)
        form = SecretForm(secret, step.forward, lambda typed, _: station.set_operator_passphrase(typed))
        note = f"At least {SHORTEST_PASSPHRASE} characters. If it is forgotten, “reguise passphrase” sets a new one."
        step.put(Card(form, Label(note, "small", wrap=True)))
        step.setFocusProxy(form)
        form.job.succeeded.connect(lambda _: self._models(station, True))
        form.job.busy.connect(step.back.setDisabled)
        step.back.clicked.connect(lambda: self._models(station, False))
        self._show(step)

    def _models(self, station: Station, guarded: bool) -> None:
        step = Step(3, "Get the recommended models", "They are far more accurate than the engines that are built in.")
        models = Models(step.forward)
        step.put(models)
        step.setFocusProxy(models)
        step.forward.clicked.connect(lambda: self._devices(station, guarded))
        self._show(step)

    def _devices(self, station: Station, guarded: bool) -> None:
        step = Step(4, "Check the camera and the microphone", "Neither is needed to work from files.")
        step.put(devices := Devices(station))
        step.forward.relabel("Finish")
        step.forward.clicked.connect(lambda: self.finished.emit(Context(station, guarded=guarded, unlocked=True)))
        self._show(step)
        devices.try_both()
