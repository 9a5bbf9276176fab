"""Run by pam_exec, as `python3 -I -S client SOCKET SERVICE_UID`. It exits with 0 only if Reguise accepts the face.

It sends one line: the account's name, a tab, and PAM's name for the caller. The service answers in lines: `say TEXT` is
a prompt, an empty one shows that it is still at work, and `yes` accepts. Anything else, or silence, leaves the login to
the password.

A copy of this file is run by the system's own Python, so it imports nothing but the standard library.
"""

from __future__ import annotations

import errno
import os
import pwd
import select
import socket
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SILENT_SECONDS = 1.5
MOST_SECONDS = 60.0
LONGEST_LINE = 1024
REMOTE_SERVERS = ("sshd", "dropbear", "mosh-server", "xrdp", "cockpit", "in.telnetd")
"""How their PAM services and their processes begin."""
SEAT = b"seat0"
"""The machine's own screen and keyboard, where its camera is."""


def peer_uid(connection: socket.socket) -> int:
    """The account at the other end, on the kernel's word."""
    _pid, uid, _gid = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return int(uid)


def ask(path: str, service_uid: int, account: str, show: Callable[[str], None], caller: str = "") -> bool:
    """`show` gets every prompt, and an empty one for each sign of life. Raises `OSError` if the service fails."""
    deadline = time.monotonic() + MOST_SECONDS
    with socket.socket(socket.AF_UNIX) as service:
        service.settimeout(SILENT_SECONDS)
        service.connect(path)
        if peer_uid(service) not in (0, service_uid):
            raise PermissionError("another account holds the socket")
        service.sendall(os.fsencode(f"{account}\t{caller}\n"))
        with service.makefile("rb") as lines:
            while time.monotonic() < deadline:
                line = lines.readline(LONGEST_LINE)
                if line != b"\n" and not line.startswith(b"say "):
                    return line == b"yes\n"
                show(line[4:].decode(errors="replace").strip())
    return False


def account_is_open(account: str) -> bool:
    """Whether its password would let it in today. A lock screen cannot read /etc/shadow, but these two tools can."""

    def report(*command: str) -> str:
        done = subprocess.run([*command, "--", account], env={"TZ": "UTC"}, input="", capture_output=True, text=True)
        return "" if done.returncode else done.stdout

    if report("/usr/bin/passwd", "--status").split()[1:2] not in (["P"], ["NP"]):
        return False
    rows = (line.partition(":") for line in report("/usr/bin/chage", "--list", "--iso8601").splitlines())
    ends = [value.strip() for name, _, value in rows if name.strip() in ("Account expires", "Password inactive")]
    today = time.strftime("%Y-%m-%d", time.gmtime())
    return len(ends) == 2 and not any(end[:1].isdigit() and end <= today for end in ends)


def at_the_seat(requester: str) -> bool:
    """Whether the question comes from what is on the machine's own screen now. Raises `OSError` if logind fails."""
    if not os.access("/run/systemd/system", os.F_OK):
        return True  # Without systemd there are no seats.
    active_session, active_uid = logind("sd_seat_get_active", SEAT)
    if session := logind("sd_pid_get_session", 0)[0]:
        return session == active_session
    # A desktop's terminals run outside its session, under the account's own service manager.
    if (owner := logind("sd_pid_get_owner_uid", 0)[1]) is not None:
        return owner == active_uid
    if requester or os.getuid():
        return (pwd.getpwnam(requester).pw_uid if requester else os.getuid()) == active_uid
    # A greeter or a console's login, which come before any session.
    terminal = os.environ.get("PAM_TTY", "").removeprefix("/dev/")
    return os.environ.get("PAM_SERVICE") != "login" or terminal.encode() == _read("/sys/class/tty/tty0/active").strip()


