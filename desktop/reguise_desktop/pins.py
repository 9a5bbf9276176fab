"""A new PIN, with the person present: a member changes their own, or the operator helps with a forgotten one."""

from reguise.errors import ReguiseError, Rejected
from reguise.frontend import PIN_ONLY, Enrolment, Person, with_number
from reguise_desktop.capture.form import CaptureScreen
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Entry
from reguise_desktop.widgets.layout import add, field, holder
from reguise_desktop.widgets.secrets import new_pin


class _PinScreen(CaptureScreen):
    def __init__(self, context: Context, title: str, subtitle: str) -> None:
        super().__init__(context, title, subtitle)
        self.old, self.new = Entry("Current PIN", secret=True), new_pin("New PIN")
        self._old_field = holder(field("Current PIN", self.old))
        self._from: Person | None = None
        self.put(self._old_field, field("New PIN", self.new))
        add(self.header, Button("Back", self._back, icon="left"))
        self.old.returnPressed.connect(self.new.setFocus)
        self.new.entered.connect(self.stage.setFocus)
        self.kind.changed.connect(self._invite)
        self.stage.wanted.connect(self._capture)
        self.stage.job.succeeded.connect(self._succeeded)
        self.stage.job.failed.connect(self._failed)

    def entered(self) -> None:
        request = self.context.take_request() or ScreenRequest(self._from, self.factor)
        self._from = request.person
        self.name.pick(request.person)
        self.kind.choose(request.factor)
        self._invite()

    def left(self) -> None:
        self.stage.job.abandon()
        self._forget_pins()

    def _invite(self) -> None:
        raise NotImplementedError

    def _capture(self, files: Chosen) -> None:
        raise NotImplementedError

    def _succeeded(self, enrolment: Enrolment) -> None:
        self._forget_pins()
        title = f"The new PIN is set for {with_number(enrolment.name, enrolment.number)}"
        if enrolment.warnings:
            self.stage.show_warnings(title, *enrolment.warnings)
        else:
            self.stage.show_message("good", Tone.GOOD, title, "The one that it replaces no longer works.")
        self.stage.sources.hide()
        self.stage.offer({"Done": self._back})

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, Rejected):
            self.old.take()
        self.stage.show_error(error)

    def _forget_pins(self) -> None:
        self.old.take()
        self.new.clear()

    def _back(self) -> None:
        self.context.go("people" if self._from else "verify", ScreenRequest(self._from))


class ChangePinScreen(_PinScreen):
    """Open to anyone, who must be there in person and know the PIN. Only the operator can add a first one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Change a PIN", "It changes for each of their ways in that had the old one.")
        self.name.textEdited.connect(self._invite)
        context.guard_changed.connect(self._follow_guard)

    def entered(self) -> None:
        self.name.suggest_from(self.context.station if self.context.operator else None)
        super().entered()
        (self.name if not self.name.person else self.new if self._old_field.isHidden() else self.old).setFocus()

    def _follow_guard(self) -> None:
        if self.isVisible():
            self.left()
            self._from = None
            self.entered()

    def _invite(self) -> None:
        enrolment = self.name.person.enrolment(self.factor) if self.name.person else None
        self._old_field.setVisible(not enrolment or enrolment.pin)
        self.stage.use(self.factor, files=self.context.operator)
        self.stage.invite("Type both PINs" if self.factor == PIN_ONLY else f"Confirm it with the {self.factor}")
        self.stage.offer({})

    def _capture(self, files: Chosen) -> None:
        if not (self.has_name() and self.has_pin(self.new)):
            return
        old = None if self._old_field.isHidden() else self.old.text() or None
        if old is None and not self.context.operator:
            detail = "If it is forgotten, or there is none yet, ask the operator."
            self.stage.show_message("warning", Tone.WARNING, "The current PIN comes first", detail)
            self.old.setFocus()
            return
        station, who, factor, new = self.context.station, self.name.who, self.factor, self.new.value()
        self.stage.run(files, lambda sources, _: station.change_pin(who, factor, sources, pin=old, new_pin=new))


class ForgottenPinScreen(_PinScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Forgotten PIN", "Make sure that this is the person: nothing else checks it.")
        self._old_field.hide()
        self.name.setEnabled(False)
        self.kind.setEnabled(False)

    def entered(self) -> None:
        super().entered()
        self.new.setFocus()

    def _invite(self) -> None:
        self.stage.use(self.factor)
        if self.factor == PIN_ONLY:
            self.stage.invite("Let them type a new PIN")
        else:
            self.stage.invite(
                f"Capture their {self.factor} again", "A PIN is part of the key, so it cannot be looked up."
            )
        self.stage.offer({})

    def _capture(self, files: Chosen) -> None:
        if self.has_name() and self.has_pin(self.new):
            station, who, factor, new = self.context.station, self.name.who, self.factor, self.new.value()
            self.stage.run(
                files, lambda sources, _: station.reset_pin(who, factor, sources, new_pin=new), enrolling=True
            )
