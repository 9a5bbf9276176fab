"""Times Reguise and its peers in turn, and prints the ratios.

python benchmarks/against_peers.py DATA PEERS_PYTHON
"""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from common import REGUISE, milliseconds, print_table, process, scratch_home

import numpy as np

from reguise import Station
from reguise.capture.pictures import read_frames
from reguise.capture.recordings import read_recording

CONTENDERS = Path(__file__).with_name("peers") / "contenders.py"
ROUNDS = 7
# Each peer gets its libraries' own threading.
PEER = ("env", "-u", "OPENBLAS_NUM_THREADS")


def in_turn(timers: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Each one's median round. A first round warms caches, and is not counted."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(1 + ROUNDS)][1:]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def warm(inputs: Path, pythons: Mapping[str, tuple[str, ...]]) -> dict[str, float]:
    with ExitStack() as workers:

        def timer(name: str) -> Callable[[], float]:
            command = [*pythons[name], "-W", "ignore", CONTENDERS, name, "warm", inputs]
            worker = workers.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

            def one_round() -> float:
                os.write(worker.stdin.fileno(), b"\n")
                return statistics.median(json.loads(worker.stdout.readline()))

            return one_round

        return in_turn({name: timer(name) for name in pythons})


def cold(peer: str, python: tuple[str, ...], engines: list[str], files: list[Path], folder: Path) -> dict[str, float]:
    """Whole processes. Ours opens the store, reads two keys from gnome-keyring, and logs the attempt."""
    station, modality = Station(), engines[0].partition("-")[0]
    process(*python, CONTENDERS, peer, "enroll", files[0], folder / "enrolled.npy")
    commands = {peer: (*python, CONTENDERS, peer, "verify", files[4], folder / "enrolled.npy")}
    for engine in engines:
        station.enroll(engine, modality, files[:5], engine=engine)
        commands[engine] = (REGUISE, "verify", engine, f"--{modality}", files[4])
    timers = {name: lambda c=command: milliseconds(lambda: process(*c)) for name, command in commands.items()}
    with subprocess.Popen([REGUISE, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def served(engine: str) -> None:
            os.write(server.stdin.fileno(), json.dumps({"args": list(map(str, commands[engine][1:]))}).encode() + b"\n")
            assert json.loads(server.stdout.readline())["exit"] == 0

        return in_turn(timers | {f"{e}, served": lambda e=e: milliseconds(lambda: served(e), 5) for e in engines})


def rows(work: str, times: dict[str, float]) -> Iterator[tuple[object, ...]]:
    ours = [name for name in times if name.startswith(("face-", "voice-"))]
    for engine in ours:
        for peer in (name for name in times if name not in ours):
            yield work, engine, times[engine], peer, times[peer], f"{times[peer] / times[engine]:.2f}x"


def main(data: Path, peers_python: str) -> None:
    theirs, own = (*PEER, peers_python), (sys.executable,)
    faces, voices = (
        [sorted(p.iterdir()) for p in sorted((data / s).iterdir())] for s in ("face/webcam", "voice/chapters")
    )
    with scratch_home() as folder:
        Station.init()
        np.save(folder / "frames.npy", [read_frames(file)[0] for files in faces for file in files[1:16:5]])
        sounds = (read_recording(file).at(16_000) for files in voices for file in files[:2])
        np.save(folder / "sounds.npy", [np.resize(sound, 64_000) for sound in sounds])
        ours = {f"face-{kind}{mode}": own for kind in ("neural", "builtin") for mode in ("", ", followed")}
        frame = warm(folder / "frames.npy", ours | {"opencv": theirs, "howdy": theirs})
        speech = warm(folder / "sounds.npy", {"voice-neural": own, "voice-builtin": own, "resemblyzer": theirs})
        photo = cold("howdy", theirs, ["face-neural", "face-builtin"], faces[0], folder)
        recording = cold("resemblyzer", theirs, ["voice-neural", "voice-builtin"], voices[0], folder)
    print_table(
        ("Work", "Engine", "ms", "Peer", "Its ms", "Times faster"),
        [
            *rows("A 640x480 frame", frame),
            *rows("4 s of speech", speech),
            *rows("A whole process, photo", photo),
            *rows("A whole process, recording", recording),
        ],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
