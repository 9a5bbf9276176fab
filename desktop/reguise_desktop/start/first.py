"""The first start: a welcome, and from there one of the wizards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise_desktop.jobs import in_turns
from reguise_desktop.settings.restoring import ask_for_backup
from reguise_desktop.start.wizards import Restoring, SettingUp, Wizard
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.icons import Icon
from reguise_desktop.widgets.layout import STRETCH, Card, LazyStack, centred, column, holder, row
from reguise_desktop.widgets.text import Label

if TYPE_CHECKING:
    from reguise.frontend import Backup

_PROMISES = (
    ("face", "Face or voice", "Enrol someone in seconds, live or from files."),
    ("lock", "Stays on this machine", "No picture or recording is kept, and nothing is sent."),
    ("reissue", "Revocable", "If a template or its key leaks, one click cancels that copy."),
)


class FirstStart(LazyStack):
    finished = Signal(object)
    """With the `Context`."""
    sample_wanted = Signal()

    def __init__(self, *, set_aside: bool) -> None:
        super().__init__()
        self._set_aside = set_aside
        self._wizard: Wizard | None = None
        self._show(self.page(self._welcome))

    def begin(self, backup: Backup | None = None) -> None:
        """With a backup, the station takes its settings and its operator passphrase from that."""
        if self._wizard:
            self._wizard.deleteLater()
        self._wizard = wizard = Restoring(backup, self._set_aside) if backup else SettingUp(self._set_aside)
        wizard.finished.connect(self.finished)
        wizard.given_up.connect(lambda: self._show(self.page(self._welcome)))
        self.addWidget(wizard)
        in_turns(wizard, lambda: self._show(wizard))

    def _show(self, page: QWidget) -> None:
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
        page.setFocus()

    def _welcome(self) -> QWidget:
        begin = Button("Set up this station", self.begin, "primary")
        sample = Button("Try with sample media", self.sample_wanted.emit, icon="play")
        restore = Button("Restore a backup…", lambda: ask_for_backup(self, self.begin), "quiet")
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
