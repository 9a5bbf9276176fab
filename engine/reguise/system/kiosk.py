"""Making a machine into a locked-down kiosk, and undoing that. `files/reguise-kiosk` runs it."""

import os
import platform
import pwd
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reguise.errors import Cause, ReguiseError, StationError, UsageError
from reguise.files import replacing
from reguise.system.plan import (
    NOT_DEBIAN,
    REAL_ROOT,
    UNITS,
    Plan,
    Run,
    Step,
    Write,
    deletions,
    service_command,
    systemctl,
    template,
)

ACCOUNT, HOME = "reguise", "/var/lib/reguise"
PASSPHRASE_FILE = Path("/etc/reguise/passphrase")
"""Only a machine without a usable TPM has one."""
SERVICE = UNITS / "reguise-kiosk.service"
SCRIPT = Path("usr/local/libexec/reguise-kiosk")
FILES = {
    SCRIPT: ("reguise-kiosk", 0o755),
    **{
        UNITS / unit: (unit, 0o644) for unit in (SERVICE.name, "reguise-visit.service", "reguise-visit-display.service")
    },
    Path("etc/sudoers.d/reguise"): ("sudoers", 0o440),
    Path("etc/X11/reguise-kiosk.conf"): ("xorg.conf", 0o644),
}
"""Where each is installed, with its name in `files/` and its mode."""
PACKAGES = (
    *("sudo", "procps", "libpam-systemd", "libnss-systemd", "tpm2-tools", "xserver-xorg", "xinit", "xauth"),
    *("x11-xserver-utils", "xserver-xephyr", "matchbox-window-manager"),
)
BROWSERS = {
    "firefox-esr": [],
    "firefox": [],
    "chromium": ["--no-first-run"],
    "google-chrome": ["--no-first-run"],
    "falkon": [],
}
"""In order of preference, with their arguments."""

A_SNAP = Cause("kiosk-snap", "{program} is a snap, and a snap cannot run in a visit. Install it from a .deb.")
NO_DESKTOP = Cause(
    "kiosk-no-desktop",
    "The window needs a desktop, and its xhost. From a console or over SSH, give a command instead.",
)
NOT_INSTALLED = Cause("kiosk-not-installed", "No kiosk has been installed on this machine.")


def plan_to_install(root: Path, mode: str | None, program: Sequence[str]) -> Plan:
    """A station that the kiosk's account already has is kept, with every setting that is not given.

    A trial root gets only the files, since packages, accounts and stations would be this machine's.
    """
    if program and _is_snap(program[0]):
        raise UsageError(A_SNAP(program=program[0]))
    preparation = _preparation(mode, program) if root == REAL_ROOT else []
    return Plan(root, [*preparation, *_files(root), *systemctl(root, "enable", SERVICE.name)])


def plan_after_upgrade(root: Path) -> Plan:
    """A running kiosk is restarted, or it would go on to load the new version's modules beside the old one's."""
    return Plan(root, [*_files(root), *systemctl(root, "try-restart", SERVICE.name)])


def plan_to_uninstall(root: Path) -> Plan:
    """The station, its account and the packages stay."""
    steps: list[Step] = []
    if (root / SERVICE).exists():
        steps += [*systemctl(root, "disable", SERVICE.name), *systemctl(root, "stop", SERVICE.name)]
    if files := deletions(root, FILES):
        usual_login = systemctl(root, "start", "--no-block", "default.target")
        steps += [*files, *systemctl(root, "daemon-reload"), *usual_login]
    return Plan(root, steps)


def install(plan: Plan) -> None:
    """If a step fails, a machine that was no kiosk before is left as none."""
    plan.require_able()
    was_installed = (plan.root / SERVICE).exists()
    try:
        plan.perform()
    except ReguiseError:
        if not was_installed:
            with suppress(ReguiseError):
                plan_to_uninstall(plan.root).perform_every_step()
        raise


