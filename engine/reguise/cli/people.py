"""`reguise list`, `show`, `edit`, `reissue`, `revoke`, `remove` and `unlock`."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reguise.cli.capturing import chosen_modality, modality_options
from reguise.cli.common import (
    Reply,
    confirm,
    csv_option,
    document_reply,
    progress,
    replies,
    save_option,
    table,
    yes_option,
)
from reguise.cli.opening import open_station
from reguise.cli.wording import listed
from reguise.errors import StationError, UsageError

if TYPE_CHECKING:
    from reguise import Enrolment, Person

_SHOWN = (
    *("name", "number", "modality", "engine", "version", "pin", "prompts", "looks"),
    *("enrolled_at", "key_issued_at", "revoked_at", "last_attempt_at", "failures"),
)
_DETAILS = ("id", "name", "number", "until", "expired", "suspended", "consent", "account", "staff", "damaged")


def enrolment_data(enrolment: Enrolment) -> dict[str, object]:
    return {"state": _state(enrolment), **{field: getattr(enrolment, field) for field in _SHOWN}}


def person_data(person: Person) -> dict[str, object]:
    enrolments = {"face": person.face, "voice": person.voice, "pin_only": person.pin_only}
    details = {field: getattr(person, field) for field in _DETAILS}
    return details | {factor: enrolment and enrolment_data(enrolment) for factor, enrolment in enrolments.items()}


@click.command("list")
@click.argument("search", default="")
@csv_option
@replies
def list_people(search: str, csv_file: Path | None) -> Reply:
    """Show who is enrolled. With SEARCH, only those whose name or number has it."""
    station = open_station()
    people = station.people(search)
    if csv_file:
        station.export_people(csv_file, people)
        return Reply({"file": str(csv_file), "people": len(people)}, f"Wrote {csv_file}. People: {len(people):,}.")
    header = ("Name", "Number", "Until", "Engine", "PIN", "State", "Key issued", "Last attempt")
    rows = [(p.name, p.number or "", p.until or "", *cells) for p in people for cells in _cells(p)]
    empty = "Nobody fits that." if search else "Nobody is enrolled. See `reguise enroll --help`."
    expired = sum(person.expired for person in people)
    offer = f"\nPast their last day: {expired:,}. `reguise remove --expired` removes them." if expired else ""
    return Reply({"people": list(map(person_data, people))}, table(header, rows) + offer if rows else empty)


@click.command()
@click.argument("who")
@save_option
@replies
def show(who: str, save: Path | None) -> Reply:
    """Show everything that is held on a person, as a reply to give them."""
    held = open_station().show(who)
    return document_reply(held.document(), save, {**person_data(held.person), "events": held.events})


@click.command()
@click.argument("whos", metavar="WHO...", nargs=-1, required=True)
@click.option("--name", help="Their new name.")
@click.option("--number", help="Their member or badge number. Empty for none.")
@click.option("--until", metavar="DATE|never", help="The last day on which they are admitted.")
@click.option("--suspend/--resume", "suspended", default=None, help="Refuse them for now, or no longer.")
@click.option("--staff/--no-staff", default=None, help="Whether they may admit guests, enrol and unlock at the kiosk.")
@click.option("--account", metavar="USER", help="The Linux account that they may log in to. Empty for none.")
@click.option("--consent", metavar="TEXT", help="How they agreed to be enrolled.")
@replies
def edit(whos: tuple[str, ...], **options: str | bool | None) -> Reply:
    """Change a person's details, or those of several. Their templates stay."""
    details = {detail: value for detail, value in options.items() if value is not None}
    if not details:
        raise UsageError("Give something to change, such as --name, --until or --suspend.")
    people = open_station().edit_all(whos, **details)
    lines = [f"{person.label}: {_standing(person)}." for person in people]
    return Reply(
        person_data(people[0]) if len(whos) == 1 else {"people": list(map(person_data, people))}, "\n".join(lines)
    )


