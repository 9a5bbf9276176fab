"""The Backups tab: a folder for daily backups, one backup by hand, restoring, and the recovery sheet."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise.frontend import Settings, check_passphrase, counted, new_recovery_passphrase, recovery_sheet
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.settings.restoring import Restorer
from reguise_desktop.settings.rows import described, rows_card
from reguise_desktop.start.recovery import RecoveryNote
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import FormQuestion, choose_folder, choose_new_file, confirm
from reguise_desktop.widgets.layout import Item, column
from reguise_desktop.widgets.notices import Banner, Bar
from reguise_desktop.widgets.paper import Paper
from reguise_desktop.widgets.secrets import Secret, SecretForm, Work
from reguise_desktop.widgets.text import Label

if TYPE_CHECKING:
    from reguise.frontend import BackedUp, Station

_DAILY = "Each day, and after a removal or a reissue. Choose a folder on another disk."


def choose_backup_folder(parent: QWidget, station: Station, writing: Job) -> None:
    """`writing` tells how the first backup went. A passphrase is asked for only if the station has none for them."""

    def use(folder: Path, has_passphrase: bool) -> None:
        if has_passphrase:
            writing.start(lambda _: station.set_backup_folder(folder))
        elif parent.isVisible():  # Not if the window was locked meanwhile.
            _ask_passphrase(parent, lambda typed, _: station.set_backup_folder(folder, typed), writing.succeeded.emit)

    asking = Job(parent, lambda asked: use(*asked), writing.failed.emit)
    choose_folder(parent, "Daily backups", lambda path: asking.start(lambda _: (path, station.has_backup_passphrase())))


def _ask_passphrase(parent: QWidget, work: Work, then: Callable[[BackedUp], object]) -> None:
    detail = "A backup holds the templates and their keys. Nothing opens it without this, so write it down."
    form = SecretForm(Secret("The backup's passphrase", check_passphrase), work)
    FormQuestion(parent, "Choose a passphrase for the backup", detail, "Back up", form, then).open()


class Backups(QWidget):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._station, self.banner, bar = context, context.station, Banner(), Bar("Working")
        self._where, restorer = Label(role="small", wrap=True), Restorer(self, self._station, self.banner)
        self._writing = Job(self, self._show_result, self.banner.fail)
        self._replacing = Job(self, self._show_recovery, self.banner.fail)
        self._now = Button("Back up now", lambda: self._writing.start(lambda _: self._station.back_up_to_folder()))
        self._stop = Button("Turn off", lambda: self._writing.start(lambda _: self._turn_off()), "quiet")
        folder = Button("Choose a folder…", lambda: choose_backup_folder(self, self._station, self._writing))
        name = f"reguise-{date.today()}.backup"
        one = Button("Back up…", lambda: choose_new_file(self, "Back up", name, self._back_up))
        sheet = Button("Print…", lambda: Paper(self, lambda: recovery_sheet(self._station)).open(), icon="print")
        rows: list[Item] = [
            described("Daily backups", self._where, self._stop, self._now, folder),
            described("One backup", "An encrypted file with every person, key and setting.", one),
            described("Restore", "You see what would change first.", Button("Restore…", restorer.ask)),
            described("Recovery sheet", "What to do if this machine fails, or a passphrase is forgotten.", sheet),
        ]
        if self._station.vault.name == "tpm":
            about = "Opens the station when the TPM will not. Replace it if it was lost or seen."
            rows.append(described("Recovery passphrase", about, Button("Replace…", self._ask_to_replace_recovery)))
        self.setLayout(column(self.banner, bar, rows_card(*rows)))
        bar.hide()
        for job in (self._writing, restorer.job):
            job.busy.connect(bar.show_busy)
        restorer.restored.connect(self.changed)
        self.show_settings(Settings())

    def show_settings(self, settings: Settings) -> None:
        self._where.setText(f"In {settings.backup_folder}" if settings.backup_folder else _DAILY)
        for button in (self._now, self._stop):
            button.setVisible(bool(settings.backup_folder))

    def _turn_off(self) -> None:
        self._station.set_backup_folder(None)

    def _back_up(self, path: Path) -> None:
        _ask_passphrase(self, lambda typed, task: self._station.backup(path, typed, task.progress), self._show_result)

    def _show_result(self, done: BackedUp | None) -> None:
        if done is None:
            self.banner.show_message(Tone.MUTED, "Daily backups are off", "Those that were made stay in their folder.")
        else:
            title = f"Backed up {counted(done.enrolments, 'enrolment')}{', but not all' if done.problems else ''}"
            detail = " ".join([*done.problems[:3], f"The file is {done.path}"])
            self.banner.show_message(Tone.WARNING if done.problems else Tone.GOOD, title, detail)
        self.changed.emit()

    def _ask_to_replace_recovery(self) -> None:
        def replace() -> None:
            self._replacing.start(lambda _: new_recovery_passphrase(self._station))

        detail = "The one that you have will no longer open this station."
        confirm(self, "Replace the recovery passphrase?", detail, "Replace", replace)

    def _show_recovery(self, passphrase: str) -> None:
        if self._context.operator:  # Not if the window was locked meanwhile.
            RecoveryNote(self, self._station, passphrase).open()
