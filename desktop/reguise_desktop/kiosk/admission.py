"""From a visitor's first touch to their admission or refusal."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from reguise.cli.common import tell
from reguise.errors import Locked, ReguiseError, UsageError
from reguise.frontend import (
    SHORTEST_PIN,
    Attempt,
    Factor,
    Kiosk,
    KioskPlan,
    Modality,
    Outcome,
    Person,
    Visit,
    check_pin,
)
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.capturing import Capturing
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.prompt import Answer

REFUSAL_SECONDS = 10.0
OFFER_SECONDS = 10.0

Pins = Mapping[Factor, str]


class Admission(QObject):
    admitted = Signal(object, str)
    """With the attempt, and anything more to tell them."""
    refused = Signal(object, bool)
    """With the attempt, and whether another way in is on offer."""

    def __init__(self, machine: Machine, pages: Pages, kiosk: Kiosk, *, once: bool) -> None:
        super().__init__(machine)
        self.typed = ""
        """The name that was given, as it can be shown again."""
        self._machine, self._pages, self._kiosk, self._once = machine, pages, kiosk, once
        self._capturing = Capturing(machine, pages)
        self._picked: Person | None = None
        self._resumed: Visit | None = None
        pages.prompt.typing.connect(self._typing)
        pages.prompt.tiles.picked.connect(self._pick)

    def invite(self) -> None:
        """Forget the last visitor, and wait for the next."""
        self.typed, self._picked, self._resumed = "", None, None
        self._machine.enter(State.WAITING)
        self.show_invitation()

    def show_invitation(self) -> None:
        self._pages.greet(self.search, self.ask_name, self._named)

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
            actions={"Use my name or number": self.ask_name},
        )

    def ask_name(self, title: str = "Who are you?", note: str = wording.GIVE_A_NAME) -> None:
        self._machine.enter(State.NAMING)
        self._pages.ask_name(title, note, self._named)
        self._pages.prompt.entry.setText(self.typed)
        self._machine.await_visitor()

    def resume(self, visit: Visit) -> None:
        self._resumed = visit
        self._plan(lambda: self._kiosk.plan_to_resume(visit))

    def _typing(self) -> None:
        if self._machine.state is State.WAITING:
            self._machine.enter(State.NAMING)
        if self._machine.state is State.NAMING:
            self._capturing.wake_camera()
        if not self._machine.job.running:
            self._machine.await_visitor()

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
        self._machine.enter(State.PLANNING)
        self._capturing.wake_camera()
        self._machine.run(lambda _: make(), lambda plan: self._ask_pins(plan, {}, {}), self._not_planned)

    def _not_planned(self, error: ReguiseError) -> None:
        if isinstance(error, Locked):
            self._refuse(Attempt.ending_in(error, self.typed), None)
        elif isinstance(error, UsageError) and not self._resumed:
            self.typed = ""
            self.ask_name()
        else:
            self._machine.failed.emit(error)

    def _searched(self, attempt: Attempt) -> None:
        if attempt.accepted:
            self._admit(attempt, [Modality.FACE], {}, "")
        elif attempt.person_id:
            self._refuse(attempt, None)
        else:
            self.typed = ""
            if wording.is_device_fault(attempt):
                tell(attempt.reason or "")
                self.ask_name("The camera is not working")
            elif attempt.outcome is Outcome.NOT_ACQUIRED:
                self.ask_name(note=f"{attempt.reason} Or give your name or number.")
            else:
                self.ask_name(note=f"The camera could not tell. {wording.GIVE_A_NAME}")

    def _ask_pins(self, plan: KioskPlan, pins: Pins, new_pins: Pins) -> None:
        if plan.steps[0].modality is not Modality.FACE:
            self._capturing.release_camera()
        wanted = [step.modality for step in plan.steps if step.needs_pin]
        if len(pins) == len(wanted):
            self._check(plan, pins, new_pins)
            return
        factor = wanted[len(pins)]
        note = f"The one for your {factor}." if len(wanted) > 1 else "Shield it from onlookers."

        def go_on(pin: str, changes: Pins) -> None:
            self._ask_pins(plan, {**pins, factor: pin}, {**new_pins, **changes})

        def ask_new(pin: str) -> None:
            self._ask_new_pin(lambda new: go_on(pin, {factor: new}))

        change = partial(self._ask_pin, "PIN", "Change your PIN", "First, the one that you have now.", ask_new)
        self._ask_pin("PIN", "Your PIN", note, lambda pin: go_on(pin, {}), {"Change my PIN": change})

    def _ask_new_pin(self, then: Callable[[str], None], complaint: str = "") -> None:
        def chosen(pin: str) -> None:
            try:
                check_pin(pin)
            except UsageError:
                self._ask_new_pin(then, f"It needs at least {SHORTEST_PIN} digits or letters.")
            else:
                self._ask_pin("New PIN, again", "Once more", "Give the new PIN again.", partial(repeated, pin))

        def repeated(pin: str, again: str) -> None:
            if pin == again:
                then(pin)
            else:
                self._ask_new_pin(then, "The two differed. Choose it again.")

        self._ask_pin("New PIN", "Your new PIN", f"At least {SHORTEST_PIN} digits or letters.", chosen)
        if complaint:
            self._pages.prompt.complain(complaint)

    def _ask_pin(
        self,
        what: str,
        title: str,
        note: str,
        then: Callable[[str], None],
        actions: Mapping[str, Callable[[], None]] | None = None,
    ) -> None:
        self._machine.enter(State.ASKING_PIN)
        self._machine.await_visitor()
        self._pages.ask(Answer.PIN, what, title, note, then, actions)

    def _check(self, plan: KioskPlan, pins: Pins, new_pins: Pins) -> None:
        def checked(attempt: Attempt) -> None:
            if attempt.accepted:
                factors = [step.modality for step in plan.steps]
                self._admit(attempt, factors, {**pins, **new_pins}, wording.pin_changed(new_pins, plan))
            else:
                self._refuse(attempt, plan)

        self._machine.enter(State.CHECKING)
        work = partial(self._kiosk.attempt, plan, pins, new_pins=new_pins)
        self._capturing.run(plan.steps[0].modality, work, checked)

    def _refuse(self, attempt: Attempt, plan: KioskPlan | None) -> None:
        modality, actions = self._capturing.modality, dict[str, Callable[[], object]]()
        if wording.is_device_fault(attempt):
            tell(attempt.reason or "")
        if plan and attempt.outcome is Outcome.NOT_ACQUIRED and (other := plan.without(modality)):
            actions[wording.other_way(other)] = lambda: self._ask_pins(other, {}, {})
        has_another_way = bool(actions)
        if plan and not self._once and attempt.outcome is Outcome.NOT_ACQUIRED:
            actions["Try again"] = lambda: self._ask_pins(plan, {}, {})
        elif plan and not self._once and attempt.cause == wording.NOT_RECOGNISED:
            actions["Try again"] = partial(self.resume, self._resumed) if self._resumed else self._ask_name_again
        self._machine.enter(State.TELLING)
        self._pages.tell(wording.refusal(attempt, plan, modality, named=not self._resumed), actions)
        self._machine.after(REFUSAL_SECONDS, self._machine.abandoned.emit)
        self.refused.emit(attempt, has_another_way)

    def _ask_name_again(self) -> None:
        self.ask_name("Try again", "Correct your name or number if it is wrong, and continue.")

    def _admit(self, attempt: Attempt, factors: Sequence[Factor], pins: Pins, news: str) -> None:
        self.typed = ""
        if self._once or self._resumed or not attempt.upgradable:
            self.admitted.emit(attempt, news)
            return

        def go_on(more: str = "") -> None:
            self.admitted.emit(attempt, f"{news} {more}".strip())

        def not_upgraded(error: ReguiseError) -> None:
            tell(str(error))
            go_on("The update did not work this time. You get in as before.")

        def upgrade() -> None:
            self._machine.enter(State.UPGRADING)
            work = partial(self._kiosk.upgrade, attempt, factors, pins)
            self._capturing.run(factors[0], work, lambda _: go_on("Update done."), not_upgraded, {"Not now": go_on})

        self._machine.enter(State.OFFERING)
        self._pages.tell(wording.offer(attempt.name), {"Update now": upgrade, "Not now": go_on})
        self._machine.after(OFFER_SECONDS, go_on)
