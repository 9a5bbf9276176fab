"""Showing the recovery passphrase of a station whose keys are in the TPM. It is kept nowhere, so this is once."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from reguise.frontend import Cause, Station, recovery_sheet
from reguise_desktop.jobs import Job
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import Question
from reguise_desktop.widgets.layout import STRETCH, Card, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.widgets.text import Label


class RecoveryNote(Question):
    def __init__(self, parent: QWidget, station: Station, passphrase: str) -> None:
        detail = (
            "Only this opens the station after a firmware update, or on another machine. "
            "It is not shown again. Keep it away from this machine."
        )
        super().__init__(parent, "Write down the recovery passphrase", detail, "Continue", role="primary", width=520)
        shown, self._written = Label(passphrase, "heading", centred=True), QCheckBox("I have written it down")
        shown.setAccessibleDescription("Recovery passphrase")
        shown.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        sheet = Button(
            "Print a recovery sheet…", lambda: Paper(self, lambda: recovery_sheet(station, passphrase)).open()
        )
        self.put(Card(shown, role="well"), row(self._written, STRETCH, sheet))
        self._warning = Banner()
        self.put(self._warning)
        Job(self, self._warn).start(lambda _: station.store.vault.warning())
        self.cancel.hide()
        self.go.setEnabled(False)
        self._written.toggled.connect(self.go.setEnabled)

    def _warn(self, cause: Cause | None) -> None:
        if cause:
            self._warning.show_causes(Tone.WARNING, "", cause)

    def reject(self) -> None:
        """A slip onto Escape must not lose it."""
        if self._written.isChecked():
            super().reject()
