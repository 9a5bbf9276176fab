"""Slow work, off the GUI thread. A run ends in exactly one of two signals, unless it is abandoned."""

import functools
import queue
import threading
import time
from collections.abc import Callable

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from reguise.errors import Cancelled, ReguiseError, unexpected

_TURN_MILLISECONDS = 3
_PROGRESS_STEP = 0.005
_ANSWER_POLL_SECONDS = 0.05
_unfinished: set["Task"] = set()
_waiting = queue.SimpleQueue[Callable[[], None]]()
_idle_workers = threading.Semaphore(0)


class _Courier(QObject):
    """Outlives every widget, so that no other thread ever touches an object that may be deleted under it."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


@functools.cache
def _courier() -> _Courier:
    return _Courier()


def poster(owner: QObject) -> Callable[[Callable[[], object]], None]:
    """A function by which any thread can have a call made on the GUI thread, if `owner` is still there by then."""
    courier = _courier()
    return lambda call: courier.posted.emit(lambda: shiboken6.isValid(owner) and call())


def in_turns(owner: QObject, *calls: Callable[[], object]) -> None:
    """Make calls that only the GUI thread can, and let it paint and take input before each."""

    def turn() -> None:
        calls[0]()
        in_turns(owner, *calls[1:])

    if calls:
        QTimer.singleShot(_TURN_MILLISECONDS, owner, turn)


class Task:
    """The working thread's side of one run."""

    def __init__(self, send: Callable[["Task", str, object], None]) -> None:
        self.cancel, self.ended = threading.Event(), threading.Event()
        self._send = send
        self._last_progress = -1.0

    def stop_if_cancelled(self) -> None:
        if self.cancel.is_set():
            raise Cancelled

    def progress(self, done: float) -> None:
        """Give the fraction that is done. Raises `Cancelled` once the job is cancelled."""
        self.stop_if_cancelled()
        if abs(done - self._last_progress) >= _PROGRESS_STEP:
            self._last_progress = done
            self._send(self, "progressed", done)

    def report(self, news: object) -> None:
        """Send anything else to `Job.reported`."""
        self._send(self, "reported", news)

    def ask(self) -> object:
        """Wait for an answer from the GUI thread, to which `Job.asked` gives a function that takes it."""
        answers = queue.SimpleQueue[object]()
        self._send(self, "asked", answers.put)
        while answers.empty():
            self.cancel.wait(_ANSWER_POLL_SECONDS)
            self.stop_if_cancelled()
        return answers.get()

    def run(self, work: Callable[["Task"], object]) -> None:
        try:
            self._send(self, "succeeded", work(self))
        except ReguiseError as error:
            self._send(self, "failed", _bare(error))
        except Exception as error:
            self._send(self, "failed", unexpected(error))
        finally:
            _unfinished.discard(self)
            self.ended.set()


class Job(QObject):
    """One run at a time, for as long as its owner lives. Connect the signals once, and start it as often as needed."""

    succeeded = Signal(object)
    failed = Signal(object)
    """With a `ReguiseError`, which is `Cancelled` if the work stopped because it was asked to."""
    progressed = Signal(float)
    reported = Signal(object)
    asked = Signal(object)
    busy = Signal(bool)

    def __init__(
        self,
        owner: QObject,
        succeeded: Callable[..., object] | None = None,
        failed: Callable[..., object] | None = None,
    ) -> None:
        super().__init__(owner)
        self._tasks: list[Task] = []
        self._next: Callable[[Task], object] | None = None
        self._post = poster(self)
        self.destroyed.connect(functools.partial(_cancel, self._tasks))
        if succeeded:
            self.succeeded.connect(succeeded)
        if failed:
            self.failed.connect(failed)

    @property
    def running(self) -> bool:
        return bool(self._tasks)

    def start(self, work: Callable[[Task], object]) -> None:
        """Abandon any earlier run. `work` must not touch a widget."""
        self._next = None
        _cancel(self._tasks)
        task = Task(lambda *news: self._post(lambda: self._hear(*news)))
        self._tasks[:] = [task]
        _unfinished.add(task)
        _hand_over(lambda: task.run(work))
        self.busy.emit(True)

    def start_in_turn(self, work: Callable[[Task], object]) -> None:
        """Start once any earlier run has ended. Of the work that waits for that, only the latest is done."""
        if self.running:
            self._next = work
        else:
            self.start(work)

    def cancel(self) -> None:
        """Ask the work to stop. Work that finishes all the same still succeeds."""
        _cancel(self._tasks)

    def abandon(self) -> None:
        """Ask the work to stop, and hear no more of it."""
        self._next = None
        if self._tasks:
            self._tasks.pop().cancel.set()
            self.busy.emit(False)

    def _hear(self, task: Task, signal: str, news: object) -> None:
        if task in self._tasks:
            if signal in ("succeeded", "failed"):
                self._tasks.clear()
                self.busy.emit(False)
            getattr(self, signal).emit(news)
            if self._next and not self.running:
                self.start(self._next)


def start_once(
    owner: QObject,
    work: Callable[[Task], object],
    succeeded: Callable[..., object] | None,
    failed: Callable[..., object],
) -> None:
    """Run `work` as a job of its own, which no later work cuts short."""
    job = Job(owner, succeeded, failed)
    for ended in (job.succeeded, job.failed):
        ended.connect(job.deleteLater)
    job.start(work)


def stop_all(seconds: float) -> bool:
    """Cancel every run, and say whether they all ended in time."""
    tasks, deadline = list(_unfinished), time.monotonic() + seconds
    _cancel(tasks)
    return all(task.ended.wait(deadline - time.monotonic()) for task in tasks)


def _hand_over(call: Callable[[], None]) -> None:
    """Threads are used again, since OpenCV never frees what it keeps for each.

    The standard pool would not do: it waits at exit for a thread that is stuck in a driver.
    """
    _waiting.put(call)
    if not _idle_workers.acquire(blocking=False):
        threading.Thread(target=_work, name="job", daemon=True).start()


def _work() -> None:
    while True:
        _waiting.get()()
        _idle_workers.release()


def _cancel(tasks: list[Task], *_: object) -> None:
    for task in tasks:
        task.cancel.set()


def _bare(error: ReguiseError) -> ReguiseError:
    """A traceback would keep the frames, sound and PIN of the failed work alive."""
    error.__context__ = error.__cause__ = None
    return error.with_traceback(None)
