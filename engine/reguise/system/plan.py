"""A list of changes to the system, which can be shown before it is carried out."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from reguise.errors import Cause, ReguiseError, StationError, UsageError
from reguise.files import replacing, writing

REAL_ROOT = Path("/")
UNITS = Path("etc/systemd/system")
_DEBCONF = "Config: db\nTemplates: db2\n" + "".join(
    f"\nName: {name}\nDriver: File\nFilename: {{folder}}/{name}\n" for name in ("db", "db2")
)

NEEDS_ROOT = Cause("login-needs-root", "Only root can change how this machine logs people in. Put sudo in front.")
NOT_DEBIAN = Cause("login-not-debian", "This needs {program}, as Debian and Ubuntu have it.")
STEP_FAILED = Cause("login-step-failed", "{command} failed: {why}")


@dataclass(frozen=True)
class Write:
    path: Path
    text: str
    mode: int = 0o644

    def __str__(self) -> str:
        return f"Write {self.path}"

    @property
    def is_program(self) -> bool:
        return bool(self.mode & 0o111)

    def perform(self, root: Path) -> None:
        with writing(self.path):
            for folder in reversed(self.path.parents):  # Whatever root's umask, other accounts must reach the file.
                if not folder.exists():
                    folder.mkdir()
                    folder.chmod(0o755)
        with replacing(self.path) as draft:
            draft.write_text(self.text, "utf-8")
            draft.chmod(self.mode)


@dataclass(frozen=True)
class Delete:
    path: Path

    def __str__(self) -> str:
        return f"Delete {self.path}"

    def perform(self, root: Path) -> None:
        with writing(self.path):
            self.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Run:
    words: Sequence[str]
    interactive: bool = False
    """Whether it speaks to the person at the terminal. Otherwise its output is shown only if it fails."""

    def __str__(self) -> str:
        return f"Run {shlex.join(self.words)}"

    def perform(self, root: Path) -> None:
        """Under another root, pam-auth-update would still note its choices in this machine's debconf."""
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        with tempfile.TemporaryDirectory() as folder:
            if root != REAL_ROOT:
                environment["DEBCONF_SYSTEMRC"] = str(config := Path(folder, "debconf.conf"))
                config.write_text(_DEBCONF.format(folder=folder))
            if self.interactive:  # Standard output is kept for the command's own result.
                done = subprocess.run(self.words, env=environment, stdout=2, text=True)
            else:
                done = subprocess.run(self.words, env=environment, input="", capture_output=True, text=True)
        if done.returncode:
            raise StationError(STEP_FAILED(command=shlex.join(self.words), why=(done.stderr or "see above.").strip()))


Step = Write | Delete | Run


@dataclass(frozen=True)
class Plan:
    root: Path
    """This is / except in a trial."""
    steps: Sequence[Step]

    @property
    def files(self) -> list[Path]:
        return [step.path for step in self.steps if not isinstance(step, Run)]

    @property
    def commands(self) -> list[Sequence[str]]:
        return [step.words for step in self.steps if isinstance(step, Run)]

    def require_able(self) -> None:
        if self.root == REAL_ROOT and os.geteuid():
            raise UsageError(NEEDS_ROOT)
        for program, *_ in self.commands:
            if not shutil.which(program):
                raise StationError(NOT_DEBIAN(program=program))

    def perform(self) -> None:
        """Stop at the first step that fails."""
        self.require_able()
        for step in self.steps:
            step.perform(self.root)

    def perform_every_step(self) -> None:
        """For a removal, which must go as far as it can. The first failure is raised at the end."""
        self.require_able()
        failures = []
        for step in self.steps:
            try:
                step.perform(self.root)
            except ReguiseError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def template(name: str, **values: object) -> str:
    """A file of `files/`, with each @NAME@ filled in."""
    text = (files(__package__) / "files" / name).read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key.upper()}@", str(value))
    return text


def deletions(root: Path, paths: Iterable[Path]) -> list[Delete]:
    return [Delete(root / path) for path in paths if (root / path).exists()]


def systemctl(root: Path, *words: str) -> list[Run]:
    """Nothing runs under a trial root, so there units are only enabled and disabled."""
    if root == REAL_ROOT:
        return [Run(["systemctl", *words])]
    return [Run(["systemctl", f"--root={root}", *words])] if words[0] in ("enable", "disable") else []


def unit_quoted(word: str) -> str:
    """For a unit file, which takes C's escapes, and reads % as a specifier."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def service_command(package: str) -> list[str]:
    """How a service starts this installation of Reguise. -I keeps other folders off its module path."""
    return [sys.executable, "-I", "-m", package]


def is_ours(path: Path) -> bool:
    """Whether an installed file starts this installation, and not another one on the same machine."""
    with suppress(OSError):
        return sys.executable in path.read_text("utf-8", "replace")
    return False
