"""Starting Qt. Where it has no display or lacks a system library it aborts; this gives a message instead."""

import ctypes
import os
import sys

from reguise.cli.main import report
from reguise.errors import LIBRARY_MISSING, ReguiseError

PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core"
)
_WITHOUT = "Run it in a desktop session. The commands in `reguise --help` need none."


class NoDisplay(ReguiseError):
    code = "no-display"


def start_qt() -> None:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise NoDisplay(f"There is no display to open a window on. {_WITHOUT}")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise _lacking(error) from error

    def hear(kind: QtMsgType, _context: object, _message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns.
            os._exit(report(_why_no_platform(), sys.argv[1:] or ["window"]))

    qInstallMessageHandler(hear)
    QApplication(["reguise"])
    qInstallMessageHandler(None)


def _why_no_platform() -> NoDisplay:
    from PySide6.QtCore import QLibraryInfo

    if sys.platform == "win32" and "QT_QPA_PLATFORM" not in os.environ:
        return NoDisplay(LIBRARY_MISSING(why="Qt's qwindows.dll"))
    if sys.platform == "linux":
        try:
            ctypes.CDLL(f"{QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)}/platforms/libqxcb.so")
        except OSError as error:
            return _lacking(error)
    named = (f"{name}={os.environ[name]}" for name in os.environ if name.endswith(("DISPLAY", "QPA_PLATFORM")))
    return NoDisplay(f"The display cannot be opened ({', '.join(named)}). {_WITHOUT}")


def _lacking(error: Exception) -> NoDisplay:
    if sys.platform == "win32":
        return NoDisplay(LIBRARY_MISSING(why=f"Qt's {getattr(error, 'name', '')}"))
    if sys.platform == "darwin":
        return NoDisplay(f"The window's library cannot be loaded ({error}). Install Reguise again.")
    missing = str(error).partition(": cannot open")[0]
    return NoDisplay(
        f"The window needs a system library ({missing}). On Debian or Ubuntu, run `sudo apt-get install {PACKAGES}`."
    )
