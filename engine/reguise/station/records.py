"""The station's records, as types. Each change to one goes into its history, by which a restore merges it."""

from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, ClassVar, Literal, Self

from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedRecord
from reguise.settings import SETTINGS, Settings
from reguise.station.inputs import folded, unaccented, with_number
from reguise.station.versions import Versions, new_stamp
from reguise.storage.records import PERSON, STATION, Fields, Rank, Record
from reguise.storage.session import Session

PIN_ONLY: Literal["pin"] = "pin"
Factor = Modality | Literal["pin"]
"""What an enrolment checks: a face, a voice, or for someone who declines biometrics a PIN alone."""
FACTORS: tuple[Factor, ...] = (*Modality, PIN_ONLY)
RESTRICTIONS = ("pin", "revoked")
"""What merges by itself in an enrolment."""

DETAILS = ("name", "number", "until", "suspended", "consent", "account", "staff")
"""The fields of a person that can be edited. Each merges by itself."""

LOCAL_PREFIX = "local-"
"""Kinds that start so are about this machine alone. Every other kind goes into backups."""
BACKUP_KEY = f"{LOCAL_PREFIX}backup-key"
"""The kind whose key is what the backup folder's backups are sealed to."""

DAMAGED_SETTINGS = Cause("damaged-settings", "The settings were altered or damaged.")


@dataclass(frozen=True, kw_only=True)
class Typed:
    """Its fields are a record's head, but for the subject and those marked `repr=False`."""

    KIND: ClassVar[str]
    subject: bytes = STATION
    history: Fields = field(default_factory=dict, repr=False)
    """The `Versions` of each field that was ever changed."""

    @classmethod
    def of(cls, record: Record, **more: Any) -> Self:
        """Fields that a later release added are ignored."""
        known = cls.__dataclass_fields__.keys() & record.head.keys()
        return cls(
            subject=record.subject, **{"history": record.history} | {name: record.head[name] for name in known} | more
        )

    @classmethod
    def read(cls, session: Session, subject: bytes = STATION) -> Self | None:
        record = session.get(cls.KIND, subject)
        return cls.of(record) if record else None

    def rank(self) -> Rank:
        return ()

    def labels(self) -> tuple[str, ...]:
        """What `Session.find` finds it by."""
        return ()

    def record(self) -> Record:
        return Record(
            self.KIND, self.subject, self._head(), rank=self.rank(), labels=self.labels(), history=self.history
        )

    def _head(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name != "subject" and part.repr}


def counter_in(session: Session, kind: str, subject: bytes = STATION) -> int:
    """The counter of a record, even of a damaged one. 0 if there is none."""
    header = session.header_even_if_damaged(kind, subject)
    return int(header.rank[0]) if header and header.rank else 0