@click.command()
@click.argument("name", metavar="[WHO]", required=False)
@click.option("--all", "everybody", is_flag=True, help="Reissue everybody, and replace the store key.")
@modality_options
@yes_option
@replies
def reissue(name: str | None, everybody: bool, face: bool, voice: bool, yes: bool) -> Reply:
    """Cancel a template and its key, and issue new ones. Needs no capture and no PIN."""
    from reguise.frontend import REISSUE_LIMITS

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
        text = f"Reissued the {' and '.join(e.modality for e in done.enrolments)} of {done.enrolments[0].label}."
    data = {"reissued": list(map(enrolment_data, done.enrolments)), "problems": done.problems}
    return Reply(
        data, "\n".join([text, REISSUE_LIMITS, *done.problems]), StationError.exit_code if done.problems else 0
    )


@click.command()
@click.argument("name", metavar="WHO")
@modality_options
@yes_option
@replies
def revoke(name: str, face: bool, voice: bool, yes: bool) -> Reply:
    """Delete a person's templates and keys. They stay listed."""
    modality, station = chosen_modality(face, voice), open_station()
    label = station.label_of(name)
    confirm(f"Revoke {f'the {modality} of ' if modality else ''}{label}? They will have to enrol again.", yes)
    revoked = station.revoke(name, modality)
    return Reply(
        {"name": name, "person": label, "revoked": revoked}, f"Revoked the {' and '.join(revoked)} of {label}."
    )


@click.command()
@click.argument("whos", metavar="WHO...", nargs=-1)
@click.option("--expired", is_flag=True, help="Everyone who is past their last day.")
@yes_option
@replies
def remove(whos: tuple[str, ...], expired: bool, yes: bool) -> Reply:
    """Delete people, with their templates and keys, and take them out of the activity."""
    if expired == bool(whos):
        raise UsageError("Give a name or a number, or --expired by itself.")
    station = open_station()
    chosen: dict[str | Person, str] = {p: p.label for p in station.people() if p.expired} if expired else {}
    chosen |= {who: station.label_of(who) for who in whos}
    if not chosen:
        return Reply({"names": [], "removed": False}, "Nobody is past their last day.")
    names = list(chosen.values())
    confirm(f"Remove {listed(names)}? This cannot be undone.", yes)
    station.remove(*chosen)
    return Reply({"name": (whos or names)[0], "names": names, "removed": True}, f"Removed {listed(names)}.")


@click.command()
@click.argument("name", metavar="[WHO]", required=False)
@click.option("--identify", is_flag=True, help="The station's own count, of faces that were not identified.")
@replies
def unlock(name: str | None, identify: bool) -> Reply:
    """Clear a count of failed attempts."""
    if identify == (name is not None):
        raise UsageError("Give a name or a number, or --identify by itself.")
    station = open_station()
    label = "identification" if name is None else station.label_of(name)
    if name is None:
        station.unlock_identification()
    else:
        station.unlock(name)
    return Reply({"name": name, "unlocked": True}, f"Unlocked {label}.")


def _standing(person: Person) -> str:
    account = person.account and f"login account {person.account}"
    facts = ("suspended" * person.suspended, "staff" * person.staff, f"last day {person.until or 'none'}", account)
    return ", ".join(filter(None, facts))


def _cells(person: Person) -> list[tuple[str, ...]]:
    standing = "suspended" if person.suspended else "expired" if person.expired else ""
    rows = [
        (
            e.engine or "PIN alone",
            "yes" if e.pin else "no",
            standing if standing and e.active else _state(e),
            _when(e.key_issued_at),
            _when(e.last_attempt_at),
        )
        for e in person.enrolments
    ]
    damaged = [(factor, "", "damaged", "", "") for factor in person.damaged]
    return [*rows, *damaged] or [("", "", standing or "not enrolled", "", "")]


def _state(enrolment: Enrolment) -> str:
    return "revoked" if not enrolment.active else "locked" if enrolment.locked else "active"


def _when(moment: datetime | None) -> str:
    return moment.astimezone().isoformat(" ", "minutes")[:16] if moment else "never"
