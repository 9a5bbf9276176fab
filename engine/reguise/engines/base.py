"""What every engine offers. Data moves one way: media, sample, features, template, score, decision."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from reguise.arrays import Array
from reguise.engines.catalogue import Listing
from reguise.engines.thresholds import Thresholds
from reguise.protection.scheme import Scheme

Media = TypeVar("Media")
"""A `Frame` for a face engine and a `Recording` for a voice engine."""
Piece = TypeVar("Piece", contravariant=True)


class Purpose(Enum):
    ENROLL = auto()
    VERIFY = auto()


@dataclass(frozen=True)
class Sample:
    """The unprotected features of one picture or recording. These are never written anywhere."""

    features: Array
    weight: float = 1.0
    """How much it should count: a picture's quality, or seconds of speech."""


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
    level: float = 0.0
    """The microphone's level, from 0 to 1."""
    speech_seconds: float = 0.0


class Collector(Protocol[Piece]):
    """Gathers samples from a live device, one frame or block of sound at a time."""

    @property
    def patience(self) -> float:
        """Seconds from the first piece after which to stop feeding. It grows when a challenge starts."""

    def feed(self, piece: Piece, at: float) -> Guidance:
        """Take what was captured `at` seconds after the first piece."""

    def samples(self) -> list[Sample]:
        """What was gathered. Raises `NotAcquired` with the cause, or `Spoof`."""


class Engine(ABC, Generic[Media]):
    def __init__(self, listing: Listing, scheme: Scheme) -> None:
        self.name = listing.name
        self.version = listing.version
        self.modality = listing.modality
        self.relaxes_with_pin = listing.relaxes_with_pin
        self.scheme = scheme
        self.thresholds = Thresholds.shipped(listing.name)

    def threshold(self, with_pin: bool) -> float:
        """A score at or above this is accepted."""
        return self.thresholds.lenient if with_pin and self.relaxes_with_pin else self.thresholds.strict

    @abstractmethod
    def read(self, path: Path) -> Sequence[Media]:
        """Decode a file. Raises `UnreadableInput`."""

    @abstractmethod
    def sample(self, media: Media, purpose: Purpose) -> Sample:
        """Describe one picture or recording. Raises `NotAcquired` with a cause that a person can act on."""

    @abstractmethod
    def features(self, samples: Sequence[Sample], purpose: Purpose) -> Array:
        """Combine one or more samples for the scheme. Raises `NotAcquired` if together they will not do."""

    @abstractmethod
    def collector(self, purpose: Purpose, *, challenge: bool = False) -> Collector[Media]:
        """Start a live capture. `challenge` asks for head turns even if the passive check is sure."""
