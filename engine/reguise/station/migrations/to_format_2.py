"""Format 2 gives each person a record of their own, with an id and a counter."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from reguise.engines.listing import Modality
from reguise.station.records import LOCAL_PREFIX, EnrolmentRecord, OperatorRecord, PersonRecord, SettingsRecord
from reguise.storage.backup_file import Backup
from reguise.storage.records import Amendment, Change, Deletion, LogLine, Record
from reguise.storage.session import Session

REMOVAL_STEP = 1_000_000
"""In format 2, a removal raised a counter by this much."""
_IN_A_BACKUP, _IN_THE_STORE = 1, 2
"""Format 1 had no counters. With these, the station's own state outranks any backup of that format."""
_NOW_LOCAL = ("decoy-face", "decoy-voice", "tally-operator")


def migrate_store(session: Session) -> Iterator[Change]:
    """Heads are rewritten in place. Templates, keys and damaged rows stay as they are."""
    old = [record for kind in session.kinds() for record in session.heads(kind)]
    removed = {record.subject for record in old if record.kind.startswith("removed-")}
    again = {subject for subject in removed if any(session.has(modality, subject) for modality in Modality)}
    new = _records_to_2(old, _IN_THE_STORE, still_here=again)
    places = {(record.kind, record.subject) for record in new}
    yield from (Deletion(r.kind, r.subject) for r in old if (r.kind, r.subject) not in places)
    yield from map(Amendment, new)
    yield from _lines_to_2(session.lines(oldest_first=True), new)


def migrate_backup(backup: Backup) -> Backup:
    records = _records_to_2(backup.records, _IN_A_BACKUP, still_here=set())
    return Backup(records, list(_lines_to_2(backup.lines, records)), backup.made_at, 2)


def _records_to_2(old: list[Record], counter: int, still_here: set[bytes]) -> list[Record]:
    """A person was the records under the hash of a name. That becomes their id, alike on every machine."""
    names = {record.subject: record.head["name"] for record in reversed(old) if record.kind in tuple(Modality)}
    new = [PersonRecord(subject=subject, counter=counter, name=name).record() for subject, name in names.items()]
    removed, places = set(), {(record.kind, record.subject) for record in old}
    for record in old:
        if record.kind in tuple(Modality):
            enrolment = EnrolmentRecord.of(record, counter=counter, edition=record.head["enrolled_at"])
            new.append(replace(enrolment, weight=enrolment.looks, template_digest=record.head["picture"]).record())
        elif record.kind.startswith("removed-") and (record.subject in names or record.subject in still_here):
            factor = Modality(record.kind.removeprefix("removed-"))
            if (factor, record.subject) not in places:
                new.append(EnrolmentRecord(subject=record.subject, factor=factor, counter=counter, edition=0).record())
        elif record.kind.startswith("removed-"):
            removed.add(record.subject)
        elif record.kind == SettingsRecord.KIND:
            new.append(SettingsRecord(counter=counter, chosen=record.head).record())
        elif record.kind == OperatorRecord.KIND:
            new.append(OperatorRecord.of(record, counter=counter).record())
        else:
            new.append(replace(record, kind=LOCAL_PREFIX + record.kind) if record.kind in _NOW_LOCAL else record)
    # In format 1 a name could be enrolled again after its removal, so there a removal outranks only its equals.
    gone = counter + (REMOVAL_STEP if counter == _IN_THE_STORE else 0)
    return new + [PersonRecord(subject=subject, counter=gone, removed=True).record() for subject in removed]


def _lines_to_2(lines: Iterable[LogLine], records: list[Record]) -> Iterator[LogLine]:
    """An event named its person. It gets their id instead, unless they were removed since."""
    members = {record.subject for record in records if record.kind == PersonRecord.KIND and record.labels}
    lines = list(lines)
    last_removal = {
        subject_in_format_1(line.fields["name"]): place
        for place, line in enumerate(lines)
        if line.fields["action"] == "remove"
    }
    for place, line in enumerate(lines):
        name = line.fields["name"]
        subject = subject_in_format_1(name)
        if name and subject in members and place > last_removal.get(subject, -1):
            detail = line.fields["detail"].replace(f" of {name} ", " of this person ")
            line = replace(line, fields={**line.fields, "name": "", "person_id": subject.hex(), "detail": detail})
        yield line


def subject_in_format_1(name: str) -> bytes:
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return hashlib.sha256(" ".join(folded.lower().split()).encode()).digest()
