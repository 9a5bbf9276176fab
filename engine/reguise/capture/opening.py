"""Opening a user's media file, and naming the cause when that fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from reguise.errors import UnreadableInput

if TYPE_CHECKING:
    from av.container import InputContainer


@contextmanager
def media_file(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Open a file for a decoder. Whatever the decoder raises inside the block becomes `UnreadableInput`."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise UnreadableInput(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        if not file.peek(1):
            raise UnreadableInput(f"{path} is empty.")
        try:
            yield file
        except UnreadableInput:
            raise
        except Exception as error:  # Decoders raise every kind of error on damaged files.
            raise UnreadableInput(f"{path} is damaged, or is not {kind}.") from error


def container(file: BinaryIO) -> InputContainer:
    """Open sound or video with FFmpeg. No protocol is allowed, so a playlist cannot reach the network."""
    import av

    return av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore")
