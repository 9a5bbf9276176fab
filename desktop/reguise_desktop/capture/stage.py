"""Where a capture happens: it offers the sources, shows the capture, and then its outcome."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QHideEvent, QShortcut
from PySide6.QtWidgets import QStackedWidget

from reguise.errors import Cancelled, Cause, NotAcquired, ReguiseError
from reguise.frontend import (
    PIN_ONLY,
    Attempt,
    Enrolment,
    Factor,
    Modality,
    Outcome,
    Rule,
    counted,
    default_engine,
    load_engine,
    with_number,
)
from reguise_desktop.capture.gauge import Gauge
from reguise_desktop.capture.live import LiveView
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_files, explain
from reguise_desktop.widgets.layout import STRETCH, Card, add, clear, column, holder, row, scrolling
from reguise_desktop.widgets.notices import Bar, Placeholder, RemedyButton
from reguise_desktop.widgets.text import Label, restyle
from reguise_desktop.wording import ADVICE, wait_for, worded

if TYPE_CHECKING:
    from reguise.frontend import Sources

Chosen = list[Path] | None
"""None means the camera or the microphone, or nothing at all for a PIN alone."""
_VERDICTS = {
    Outcome.REJECTED: ("bad", Tone.BAD, "Rejected"),
    Outcome.NOT_ACQUIRED: ("warning", Tone.WARNING, "Nothing to compare"),
}


class Stage(QStackedWidget):
    wanted = Signal(object)
    """Someone chose a source, which is `Chosen`. Answer with `run`."""

    def __init__(self) -> None:
        super().__init__()
        self.factor: Factor = Modality.FACE
        self.job, self._warming = Job(self), Job(self)
        self.view, self.gauge = LiveView(), Gauge()
        self._rate, self._basis = Label(role="small"), ""
        why = Button("Why this threshold?", lambda: explain(self, self._rate.text(), self._basis), "link")
        self._scoring = holder(column(self.gauge, row(STRETCH, self._rate, why, STRETCH, gap=0), 8, gap=4))
        self._details = Button("Details", self._show_score, "link")
        self._live: dict[Factor, Button] = {
            Modality.FACE: Button("Use the camera", lambda: self.wanted.emit(None), "primary", "camera"),
            Modality.VOICE: Button("Use the microphone", lambda: self.wanted.emit(None), "primary", "voice"),
            PIN_ONLY: Button("Continue", lambda: self.wanted.emit(None), "primary"),
        }
        self._browse = Button("Choose files…", lambda: choose_files(self, "Choose", self.wanted.emit), icon="folder")
        self.sources = holder(row(STRETCH, *self._live.values(), self._browse, STRETCH))
        self._extras, self._remedy = row(gap=2), RemedyButton()
        self._bar = Bar("Working")
        self.cancel, self._cancel_live = Button("Cancel", self.job.cancel), Button("Cancel", self.job.cancel)
        others = row(STRETCH, self.cancel, self._remedy, self._details, STRETCH)
        below = self._scoring, self._bar, self.sources, self._extras, others
        self.notice = Placeholder("face", "", "", *below, widest=460)
        self._card = Card(scrolling(column(self.notice, margin=10)), margin=2)
        self._filming = holder(column((self.view, 1), row(STRETCH, self._cancel_live, STRETCH), gap=10))
        self.addWidget(self._card)
        self.addWidget(self._filming)
        self.setAcceptDrops(True)
        self.job.reported.connect(self.view.guide)
        self.job.progressed.connect(lambda done: self._bar.advance(done or None))
        self.job.busy.connect(self._follow)
        self._escape = QShortcut(Qt.Key.Key_Escape, self, self.job.cancel)
        self._follow(False)

    def use(self, factor: Factor, *, files: bool = True) -> None:
        """Offer this factor's sources, and load its engine while the form is being filled in."""
        self.factor = factor
        for each, button in self._live.items():
            button.setVisible(each == factor)
        self._browse.setVisible(files and factor != PIN_ONLY)
        self.sources.setVisible(not self.job.running)
        self.setFocusProxy(self._live[factor])
        if factor != PIN_ONLY:
            self._warming.start(lambda _: load_engine(default_engine(Modality(factor))))

    def invite(self, title: str, detail: str = "") -> None:
        files = "photos or a short video" if self.factor is Modality.FACE else "recordings"
        how = "" if self._browse.isHidden() else f"Capture it live, or drop {files} here."
        self.show_message(self.factor, Tone.ACCENT, title, f"{detail} {how}".strip())

    def show_message(self, icon: str, tone: Tone, title: str, detail: str = "") -> None:
        self._scoring.hide()
        self._details.hide()
        self._remedy.offer()
        self.notice.show_message(icon, tone, title, detail)

    def show_outcome(self, attempt: Attempt, enrolment: Enrolment | None, *, details: bool) -> None:
        """Without an `enrolment` no score is shown. With one it is behind a button, or with `details` in view."""
        self.show_message(*_verdict(attempt))
        self._remedy.offer(attempt.cause)
        if enrolment and enrolment.listing and attempt.score is not None and attempt.threshold is not None:
            rate = "100" if enrolment.pin and Rule.shipped(enrolment.listing).relaxes_with_pin else "10,000"
            self.gauge.show_score(attempt.score, attempt.threshold)
            self._rate.setText(f"Set for 1 false match in {rate}")
            self._basis = Rule.shipped(enrolment.listing).basis
            (self._scoring if details else self._details).show()

    def _show_score(self) -> None:
        self._scoring.show()
        self.setFocus()
        self._details.hide()

    def show_warnings(self, title: str, *causes: Cause) -> None:
        self.show_message("warning", Tone.WARNING, title, worded(*causes))
        self._remedy.offer(*(cause.code for cause in causes))

    def show_error(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self.show_message(self.factor, Tone.MUTED, "Cancelled", "Nothing was changed.")
        elif isinstance(error, NotAcquired):
            self.show_message("warning", Tone.WARNING, "That could not be used", worded(error.cause))
        else:
            self.show_message("bad", Tone.BAD, "That did not work", worded(error.cause))
        self._remedy.offer(error.cause.code)

    def offer(self, extras: Mapping[str, Callable[[], object]]) -> None:
        """Further buttons, under the sources."""
        clear(self._extras)
        add(self._extras, STRETCH, *(Button(text, action, "link") for text, action in extras.items()), STRETCH)

    def run(self, files: Chosen, work: Callable[[Sources, Task], object], *, enrolling: bool = False) -> None:
        """`work` runs as `job`, and hands the sources to the station."""

        def capture(task: Task) -> object:
            from reguise.frontend import Files, Live

            if files is None:
                return work(Live(self.view.preview.show_frame, task.report, task.cancel), task)
            return work(Files(files, task.progress), task)

        self.offer({})
        if live := files is None and self.factor != PIN_ONLY:
            self.view.start(Modality(self.factor), enrolling=enrolling)
            self.setCurrentWidget(self._filming)
        else:
            self.show_message(
                self.factor, Tone.ACCENT, f"Reading {counted(len(files), 'file')}…" if files else "One moment…"
            )
        self.job.start(capture)
        (self._cancel_live if live else self.cancel).setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.job.cancel()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event) and self._browse.isVisible() and self._browse.isEnabled():
            event.acceptProposedAction()
            restyle(self._card, tone=Tone.ACCENT)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        restyle(self._card, tone="")

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self._card, tone="")
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, a file manager deletes the original.
        event.accept()
        self.wanted.emit(_dropped(event))

    def _follow(self, busy: bool) -> None:
        self._bar.show_busy(busy)
        self.cancel.setVisible(busy)
        self.sources.setVisible(not busy)
        self._escape.setEnabled(busy)
        if not busy:
            self.view.stop()
            self.setCurrentWidget(self._card)
            if self.isVisible():
                self.setFocus()


def _verdict(attempt: Attempt) -> tuple[str, Tone, str, str]:
    """The icon, tone, title and detail."""
    if attempt.outcome is Outcome.LOCKED:
        return "lock", Tone.BAD, "Locked", wait_for(attempt.retry_after)
    if attempt:
        return "good", Tone.GOOD, "Accepted", f"This is {with_number(attempt.name, attempt.number)}."
    return *_VERDICTS[attempt.outcome], f"{attempt.reason} {ADVICE.get(attempt.cause or '', '')}".strip()


def _dropped(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
