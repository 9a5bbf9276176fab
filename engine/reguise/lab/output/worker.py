"""A second process, for work that is mostly Python: threads would only take turns at Python's lock."""

import multiprocessing
import signal
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Generic, Self

from reguise.lab.progress import Item, Outcome, Progress, staged

POLL_SECONDS = 0.1


class Worker(Generic[Item, Outcome]):
    """Works through the items until the `with` block ends. They, the work and its outcomes must be picklable."""

    def __init__(self, work: Callable[[Item, Progress], Outcome], items: Sequence[Item]) -> None:
        self.done = 0.0
        """The fraction of the work."""
        self._outcomes: list[Outcome] = []
        # Forking is unsafe in a process that has threads.
        context = multiprocessing.get_context("spawn")
        self._receiver, self._sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_work_through, args=(work, items, self._sender), daemon=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)

    def __enter__(self) -> Self:
        with self._sender:
            self._process.start()
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._listener.join()

    def outcomes(self, waiting: Callable[[], object]) -> list[Outcome]:
        """Wait for them. They stop before an item that failed: do that one again here, to raise its error."""
        while self._listener.is_alive():
            waiting()
            self._listener.join(POLL_SECONDS)
        return self._outcomes

    def _listen(self) -> None:
        with self._receiver, suppress(EOFError, OSError):
            while True:
                self.done, *finished = self._receiver.recv()
                self._outcomes += finished


def _work_through(work: Callable[[Item, Progress], Outcome], items: Sequence[Item], sender: Connection) -> None:
    """The first process deals with Ctrl-C and tells the user of errors. If it has gone, sending fails."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    with sender, suppress(Exception):
        for count, (item, part) in enumerate(staged(items, lambda done: sender.send([done])), 1):
            sender.send([count / len(items), work(item, part)])
