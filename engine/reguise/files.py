"""The one safe way to write a file."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reguise.errors import CannotWrite


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty 0600 file, which takes the place of `path` only if the block ends without an error."""
    with writing(path):
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".reguise-", suffix=".part")
        os.close(handle)
        draft = Path(name)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def make_private_folder(path: Path) -> None:
    with writing(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file and the cause when the system refuses a write."""
    try:
        yield
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror or error}.") from error
