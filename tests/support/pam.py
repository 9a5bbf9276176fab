"""A Debian system's PAM files in a folder of their own, and real PAM run on them by pamtester under pam_wrapper."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from reguise.system import login as install
from reguise.system.plan import Run

ADA, BO, STRANGER = "games", "man", "nobody"
"""Unprivileged accounts that every Debian has."""
PASSWORD = "the-password"
PASSWORD_MODULE = next(Path("/usr/lib").glob("*/pam_wrapper/pam_matrix.so"), None)


class System:
    def __init__(self, root):
        self.root, self.socket, self.stack = root, root / "socket", root / install.STACK
        self.options = "--root", root, "--socket", self.socket
        for folder in ("etc/pam.d", "etc/systemd/system", "var/lib/pam", "usr/share/pam-configs", "services"):
            (root / folder).mkdir(parents=True)
        shutil.copy("/usr/share/pam-configs/unix", root / "usr/share/pam-configs")
        Run(["pam-auth-update", "--root", str(root), "--force"]).perform(root)
        (root / "run").mkdir()
        self.set_shadow()

    def set_shadow(self, password="$y$j9T$salt$hash", inactive="", expires=""):
        """What a login finds in /etc/shadow for Ada and Bo, whose passwords were good for 90 days from 2020."""
        lines = (f"{account}:{password}:18262:0:90:7:{inactive}:{expires}:\n" for account in (ADA, BO))
        (self.root / "shadow").write_text("".join(lines))

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file() or path.is_symlink())
        return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in found}

    def be_patient(self, seconds=200):
        """A busy machine must not make the client give up on a service that works."""
        path = self.root / install.CLIENT
        path.write_text(re.sub(r"(?m)(^\w+_SECONDS =) .*", rf"\1 {seconds}", path.read_text()))

    def command(self, account, *items, caller="root", service="greeter", operation="authenticate"):
        """The installed stack, with a module that knows `PASSWORD` in place of pam_unix.

        It runs in a mount namespace of its own, where this system's shadow file and /run stand for the machine's.
        """
        passwords = self.root / "passwords"
        passwords.write_text(f"{account}:{PASSWORD}:{service}\n")
        stack = self.stack.read_text().replace("pam_unix.so", f"{PASSWORD_MODULE} passdb={passwords}")
        for name in (service, "other"):
            (self.root / "services" / name).write_text(stack)
        wrapper = "LD_PRELOAD=libpam_wrapper.so", "PAM_WRAPPER=1", f"PAM_WRAPPER_SERVICE_DIR={self.root}/services"
        mounts = 'mount --bind "$0/shadow" /etc/shadow && mount --bind "$0/run" /run && cd / && exec "$@"'
        entry = pwd.getpwnam(caller)
        user = "setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"
        pamtester = "pamtester", *(f"-I{item}" for item in items), service, account, operation, "setcred"
        return ["unshare", "--mount", "sh", "-c", mounts, str(self.root), *user, "env", *wrapper, *pamtester]

    def log_in(self, account, *items, password="a wrong one", environment=(), **options):
        """`by` is "face", "password" or None."""
        done = subprocess.run(
            self.command(account, *items, **options),
            input=f"{password}\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={"PATH": "/usr/bin:/bin", **dict(environment)},
        )
        by = None if done.returncode else "password" if "Password:" in done.stdout else "face"
        return SimpleNamespace(by=by, said=done.stdout)


def run_as(account):
    entry = pwd.getpwnam(account)
    return {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": [], "cwd": "/"}


@contextmanager
def debian():
    if not (os.getuid() == 0 and PASSWORD_MODULE and shutil.which("pamtester") and shutil.which("systemctl")):
        pytest.skip("needs root, systemctl, pamtester and libpam-wrapper")
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs mount namespaces")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield System(Path(folder))
