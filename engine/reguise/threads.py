"""Doing two things at once. ONNX Runtime, LAPACK, OpenCV and Argon2 all let other threads run."""

import functools
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def meanwhile(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Future[Result]:
    """Start some work on another thread. The future's `result` waits for it, and raises whatever it raised."""
    try:
        return _pool().submit(work, *args, **kwargs)
    except RuntimeError:  # A pool takes no work once the main thread has ended, though a script's others may go on.
        done = Future[Result]()
        done.set_result(work(*args, **kwargs))
        return done


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """Its threads are kept, since starting one takes longer than some of the work."""
    return ThreadPoolExecutor(thread_name_prefix="reguise")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)
