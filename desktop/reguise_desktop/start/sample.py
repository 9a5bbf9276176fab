"""A throwaway station of sample people, for trying Reguise with no camera, microphone or keyring."""

from __future__ import annotations

import secrets
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from reguise.errors import Cancelled, ReguiseError
from reguise.frontend import Modality
from reguise_desktop.context import Context, Purpose
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, row
from reguise_desktop.widgets.notices import Bar, Placeholder
from reguise_desktop.wording import worded

if TYPE_CHECKING:
    from reguise.frontend import Station


class SampleStation(Placeholder):
    ready = Signal(object)
    given_up = Signal()

    def __init__(self) -> None:
        bar, back = Bar("Enrolling the sample people"), Button("Cancel")
        super().__init__("people", "", "", bar, 8, row(STRETCH, back, STRETCH))
        self._bar = bar
        self._folder: TemporaryDirectory[str] | None = None
        self._job = Job(self, lambda made: self.ready.emit(Context(made, guarded=False, sample=True)), self._failed)
        self._job.progressed.connect(bar.advance)
        back.clicked.connect(self.given_up)
        self.setFocusProxy(back)

    def make(self) -> None:
        self.discard()
        self.show_message(
            "people", Tone.ACCENT, "Enrolling the sample people", "They go in a station that is not kept."
        )
        self._bar.advance(0)
        self._folder = folder = TemporaryDirectory(prefix="reguise-sample-", ignore_cleanup_errors=True)
        self._job.start(lambda task: _populate(folder.name, task))

    def abandon(self) -> None:
        self._job.abandon()

    def discard(self) -> None:
        self.abandon()
        if self._folder:
            self._folder.cleanup()

    def _failed(self, error: ReguiseError) -> None:
        if not isinstance(error, Cancelled):
            self.show_message("bad", Tone.BAD, "The sample station cannot be made", worded(error.cause))


def _populate(folder: str, task: Task) -> Station:
    """The last person of each modality is left for the Enrol screen."""
    from reguise.frontend import Station, sample_people

    station = Station.init(folder, passphrase=secrets.token_hex(16))
    station.config("purpose", Purpose.LAB)
    people = [(person, modality) for modality in Modality for person in sample_people(modality)[:-1]]
    for number, (person, modality) in enumerate(people, 1):
        task.progress(number / (len(people) + 1))
        station.enroll(person.name, modality, person.enrolment, consent="A sample that comes with Reguise")
    return station
