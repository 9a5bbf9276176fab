"""Writing a backup, and merging one in."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from reguise import Station, check_passphrase, counted
from reguise_desktop.jobs import Job
from reguise_desktop.settings.rows import described
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import Question, choose_file, choose_new_file, confirm
from reguise_desktop.widgets.layout import column
from reguise_desktop.widgets.notices import Banner, Progress
from reguise_desktop.widgets.secrets import Secret, SecretQuestion
from reguise_desktop.widgets.text import Label

if TYPE_CHECKING:
    from reguise import BackedUp, Restored
from reguise import Backup


def ask_for_backup(parent: QWidget, then: Callable[[Backup], None]) -> None:
    """Have a backup chosen and unlocked. This changes nothing."""

    def unlock(path: Path) -> None:
        SecretQuestion(
            parent,
            "Open the backup",
            path.name,
            "Open",
            Secret("The backup's passphrase"),
            lambda typed, _: Station.read_backup(path, typed),
            then,
        ).open()

    choose_file(parent, "Restore a backup", unlock)


class Backups(QWidget):
    restored = Signal()

    def __init__(self, station: Station) -> None:
        super().__init__()
        self._station, self.banner = station, Banner()
        self._contents: Backup | None = None
        self._job = Job(self, self._restored, self.banner.fail)
        progress = Progress(self._job, "Restoring…")
        progress.cancel.hide()  # It is one transaction.
        name = f"reguise-{date.today()}.backup"
        buttons = (
            Button("Restore…", lambda: ask_for_backup(self, self._confirm)),
            Button("Back up…", lambda: choose_new_file(self, "Back up", name, self._back_up)),
        )
        about = Label("One encrypted file with every enrolment, key and setting.", "small", wrap=True)
        self.setLayout(column(described("Backup", about, *buttons), progress, self.banner))

    def _back_up(self, path: Path) -> None:
        def tell(done: BackedUp) -> None:
            title = f"Backed up {counted(done.enrolments, 'enrolment')}"
            self.banner.tell(
                Tone.WARNING if done.problems else Tone.GOOD, title, " ".join(done.problems[:3]) or str(path)
            )

        SecretQuestion(
            self,
            "Choose a passphrase for the backup",
            "The file holds the templates and their keys, so guard this passphrase.",
            "Back up",
            Secret("The backup's passphrase", check_passphrase),
            lambda typed, task: self._station.backup(path, typed, task.progress),
            tell,
        ).open()

    def _confirm(self, contents: Backup) -> None:
        detail = "Enrolments that this station lacks are added. People who were removed or revoked here stay so."
        confirm(self, "Restore into this station?", detail, "Restore", lambda: self._restore(contents, []))

    def _restore(self, contents: Backup, bring_back: list[str]) -> None:
        self._contents = None if bring_back else contents
        self.banner.hide()
        self._job.start(lambda _: self._station.restore(contents, bring_back))

    def _restored(self, done: Restored) -> None:
        detail = f"Already here, and kept: {len(done.kept):,}. Withheld as removed or revoked: {len(done.withheld):,}."
        self.banner.tell(Tone.GOOD, f"Restored {counted(len(done.restored), 'enrolment')}", detail)
        self.restored.emit()
        contents, self._contents = self._contents, None
        if done.withheld and contents and self.isVisible():  # Not if the window was locked meanwhile.
            self._offer_withheld(contents, sorted({enrolment.name for enrolment in done.withheld}))

    def _offer_withheld(self, contents: Backup, names: list[str]) -> None:
        detail = "These were removed or revoked here, so they were not restored. Tick any who should be."
        question = Question(self, "Bring anyone back?", detail, "Bring back", role="primary")
        question.cancel.relabel("Leave them out")
        listed = QListWidget()
        listed.setAccessibleName("People who were withheld")
        listed.setFixedHeight(140)
        items = [QListWidgetItem(name, listed) for name in names]
        for item in items:
            item.setCheckState(Qt.CheckState.Unchecked)

        def bring_back() -> None:
            if ticked := [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]:
                self._restore(contents, ticked)

        question.put(listed)
        question.go.clicked.connect(question.accept)
        question.accepted.connect(bring_back)
        question.open()
