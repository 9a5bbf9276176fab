"""`reguise list`, `reissue`, `revoke`, `remove` and `unlock`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

import click

from reguise.cli.common import Reply, confirm, progress, replies, table, yes_option
from reguise.cli.opening import open_station
from reguise.engines.catalogue import Modality
from reguise.errors import StationError, UsageError

if TYPE_CHECKING:
    from reguise.station.people import Enrolment

_SHOWN = ("name", "modality", "engine", "pin", "looks", "enrolled_at", "key_issued_at", "revoked_at", "last_attempt_at")


def modality_options(command: Callable[..., None]) -> Callable[..., None]:
    face = click.option("--face", is_flag=True, help="The face.")
    return face(click.option("--voice", is_flag=True, help="The voice.")(command))


def chosen_modality(face: bool, voice: bool) -> Modality | None:
    if face and voice:
        raise UsageError("Give --face or --voice, not both.")
    return Modality.FACE if face else Modality.VOICE if voice else None


def enrolment_data(enrolment: Enrolment) -> dict[str, object]:
    return {"state": _state(enrolment), **{field: getattr(enrolment, field) for field in _SHOWN}}


@click.command("list")
@replies
def list_people() -> Reply:
    """Show who is enrolled."""
    people = open_station().people()
    rows = [
        (person.name, e.engine, "yes" if e.pin else "no", _state(e), _when(e.key_issued_at), _when(e.last_attempt_at))
        for person in people
        for e in person.enrolments
    ]
    data = [
        {"name": p.name, "face": p.face and enrolment_data(p.face), "voice": p.voice and enrolment_data(p.voice)}
        for p in people
    ]
    header = ("Name", "Engine", "PIN", "State", "Key issued", "Last attempt")
    return Reply({"people": data}, table(header, rows) if rows else "Nobody is enrolled. See `reguise enroll --help`.")


@click.command()
@click.argument("name", required=False)
@click.option("--all", "everybody", is_flag=True, help="Reissue everybody, and replace the store key.")
@modality_options
@yes_option
@replies
def reissue(name: str | None, everybody: bool, face: bool, voice: bool, yes: bool) -> Reply:
    """Cancel a template and its key, and issue new ones. Needs no capture and no PIN."""
    from reguise.station.advice import REISSUE_LIMITS

    modality = chosen_modality(face, voice)
    if everybody == (name is not None) or (everybody and modality):
        raise UsageError("Give a name, or --all by itself.")
    station = open_station()
    if name is None:
        with progress("Reissuing") as advance:
            done = station.reissue_all(advance)
        text = f"Reissued every enrolment ({len(done.enrolments):,}), and replaced the store key."
    else:
        done = station.reissue(name, modality)
        text = f"Reissued the {' and '.join(e.modality for e in done.enrolments)} of {done.enrolments[0].name}."
    data = {"reissued": list(map(enrolment_data, done.enrolments)), "problems": done.problems}
    return Reply(
        data, "\n".join([text, REISSUE_LIMITS, *done.problems]), StationError.exit_code if done.problems else 0
    )


@click.command()
@click.argument("name")
@modality_options
@yes_option
@replies
def revoke(name: str, face: bool, voice: bool, yes: bool) -> Reply:
    """Delete a person's templates and keys. They stay listed."""
    modality, station = chosen_modality(face, voice), open_station()
    if station.person(name):
        confirm(f"Revoke {f'the {modality} of ' if modality else ''}{name}? They will have to enrol again.", yes)
    revoked = station.revoke(name, modality)
    return Reply({"name": name, "revoked": revoked}, f"Revoked the {' and '.join(revoked)} of {name}.")


@click.command()
@click.argument("name")
@yes_option
@replies
def remove(name: str, yes: bool) -> Reply:
    """Delete a person, with their templates and keys."""
    station = open_station()
    if station.person(name):
        confirm(f"Remove {name}? This cannot be undone.", yes)
    station.remove(name)
    return Reply({"name": name, "removed": True}, f"Removed {name}.")


@click.command()
@click.argument("name")
@replies
def unlock(name: str) -> Reply:
    """Clear a person's count of failed attempts."""
    open_station().unlock(name)
    return Reply({"name": name, "unlocked": True}, f"Unlocked {name}.")


def _state(enrolment: Enrolment) -> str:
    return "revoked" if not enrolment.active else "locked" if enrolment.locked else "active"


def _when(moment: datetime | None) -> str:
    return moment.astimezone().isoformat(" ", "minutes")[:16] if moment else "never"
