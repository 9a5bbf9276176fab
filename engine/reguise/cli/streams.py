"""The standard streams, made to behave alike on every system."""

import ctypes
import io
import os
import sys
from typing import TextIO

_MESSAGE_BOX_ERROR = 0x10


def prepare_streams() -> None:
    """Call this first. Afterwards each stream exists, no name can crash a write, and pipes on Windows carry UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # As under pythonw.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            piped_on_windows = sys.platform == "win32" and not is_terminal(stream)
            encoding = "utf-8" if piped_on_windows and not os.environ.get("PYTHONIOENCODING") else None
            stream.reconfigure(encoding=encoding, errors="surrogateescape" if mode == "r" else "backslashreplace")


def is_terminal(stream: TextIO | None) -> bool:
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":  # There, `isatty` is true of NUL too.
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True


def alert_if_unseen(text: str) -> None:
    """A program from Windows' Start menu has nowhere to print why it did not open."""
    if sys.platform == "win32" and sys.__stderr__ is None:
        ctypes.windll.user32.MessageBoxW(None, text, "Reguise", _MESSAGE_BOX_ERROR)
