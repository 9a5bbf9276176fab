"""What the benchmarks share. Import it first: it lets them use the tests' real keyring and simulated visitors."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the `reguise` command does.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

REGUISE = Path(sys.executable).with_name("reguise")


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Point REGUISE_HOME at a folder that is thrown away, and the OS keyring at an empty gnome-keyring."""
    from support.gnome_keyring import running_keyring

    # Not under /tmp, which may be in memory: a commit must wait for a real disk.
    with tempfile.TemporaryDirectory(dir=Path.home()) as folder, running_keyring() as address:
        os.environ.update(REGUISE_HOME=f"{folder}/station", DBUS_SESSION_BUS_ADDRESS=address)
        yield Path(folder)


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    """The median."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - start))
    return statistics.median(taken)


def process(*command: object, lines: Sequence[str] = ()) -> None:
    """Run a whole command. It may reject, but it may not fail."""
    given = "".join(f"{line}\n" for line in lines)
    done = subprocess.run(list(map(str, command)), input=given, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise SystemExit(f"{command} failed: {done.stdout}{done.stderr}")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, after a line on the machine."""
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, load {os.getloadavg()[0]:.1f}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(
            "|", " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True
        )
