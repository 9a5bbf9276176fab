"""A first-timer gives their code, reads the notice, agrees, and enrols. With staff at hand they need no code."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from reguise.cli.common import show_message
from reguise.errors import Locked, NotAcquired, PinRequired, ReguiseError, Rejected
from reguise.frontend import PIN_ONLY, Attempt, Enrollee, Kiosk, Way
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.capturing import Capturing
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.notice import Actions
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.pins import PinQuestions
from reguise_desktop.kiosk.prompt import Answer
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.language import tr
from reguise_desktop.theme import Tone

READING_SECONDS, FINDING_SECONDS = 120.0, 45.0
"""The waits for reading the notice, and for finding a slip in a bag."""
DONE_SECONDS = 10.0


class FirstTime(QObject):
    sign_in = Signal(str)
    """With the id of someone who has enrolled, and now wants to come in."""

    def __init__(self, machine: Machine, pages: Pages, capturing: Capturing, kiosk: Kiosk) -> None:
        super().__init__(machine)
        self._machine, self._pages, self._capturing, self._kiosk = machine, pages, capturing, kiosk
        self._pins = PinQuestions(machine, pages, State.ENROLLING)

    def ask_code(self) -> None:
        def given(code: str) -> None:
            if not self._machine.job.running:
                self._machine.run(lambda _: self._kiosk.first_time(code), self.begin, self._not_invited)

        self._machine.enter(State.ENROLLING)
        note = tr("Type the code from your invitation. If you have none, ask staff.")
        self._pages.ask(Answer.CODE, tr("Your code"), tr("First time here?"), note, given)
        self._machine.await_visitor(FINDING_SECONDS)

    def begin(self, enrollee: Enrollee) -> None:
        biometric = [way for way in enrollee.ways if PIN_ONLY not in way]
        actions = {tr("I agree"): partial(self._choose, enrollee, biometric)}
        if (PIN_ONLY,) in enrollee.ways:
            actions[tr("A PIN instead")] = partial(self._ask_pin, enrollee, (PIN_ONLY,))
        self._ask(wording.consent(self._pages.settings, enrollee.name), actions)
        self._machine.await_visitor(READING_SECONDS)

    def _not_invited(self, error: ReguiseError) -> None:
        if isinstance(error, Locked | Rejected):
            self.ask_code()
            self._pages.prompt.complain(wording.complaint(error))
        else:
            self._machine.failed.emit(error)

    def _choose(self, enrollee: Enrollee, ways: list[Way]) -> None:
        if len(ways) == 1:
            self._ask_pin(enrollee, ways[0])
            return
        message = Message("face", Tone.ACCENT, tr("How would you like to sign in?"), tr("A face is the quickest."))
        self._ask(message, {wording.way(way[0]): partial(self._ask_pin, enrollee, way) for way in ways})

    def _ask_pin(self, enrollee: Enrollee, way: Way, complaint: str = "") -> None:
        enroll = partial(self._enroll, enrollee, way)
        optional = not (complaint or enrollee.needs_pin(way))
        self._pins.ask_new(enroll, {tr("Go on without a PIN"): partial(enroll, None)} if optional else {}, complaint)

    def _enroll(self, enrollee: Enrollee, way: Way, pin: str | None) -> None:
        def failed(error: ReguiseError) -> None:
            if isinstance(error, PinRequired):
                self._ask_pin(enrollee, way, wording.complaint(error))
            elif isinstance(error, Rejected) and error.cause.code == "wrong-code":
                self._not_invited(error)
            elif isinstance(error, NotAcquired | Rejected):
                show_message(str(error))
                attempt = Attempt.ending_in(NotAcquired(error.cause))
                again = {tr("Try again"): partial(self._enroll, enrollee, way, pin)}
                others = {wording.way(o[0]): partial(self._ask_pin, enrollee, o) for o in enrollee.ways if o != way}
                self._ask(wording.not_acquired(attempt, self._capturing.modality), again | others)
            else:
                self._machine.failed.emit(error)

        self._machine.enter(State.ENROLLING)
        self._capturing.run(enrollee.left_of(way)[0], partial(enrollee.enroll, way, pin), self._enrolled, failed)

    def _enrolled(self, person_id: str) -> None:
        self._machine.enter(State.TELLING)
        message = Message("tick", Tone.GOOD, tr("You are enrolled"), tr("From now on, just sign in."))
        self._pages.show_message(message, {tr("Sign in now"): partial(self.sign_in.emit, person_id)})
        self._machine.after(self._machine.patience * DONE_SECONDS, self._machine.abandoned.emit)

    def _ask(self, message: Message, actions: Actions) -> None:
        self._machine.enter(State.ENROLLING)
        self._pages.show_message(message, actions)
        self._machine.await_visitor()
