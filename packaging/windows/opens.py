"""Run a command of the installed Reguise, and succeed once its window has been on the screen for a moment."""

import ctypes
import os
import sys
import threading
import time

from PySide6.QtGui import QGuiApplication

from reguise_desktop.entry import main

TITLES = {"window": "Reguise", "kiosk": "Reguise kiosk"}


def end_when_shown(title: str) -> None:
    user = ctypes.windll.user32
    for _ in range(600):
        time.sleep(0.2)
        if user.IsWindowVisible(user.FindWindowW(None, title)):
            time.sleep(2)
            os._exit(0)
    os._exit(1)


QGuiApplication.setDesktopSettingsAware(False)  # Qt aborts when it asks Wine 8 for the accent colour.
threading.Thread(target=end_when_shown, args=[TITLES[sys.argv[1]]], daemon=True).start()
main()
