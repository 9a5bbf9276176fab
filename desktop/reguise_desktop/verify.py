"""Verify: a face or a voice against a name. Only the operator sees the score."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter

from reguise import Attempt, Modality, Outcome, folded, sample_people
from reguise.errors import PinRequired, ReguiseError, UsageError
from reguise_desktop.capture.form import CaptureScreen
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context
from reguise_desktop.jobs import Job
from reguise_desktop.widgets.controls import Entry
from reguise_desktop.widgets.layout import field

if TYPE_CHECKING:
    pass


class VerifyScreen(CaptureScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Verify", "Check that someone is who they say they are.")
        self.pin = Entry("PIN", secret=True)
        self.put(field("PIN", self.pin, "Only if the enrolment has one."))
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.name.setCompleter(completer)
        self._listing = Job(self, self._names.setStringList)
        self.name.textChanged.connect(self._invite)
        self.kind.changed.connect(self._invite)
        for entry in (self.name, self.pin):
            entry.returnPressed.connect(self.stage.setFocus)
        self.stage.wanted.connect(self._verify)
        self.stage.job.succeeded.connect(self._decided)
        self.stage.job.failed.connect(self._failed)
        context.guard_changed.connect(self._follow_guard)

    def entered(self) -> None:
        if request := self.context.take_request():
            self.name.setText(request.name)
            self.kind.choose(request.modality)
        elif self.context.sample and not self.name.text():
            self.name.setText(sample_people(self.modality)[0].name)
        super().entered()
        self._follow_guard()
        (self.stage if request else self.name).setFocus()

    def left(self) -> None:
        self.stage.job.abandon()
        self.pin.take()

    def _follow_guard(self) -> None:
        """Names are suggested, and scores shown, only to the operator."""
        self._listing.abandon()
        self._names.setStringList([])
        self._invite()
        if self.context.operator and self.isVisible():
            self._listing.start(lambda _: [person.name for person in self.context.station.people()])

    def _invite(self) -> None:
        if not self.stage.job.running:
            self.stage.invite(f"Verify a {self.modality}")
            self._offer_samples()

    def _offer_samples(self) -> None:
        people = sample_people(self.modality) if self.context.sample else []
        own = [person for person in people if folded(person.name) == folded(self.name.text())]
        other = [person for person in people if person not in own]
        what = "photo" if self.modality is Modality.FACE else "recording"
        probes = {f"Try their own {what}": own, "Try someone else's": other}
        self.stage.offer({text: self.sends(people[0].probes[:1]) for text, people in probes.items() if people and own})

    def _verify(self, files: Chosen) -> None:
        if self.has_name():
            name, modality, pin = self.name.text(), self.modality, self.pin.text() or None
            self.stage.run(files, lambda sources: self.context.station.verify(name, modality, sources, pin=pin))

    def _decided(self, attempt: Attempt) -> None:
        if attempt.outcome is not Outcome.NOT_ACQUIRED:
            self.pin.take()
        self.stage.tell_outcome(attempt, with_score=self.context.operator)
        self._offer_samples()

    def _failed(self, error: ReguiseError) -> None:
        self.stage.tell_error(error)
        self._offer_samples()
        if isinstance(error, UsageError):
            (self.pin if isinstance(error, PinRequired) else self.name).setFocus()
