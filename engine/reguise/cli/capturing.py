"""What the commands that take a face, a voice or a PIN share."""

from __future__ import annotations

import glob
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from reguise.cli.common import ask_secret, on_terminal, show_message
from reguise.cli.serving import SERVER
from reguise.engines.listing import Modality
from reguise.errors import UsageError

if TYPE_CHECKING:
    from reguise.capture.opening import FileInMemory
    from reguise.frontend import Guidance, Person, Sources


def _with_wildcards_expanded(_context: object, _parameter: object, words: tuple[str, ...]) -> tuple[str, ...]:
    """Windows' shells leave that to the program. Only * and ? count, since [ ] may be part of a name."""
    if sys.platform != "win32":
        return words
    return tuple(file for word in words for file in sorted(glob.glob(word.replace("[", "[[]"))) or [word])  # noqa: PTH207


files_argument = click.argument("files", metavar="[FILE]...", nargs=-1, callback=_with_wildcards_expanded)
pin_option = click.option("--pin", "with_pin", is_flag=True, help="Ask for a PIN, or read it as a line from a pipe.")


def modality_options(command: Callable[..., None]) -> Callable[..., None]:
    face = click.option("--face", is_flag=True, help="The face.")
    return face(click.option("--voice", is_flag=True, help="The voice.")(command))


def chosen_modality(face: bool, voice: bool) -> Modality | None:
    if face and voice:
        raise UsageError("Give --face or --voice, not both.")
    return Modality.FACE if face else Modality.VOICE if voice else None


def required_factor(face: bool, voice: bool, with_pin: bool, files: tuple[str, ...]) -> str:
    """`--pin` with nothing else is for someone who has a PIN alone."""
    if modality := chosen_modality(face, voice):
        return modality
    if with_pin and not files:
        return "pin"
    raise UsageError("Give --face or --voice.")


def current_pin(person: Callable[[], Person | None], factor: str, with_pin: bool) -> str | None:
    """On a terminal, a PIN that the enrolment needs is asked for even without --pin."""
    if not with_pin and on_terminal() and (found := person()) and (enrolment := found.enrolment(factor)):
        with_pin = enrolment.pin
    return ask_secret("The PIN") if with_pin else None


def sources_of(files: tuple[str, ...], factor: str) -> Sources:
    """The files, of which "-" is standard input, or else a live capture whose prompts go to standard error."""
    if files:
        return [_standard_input() if file == "-" else file for file in files]
    from reguise.engines.live import Live

    if (server := SERVER.get()) is not None:
        return Live(on_guidance=server.guide)
    said = [""]

    def guide(guidance: Guidance) -> None:
        opening = "Look at the camera." if factor == Modality.FACE else "Speak now: read anything aloud, or count."
        hint = guidance.hint or said[0] or opening
        if hint != said[0]:
            said[0] = hint
            show_message(hint)

    return Live(on_guidance=guide)


def _standard_input() -> FileInMemory:
    """What is left of it, after any secrets' lines."""
    from reguise.capture.opening import FileInMemory

    if SERVER.get() or sys.stdin is None or on_terminal():
        raise UsageError("Pipe a file to standard input for -, or give its path.")
    return FileInMemory(sys.stdin.buffer.read(), "standard input")
