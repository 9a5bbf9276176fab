"""A diagnostic log, in a rotating file. It holds no name, secret, score or feature, so that it can be passed on."""

import logging
import logging.handlers
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from reguise.errors import CannotWrite, ReguiseError
from reguise.files import make_private_folder

FILE_BYTES, OLD_FILES = 500_000, 2
_PACKAGES = ("reguise", "reguise_desktop")


class _Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:
        """Where each error arose and of what kind it was, but not its message, which may quote what was typed."""
        parts, error = list[str](), ei[1]
        while error and len(parts) < 20:
            kind = (
                f"{type(error).__name__} ({error.cause.code})"
                if isinstance(error, ReguiseError)
                else type(error).__name__
            )
            parts.append("".join(traceback.format_tb(error.__traceback__)) + kind)
            error = error.__cause__ or error.__context__
        return "\nwhich arose from\n".join(parts)


def log_file() -> Path:
    return platformdirs.user_log_path("reguise", False) / "reguise.log"


def start_logging(*, verbose: bool = False) -> None:
    """For a program, not a library. With `verbose`, everything goes to standard error too."""
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stderr) if verbose else logging.NullHandler()]
    with suppress(CannotWrite):
        make_private_folder(log_file().parent)
        handlers.append(
            logging.handlers.RotatingFileHandler(log_file(), "a", FILE_BYTES, OLD_FILES, "utf-8", delay=True)
        )
    for handler in handlers:
        handler.setFormatter(_Formatter())
    logging.raiseExceptions = False  # A full disk must not add to an error, or cause one.
    for logger in map(logging.getLogger, _PACKAGES):
        for old in logger.handlers:
            old.close()
        logger.handlers = list(handlers)
        logger.setLevel(logging.DEBUG if verbose else logging.INFO)
