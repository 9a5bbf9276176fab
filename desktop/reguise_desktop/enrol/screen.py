"""Enrol: consent, then a capture, then a test of what was stored."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from reguise.errors import AmbiguousName, Cause, ReguiseError
from reguise.frontend import PIN_ONLY, Enrolment, Modality, Person, Station, obstacle, sample_people
from reguise_desktop.capture.form import CaptureScreen, Tested
from reguise_desktop.capture.stage import Chosen
from reguise_desktop.context import Context, EnrolMode, Purpose, ScreenRequest
from reguise_desktop.enrol import questions
from reguise_desktop.enrol.options import IN_PERSON, Options
from reguise_desktop.jobs import Job, Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import TYPING_MILLISECONDS, Button, Entry
from reguise_desktop.widgets.days import DayEntry
from reguise_desktop.widgets.layout import Card, add, field, holder, row
from reguise_desktop.widgets.secrets import Secret
from reguise_desktop.widgets.text import Label, restyle
from reguise_desktop.wording import MENDED_BY_A_PIN, factor_text

if TYPE_CHECKING:
    from reguise.frontend import Sources

_TERMS: dict[str, str] = {
    Modality.FACE: "A protected template of their face stays here until they ask for its removal. No picture is kept.",
    Modality.VOICE: "A protected template of their voice stays here until they ask for its removal. No sound is kept.",
    PIN_ONLY: "Their name, number and visits stay here until they ask for their removal. No face or voice is taken.",
}
_SUBTITLES = {
    EnrolMode.NEW: "Consent, a capture, and a test.",
    EnrolMode.REPLACE: "The old enrolment works until the new one is stored.",
    EnrolMode.LOOK: "Add another look, such as glasses, to the enrolment.",
    EnrolMode.UPGRADE: "Move the enrolment to the newer version of its engine.",
}
_JOINING = (EnrolMode.LOOK, EnrolMode.UPGRADE)


@dataclass(frozen=True)
class _Made:
    enrolment: Enrolment
    person: Person | None
    kiosk_obstacle: Cause | None
    pin: str | None


class EnrolScreen(CaptureScreen):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Enrol", "", "Name")
        self._request = ScreenRequest()
        self._made: _Made | None = None
        self._again: Callable[..., None] = self._enroll
        """Repeats the last enrolment, with any further options."""
        self.number, self.until = Entry("Member number", "Optional"), DayEntry("Last day", "Optional")
        self.consent, self._terms = QCheckBox("This person agrees"), Label(role="small", wrap=True)
        self.options, self.current_pin, self._known = Options(), Secret("PIN"), Label(role="small", wrap=True)
        self._details = holder(row(field("Member number", self.number), field("Last day", self.until)))
        consent = Card(self.consent, self._terms, gap=4, margin=9, role="well")
        self.put(self._known, self._details, consent, self.options, self.current_pin)
        restyle(self._known, tone=Tone.WARNING)
        self._next = Button("Enrol someone else", lambda: self._begin(ScreenRequest()), icon="add-person")
        self._done = Button("Done", lambda: context.go("people", ScreenRequest(self._enrolled)))
        add(self.header, self._next, self._done)
        self._settings = Job(self, self.options.serve, self.stage.tell_error)
        self._lookup = Job(self, self._known.say, lambda _: self._known.say(""))
        self._connect()

    def _connect(self) -> None:
        typing = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        typing.timeout.connect(self._look_up)
        for entry in (self.name, self.number):
            entry.textEdited.connect(lambda _: typing.start())
        for entry in (self.name, self.number, self.until):
            entry.returnPressed.connect(self.consent.setFocus)
        for pin in (self.options.pin, self.current_pin):
            pin.entered.connect(self.stage.setFocus)
        self.kind.changed.connect(self._follow_factor)
        self.consent.toggled.connect(self._invite)
        self.stage.wanted.connect(self._capture)
        self.stage.job.busy.connect(self._follow_state)
        self.stage.job.asked.connect(functools.partial(questions.ask_for_pin, self))
        self.stage.job.succeeded.connect(self._succeeded)
        self.stage.job.failed.connect(self._failed)

    def entered(self) -> None:
        self._settings.start(lambda _: self.context.station.settings())
        self._begin(self.context.take_request() or ScreenRequest())

    def left(self) -> None:
        self.stage.job.abandon()
        self._made, self._again = None, self._enroll
        self.options.pin.clear()
        self.current_pin.clear()

    def _begin(self, request: ScreenRequest) -> None:
        self.left()
        self._request, person, joining = request, request.person, request.mode in _JOINING
        self.name.pick(person)
        self.name.setDisabled(person is not None)
        self.number.setText((person and person.number) or "")
        self.until.setText(str((person and person.until) or ""))
        self.options.consent.setText(person.consent.how if person and person.consent else IN_PERSON)
        self._lookup.abandon()
        self._known.say("")
        self.kind.choose(request.factor)
        self.kind.setEnabled(request.mode is EnrolMode.NEW)
        self.options.setVisible(not joining)
        self._details.setVisible(not joining)
        self.current_pin.setVisible(joining and bool(self._before and self._before.pin))
        self.subtitle.setText(_SUBTITLES[request.mode])
        self._follow_factor()
        self._follow_state()
        (self.consent if person else self.name).setFocus()

    @property
    def _enrolled(self) -> Person | None:
        return self._made.person if self._made else None

    @property
    def _before(self) -> Enrolment | None:
        return self._request.person.enrolment(self.factor) if self._request.person else None

    def _follow_factor(self) -> None:
        self.stage.use(self.factor)
        self.options.begin(self.factor, self._before)
        self.number.setPlaceholderText("Needed" if self.factor == PIN_ONLY else "Optional")
        self._terms.setText(_TERMS[self.factor])
        self.consent.setChecked(False)
        self._invite()

    def _follow_state(self) -> None:
        self.form.setDisabled(self.stage.job.running or self._made is not None)
        for button in (self._next, self._done):
            button.setVisible(self._made is not None)

    def _look_up(self) -> None:
        if not self.name.person:
            who, number = self.name.text(), self.number.text().strip()
            self._lookup.start_in_turn(lambda _: _already_here(self.context.station, who, number))

    def _invite(self) -> None:
        self.stage.sources.setEnabled(self.consent.isChecked())
        if not self.consent.isChecked():
            self.stage.tell(self.factor, Tone.MUTED, "Consent comes first", "Nothing is taken until they agree.")
        elif self.factor == PIN_ONLY:
            self.stage.invite("A number and a PIN", "For someone who declines to give a face or a voice.")
        else:
            self.stage.invite(f"Enrol a {self.factor}")
        self._offer()

    def _offer(self) -> None:
        extras: dict[str, Callable[[], object]] = {}
        made, factor = self._made, self.factor
        if self.context.sample and self.consent.isChecked() and factor != PIN_ONLY:
            people = sample_people(Modality(factor))
            sample = next((sample for sample in people if sample.name == self.name.text()), people[-1])
            if made:
                extras["Test with sample media"] = self.sends(sample.probes[:1])
            else:
                extras["Use sample media"] = lambda: self._use_sample(sample.name, sample.enrolment)
        if made and (person := made.person) and factor != PIN_ONLY:
            if made.kiosk_obstacle and made.kiosk_obstacle.code in MENDED_BY_A_PIN:
                extras["Add a PIN"] = lambda: self.context.go("pin", ScreenRequest(person, factor))
            other = next(modality for modality in Modality if modality is not factor)
            if not person.enrolment(other):
                extras[f"Enrol their {other} too"] = lambda: self._begin(ScreenRequest(person, other))
        self.stage.offer(extras)

    def _use_sample(self, name: str, files: Chosen) -> None:
        self.name.setText(self.name.text() or name)
        self._capture(files)

    def _capture(self, files: Chosen) -> None:
        if self._made:
            self.verify(files, self._made.enrolment.person_id, self._made.pin)
            return
        mode, options = self._request.mode, self.options
        pin = self.current_pin if mode in _JOINING else options.pin
        if not (self.consent.isChecked() and self.has_name() and (pin.isHidden() or self.has_pin(pin))):
            return
        chosen: dict[str, Any] = {}
        if mode not in _JOINING:
            chosen = {
                "engine": options.engine.currentData(),
                "replace": mode is EnrolMode.REPLACE,
                "prompts": not options.no_prompts.isChecked(),
                "consent": options.consent.text().strip() or IN_PERSON,
                "number": self.number.text().strip() or None,
                "until": self.until.text().strip() or None,
            }
        self._again = functools.partial(self._enroll, files, None if pin.isHidden() else pin.value(), **chosen)
        self._again()

    def _enroll(self, files: Chosen = None, pin: str | None = None, **chosen: Any) -> None:
        """A PIN is asked for afterwards only if the capture shows a need that the form could not."""
        station, who, factor = self.context.station, self.name.who, self.factor
        mode, may_ask = self._request.mode, not (self.options.listing and self.options.listing.needs_pin)

        def work(sources: Sources, task: Task) -> _Made:
            pins = [pin]

            def ask_pin() -> str | None:
                pins.append(cast(str | None, task.ask()))
                return pins[-1]

            if mode in _JOINING:
                made = (station.add_look if mode is EnrolMode.LOOK else station.upgrade)(who, factor, sources, pin=pin)
            else:
                made = station.enroll(who, factor, sources, pin=pin, ask_pin=ask_pin if may_ask else None, **chosen)
            person = station.person(made.person_id)
            return _Made(made, person, _kiosk_obstacle(station, person), pins[-1])

        self.stage.run(files, work, enrolling=True)

    def _succeeded(self, result: _Made | Tested) -> None:
        if isinstance(result, Tested):
            self.stage.tell_outcome(*result)
        else:
            self._made, made = result, result.enrolment
            titles = {EnrolMode.LOOK: "The look was added", EnrolMode.UPGRADE: "Moved to the newer version"}
            title = titles.get(self._request.mode, f"{made.name} is enrolled")
            warnings = [cause for cause in made.warnings if cause.code != "better-with-pin"]
            if result.kiosk_obstacle:
                self.stage.tell_warnings(f"{title}, but cannot use the kiosk yet", *warnings, result.kiosk_obstacle)
            elif warnings:
                self.stage.tell_warnings(title, *warnings)
            else:
                test = f"They get in with the number {made.number}." if made.modality == PIN_ONLY else "Now test it."
                self.stage.tell("good", Tone.GOOD, title, test)
            self.stage.sources.setVisible(made.modality != PIN_ONLY)
            self._known.say("")
        self._follow_state()
        self._offer()

    def _failed(self, error: ReguiseError) -> None:
        """Each answer holds for this capture alone, since the name may be changed after it."""
        name, what, code = str(error.cause.arguments.get("name")), factor_text(self.factor), error.cause.code
        self._invite()
        if code == "already-enrolled":
            questions.ask_to_replace(self, name, what, lambda: self._again_with(replace=True))
        elif code == "would-drop-pin":
            questions.ask_to_drop_pin(self, name, what, lambda: self._again_with(drop_pin=True))
        elif code == "namesake" and self.number.text().strip() and not self.name.person:
            questions.ask_for_namesakes_number(self, self.context.station, name, self._again)
        else:
            self.stage.tell_error(error)

    def _again_with(self, **more: bool) -> None:
        self._again = functools.partial(self._again, **more)
        self._again()


def _already_here(station: Station, who: str, number: str) -> str:
    """A warning, since a name that is known adds to that member's record."""
    try:
        person = station.person(who)
    except AmbiguousName:
        return "" if number else "Several people have this name. A member number tells them apart."
    if person is None or (number and number != person.number):
        return ""
    return f"This adds to the record of {person.label}. If it is someone else, give them a number of their own."


def _kiosk_obstacle(station: Station, person: Person | None) -> Cause | None:
    """The enrolment is stored by now, so damaged settings must not read as its failure."""
    try:
        settings = station.settings()
    except ReguiseError as error:
        return error.cause
    return obstacle(person, settings) if person and Purpose.of(settings) is Purpose.KIOSK else None
