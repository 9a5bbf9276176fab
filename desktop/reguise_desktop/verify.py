"""Verify: a face, a voice or a PIN against a name. Only the operator sees the score."""

import functools
from collections.abc import Callable

from reguise.errors import Cancelled, PinRequired, ReguiseError, UsageError
from reguise.frontend import PIN_ONLY, Enrolment, Modality, Outcome, Person, folded, sample_people
from reguise_desktop.capture.form import CaptureScreen, Tested, try_out
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.jobs import Job
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.layout import add, field
from reguise_desktop.wording import factor_text


class VerifyScreen(CaptureScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Verify")
        self._finding = Job(self, self._offer)
        self.pin = Entry("PIN", secret=True)
        self.put(field("PIN", self.pin, "Only if the enrolment has one."))
        add(self.header, Button("Change a PIN", self._change_pin, icon="pin"))
        self.name.textChanged.connect(self._invite)
        self.kind.changed.connect(self._invite)
        for entry in (self.name, self.pin):
            entry.returnPressed.connect(self.stage.setFocus)
        self.stage.wanted.connect(self._capture)
        self.stage.job.succeeded.connect(self._succeeded)
        self.stage.job.failed.connect(self._failed)
        context.guard_changed.connect(self._follow_guard)

    def entered(self) -> None:
        self._follow_guard()
        request = self.context.take_request()
        if request and request.person:
            self.name.pick(request.person)
            self.kind.choose(request.factor)
            enrolment = request.person.enrolment(request.factor)
            (self.pin if enrolment and enrolment.pin else self.stage).setFocus()
            return
        if self.context.sample and not self.name.text():
            self.name.setText(sample_people(Modality.FACE)[0].name)
        self.name.setFocus()

    def left(self) -> None:
        self.stage.job.abandon()
        self.stage.offer({})
        self.pin.take()

    def _follow_guard(self) -> None:
        """Names are suggested, and scores shown, only to the operator."""
        self.name.suggest_from(self.context.station if self.context.operator and self.isVisible() else None)
        self._invite()

    def _invite(self) -> None:
        if not self.stage.job.running:
            self.stage.use(self.factor)
            self.stage.invite(f"Verify a {factor_text(self.factor)}")
            self._offer()

    def _offer(self, refused: Person | None = None) -> None:
        """Someone who was refused is offered each of their other ways in."""
        self._finding.abandon()
        others = refused.enrolments if refused and not (refused.suspended or refused.expired) else []
        usable = (e for e in others if e.active and e.modality != self.factor and not (e.locked or e.lacks_models))
        ways = {f"Use their {factor_text(e.modality)} instead": functools.partial(self._switch_to, e) for e in usable}
        self.stage.offer({**ways, **self._samples()})

    def _samples(self) -> dict[str, Callable[[], None]]:
        people = sample_people(Modality(self.factor)) if self.context.sample and self.factor != PIN_ONLY else []
        own = [person for person in people if folded(person.name) == folded(self.name.text())]
        other = [person for person in people if person not in own]
        what = "photo" if self.factor is Modality.FACE else "recording"
        probes = {f"Try their own {what}": own, "Try someone else's": other}
        return {text: self.sends(people[0].probes[:1]) for text, people in probes.items() if people and own}

    def _capture(self, files: Chosen) -> None:
        if self.has_name():
            station, who, factor, pin = self.context.station, self.name.who, self.factor, self.pin.text() or None
            self._finding.abandon()
            self.stage.run(files, lambda sources, _: try_out(station, who, factor, sources, pin))

    def _succeeded(self, result: Tested) -> None:
        attempt, person, enrolment = result
        if attempt.outcome is not Outcome.NOT_ACQUIRED:
            self.pin.take()
        self.stage.show_outcome(attempt, enrolment if self.context.operator else None, details=self.context.teaching)
        self._offer(None if attempt else person)

    def _failed(self, error: ReguiseError) -> None:
        self.stage.show_error(error)
        self._offer()
        if isinstance(error, UsageError):
            (self.pin if isinstance(error, PinRequired) else self.name).setFocus()
        station, who = self.context.station, self.name.who
        if not isinstance(error, Cancelled | PinRequired):
            self._finding.start(lambda _: station.person(who))

    def _switch_to(self, enrolment: Enrolment) -> None:
        self.pin.take()
        self.kind.choose(enrolment.modality)
        (self.pin if enrolment.pin else self.stage).setFocus()

    def _change_pin(self) -> None:
        self.context.go("pin", ScreenRequest(self.name.person, self.factor))
