"""What a restore would do to people and their enrolments. Nothing here changes the station."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from reguise.errors import Cause, DamagedRecord, KeyMissing
from reguise.station.backups import matching, merging
from reguise.station.inputs import folded
from reguise.station.members import editing, people, traces
from reguise.station.members.people import Enrolment
from reguise.station.members.traces import RemovalRecord
from reguise.station.records import FACTORS, PIN_ONLY, RESTRICTIONS, EnrolmentRecord, PersonRecord
from reguise.station.versions import Versions
from reguise.storage.records import Amendment, Change, Record
from reguise.storage.session import Session

Held = dict[str, Record]
"""A backup's records about one person, by kind."""

CONFLICT = Cause("conflict", "{name}: both stations changed the {what}. The stricter change stands: {result}.")
_CLASH = "{name} in the backup has the {what} of {other} here, but the two do not come from one record."
CLASH = Cause("clash", f"{_CLASH} They are left out. If they are two people, tell them apart and restore again.")
CLASHING_EDIT = Cause("clashing-edit", f"{_CLASH} Their name, number and account stay as they are here.")
REMOVAL_NOT_TAKEN = Cause(
    "clashing-removal", "The backup's station removed its own {name}, who may be someone else. Yours stays."
)
NAMESAKE = Cause("namesake-added", "{name} comes with the name of someone here. Each then needs their number.")
STAYS_DAMAGED = Cause("stays-damaged", "The record of {name} is damaged, and has changes that the backup lacks.")
_CLASHES = CLASH, CLASHING_EDIT, REMOVAL_NOT_TAKEN
_WHAT = {"until": "last day", "suspended": "suspension", "staff": "role"}


@dataclass
class Restored:
    """People are given by name, with any number."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    """What changes, for each of `changed`."""
    restored: list[Enrolment] = field(default_factory=list)
    kept: list[Enrolment] = field(default_factory=list)
    """The station's own enrolment works and is no older, so it stayed."""
    withheld: list[Enrolment] = field(default_factory=list)
    """Removed, revoked or replaced at this station, and not brought back."""
    events: int = 0
    """How many the activity gains."""
    settings_differ: list[str] = field(default_factory=list)
    """The backup's settings that differ from this station's, and were not taken."""
    warnings: list[Cause] = field(default_factory=list)

    @property
    def conflicts(self) -> list[Cause]:
        return [warning for warning in self.warnings if warning == CONFLICT]

    @property
    def clashes(self) -> list[Cause]:
        return [warning for warning in self.warnings if warning in _CLASHES]

    @property
    def notes(self) -> list[Cause]:
        """The other warnings."""
        return [warning for warning in self.warnings if warning not in (CONFLICT, *_CLASHES)]


