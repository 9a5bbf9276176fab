"""Merging two copies of one person or one enrolment. These functions are pure, and consult no clock.

A change that the other copy has seen loses to the later one. Of changes that were made apart, the stricter wins.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from reguise.station.records import DETAILS, RESTRICTIONS, EnrolmentRecord, PersonRecord
from reguise.station.versions import Version, Versions

Enrolments = Mapping[str, EnrolmentRecord]
"""One person's, by factor."""

_STRICTNESS: dict[str, Callable[[Any], int]] = {
    "name": lambda _: 0,
    "number": bool,  # A PIN alone needs one.
    "until": lambda day: -(date.fromisoformat(day) if day else date.max).toordinal(),
    "suspended": bool,
    "consent": lambda consent: not consent,
    "account": lambda account: not account,
    "staff": lambda staff: not staff,
}


def stands(copy: PersonRecord | EnrolmentRecord, restriction: Any, merged: Versions) -> bool:
    """Whether a copy's value for a restriction survives a merge: nothing replaced it, and nothing is stricter."""
    own = copy.versions(restriction).current[0]
    return merged.has(own.stamp) and own.value == merged.any_true


def merged_person(ours: PersonRecord, theirs: PersonRecord, *, leaving: Collection[str] = ()) -> PersonRecord:
    """The details in `leaving` stay as ours. What a removal erased stays erased, even once the person is back."""
    removals = ours.versions("removed").merged(theirs.versions("removed"))
    living = [copy for copy in (ours, theirs) if not copy.removed and stands(copy, "removed", removals)]
    person = _merged_details(ours, theirs, leaving) if len(living) == 2 else next(iter(living), None)
    if person:
        removals = removals.led_by(max(copy.versions("removed").current[0] for copy in living))
    person = person or PersonRecord(subject=ours.subject, removed=True)
    history = person.history | ({"removed": removals.stored()} if removals.ever_changed else {})
    if origins := sorted({*ours.origins, *theirs.origins}):
        history |= {"origins": origins, "first_origin_known": ours.first_origin_known or theirs.first_origin_known}
    return replace(person, counter=max(ours.counter, theirs.counter), history=history)


def person_conflicts(ours: PersonRecord, merged: PersonRecord) -> list[str]:
    """The details that this merge found to have been changed apart, to different values."""
    return [
        detail
        for detail in DETAILS
        if merged.versions(detail).disputed and merged.versions(detail).seen != ours.versions(detail).seen
    ]


def _merged_details(ours: PersonRecord, theirs: PersonRecord, leaving: Collection[str]) -> PersonRecord:
    history, values = dict(ours.history), dict[str, Any]()
    for detail in set(DETAILS).difference(leaving):
        versions = ours.versions(detail).merged(theirs.versions(detail))
        winner = _strictest(detail, versions)
        values[detail] = winner.value
        history |= {detail: versions.led_by(winner).stored()} if versions.ever_changed else {}
    values["consent"], values["consent_at"] = values["consent"] or (None, None)
    person = replace(ours, history=history, **values)
    known = (ours,) if leaving else (ours, theirs)
    names = {name for copy in known for name in (copy.name, *copy.former_names)}
    numbers = {number for copy in known for number in (copy.number, *copy.former_numbers) if number}
    return replace(person, former_names=sorted(names - {person.name}), former_numbers=sorted(numbers - {person.number}))


def _strictest(detail: str, versions: Versions) -> Version:
    return max(versions.current, key=lambda version: (_STRICTNESS[detail](version.value), version.step, repr(version)))


def merged_enrolment(ours: EnrolmentRecord, theirs: EnrolmentRecord) -> EnrolmentRecord:
    """One copy's template, with both histories.

    A PIN is part of the key, so it cannot move to the other copy's template. If one template lacks a PIN that is in
    force and the other was revoked, neither is kept.
    """
    merged = {part: ours.versions(part).merged(theirs.versions(part)) for part in (*RESTRICTIONS, "template")}
    copies = ours, theirs
    usable = [copy for copy in copies if copy.active and all(stands(copy, r, merged[r]) for r in RESTRICTIONS)]
    if usable:
        winner = max(usable, key=_precedence)
        merged |= {r: merged[r].led_by(winner.versions(r).current[0]) for r in RESTRICTIONS}
    else:
        winner = max(copies, key=lambda copy: (not copy.active, *_precedence(copy)))
        winner = replace(winner, template=None, key=None, template_digest="")
        winner = replace(winner, revoked_at=winner.revoked_at or winner.enrolled_at)
    history = {part: versions.stored() for part, versions in merged.items() if versions.ever_changed}
    return replace(winner, history=history)


def enrolment_conflict(ours: EnrolmentRecord, merged: EnrolmentRecord) -> bool:
    """Whether this merge found that the enrolment was changed on both sides."""
    changed_apart = len(merged.versions("template").current) > 1 or merged.versions("revoked").disputed
    pins_apart = len(merged.versions("pin").current) > 1 and merged.restricted("pin")
    return (changed_apart or pins_apart) and merged.history != ours.history


def _precedence(copy: EnrolmentRecord) -> tuple[float, ...]:
    """Every change raises this, and learning raises only its end."""
    changes = copy.pin_changes, copy.counter, copy.prompts, copy.revision, copy.upgrades, copy.looks, copy.edition
    return *changes, copy.learned, copy.learned_edition


def stand_in(way_in: EnrolmentRecord, beside: Enrolments, other: Enrolments) -> EnrolmentRecord | None:
    """What the `other` station, which has never had this way in, would say of it.

    A new PIN goes on every way in. So one that was made with no PIN or the old one, while the other station set a new
    one, must not become a way round it.
    """
    for factor, guarded in other.items():
        known = beside.get(factor)
        changed = guarded.active and guarded.pin and guarded.pin_changes > (known.pin_changes if known else 0)
        if changed and way_in.active and (not way_in.pin or (known and known.pin)):
            version = guarded.versions("pin").current[0]
            history = {"revoked" if way_in.pin else "pin": Versions((version,), frozenset({version.stamp})).stored()}
            emptied = replace(way_in, template=None, key=None, template_digest="")
            return replace(emptied, revoked_at=way_in.enrolled_at, history=history)
    return None