def manage(arguments: Sequence[str]) -> int:
    """Run a command on the kiosk's station, or with no arguments its window, and return the exit code."""
    Plan(REAL_ROOT, []).require_able()
    if not _has_account():
        raise UsageError(NOT_INSTALLED)
    if arguments:
        return subprocess.call(_as_kiosk(*arguments))
    if not (os.environ.get("DISPLAY") and shutil.which("xhost")):
        raise UsageError(NO_DESKTOP)
    Run(["xhost", f"+si:localuser:{ACCOUNT}"]).perform(REAL_ROOT)
    try:
        return subprocess.call(_as_kiosk(variables=[f"DISPLAY={os.environ['DISPLAY']}"]))
    finally:
        Run(["xhost", f"-si:localuser:{ACCOUNT}"]).perform(REAL_ROOT)


def make_passphrase_file() -> None:
    if not PASSPHRASE_FILE.exists():
        with replacing(PASSPHRASE_FILE) as draft:
            draft.write_text(f"{secrets.token_urlsafe(32)}\n")


def installed_browser() -> list[str]:
    found = (name for name in BROWSERS if shutil.which(name) and not _is_snap(name))
    return next(([name, *BROWSERS[name]] for name in found), [])


def _files(root: Path) -> list[Step]:
    values = {"reguise": shlex.join(service_command("reguise_desktop")), "passphrase_file": PASSPHRASE_FILE}
    files = [Write(root / path, template(name, **values), mode) for path, (name, mode) in FILES.items()]
    return [*files, *systemctl(root, "daemon-reload")]


def _preparation(mode: str | None, program: Sequence[str]) -> list[Step]:
    packages = list(PACKAGES)
    if mode in (None, "computer") and not (program or installed_browser()):
        # Ubuntu's Firefox and Chromium are snaps.
        packages.append("firefox-esr" if platform.freedesktop_os_release().get("ID") != "ubuntu" else "falkon")
    steps: list[Step] = []
    if missing := _missing(packages):
        steps += [Run(["apt-get", "update"]), Run(["apt-get", "install", "--yes", *missing], interactive=True)]
    if not _has_account():
        steps.append(Run(["useradd", "--system", "--home-dir", HOME, "--shell", "/usr/sbin/nologin", ACCOUNT]))
    choices = [*(["--mode", mode] if mode else []), *(["--program", shlex.join(program)] if program else [])]
    return [
        *steps,
        Run(["usermod", "--append", "--groups", "video,audio,tss", ACCOUNT]),
        Run(["install", "-d", "-m", "700", "-o", ACCOUNT, "-g", ACCOUNT, _home(), str(PASSPHRASE_FILE.parent)]),
        Run(_as_kiosk("kiosk", "prepare", *choices), interactive=True),
    ]


def _missing(packages: list[str]) -> list[str]:
    if not shutil.which("dpkg-query"):
        raise StationError(NOT_DEBIAN(program="dpkg"))
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *packages]
    states = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    return [package for package in packages if f"{package} installed" not in states]


def _as_kiosk(*arguments: str, variables: Sequence[str] = ()) -> list[str]:
    """None of root's variables is passed on, so the account finds the same station as its service does."""
    user = ["setpriv", f"--reuid={ACCOUNT}", f"--regid={ACCOUNT}", "--init-groups", "--reset-env"]
    own = [f"REGUISE_PASSPHRASE_FILE={PASSPHRASE_FILE}", "LANG=C.UTF-8", *variables]
    return [*user, "env", *own, *service_command("reguise_desktop"), *arguments]


def _has_account() -> bool:
    return any(entry.pw_name == ACCOUNT for entry in pwd.getpwall())


def _home() -> str:
    return pwd.getpwnam(ACCOUNT).pw_dir if _has_account() else HOME


def _is_snap(program: str) -> bool:
    return Path("/snap/bin", Path(program).name).exists()
