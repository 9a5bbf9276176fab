"""`Station`: every verb, for the command line, the windows and scripts.

Most verbs import their module when called, so that a command pays only for what it uses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedStore, ReguiseError, UsageError
from reguise.settings import Settings, passphrase_from_file
from reguise.station.history import activity
from reguise.station.history.activity import Event, Selection, days_of
from reguise.station.inputs import PathLike, as_path, as_text, check_passphrase, folder_of
from reguise.station.members import editing, people
from reguise.station.members.people import Enrolment, Person, Who
from reguise.station.migrations import MIGRATIONS
from reguise.station.records import BACKUP_KEY, FACTORS, PIN_ONLY, Factor, OperatorRecord, PersonRecord, read_settings
from reguise.station.upkeep import operator
from reguise.storage.backup_file import Backup
from reguise.storage.records import STATION
from reguise.storage.store import Progress, Store, vault_of
from reguise.storage.vault import OS_KEYRING, PASSPHRASE_VAULT, VAULTS, VaultKind

if TYPE_CHECKING:
    from reguise.station.attempts.policy import Attempt
    from reguise.station.attempts.sources import Given, Sources
    from reguise.station.backups.plan import Restored
    from reguise.station.backups.writing import BackedUp
    from reguise.station.enrolments.templates import Reissued
    from reguise.station.history.dossier import Dossier
    from reguise.station.history.reports import Report
    from reguise.station.kiosk.admission import Kiosk
    from reguise.station.kiosk.invitations import Invitation
    from reguise.station.kiosk.presence import Guest, Presence
    from reguise.station.rosters.importing import Imported

Day = date | str
Secret = str | int
T = TypeVar("T")

UNKNOWN_VAULT = Cause("unknown-vault", "Keys go in {known}, and only 'passphrase' takes one; got {keys!r}.")
UNKNOWN_MODALITY = Cause("unknown-modality", "A modality is 'face' or 'voice', or 'pin' for a PIN alone; got {got}.")
PIN_HAS_NO_LOOKS = Cause("pin-has-no-looks", "Only a face or a voice can be given a second look, or upgraded.")
BACKUP_PASSPHRASE_NEEDED = Cause("backup-passphrase-needed", "Restoring from a file needs the backup's passphrase.")


def _quietly(_done: float) -> None:
    """Progress that nobody watches."""


class Station:
    """One machine's people and keys. Threads and processes may share a station; each call sees it as it is now.

    Every failure is a `ReguiseError`. A modality is "face" or "voice", or "pin" for a PIN alone. A person is given by
    number, by a name that only they have, by id, or as a `Person`. Leaving `sources` out means a live capture.
    """

    def __init__(self, folder: PathLike | None = None, passphrase: Secret | None = None) -> None:
        """Open a station: by default the one in REGUISE_HOME, with the passphrase in REGUISE_PASSPHRASE_FILE."""
        if passphrase is None and (kind := vault_of(folder_of(folder))) and kind.needs_passphrase:
            passphrase = passphrase_from_file()
        self.store = Store.open(folder_of(folder), _secret(passphrase), MIGRATIONS)

    @classmethod
    def init(
        cls,
        folder: PathLike | None = None,
        keys: str | None = None,
        passphrase: Secret | None = None,
        *,
        set_aside: bool = False,
    ) -> Self:
        """Make a station, with its keys in the "os" keyring, in the "tpm" or, if given one, under a "passphrase".

        With `set_aside`, the files of a station that no longer opens move to a subfolder first.
        """
        kind = VAULTS.get(keys) if keys else OS_KEYRING if passphrase is None else PASSPHRASE_VAULT
        if kind is None or (passphrase is not None and not kind.needs_passphrase):
            raise UsageError(UNKNOWN_VAULT(known=" or ".join(map(repr, VAULTS)), keys=keys))
        if kind.needs_passphrase and passphrase is None:
            passphrase = passphrase_from_file()
        passphrase = None if passphrase is None else check_passphrase(passphrase)
        station = cls.__new__(cls)
        station.store = Store.create(folder_of(folder), kind, passphrase, MIGRATIONS, set_aside=set_aside)
        return station

    @staticmethod
    def keys_in(folder: PathLike | None = None) -> str | None:
        """The name of the vault in which a folder's station keeps its keys, or None if it has no station."""
        kind = vault_of(folder_of(folder))
        return kind.name if kind else None

    @staticmethod
    def keys_left_in(folder: PathLike | None = None) -> str:
        """Where a station that no longer opens kept its keys, as far as its files tell."""
        with suppress(DamagedStore):
            if kind := vault_of(folder_of(folder)):
                return kind.name
        return next((k for k in VAULTS.values() if k.file and (folder_of(folder) / k.file).exists()), OS_KEYRING).name

    @property
    def folder(self) -> Path:
        return self.store.folder

    def confirm_move(self) -> None:
        """Say that the folder was moved here from another disk. Until then it may be a copy, and changes no key."""
        self.store.confirm_move()

    @property
    def vault(self) -> VaultKind:
        return self.store.kind

    @property
    def recovery_passphrase(self) -> str | None:
        """Of a station that `init` has just made with its keys in the TPM. Show it once: it is kept nowhere."""
        return self.store.vault.recovery_passphrase

    def enroll(
        self,
        name: Who,
        modality: str,
        sources: Sources = ...,
        *,
        engine: str | None = None,
        pin: Secret | None = None,
        replace: bool = False,
        number: str | None = None,
        until: Day | None = None,
        consent: str | None = None,
        prompts: bool = True,
        drop_pin: bool = False,
        ask_pin: Callable[[], str | None] | None = None,
    ) -> Enrolment:
        """Enrol a person, who is added if they are new. Read the result's `warnings`.

        `replace` starts again, and keeps a PIN unless `drop_pin` is set. Without `prompts`, a PIN stands in for the
        liveness prompts. `ask_pin` is called after the capture if no PIN was given and the kiosk would need one.
        """
        from reguise.station.enrolments import enrolling

        typed = {"number": number, "until": until, "consent": consent}
        details = {detail: value for detail, value in typed.items() if value is not None}
        request = enrolling.Request(
            _factor(modality), engine, _secret(pin), ask_pin, drop_pin, prompts, replace, details
        )
        return enrolling.enroll(self.store, name, request, _given(sources))

    def add_look(self, who: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None) -> Enrolment:
        """Add a second look, such as glasses. Raises `Rejected` unless it matches the enrolment."""
        from reguise.station.enrolments import changing

        return changing.add_look(self.store, who, _modality(modality), _given(sources), _secret(pin))

    def upgrade(self, who: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None) -> Enrolment:
        """Move an enrolment to its engine's newest version. Raises `Rejected` unless the samples match it."""
        from reguise.station.enrolments import changing

        return changing.upgrade(self.store, who, _modality(modality), _given(sources), _secret(pin))

    def verify(
        self, name: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None, trial: bool = False
    ) -> Attempt:
        """Make one comparison, on all the sources together. A `trial` of a new enrolment is logged as no visit."""
        from reguise.station.attempts import running

        action = activity.Action.TEST if trial else activity.Action.VERIFY
        return running.verify(self.store, name, _factor(modality), _given(sources), _secret(pin), action)

    def identify(self, modality: str | Sources = Modality.FACE, sources: Sources = ...) -> Attempt:
        """Find whose face this is, among those enrolled without a PIN. The modality, "face", may be left out."""
        from reguise.station.attempts import identifying

        if sources is ... and not (isinstance(modality, str) and modality in FACTORS):
            modality, sources = Modality.FACE, modality
        if _factor(modality) != Modality.FACE:
            raise UsageError(identifying.FACES_ONLY)
        return identifying.identify(self.store, _given(sources))

    def change_pin(
        self, who: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None, new_pin: Secret
    ) -> Enrolment:
        """A member changes their PIN, or adds one, by one accepted attempt. Raises `Rejected` otherwise."""
        from reguise.station.enrolments import changing

        factor, new = _factor(modality), as_text(new_pin, "PIN")
        return changing.change_pin(self.store, who, factor, _given(sources), _secret(pin), new)

    def reset_pin(self, who: Who, modality: str, sources: Sources = ..., *, new_pin: Secret) -> Enrolment:
        """For a forgotten PIN: enrol the person again as they were, with a new one."""
        from reguise.station.enrolments import enrolling

        return enrolling.reset_pin(self.store, who, _factor(modality), _given(sources), as_text(new_pin, "PIN"))

    def import_people(
        self,
        path: PathLike,
        consent: str,
        *,
        update: bool = False,
        columns: Mapping[str, str] | None = None,
        dates: str | None = None,
        encoding: str | None = None,
        dry_run: bool = False,
        previewed: Imported | None = None,
        progress: Progress = _quietly,
    ) -> Imported:
        """Add the people of a folder or a roster. `consent` says how they agreed. Only `update` changes a member.

        A dry run reads no media. Give its result as `previewed`, and nothing is done that it did not show.
        """
        from reguise.station.rosters.importing import import_people
        from reguise.station.rosters.rows import RosterHints

        source = as_path(path), consent, RosterHints(columns or {}, dates, encoding)
        return import_people(
            self.store, *source, update=update, dry_run=dry_run, previewed=previewed, progress=progress
        )

    def export_people(self, path: PathLike, chosen: Iterable[Person] | None = None) -> None:
        from reguise.station.rosters.tables import write_roster

        write_roster(as_path(path), self.people() if chosen is None else chosen)

    def edit(self, who: Who, **details: Any) -> Person:
        """Change `name`, `number`, `until`, `suspended`, `consent`, `account` or `staff`. None clears one."""
        return editing.edit(self.store, [who], details)[0]

    def edit_all(self, chosen: Iterable[Who], **details: Any) -> list[Person]:
        return editing.edit(self.store, list(chosen), details)

    def reissue(self, name: Who, modality: str | None = None) -> Reissued:
        """Put a person's templates under new keys, and delete the old ones."""
        from reguise.station.enrolments import templates

        return self._backed_up(templates.reissue(self.store, name, None if modality is None else _factor(modality)))

    def reissue_all(self, progress: Progress = _quietly) -> Reissued:
        """Reissue everybody, and replace the store key."""
        from reguise.station.enrolments import templates

        return self._backed_up(templates.reissue_all(self.store, progress))

    def revoke(self, name: Who, modality: str | None = None) -> list[Factor]:
        """Delete a person's templates and keys. They stay listed."""
        return self._backed_up(editing.revoke(self.store, name, None if modality is None else _factor(modality)))

    def remove(self, name: Who, *others: Who) -> None:
        """Delete people, and take them out of the activity."""
        editing.remove(self.store, [name, *others])
        self.back_up_if_due()

    def unlock(self, name: Who) -> None:
        editing.unlock(self.store, name)

    def unlock_identification(self) -> None:
        editing.unlock_identification(self.store)

    def people(self, search: str = "") -> list[Person]:
        with self.store.session() as session:
            everyone = people.everyone(session)
        return [person for person in everyone if person.matches(search)] if search else everyone

    def person(self, name: Who, *, exactly: bool = False) -> Person | None:
        """Raises `AmbiguousName` if several fit. Ask `exactly` before changing whoever is found: accents then count."""
        with self.store.session() as session:
            known = people.candidates(session, name, loosely=not exactly)
            return people.view(session, people.find(session, name, loosely=not exactly)) if known else None

    def knows(self, who: Who) -> bool:
        """Whether anybody fits exactly, even if several do or their record is damaged."""
        with self.store.session() as session:
            return bool(people.candidates(session, who))

    def label_of(self, who: Who) -> str:
        """The name and number of the one person whom a change to `who` would act on. Raises if there is none."""
        with self.store.session() as session:
            return PersonRecord.of(people.header_of(session, who)).label or people.shown(who)

    def show(self, who: Who) -> Dossier:
        """Everything that is held on a person."""
        from reguise.station.history.dossier import dossier_of

        with self.store.session() as session:
            return dossier_of(session, people.find(session, who, loosely=True))

    def log(
        self,
        search: str = "",
        *,
        action: str | None = None,
        before: int | None = None,
        after: int = 0,
        limit: int | None = 100,
        start: Day | None = None,
        end: Day | None = None,
        who: Who | None = None,
    ) -> list[Event]:
        """A page of the activity, newest first. The days `start` and `end` both count."""
        with self.store.session() as session:
            person_id = None if who is None else people.header_of(session, who, loosely=True).subject.hex()
            wanted = Selection(as_text(search, "search"), action, *days_of(start, end), person_id, before, after)
            return activity.events(session, wanted, limit)

    def report(self, start: Day | None = None, end: Day | None = None) -> Report:
        from reguise.station.history import reports

        return reports.report(self.log(limit=None, start=start), *days_of(start, end))

    def settings(self) -> Settings:
        with self.store.session() as session:
            return read_settings(session)

    def config(self, key: str, value: object) -> Settings:
        """Change a setting."""
        if str(key).replace("_", "-") == "backup-folder":
            self.set_backup_folder(as_path(value) if value else None)
            return self.settings()
        return operator.change_setting(self.store, key, value)

    def reset_config(self) -> None:
        operator.reset_settings(self.store)

    def has_operator_passphrase(self) -> bool:
        with self.store.session() as session:
            return session.has(OperatorRecord.KIND, STATION)

    def set_operator_passphrase(self, passphrase: str) -> None:
        operator.set_passphrase(self.store, passphrase)

    def require_operator(self, passphrase: str, purpose: str) -> None:
        """Raise `Rejected` or `Locked` unless this is the operator passphrase. `purpose` goes in the log."""
        operator.require_passphrase(self.store, passphrase, purpose)

    def invite(self, chosen: Who | Iterable[Who]) -> list[Invitation]:
        """One-time codes, with which members enrol themselves at the kiosk. A new code cancels their last."""
        from reguise.station.kiosk import invitations

        return invitations.invite(
            self.store, [chosen] if isinstance(chosen, str | Person) else chosen, lambda made: made
        )

    def invited(self) -> dict[str, date]:
        """The last day of each code that is still good, by its person's id."""
        from reguise.station.kiosk import invitations

        return invitations.invited(self.store)

    def here(self) -> list[Presence]:
        """Who has come in and not left."""
        from reguise.station.kiosk import presence

        return presence.here(self.store)

    def check_out(self, who: Who | Presence) -> Presence:
        from reguise.station.kiosk import presence

        return presence.check_out(self.store, who)

    def guests(self, search: str = "") -> list[Guest]:
        from reguise.station.kiosk import presence

        return presence.guests(self.store, as_text(search, "search"))

    def forget_guest(self, name: str) -> None:
        """Take a guest's name out of the log."""
        from reguise.station.kiosk import presence

        presence.forget_guest(self.store, name)

    def kiosk(self, *, once: bool = False) -> Kiosk:
        from reguise.station.kiosk.admission import Kiosk

        if not self.has_operator_passphrase():
            raise UsageError(operator.NO_OPERATOR)
        return Kiosk(self.store, once=once)

    def backup(self, path: PathLike, passphrase: str, progress: Progress = _quietly) -> BackedUp:
        """Write everything, keys included, to one file under a passphrase of its own."""
        from reguise.station.backups import writing

        return writing.back_up(self.store, as_path(path), passphrase, progress)

    @staticmethod
    def read_backup(path: PathLike, passphrase: Secret) -> Backup:
        from reguise.station.backups import writing

        return writing.read(as_path(path), as_text(passphrase, "passphrase"))

    def restore(
        self,
        contents: Backup | PathLike,
        bring_back: Iterable[str] = (),
        *,
        passphrase: Secret | None = None,
        dry_run: bool = False,
        take_settings: bool = False,
    ) -> Restored:
        """Merge a backup in. People removed or revoked here stay so, unless they are named in `bring_back`.

        Its settings, logo and operator passphrase come only with `take_settings`, or into an unused station.
        """
        from reguise.station.backups import folder, restoring

        if not isinstance(contents, Backup):
            if passphrase is None:
                raise UsageError(BACKUP_PASSPHRASE_NEEDED)
            contents = self.read_backup(contents, passphrase)
        whos = [bring_back] if isinstance(bring_back, str) else bring_back
        done = restoring.restore(self.store, contents, whos, dry_run=dry_run, take_settings=take_settings)
        if not dry_run:
            folder.back_up_if_due(self.store, even_today=bool(done.added or done.changed))
        return done

    def set_backup_folder(self, folder: PathLike | None, passphrase: Secret | None = None) -> BackedUp | None:
        """Back up there now, and from now on. The passphrase is needed once. No folder turns these backups off."""
        from reguise.station.backups import folder as backup_folder

        return backup_folder.choose(self.store, folder, _secret(passphrase))

    def has_backup_passphrase(self) -> bool:
        with self.store.session() as session:
            return session.has(BACKUP_KEY, STATION)

    def back_up_to_folder(self, progress: Progress = _quietly) -> BackedUp:
        from reguise.station.backups import folder

        return folder.back_up_now(self.store, progress)

    def back_up_if_due(self) -> Cause | None:
        """Keep the backup folder up to date. It raises nothing, and returns what went wrong. Call it at least daily."""
        with suppress(ReguiseError):
            if self.settings().backup_folder:
                from reguise.station.backups import folder

                return folder.back_up_if_due(self.store)
        return None

    def _backed_up(self, result: T) -> T:
        self.back_up_if_due()
        return result


def _secret(typed: Secret | None) -> str | None:
    return None if typed is None else as_text(typed, "PIN or passphrase")


def _factor(text: object) -> Factor:
    if not isinstance(text, str) or text not in FACTORS:
        raise UsageError(UNKNOWN_MODALITY(got=f"{text!r:.60}"))
    return PIN_ONLY if text == PIN_ONLY else Modality(text)


def _modality(text: object) -> Modality:
    if _factor(text) == PIN_ONLY:
        raise UsageError(PIN_HAS_NO_LOOKS)
    return Modality(str(text))


def _given(sources: Sources) -> Given:
    from reguise.station.attempts.sources import given

    return given(sources)
