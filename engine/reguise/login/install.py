"""Putting the login into Debian's PAM and systemd, and taking it out again."""

import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import reguise
import reguise_resources
from reguise.errors import Cause, NoStation, ReguiseError, StationError, UsageError
from reguise.files import replacing, writing
from reguise.login.ownership import require_safe
from reguise.models.prepared import cache_folder
from reguise.settings import models_folder, passphrase_from_file, station_folder
from reguise.storage.store import NO_STATION, vault_of
from reguise.storage.vault import TPM_VAULT

SYSTEM_PYTHON = Path("/usr/bin/python3")
FIRST_ORDINARY_UID = 1000
UNITS = ("reguise-login.socket", "reguise-login.service")
CLIENT = "usr/local/libexec/reguise-login"
PROFILE = "usr/share/pam-configs/reguise"
STACK = "etc/pam.d/common-auth"
FILES = (CLIENT, *(f"etc/systemd/system/{unit}" for unit in UNITS), PROFILE)

_PROFILE = """\
Name: Reguise face login
Default: no
Priority: 260
Auth-Type: Primary
Auth:
\t[success=end default=ignore]\tpam_exec.so quiet stdout seteuid {python} -I -S {client} {socket} {uid}
"""
_SOCKET = """\
[Unit]
Description=Reguise face login's socket

[Socket]
ListenStream={socket}
SocketMode=0666

[Install]
WantedBy=sockets.target
"""
_SERVICE = """\
[Unit]
Description=Reguise face login
Requires=reguise-login.socket
After=reguise-login.socket

[Service]
User={user}
SupplementaryGroups={groups}
{environment}
ExecStart={program} login serve
Restart=always
RestartSec=5
UMask=0077
LimitCORE=0
NoNewPrivileges=yes
PrivateNetwork=yes
ProtectSystem=yes

[Install]
WantedBy=multi-user.target
"""
_DEBCONF = "Config: db\nTemplates: db2\n" + "".join(
    f"\nName: {name}\nDriver: File\nFilename: {{folder}}/{name}\n" for name in ("db", "db2")
)

NEEDS_ROOT = Cause("login-needs-root", "Only root can change how this machine logs people in.")
NOT_DEBIAN = Cause("login-not-debian", "This needs {program}, as Debian and Ubuntu have it.")
NO_ACCOUNT = Cause("no-such-account", "There is no account {user!r}.")
ORDINARY_ACCOUNT = Cause(
    "login-ordinary-account",
    "{user} is an ordinary account, and as the service's it could log in as anyone. Use root or a system account.",
)
KEYRING_STATION = Cause(
    "login-keyring", "A service has no keyring. Use a station with its keys in the TPM, or in a passphrase vault."
)
NO_PASSPHRASE_FILE = Cause("login-no-passphrase-file", "The service needs the vault's passphrase in a file.")
ODD_PATH = Cause("login-odd-path", "PAM cannot take the path {path!r}. Use one of letters, digits and . _ - /")
STEP_FAILED = Cause("login-step-failed", "{command} failed: {why}")
PAM_EDITED = Cause(
    "login-pam-edited", "{path} was edited by hand, so pam-auth-update leaves it alone. {what} Reguise's line yourself."
)


@dataclass(frozen=True)
class Plan:
    """What `enable` or `disable` would do under `root`, which is / except in a trial."""

    root: Path
    files: dict[Path, str]
    """To write, or to delete."""
    commands: list[list[str]]


