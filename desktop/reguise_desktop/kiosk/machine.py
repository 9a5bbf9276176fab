"""The kiosk's states, and the moves between them. Only an admission leads to the state that uncovers the screen."""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from reguise.errors import ReguiseError
from reguise_desktop.jobs import Job, Task

ABANDONED_SECONDS = 20.0
"""After this long without a touch, the visitor is taken to have walked away."""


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
    OPERATOR = auto()
    OFFERING = auto()
    """To move an admitted person to a newer engine."""
    UPGRADING = auto()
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
    State.WAITING: {State.NAMING, State.PLANNING, State.SEARCHING, State.OPERATOR},
    State.NAMING: {State.PLANNING, State.OPERATOR},
    State.PLANNING: {State.NAMING, State.ASKING_PIN, State.CHECKING, State.OPERATOR},
    State.ASKING_PIN: {State.ASKING_PIN, State.CHECKING, State.OPERATOR},
    State.SEARCHING: {State.NAMING, State.OFFERING, State.WELCOMING, State.OPERATOR},
    State.CHECKING: {State.OFFERING, State.WELCOMING, State.OPERATOR},
    State.TELLING: {State.NAMING, State.PLANNING, State.ASKING_PIN, State.SEARCHING, State.CHECKING, State.OPERATOR},
    State.OPERATOR: {State.OPERATOR, State.WELCOMING, State.FINISHED},
    State.OFFERING: {State.UPGRADING, State.WELCOMING},
    State.UPGRADING: {State.WELCOMING},
    State.WELCOMING: {State.VISITING},
    State.VISITING: set(),
    State.LOCKED: {State.PLANNING, State.OPERATOR},
    State.CLOSING: set(),
    State.LEAVING: {State.FINISHED},
}
UNCOVERED = {State.VISITING, State.FINISHED}
ADMITTED = {State.OFFERING, State.UPGRADING, State.WELCOMING, State.VISITING}
INTERRUPTIBLE = set(State) - ADMITTED - {State.CLOSING, State.LEAVING, State.FINISHED}
"""Where a visitor may start again, or call the operator."""


class Machine(QObject):
    """A state has at most one time limit and one piece of slow work, and neither outlives it."""

    changed = Signal(object)
    abandoned = Signal()
    failed = Signal(object)

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self.state = State.WAITING
        self._then: Callable[..., object] = self._nothing
        self._otherwise: Callable[[ReguiseError], object] = self.failed.emit
        self._on_time: Callable[[], object] = self._nothing
        self.job = Job(self, lambda result: self._then(result), lambda error: self._otherwise(error))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._on_time())

    def enter(self, state: State) -> None:
        if self.state is State.FINISHED or state not in _SAFE | _NEXT[self.state]:
            raise RuntimeError(f"The kiosk cannot go from {self.state.name} to {state.name}.")
        self._timer.stop()
        self.job.abandon()
        self._then = self._on_time = self._nothing  # They may hold a PIN.
        self._otherwise = self.failed.emit
        self.state = state
        self.changed.emit(state)

    def after(self, seconds: float, then: Callable[[], object]) -> None:
        self._on_time = then
        self._timer.start(round(1000 * seconds))

    def await_visitor(self) -> None:
        """Start the wait for their next touch, or start it again."""
        self.after(ABANDONED_SECONDS, self.abandoned.emit)

    def run(
        self,
        work: Callable[[Task], object],
        then: Callable[..., object],
        otherwise: Callable[[ReguiseError], object] | None = None,
    ) -> None:
        self._timer.stop()
        self._then, self._otherwise = then, otherwise or self.failed.emit
        self.job.start(work)

    def _nothing(self, *_: object) -> None:
        """What follows in a state that is waiting for nothing."""