@dataclass(frozen=True, kw_only=True)
class PersonRecord(Typed):
    """The subject is the person's id. Of someone who was removed, only that and the removal are kept."""

    KIND = PERSON
    counter: int = 1
    removed: bool = False
    name: str = ""
    number: str | None = None
    until: str | None = None
    """The last day on which they are admitted, as year-month-day."""
    suspended: bool = False
    consent: str | None = None
    """How it was given."""
    consent_at: float | None = None
    account: str | None = None
    staff: bool = False
    former_names: list[str] = field(default_factory=list)
    former_numbers: list[str] = field(default_factory=list)

    @classmethod
    def even_if_damaged(cls, header: Record) -> Self:
        """Of a damaged record, the labels give the name, number and account, less their case and accents."""
        if header.head:
            return cls.of(header)
        labelled = dict(label.split(":", 1) for label in header.labels if not label.startswith("former:"))
        return cls.of(header, counter=int(header.rank[0]) if header.rank else 1, removed=not labelled, **labelled)

    @property
    def last_day(self) -> date | None:
        return date.fromisoformat(self.until) if self.until else None

    @property
    def label(self) -> str:
        return with_number(self.name, self.number)

    @property
    def origins(self) -> list[int]:
        """Stamps of their earliest known enrolments, if their id is from format 1, in which namesakes shared one."""
        return list(self.history.get("origins", ()))

    @property
    def first_origin_known(self) -> bool:
        return bool(self.history.get("first_origin_known"))

    def value(self, detail: str) -> Any:
        """A consent merges together with its time."""
        return self.consent and [self.consent, self.consent_at] if detail == "consent" else getattr(self, detail)

    def versions(self, detail: str) -> Versions:
        return Versions.of(self.history.get(detail), False if detail == "removed" else self.value(detail))

    def edited(self, detail: str) -> bool:
        """Whether an operator has changed one of `DETAILS` since the person was added, or last updated by a roster.

        Putting the last day later does not count, since a roster that moves it again undoes no restriction.
        """
        return any(version.by_hand for version in self.versions(detail).current)

    def following(self, before: "PersonRecord", *, by_hand: bool = True) -> Self:
        """These details, as the next version of a stored record."""
        counter, extended = before.counter + 1, (self.last_day or date.max) > (before.last_day or date.max)
        changes = {
            detail: before.versions(detail)
            .changed(self.value(detail), by_hand=by_hand and not (detail == "until" and extended), step=counter)
            .stored()
            for detail in DETAILS
            if before.counter and before.value(detail) != self.value(detail)
        }
        return replace(
            self,
            counter=counter,
            history=before.history | changes,
            former_names=sorted({*before.former_names, before.name} - {self.name, ""}),
            former_numbers=sorted({*before.former_numbers, before.number or ""} - {self.number, ""}),
        )

    def gone(self) -> "PersonRecord":
        """What is kept once they are removed."""
        history = {part: self.history[part] for part in self.history.keys() - set(DETAILS)}
        history["removed"] = self.versions("removed").changed(True).stored()
        return PersonRecord(subject=self.subject, counter=self.counter + 1, removed=True, history=history)

    def rank(self) -> Rank:
        return self.counter, self.removed

    def labels(self) -> tuple[str, ...]:
        known = ((name_label, self.name), (number_label, self.number), (account_label, self.account))
        former = map(former_label, (*self.former_names, *self.former_numbers))
        return *(label(text) for label, text in known if text), *former


def name_label(name: str) -> str:
    return f"name:{unaccented(name)}"


def number_label(number: str) -> str:
    return f"number:{folded(number)}"


def former_label(name_or_number: str) -> str:
    return f"former:{folded(name_or_number)}"


def account_label(account: str) -> str:
    return f"account:{account}"


