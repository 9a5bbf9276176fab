"""Format 3 gives each person and enrolment a history, where format 2 had only a counter.

The activity log tells what each step of a counter was, as far back as it reaches. Stamps are derived, so that two
machines give one change the same stamp. Where the log cannot show that a change to a person was seen, it counts as
made apart, and the stricter value wins a merge.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

from reguise.station.migrations.to_format_2 import REMOVAL_STEP, subject_in_format_1
from reguise.station.records import FACTORS, EnrolmentRecord, PersonRecord
from reguise.station.versions import FIRST, Version, Versions, stamp_of
from reguise.storage.backup_file import Backup
from reguise.storage.records import Amendment, Change, Fields, LogLine, Record
from reguise.storage.session import Session

_LOGGED_AS = {
    "name": ("name",),
    "number": ("number",),
    "until": ("last day",),
    "consent": ("consent",),
    "account": ("account",),
    "suspended": ("Suspended.", "Resumed."),
}
_STEPS_RECALLED = 8


def migrate_store(session: Session) -> Iterable[Change]:
    """Templates, keys and damaged rows stay as they are."""
    old = [record for kind in (PersonRecord.KIND, *FACTORS) for record in session.heads(kind)]
    return map(Amendment, _migrated(old, session.lines(oldest_first=True)))


def migrate_backup(backup: Backup) -> Backup:
    return replace(backup, records=list(_migrated(backup.records, backup.lines)), format=3)


def _migrated(records: list[Record], lines: Iterable[LogLine]) -> Iterator[Record]:
    events, enrolments = defaultdict[str, list[Fields]](list), defaultdict[bytes, list[EnrolmentRecord]](list)
    for line in lines:
        if line.fields["outcome"] == "done":
            events[line.fields.get("person_id", "")].append(line.fields)
    for record in records:
        if record.kind in FACTORS:
            digest = record.head.get("picture") or record.head.get("template_digest", "")
            enrolments[record.subject].append(enrolment := EnrolmentRecord.of(record, template_digest=digest))
            about = [event for event in events[record.subject.hex()] if event["modality"] == record.kind]
            yield replace(enrolment, history=_enrolment_history(enrolment, about)).record()
        elif record.kind != PersonRecord.KIND:
            yield record
    for person in (PersonRecord.of(record) for record in records if record.kind == PersonRecord.KIND):
        about = events[person.subject.hex()]
        history = _removals(person) | _edits(person, about) | _origins(person, enrolments[person.subject], about)
        yield replace(person, history=history).record()


def _removals(person: PersonRecord) -> Fields:
    """Each removal raised the counter by `REMOVAL_STEP`, but for one in a backup of format 1."""
    removals = person.counter // REMOVAL_STEP
    if not removals and not person.removed:  # A station of format 1 outranks its backups.
        seen = frozenset({FIRST, stamp_of("removed", 0, True)})
        return {"removed": Versions((Version(FIRST, False),), seen).stored()} if person.counter > 1 else {}
    stamp = stamp_of("removed", removals, person.removed)
    earlier = {stamp_of("removed", n, state) for n in range(removals) for state in (True, False)}
    seen = frozenset({stamp, stamp_of("removed", removals, True), *earlier, *([FIRST] if removals else [])})
    return {"removed": Versions((Version(stamp, person.removed),), seen).stored()}


def _edits(person: PersonRecord, events: list[Fields]) -> Fields:
    edits, history = [event for event in events if event["action"] == "edit"], {}
    from_format_1 = person.subject == subject_in_format_1(person.name)
    all_logged = person.counter % REMOVAL_STEP - 1 - from_format_1 <= len(edits)
    for detail, words in () if person.removed else _LOGGED_AS.items():
        value = person.value(detail)
        logged = [stamp_of(edit["time"]) for edit in edits if any(word in edit["detail"] for word in words)]
        if logged or not all_logged:
            stamps = [stamp_of(value), *logged]
            version = Version(stamps[-1], value, by_hand=True, step=person.counter)
            history[detail] = Versions((version,), frozenset({FIRST, *stamps})).stored()
    return history


def _origins(person: PersonRecord, enrolments: list[EnrolmentRecord], events: list[Fields]) -> Fields:
    """In format 1 an id was the hash of a name, so only a shared enrolment shows that two records are one person."""
    from_format_1 = any(enrolment.edition == enrolment.enrolled_at for enrolment in enrolments)
    if not (from_format_1 or person.subject == subject_in_format_1(person.name)):
        return {}
    enrolled = [event for event in events if event["action"] == "enroll"]
    times = {*(event["time"] for event in enrolled), *(enrolment.enrolled_at for enrolment in enrolments)} - {None}
    from_first = any("replacing" not in event["detail"] and "a look" not in event["detail"] for event in enrolled)
    return {"origins": sorted(map(stamp_of, times)), "first_origin_known": from_first}


class _Step(NamedTuple):
    """An enrolment or a revoke, each of which raised the counter. The defaults allow for any that the log lacks."""

    logged: bool = False
    revoked: bool = True
    pin: bool = True
    pin_changes: int = 3


def _steps(enrolment: EnrolmentRecord, events: list[Fields]) -> dict[int, _Step]:
    """The last few before the present one, by counter. Format 1 had no counter to match its log with."""
    steps: list[_Step] = []
    for event in [] if enrolment.edition == enrolment.enrolled_at else events:
        if event["action"] == "pin" and steps:
            steps[-1] = steps[-1]._replace(pin_changes=steps[-1].pin_changes + 1)
        elif event["action"] in ("enroll", "revoke") and "a look" not in event["detail"]:
            revoked = event["action"] == "revoke"
            steps.append(_Step(True, revoked, revoked or "with a PIN" in event["detail"], 0))
    earlier = range(enrolment.counter - 1, max(0, enrolment.counter - _STEPS_RECALLED), -1)
    return dict(zip(earlier, chain(reversed(steps[:-1]), repeat(_Step())), strict=False))


def _enrolment_history(enrolment: EnrolmentRecord, events: list[Fields]) -> Fields:
    """A stamp depends only on the counts, so a record has the same one whether or not its log came with it."""

    def pin(counter: int, changes: int, value: bool) -> int:
        return stamp_of("pin", counter, changes) if value else FIRST if counter == 1 else stamp_of("no pin", counter)

    def revoked(counter: int, value: bool) -> int:
        return stamp_of("revoked", counter, value) if value or counter > 1 else FIRST

    now, steps = enrolment.counter, _steps(enrolment, events)
    pins, revokes = set[int](), set[int]()
    for counter, step in (steps | {now: _Step(True, False, enrolment.pin, enrolment.pin_changes)}).items():
        pins |= {pin(counter, 0, False), *(pin(counter, n, step.pin or n > 0) for n in range(step.pin_changes + 1))}
        revokes |= {revoked(counter, True)} if step.revoked else set()
        revoked_since = any(later.logged and later.revoked for after, later in steps.items() if after > counter)
        if revoked_since or not enrolment.active:
            revokes.add(revoked(counter, False))
    current = {
        "pin": (Version(pin(now, enrolment.pin_changes, enrolment.pin), enrolment.pin), pins),
        "revoked": (Version(revoked(now, not enrolment.active), not enrolment.active), revokes),
    }
    versions = {part: Versions((one,), frozenset({one.stamp, *seen})) for part, (one, seen) in current.items()}
    return {part: each.stored() for part, each in versions.items() if each.ever_changed}