def plan_to_enable(user: str, socket: Path, root: Path) -> Plan:
    """Raises if the service could not open the station, or if an ordinary account could pass for another."""
    account, program = _service_account(user), _program()
    for path in (root, socket):
        if not all(letter.isascii() and (letter.isalnum() or letter in "._-/") for letter in str(path)):
            raise UsageError(ODD_PATH(path=str(path)))
    with _at_home_of(account):
        environment, groups = _environment()
        installed = [root / file for file in FILES]
        require_safe(account.pw_uid, *program_files(), SYSTEM_PYTHON, socket, *installed)
    service = _SERVICE.format(
        user=account.pw_name,
        groups=groups,
        environment="\n".join(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
        program=" ".join(_quoted(word).replace("$", "$$") for word in program),
    )
    profile = _PROFILE.format(python=SYSTEM_PYTHON, client=root / CLIENT, socket=socket, uid=account.pw_uid)
    client = Path(__file__).with_name("client.py").read_text("utf-8")
    systemd = [["daemon-reload"], ["enable", *UNITS], ["restart", *UNITS]]
    return Plan(
        root,
        dict(zip(installed, (client, _SOCKET.format(socket=socket), service, profile), strict=True)),
        [*_systemctl(root, systemd), _pam_auth_update(root, "--enable")],
    )


def plan_to_disable(root: Path) -> Plan:
    files = {root / file: "" for file in FILES if (root / file).exists()}
    units = [path.name for path in files if path.name in UNITS]
    systemd = _systemctl(root, [["stop", *units], ["disable", *units]]) if units else []
    return Plan(root, files, [_pam_auth_update(root, "--remove"), *systemd] if files else [])


def enable(plan: Plan) -> None:
    """PAM is changed last. If any step fails, all are undone."""
    _require_able(plan)
    try:
        for path, text in plan.files.items():
            with writing(path):
                for folder in reversed(path.parents):  # Whatever root's umask, a screen locker must reach the client.
                    if not folder.exists():
                        folder.mkdir()
                        folder.chmod(0o755)
            with replacing(path) as draft:
                draft.write_text(text, "utf-8")
                draft.chmod(0o644)
        for command in plan.commands:
            _run(command, plan.root)
        if not enabled(plan.root):
            raise StationError(PAM_EDITED(path=plan.root / STACK, what="Undo the edit, or add"))
    except ReguiseError:
        with suppress(ReguiseError):
            disable(plan_to_disable(plan.root))
        raise


def disable(plan: Plan) -> None:
    """The files go even if a command fails: without the client, PAM's line only leads on to the password."""
    _require_able(plan)
    failures = []
    for command in plan.commands:
        try:
            _run(command, plan.root)
        except StationError as error:
            failures.append(error)
    for path in plan.files:
        with writing(path):
            path.unlink()
    if enabled(plan.root):
        raise StationError(PAM_EDITED(path=plan.root / STACK, what="Delete"))
    if failures:
        raise failures[0]


def enabled(root: Path) -> bool:
    with suppress(OSError):
        return any(
            CLIENT in line.partition("#")[0] for line in (root / STACK).read_text("utf-8", "replace").split("\n")
        )
    return False


def _service_account(user: str) -> pwd.struct_passwd:
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise UsageError(NO_ACCOUNT(user=user)) from None
    if account.pw_uid >= FIRST_ORDINARY_UID:
        raise UsageError(ORDINARY_ACCOUNT(user=user))
    return account


@contextmanager
def _at_home_of(account: pwd.struct_passwd) -> Iterator[None]:
    """Folders that no variable of ours names are those that the account gets when it runs Reguise itself."""
    before = dict(os.environ)
    if account.pw_uid != os.geteuid():
        os.environ.update(HOME=account.pw_dir, XDG_DATA_HOME="", XDG_CACHE_HOME="")
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _environment() -> tuple[dict[str, object], str]:
    """The service's variables, and the groups that let it use the devices."""
    kind = vault_of(station_folder())
    if kind is None:
        raise NoStation(NO_STATION(folder=station_folder()))
    if kind.file is None:
        raise StationError(KEYRING_STATION)
    paths = {"REGUISE_HOME": station_folder(), "REGUISE_MODELS": models_folder(), "REGUISE_CACHE": cache_folder()}
    if kind.needs_passphrase:
        if passphrase_from_file() is None:
            raise StationError(NO_PASSPHRASE_FILE)
        paths["REGUISE_PASSPHRASE_FILE"] = Path(os.environ["REGUISE_PASSPHRASE_FILE"]).expanduser()
    variables: dict[str, object] = {name: path.absolute() for name, path in paths.items()}
    if kind is TPM_VAULT and (tcti := os.environ.get("REGUISE_TPM")):
        variables["REGUISE_TPM"] = tcti
    return {**variables, "OPENBLAS_NUM_THREADS": 1}, "video tss" if kind is TPM_VAULT else "video"


def _program() -> list[str]:
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-I", "-m", "reguise.cli"]


def program_files() -> list[Path]:
    """All that the service could import: the bundle's folder, or the interpreter and its whole module path."""
    program = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [program.parent]
    asked = subprocess.run([program, "-I", "-c", "import sys, json; print(json.dumps(sys.path))"], capture_output=True)
    packages = [Path(package.__file__ or "").parent for package in (reguise, reguise_resources)]
    return [program, Path(sys.prefix, "pyvenv.cfg"), *packages, *map(Path, json.loads(asked.stdout))]


def _quoted(word: str) -> str:
    """For a unit file, which takes C's escapes, and reads % as a specifier."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def _systemctl(root: Path, steps: list[list[str]]) -> list[list[str]]:
    if root == Path("/"):
        return [["systemctl", *step] for step in steps]
    return [["systemctl", f"--root={root}", *step] for step in steps if step[0] in ("enable", "disable")]


def _pam_auth_update(root: Path, option: str) -> list[str]:
    return ["pam-auth-update", *([] if root == Path("/") else ["--root", str(root)]), option, Path(PROFILE).name]


def _require_able(plan: Plan) -> None:
    if plan.root == Path("/") and os.geteuid():
        raise UsageError(NEEDS_ROOT)
    for program in (str(SYSTEM_PYTHON), *(command[0] for command in plan.commands)):
        if not shutil.which(program):
            raise StationError(NOT_DEBIAN(program=program))


def _run(command: list[str], root: Path) -> None:
    """With another root, pam-auth-update would still note its choices in this machine's debconf, so it gets its own."""
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    with tempfile.TemporaryDirectory() as folder:
        if root != Path("/"):
            environment["DEBCONF_SYSTEMRC"] = str(config := Path(folder, "debconf.conf"))
            config.write_text(_DEBCONF.format(folder=folder))
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise StationError(STEP_FAILED(command=shlex.join(command), why=done.stderr.strip()))
