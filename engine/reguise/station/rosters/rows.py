"""What an import reads: one row for each person, and how the file was understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reguise.engines.listing import Modality
from reguise.errors import Cause, UnreadableInput


@dataclass(frozen=True)
class Row:
    """One person, as the roster or the folder gives them."""

    place: str
    """Where to look for them, such as "row 7"."""
    name: str
    number: str = ""
    until: str = ""
    """As year-month-day, or "never"."""
    suspended: bool | None = None
    agreed: bool = True
    files: Mapping[Modality, list[Path]] = field(default_factory=dict)
    fault: Cause | None = None
    warnings: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class RosterHints:
    """What the operator says of a roster, in place of our guesses."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each field's column, or "" if it has none."""
    dates: str | None = None
    """ "dmy" or "mdy"."""
    encoding: str | None = None


@dataclass(frozen=True)
class Question:
    """Something that a roster leaves open. The rows that depend on it are left out until it is answered."""

    text: str
    answers: Mapping[str, RosterHints]


@dataclass(frozen=True)
class Layout:
    """How a roster was read. A folder has none of this."""

    headings: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each field that was found."""
    encoding: str | None = None
    """Unless the file says what it is."""
    notes: Sequence[Cause] = ()
    """What was guessed or ignored."""
    question: Question | None = None


class UnclearColumns(UnreadableInput):
    """It has the headings, so that someone can choose among them."""

    def __init__(self, cause: Cause, layout: Layout) -> None:
        super().__init__(cause)
        self.layout = layout
