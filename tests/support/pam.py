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

from reguise.login import install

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
        install._run(["pam-auth-update", "--root", str(root), "--force"], root)

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file() or path.is_symlink())
        return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in found}

    def be_patient(self, seconds=200):
        """A busy machine must not make the client give up on a service that works."""
        path = self.root / install.CLIENT
        path.write_text(re.sub(r"(?m)(^\w+_SECONDS =) .*", rf"\1 {seconds}", path.read_text()))

    def command(self, account, *items, service="greeter", operation="authenticate"):
        """The installed stack, with a module that knows `PASSWORD` in place of pam_unix."""
        passwords = self.root / "passwords"
        passwords.write_text(f"{account}:{PASSWORD}:{service}\n")
        stack = self.stack.read_text().replace("pam_unix.so", f"{PASSWORD_MODULE} passdb={passwords}")
        for name in (service, "other"):
            (self.root / "services" / name).write_text(stack)
        wrapper = "LD_PRELOAD=libpam_wrapper.so", "PAM_WRAPPER=1", f"PAM_WRAPPER_SERVICE_DIR={self.root}/services"
        return ["env", *wrapper, "pamtester", *(f"-I{item}" for item in items), service, account, operation, "setcred"]

    def log_in(self, account, *items, caller="root", password="a wrong one", environment=(), **options):
        """`by` is "face", "password" or None."""
        done = subprocess.run(
            self.command(account, *items, **options),
            input=f"{password}\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={"PATH": "/usr/bin:/bin", **dict(environment)},
            **run_as(caller),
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
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield System(Path(folder))
