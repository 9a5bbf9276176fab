"""Opening and decoding a user's media file, and naming the cause when that fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from reguise.errors import Cause, UnreadableInput

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.stream import Stream

CANNOT_READ = Cause("cannot-read", "Cannot read {path}: {why}.")
EMPTY_FILE = Cause("empty-file", "{path} is empty.")
DAMAGED_FILE = Cause("damaged-file", "{path} is damaged, or is not {kind}.")
OUT_OF_MEMORY = Cause("out-of-memory", "There is not enough memory to read {path}. Save a smaller copy.")

_PROBED_PIXELS = 40_000_000
"""FFmpeg decodes a few frames on opening a file, before their size can be checked."""


@dataclass(frozen=True)
class FileInMemory:
    """A file's contents, which are read just as the file would be."""

    contents: bytes = field(repr=False)
    name: str

    def open(self, _mode: str) -> BufferedReader:
        return BufferedReader(BytesIO(self.contents))

    def __str__(self) -> str:
        return self.name


MediaFile = Path | FileInMemory


@contextmanager
def media_file(path: MediaFile, kind: str) -> Iterator[BufferedReader]:
    """Open a file for a decoder. Whatever is raised inside the block becomes an `UnreadableInput` that names it."""
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        raise UnreadableInput(CANNOT_READ(path=path, why=getattr(error, "strerror", error))) from error
    with file:
        try:
            if file.peek(1):
                yield file
                return
        except UnreadableInput as error:
            raise UnreadableInput(error.cause(source=path)) from error
        except MemoryError as error:
            raise UnreadableInput(OUT_OF_MEMORY(path=path)) from error
        except Exception as error:  # Decoders raise every kind of error on damaged files.
            raise UnreadableInput(DAMAGED_FILE(path=path, kind=kind)) from error
    raise UnreadableInput(EMPTY_FILE(path=path))


def container(file: BinaryIO) -> InputContainer:
    """Open sound or video with FFmpeg. No protocol is allowed, so a playlist cannot reach the network."""
    import av

    options = {"protocol_whitelist": "none", "max_pixels": str(_PROBED_PIXELS)}
    return av.open(file, "r", options=options, metadata_errors="ignore")


def decoded(media: InputContainer, track: Stream) -> Iterator[Any]:
    """A track's frames. A bad packet is left out, and a file that breaks off ends there."""
    from av import FFmpegError

    for packet in _packets(media, track):
        with suppress(FFmpegError):
            yield from track.decode(packet)  # type: ignore[attr-defined]


def _packets(media: InputContainer, track: Stream) -> Iterator[Any]:
    from av import FFmpegError

    try:
        yield from media.demux(track)
    except FFmpegError:
        yield None  # Drains the decoder.
