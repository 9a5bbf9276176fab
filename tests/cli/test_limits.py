"""Past a limit comes a refusal, without the memory or the time that reading the whole file would take."""

import resource
import struct
import subprocess
import sys
import zlib

import pytest
from PIL import Image

from support.stations import enroll

MEMORY_CAP = 1500 << 20
CPU_CAP_SECONDS = 30


def huge_picture(path, side):
    """A PNG whose header claims `side` pixels each way."""
    Image.new("RGB", (8, 8)).save(path, "PNG")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def long_recording(path, hours):
    """A sparse WAV, which takes no room on the disk."""
    size = hours * 3600 * 48_000 * 2
    form = struct.pack("<IHHIIHH", 16, 1, 1, 48_000, 96_000, 2, 16)
    with path.open("wb") as file:
        file.write(b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt " + form + b"data" + struct.pack("<I", size))
        file.truncate(size + 44)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


@pytest.mark.parametrize(
    ("modality", "make", "size", "rule"),
    [
        ("face", huge_picture, 15_000, "more than 220 megapixels"),
        ("face", huge_picture, 100_000, "more than 220 megapixels"),
        ("voice", long_recording, 10, "longer than 300 seconds"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_one_line(station, tmp_path, modality, make, size, rule):
    enroll(station, "Ada", modality)
    make(tmp_path / "file", size)
    command = [sys.executable, "-m", "reguise_desktop", "verify", "Ada", f"--{modality}", tmp_path / "file"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, rule in line) == (3, True)
