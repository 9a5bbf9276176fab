"""Enrol: consent, then a capture, then a test of what was stored."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox

from reguise import (
    ENGINES,
    SHORTEST_PIN,
    Attempt,
    Enrolment,
    Modality,
    check_pin,
    default_engine,
    miss_rate,
    sample_people,
)
from reguise.errors import AlreadyEnrolled, ReguiseError, UsageError
from reguise_desktop.capture.form import CaptureScreen
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context, ScreenRequest
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button, Choice
from reguise_desktop.widgets.dialogs import confirm
from reguise_desktop.widgets.layout import Card, add, column, field, holder
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.widgets.text import Label

_CONSENT = (
    "A protected template of their {} stays on this machine until it is revoked. No {} is kept. "
    "They can have it removed at any time."
)


class EnrolScreen(CaptureScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Enrol", "")
        self._request = ScreenRequest()
        self._files: Chosen = None
        self._made: Enrolment | None = None
        self.consent, self._terms = QCheckBox("This person agrees"), Label(role="small", wrap=True)
        self.with_pin, self.pin = QCheckBox("Protect with a PIN"), Secret("PIN", check_pin, beside=True)
        self.pin.first.setPlaceholderText(f"{SHORTEST_PIN}+ characters")
        self.engine, self._accuracy = Choice("Engine"), Label(role="small", wrap=True)
        self._engines = holder(column(field("Engine", self.engine), self._accuracy, gap=5))
        consent = Card(self.consent, self._terms, gap=5, margin=10, role="well")
        self.put(consent, column(self.with_pin, self.pin, gap=8), self._engines)
        self._next = Button("Enrol someone else", lambda: self._begin(ScreenRequest()), icon="add-person")
        self._done = Button("Done", lambda: context.go("people", ScreenRequest(self.name.text())))
        add(self.header, self._next, self._done)
        self.kind.changed.connect(self._follow_modality)
        self.consent.toggled.connect(self._invite)
        self.with_pin.toggled.connect(self._follow_choices)
        self.engine.activated.connect(self._follow_choices)
        self.name.returnPressed.connect(self.consent.setFocus)
        self.pin.entered.connect(self.stage.setFocus)
        self.stage.wanted.connect(self._capture)
        self.stage.job.busy.connect(self._follow_state)
        self.stage.job.succeeded.connect(self._succeeded)
        self.stage.job.failed.connect(self._failed)

    def entered(self) -> None:
        super().entered()
        self._begin(self.context.take_request() or ScreenRequest())

    def left(self) -> None:
        self.stage.job.abandon()
        self.pin.clear()

    def _begin(self, request: ScreenRequest) -> None:
        self.stage.job.abandon()
        self._request, self._made = request, None
        self.name.setText(request.name)
        self.kind.choose(request.modality)
        self.consent.setChecked(False)
        self.with_pin.setChecked(request.with_pin)
        self.pin.clear()
        fixed = request.add or request.replace
        for control in (self.name, self.kind):
            control.setDisabled(fixed)
        self.with_pin.setDisabled(request.add)
        self._engines.setVisible(not request.add)
        self.subtitle.setText(
            "Add a second look, such as glasses, to the enrolment."
            if request.add
            else "The old enrolment works until the new one is stored."
            if request.replace
            else "Consent, a capture, and a test."
        )
        self._follow_modality()
        self._follow_state()
        (self.consent if request.name else self.name).setFocus()

    def _follow_modality(self) -> None:
        modality, best = self.modality, default_engine(self.modality)
        names = [name for name, listing in ENGINES.items() if listing.modality is modality and listing.installed]
        self.engine.offer({name: f"{name} (recommended)" if name == best else name for name in names}, best)
        self._terms.setText(_CONSENT.format(modality, "picture" if modality is Modality.FACE else "recording"))
        self.consent.setChecked(False)
        self._follow_choices()
        self._invite()

    def _follow_choices(self) -> None:
        engine, with_pin = self.engine.currentData(), self.with_pin.isChecked()
        self.pin.setVisible(with_pin)
        if engine:
            share = miss_rate(ENGINES[engine], with_pin)
            self._accuracy.setText(f"Averaged over our test sets, it turns away {share} of real attempts.")

    def _follow_state(self) -> None:
        self.form.setDisabled(self.stage.job.running or self._made is not None)
        for button in (self._next, self._done):
            button.setVisible(self._made is not None)

    def _invite(self) -> None:
        self.stage.sources.setEnabled(self.consent.isChecked())
        if self.consent.isChecked():
            self.stage.invite(f"Enrol a {self.modality}")
        else:
            self.stage.tell(self.modality, Tone.MUTED, "Consent comes first", "Nothing is captured until they agree.")
        self._offer()

    def _offer(self) -> None:
        extras = {}
        if self.context.sample and self.consent.isChecked():
            people = sample_people(self.modality)
            person = next((person for person in people if person.name == self.name.text()), people[-1])
            if self._made:
                extras["Test with sample media"] = self.sends(person.probes[:1])
            else:
                extras["Use sample media"] = lambda: self._use_sample(person.name, person.enrolment)
        if self._made and not (self._request.add or self._request.replace or self._request.name):
            other = next(modality for modality in Modality if modality is not self.modality)
            extras[f"Enrol their {other} too"] = lambda: self._begin(ScreenRequest(self.name.text(), other))
        self.stage.offer(extras)

    def _use_sample(self, name: str, files: Chosen) -> None:
        self.name.setText(self.name.text() or name)
        self._capture(files)

    def _capture(self, files: Chosen) -> None:
        if not (self.consent.isChecked() and self.has_name()):
            return
        try:
            pin = self.pin.value() if self.with_pin.isChecked() else None
        except UsageError as error:
            self.stage.tell("warning", Tone.WARNING, "Check the PIN", str(error))
            self.pin.setFocus()
            return
        station, name, modality, request = self.context.station, self.name.text(), self.modality, self._request
        if self._made:
            self.stage.run(files, lambda sources: station.verify(name, modality, sources, pin=pin))
            return
        self._files, engine = files, None if request.add else self.engine.currentData()
        self.stage.run(
            files,
            lambda sources: station.enroll(
                name, modality, sources, engine=engine, pin=pin, replace=request.replace, add=request.add
            ),
            enrolling=True,
        )

    def _succeeded(self, result: Enrolment | Attempt) -> None:
        if isinstance(result, Attempt):
            self.stage.tell_outcome(result, with_score=True)
        else:
            self._made = result
            how = f"With {result.engine}{' and a PIN' if result.pin else ''}."
            title = "The look was added" if self._request.add else f"{result.name} is enrolled"
            self.stage.tell("good", Tone.GOOD, title, f"{how} Now test it with a new capture.")
        self._follow_state()
        self._offer()

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, AlreadyEnrolled):
            self._invite()
            title = f"Replace the {self.modality} enrolment of {self.name.text().strip()}?"
            confirm(
                self, title, "There is one already. It works until the new one is stored.", "Replace", self._replace
            )
        else:
            self.stage.tell_error(error)
            self._offer()

    def _replace(self) -> None:
        """The answer holds for this capture alone, since the name may be changed after it."""
        asked = self._request
        self._request = replace(asked, replace=True)
        self._capture(self._files)
        self._request = asked
