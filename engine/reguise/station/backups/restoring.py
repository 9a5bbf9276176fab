"""Merging a backup into a station: working out what would change, and then changing it all at once."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from reguise.errors import Cause, UnknownName
from reguise.station.backups import union
from reguise.station.backups.choices import Unused, is_unused, plan_choices
from reguise.station.backups.plan import Plan, Restored
from reguise.station.enrolments.templates import reissued
from reguise.station.history.activity import Action, event, save
from reguise.station.inputs import cleaned, folded
from reguise.station.members import people, traces
from reguise.station.records import BACKUP_KEY, EnrolmentRecord, PersonRecord, name_label, number_label
from reguise.storage.backup_file import Backup
from reguise.storage.records import STATION, Change, Fields, LogLine, Record
from reguise.storage.session import Session
from reguise.storage.store import Store

NOT_IN_BACKUP = Cause("not-in-backup", "Nobody named {name} is in the backup.")
MAY_HAVE_COME_BACK = Cause(
    "may-have-come-back",
    "This station cannot know what happened after the backup was made, on {day}. Anyone who was removed, revoked, "
    "suspended or given a PIN since then has come back as they were. Check the people who were added.",
)
MODELS_NOT_INSTALLED = Cause(
    "models-not-installed", "{count:,} of these enrolments need models that are not installed."
)
SETTINGS_KEPT = Cause("settings-kept", "This station's own settings stay. The backup's differ in: {settings}.")
FOLDER_NEEDS_PASSPHRASE = Cause("backup-folder-idle", "Choose the backup folder again, to give it a passphrase here.")
SETTINGS_TAKEN = Cause("settings-taken", "These settings come from the backup: {settings}.")


def restore(
    store: Store, backup: Backup, bring_back: Iterable[str], *, dry_run: bool, take_settings: bool = False
) -> Restored:
    wanted = {_named(backup, who) for who in bring_back}
    with store.session() as session:
        knows_nobody = PersonRecord.KIND not in session.kinds()
        plan, lines, gained = planned(session, backup, wanted)
        # Once it holds one station's people, only a backup that shares their past is still that station's.
        unused = is_unused(session) and (knows_nobody or len(gained) < len(backup.lines))
        own = {record.kind: record for record in backup.records if record.subject == STATION}
        choices, done = plan_choices(session, store.folder, own, asked=take_settings, unused=unused), plan.done
        done.settings_differ.extend(choices.kept)
        if knows_nobody and done.added:
            done.warnings.append(MAY_HAVE_COME_BACK(day=people.moment(backup.made_at).astimezone().date()))
        if count := sum(enrolment.lacks_models for enrolment in done.restored):
            done.warnings.append(MODELS_NOT_INSTALLED(count=count))
        for cause, keys in ((SETTINGS_TAKEN, choices.taken), (SETTINGS_KEPT, choices.kept)):
            done.warnings.extend([cause(settings=", ".join(keys))] if keys else [])
        if "backup-folder" in choices.taken and not session.has(BACKUP_KEY, STATION):
            done.warnings.append(FOLDER_NEEDS_PASSPHRASE)
        if not dry_run:
            choices.write_files()
            detail = (
                f"People added: {len(done.added):,}. Changed: {len(done.changed):,}. Removed: {len(done.removed):,}."
            )
            last_line = session.last_line_number() + sum(line.number is None for line in lines) + 1
            changes = [*map(_rewrapped, plan.changes), *choices.changes, *lines]
            changes += [Unused(last_line=last_line).record()] if unused else []
            save(session, *changes, event(Action.RESTORE, detail=detail))
    return done


def planned(session: Session, backup: Backup, bring_back: set[bytes]) -> tuple[Plan, list[LogLine], list[Fields]]:
    """What would become of people, the lines of the activity that would be written, and the events that are new."""
    by_subject = defaultdict[bytes, dict[str, Record]](dict)
    for record in backup.records:
        by_subject[record.subject][record.kind] = record
    ours = list(session.lines(oldest_first=True))
    known = {union.identity(line.fields) for line in ours}
    share_events = any(union.identity(line.fields) in known for line in backup.lines)
    plan = Plan(session, [held for held in by_subject.values() if PersonRecord.KIND in held], bring_back, share_events)
    ids = {theirs.hex(): local.hex() for theirs, local in plan.members.items()}
    removed = functools.cache(functools.partial(traces.was_removed, session))

    def as_here(fields: Fields) -> Fields:
        """An event about someone who is not a member here is about nobody."""
        fields = {**fields, "person_id": ids.get(fields["person_id"], "")} if fields.get("person_id") else fields
        return {**fields, "name": ""} if fields["name"] and removed(fields["name"]) else fields

    whole, gained = union.joined(ours, (as_here(line.fields) for line in backup.lines))
    gone_ids, gone_names = {p.subject.hex() for p in plan.forgotten}, {folded(p.name) for p in plan.forgotten} - {""}
    for place, fields in enumerate(whole if plan.forgotten else ()):
        if fields.get("person_id") in gone_ids or folded(fields["name"]) in gone_names:
            whole[place] = {**fields, "name": "", "person_id": ""}
    plan.done.events = len(gained)
    return plan, union.rewritten(ours, whole), gained


def _rewrapped(change: Change) -> Change:
    """With a new wrap, since a reissue made after the backup may have cancelled the old one."""
    return reissued(EnrolmentRecord.of(change)).record() if isinstance(change, Record) and change.key else change


def _named(backup: Backup, who: str) -> bytes:
    """By number, id or exact name."""
    text, everyone = cleaned(who), [record for record in backup.records if record.kind == PersonRecord.KIND]
    found = [record for record in everyone if number_label(text) in record.labels or record.subject.hex() == text]
    alike = (record for record in everyone if name_label(text) in record.labels)
    found = found or [record for record in alike if people.spelt(record, text)]
    if not found:
        raise UnknownName(NOT_IN_BACKUP(name=text))
    return people.only(found, text).subject
