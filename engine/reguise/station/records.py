"""The station's records, as types. Each says how it ranks against another version of itself in a restore."""

import hashlib
import secrets
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, ClassVar, Literal, Self

from reguise.engines.listing import Modality
from reguise.errors import Cause, DamagedRecord
from reguise.settings import SETTINGS, Settings
from reguise.station.inputs import folded, unaccented, with_number
from reguise.storage.records import STATION, Rank, Record
from reguise.storage.session import Session

PIN_ONLY: Literal["pin"] = "pin"
Factor = Modality | Literal["pin"]
"""What an enrolment checks: a face, a voice, or for someone who declines biometrics a PIN alone."""
FACTORS: tuple[Factor, ...] = (*Modality, PIN_ONLY)

REMOVAL_STEP = 1_000_000
"""A removal raises a counter by this much, so that no edits made meanwhile on another machine outrank it."""
RESTORED, CHOSEN_HERE = 0, 1
"""The second number in the rank of a `StationRecord`."""
LOCAL_PREFIX = "local-"
"""Kinds that start so are about this machine alone. Every other kind goes into backups."""

DAMAGED_SETTINGS = Cause("damaged-settings", "The settings were altered or damaged.")


@dataclass(frozen=True, kw_only=True)
class Typed:
    """Its fields are a record's head, but for the subject and those marked `repr=False`."""

    KIND: ClassVar[str]
    subject: bytes = STATION

    @classmethod
    def of(cls, record: Record, **more: Any) -> Self:
        """Fields that a later release added are ignored."""
        known = cls.__dataclass_fields__.keys() & record.head.keys()
        return cls(subject=record.subject, **{name: record.head[name] for name in known} | more)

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
        return Record(self.KIND, self.subject, self._head(), rank=self.rank(), labels=self.labels())

    def _head(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name != "subject" and part.repr}


def counter_in(session: Session, kind: str, subject: bytes = STATION) -> int:
    """The counter of a record, even of a damaged one. 0 if there is none."""
    outline = session.outline(kind, subject)
    return int(outline.rank[0]) if outline and outline.rank else 0


@dataclass(frozen=True, kw_only=True)
class PersonRecord(Typed):
    """The subject is the person's id. Of someone who was removed, only that and the counter are kept."""

    KIND = "person"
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

    @property
    def last_day(self) -> date | None:
        return date.fromisoformat(self.until) if self.until else None

    @property
    def label(self) -> str:
        return with_number(self.name, self.number)

    def rank(self) -> Rank:
        """On a tie the stricter state wins, and the digest makes every machine choose alike among the rest."""
        digest = int.from_bytes(hashlib.sha256(ascii(self._head()).encode()).digest()[:6])
        sooner = -(self.last_day or date.max).toordinal()
        return self.counter, self.removed, self.suspended, sooner, not self.account, digest

    def labels(self) -> tuple[str, ...]:
        known = ((name_label, self.name), (number_label, self.number), (account_label, self.account))
        return tuple(label(text) for label, text in known if text)


def name_label(name: str) -> str:
    return f"name:{unaccented(name)}"


def number_label(number: str) -> str:
    return f"number:{folded(number)}"


def account_label(account: str) -> str:
    return f"account:{account}"


@dataclass(frozen=True, kw_only=True)
class EnrolmentRecord(Typed):
    """Its kind is its factor. A revoked one has no template or key, and one without `enrolled_at` is not listed."""

    factor: Factor = field(repr=False)
    counter: int = 1
    """Raised by each new enrolment and each revoke."""
    engine: str = ""
    version: int = 0
    pin: bool = False
    pin_changes: int = 0
    prompts: bool = True
    """False for someone who cannot answer the liveness prompts, and types a PIN instead."""
    needs_pin: bool = False
    """Whether the engine found this person too hard to tell from others without a PIN."""
    looks: int = 1
    weight: float = 1.0
    """What scales the template back to the sum of its looks."""
    edition: float = field(default_factory=lambda: secrets.randbits(48))
    """Drawn at each change but a reissue, so that every machine breaks a tie alike."""
    enrolled_at: float | None = None
    key_issued_at: float | None = None
    revoked_at: float | None = None
    shape: list[int] = field(default_factory=list)
    picture: str = ""
    template: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, record: Record, **more: Any) -> Self:
        factor = PIN_ONLY if record.kind == PIN_ONLY else Modality(record.kind)
        return super().of(record, factor=factor, template=record.body, key=record.key, **more)

    @staticmethod
    def had_pin(outline: Record | None) -> bool:
        """As the third number of the rank tells, even of a damaged record."""
        return outline is not None and any(outline.rank[2:3])

    @property
    def active(self) -> bool:
        return self.enrolled_at is not None and self.revoked_at is None

    def changed(self, **changes: Any) -> Self:
        return replace(self, edition=secrets.randbits(48), **changes)

    def rank(self) -> Rank:
        """Looks and PIN changes count only within one enrolment, so that no number of them outranks its revoke."""
        return self.counter, not self.active, self.pin, self.pin_changes, self.prompts, self.looks, self.edition

    def record(self) -> Record:
        return Record(self.factor, self.subject, self._head(), self.template, self.key, self.rank())


@dataclass(frozen=True, kw_only=True)
class StationRecord(Typed):
    """One of this station's own choices. A restore replaces only those that an earlier restore brought."""

    counter: int = 1

    def rank(self) -> Rank:
        return self.counter, CHOSEN_HERE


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
