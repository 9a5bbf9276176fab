"""Which changes a field has been through, so that two copies of it merge without a clock.

This is a multi-value register. Each change draws a random stamp. A copy keeps the stamps that it has seen, and the
versions that no change has replaced: one, or several that were made apart. Merging is commutative, associative and
idempotent.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

STAMP_BITS = 48
FIRST = 0
"""The stamp of the value that a record was made with."""


class Version(NamedTuple):
    stamp: int
    value: Any
    by_hand: bool = False
    """Whether someone chose it for this person, and not a roster or a default."""
    step: int = 0
    """The record's counter when it was chosen. It breaks a tie."""


def new_stamp() -> int:
    return secrets.randbits(STAMP_BITS)


def stamp_of(*facts: object) -> int:
    """For a change from before there were stamps. Every machine derives the same one."""
    return int.from_bytes(hashlib.sha256(json.dumps(facts).encode()).digest()[: STAMP_BITS // 8])


@dataclass(frozen=True)
class Versions:
    current: tuple[Version, ...]
    """The first is the one in force."""
    seen: frozenset[int] = frozenset({FIRST})

    @classmethod
    def of(cls, stored: list[Any] | None, first_value: Any) -> Self:
        if not stored:
            return cls((Version(FIRST, first_value),))
        return cls(tuple(Version(*version) for version in stored[0]), frozenset(stored[1]))

    def stored(self) -> list[Any]:
        return [list(map(list, self.current)), sorted(self.seen)]

    def changed(self, value: Any, *, by_hand: bool = True, step: int = 0) -> "Versions":
        """A migrated copy may hold the first value under `stamp_of` it, so that is replaced too."""
        stamp, first = new_stamp(), [stamp_of(version.value) for version in self.current if version.stamp == FIRST]
        return Versions((Version(stamp, value, by_hand, step),), self.seen | {stamp, *first})

    def merged(self, other: "Versions") -> "Versions":
        """A version goes if the other copy has seen it and replaced it."""
        kept = [
            version
            for one, another in ((self, other), (other, self))
            for version in one.current
            if version.stamp not in another.seen or another.has(version.stamp)
        ]
        # Only migrated copies can each have replaced the other's version.
        unique = {repr(version): version for version in kept or (*self.current, *other.current)}
        return Versions(tuple(unique[text] for text in sorted(unique)), self.seen | other.seen)

    @property
    def ever_changed(self) -> bool:
        return self.seen != {FIRST}

    @property
    def disputed(self) -> bool:
        return any(version.value != self.current[0].value for version in self.current)

    @property
    def any_true(self) -> bool:
        return any(version.value for version in self.current)

    def has(self, stamp: int) -> bool:
        return any(version.stamp == stamp for version in self.current)

    def led_by(self, leader: Version) -> "Versions":
        return Versions(tuple(sorted(self.current, key=lambda version: version[:2] != leader[:2])), self.seen)
