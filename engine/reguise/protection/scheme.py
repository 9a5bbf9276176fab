"""What the two protection schemes have in common.

Features are a matrix: one row for translated RP, a row for each speech frame for PRP. A template is a matrix
too, of a shape fixed by the scheme. A higher score means more alike.
"""

from collections.abc import Sequence
from typing import Protocol

from reguise.arrays import Array
from reguise.protection.keys import PresentedKey


class Matcher(Protocol):
    """A scheme under one key."""

    def protect(self, features: Array) -> Array:
        """Make a template."""

    def add_look(self, template: Array, weight: float, features: Array) -> tuple[Array, float]:
        """Average more features into a template that was made under this key, so that every look counts equally.

        `weight` scales the template back to the sum of its looks. It starts at 1, and the next is returned.
        """

    def blend(self, one: Array, other: Array, share: float) -> Array:
        """A template between two that were made under this key. `share` is the other's, from 0 to 1."""

    def likeness(self, one: Array, other: Array) -> float:
        """The cosine between two templates that were made under this key."""

    def opens(self, template: Array) -> bool:
        """Whether a template was made under this key."""

    def scores(self, templates: Sequence[Array], probes: Sequence[Array]) -> Array:
        """Score every probe against every template: a row for each template."""


class Scheme(Protocol):
    def under(self, key: PresentedKey) -> Matcher: ...

    def unprotected(self) -> Matcher:
        """The same comparison with no projection and no key, as a baseline. Never store its templates."""
