"""Putting the face login into Debian's PAM and systemd, and taking it out again."""

import json
import os
import pwd
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import reguise
import reguise_resources
from reguise.errors import Cause, NoStation, ReguiseError, StationError, UsageError
from reguise.login import client
from reguise.login.ownership import require_safe
from reguise.models.prepared import cache_folder
from reguise.settings import models_folder, passphrase_from_file, station_folder
from reguise.storage.store import NO_STATION, vault_of
from reguise.storage.vault import OS_KEYRING, TPM_VAULT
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
    unit_quoted,
)

SYSTEM_PYTHON = Path("/usr/bin/python3")
FIRST_ORDINARY_UID = 1000
CLIENT = Path("usr/local/libexec/reguise-login")
SERVICE = UNITS / "reguise-login.service"
PROFILE = Path("usr/share/pam-configs/reguise")
FILES = (CLIENT, SERVICE, PROFILE)
STACK = Path("etc/pam.d/common-auth")
OLD_SOCKET = UNITS / "reguise-login.socket"
"""Version 0.2.0 installed this. It would start a service that had been stopped."""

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
PAM_EDITED = Cause(
    "login-pam-edited", "{path} was edited by hand, so pam-auth-update leaves it alone. {what} Reguise's line yourself."
)


def plan_to_enable(user: str, socket: Path, root: Path) -> Plan:
    """Raises if the service could not open the station, or if an ordinary account could pass for another."""
    account = _service_account(user)
    if not SYSTEM_PYTHON.exists():
        raise StationError(NOT_DEBIAN(program=SYSTEM_PYTHON))
    for path in (root, socket):
        if not all(letter.isascii() and (letter.isalnum() or letter in "._-/") for letter in str(path)):
            raise UsageError(ODD_PATH(path=str(path)))
    with _at_home_of(account):
        environment, groups = _environment()
        require_safe(account.pw_uid, *program_files(), SYSTEM_PYTHON, socket, *(root / file for file in FILES))
    command = [*service_command("reguise.cli"), "login", "serve", "--socket", str(socket)]
    service = template(
        SERVICE.name,
        user=account.pw_name,
        groups=groups,
        environment="\n".join(f"Environment={unit_quoted(f'{name}={value}')}" for name, value in environment.items()),
        command=" ".join(unit_quoted(word).replace("$", "$$") for word in command),
    )
    profile = template("pam-profile", python=SYSTEM_PYTHON, client=root / CLIENT, socket=socket, uid=account.pw_uid)
    steps = [
        *_removal(root, OLD_SOCKET),
        _client(root),
        Write(root / SERVICE, service),
        Write(root / PROFILE, profile),
        *systemctl(root, "daemon-reload"),
        *systemctl(root, "enable", SERVICE.name),
        *systemctl(root, "restart", SERVICE.name),
        _pam_auth_update(root, "--enable"),
    ]
    return Plan(root, steps)


def plan_to_disable(root: Path) -> Plan:
    steps = [*_removal(root, OLD_SOCKET), *_removal(root, SERVICE), *deletions(root, [CLIENT, PROFILE])]
    return Plan(root, [_pam_auth_update(root, "--remove"), *steps, *systemctl(root, "daemon-reload")] if steps else [])


def plan_after_upgrade(root: Path) -> Plan:
    """The service's loading is not waited for. Until it is done, logins get the password."""
    return Plan(root, [_client(root), *systemctl(root, "try-restart", "--no-block", SERVICE.name)])


def enable(plan: Plan) -> None:
    """PAM is changed last, once the service answers. If any step fails, all are undone."""
    plan.require_able()
    try:
        plan.perform()
        if not enabled(plan.root):
            raise StationError(PAM_EDITED(path=plan.root / STACK, what="Undo the edit, or add"))
    except ReguiseError:
        with suppress(ReguiseError):
            disable(plan_to_disable(plan.root))
        raise


def disable(plan: Plan) -> None:
    """The files go even if a command fails: without the client, PAM's line only leads on to the password."""
    plan.perform_every_step()
    if enabled(plan.root):
        raise StationError(PAM_EDITED(path=plan.root / STACK, what="Delete"))


def enabled(root: Path) -> bool:
    with suppress(OSError):
        return any(
            str(CLIENT) in line.partition("#")[0] for line in (root / STACK).read_text("utf-8", "replace").split("\n")
        )
    return False


def _client(root: Path) -> Write:
    return Write(root / CLIENT, Path(client.__file__).read_text("utf-8"), 0o755)


def _removal(root: Path, unit: Path) -> list[Step]:
    if not (deletion := deletions(root, [unit])):
        return []
    return [*systemctl(root, "stop", unit.name), *systemctl(root, "disable", unit.name), *deletion]


def _pam_auth_update(root: Path, option: str) -> Run:
    return Run(["pam-auth-update", *([] if root == REAL_ROOT else ["--root", str(root)]), option, PROFILE.name])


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
    if kind is OS_KEYRING:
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


def program_files() -> list[Path]:
    """All that the service could import: the interpreter and its whole module path."""
    program = Path(sys.executable)
    asked = subprocess.run([program, "-I", "-c", "import sys, json; print(json.dumps(sys.path))"], capture_output=True)
    packages = [Path(package.__file__ or "").parent for package in (reguise, reguise_resources)]
    return [program, Path(sys.prefix, "pyvenv.cfg"), *packages, *map(Path, json.loads(asked.stdout))]
