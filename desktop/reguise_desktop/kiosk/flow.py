"""What follows an admission in each mode, the buttons in the corners, and the return to the first screen."""

import time
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer

from reguise.cli.common import show_message
from reguise.errors import ReguiseError
from reguise.frontend import Attempt, Desk, Kiosk, Language, Station, Visit, VisitEnd, languages
from reguise_desktop import memory
from reguise_desktop.jobs import Job, Task, start_once
from reguise_desktop.kiosk import wording
from reguise_desktop.kiosk.admission import Admission
from reguise_desktop.kiosk.capturing import Capturing
from reguise_desktop.kiosk.first_time import FirstTime
from reguise_desktop.kiosk.machine import INTERRUPTIBLE, Machine, State
from reguise_desktop.kiosk.pages import Appearance, Pages, read_appearance
from reguise_desktop.kiosk.staff import StaffCorner
from reguise_desktop.kiosk.wording import Message
from reguise_desktop.language import tr
from reguise_desktop.theme import Tone

GLANCE_SECONDS = 0.7
"""How long a welcome shows when a program or a script is waiting."""
READ_SECONDS = 3.0
FAULT_SECONDS = 6.0
NOTICE_SECONDS = 90.0
PREFERENCES_SECONDS = 60.0
"""How long the first screen keeps a language, large text or speech for a visitor who does not go on."""
REFRESH_SECONDS, BACKUP_SECONDS = 30, 600


