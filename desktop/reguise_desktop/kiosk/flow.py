"""What surrounds an admission: the visit that follows it, the operator's corner, and the way home after any fault."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QImage

from reguise.cli.common import tell
from reguise.errors import Locked, ReguiseError, Rejected, UsageError
from reguise.frontend import Attempt, Kiosk, Station, Visit, VisitEnd
from reguise_desktop import memory
from reguise_desktop.jobs import Job, Task
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.admission import Admission
from reguise_desktop.kiosk.machine import INTERRUPTIBLE, Machine, State
from reguise_desktop.kiosk.pages import Appearance, Pages, read_appearance
from reguise_desktop.kiosk.prompt import Answer
from reguise_desktop.wording import wait_for

GLANCE_SECONDS = 0.7
"""How long a welcome shows when a program or a script is waiting."""
READ_SECONDS = 3.0
FAULT_SECONDS = 6.0
NOTICE_SECONDS = 90.0
REFRESH_SECONDS = 30


class Flow(QObject):
    def __init__(self, pages: Pages, station: Station, kiosk: Kiosk, *, once: bool) -> None:
        super().__init__(pages)
        self.attempt: Attempt | None = None
        """With `once`, how the one attempt ended, unless that was in `error`."""
        self.error: ReguiseError | None = None
        self.visit: Visit | None = None
        self.machine = Machine(self)
        self._pages, self._station, self._kiosk, self._once = pages, station, kiosk, once
        self._admission = Admission(self.machine, pages, kiosk, once=once)
        self._visiting = Job(self, self._visit_over, self._visit_failed)
        self._refresh, self._warming = Job(self, self._refreshed, _log), Job(self, failed=_log)
        self._tidying = Job(self)
        self._farewell: wording.Message | None = None
        self._connect()
        pages.show_appearance(Appearance(station.settings(), QImage(), []))  # The first screen depends on them.
        self._warming.start(lambda _: kiosk.warm_up())

    def _connect(self) -> None:
        self.machine.changed.connect(self._state_changed)
        self.machine.abandoned.connect(self.go_home)
        self.machine.failed.connect(self.fail)
        self._admission.admitted.connect(self._welcome)
        self._admission.refused.connect(self._refused)
        self._visiting.reported.connect(lambda call: call())
        self._pages.back.clicked.connect(self.back)
        self._pages.about.clicked.connect(self._show_notice)
        self._pages.operator.clicked.connect(self._for_operator)
        refresh = QTimer(self, interval=1000 * REFRESH_SECONDS, timerType=Qt.TimerType.VeryCoarseTimer)
        refresh.timeout.connect(self._read_appearance)
        refresh.start()

    def go_home(self) -> None:
        if self.attempt is not None:
            self._leave(0)
        elif self.visit:
            self.lock()
        else:
            self._admission.invite()
            self._read_appearance()
            self._tidying.start_in_turn(lambda _: memory.return_freed())

    def back(self) -> None:
        if self.machine.state in INTERRUPTIBLE:
            self.go_home()

    def key_typed(self, text: str) -> None:
        """A badge may be read while the last visitor's outcome is still showing."""
        if text and self.machine.state is State.TELLING:
            self.go_home()
        self._admission.key_typed(text)

    def lock(self) -> None:
        if visit := self.visit:
            self.machine.enter(State.LOCKED)
            resume = {"Resume": lambda: self._admission.resume(visit)} if visit.admitted.person_id else {}
            self._pages.tell(wording.locked(visit.seconds_left), resume or {"Call the operator": self._for_operator})

    def fail(self, error: ReguiseError) -> None:
        _log(error)
        if self.machine.state is State.FINISHED:
            return
        self.machine.enter(State.TELLING)
        self._pages.tell(wording.fault(error))
        if self._once:
            self.error = error
            self._leave(READ_SECONDS)
        else:
            self.machine.after(FAULT_SECONDS, self.go_home)

    def _state_changed(self, state: State) -> None:
        self._pages.show_corners(home=state in (State.WAITING, State.LOCKED), usable=state in INTERRUPTIBLE)
        if state not in (State.NAMING, State.PLANNING, State.ASKING_PIN):
            self._pages.prompt.forget()

    def _read_appearance(self) -> None:
        if self.machine.state is State.WAITING:
            self._refresh.start(lambda _: read_appearance(self._station))

    def _refreshed(self, appearance: Appearance) -> None:
        changed = appearance.settings != self._pages.settings
        self._pages.show_appearance(appearance)
        if changed and self.machine.state is State.WAITING:
            self._admission.show_invitation()

    def _show_notice(self) -> None:
        self.machine.enter(State.TELLING)
        self._pages.tell(wording.privacy(self._pages.settings), {"Close": self.go_home}, long=True)
        self.machine.after(NOTICE_SECONDS, self.go_home)

    def _refused(self, attempt: Attempt, has_another_way: bool) -> None:
        if self._once:
            self.attempt = attempt
            if not has_another_way:
                self._leave(READ_SECONDS)

    def _leave(self, seconds: float) -> None:
        self.machine.enter(State.LEAVING)
        self.machine.after(seconds, lambda: self.machine.enter(State.FINISHED))

    def _welcome(self, attempt: Attempt, news: str = "") -> None:
        self.machine.enter(State.WELCOMING)
        self._pages.tell(wording.welcome(attempt.name, news))
        seconds = READ_SECONDS if news else GLANCE_SECONDS
        if self._once:
            self.attempt = attempt
            self._leave(seconds)
        elif self.visit:
            assert attempt.person_id == self.visit.admitted.person_id
            self._step_aside(seconds)
        else:
            self.machine.run(lambda _: self._kiosk.visit(attempt), partial(self._begin, attempt, news, seconds))

    def _begin(self, attempt: Attempt, news: str, seconds: float, visit: Visit | None) -> None:
        if visit is None:
            self._pages.tell(wording.welcome(attempt.name, f"You are checked in. {news}".strip()))
            self._linger()
            return

        def run(task: Task) -> None:
            visit.run(
                task.cancel,
                lambda: task.report(partial(self._step_aside, seconds)),
                lambda why: task.report(partial(self._close, why)),
            )

        self.visit = visit
        self._visiting.start(run)

    def _step_aside(self, seconds: float) -> None:
        self.machine.after(seconds, lambda: self.machine.enter(State.VISITING))

    def _close(self, why: VisitEnd) -> None:
        """The screen is covered first, so that nobody takes over a program that is slow to close.

        A command that ends at once, such as one that opens a door, leaves the welcome up.
        """
        keep_welcome = self.machine.state is State.WELCOMING and why is VisitEnd.PROGRAM_CLOSED
        self._farewell = None if keep_welcome else wording.farewell(why, "Goodbye.")
        self.machine.enter(State.CLOSING)
        if not keep_welcome:
            self._pages.tell(wording.farewell(why, "Closing the program…"))

    def _visit_over(self, _: None) -> None:
        self.visit = None
        if self._farewell:
            self._pages.tell(self._farewell)
        self._linger()

    def _visit_failed(self, error: ReguiseError) -> None:
        self.visit = None
        self.fail(error)

    def _linger(self) -> None:
        self.machine.enter(State.TELLING)
        self.machine.after(READ_SECONDS, self.go_home)

    def _for_operator(self) -> None:
        if visit := self.visit:
            actions = {"Resume the visit": lambda: self._let_back(visit), "End the visit": lambda: self._end(visit)}
        else:
            actions = {"Let someone in": self._ask_whom, "Leave the kiosk": self._ask_to_leave}
        self.machine.enter(State.OPERATOR)
        self._pages.tell(wording.OPERATOR, actions)
        self.machine.await_visitor()

    def _ask_whom(self) -> None:
        def let_in(whom: str) -> None:
            self._ask_passphrase(f"To let in {whom}.", lambda typed: self._kiosk.let_in(whom, typed), self._welcome)

        self._pages.ask(Answer.TEXT, "Their name or number", "Let someone in", "The name goes in the log.", let_in)
        self._pages.prompt.entry.setText(self._admission.typed)
        self.machine.await_visitor()

    def _let_back(self, visit: Visit) -> None:
        let_back = partial(self._kiosk.let_back, visit)
        self._ask_passphrase("To resume the visit.", let_back, lambda _: self._welcome(visit.admitted))

    def _end(self, visit: Visit) -> None:
        self._confirm("To end a visit.", lambda: visit.end(VisitEnd.OPERATOR))

    def _ask_to_leave(self) -> None:
        self._confirm("To leave the kiosk.", lambda: self.machine.enter(State.FINISHED))

    def _confirm(self, why: str, then: Callable[[], None]) -> None:
        self._ask_passphrase(why, lambda typed: self._station.require_operator(typed, why), lambda _: then())

    def _ask_passphrase(self, why: str, work: Callable[[str], object], then: Callable[..., None]) -> None:
        def refused(error: ReguiseError) -> None:
            if isinstance(error, Locked | Rejected | UsageError):
                self._pages.prompt.complain(wait_for(error.retry_after) if isinstance(error, Locked) else str(error))
                self.machine.await_visitor()
            else:
                self.fail(error)

        def given(typed: str) -> None:
            if not self.machine.job.running:
                self.machine.run(lambda _: work(typed), then, refused)

        self._pages.ask(Answer.PASSPHRASE, "Operator passphrase", "Operator", why, given)
        self.machine.await_visitor()


def _log(error: ReguiseError) -> None:
    """The cause goes to standard error, where the operator can read it and a visitor cannot."""
    tell(str(error))
