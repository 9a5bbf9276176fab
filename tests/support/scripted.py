"""Runs a JSON list of command lines in one process, and prints their exit codes. A window is closed once it is up."""

import contextlib
import io
import json
import signal
import sys
import threading
import time

from reguise_desktop.entry import run


def close_the_window():
    while signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        time.sleep(0.1)
    time.sleep(1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=close_the_window, daemon=True).start()
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")):
        codes = [run(command) for command in json.loads(sys.argv[1])]
    print(json.dumps(codes))
