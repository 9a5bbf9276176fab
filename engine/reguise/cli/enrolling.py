"""`reguise enroll` and `reguise pin`."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reguise.cli.capturing import (
    chosen_modality,
    current_pin,
    files_argument,
    modality_options,
    pin_option,
    required_factor,
    sources_of,
)
from reguise.cli.common import Reply, ask_secret, confirm, on_terminal, replies, yes_option
from reguise.cli.opening import open_or_make_station, open_station
from reguise.cli.people import enrolment_data
from reguise.cli.wording import worded
from reguise.engines.catalogue import ENGINES, choices
from reguise.errors import UsageError

if TYPE_CHECKING:
    from reguise.frontend import Enrolment, Station

ASKED_AT_THE_TERMINAL = "In person, at the terminal"


@click.command()
@click.argument("who")
@files_argument
@modality_options
@pin_option
@click.option("--number", help="Their member or badge number. A new number makes a new person.")
@click.option("--until", metavar="DATE", help="The last day on which they are admitted.")
@click.option("--consent", metavar="TEXT", help="How they agreed to be enrolled.")
@click.option("--engine", type=click.Choice(list(ENGINES)), help="By default, neural if its models are installed.")
@click.option("--replace", is_flag=True, help="Replace the enrolment, under a whole new key.")
@click.option("--add", is_flag=True, help="Add a second look, such as glasses, to the enrolment.")
@click.option("--upgrade", is_flag=True, help="Move the enrolment to its engine's newest version.")
@click.option("--no-pin", "drop_pin", is_flag=True, help="Go without a PIN, even if the enrolment had one.")
@click.option("--no-prompts", is_flag=True, help="With --pin, for someone who cannot turn their head or speak English.")
@yes_option
@replies
def enroll(
    who: str, files: tuple[str, ...], face: bool, voice: bool, with_pin: bool, no_prompts: bool, yes: bool, **more: Any
) -> Reply:
    """Enrol a face or a voice, from files or else live. With --pin and --number only, enrol a PIN alone."""
    factor, add, upgrade = required_factor(face, voice, with_pin, files), more.pop("add"), more.pop("upgrade")
    if add or upgrade:
        if (add and upgrade) or no_prompts or any(more.values()):
            raise UsageError("A second look or an upgrade keeps the enrolment's engine, PIN and details.")
        return _join(who, factor, files, with_pin, add)
    if with_pin and more["drop_pin"]:
        raise UsageError("Give --pin or --no-pin, not both.")
    station = open_or_make_station()
    known = station.knows(who)
    if not known and _is_a_file(who):
        raise UsageError(f"{who} looks like a file, and not a name. Give the person's name first.")
    if more["replace"] and known:
        confirm(f"Replace the {factor} enrolment of {who}?", yes)
    if not (files or more["consent"] or yes) and factor != "pin" and on_terminal():
        confirm(f"Does {who} agree that a protected template of their {factor} is kept here?", yes)
        more["consent"] = ASKED_AT_THE_TERMINAL
    pin = _new_pin(with_pin or (known and not (more["drop_pin"] or more["number"]) and _asks_for_pin(station, who)))
    ask_pin = _offer_pin if on_terminal() and not yes else None
    sources = sources_of(files, factor)
    made = station.enroll(who, factor, sources, pin=pin, prompts=not no_prompts, ask_pin=ask_pin, **more)
    return _enrolled(made, "Enrolled", _advice(made))


def _join(who: str, factor: str, files: tuple[str, ...], with_pin: bool, add: bool) -> Reply:
    station = open_station()
    pin = current_pin(lambda: station.person(who, exactly=True), factor, with_pin)
    made = (station.add_look if add else station.upgrade)(who, factor, sources_of(files, factor), pin=pin)
    return _enrolled(made, "Added a look to" if add else "Upgraded", None)


def _enrolled(made: Enrolment, done: str, advice: str | None) -> Reply:
    text = f"{done} the {made.modality} of {made.label}, with {made.engine}{' and a PIN' if made.pin else ''}."
    lines = [text if made.engine else f"Enrolled a PIN for {made.label}.", advice, *map(worded, made.warnings)]
    return Reply({**enrolment_data(made), "advice": advice, "warnings": made.warnings}, "\n".join(filter(None, lines)))


@click.command()
@click.argument("who")
@files_argument
@modality_options
@click.option("--forgotten", is_flag=True, help="Enrol them again with a new PIN, without the old one.")
@replies
def pin(who: str, files: tuple[str, ...], face: bool, voice: bool, forgotten: bool) -> Reply:
    """Change or add a PIN, with the person present. The old PIN, if any, is asked for first."""
    station = open_station()
    station.label_of(who)  # Raises unless it is exactly someone's.
    person = station.person(who, exactly=True)
    assert person
    active = sorted((e for e in person.enrolments if e.active), key=lambda enrolment: not enrolment.pin)
    factor = chosen_modality(face, voice) or next((enrolment.modality for enrolment in active), "face")
    old = None if forgotten or not any(e.pin and e.modality == factor for e in active) else ask_secret("The old PIN")
    new, sources = ask_secret("The new PIN", new=True), sources_of(files, factor)
    if forgotten:
        made = station.reset_pin(person, factor, sources, new_pin=new)
    else:
        made = station.change_pin(person, factor, sources, pin=old, new_pin=new)
    text = " ".join([f"{made.label} has a new PIN.", *map(worded, made.warnings)])
    return Reply({**enrolment_data(made), "warnings": made.warnings}, text)


def _is_a_file(who: str) -> bool:
    """A person's name may well be a folder's too, but it has no file's ending and no path."""
    from reguise.station.rosters.folders import ENDINGS

    if any(ending.search(who) for ending in ENDINGS.values()):
        return True
    with suppress(OSError, ValueError):
        return Path(who).is_file() or (Path(who).is_dir() and os.sep in who)
    return False


def _asks_for_pin(station: Station, who: str) -> bool:
    """On a terminal, someone whose face or voice has a PIN is asked for it even without --pin."""
    person = station.person(who, exactly=True) if on_terminal() else None
    return person is not None and any(e.active and e.pin and e.engine for e in person.enrolments)


def _new_pin(wanted: bool) -> str | None:
    return ask_secret("A PIN", new=True) if wanted else None


def _offer_pin() -> str | None:
    return _new_pin(click.confirm("The kiosk needs a PIN with this enrolment. Add one?", default=True, err=True))


def _advice(made: Enrolment) -> str | None:
    """What a PIN or a better engine would gain."""
    from reguise.frontend import miss_rate

    listing = made.listing
    if listing is None or listing is (best := choices(listing.modality)[0]):
        return None
    helped = miss_rate(listing, with_pin=True)
    pin = "" if made.pin or helped == miss_rate(listing) else f"with a PIN, {helped}; "
    how = f"--engine {best.name}" if best.installed else "`reguise models download`"
    chosen = f"{listing.name} with a PIN" if made.pin else listing.name
    return (
        f"On our test sets, {chosen} turns away {miss_rate(listing, made.pin)} of real attempts; "
        f"{pin}{best.name} ({how}), {miss_rate(best)}."
    )
