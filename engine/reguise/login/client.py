"""Run by pam_exec, as `python3 -I -S client SOCKET SERVICE_UID`. It exits with 0 only if Reguise accepts the face.

It sends the account's name, as a line. The service answers in lines: `say TEXT` is a prompt, an empty one shows that it
is still at work, and `yes` accepts. Anything else, or silence, leaves the login to the password.

A copy of this file is run by the system's own Python, so it imports nothing but the standard library.
"""

from __future__ import annotations

import os
import select
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterator

SOCKET = "/run/reguise-login.socket"
SILENT_SECONDS = 1.5
MOST_SECONDS = 60.0
LONGEST_LINE = 1024
REMOTE_SERVERS = ("sshd", "dropbear", "mosh-server", "xrdp", "cockpit", "in.telnetd")
"""How their PAM services and their processes begin."""


def peer_uid(connection: socket.socket) -> int:
    """The account at the other end, on the kernel's word."""
    _pid, uid, _gid = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return int(uid)


def ask(path: str, service_uid: int, account: str, show: Callable[[str], None]) -> bool:
    """`show` gets every prompt, and an empty one for each sign of life. Raises `OSError` if the service fails."""
    deadline = time.monotonic() + MOST_SECONDS
    with socket.socket(socket.AF_UNIX) as service:
        service.settimeout(SILENT_SECONDS)
        service.connect(path)
        if peer_uid(service) not in (0, service_uid):
            raise PermissionError("another account holds the socket")
        service.sendall(os.fsencode(account) + b"\n")
        with service.makefile("rb") as lines:
            while time.monotonic() < deadline:
                line = lines.readline(LONGEST_LINE)
                if line != b"\n" and not line.startswith(b"say "):
                    return line == b"yes\n"
                show(line[4:].decode(errors="replace").strip())
    return False


def in_remote_session() -> bool:
    """PAM is not told that `sudo` runs under SSH. logind knows, and so do the processes that led to this one."""
    if os.access("/run/systemd/sessions", os.F_OK):
        import ctypes

        if ctypes.CDLL("libsystemd.so.0").sd_session_is_remote(None) > 0:
            return True
    return any(name.startswith(REMOTE_SERVERS) or b"\0SSH_CONNECTION=" in variables for name, variables in _ancestors())


def _ancestors() -> Iterator[tuple[str, bytes]]:
    """The name and the environment of each, as far as they can be read."""
    pid = os.getppid()
    while pid > 1 and (status := _about(pid, "stat")):
        name, _, rest = status.partition(b"(")[2].rpartition(b")")
        yield os.fsdecode(name), b"\0" + _about(pid, "environ")
        pid = int(rest.split()[1])


def _about(pid: int, file: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{file}", "rb") as opened:  # noqa: PTH123 - pathlib is slow to import.
            return opened.read()
    except OSError:
        return b""


def _to_pam(prompt: str) -> None:
    """Ctrl+C does not reach this process. It ends the caller, which shows as an error on the pipe."""
    pipe = select.poll()
    pipe.register(1, select.POLLERR)
    if pipe.poll(0):
        raise BrokenPipeError
    if prompt:
        os.write(1, f"{prompt}\n".encode())


def main() -> int:
    item = os.environ.get
    account = item("PAM_USER", "")
    if item("PAM_TYPE") != "auth" or not account or not account.isprintable():
        return 1
    if item("PAM_RHOST") or item("PAM_SERVICE", "").startswith(REMOTE_SERVERS):
        return 1
    # With `su ada`, any account could have Ada's face asked for, at a moment when she is answering prompts of her own.
    if item("PAM_RUSER", "") not in ("", "root", account):
        return 1
    try:
        return 0 if not in_remote_session() and ask(sys.argv[1], int(sys.argv[2]), account, _to_pam) else 1
    except OSError:
        return 1


if __name__ == "__main__":
    sys.exit(main())
