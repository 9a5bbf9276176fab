"""Asking a visitor for a PIN: the one that they have, or a new one twice."""

from collections.abc import Callable
from functools import partial

from reguise.errors import UsageError
from reguise.frontend import SHORTEST_PIN, check_pin
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.notice import Actions
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.prompt import Answer
from reguise_desktop.language import tr

Then = Callable[[str], None]


class PinQuestions:
    def __init__(self, machine: Machine, pages: Pages, state: State) -> None:
        self._machine, self._pages, self._state = machine, pages, state

    def ask(self, what: str, title: str, note: str, then: Then, extras: Actions | None = None) -> None:
        self._machine.enter(self._state)
        self._machine.await_visitor()
        self._pages.ask(Answer.PIN, what, title, note, then, extras)

    def ask_new(self, then: Then, extras: Actions | None = None, complaint: str = "") -> None:
        def chosen(pin: str) -> None:
            try:
                check_pin(pin)
            except UsageError as error:
                too_short = len(pin.strip()) < SHORTEST_PIN
                self.ask_new(then, extras, tr("That is too short.") if too_short else wording.complaint(error))
            else:
                self.ask(tr("New PIN, again"), tr("Once more"), tr("Give the new PIN again."), partial(repeated, pin))

        def repeated(pin: str, again: str) -> None:
            if pin == again:
                then(pin)
            else:
                self.ask_new(then, extras, tr("The two differed. Choose it again."))

        note = tr("At least {count} digits or letters.", count=SHORTEST_PIN)
        self.ask(tr("New PIN"), tr("Choose a PIN"), note, chosen, extras)
        if complaint:
            self._pages.prompt.complain(complaint)
