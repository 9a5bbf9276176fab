"""The last step of an enrolment: the capture, and then a test of what was stored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reguise.errors import Cause, ReguiseError, UsageError
from reguise.frontend import ENGINES, PIN_ONLY, Enrolment, Factor, Modality, Person, Station, obstacle, sample_people
from reguise_desktop.capture.form import Tested, try_out
from reguise_desktop.capture.stage import Chosen, Stage
from reguise_desktop.context import Context, EnrolMode, Purpose, ScreenRequest
from reguise_desktop.jobs import Task
from reguise_desktop.theme import Tone
from reguise_desktop.widgets.controls import Button
from reguise_desktop.widgets.layout import STRETCH, Card, column, row
from reguise_desktop.widgets.secrets import new_pin
from reguise_desktop.widgets.text import Label
from reguise_desktop.wording import MENDED_BY_A_PIN, worded

if TYPE_CHECKING:
    from reguise.frontend import Sources

_DONE = {
    EnrolMode.NEW: "{name} is enrolled",
    EnrolMode.REPLACE: "{name} is enrolled again",
    EnrolMode.LOOK: "The look was added for {name}",
    EnrolMode.UPGRADE: "{name} is on the newer version",
}
_PROMPTS = {
    Modality.FACE: "At the camera, they are asked to turn their head, so let them see this screen.",
    Modality.VOICE: "At the microphone, they are asked to read digits, so let them see this screen.",
}
_WHY_PIN = (
    "This capture cannot tell them safely from other people, as is usual with young children. "
    "Without a PIN, the kiosk will not admit them."
)


@dataclass(frozen=True)
class Order:
    """What the earlier steps settled."""

    who: Person | str
    factor: Factor
    mode: EnrolMode
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Made:
    enrolment: Enrolment
    person: Person | None
    kiosk_obstacle: Cause | None
    pin: str | None


class Capturing(QWidget):
    changed = Signal()
    """A capture began or ended."""
    next_wanted = Signal(object)
    """With the `ScreenRequest` for another enrolment of the same person."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._station = context, context.station
        self._order: Order | None = None
        self._answer: Callable[[str | None], None] = lambda _: None
        self.made: Made | None = None
        self.stage, self._late_pin, self._why_pin = Stage(), new_pin("PIN"), Label(role="muted", wrap=True)
        buttons = (
            Button("Go on without", lambda: self._give_pin(None)),
            Button("Add the PIN", self._take_pin, "primary"),
        )
        self._asking = Card(
            Label("Add a PIN?", "heading"), self._why_pin, self._late_pin, row(STRETCH, *buttons), gap=8
        )
        self._asking.hide()
        self.setLayout(column(self._asking, (self.stage, 1)))
        self.setFocusProxy(self.stage)
        self._late_pin.entered.connect(self._take_pin)
        self.stage.wanted.connect(self._capture)
        self.stage.job.asked.connect(self._ask_for_pin)
        self.stage.job.busy.connect(self._follow)
        self.stage.job.succeeded.connect(self._succeeded)
        self.stage.job.failed.connect(self._failed)

    def begin(self, order: Order) -> None:
        self._order, self.made = order, None
        self.stage.use(order.factor)
        if order.factor == PIN_ONLY:
            self._capture(None)
        else:
            self.stage.invite(
                f"Enrol their {order.factor}", _PROMPTS[order.factor] if order.options.get("prompts") else ""
            )
            self._offer()

    def forget(self) -> None:
        self.stage.job.abandon()
        self._order = self.made = None

    def _capture(self, files: Chosen) -> None:
        order, made, station = self._order, self.made, self._station
        if order and made:
            who = made.enrolment.person_id
            self.stage.run(files, lambda sources, _: try_out(station, who, order.factor, sources, made.pin, trial=True))
        elif order:
            self.stage.run(files, lambda sources, task: _enroll(station, order, sources, task), enrolling=True)

    def _follow(self) -> None:
        self._asking.hide()
        self._late_pin.clear()
        self.changed.emit()

    def _ask_for_pin(self, answer: Callable[[str | None], None]) -> None:
        self._answer = answer
        self._why_pin.setText(_WHY_PIN)
        self._asking.show()
        self._late_pin.setFocus()

    def _take_pin(self) -> None:
        try:
            self._give_pin(self._late_pin.value())
        except UsageError as error:
            self._why_pin.setText(worded(error.cause))

    def _give_pin(self, pin: str | None) -> None:
        self._answer(pin)
        self._follow()

    def _succeeded(self, result: Made | Tested) -> None:
        assert self._order
        if isinstance(result, Tested):
            self.stage.show_outcome(result.attempt, result.enrolment, details=self._context.teaching)
        else:
            self.made, made = result, result.enrolment
            title = _DONE[self._order.mode].format(name=result.person.label if result.person else made.name)
            warnings = [cause for cause in made.warnings if cause.code != "better-with-pin"]
            if result.kiosk_obstacle:
                self.stage.show_warnings(f"{title}, but cannot use the kiosk yet", *warnings, result.kiosk_obstacle)
            elif warnings:
                self.stage.show_warnings(title, *warnings)
            else:
                test = f"They get in with the number {made.number}." if made.modality == PIN_ONLY else "Now test it."
                self.stage.show_message("good", Tone.GOOD, title, test)
            self.stage.sources.setVisible(made.modality != PIN_ONLY)
        self.changed.emit()
        self._offer()

    def _failed(self, error: ReguiseError) -> None:
        self.stage.show_error(error)
        self._offer()

    def _offer(self) -> None:
        assert self._order
        extras: dict[str, Callable[[], object]] = {}
        made, factor = self.made, self._order.factor
        if self._context.sample and factor != PIN_ONLY:
            people, who = sample_people(Modality(factor)), self._order.who
            name = who if isinstance(who, str) else who.name
            sample = next((each for each in people if each.name == name), people[-1])
            files = sample.probes[:1] if made else sample.enrolment
            extras["Test with sample media" if made else "Use sample media"] = lambda: self._capture(files)
        if made and (person := made.person) and factor != PIN_ONLY:
            if made.kiosk_obstacle and made.kiosk_obstacle.code in MENDED_BY_A_PIN:
                extras["Add a PIN"] = lambda: self.next_wanted.emit(ScreenRequest(person, factor, EnrolMode.REPLACE))
            other = next(modality for modality in Modality if modality is not factor)
            if not person.enrolment(other):
                extras[f"Enrol their {other} too"] = lambda: self.next_wanted.emit(ScreenRequest(person, other))
        self.stage.offer(extras)


