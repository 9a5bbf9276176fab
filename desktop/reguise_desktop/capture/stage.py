"""Where a capture happens: it offers the sources, shows the capture, and then tells how it went."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QHideEvent, QShortcut
from PySide6.QtWidgets import QStackedWidget

from reguise import ENGINES, Attempt, Modality, Thresholds, counted, default_engine, load_engine
from reguise.errors import Cancelled, NotAcquired, ReguiseError
from reguise_desktop.capture.gauge import Gauge
from reguise_desktop.capture.live import LiveView
from reguise_desktop.capture.verdict import verdict
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.dialogs import choose_files, explain
from reguise_desktop.widgets.layout import STRETCH, Card, add, clear, column, holder, row
from reguise_desktop.widgets.notices import Bar, Placeholder
from reguise_desktop.widgets.text import Label, restyle
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise import Sources

Chosen = list[Path] | None
"""None means the camera or the microphone."""


class Stage(QStackedWidget):
    wanted = Signal(object)
    """Someone chose a source, which is `Chosen`. Answer with `run`."""

    def __init__(self) -> None:
        super().__init__()
        self.modality = Modality.FACE
        self.job, self._warming = Job(self), Job(self)
        self.view, self.gauge = LiveView(), Gauge()
        self._rate, self._basis = Label(role="small"), ""
        why = Button("Why this threshold?", lambda: explain(self, self._rate.text(), self._basis), "link")
        self._scoring = holder(column(self.gauge, row(STRETCH, self._rate, why, STRETCH, gap=0), 8, gap=4))
        self._live = {
            Modality.FACE: Button("Use the camera", lambda: self.wanted.emit(None), "primary", "camera"),
            Modality.VOICE: Button("Use the microphone", lambda: self.wanted.emit(None), "primary", "voice"),
        }
        browse = Button("Choose files…", lambda: choose_files(self, "Choose files", self.wanted.emit), icon="folder")
        self.sources, self._extras = holder(row(STRETCH, *self._live.values(), browse, STRETCH)), row()
        self._bar = Bar("Working")
        self.cancel, self._cancel_live = Button("Cancel", self.job.cancel), Button("Cancel", self.job.cancel)
        below = self._scoring, self._bar, self.sources, row(STRETCH, self.cancel, STRETCH), self._extras
        self.notice = Placeholder("face", "", "", *below, widest=460)
        self._card = Card(self.notice)
        self._filming = holder(column((self.view, 1), row(STRETCH, self._cancel_live, STRETCH), gap=10))
        self.addWidget(self._card)
        self.addWidget(self._filming)
        self.setAcceptDrops(True)
        self.job.reported.connect(self.view.guide)
        self.job.progressed.connect(lambda done: self._bar.advance(done or None))
        self.job.busy.connect(self._follow)
        self._escape = QShortcut(Qt.Key.Key_Escape, self, self.job.cancel)
        self._follow(False)

    def use(self, modality: Modality) -> None:
        """Offer this modality's sources, and load its engine while the form is being filled in."""
        self.modality = modality
        for each, button in self._live.items():
            button.setVisible(each is modality)
        self.setFocusProxy(self._live[modality])
        self._warming.start(lambda _: load_engine(default_engine(modality)))

    def invite(self, title: str, detail: str = "") -> None:
        files = "photos or a short video" if self.modality is Modality.FACE else "recordings"
        self.tell(self.modality, Tone.ACCENT, title, detail or f"Capture it live, or drop {files} here.")

    def tell(self, icon: str, tone: Tone, title: str, detail: str = "") -> None:
        self._scoring.hide()
        self.notice.tell(icon, tone, title, detail)

    def tell_outcome(self, attempt: Attempt, *, with_score: bool) -> None:
        self.tell(*verdict(attempt))
        if with_score and attempt.score is not None and attempt.threshold is not None and attempt.engine:
            thresholds = Thresholds.shipped(ENGINES[attempt.engine])
            rate = "10,000" if attempt.threshold == thresholds.strict else "100"
            self.gauge.show_score(attempt.score, attempt.threshold)
            self._rate.setText(f"{attempt.engine}, at 1 false match in {rate}")
            self._basis = thresholds.basis
            self._scoring.show()

    def tell_error(self, error: ReguiseError) -> None:
        if isinstance(error, Cancelled):
            self.tell(self.modality, Tone.MUTED, "Cancelled", "Nothing was changed or counted.")
        elif isinstance(error, NotAcquired):
            self.tell("warning", Tone.WARNING, "That could not be used", worded(error.cause))
        else:
            self.tell("bad", Tone.BAD, "That did not work", worded(error.cause))

    def offer(self, extras: Mapping[str, Callable[[], object]]) -> None:
        """Further buttons, under the sources."""
        clear(self._extras)
        add(self._extras, STRETCH, *(Button(text, action, "link") for text, action in extras.items()), STRETCH)

    def run(self, files: Chosen, work: Callable[[Sources], object], *, enrolling: bool = False) -> None:
        """`work` runs as `job`, and hands the sources to the station."""

        def capture(task: Task) -> object:
            from reguise import Files, Live

            if files is None:
                return work(Live(self.view.preview.show_frame, task.report, task.cancel))
            return work(Files(files, task.progress))

        self.offer({})
        if files is None:
            self.view.start(self.modality, enrolling=enrolling)
            self.setCurrentWidget(self._filming)
        else:
            self.tell(self.modality, Tone.ACCENT, f"Reading {counted(len(files), 'file')}…")
        self.job.start(capture)
        (self._cancel_live if files is None else self.cancel).setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.job.cancel()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event) and self.sources.isVisible() and self.sources.isEnabled():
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
        self._bar.advance(None if busy else 0)
        self._bar.setVisible(busy)
        self.cancel.setVisible(busy)
        self.sources.setVisible(not busy)
        self._escape.setEnabled(busy)
        if not busy:
            self.view.stop()
            self.setCurrentWidget(self._card)
            if self.isVisible():
                self.setFocus()


def _dropped(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
