import subprocess
import sys

import pytest

START = "import os, threading, time\nfrom reguise.threads import meanwhile\nmeanwhile(int).result()\n"
WORK = "print(meanwhile(int, '7').result(30), flush=True)"


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(f"time.sleep(0.1)\nos.wait() if os.fork() else {WORK}", id="forked", marks=pytest.mark.linux),
        pytest.param(f"threading.Thread(target=lambda: threading.main_thread().join() or {WORK}).start()", id="late"),
    ],
)
def test_work_is_done_in_a_script_that_forks_or_outlives_its_main_thread(script):
    assert subprocess.run([sys.executable, "-c", START + script], capture_output=True, text=True).stdout == "7\n"