def _enroll(station: Station, order: Order, sources: Sources, task: Task) -> Made:
    """A PIN is asked for afterwards only if the capture shows a need that the earlier steps could not."""
    pins, listing = [order.options.get("pin")], ENGINES.get(order.options.get("engine") or "")

    def ask_pin() -> str | None:
        pins.append(cast(str | None, task.ask()))
        return pins[-1]

    if order.mode in (EnrolMode.LOOK, EnrolMode.UPGRADE):
        join = station.add_look if order.mode is EnrolMode.LOOK else station.upgrade
        made = join(order.who, order.factor, sources, **order.options)
    else:
        asks, replace = None if listing and listing.needs_pin else ask_pin, order.mode is EnrolMode.REPLACE
        made = station.enroll(order.who, order.factor, sources, ask_pin=asks, replace=replace, **order.options)
    person = station.person(made.person_id)
    return Made(made, person, _kiosk_obstacle(station, person), pins[-1])


def _kiosk_obstacle(station: Station, person: Person | None) -> Cause | None:
    """The enrolment is stored by now, so damaged settings must not read as its failure."""
    try:
        settings = station.settings()
    except ReguiseError as error:
        return error.cause
    return obstacle(person, settings) if person and Purpose.of(settings) is Purpose.KIOSK else None
