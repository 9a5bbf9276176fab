"""Merging a backup in, once the operator has seen what that would do."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from reguise.frontend import Station, counted, with_number
from reguise_desktop.jobs import Job
from reguise_desktop.settings.titles import title_of
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.dialogs import FormQuestion, Question, choose_file
from reguise_desktop.widgets.layout import Card, column
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.secrets import Secret, SecretForm
from reguise_desktop.widgets.table import Column, Table
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise.frontend import Backup, Cause, Restored

_TONES = {"Clash": Tone.WARNING, "Conflict": Tone.WARNING, "Remove": Tone.BAD, "Change": Tone.ACCENT, "Add": Tone.GOOD}
_PLAN = (
    Column("What", lambda each: each[0], "Removed", lambda each: _TONES[each[0]]),
    Column("Who", lambda each: each[1]),
)


def ask_for_backup(parent: QWidget, then: Callable[[Backup], None]) -> None:
    """Have a backup chosen and unlocked. This changes nothing."""

    def unlock(path: Path) -> None:
        form = SecretForm(Secret("The backup's passphrase"), lambda typed, _: Station.read_backup(path, typed))
        FormQuestion(parent, "Open the backup", path.name, "Open", form, then).open()

    choose_file(parent, "Restore a backup", unlock)


class RestorePlan(QWidget):
    """Whom a restore would add, change and remove, what it cannot merge, and its warnings."""

    def __init__(self, plan: Restored) -> None:
        super().__init__()
        rows = [("Clash", str(cause)) for cause in plan.clashes] + [("Conflict", str(each)) for each in plan.conflicts]
        for verb, names in {"Remove": plan.removed, "Change": plan.changed, "Add": plan.added}.items():
            rows += [(verb, f"{name}: {plan.details[name]}" if plan.details.get(name) else name) for name in names]
        self.table = Table("What the restore would do", _PLAN, "Nobody would change.")
        self.table.show_rows(rows)
        self.table.horizontalHeader().hide()
        self.table.setFixedHeight(132)
        in_full, notes = Label(role="small", wrap=True), Banner()
        self.table.chosen.connect(lambda row: in_full.say(row[1] if row else ""))
        counts = Label(_counts(plan, "to add", "to change", "to remove"), "strong", wrap=True)
        self.setLayout(column(counts, Card(self.table, margin=4), in_full, notes, gap=8))
        in_full.hide()
        if plan.clashes or plan.conflicts:
            self.table.selectRow(0)
        if _notes(plan):
            notes.show_message(Tone.WARNING, "", worded(*_notes(plan)))


def _notes(done: Restored) -> list[Cause]:
    """The window has a check box for the settings that differ."""
    return [note for note in done.notes if note.code != "settings-kept"]


def _counts(done: Restored, *verbs: str) -> str:
    counts = [
        f"{len(names):,} {verb}" for names, verb in zip((done.added, done.changed, done.removed), verbs, strict=True)
    ]
    counts += [counted(len(done.clashes), "clash", "clashes")] if done.clashes else []
    counts += [counted(len(done.conflicts), "conflict")] if done.conflicts else []
    return ", ".join(counts)


class Restorer(QObject):
    """Restores into a station that is open, and tells how it went in `banner`."""

    restored = Signal()

    def __init__(self, owner: QWidget, station: Station, banner: Banner) -> None:
        super().__init__(owner)
        self._owner, self._station, self._banner = owner, station, banner
        self.job = Job(self, lambda then: then(), banner.fail)
        """Its work gives what is to happen next."""

    def ask(self) -> None:
        ask_for_backup(self._owner, self._plan)

    def _plan(self, contents: Backup) -> None:
        self._banner.hide()
        self.job.start(lambda _: partial(self._confirm, contents, self._station.restore(contents, dry_run=True)))

    def _confirm(self, contents: Backup, plan: Restored) -> None:
        if not self._owner.isVisible():  # The window was locked meanwhile.
            return
        detail = "Where both stations have changed someone, the stricter change stands."
        role = "danger" if plan.removed else "primary"
        question = Question(self._owner, "Restore into this station?", detail, "Restore", role=role, width=660)
        question.put(RestorePlan(plan))
        take = QCheckBox("Take the backup's settings too")
        if plan.settings_differ:
            differing = Label(f"These differ: {', '.join(map(title_of, plan.settings_differ))}.", "small", wrap=True)
            question.put(column(take, differing, gap=4))
        question.accepted.connect(lambda: self._restore(contents, [], take_settings=take.isChecked()))
        question.cancel.setFocus()
        question.open()

    def _restore(self, contents: Backup, bring_back: list[str], *, take_settings: bool = False) -> None:
        def work(_: object) -> Callable[[], None]:
            done = self._station.restore(contents, bring_back, take_settings=take_settings)
            return partial(self._restored, done, None if bring_back else contents)

        self._banner.hide()
        self.job.start(work)

    def _restored(self, done: Restored, contents: Backup | None) -> None:
        problems = _notes(done) or done.clashes or done.conflicts
        title = f"Restored: {_counts(done, 'added', 'changed', 'removed')}"
        self._banner.show_causes(Tone.WARNING if problems else Tone.GOOD, title, *_notes(done))
        self.restored.emit()
        if done.withheld and contents and self._owner.isVisible():
            self._offer_withheld(contents, {e.person_id: with_number(e.name, e.number) for e in done.withheld})

    def _offer_withheld(self, contents: Backup, names: dict[str, str]) -> None:
        detail = (
            "These were removed, revoked or enrolled anew here, so the backup's enrolment was not restored. "
            "Tick any who should have it back."
        )
        question = Question(self._owner, "Bring anyone back?", detail, "Bring back", role="primary")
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
        question.accepted.connect(bring_back)
        question.open()
