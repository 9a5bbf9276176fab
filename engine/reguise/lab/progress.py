"""How long work reports on itself, uses the cores, and is stopped."""

import functools
import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_THREADS = min(4, os.cpu_count() or 1)

Progress = Callable[[float], None]
"""Told the fraction that is done. It cancels the work by raising `Cancelled`."""


def silent(done: float) -> None:
    """The `Progress` of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of the part of some work that runs from one fraction of it to another."""
    return lambda done: progress(start + (end - start) * done)


def staged(items: Collection[Item], progress: Progress) -> Iterator[tuple[Item, Progress]]:
    """Each item, with an equal part of the progress."""
    for done, item in enumerate(items):
        progress(done / len(items))
        yield item, stage(progress, done / len(items), (done + 1) / len(items))
    progress(1.0)


def tracked(items: Collection[Item], progress: Progress) -> Iterator[Item]:
    return (item for item, _ in staged(items, progress))


@functools.cache
def _thread_pools() -> ThreadpoolController:
    """Finding them is slow. SciPy has one of its own, which must be loaded first."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def in_parallel(work: Callable[[Item], Outcome], items: Collection[Item], progress: Progress) -> list[Outcome]:
    """The outcomes in order. Linear algebra gets no threads of its own, or the two would fight for the cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        pool = ThreadPoolExecutor(MOST_THREADS)
        try:
            return [job.result() for job in tracked([pool.submit(work, item) for item in items], progress)]
        finally:
            pool.shutdown(cancel_futures=True)
