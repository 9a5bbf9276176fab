"""`Station`: every verb, for the command line, the windows and scripts.

Those that open a station are in `opening`, and those for backups in `backups.verbs`.
Most verbs import their module when called, so that a command pays only for what it uses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, TypeVar

from reguise.engines.listing import Modality
from reguise.errors import Cause, UsageError
from reguise.settings import Settings
from reguise.station.backups.verbs import BackupVerbs
from reguise.station.history import activity
from reguise.station.history.activity import Event, Selection, days_of
from reguise.station.inputs import PathLike, Secret, as_path, as_secret, as_text
from reguise.station.members import editing, people
from reguise.station.members.people import Enrolment, Person, Who
from reguise.station.opening import quietly
from reguise.station.records import FACTORS, PIN_ONLY, Factor, OperatorRecord, PersonRecord
from reguise.station.upkeep import operator
from reguise.storage.records import STATION
from reguise.storage.store import Progress

if TYPE_CHECKING:
    from reguise.station.attempts.policy import Attempt
    from reguise.station.attempts.sources import Given, Sources
    from reguise.station.enrolments.templates import Reissued
    from reguise.station.history.dossier import Dossier
    from reguise.station.history.reports import Report
    from reguise.station.kiosk.admission import Kiosk
    from reguise.station.kiosk.invitations import Invitation
    from reguise.station.kiosk.presence import Guest, Presence
    from reguise.station.rosters.importing import Imported

Day = date | str
T = TypeVar("T")

UNKNOWN_MODALITY = Cause("unknown-modality", "A modality is 'face' or 'voice', or 'pin' for a PIN alone; got {got}.")
PIN_HAS_NO_LOOKS = Cause("pin-has-no-looks", "Only a face or a voice can be given a second look, or upgraded.")


class Station(BackupVerbs):
    """One machine's people and keys. Threads and processes may share a station; each call sees it as it is now.

    Every failure is a `ReguiseError`. A modality is "face" or "voice", or "pin" for a PIN alone. A person is given by
    number, by a name that only they have, by id, or as a `Person`. Leaving `sources` out means a live capture.
    """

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
            _factor(modality), engine, as_secret(pin), ask_pin, drop_pin, prompts, replace, details
        )
        return enrolling.enroll(self.store, name, request, _given(sources))

    def add_look(self, who: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None) -> Enrolment:
        """Add a second look, such as glasses. Raises `Rejected` unless it matches the enrolment."""
        from reguise.station.enrolments import changing

        return changing.add_look(self.store, who, _modality(modality), _given(sources), as_secret(pin))

    def upgrade(self, who: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None) -> Enrolment:
        """Move an enrolment to its engine's newest version. Raises `Rejected` unless the samples match it."""
        from reguise.station.enrolments import changing

        return changing.upgrade(self.store, who, _modality(modality), _given(sources), as_secret(pin))

    def verify(
        self, name: Who, modality: str, sources: Sources = ..., *, pin: Secret | None = None, trial: bool = False
    ) -> Attempt:
        """Make one comparison, on all the sources together. A `trial` of a new enrolment is logged as no visit."""
        from reguise.station.attempts import running

        action = activity.Action.TEST if trial else activity.Action.VERIFY
        return running.verify(self.store, name, _factor(modality), _given(sources), as_secret(pin), action)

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
        return changing.change_pin(self.store, who, factor, _given(sources), as_secret(pin), new)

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
        progress: Progress = quietly,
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

    def reissue_all(self, progress: Progress = quietly) -> Reissued:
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

    def _backed_up(self, result: T) -> T:
        self.back_up_if_due()
        return result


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