class Plan:
    def __init__(self, session: Session, backup: list[Held], bring_back: set[bytes], share_events: bool) -> None:
        self.changes: list[Change] = []
        self.done = Restored()
        self.forgotten: list[PersonRecord] = []
        self.left_out = False
        """Whether the backup has a person or an enrolment that is neither here afterwards nor was removed here."""
        self._session = session
        self._headers = {header.subject: header for header in session.headers_even_if_damaged(PersonRecord.KIND)}
        self._ours = {subject: PersonRecord.even_if_damaged(header) for subject, header in self._headers.items()}
        ids = self._local_ids([PersonRecord.of(held[PersonRecord.KIND]) for held in backup], share_events)
        self._wanted = {ids[subject] for subject in bring_back & ids.keys()}
        self._held = {
            ids[subject]: {kind: replace(record, subject=ids[subject]) for kind, record in held.items()}
            for held in backup
            if (subject := held[PersonRecord.KIND].subject) in ids
        }
        self._theirs = {subject: PersonRecord.of(held[PersonRecord.KIND]) for subject, held in self._held.items()}
        self._own_names = {folded(person.name) for s, person in self._ours.items() if s not in self._theirs}
        merged = self._without_clashes({s: person for s in self._theirs if (person := self._merged(s))})
        for person in merged.values():
            self._store(person)
        self.members = {theirs: own for theirs, own in ids.items() if own in merged and not merged[own].removed}
        """The id here of each person in the backup who is a member afterwards."""

    def _local_ids(self, theirs: list[PersonRecord], share_events: bool) -> dict[bytes, bytes]:
        origins = {origin for person in self._ours.values() for origin in person.origins}
        related = share_events or any(
            not origins.isdisjoint(person.origins)
            or (person.name and not person.origins and person.subject in self._ours)
            for person in theirs
        )
        ids = matching.local_ids(self._ours, theirs, related)
        for person in theirs:
            if person.subject not in ids and not (own := self._ours[person.subject]).removed:
                cause = REMOVAL_NOT_TAKEN(name=own.label) if person.removed else CLASH(name=person.label)
                self.done.warnings.append(cause(what="name", other=own.label))
                self.left_out |= not person.removed
        return ids

    def _merged(self, subject: bytes) -> PersonRecord | None:
        """None for someone who stays out."""
        ours, theirs, wanted = self._ours.get(subject), self._theirs[subject], subject in self._wanted
        if ours is None:
            # Someone like them was removed here. If the backup knows of that, it enrolled them again on purpose.
            removed = theirs.name and traces.removed_as(self._session, theirs.name, theirs.number) - self._theirs.keys()
            too_damaged_to_tell = self._session.has(theirs.KIND, subject)
            if wanted or not (removed or too_damaged_to_tell):
                return theirs
            self._withhold(theirs)
            return None
        if wanted and ours.removed:
            removals = ours.versions("removed").merged(theirs.versions("removed")).changed(False)
            history = theirs.history | {"removed": removals.stored()}
            return replace(theirs, counter=max(ours.counter, theirs.counter) + 1, history=history)
        if self._is_damaged(subject) and not theirs.removed:
            return theirs if wanted or _has_seen(theirs.record(), self._headers[subject]) else ours
        merged = merging.merged_person(ours, theirs)
        if ours.number and merged.name and not merged.number and self._session.has(PIN_ONLY, subject, keyed=True):
            merged = merging.merged_person(ours, theirs, leaving=["number"])
        return merged

    def _withhold(self, person: PersonRecord) -> None:
        held = (record for record in self._held[person.subject].values() if record.key)
        self.done.withheld.extend(people.enrolment_of(person, EnrolmentRecord.of(record)) for record in held)

    def _without_clashes(self, merged: dict[bytes, PersonRecord]) -> dict[bytes, PersonRecord]:
        """Undoing one change of name can make another clash, so this repeats."""
        while found := matching.clashes(self._ours | merged, self._ours, self._theirs):
            for subject, (detail, other) in found.items():
                person, own = merged.pop(subject), self._ours.get(subject)
                stays = own is not None and not own.removed
                cause = CLASHING_EDIT if stays else CLASH
                self.done.warnings.append(cause(name=person.label, what=detail, other=other.label))
                self.left_out = True
                if own and stays and not self._is_damaged(subject):
                    kept = merging.merged_person(own, self._theirs[subject], leaving=matching.IDENTIFYING)
                    if all(kept.value(part) == own.value(part) for part in matching.IDENTIFYING):
                        merged[subject] = kept
        return merged

    def _is_damaged(self, subject: bytes) -> bool:
        return subject in self._headers and not self._headers[subject].head and not self._ours[subject].removed

    def _store(self, person: PersonRecord) -> None:
        subject = person.subject
        ours, theirs, held = self._ours.get(subject), self._theirs[subject], self._held[subject]
        if person.removed:
            self._remove(person, ours, held.get(RemovalRecord.KIND))
            self._withhold(theirs)
        elif person is ours:
            self.left_out = True
            self.done.warnings.append(STAYS_DAMAGED(name=theirs.label))
        else:
            self._store_member(person, ours, theirs)

    def _store_member(self, person: PersonRecord, ours: PersonRecord | None, theirs: PersonRecord) -> None:
        subject, held = person.subject, self._held[person.subject]
        removals = person.versions("removed")
        ours_stands = ours is not None and not ours.removed and merging.stands(ours, "removed", removals)
        if ours and not ours_stands:
            self.changes += editing.erasing(self._session, subject)
        damaged = self._is_damaged(subject)
        self.changes += [person.record()] if person != ours or damaged else []
        sentences = ["Mended." if damaged else "Brought back."]
        if ours and ours_stands and not damaged:
            sentences = [editing.describe_change(ours, person)]
            for detail in merging.person_conflicts(ours, person):
                what, result = _WHAT.get(detail, detail), _worded(person, detail)
                self.done.warnings.append(CONFLICT(name=person.label, what=what, result=result))
        if subject in self._wanted or (not theirs.removed and merging.stands(theirs, "removed", removals)):
            sentences += self._merge_records(person, held, ours_stands)
        else:
            self._withhold(theirs)
        if ours is None or ours.removed:
            self.done.added.append(person.label)
            if folded(person.name) in self._own_names:
                self.done.warnings.append(NAMESAKE(name=person.label))
        elif details := " ".join(filter(None, sentences)):
            self.done.changed.append(person.label)
            self.done.details[person.label] = details

    def _remove(self, gone: PersonRecord, ours: PersonRecord | None, their_trace: Record | None) -> None:
        own_trace = self._session.header_even_if_damaged(RemovalRecord.KIND, gone.subject)
        known = set(own_trace.labels if own_trace else ())
        hashes = known.union(their_trace.labels if their_trace else ())
        if ours and not ours.removed:
            self.changes += editing.erasing(self._session, gone.subject)
            self.forgotten.append(ours)
            self.done.removed.append(ours.label)
            hashes.update(RemovalRecord.about(ours).hashes)
            if gone.versions("removed").disputed:
                self.done.warnings.append(CONFLICT(name=ours.label, what="membership", result="removed"))
        if gone != ours or not self._headers[gone.subject].head:
            self.changes.append(gone.record())
        if hashes != known or (own_trace and not own_trace.head):
            self.changes.append(RemovalRecord(subject=gone.subject, hashes=sorted(hashes)).record())

    def _merge_records(self, person: PersonRecord, held: Held, here: bool) -> list[str]:
        """Says what changes. A record with no rank, such as a count of failures, comes only with its person."""
        kinds = {*FACTORS, *held} - {PersonRecord.KIND} if here else ()
        own = {kind: header for kind in kinds if (header := self._session.header_even_if_damaged(kind, person.subject))}
        for kind, record in held.items():
            if kind not in (PersonRecord.KIND, *FACTORS):
                header = own.get(kind)
                newer = header is None or (header.rank, bool(header.head)) < (record.rank, True)
                self.changes += [record] if (newer if record.rank else not here) else []
        ours = {str(f): EnrolmentRecord.of(own[f]) for f in FACTORS if f in own and own[f].head}
        theirs, sentences = {str(f): EnrolmentRecord.of(held[f]) for f in FACTORS if f in held}, []
        for factor in FACTORS:
            header, incoming = own.get(factor), theirs.get(factor)
            if incoming is None and factor in ours:
                incoming = merging.stand_in(ours[factor], ours, theirs)
            elif incoming and header is None and (stand_in := merging.stand_in(incoming, theirs, ours)):
                header = stand_in.record()
            sentences += [self._merge_enrolment(person, incoming, header)] if incoming else []
        return sentences

    def _merge_enrolment(self, person: PersonRecord, theirs: EnrolmentRecord, header: Record | None) -> str:
        what = "PIN" if theirs.factor == PIN_ONLY else theirs.factor
        ours = EnrolmentRecord.even_if_damaged(header) if header else None
        works = ours is not None and self._works(ours)
        if header is None or ours is None:
            merged = theirs
        elif person.subject in self._wanted and theirs.active and not works:
            merged = _brought_back(ours, theirs)
        elif works and _only_a_move_out_of_reach(person, ours, theirs):
            merged, self.left_out = ours, True
        elif header.head:
            merged = merging.merged_enrolment(ours, theirs)
            if merging.enrolment_conflict(ours, merged):
                side = "this station's" if merged.edition == ours.edition else "the backup's"
                result = f"{side}{', with its PIN' if merged.pin else ''}" if merged.active else "revoked"
                self.done.warnings.append(CONFLICT(name=person.label, what=f"{what} enrolment", result=result))
            if merged.active and not works and (ours.counter, ours.edition) == (theirs.counter, theirs.edition):
                merged = replace(theirs, history=merged.history)
        else:  # A damaged row from format 1 has no rank, but one that has a key was not revoked.
            keyed = self._session.has(theirs.factor, theirs.subject, keyed=True)
            merged = theirs if (header.rank or keyed) and _has_seen(theirs.record(), header) else ours
        if theirs.active:
            works &= merged.active
            listed = self.done.restored if merged.key else self.done.kept if works else self.done.withheld
            listed.append(people.enrolment_of(person, theirs))
        if merged == ours:
            return ""
        stays = merged.active and not merged.key
        self.changes.append(Amendment(merged.record()) if stays else merged.record())
        if merged.key:
            return f"The backup's {what} enrolment{', with a PIN' if merged.pin and what != 'PIN' else ''}."
        return f"Revoked the {what}." if ours and ours.active and not stays else ""

    def _works(self, record: EnrolmentRecord) -> bool:
        with suppress(DamagedRecord, KeyMissing):
            whole = self._session.get(record.factor, record.subject, whole=True)
            return bool(whole and whole.key)
        return False


