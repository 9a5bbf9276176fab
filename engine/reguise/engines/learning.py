"""How a template learns from attempts. Pure functions, which the station and the measurements both call.

What was first enrolled never changes, and always keeps a share of the template that is compared. A look must be near
it, and not only near what was learned since. Unless a second factor vouches, the template also stays within a fixed
angle of it, so that it cannot be walked from one person to another.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reguise.arrays import Array
from reguise.engines.base import Engine, Purpose, Reference, Sample
from reguise.engines.rule import Evidence, judge


@dataclass(frozen=True)
class Pace:
    """An engine's calibration may set any of these, under its name with `learning_` before it."""

    first_share: float = 0.4
    """The least share of what was first enrolled."""
    first_looks: float = 2.0
    """Until it falls to that share, what was first enrolled counts as this many looks."""
    memory: float = 8.0
    """A new look counts as at least one in so many of those learned, so that old ones fade."""
    spare: float = 0.05
    """How far above its threshold an attempt must be to teach with nothing else to vouch for it."""
    min_likeness: float = 0.93
    """With nothing to vouch for it, a look teaches only if the template then has this cosine with what was first
    enrolled. One that vouched looks have moved further stays put, or it could be turned towards a stranger."""
    unvouched_share: float = 1.0
    """How much of a look that nothing vouches for is learned. The rest is the template as it was."""
    pin_vouches: float = 1
    """1 if a PIN that is part of the key vouches, or 0 where strangers who know it often come near its threshold."""

    @classmethod
    def of(cls, engine: Engine) -> "Pace":
        chosen = engine.rule.calibration
        return cls(**{name.removeprefix("learning_"): chosen[name] for name in chosen if name.startswith("learning_")})


@dataclass(frozen=True)
class Learner:
    """An enrolment as it was first made, and the mean of the `looks` that it has learned, under the same key."""

    engine: Engine
    first: Reference
    learned: Array | None = None
    looks: int = 0

    @property
    def reference(self) -> Reference:
        """What attempts are compared with."""
        if self.learned is None:
            return self.first
        pace = Pace.of(self.engine)
        share = min(1 - pace.first_share, self.looks / (self.looks + pace.first_looks))
        return replace(self.first, template=self.first.matcher.blend(self.first.template, self.learned, share))

    def taught(
        self, samples: Sequence[Sample], evidence: Evidence, *, vouched: bool, with_pin: bool = False
    ) -> "Learner | None":
        """After one more look, or None if this attempt may not teach.

        `evidence` is of these samples against `reference`. `with_pin` says that a PIN is part of the key.
        """
        rule, matcher, pace = self.engine.rule, self.first.matcher, Pace.of(self.engine)
        vouched = vouched or (with_pin and bool(pace.pin_vouches))
        with_room = replace(evidence, score=evidence.score - (0 if vouched else pace.spare))
        if self.engine.listing.teaching or not judge(rule, with_room, with_pin=with_pin, vouched=vouched).accepted:
            return None
        if (
            self.learned is not None
            and not judge(rule, self.engine.measure(samples, self.first), vouched=True).accepted
        ):
            return None
        look = matcher.protect(self.engine.features(samples, Purpose.VERIFY))
        if not vouched:
            look = matcher.blend(self.reference.template, look, pace.unvouched_share)
        share = 1 / min(self.looks + 1, pace.memory)
        learned = look if self.learned is None else matcher.blend(self.learned, look, share)
        after = replace(self, learned=learned, looks=self.looks + 1)
        near_first = matcher.likeness(self.first.template, after.reference.template) >= pace.min_likeness
        return after if vouched or near_first else None
