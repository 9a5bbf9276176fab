"""A visit from the name to the locked screen again. Every path that is not an admission ends locked."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from reguise import Attempt, Outcome, Station
from reguise.capture.camera import Camera
from reguise.cli.common import tell
from reguise.engines.base import Guidance
from reguise.engines.catalogue import Modality
from reguise.engines.live import Live
from reguise.errors import Locked, ReguiseError, Rejected, UsageError
from reguise.settings import Settings
from reguise.station.kiosk import Kiosk, KioskPlan
from reguise.station.visit import run_visit
from reguise_desktop.jobs import Job, Task
from reguise_desktop.kiosk.pages import Actions, Pages
from reguise_desktop.theme import Tone
from reguise_desktop.wording import readable, wait_for

ABANDONED_SECONDS = 20.0
REFUSAL_SECONDS = 6.0
WELCOME_SECONDS = 2.5
GLANCE_SECONDS = 0.7
"""How long a welcome shows when something else is waiting for the screen, and any outcome with `--once`."""
REFRESH_SECONDS = 60.0
ASK_THE_OPERATOR = "Please ask the operator."


class Flow(QObject):
    step_aside = Signal()
    locked = Signal()
    finished = Signal()

    def __init__(self, pages: Pages, station: Station, kiosk: Kiosk, *, once: bool) -> None:
        super().__init__(pages)
        self.attempt: Attempt | None = None
        """With `once`, how the one attempt ended, unless that was in `error`."""
        self.error: ReguiseError | None = None
        self.camera: Camera | None = None
        self._pages, self._station, self._once = pages, station, once
        self._kiosk, self._settings = kiosk, Settings()
        self._on_answer: Callable[[str], None] | None = None
        self._on_done: Callable[..., None] = self._show_outcome
        self._on_time: Callable[[], object] = self.reset
        self._name, self._fresh, self._committed = "", True, False
        self._early = ""
        """A line that was entered before its question showed."""
        self._job = Job(self, lambda result: self._on_done(result), self._failed)
        self._job.reported.connect(self._heard)
        self._visit = Job(self, self._visit_ended, self._visit_failed)
        self._visit.reported.connect(lambda _: self._after(GLANCE_SECONDS, self.step_aside.emit))
        self._refresh, self._warming = Job(self, self._refreshed, _log), Job(self, failed=_log)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.CoarseTimer)
        self._timer.timeout.connect(lambda: self._on_time())
        pages.prompt.answered.connect(self._answered)
        pages.prompt.typing.connect(self._typing)
        pages.back.clicked.connect(self.back)
        pages.operator.clicked.connect(self._for_operator)
        self._warming.start(lambda _: self._kiosk.warm_up())

    def reset(self) -> None:
        """Forget the visitor, and wait for the next."""
        self._stop()
        self._name = ""
        self._commit(False)
        self._ask(self._plan, "Your name", "Welcome", "Give your name to begin.", tiles=True)
        self._fresh = True
        self._pages.back.hide()
        self._read_settings()

    def back(self) -> None:
        if not self._committed:
            self.reset()

    def key_typed(self, text: str) -> None:
        """A badge may be read while a refusal is still showing, or a button has the focus."""
        if self._committed or self._job.running:
            return
        if self._pages.front is self._pages.notice:
            self.reset()
        self._pages.prompt.entry.setFocus()
        self._pages.prompt.entry.insert(text)

    def _read_settings(self) -> None:
        self._refresh.start(lambda _: (self._station.settings(), self._kiosk.tiles()))
        self._after(REFRESH_SECONDS, self._read_settings)

    def _refreshed(self, found: tuple[Settings, list[str]]) -> None:
        self._pages.prompt.offer(found[1], keyboard=found[0].kiosk_keyboard)
        if self._fresh:
            self._settings = found[0]

    def _after(self, seconds: float, then: Callable[[], object]) -> None:
        self._on_time = then
        self._timer.start(round(1000 * seconds))

    def _commit(self, committed: bool) -> None:
        """While someone is let in, or the one attempt is over, nothing that is touched changes that."""
        self._committed = committed
        self._pages.back.setVisible(not committed)
        self._pages.operator.setVisible(not committed)

    def _stop(self) -> None:
        self._job.abandon()
        self._on_answer, self._early = None, ""
        self._pages.prompt.entry.take()
        self._pages.view.stop()
        self._release_camera()

    def _open_camera(self) -> Camera:
        if self.camera and self.camera.failed:
            self._release_camera()
        if self.camera is None:
            self.camera = Camera(self._settings.camera, self._pages.view.preview.show_frame).open()
        return self.camera

    def _release_camera(self) -> None:
        if self.camera:
            self.camera.close()
            self.camera = None

    def _run(self, work: Callable[[Task], object], then: Callable[..., None]) -> None:
        self._timer.stop()
        self._on_done = then
        self._job.start(work)

    def _ask(self, then: Callable[[str], None], what: str, title: str, note: str, **how: bool) -> None:
        self._on_answer, self._fresh = then, False
        self._pages.prompt.ask(what, title, note, **how)
        self._pages.show_page(self._pages.prompt)
        self._pages.back.show()
        self._after(ABANDONED_SECONDS, self.reset)

    def _tell(self, icon: str, tone: Tone, title: str, detail: str, actions: Actions | None = None) -> None:
        self._stop()
        self._pages.notice.tell(icon, tone, title, detail, actions or {})
        self._pages.show_page(self._pages.notice)

    def _typing(self) -> None:
        """The camera wakes while the name is typed, and so is ready by the end of it."""
        if not self._job.running:
            self._after(ABANDONED_SECONDS, self.reset)
        if self._fresh:
            self._fresh = False
            self._pages.back.show()
            self._open_camera()

    def _answered(self, text: str) -> None:
        if self._job.running:
            self._early = text
        elif self._on_answer:
            self._on_answer(text)

    def _plan(self, name: str) -> None:
        self._name, self._early = name, ""
        self._pages.prompt.conceal()
        self._open_camera()
        self._run(lambda _: (self._kiosk.plan(name), self._station.settings()), self._planned)

    def _planned(self, found: tuple[KioskPlan, Settings]) -> None:
        if found[1].camera != self._settings.camera:
            self._release_camera()
        self._settings = found[1]
        self._gather_pins(found[0], {})

    def _gather_pins(self, plan: KioskPlan, pins: Mapping[Modality, str]) -> None:
        wanted = [step.modality for step in plan.steps if step.needs_pin]
        if len(pins) == len(wanted):
            self._capture(plan, pins)
            return
        modality = wanted[len(pins)]
        note = f"The one for your {modality}." if len(wanted) > 1 else "Shield it from onlookers."
        begun, early, self._early = self._pages.prompt.entry.take(), self._early, ""
        self._ask(lambda pin: self._gather_pins(plan, {**pins, modality: pin}), "PIN", "Your PIN", note, secret=True)
        self._pages.prompt.entry.setText(begun)
        if early:
            self._answered(early)

    def _capture(self, plan: KioskPlan, pins: Mapping[Modality, str]) -> None:
        first = plan.steps[0].modality
        if first is Modality.VOICE:
            self._release_camera()
        camera = self._open_camera() if first is Modality.FACE else None

        def work(task: Task) -> Attempt:
            def live(modality: Modality) -> Live:
                if modality is not first:
                    task.report(modality)
                return Live(self._pages.view.preview.show_frame, task.report, task.cancel, camera)

            return self._kiosk.attempt(plan, pins, live)

        self._on_answer = None
        self._pages.back.show()
        self._pages.show_capture(first)
        self._run(work, self._show_outcome)

    def _heard(self, news: object) -> None:
        if isinstance(news, Modality):
            self._release_camera()
            self._pages.show_capture(news)
        elif isinstance(news, Guidance):
            self._pages.guide(news)

    def _show_outcome(self, attempt: Attempt) -> None:
        again = {} if self._once else {"Try again": lambda: self._plan(self._name)}
        if attempt:
            self._tell("good", Tone.GOOD, f"Welcome, {attempt.name}", "")
        elif attempt.outcome is Outcome.LOCKED:
            self._tell("lock", Tone.BAD, "Locked", wait_for(attempt.retry_after))
        elif attempt.outcome is Outcome.REJECTED:
            self._tell("bad", Tone.BAD, "Not recognised", "Check your name, or ask the operator.", again)
        elif self.camera and self.camera.failed:
            tell(attempt.reason or "")
            self._tell("camera", Tone.WARNING, "The camera is not working", ASK_THE_OPERATOR, again)
        else:
            self._tell("warning", Tone.WARNING, "That could not be checked", readable(attempt.reason or ""), again)
        if self._once:
            self.attempt = attempt
            self._end()
        elif attempt:
            self._admit(attempt.name)
        else:
            self._after(REFUSAL_SECONDS, self.reset)

    def _failed(self, error: ReguiseError) -> None:
        if isinstance(error, Locked) and self._name:
            self._show_outcome(Attempt(self._name, Outcome.LOCKED, reason=str(error), retry_after=error.retry_after))
        elif isinstance(error, Locked | Rejected | UsageError) and self._on_answer:
            self._pages.prompt.complain(wait_for(error.retry_after) if isinstance(error, Locked) else str(error))
            self._after(ABANDONED_SECONDS, self.reset)
        else:
            self._tell("warning", Tone.WARNING, "Something went wrong", ASK_THE_OPERATOR)
            if self._once:
                self.error = error
                self._end()
            else:
                _log(error)
                self._after(REFUSAL_SECONDS, self.reset)

    def _end(self) -> None:
        self._commit(True)
        self._after(GLANCE_SECONDS if self.attempt else WELCOME_SECONDS, self.finished.emit)

    def _admit(self, name: str) -> None:
        def visit(task: Task) -> None:
            settings = self._station.settings()
            if settings.kiosk_command:
                task.report(settings.kiosk_command)
                run_visit(settings.kiosk_command, name, settings.kiosk_session_seconds, task.cancel)

        self._commit(True)
        self._visit.start(visit)

    def _visit_ended(self, _: None) -> None:
        """A command that ends at once, such as one that opens a door, leaves the welcome up for a moment."""
        if self._pages.isVisible():
            self._commit(False)
            self._after(WELCOME_SECONDS, self.reset)
        else:
            self.reset()
            self.locked.emit()

    def _visit_failed(self, error: ReguiseError) -> None:
        self._commit(False)
        self._failed(error)
        self.locked.emit()

    def _for_operator(self) -> None:
        name, self._name = self._name, ""
        actions = {"Let someone in": lambda: self._ask_whom(name), "Leave the kiosk": self._ask_to_leave}
        self._tell("key", Tone.ACCENT, "Operator", "Either needs the operator passphrase, and is logged.", actions)
        self._pages.back.show()
        self._pages.operator.hide()
        self._after(ABANDONED_SECONDS, self.reset)

    def _ask_whom(self, name: str) -> None:
        def let_in(whom: str) -> None:
            self._ask_passphrase(
                f"To let in {whom}.", lambda typed: self._kiosk.let_in(whom, typed), self._show_outcome
            )

        self._ask(let_in, "Their name", "Let someone in", "The name goes in the log.")
        self._pages.prompt.entry.setText(name)

    def _ask_to_leave(self) -> None:
        why = "To leave the kiosk."
        self._ask_passphrase(
            why, lambda typed: self._station.require_operator(typed, why), lambda _: self.finished.emit()
        )

    def _ask_passphrase(self, why: str, work: Callable[[str], object], then: Callable[..., None]) -> None:
        self._ask(
            lambda typed: self._run(lambda _: work(typed), then), "Operator passphrase", "Operator", why, secret=True
        )


def _log(error: ReguiseError) -> None:
    """The cause goes to standard error, where the operator can read it and a visitor cannot."""
    tell(str(error))
