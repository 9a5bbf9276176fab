"""What every engine offers. Data moves one way: media, sample, features, template, evidence, verdict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from reguise.arrays import Array
from reguise.engines.listing import Listing
from reguise.engines.rule import Evidence, Rule
from reguise.errors import Cause
from reguise.protection.scheme import Matcher, Scheme

Piece = TypeVar("Piece", contravariant=True)
Facts = Mapping[str, float]
"""What an enrolment was made with, such as its seconds of speech. Those of earlier releases have none."""


class Purpose(Enum):
    ENROLL = auto()
    VERIFY = auto()


@dataclass(frozen=True)
class Sample:
    """The unprotected features of one picture or recording. These are never written anywhere."""

    features: Array
    weight: float = 1.0
    """How much it should count: a picture's quality, or seconds of speech."""
    source: str = ""
    """The file that it came from, or its place among the arrays given. Empty for a live capture."""
    media: Any = field(default=None, repr=False)
    """The frame or recording, kept by a live enrolment so that an older engine can check who it is."""
    mirrored: bool | None = None
    """Whether its camera gives a mirror image, if the prompts showed that."""


@dataclass(frozen=True)
class Guidance:
    """What to show a person during a live capture."""

    hint: str
    """What to do now, in a few words. Empty when all is well."""
    progress: float
    """From 0 to 1. At 1 the capture is over."""
    box: tuple[float, float, float, float] | None = None
    """The face's left, top, width and height, as fractions of the unmirrored frame."""
    turn: int = 0
    """The head turn that a challenge asks for: -1 to the person's own left, 1 to their right."""
    nod: int = 0
    """The nod that a challenge asks for: -1 up, 1 down."""
    hold: bool = False
    """Whether a challenge asks for the head to face the camera and wait."""
    digits: str = ""
    """The digits that a challenge asks to hear, such as "402917"."""
    advice: str = ""
    """What the hint says besides those digits, for a view that shows them apart."""
    level: float = 0.0
    """The microphone's level, from 0 to 1."""
    speech_seconds: float = 0.0


@dataclass(frozen=True)
class CaptureOptions:
    """What a live capture is for."""

    purpose: Purpose
    challenge: bool = True
    """Whether prompts must be answered. An enrolment asks for them too, to be sure whom it is of."""
    is_near_miss: Callable[[Sequence[Sample]], bool] = lambda _: False
    """Whether an attempt on these samples would fail so narrowly that more are worth gathering. It has no effects."""
    facts: Facts = field(default_factory=dict)
    """Of the enrolment that is claimed."""
    mirrored: bool = False
    """Whether the camera was last found to give a mirror image."""
    hint_seconds: float = 0.0
    unasked: bool = False
    """As in `Live`."""


class Collector(Protocol[Piece]):
    """Gathers samples from a live device, one frame or block of sound at a time."""

    @property
    def patience(self) -> float:
        """Seconds from the first piece after which to stop feeding. It grows when a challenge starts."""

    def feed(self, piece: Piece, at: float) -> Guidance:
        """Take what was captured `at` seconds after the first piece."""

    def samples(self) -> list[Sample]:
        """What was gathered. Raises `NotAcquired` with the cause, or `Spoof`."""


@dataclass(frozen=True)
class Reference:
    """An enrolment's template, with its scheme under the key that was presented for it."""

    matcher: Matcher
    template: Array
    facts: Facts = field(default_factory=dict)

    def scores(self, probes: Sequence[Array]) -> Array:
        scores: Array = self.matcher.scores([self.template], probes)[0]
        return scores


class Engine(ABC):
    def __init__(self, listing: Listing, scheme: Scheme) -> None:
        self.listing = listing
        self.name = listing.name
        self.version = listing.version
        self.modality = listing.modality
        self.scheme = scheme
        self.rule = Rule.shipped(listing)

    @abstractmethod
    def sample(self, media: Any, purpose: Purpose) -> Sample:
        """Describe a `Frame` or a `Recording`. Raises `NotAcquired` with a cause that a person can act on."""

    @abstractmethod
    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """Combine one or more samples for the scheme. Raises `NotAcquired` if together they will not do."""

    @abstractmethod
    def collector(self, options: CaptureOptions) -> Collector[Any]:
        """What gathers this engine's samples from a live device."""

    @abstractmethod
    def measure(self, samples: Sequence[Sample], claimed: Reference) -> Evidence:
        """The evidence for `judge`, of an attempt whose samples `features` accepts."""

    def facts_of(self, samples: Sequence[Sample]) -> Facts:
        """What to keep beside a template that is made from these samples. It must not help to tell who they are."""
        return {}

    def hindrance(self, samples: Sequence[Sample], facts: Facts) -> Cause | None:
        """What could keep an owner from matching an enrolment with these facts, such as a hat, and how to mend it.

        If the attempt then fails, this is what the person is told, and no failure is counted.
        """
        return None

    def warnings(self, samples: Sequence[Sample]) -> list[Cause]:
        """What an operator should know about an enrolment from these samples."""
        return []

    def is_indistinct(self, samples: Sequence[Sample]) -> bool:
        """Whether the person in these samples is too hard to tell from others, for an enrolment without a PIN."""
        return False