def logind(function: str, subject: bytes | int) -> tuple[bytes | None, int | None]:
    """The session and the account that a function of sd-login gives for a seat or a process, if there are any."""
    import ctypes

    session, uid = ctypes.c_char_p(), ctypes.c_int(-1)
    both = [ctypes.byref(session), ctypes.byref(uid)]
    results = {"sd_pid_get_session": both[:1], "sd_pid_get_owner_uid": both[1:], "sd_seat_get_active": both}
    status = getattr(ctypes.CDLL("libsystemd.so.0"), function)(subject, *results[function])
    if status < 0 and status != -errno.ENODATA:
        raise OSError(-status, f"logind failed in {function}")
    return session.value, None if uid.value == -1 else uid.value


def under_remote_server() -> bool:
    """PAM is not told that `sudo` runs under SSH, but the processes that led to this one show it."""
    pid = os.getppid()
    while pid > 1 and (status := _status(pid)):
        if status[0].startswith(REMOTE_SERVERS) or b"\0SSH_CONNECTION=" in b"\0" + _read(f"/proc/{pid}/environ"):
            return True
        pid = int(status[2])
    return False


def _status(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the name on: name, state, parent, group, session, terminal, its front group."""
    name, _, rest = os.fsdecode(_read(f"/proc/{pid}/stat")).partition("(")[2].rpartition(")")
    return [name, *rest.split()] if rest else []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as opened:  # noqa: PTH123 - pathlib is slow to import.
            return opened.read()
    except OSError:
        return b""


@contextmanager
def _skip_keys() -> Iterator[list[int]]:
    """The caller's terminal, if it is in front on one, set to become readable at Ctrl+C or Enter.

    sudo would hold Ctrl+C's signal back until the password has been typed, and then run nothing. Whatever is typed
    meanwhile may be a password, so it is neither shown nor left for the next program.
    """
    name, caller = os.environ.get("PAM_TTY", ""), _status(os.getppid())
    if not (name.startswith("/dev/") and caller and caller[3] == caller[6] and os.stat(name).st_rdev == int(caller[5])):  # noqa: PTH116
        yield []
        return
    terminal = os.open(name, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    before, during = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    flags, keys = 3, 6
    during[flags] = (during[flags] | termios.ICANON) & ~(termios.ISIG | termios.ECHO)
    during[keys][termios.VEOL] = during[keys][termios.VINTR]
    termios.tcsetattr(terminal, termios.TCSANOW, during)
    try:
        yield [terminal]
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def _to_pam(prompt: str, terminals: list[int]) -> None:
    """No signal reaches this process. That the caller has ended shows as an error on the pipe."""
    interruptions = select.poll()
    interruptions.register(1, select.POLLERR)
    for terminal in terminals:
        interruptions.register(terminal, select.POLLIN)
    if interruptions.poll(0):
        raise InterruptedError
    if prompt:
        os.write(1, f"{prompt}\n".encode())


def main() -> int:
    account, requester, caller = (os.environ.get(f"PAM_{item}", "") for item in ("USER", "RUSER", "SERVICE"))
    if os.environ.get("PAM_TYPE") != "auth" or not account or not account.isprintable():
        return 1
    # Some lock screens call themselves "localhost". So do servers for their local clients, but those run as root.
    local_hosts = ("", "localhost") if os.getuid() else ("",)
    if os.environ.get("PAM_RHOST", "") not in local_hosts or caller.startswith(REMOTE_SERVERS) or under_remote_server():
        return 1
    # With `su ada`, any account could have Ada's face asked for, at a moment when she is answering prompts of her own.
    if requester not in ("", "root", account):
        return 1
    try:
        if not (at_the_seat(requester) and account_is_open(account)):
            return 1
        with _skip_keys() as terminals:
            accepted = ask(sys.argv[1], int(sys.argv[2]), account, lambda text: _to_pam(text, terminals), caller)
    except (OSError, KeyError, termios.error):
        return 1
    return 0 if accepted else 1


if __name__ == "__main__":
    sys.exit(main())
