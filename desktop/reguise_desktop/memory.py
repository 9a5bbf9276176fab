"""Keeping glibc from holding on to freed memory. With any other allocator, these do nothing."""

import ctypes
import platform
import sys

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    """By default each thread gets a heap, and what it frees there is of no use to the others.

    Call it before any thread starts: a heap that exists stays in use, and `return_freed` cannot shorten it.
    """
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def return_freed() -> None:
    """By itself glibc returns only the top of its heap, and one small block there pins all the freed frames below."""
    if _glibc:
        _glibc.malloc_trim(0)
