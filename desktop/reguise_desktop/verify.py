"""Verify: a face, a voice or a PIN against a name. Only the operator sees the score."""

from reguise.errors import PinRequired, ReguiseError, UsageError
from reguise.frontend import PIN_ONLY, Enrolment, Modality, Outcome, folded, sample_people
from reguise_desktop.capture.form import CaptureScreen, Tested
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.layout import add, field
from reguise_desktop.wording import factor_text


class VerifyScreen(CaptureScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Verify", "Check that someone is who they say they are.")
        self._upgrading: tuple[str, str | None] | None = None
        """The id and the PIN of someone who took the offer of a newer engine, for whom the next capture is."""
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
        self._upgrading = None
        self.pin.take()

    def _follow_guard(self) -> None:
        """Names are suggested, and scores shown, only to the operator."""
        self.name.suggest_from(self.context.station if self.context.operator and self.isVisible() else None)
        self._invite()

    def _invite(self) -> None:
        if not self.stage.job.running:
            self._upgrading = None
            self.stage.use(self.factor)
            self.stage.invite(f"Verify a {factor_text(self.factor)}")
            self._offer_samples()

    def _offer_samples(self) -> None:
        people = sample_people(Modality(self.factor)) if self.context.sample and self.factor != PIN_ONLY else []
        own = [person for person in people if folded(person.name) == folded(self.name.text())]
        other = [person for person in people if person not in own]
        what = "photo" if self.factor is Modality.FACE else "recording"
        probes = {f"Try their own {what}": own, "Try someone else's": other}
        self.stage.offer({text: self.sends(people[0].probes[:1]) for text, people in probes.items() if people and own})

    def _capture(self, files: Chosen) -> None:
        if self._upgrading:
            station, factor, (who, pin) = self.context.station, self.factor, self._upgrading
            self.stage.run(files, lambda sources, _: station.upgrade(who, factor, sources, pin=pin), enrolling=True)
        elif self.has_name():
            self.verify(files, self.name.who, self.pin.text() or None)

    def _succeeded(self, result: Tested | Enrolment) -> None:
        if isinstance(result, Enrolment):
            self._invite()
            self.stage.tell("good", Tone.GOOD, "Moved to the newer version", "It is used from the next attempt on.")
            return
        attempt = result.attempt
        pin = self.pin.text() if attempt.outcome is Outcome.NOT_ACQUIRED else self.pin.take()
        self.stage.tell_outcome(attempt, result.enrolment if self.context.operator else None)
        self._offer_samples()
        if attempt.upgradable and (who := attempt.person_id):
            self.stage.offer({"Move to the newer, more accurate version": lambda: self._upgrade(who, pin)})

    def _upgrade(self, who: str, pin: str) -> None:
        """A file does not show that the person is there, so only the operator may give one."""
        self._upgrading = who, pin or None
        self.stage.use(self.factor, files=self.context.operator)
        self.stage.invite("One more capture", "The enrolment works as it is until the new one is stored.")
        self.stage.offer({"Not now": self._invite})
        self.stage.setFocus()

    def _failed(self, error: ReguiseError) -> None:
        self.stage.tell_error(error)
        self._offer_samples()
        if self._upgrading:
            self.stage.offer({"Not now": self._invite})
        elif isinstance(error, UsageError):
            (self.pin if isinstance(error, PinRequired) else self.name).setFocus()

    def _change_pin(self) -> None:
        self.context.go("pin", ScreenRequest(self.name.person, self.factor))
