"""A file inside the limits is read within a gigabyte, and one past them is refused without being read whole."""

import resource
import struct
import subprocess
import sys
import zlib

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from support.stations import enroll

MEMORY_CAP = 10**9
CPU_CAP_SECONDS = 30


def huge_picture(path, side):
    """A PNG whose header claims `side` pixels each way."""
    Image.new("RGB", (8, 8)).save(path, "PNG")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def long_recording(path, seconds, rate=48_000, channels=1):
    """A sparse WAV, which takes no room on the disk."""
    size = seconds * rate * channels * 2
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels * 2, channels * 2, 16)
    with path.open("wb") as file:
        file.write(b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt " + form + b"data" + struct.pack("<I", size))
        file.truncate(size + 44)


def turned_and_transparent(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGBA", (9300, 6980)).save(path, "PNG", exif=exif, compress_level=1)


def huge_video(path):
    with av.open(path, "w", "mp4") as file:
        track = file.add_stream("libx264", 1, {"preset": "ultrafast"}, width=5600, height=3000)
        frame = av.VideoFrame.from_ndarray(np.zeros((4500, 5600), np.uint8), "yuv420p")
        file.mux(track.encode(frame) + track.encode(None))


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


CASES = {
    "an 81-megapixel PNG": ("face", lambda path: huge_picture(path, 9_000), "more than 65 megapixels"),
    "225 megapixels": ("face", lambda path: huge_picture(path, 15_000), "more than 220 megapixels"),
    "10 gigapixels": ("face", lambda path: huge_picture(path, 100_000), "more than 220 megapixels"),
    "a huge video": ("face", huge_video, "more than 16 megapixels"),
    "10 hours": ("voice", lambda path: long_recording(path, 36_000), "longer than 300 seconds"),
    "the largest PNG": ("face", turned_and_transparent, "No face"),
    "the largest JPEG": ("face", lambda path: Image.new("L", (17_000, 12_900), 128).save(path, "JPEG"), "No face"),
    "the highest rate": ("voice", lambda path: long_recording(path, 300, 384_000), "silen"),
    "many channels": ("voice", lambda path: long_recording(path, 300, 48_000, 8), "silen"),
}


QUICK = ("an 81-megapixel PNG", "10 hours")


@pytest.mark.parametrize("case", [pytest.param(c, marks=() if c in QUICK else pytest.mark.sweep) for c in CASES])
def test_a_huge_file_gets_its_answer_in_one_line(station, tmp_path, case):
    modality, make, rule = CASES[case]
    enroll(station, "Ada", modality)
    make(tmp_path / "file")
    command = [sys.executable, "-m", "reguise_desktop", "verify", "Ada", f"--{modality}", tmp_path / "file"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert rule in line
    assert done.returncode == 3
