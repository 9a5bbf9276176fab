"""Opening the station, and what is shown when that needs something: a first start, a passphrase, or a repair."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from reguise import frontend
from reguise.errors import (
    DamagedStore,
    NoStation,
    PassphraseRequired,
    RecoveryNeeded,
    ReguiseError,
    StoreKeyMissing,
    WrongPassphrase,
)
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import FormQuestion
from reguise_desktop.widgets.layout import STRETCH, row
from reguise_desktop.widgets.notices import Placeholder
from reguise_desktop.widgets.secrets import Gate, Secret, SecretForm
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise.frontend import Backup, Station
    from reguise_desktop.start.first import FirstStart

_SLOW_MILLISECONDS = 700


class Entrance(QStackedWidget):
    opened = Signal(object)
    """With the `Context`."""
    sample_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._painted = False
        self._job = Job(self, self._succeeded, self._failed)
        self._first_start = Job(self, lambda loaded: self._begin(*loaded), self._failed)
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MILLISECONDS)
        self._slow.timeout.connect(self._explain_wait)
        self._opening = Placeholder("key", "Opening the station", "If the keyring asks for its password, answer there.")
        self.gate = Gate(
            "key",
            "Open the station",
            "Its keys are in a vault, under the passphrase that was chosen at the first start.",
            "Vault passphrase",
            lambda typed, _: _open(typed),
        )
        self.gate.form.job.succeeded.connect(self._succeeded)
        self.gate.form.job.failed.connect(self._gate_failed)
        self._restore, again = Button("Restore a backup…", self._start_anew), Button("Try again", self.open, "primary")
        self._recover = Button("Use the recovery passphrase…", self._ask_for_recovery)
        buttons = row(STRETCH, self._restore, self._recover, again, STRETCH)
        self.trouble = Placeholder("warning", "", "", buttons, widest=560)
        self.trouble.setFocusProxy(again)
        self.addWidget(QWidget())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Imports hold Python's lock, so none starts before the window is on the screen."""
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.open)

    def open(self) -> None:
        self._slow.start()
        self._job.start(lambda _: _open(None))

    def _show(self, page: QWidget) -> None:
        self.addWidget(page)
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
        if self.isVisible():
            page.setFocus()

    def _explain_wait(self) -> None:
        if self._job.running:
            self._show(self._opening)

    def _gate_failed(self, error: ReguiseError) -> None:
        if not isinstance(error, WrongPassphrase):
            self._failed(error)

    def _succeeded(self, opened: tuple[Station, bool]) -> None:
        self.opened.emit(Context(opened[0], guarded=opened[1]))

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, NoStation):
            self._first_start.start(lambda _: (_first_start(), None))
        elif isinstance(error, PassphraseRequired | WrongPassphrase):
            self._show(self.gate)
        else:
            self.trouble.show_message("warning", Tone.WARNING, "The station cannot be opened", worded(error.cause))
            self._show(self.trouble)
            self._restore.setVisible(isinstance(error, StoreKeyMissing | DamagedStore))
            self._recover.setVisible(isinstance(error, RecoveryNeeded) and error.cause.code != "earlier-copy")

    def _ask_for_recovery(self) -> None:
        detail = "It was shown once, at set-up. The keys are then sealed to this machine as it is now."
        form = SecretForm(Secret("Recovery passphrase"), lambda typed, _: _with_guard(frontend.recover(typed)))
        FormQuestion(self, "Type the recovery passphrase", detail, "Open", form, self._succeeded).open()

    def _start_anew(self) -> None:
        from reguise_desktop.settings.restoring import ask_for_backup

        ask_for_backup(self, lambda backup: self._first_start.start(lambda _: (_first_start(), backup)))

    def _begin(self, kind: type[FirstStart], backup: Backup | None) -> None:
        """A backup is brought only to a station that no longer opens."""
        first = kind(set_aside=backup is not None)
        first.finished.connect(self.opened)
        first.sample_wanted.connect(self.sample_wanted)
        self._show(first)
        if backup:
            first.begin(backup)


def _first_start() -> type[FirstStart]:
    """Importing it takes too long for the GUI thread."""
    from reguise_desktop.start.first import FirstStart

    return FirstStart


def _open(passphrase: str | None) -> tuple[Station, bool]:
    return _with_guard(frontend.Station(passphrase=passphrase))


def _with_guard(station: Station) -> tuple[Station, bool]:
    return station, station.has_operator_passphrase()
