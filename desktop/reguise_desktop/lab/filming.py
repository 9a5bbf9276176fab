"""Captures a volunteer in one role after another. Nothing is saved."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from reguise.frontend import ENGINES, Live, ReguiseError, Settings
from reguise.lab import Role, Take
from reguise_desktop.capture.live import LiveView
from reguise_desktop.jobs import Job, Task
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import column, row
from reguise_desktop.widgets.notices import Banner
from reguise_desktop.widgets.text import Label

PROMPTS = {Role.OWNER: "First, the enrolment", Role.ATTEMPT: "Now an attempt", Role.IMPOSTOR: "The impostor's attempt"}


class Filming(QDialog):
    """A capture that fails can be tried again, without losing those before it."""

    def __init__(
        self,
        parent: QWidget,
        engine: str,
        roles: Sequence[Role],
        settings: Callable[[], Settings],
        then: Callable[[dict[Role, Take]], object],
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Volunteer")
        self._engine, self._roles, self._settings, self._then = engine, roles, settings, then
        self._takes: dict[Role, Take] = {}
        self.view, self._asking, self.banner = LiveView(), Label(role="heading", wrap=True), Banner()
        self._again, cancel = Button("Try again", self._film, "primary"), Button("Cancel", self.reject)
        self._job = Job(self, self._filmed, self._failed)
        self._job.reported.connect(self.view.guide)
        promise = Label("This is held in memory, and nothing is saved.", "muted", wrap=True)
        top = row((column(self._asking, promise, gap=2), 1), self._again, cancel)
        self.setLayout(column(top, self.banner, (self.view, 1), margin=18))
        self.resize(parent.window().size() * 0.85)
        self.finished.connect(self._stop)
        self.open()
        self._film()

    def _film(self) -> None:
        engine, role, settings = self._engine, self._roles[len(self._takes)], self._settings
        show_frame = self.view.preview.show_frame

        def work(task: Task) -> Take:
            return Take.filmed(engine, role, Live(show_frame, task.report, task.cancel), settings())

        self.banner.hide()
        self._again.hide()
        self._asking.setText(PROMPTS[role])
        self.view.start(ENGINES[engine].modality, enrolling=role is Role.OWNER)
        self._job.start(work)

    def _filmed(self, take: Take) -> None:
        self._takes[self._roles[len(self._takes)]] = take
        if len(self._takes) < len(self._roles):
            self._film()
        else:
            takes = dict(self._takes)
            self.accept()
            self._then(takes)

    def _failed(self, error: ReguiseError) -> None:
        self.view.stop()
        self.banner.fail(error)
        self._again.show()
        self._again.setFocus()

    def _stop(self) -> None:
        self._job.abandon()
        self.view.stop()
        self._takes.clear()
