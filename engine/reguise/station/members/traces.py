"""Knowing someone again after a change of name or number, or after their removal."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from reguise.station.inputs import folded
from reguise.station.records import PersonRecord, Typed, former_label
from reguise.storage.records import Rank
from reguise.storage.session import Session


@dataclass(frozen=True, kw_only=True)
class RemovalRecord(Typed):
    """Hashes of the names and numbers of someone who was removed. The store indexes them under its key."""

    KIND = "removal"
    hashes: list[str] = field(default_factory=list)

    @classmethod
    def about(cls, person: PersonRecord) -> "RemovalRecord":
        names = filter(None, (person.name, *person.former_names))
        numbers = filter(None, (person.number, *person.former_numbers))
        facts = [fact for name in names for fact in _name_facts(name, numbered=bool(person.number))]
        return cls(subject=person.subject, hashes=_hashes([*facts, *map(_number_fact, numbers)]))

    def rank(self) -> Rank:
        return (1,)

    def labels(self) -> tuple[str, ...]:
        return tuple(self.hashes)


def was_removed(session: Session, name: str, number: str | None = None) -> bool:
    """Whether someone who was removed had this number, or had this name and no number tells the two apart.

    A name that comes with no number may be a number itself.
    """
    return bool(removed_as(session, name, number) or (not number and removed_as(session, name, name)))


def removed_as(session: Session, name: str, number: str | None) -> set[bytes]:
    """The ids behind `was_removed`."""
    name_fact, unnumbered_fact = _name_facts(name, numbered=False)
    facts = [_number_fact(number), unnumbered_fact] if number else [name_fact]
    return {record.subject for label in _hashes(facts) for record in session.find(label)}


def formerly(session: Session, name_or_number: str) -> list[PersonRecord]:
    """The members who once had this name or number."""
    return [PersonRecord.of(record) for record in session.find(former_label(name_or_number)) if record.head]


def _name_facts(name: str, *, numbered: bool) -> list[str]:
    return [f"name:{folded(name)}", *([] if numbered else [f"unnumbered:{folded(name)}"])]


def _number_fact(number: str) -> str:
    return f"number:{folded(number).lstrip('0')}"  # Spreadsheets drop leading zeros.


def _hashes(facts: Iterable[str]) -> list[str]:
    return sorted({hashlib.sha256(fact.encode(errors="surrogatepass")).hexdigest()[:32] for fact in facts})
