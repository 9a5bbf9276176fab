"""`reguise enroll` and `reguise verify`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, ask_secret, confirm, on_terminal, replies, tell, yes_option
from reguise.cli.opening import open_or_make_station, open_station
from reguise.cli.people import chosen_modality, enrolment_data, modality_options
from reguise.engines.catalogue import ENGINES, Modality
from reguise.errors import UsageError

if TYPE_CHECKING:
    from reguise import Station
    from reguise.engines.base import Guidance
    from reguise.station.gathering import Sources


def _capture_arguments(command: Callable[..., None]) -> Callable[..., None]:
    pin = click.option("--pin", "with_pin", is_flag=True, help="Ask for a PIN, or read it as a line from a pipe.")
    return click.argument("name")(
        click.argument("files", metavar="[FILE]...", nargs=-1)(modality_options(pin(command)))
    )


@click.command()
@_capture_arguments
@click.option("--engine", type=click.Choice(list(ENGINES)), help="By default, neural if its models are installed.")
@click.option("--replace", is_flag=True, help="Replace the enrolment, under a whole new key.")
@click.option("--add", is_flag=True, help="Add a second look, such as glasses, to the enrolment.")
@yes_option
@replies
def enroll(
    name: str,
    files: tuple[str, ...],
    face: bool,
    voice: bool,
    with_pin: bool,
    engine: str | None,
    replace: bool,
    add: bool,
    yes: bool,
) -> Reply:
    """Enrol a face or a voice, from files or else live."""
    from reguise.station.advice import advice

    modality = _required_modality(face, voice)
    station = open_station() if add else open_or_make_station()
    if replace and not add and station.person(name):
        confirm(f"Replace the {modality} enrolment of {name}?", yes)
    pin = _pin(station, name, modality, with_pin) if add else ask_secret("A PIN", new=True) if with_pin else None
    made = station.enroll(name, modality, _sources(files, modality), engine=engine, pin=pin, replace=replace, add=add)
    done = "Added a look to" if add else "Enrolled"
    text = f"{done} the {modality} of {made.name}, with {made.engine}{' and a PIN' if made.pin else ''}."
    hint = None if add else advice(made.engine, made.pin)
    return Reply({**enrolment_data(made), "advice": hint}, f"{text}\n{hint}" if hint else text)


@click.command()
@_capture_arguments
@replies
def verify(name: str, files: tuple[str, ...], face: bool, voice: bool, with_pin: bool) -> Reply:
    """Check a face or a voice against NAME, from files or else live."""
    modality = _required_modality(face, voice)
    station = open_station()
    pin = _pin(station, name, modality, with_pin)
    attempt = station.verify(name, modality, _sources(files, modality), pin=pin)
    text = f"{attempt.outcome}: {attempt.reason or attempt.name}"
    if attempt.score is not None:
        text += f" (score {attempt.score:.3f}, threshold {attempt.threshold:.3f}, {attempt.engine})"
    return Reply(dataclasses.asdict(attempt), text, attempt.outcome.exit_code)


def _required_modality(face: bool, voice: bool) -> Modality:
    if modality := chosen_modality(face, voice):
        return modality
    raise UsageError("Give --face or --voice.")


def _pin(station: Station, name: str, modality: Modality, with_pin: bool) -> str | None:
    """On a terminal, a PIN that the enrolment needs is asked for even without --pin."""
    if not with_pin and on_terminal() and (person := station.person(name)):
        with_pin = any(e.pin and e.active and e.modality is modality for e in person.enrolments)
    return ask_secret("The PIN") if with_pin else None


def _sources(files: tuple[str, ...], modality: Modality) -> Sources:
    if files:
        return files
    from reguise.engines.live import Live

    opening = "Look at the camera." if modality is Modality.FACE else "Speak now: read anything aloud, or count."
    said = [""]

    def guide(guidance: Guidance) -> None:
        hint = (guidance.hint or said[0]) if said[0] else opening
        if hint != said[0]:
            said[0] = hint
            tell(hint)

    return Live(on_guidance=guide)
