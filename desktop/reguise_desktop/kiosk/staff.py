"""The Staff button. Each thing done there needs its own proof, so that nothing is left open for the next visitor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from reguise.errors import Locked, ReguiseError, Rejected, UsageError
from reguise.frontend import Attendant, Enrollee, Kiosk, KioskMode, Visit
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.admission import Admission
from reguise_desktop.kiosk.machine import Machine, State
from reguise_desktop.kiosk.notice import Actions
from reguise_desktop.kiosk.pages import Pages
from reguise_desktop.kiosk.prompt import Answer
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.language import tr
from reguise_desktop.theme import Tone

DONE_SECONDS = 4.0

Then = Callable[[Attendant], object]


class StaffCorner(QObject):
    admitted = Signal(object)
    enrolling = Signal(object)

    def __init__(self, machine: Machine, pages: Pages, admission: Admission, kiosk: Kiosk) -> None:
        super().__init__(machine)
        self._machine, self._pages, self._admission, self._kiosk = machine, pages, admission, kiosk

    def open(self, visit: Visit | None) -> None:
        """`visit` is one that is locked."""
        actions: Actions
        if visit:
            actions = {
                tr("Resume the visit"): partial(self._resume, visit),
                tr("End the visit"): partial(self._end, visit),
            }
        else:
            at_desk = self._pages.settings.mode is KioskMode.DESK
            actions = {
                tr("Let someone in"): self.let_in,
                **({tr("Check someone out"): self._check_out} if at_desk else {}),
                tr("Enrol someone"): self._enrol,
                tr("Unlock someone"): self._unlock,
                tr("Leave the kiosk"): self._leave,
            }
        self._offer(Message("key", Tone.ACCENT, tr("Staff"), tr("Each of these is logged.")), actions)

    def let_in(self) -> None:
        self._for_someone(tr("Let someone in"), "To let someone in at the kiosk.", Attendant.let_in, self.admitted.emit)

    def _check_out(self) -> None:
        done = partial(self._done, tr("Checked out"))
        self._for_someone(tr("Check someone out"), "To check someone out.", Attendant.check_out, done)

    def _unlock(self) -> None:
        done = partial(self._done, tr("Unlocked"))
        self._for_someone(tr("Unlock someone"), "To unlock someone.", Attendant.unlock, done)

    def _enrol(self) -> None:
        def found(enrollee: Enrollee) -> None:
            begin = partial(self.enrolling.emit, enrollee)
            if enrollee.is_new:
                message = Message("add-person", Tone.ACCENT, enrollee.name, tr("No member has that name or number."))
                self._offer(message, {tr("Try again"): self._enrol, tr("Add as a new member"): begin})
            else:
                begin()

        self._for_someone(tr("Enrol someone"), "To enrol someone at the kiosk.", Attendant.enrollee, found)

    def _resume(self, visit: Visit) -> None:
        def resume(attendant: Attendant) -> None:
            self._work(
                lambda: attendant.resume(visit), lambda _: self.admitted.emit(visit.admitted), self._machine.failed.emit
            )

        self._prove(tr("Resume the visit"), "To resume a visit.", resume)

    def _end(self, visit: Visit) -> None:
        self._prove(tr("End the visit"), "To end a visit.", lambda attendant: attendant.end(visit))

    def _leave(self) -> None:
        """The window behind the kiosk can delete everyone, so this is the operator's alone."""
        self._ask_passphrase(
            tr("Leave the kiosk"), "To leave the kiosk.", lambda _: self._machine.enter(State.FINISHED)
        )

    def _for_someone(
        self, title: str, purpose: str, work: Callable[[Attendant, str], Any], then: Callable[..., object]
    ) -> None:
        """Whether the name is a member's is told only after the proof."""

        def ask(typed: str) -> None:
            self._machine.enter(State.STAFF)
            self._pages.ask(Answer.TEXT, tr("Their name or number"), title, tr("Who is it for?"), named)
            self._pages.prompt.entry.setText(typed)
            self._machine.await_visitor()

        def named(whom: str) -> None:
            refused = partial(self._complain, again=partial(ask, whom))
            self._prove(
                title, purpose, lambda attendant: self._work(partial(work, attendant, whom), then, refused), whom
            )

        ask(self._admission.typed)

    def _prove(self, title: str, purpose: str, then: Then, whom: str = "") -> None:
        """`whom` stays in sight, so that staff see what they are agreeing to."""
        title = f"{title}: {wording.cut(whom, 24)}" if whom else title
        by_passphrase = partial(self._ask_passphrase, title, purpose, then)

        def ask() -> None:
            self._machine.enter(State.STAFF)
            note, other = tr("Staff: give your own name or number."), {tr("Operator passphrase"): by_passphrase}
            self._pages.ask(Answer.TEXT, tr("Your name or number"), title, note, check, other)
            self._machine.await_visitor()

        def check(typed: str) -> None:
            self._admission.check_staff(typed, then, ask)

        self._work(self._kiosk.has_staff, lambda any_: ask() if any_ else by_passphrase(), self._machine.failed.emit)

    def _ask_passphrase(self, title: str, purpose: str, then: Then) -> None:
        def given(typed: str) -> None:
            if not self._machine.job.running:
                again = partial(self._ask_passphrase, title, purpose, then)
                self._machine.run(
                    lambda _: self._kiosk.operator(typed, purpose), then, partial(self._complain, again=again)
                )

        self._machine.enter(State.STAFF)
        self._pages.ask(Answer.PASSPHRASE, tr("Operator passphrase"), title, tr("Give the operator passphrase."), given)
        self._machine.await_visitor()

    def _work(
        self, work: Callable[[], object], then: Callable[..., object], otherwise: Callable[[ReguiseError], object]
    ) -> None:
        self._machine.enter(State.STAFF)
        self._machine.run(lambda _: work(), then, otherwise)

    def _complain(self, error: ReguiseError, again: Callable[[], object]) -> None:
        if isinstance(error, Locked | Rejected | UsageError):
            again()
            self._pages.prompt.complain(wording.complaint(error))
        else:
            self._machine.failed.emit(error)

    def _offer(self, message: Message, actions: Actions) -> None:
        self._machine.enter(State.STAFF)
        self._pages.show_message(message, actions)
        self._machine.await_visitor()

    def _done(self, title: str, name: str) -> None:
        self._machine.enter(State.TELLING)
        self._pages.show_message(Message("tick", Tone.GOOD, title, name))
        self._machine.after(DONE_SECONDS, self._machine.abandoned.emit)
