"""Run a command of the installed Reguise, and succeed once its window has been on the screen for a moment."""

import ctypes
import os
import threading
import time

from PySide6.QtGui import QGuiApplication

from reguise_desktop.entry import main


def end_when_shown() -> None:
    user = ctypes.windll.user32
    for _ in range(600):
        time.sleep(0.2)
        if user.IsWindowVisible(user.FindWindowW(None, "Reguise")):
            time.sleep(2)
            os._exit(0)
    os._exit(1)


QGuiApplication.setDesktopSettingsAware(False)  # Qt aborts when it asks Wine 8 for the accent colour.
threading.Thread(target=end_when_shown, daemon=True).start()
main()
