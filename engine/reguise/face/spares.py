"""OpenCV's detectors keep state during a call, so each thread borrows its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Tool = TypeVar("Tool")


class Spares(Generic[Tool]):
    """Makes one more only when all are in use. Unlike thread-local ones, they outlive an attempt's thread."""

    def __init__(self, make: Callable[[], Tool]) -> None:
        self._make = make
        self._idle: list[Tool] = []

    @contextmanager
    def borrow(self) -> Iterator[Tool]:
        try:
            tool = self._idle.pop()
        except IndexError:
            tool = self._make()
        yield tool
        self._idle.append(tool)
