"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")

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
