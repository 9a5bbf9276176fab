"""Times every command as a whole process and as a warm library call, on small and large inputs.

python benchmarks/commands.py DATA [TIMES]
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from common import REGUISE, milliseconds, print_table, process, scratch_home

import numpy as np
from PIL import Image

from reguise import Station
from reguise.capture.pictures import read_frames
from reguise.capture.recordings import read_recording
from reguise.engines.catalogue import ENGINES
from support.faces import write_video
from support.sounds import write_sound

SECRET = "open sesame"
TIMES = int(sys.argv[2]) if sys.argv[2:] else 5
Row = tuple[str, float, float | str]


def row(work: str, *arguments: object, call: Callable[[], object] | None = None, times: int = TIMES) -> Row:
    whole = milliseconds(lambda: process(REGUISE, *arguments, lines=[SECRET]), times)
    return work, whole, milliseconds(call, times) if call else ""


def verify_row(work: str, station: Station, engine: str, file: Path) -> Row:
    modality = ENGINES[engine].modality
    station.unlock(engine)
    found = row(work, "verify", engine, f"--{modality}", file)
    station.unlock(engine)
    return work, found[1], milliseconds(lambda: station.verify(engine, modality, file), TIMES)


def engine_rows(station: Station, engine: str, files: list[Path]) -> Iterator[Row]:
    modality = ENGINES[engine].modality
    arguments = ("enroll", engine, f"--{modality}", *files[:5], "--engine", engine, "--replace")
    yield row(
        f"enroll, {engine}, 5 files",
        *arguments,
        call=lambda: station.enroll(engine, modality, files[:5], engine=engine, replace=True),
    )
    yield verify_row(f"verify, {engine}", station, engine, files[5])
    yield row(f"reissue, {engine}", "reissue", engine, call=lambda: station.reissue(engine))


def large_rows(station: Station, photos: list[Path], recordings: list[Path], folder: Path) -> Iterator[Row]:
    Image.open(photos[5]).resize((8000, 6000)).save(folder / "large.jpg", quality=92)
    Image.open(photos[5]).resize((4000, 3000)).save(folder / "large.png", compress_level=1)
    write_video(folder / "video.avi", read_frames(photos[5]) * 300)
    speech = np.resize(np.concatenate([read_recording(file).at(48_000) for file in recordings]), 48_000 * 290)
    write_sound(folder / "long.wav", [speech, speech], 48_000)
    large = {
        "face": {"48-megapixel JPEG": "large.jpg", "12-megapixel PNG": "large.png", "10 s of video": "video.avi"},
        "voice": {"290 s of stereo WAV": "long.wav"},
    }
    for modality, files in large.items():
        for engine in (f"{modality}-neural", f"{modality}-builtin"):
            for what, file in files.items():
                yield verify_row(f"verify, {engine}, {what}", station, engine, folder / file)


def other_rows(station: Station, folder: Path) -> Iterator[Row]:
    backup = folder / "backup"
    yield row("--help", "--help")
    yield row("list", "list", call=station.people)
    yield row("log", "log", call=station.log)
    yield row("report", "report", call=station.report)
    yield row("show", "show", "face-neural", call=lambda: station.show("face-neural"))
    yield row("edit", "edit", "face-neural", "--number", "7", call=lambda: station.edit("face-neural", number="7"))
    yield row("config", "config", "activity-days", "30", call=lambda: station.config("activity-days", "30"))
    yield row("unlock", "unlock", "face-neural", call=lambda: station.unlock("face-neural"))
    yield row("passphrase", "passphrase", call=lambda: station.set_operator_passphrase(SECRET))
    yield row("reissue --all", "reissue", "--all", call=station.reissue_all)
    yield row("backup", "backup", backup, call=lambda: station.backup(backup, SECRET))
    yield row("restore", "restore", backup, call=lambda: station.restore(Station.read_backup(backup, SECRET)))
    yield row("revoke", "revoke", "face-pixels", call=lambda: station.revoke("voice-lpcc"), times=1)
    yield row("remove", "remove", "face-pixels", call=lambda: station.remove("voice-lpcc"), times=1)
    yield row("models list", "models", "list")
    yield row("doctor", "doctor")
    yield row("demo", "demo")


def main(data: Path) -> None:
    files = {
        modality: sorted(max((data / people).iterdir()).iterdir())
        for modality, people in (("face", "face/webcam"), ("voice", "voice/chapters"))
    }
    with scratch_home() as folder:
        station = Station.init()
        rows = [row for name, engine in ENGINES.items() for row in engine_rows(station, name, files[engine.modality])]
        rows += large_rows(station, files["face"], files["voice"], folder)
        rows += other_rows(station, folder)
    print_table(("Work", "Command, ms", "Library, ms"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
