"""In the guest: talk.py [PATTERN=KEYS]... -- COMMAND runs it on a terminal, and types each answer when asked."""

import os
import pty
import re
import sys
import time
from contextlib import suppress

cut = sys.argv.index("--")
answers = [answer.split("=", 1) for answer in sys.argv[1:cut]]
pid, terminal = pty.fork()
if not pid:
    os.execvp(sys.argv[cut + 1], sys.argv[cut + 1 :])
seen = ""
with suppress(OSError):
    while text := os.read(terminal, 4096).decode(errors="replace"):
        print(text, end="", flush=True)
        seen += text
        if answers and re.search(answers[0][0], seen):
            time.sleep(1)
            keys, seen = answers.pop(0)[1], ""
            os.write(terminal, b"\x03" if keys == "^C" else f"{keys}\n".encode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