class Flow(QObject):
    def __init__(self, pages: Pages, station: Station, kiosk: Kiosk, *, once: bool) -> None:
        super().__init__(pages)
        self.attempt: Attempt | None = None
        """With `once`, how the one attempt ended, unless that was in `error`."""
        self.error: ReguiseError | None = None
        self.visit: Visit | None = None
        self.machine = Machine(self)
        self._pages, self._station, self._kiosk, self._once = pages, station, kiosk, once
        capturing = Capturing(self.machine, pages)
        self._admission = Admission(self.machine, pages, capturing, kiosk, once=once)
        self._first_time = FirstTime(self.machine, pages, capturing, kiosk)
        self._staff = StaffCorner(self.machine, pages, self._admission, kiosk)
        self._visiting = Job(self, self._visit_over, self._visit_failed)
        self._refresh, self._warming = Job(self, self._refreshed, _log), Job(self, failed=_log)
        self._tidying, self._backing_up, self._next_backup = Job(self), Job(self, failed=_log), 0.0
        self._farewell: Message | None = None
        self._connect()
        pages.show_appearance(Appearance(station.settings(), languages=languages(station.folder)))
        self._warming.start(lambda _: kiosk.warm_up())

    def _connect(self) -> None:
        corners = self._pages.corners
        self.machine.changed.connect(self._state_changed)
        self.machine.idle.connect(self._warn)
        self.machine.abandoned.connect(self.go_home)
        self.machine.failed.connect(self.fail)
        self._admission.admitted.connect(self._welcome)
        self._admission.refused.connect(self._refused)
        self._admission.first_time.connect(self._first_time.ask_code)
        self._admission.staff_wanted.connect(
            lambda: self._staff.open(self.visit) if self.visit else self._staff.let_in()
        )
        self._first_time.sign_in.connect(self._admission.sign_in)
        self._staff.admitted.connect(self._welcome)
        self._staff.enrolling.connect(self._first_time.begin)
        self._visiting.reported.connect(lambda call: call())
        self._pages.touched.connect(self.machine.touched)
        corners.back.clicked.connect(self.back)
        corners.about.clicked.connect(self._show_notice)
        corners.language.clicked.connect(self._show_languages)
        corners.staff.clicked.connect(lambda: self._staff.open(self.visit))
        for switch in (corners.large_text, corners.read_aloud):
            switch.clicked.connect(self._apply_preferences)
        refresh = QTimer(self, interval=1000 * REFRESH_SECONDS, timerType=Qt.TimerType.VeryCoarseTimer)
        refresh.timeout.connect(self._refresh_and_back_up)
        refresh.start()

    def go_home(self) -> None:
        """The visitor has gone, unless their visit is only locked."""
        if not self.visit and self.attempt is None:
            self._pages.reset_preferences()
        self._start_again()

    def back(self) -> None:
        if self.machine.state in INTERRUPTIBLE:
            self._start_again()

    def key_typed(self, text: str) -> None:
        """A badge may be read while the last visitor's outcome is still showing."""
        self.machine.touched()
        if text and self.machine.state is State.TELLING:
            self.go_home()
        self._admission.key_typed(text)

    def lock(self) -> None:
        if visit := self.visit:
            self.machine.enter(State.LOCKED)
            resume = {tr("Resume"): partial(self._admission.resume, visit)} if visit.admitted.person_id else {}
            self._pages.show_message(
                wording.locked(visit.seconds_left), resume or {tr("Ask staff"): partial(self._staff.open, visit)}
            )

    def fail(self, error: ReguiseError, *, at_door: bool = False) -> None:
        _log(error)
        if self.machine.state is State.FINISHED:
            return
        self.machine.enter(State.TELLING)
        self._pages.show_message(wording.fault(error, at_door=at_door))
        if self._once:
            self.error = error
            self._leave(READ_SECONDS)
        else:
            self.machine.after(FAULT_SECONDS, self.go_home)

    def _start_again(self) -> None:
        if self.attempt is not None:
            self._leave(0)
        elif self.visit:
            self.lock()
        else:
            self._admission.wait()
            self._apply_preferences()
            self._refresh_and_back_up()
            self._tidying.start_in_turn(lambda _: memory.return_freed())

    def _apply_preferences(self) -> None:
        """Whoever reads in large text or listens is given twice the time."""
        self.machine.patience = 2 if self._pages.look.large_text or self._pages.sounds.speech else 1
        self.machine.touched()
        if self.machine.state is State.WAITING:
            self._pages.fit_greeting()
            if self._pages.has_preferences:
                self.machine.after(PREFERENCES_SECONDS, self.go_home)

    def _state_changed(self, state: State) -> None:
        self._pages.show_corners(home=state in (State.WAITING, State.LOCKED), usable=state in INTERRUPTIBLE)
        if state not in (State.NAMING, State.PLANNING, State.ASKING_PIN):
            self._pages.prompt.forget()

    def _warn(self, idle: bool) -> None:
        self._pages.warn(tr("Still there? Touch the screen, or it will clear.") if idle else "")

    def _refresh_and_back_up(self) -> None:
        if self.machine.state is not State.WAITING:
            return
        self._refresh.start(lambda _: read_appearance(self._station))
        if not self._once and time.monotonic() >= self._next_backup and not self._backing_up.running:
            self._next_backup = time.monotonic() + BACKUP_SECONDS
            self._backing_up.start(lambda _: self._station.back_up_if_due())

    def _refreshed(self, appearance: Appearance) -> None:
        before, waiting = self._pages.appearance, self.machine.state is State.WAITING
        self._pages.show_appearance(appearance)
        shown = [(each.settings, each.offers_voice, each.languages) for each in (before, appearance)]
        if waiting and shown[0] != shown[1]:
            self._admission.greet()

    def _show_notice(self) -> None:
        self.machine.enter(State.TELLING)
        self._pages.show_message(wording.privacy(self._pages.settings), {tr("Close"): self.back})
        self.machine.await_visitor(NOTICE_SECONDS)

    def _show_languages(self) -> None:
        def choose(language: Language) -> None:
            self._pages.speak_in(language)
            self.back()

        offered = self._pages.appearance.languages
        current = next((place for place, code in enumerate(offered) if code == self._pages.language.code), None)
        detail = tr("These are machine translations. Digits are spoken in English.")
        self.machine.enter(State.TELLING)
        choices = {language.name: partial(choose, language) for language in offered.values()}
        self._pages.show_message(Message("globe", Tone.ACCENT, tr("Language"), detail), choices, current)
        self.machine.await_visitor()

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
        seconds = READ_SECONDS if news else GLANCE_SECONDS
        if self._once:
            self.attempt = attempt
            self._pages.show_message(wording.welcome(attempt.name, news))
            self._leave(seconds)
        elif self.visit:
            assert attempt.person_id == self.visit.admitted.person_id
            self._pages.show_message(wording.welcome(attempt.name, news))
            self._step_aside(seconds)
        else:
            self.machine.run(lambda _: self._kiosk.follow(attempt), partial(self._follow, attempt, news, seconds))

    def _follow(self, attempt: Attempt, news: str, seconds: float, sequel: Visit | Desk) -> None:
        if sequel is Desk.CHECKED_OUT:
            self._pages.show_message(
                wording.checked_out(attempt.name, news), {tr("No, I am arriving"): partial(self._arrive, attempt)}, None
            )
            self._linger(2 * READ_SECONDS)
        elif isinstance(sequel, Desk):
            self._checked_in(attempt, news)
        elif sequel.at_door:
            self._pages.show_message(wording.welcome(attempt.name, tr("Please come in."), news))
            self._open_door(sequel)
        else:
            self._pages.show_message(wording.welcome(attempt.name, news))
            self._begin(sequel, seconds)

    def _checked_in(self, attempt: Attempt, news: str = "") -> None:
        self._pages.show_message(wording.welcome(attempt.name, tr("You are checked in."), news))
        self._linger(READ_SECONDS)

    def _arrive(self, attempt: Attempt) -> None:
        if not self.machine.job.running:
            self.machine.run(lambda _: self._kiosk.check_in_after_all(attempt), lambda _: self._checked_in(attempt))

    def _open_door(self, visit: Visit) -> None:
        """The next visitor does not wait for the command, and does not cut it short."""

        def failed(error: ReguiseError) -> None:
            if self.machine.state in (State.TELLING, State.WAITING):
                self.fail(error, at_door=True)
            else:
                _log(error)

        start_once(self, lambda task: visit.open_door(task.cancel), None, failed)
        self._linger(READ_SECONDS)

    def _begin(self, visit: Visit, seconds: float) -> None:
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

        A command that ends at once leaves the welcome up.
        """
        keep_welcome = self.machine.state is State.WELCOMING and why is VisitEnd.PROGRAM_CLOSED
        last_words = tr("Please ask for help.") if why is VisitEnd.WITHDRAWN else tr("Goodbye.")
        self._farewell = None if keep_welcome else wording.farewell(why, last_words)
        self.machine.enter(State.CLOSING)
        if not keep_welcome:
            self._pages.show_message(wording.farewell(why, tr("Closing the program…")))

    def _visit_over(self, _: None) -> None:
        self.visit = None
        if self._farewell:
            self._pages.show_message(self._farewell)
        self._linger(READ_SECONDS)

    def _visit_failed(self, error: ReguiseError) -> None:
        self.visit = None
        self.fail(error)

    def _linger(self, seconds: float) -> None:
        self.machine.enter(State.TELLING)
        self.machine.after(self.machine.patience * seconds, self.go_home)


def _log(error: ReguiseError) -> None:
    """The cause goes to standard error, where the operator can read it and a visitor cannot."""
    show_message(str(error))
