"""What an attempt comes to, and who may be admitted with nobody watching."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from reguise.engines.listing import Listing
from reguise.errors import Cause, Locked, NotAcquired, Rejected
from reguise.settings import Settings
from reguise.station.members.people import Enrolment, Person, today
from reguise.station.records import PIN_ONLY, PersonRecord

REISSUE_LIMITS = (
    "A reissue cancels a template or a key that leaked alone. If both leaked together, the thief can rebuild features "
    "that still match, and only a new PIN keeps them out."
)

NO_MATCH = Cause("no-match", "The {what} does not match.")
SUSPENDED = Cause("suspended", "This membership is suspended.")
EXPIRED = Cause("expired", "This membership ended on {until}.")

NO_ENROLMENT = Cause("no-enrolment", "Nothing is enrolled yet.")
ALL_REVOKED = Cause("all-revoked", "Every enrolment is revoked.")
UNREADABLE_ENROLMENT = Cause("unreadable-enrolment", "The enrolment is damaged. Restore a backup, or enrol again.")
MODELS_NEEDED = Cause("models-needed", "The enrolment needs models that are not installed.")
NEEDS_BOTH = Cause("needs-both", "The kiosk needs both a face and a voice.")
PIN_REQUIRED_BY_RULE = Cause("pin-required-by-rule", "The kiosk needs a PIN of everyone. Add one.")
TOO_WEAK_ALONE = Cause("too-weak-alone", "The kiosk needs a PIN with this enrolment. Add one.")


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    NOT_ACQUIRED = "not-acquired"
    LOCKED = "locked"

    @property
    def exit_code(self) -> int:
        refusals = {refusal.code: refusal.exit_code for refusal in (Rejected, NotAcquired, Locked)}
        return 0 if self is Outcome.ACCEPTED else refusals[self]


@dataclass(frozen=True)
class Attempt:
    """True only if it was accepted, so that `if station.verify(...)` means what it seems to."""

    name: str
    outcome: Outcome
    score: float | None = None
    """Higher is more alike. None if nothing was compared."""
    threshold: float | None = None
    engine: str | None = None
    reason: str | None = None
    """The cause, in words."""
    retry_after: int | None = None
    """Seconds to wait when locked. None if only an operator can unlock."""
    cause: str | None = None
    """A stable code. None if it was accepted."""
    number: str | None = None
    person_id: str | None = None
    upgradable: bool = False
    """Whether it was accepted on an engine that has a newer version, to which `Station.upgrade` moves it."""

    @classmethod
    def ending_in(cls, error: NotAcquired | Locked, name: str = "") -> Attempt:
        wait = error.retry_after if isinstance(error, Locked) else None
        outcome = Outcome.LOCKED if isinstance(error, Locked) else Outcome.NOT_ACQUIRED
        return cls(name, outcome, reason=str(error), retry_after=wait, cause=error.cause.code)

    def about(self, person: PersonRecord | None) -> Attempt:
        return replace(self, name=person.name, number=person.number, person_id=person.subject.hex()) if person else self

    @property
    def accepted(self) -> bool:
        return self.outcome is Outcome.ACCEPTED

    def __bool__(self) -> bool:
        return self.accepted


def must_answer_prompts(pin: bool, prompts: bool, settings: Settings) -> bool:
    """Only a PIN excuses a live attempt from them."""
    return not pin or (prompts and settings.always_challenge)


def ways_in(person: Person, settings: Settings) -> list[list[Enrolment]]:
    """Each set of enrolments that admits a person at the kiosk if all of them match, the usual one first."""
    usable = [e for e in person.enrolments if e.active and not e.lacks_models]
    enough = [e for e in usable if e.pin or not (e.needs_pin or settings.kiosk_require_pin)]
    if not settings.kiosk_require_both:
        return [[enrolment] for enrolment in enough]
    both = [e for e in usable if e.modality != PIN_ONLY]
    ways = [both] if len(both) == 2 and any(e in enough for e in both) else []
    return ways + [[e] for e in usable if e.modality == PIN_ONLY]


def obstacle(person: Person, settings: Settings) -> Cause | None:
    """Why a person cannot use the kiosk today, for the operator. None if they can."""
    if (bar := barred(person.suspended, person.until)) or ways_in(person, settings):
        return bar
    active = [enrolment for enrolment in person.enrolments if enrolment.active]
    if not active:
        return UNREADABLE_ENROLMENT if person.damaged else ALL_REVOKED if person.enrolments else NO_ENROLMENT
    if any(enrolment.lacks_models for enrolment in active):
        return MODELS_NEEDED
    if settings.kiosk_require_both and len(active) == 1:
        return NEEDS_BOTH
    return PIN_REQUIRED_BY_RULE if settings.kiosk_require_pin else TOO_WEAK_ALONE


def miss_rate(listing: Listing, with_pin: bool = False) -> str:
    """The share of people's own attempts that an engine turns away, as operators are told it everywhere."""
    from reguise.engines.rule import Rule

    rule = Rule.shipped(listing)
    share = rule.lenient_misses if with_pin and rule.relaxes_with_pin else rule.strict_misses
    return "under 1%" if share < 0.01 else f"about {share:.0%}"


def barred(suspended: bool, until: date | None) -> Cause | None:
    """Why a member is refused today, whoever they show themselves to be."""
    return SUSPENDED if suspended else EXPIRED(until=until) if until and until < today() else None
