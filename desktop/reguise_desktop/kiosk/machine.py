"""The kiosk's states, and the moves between them. Only an admission leads to the state that uncovers the screen."""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from reguise.errors import ReguiseError
from reguise_desktop.jobs import Job, Task

IDLE_SECONDS, WARNED_SECONDS = 20.0, 15.0
"""After the first without a touch, a visitor is warned. After the second too, they are taken to have walked away."""


class State(Enum):
    WAITING = auto()
    """For anybody, with the camera off."""
    NAMING = auto()
    PLANNING = auto()
    ASKING_PIN = auto()
    SEARCHING = auto()
    """For whose face it is, with no name given."""
    CHECKING = auto()
    TELLING = auto()
    """An outcome or the notice, which the next visitor may cut short."""
    STAFF = auto()
    ENROLLING = auto()
    """A first-timer gives their code, reads the notice, chooses a PIN or is captured."""
    WELCOMING = auto()
    VISITING = auto()
    LOCKED = auto()
    """A visit goes on behind the kiosk."""
    CLOSING = auto()
    LEAVING = auto()
    """The last outcome of `--once` is showing."""
    FINISHED = auto()


_SAFE = {State.WAITING, State.TELLING, State.LOCKED, State.CLOSING, State.LEAVING}
"""These let nobody in, so a fault or a time limit may lead to them from anywhere."""
_NEXT = {
    State.WAITING: {State.NAMING, State.PLANNING, State.SEARCHING, State.ENROLLING, State.STAFF},
    State.NAMING: {State.NAMING, State.PLANNING, State.ENROLLING, State.STAFF},
    State.PLANNING: {State.NAMING, State.ASKING_PIN, State.CHECKING, State.STAFF},
    State.ASKING_PIN: {State.ASKING_PIN, State.CHECKING, State.ENROLLING, State.STAFF},
    State.SEARCHING: {State.NAMING, State.WELCOMING, State.STAFF},
    State.CHECKING: {State.ASKING_PIN, State.CHECKING, State.WELCOMING, State.STAFF},
    State.TELLING: {
        *(State.NAMING, State.PLANNING, State.ASKING_PIN, State.SEARCHING, State.CHECKING),
        *(State.ENROLLING, State.STAFF),
    },
    State.STAFF: {State.STAFF, State.PLANNING, State.ENROLLING, State.WELCOMING, State.FINISHED},
    State.ENROLLING: {State.ENROLLING, State.STAFF},
    State.WELCOMING: {State.VISITING},
    State.VISITING: set(),
    State.LOCKED: {State.PLANNING, State.STAFF},
    State.CLOSING: set(),
    State.LEAVING: {State.FINISHED},
}
UNCOVERED = {State.VISITING, State.FINISHED}
INTERRUPTIBLE = set(State) - {State.WELCOMING, State.VISITING, State.CLOSING, State.LEAVING, State.FINISHED}
"""Where a visitor may start again, or call staff."""


class Machine(QObject):
    """A state has at most one time limit and one piece of slow work, and neither outlives it."""

    changed = Signal(object)
    idle = Signal(bool)
    """Whether the visitor is to be warned that the screen will clear."""
    abandoned = Signal()
    failed = Signal(object)

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self.state = State.WAITING
        self.patience = 1
        """How many times the usual wait this visitor is given."""
        self._awaited = 0.0
        self._then: Callable[..., object] = self._nothing
        self._otherwise: Callable[[ReguiseError], object] = self.failed.emit
        self._on_time: Callable[[], object] = self._nothing
        self.job = Job(self, lambda result: self._then(result), lambda error: self._otherwise(error))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._on_time())

    def enter(self, state: State) -> None:
        if self.state is State.FINISHED or state not in _SAFE | _NEXT[self.state]:
            raise RuntimeError(f"The kiosk cannot go from {self.state.name} to {state.name}.")
        self._stop_waiting()
        self.job.abandon()
        self._then = self._on_time = self._nothing  # They may hold a PIN.
        self._otherwise = self.failed.emit
        self.state = state
        self.changed.emit(state)

    def after(self, seconds: float, then: Callable[[], object]) -> None:
        self._stop_waiting()
        self._on_time = then
        self._timer.start(round(1000 * seconds))

    def await_visitor(self, seconds: float | None = None) -> None:
        """Wait for their next touch."""
        seconds = seconds or IDLE_SECONDS
        self.after(self.patience * seconds, self._warn)
        self._awaited = seconds

    def touched(self) -> None:
        """If a touch is awaited, start that wait again."""
        if self._awaited:
            self.await_visitor(self._awaited)

    def run(
        self,
        work: Callable[[Task], object],
        then: Callable[..., object],
        otherwise: Callable[[ReguiseError], object] | None = None,
    ) -> None:
        self._stop_waiting()
        self._then, self._otherwise = then, otherwise or self.failed.emit
        self.job.start(work)

    def _warn(self) -> None:
        self._on_time = self.abandoned.emit
        self._timer.start(round(1000 * self.patience * WARNED_SECONDS))
        self.idle.emit(True)

    def _stop_waiting(self) -> None:
        self._timer.stop()
        self._awaited = 0.0
        self.idle.emit(False)

    def _nothing(self, *_: object) -> None:
        """What follows in a state that is waiting for nothing."""