def _has_seen(theirs: Record, damaged: Record) -> bool:
    """A damaged record is mended only by one that has been through all its changes."""

    def seen(record: Record, part: str) -> frozenset[int]:
        return Versions.of(record.history.get(part), None).seen

    parts = damaged.history.keys() - {"origins", "first_origin_known"}
    ranked = 1 if damaged.kind == PersonRecord.KIND else 4
    return theirs.rank[:ranked] >= damaged.rank[:ranked] and all(seen(damaged, p) <= seen(theirs, p) for p in parts)


def _only_a_move_out_of_reach(person: PersonRecord, ours: EnrolmentRecord, theirs: EnrolmentRecord) -> bool:
    """Enrolments move to a better engine by themselves. That must not shut anyone out where its models are lacking."""
    same_rules = ours.counter == theirs.counter and all(ours.versions(r) == theirs.versions(r) for r in RESTRICTIONS)
    here, there = (people.enrolment_of(person, copy).lacks_models for copy in (ours, theirs))
    return same_rules and theirs.active and there and not here


def _brought_back(ours: EnrolmentRecord, theirs: EnrolmentRecord) -> EnrolmentRecord:
    """The backup's enrolment as a new change, which follows the revoke on every machine."""
    values = {"pin": theirs.pin, "revoked": False, "template": None}
    history = {p: ours.versions(p).merged(theirs.versions(p)).changed(value).stored() for p, value in values.items()}
    counter, pin_changes = max(ours.counter, theirs.counter) + 1, max(ours.pin_changes, theirs.pin_changes)
    return replace(theirs, counter=counter, pin_changes=pin_changes, history=history)


def _worded(person: PersonRecord, detail: str) -> str:
    return {"suspended": "suspended", "staff": "not staff"}.get(detail) or getattr(person, detail) or "none"
