"""Writing a backup, and merging one in once the operator has seen what that would do."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from reguise.frontend import Station, check_passphrase, counted, with_number
from reguise_desktop.jobs import Job
from reguise_desktop.settings.rows import described
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import FormQuestion, Question, choose_file, choose_new_file
from reguise_desktop.widgets.layout import Card, column
from reguise_desktop.widgets.notices import Banner, Progress
from reguise_desktop.widgets.secrets import Secret, SecretForm
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise.frontend import BackedUp, Backup, Restored

_TONES = {"Remove": Tone.BAD, "Change": Tone.ACCENT, "Add": Tone.GOOD}
_PLAN = (
    Column("What", lambda each: each[0], "Remove", lambda each: _TONES[each[0]]),
    Column("Who", lambda each: each[1]),
)


def ask_for_backup(parent: QWidget, then: Callable[[Backup], None]) -> None:
    """Have a backup chosen and unlocked. This changes nothing."""

    def unlock(path: Path) -> None:
        FormQuestion(
            parent,
            "Open the backup",
            path.name,
            "Open",
            SecretForm(Secret("The backup's passphrase"), lambda typed, _: Station.read_backup(path, typed)),
            then,
        ).open()

    choose_file(parent, "Restore a backup", unlock)


class RestorePlan(QWidget):
    """Whom a restore would add, change and remove, and its warnings."""

    def __init__(self, plan: Restored) -> None:
        super().__init__()
        groups = {"Remove": plan.removed, "Change": plan.changed, "Add": plan.added}
        self.table, warnings = Table("What the restore would do", _PLAN, "Nobody would change."), Banner()
        self.table.show_rows([(verb, name) for verb, names in groups.items() for name in names])
        self.table.horizontalHeader().hide()
        self.table.setFixedHeight(132)
        counts = f"{len(plan.added):,} to add, {len(plan.changed):,} to change, {len(plan.removed):,} to remove"
        self.setLayout(column(Label(counts, "strong"), Card(self.table, margin=4), warnings, gap=8))
        if plan.warnings:
            warnings.tell(Tone.WARNING, "", worded(*plan.warnings))


class Backups(QWidget):
    restored = Signal()

    def __init__(self, station: Station) -> None:
        super().__init__()
        self._station, self.banner = station, Banner()
        self._planning = Job(self, lambda planned: self._confirm(*planned), self.banner.fail)
        self._job = Job(self, lambda done: self._restored(*done), self.banner.fail)
        progress = Progress(self._job, "Restoring…")
        progress.cancel.hide()  # It is one transaction.
        buttons = (
            Button("Restore…", lambda: ask_for_backup(self, self._plan)),
            Button(
                "Back up…", lambda: choose_new_file(self, "Back up", f"reguise-{date.today()}.backup", self._back_up)
            ),
        )
        about = Label("One encrypted file with every person, key and setting.", "small", wrap=True)
        self.setLayout(column(described("Backup", about, *buttons), progress, self.banner))

    def _back_up(self, path: Path) -> None:
        def tell(done: BackedUp) -> None:
            title = (
                f"Backed up {counted(done.enrolments, 'enrolment')}{', but not everything' if done.problems else ''}"
            )
            detail = " ".join([*done.problems[:3], f"The file is {done.path}"])
            self.banner.tell(Tone.WARNING if done.problems else Tone.GOOD, title, detail)

        FormQuestion(
            self,
            "Choose a passphrase for the backup",
            "The file holds the templates and their keys, so guard this passphrase.",
            "Back up",
            SecretForm(
                Secret("The backup's passphrase", check_passphrase),
                lambda typed, task: self._station.backup(path, typed, task.progress),
            ),
            tell,
        ).open()

    def _plan(self, contents: Backup) -> None:
        self.banner.hide()
        self._planning.start(lambda _: (contents, self._station.restore(contents, dry_run=True)))

    def _confirm(self, contents: Backup, plan: Restored) -> None:
        if not self.isVisible():  # The window was locked meanwhile.
            return
        detail = "People who were removed or revoked here stay so, and so do settings that were chosen here."
        question = Question(
            self, "Restore into this station?", detail, "Restore", role="danger" if plan.removed else "primary"
        )
        question.put(RestorePlan(plan))
        question.go.clicked.connect(question.accept)
        question.accepted.connect(lambda: self._restore(contents, []))
        question.cancel.setFocus()
        question.open()

    def _restore(self, contents: Backup, bring_back: list[str]) -> None:
        self.banner.hide()
        self._job.start(lambda _: (self._station.restore(contents, bring_back), None if bring_back else contents))

    def _restored(self, done: Restored, contents: Backup | None) -> None:
        title = f"Restored: {len(done.added):,} added, {len(done.changed):,} changed, {len(done.removed):,} removed"
        self.banner.tell_causes(Tone.WARNING if done.warnings else Tone.GOOD, title, *done.warnings)
        self.restored.emit()
        if done.withheld and contents and self.isVisible():
            names = {e.person_id: with_number(e.name, e.number) for e in done.withheld}
            self._offer_withheld(contents, names)

    def _offer_withheld(self, contents: Backup, names: dict[str, str]) -> None:
        detail = (
            "These were removed, revoked or enrolled anew here, so the backup's enrolment was not restored. "
            "Tick any who should have it back."
        )
        question = Question(self, "Bring anyone back?", detail, "Bring back", role="primary")
        question.cancel.relabel("Leave them out")
        listed = QListWidget()
        listed.setAccessibleName("People who were withheld")
        listed.setFixedHeight(140)
        items = {who: QListWidgetItem(name, listed) for who, name in sorted(names.items(), key=lambda pair: pair[1])}
        for item in items.values():
            item.setCheckState(Qt.CheckState.Unchecked)

        def bring_back() -> None:
            if ticked := [who for who, item in items.items() if item.checkState() == Qt.CheckState.Checked]:
                self._restore(contents, ticked)

        question.put(listed)
        question.go.clicked.connect(question.accept)
        question.accepted.connect(bring_back)
        question.open()