@dataclass(frozen=True, kw_only=True)
class EnrolmentRecord(Typed):
    """Its kind is its factor. A revoked one has no template or key, and one without `enrolled_at` is not listed."""

    factor: Factor = field(repr=False)
    counter: int = 1
    """Raised by each revoke and each new enrolment, but not by an upgrade."""
    revision: int = 0
    """Raised by `changed`."""
    upgrades: int = 0
    engine: str = ""
    version: int = 0
    pin: bool = False
    pin_changes: int = 0
    """Carried on by a replacement, so that a changed PIN outranks an enrolment that was made apart with the old one."""
    prompts: bool = True
    """False for someone who cannot answer the liveness prompts, and types a PIN instead."""
    needs_pin: bool = False
    """Whether the engine found this person too hard to tell from others without a PIN."""
    looks: int = 1
    weight: float = 1.0
    """What scales the template back to the sum of its looks."""
    edition: float = field(default_factory=new_stamp)
    """Drawn at each change but a reissue or learning, so that every machine breaks a tie alike."""
    learned: int = 0
    """How many attempts have taught it."""
    learned_edition: int = 0
    """As `edition`, for learning."""
    learned_nonce: str = ""
    facts: dict[str, float] = field(default_factory=dict)
    """What it was made with, as its engine measured it."""
    enrolled_at: float | None = None
    key_issued_at: float | None = None
    revoked_at: float | None = None
    shape: list[int] = field(default_factory=list)
    template_digest: str = ""
    template: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, record: Record, **more: Any) -> Self:
        factor = PIN_ONLY if record.kind == PIN_ONLY else Modality(record.kind)
        return super().of(record, factor=factor, template=record.body, key=record.key, **more)

    @staticmethod
    def had_pin(header: Record | None) -> bool:
        """As the third number of the rank tells, even of a damaged record."""
        return header is not None and any(header.rank[2:3])

    @property
    def active(self) -> bool:
        return self.enrolled_at is not None and self.revoked_at is None

    def changed(self, **changes: Any) -> Self:
        """The change goes into the history, with a note if it raises `pin_changes` or sets `revoked_at`."""
        new = replace(self, edition=new_stamp(), revision=self.revision + 1, **changes)._noting("template", None)
        new = new._noting("pin", new.pin) if new.pin_changes > self.pin_changes else new
        return new._noting("revoked", True) if changes.get("revoked_at") else new

    def taught(self, **changes: Any) -> Self:
        """After learning from one attempt. In a merge, this loses to anything that went through `changed`."""
        return replace(self, learned=self.learned + 1, learned_edition=new_stamp(), **changes)

    def succeeding(self, session: Session, subject: bytes, *, same_pin: bool = False, new_pin: bool = False) -> Self:
        """A new enrolment, in the place of any that the person had.

        With `same_pin` it is an upgrade, which the old template vouched for. In a merge, that loses to other changes.
        With `new_pin` it counts as a change of PIN.
        """
        old = self.even_if_damaged(
            session.header_even_if_damaged(self.factor, subject) or Record(self.factor, subject, {})
        )
        new = replace(self, subject=subject, pin_changes=old.pin_changes + new_pin, revision=old.revision)
        new = replace(new, counter=old.counter + (not same_pin), upgrades=old.upgrades + same_pin, history=old.history)
        new = new._noting("pin", self.pin) if (self.pin or old.restricted("pin")) and not same_pin else new
        new = new._noting("revoked", False) if old.restricted("revoked") else new
        return new._noting("template", None)

    @classmethod
    def even_if_damaged(cls, header: Record) -> Self:
        """Of a damaged record, the rank gives the counts."""
        counter, _, pin, pin_changes = map(int, header.rank[:4] or (0, 0, 0, 0))
        return (
            cls.of(header) if header.head else cls.of(header, counter=counter, pin=bool(pin), pin_changes=pin_changes)
        )

    def versions(self, part: str) -> Versions:
        """Of one of `RESTRICTIONS`, or of the "template", whose versions have no value."""
        return Versions.of(self.history.get(part), False)

    def restricted(self, restriction: str) -> bool:
        return self.versions(restriction).any_true

    def _noting(self, part: str, value: bool | None) -> Self:
        return replace(self, history=self.history | {part: self.versions(part).changed(value).stored()})

    def rank(self) -> Rank:
        """What can still be told of it if it is damaged."""
        return self.counter, not self.active, self.pin, self.pin_changes, self.prompts, self.looks

    def record(self) -> Record:
        return Record(self.factor, self.subject, self._head(), self.template, self.key, self.rank(), (), self.history)


@dataclass(frozen=True, kw_only=True)
class StationRecord(Typed):
    """One of this station's own choices. A restore takes another's only when asked to, or into an unused station."""

    counter: int = 1

    def rank(self) -> Rank:
        return (self.counter,)


@dataclass(frozen=True, kw_only=True)
class SettingsRecord(StationRecord):
    """Settings are kept in the store, so that nobody can loosen them by editing a file."""

    KIND = "settings"
    chosen: dict[str, str] = field(default_factory=dict)
    """What the operator set. Keys that this release does not know are kept, and ignored."""

    @classmethod
    def current(cls, session: Session) -> "SettingsRecord":
        try:
            return cls.read(session) or cls(counter=0)
        except DamagedRecord as error:
            raise DamagedRecord(DAMAGED_SETTINGS) from error

    def settings(self) -> Settings:
        settings = Settings()
        for key in self.chosen.keys() & SETTINGS.keys():
            settings = settings.changed(key, self.chosen[key])
        return settings


def read_settings(session: Session) -> Settings:
    return SettingsRecord.current(session).settings()


@dataclass(frozen=True, kw_only=True)
class OperatorRecord(StationRecord):
    """The operator passphrase, stretched."""

    KIND = "operator"
    salt: str
    hash: str
