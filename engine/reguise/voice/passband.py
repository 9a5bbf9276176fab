"""How much of the voice's lowest and highest notes a microphone lets through."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np

from reguise.errors import Cause
from reguise.voice import spectrum
from reguise.voice.spectrum import BAND_HERTZ, Bands

OTHER_MICROPHONE = Cause(
    "other-microphone",
    "This sounds like another microphone, or a much compressed recording. Use the microphone that you enrolled with.",
)

_BASS, _MIDDLE, _TREBLE = BAND_HERTZ < 300, (BAND_HERTZ > 400) & (BAND_HERTZ < 3_000), BAND_HERTZ > 4_400
_MAX_CHANGES = (14, 28, 35)
"""In decibels, for each field of a `Passband`. At one microphone, other words change them by less."""
_NARROW_TREBLE = (-40, -30)
"""Sound that was ever sampled at 8 kHz has less treble than the first, and most other sound more than the second."""


@dataclass(frozen=True)
class Passband:
    """Each in decibels against the middle of the voice's range. The defaults are an ordinary microphone's."""

    bass: float = -2
    treble: float = -3
    top: float = math.nan
    """The band just under 8 kHz, which a low bit rate leaves empty. Microphones vary too much there for a default."""

    @classmethod
    def of(cls, mean_powers: Bands) -> Self:
        """In whole decibels, which say little about the speaker."""
        natural = mean_powers * spectrum.deemphasis()
        highs = np.array([mean_powers[_TREBLE].sum(), mean_powers[-1]]) / mean_powers[_MIDDLE].sum()
        shares = [natural[_BASS].sum() / natural[_MIDDLE].sum(), *highs]
        return cls(*np.round(10 * np.log10(np.add(shares, 1e-9))).tolist())

    @classmethod
    def in_facts(cls, facts: Mapping[str, float]) -> Self:
        return cls(**{field.name: facts[field.name] for field in fields(cls) if field.name in facts})

    @property
    def narrowness(self) -> float:
        """From 0 to 1, where it is no wider than a telephone's."""
        return float(np.interp(self.treble, _NARROW_TREBLE, (1, 0)))

    def differs_from(self, other: Self) -> bool:
        return bool((np.abs(np.subtract(astuple(self), astuple(other))) > _MAX_CHANGES).any())
