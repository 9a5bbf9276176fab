"""In the guest: runs each line that arrives on a virtio port as a root shell script, and sends back its result."""

import json
import os
import subprocess
import tempfile
import time

port, pending = os.open("/dev/virtio-ports/agent", os.O_RDWR), b""
while True:
    if not (more := os.read(port, 65536)):
        time.sleep(0.2)
    *lines, pending = (pending + more).split(b"\n")
    for line in lines:
        tag, script = json.loads(line)
        with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("w") as file:
            print(script, file=file, flush=True)
            command = ["timeout", "1500", "bash", "-e", file.name]
            code = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            output.seek(0)
            reply = json.dumps([tag, code, output.read().decode(errors="replace")]).encode() + b"\n"
        while reply:
            reply = reply[os.write(port, reply) :]
