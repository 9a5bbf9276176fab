"""From a visitor's first touch to their admission or refusal. Staff prove who they are in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from reguise.cli.common import show_message
from reguise.errors import Locked, ReguiseError, UsageError
from reguise.frontend import Attempt, Attendant, Factor, Kiosk, KioskPlan, Modality, Outcome, Person, Pins, Visit
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.capturing import Capturing
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.notice import Actions
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.pins import PinQuestions
from reguise_desktop.kiosk.prompt import Answer
from reguise_desktop.language import tr, translated

REFUSAL_SECONDS = 15.0


@dataclass(frozen=True)
class _Errand:
    """Why someone is proving who they are, if it is not to come in."""

    again: Callable[[], object]
    as_staff: Callable[[Attendant], object] | None = None


class Admission(QObject):
    admitted = Signal(object, str)
    """With the attempt, and anything more to tell them."""
    refused = Signal(object, bool)
    """With the attempt, and whether another way in is on offer."""
    first_time = Signal()
    staff_wanted = Signal()

    def __init__(self, machine: Machine, pages: Pages, capturing: Capturing, kiosk: Kiosk, *, once: bool) -> None:
        super().__init__(machine)
        self.typed = ""
        """The name that the visitor gave, as it can be shown again."""
        self._machine, self._pages, self._capturing, self._kiosk, self._once = machine, pages, capturing, kiosk, once
        self._pins = PinQuestions(machine, pages, State.ASKING_PIN)
        self._picked: Person | None = None
        self._errand: _Errand | None = None
        self._preferred: Factor | None = None
        pages.prompt.typing.connect(self._typing)
        pages.prompt.tiles.picked.connect(self._pick)

    def wait(self) -> None:
        """Forget the last visitor, and wait for the next."""
        self.typed, self._picked, self._errand, self._preferred = "", None, None, None
        self._machine.enter(State.WAITING)
        self.greet()

    def greet(self) -> None:
        by_name = {tr("Use my name or number"): self.ask_name} if self._pages.settings.walks_up else {}
        self._pages.greet(self.search, self._named, {**by_name, **self._other_starts()})

    def key_typed(self, text: str) -> None:
        """For a key that no field took. One key starts the search, and a second shows that it was a badge or a name."""
        entry = self._pages.prompt.entry
        if self._machine.state is State.WAITING and self._pages.settings.walks_up:
            self.search()
            self.typed = text
        elif self._machine.state is State.SEARCHING and text:
            self.typed += text
            if len(self.typed) > 1:
                self.ask_name()
        elif entry.isVisible() and text:
            entry.setFocus()
            entry.insert(text)

    def search(self) -> None:
        self._machine.enter(State.SEARCHING)
        self._capturing.run(
            Modality.FACE,
            lambda live: self._kiosk.walk_up(live(Modality.FACE)),
            self._searched,
            actions={tr("Use my name or number"): self.ask_name},
        )

    def ask_name(self, title: str = "", note: str = "") -> None:
        self._errand = None
        self._machine.enter(State.NAMING)
        title, note = title or tr("Who are you?"), note or wording.give_a_name()
        self._pages.ask(Answer.NAME, tr("Your name or number"), title, note, self._named, self._other_starts())
        self._pages.prompt.entry.setText(self.typed)
        self._machine.await_visitor()

    def sign_in(self, person_id: str) -> None:
        """For someone who has just enrolled."""
        self._errand = None
        self._plan(lambda: self._kiosk.plan(person_id))

    def resume(self, visit: Visit) -> None:
        self._errand = _Errand(partial(self.resume, visit))
        self._plan(lambda: self._kiosk.plan_to_resume(visit))

    def check_staff(self, typed: str, then: Callable[[Attendant], object], again: Callable[[], object]) -> None:
        self._errand, self._preferred = _Errand(again, then), None
        self._pages.prompt.hold()
        self._plan(lambda: self._kiosk.plan_for_staff(typed))

    def _other_starts(self) -> Actions:
        offers_voice = self._pages.appearance.offers_voice and self._preferred is None
        return {**({wording.way(Modality.VOICE): self._prefer_voice} if offers_voice else {}), **self._first_time()}

    def _first_time(self) -> Actions:
        """It is offered to everyone alike, so it tells nothing of who is enrolled."""
        return {} if self._errand else {tr("First time here?"): self.first_time.emit}

    def _prefer_voice(self) -> None:
        self._preferred, self.typed = Modality.VOICE, self._pages.prompt.entry.text()
        self.ask_name()

    def _typing(self) -> None:
        if self._machine.state is State.WAITING:
            self._machine.enter(State.NAMING)
            self._machine.await_visitor()
        if self._machine.state is State.NAMING and self._preferred is None:
            self._capturing.wake_camera()
        self._machine.touched()

    def _pick(self, person: Person, shown: str) -> None:
        if self._machine.state in (State.WAITING, State.NAMING):
            self._picked = person
            self._named(shown)

    def _named(self, typed: str) -> None:
        """A tile stands for one person, even where their name alone would not."""
        picked, self.typed = self._picked, typed
        who = picked.id if picked and typed in (picked.name, picked.label) else typed
        self._pages.prompt.hold()
        self._plan(lambda: self._kiosk.plan(who))

    def _plan(self, make: Callable[[], KioskPlan]) -> None:
        def planned(plan: KioskPlan) -> None:
            self._take(plan.preferring(self._preferred) if self._preferred else plan)

        self._machine.enter(State.PLANNING)
        if self._preferred is None:
            self._capturing.wake_camera()
        self._machine.run(lambda _: make(), planned, self._not_planned)

    def _not_planned(self, error: ReguiseError) -> None:
        if isinstance(error, Locked):
            self._refuse(Attempt.ending_in(error, self.typed), None)
        elif isinstance(error, UsageError) and not self._errand:
            self.typed = ""
            self.ask_name()
        else:
            self._machine.failed.emit(error)

    def _searched(self, attempt: Attempt) -> None:
        self.typed = ""
        if attempt.accepted:
            self.admitted.emit(attempt, "")
        elif attempt.person_id:
            self._refuse(attempt, None)
        elif wording.is_device_fault(attempt):
            show_message(attempt.reason or "")
            self.ask_name(tr("The camera is not working"))
        elif attempt.outcome is Outcome.NOT_ACQUIRED:
            self.ask_name(note=f"{translated(attempt.reason or '')} {tr('Or give your name or number.')}")
        elif attempt.outcome is Outcome.LOCKED:
            self.ask_name(note=wording.walk_up_paused(attempt.retry_after))
        else:
            self.ask_name(note=f"{tr('The camera could not tell.')} {wording.give_a_name()}")

    def _take(self, plan: KioskPlan) -> None:
        self._ask_pins(plan, {}, {})

    def _other_ways(self, plan: KioskPlan) -> Actions:
        return {wording.way(other.steps[0].modality): partial(self._take, other) for other in plan.others()}

    def _ask_pins(self, plan: KioskPlan, pins: Pins, new_pins: Pins) -> None:
        if plan.steps[0].modality is not Modality.FACE:
            self._capturing.release_camera()
        wanted = [step.modality for step in plan.steps if step.needs_pin]
        if len(pins) == len(wanted):
            self._check(plan, pins, new_pins)
            return
        factor, note = wanted[len(pins)], tr("Shield it from onlookers.")
        if len(wanted) > 1:
            note = tr("The one for your face.") if factor is Modality.FACE else tr("The one for your voice.")

        def go_on(pin: str, changes: Pins) -> None:
            self._ask_pins(plan, {**pins, factor: pin}, {**new_pins, **changes})

        def ask_new(pin: str) -> None:
            self._pins.ask_new(lambda new: go_on(pin, {factor: new}))

        def change() -> None:
            self._pins.ask(tr("PIN"), tr("Change my PIN"), tr("First, the one that you have now."), ask_new)

        changing = {} if self._errand else {tr("Change my PIN"): change}
        extras = {**self._other_ways(plan), **changing, **self._first_time()}
        self._pins.ask(tr("PIN"), tr("Your PIN"), note, lambda pin: go_on(pin, {}), extras)

    def _check(self, plan: KioskPlan, pins: Pins, new_pins: Pins) -> None:
        def checked(attempt: Attempt) -> None:
            if not attempt.accepted:
                self._refuse(attempt, plan)
            elif self._errand and self._errand.as_staff:
                self._errand.as_staff(self._kiosk.staff(plan, attempt))
            else:
                self.typed = ""
                self.admitted.emit(attempt, tr("Your PIN is changed.") if new_pins else "")

        self._machine.enter(State.CHECKING)
        work = partial(self._kiosk.attempt, plan, pins, new_pins=new_pins)
        self._capturing.run(plan.steps[0].modality, work, checked, actions=self._other_ways(plan))

    def _refuse(self, attempt: Attempt, plan: KioskPlan | None) -> None:
        """The buttons depend only on the claimed name's ways in, or its decoy's, and never on the score."""
        if wording.is_device_fault(attempt):
            show_message(attempt.reason or "")
        actions: dict[str, Callable[[], object]] = {}
        unproved = attempt.outcome is not Outcome.REJECTED or attempt.cause == wording.NOT_RECOGNISED
        if plan and not self._once and attempt.outcome is Outcome.NOT_ACQUIRED:
            actions[tr("Try again")] = partial(self._take, plan)
        elif plan and not self._once and attempt.cause == wording.NOT_RECOGNISED:
            actions[tr("Try again")] = self._errand.again if self._errand else self._ask_name_again
        others = self._other_ways(plan) if plan and unproved else {}
        actions |= others
        if not self._once and not (self._errand and self._errand.as_staff):
            actions[tr("Ask staff")] = self.staff_wanted.emit
        self._machine.enter(State.TELLING)
        self._pages.show_message(wording.refusal(attempt, plan, self._capturing.modality), actions)
        self._machine.after(self._machine.patience * REFUSAL_SECONDS, self._machine.abandoned.emit)
        self.refused.emit(attempt, bool(others))

    def _ask_name_again(self) -> None:
        self.ask_name(tr("Try again"), tr("Correct your name or number if it is wrong, and continue."))
