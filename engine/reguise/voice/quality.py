"""Faults that make different people's speech alike, each measured from the sound alone.

The limits lie outside the range of ordinary recordings. Milder faults raise the attempt's threshold instead.
"""

from dataclasses import dataclass

import numpy as np

from reguise.arrays import Sound
from reguise.errors import Cause
from reguise.voice import spectrum
from reguise.voice.spectrum import NARROW_BANDS, Bands
from reguise.voice.speech import Speech

WHISPERED = Cause("whispered", "A whisper cannot be recognised. Speak aloud, in your usual voice.")
CLIPPED = Cause("clipped", "The sound is too loud and distorted. Move back from the microphone, or turn its gain down.")
MUFFLED = Cause("muffled", "The voice is muffled. Uncover the microphone and speak towards it.")
NOISY = Cause("noisy", "Other sound covers the voice. Speak closer to the microphone, somewhere quieter.")
ECHOING = Cause("echoing", "The room echoes too much. Speak closer to the microphone.")
DISTORTED = Cause("distorted", "The voice is distorted. Use a better microphone, with no sound effects.")

MIN_VOICING = 0.2
MAX_CLIPPING = 0.28
MIN_TREBLE_DECIBELS = -38.0
MIN_RANGE_DECIBELS = 12.5
MIN_DECAY_DECIBELS = 5.2

_ZONES = (2, 12, 20, 28, 37, 47)
"""The first band of each of six zones between 80 Hz and 3.7 kHz. The last starts at 2.4 kHz."""
_HARMONIC_BANDS = 36
"""The bands under 1.4 kHz, which are narrow enough to show a voice's harmonics."""
_DECAY_FRAMES = 6


@dataclass(frozen=True)
class Quality:
    voicing: float
    """The correlation of the harmonics' pattern with itself 20 ms later. A whisper has none."""
    clipping: float
    """The share of samples that are near the peak level."""
    treble: float
    """The share of the power that is above 2.4 kHz, in decibels."""
    dynamic_range: float
    """Decibels between loud and soft moments of the speech. Noise fills the soft ones."""
    decay: float
    """Decibels that the level loses in 60 ms where it falls fastest. An echo slows it."""
    steady_noise: float
    """The share of the power that never goes away, such as a hum's or a fan's, in decibels."""

    @property
    def fault(self) -> Cause | None:
        checks = (
            (self.clipping <= MAX_CLIPPING, CLIPPED),
            (self.treble >= MIN_TREBLE_DECIBELS, MUFFLED),
            (self.dynamic_range >= MIN_RANGE_DECIBELS, NOISY),
            (self.voicing >= MIN_VOICING, WHISPERED),
            (self.decay >= MIN_DECAY_DECIBELS, ECHOING),
        )
        return next((cause for passed, cause in checks if not passed), None)


def quality_of(speech: Speech) -> Quality:
    """There must be at least a quarter of a second of speech."""
    zones = np.add.reduceat(speech.powers[:, :NARROW_BANDS], _ZONES, axis=1)
    usual = zones[speech.spoken].mean(axis=0)
    zones += 1e-4 * usual.mean()
    ranked = _decibels(np.sort(zones[speech.spoken], axis=0))
    smooth = _decibels(zones[:-2] + zones[1:-1] + zones[2:])
    starts = speech.spoken[speech.spoken < len(smooth) - _DECAY_FRAMES]
    falls = np.sort(smooth[starts] - smooth[starts + _DECAY_FRAMES], axis=0)
    return Quality(
        voicing=_voicing(speech.powers[speech.spoken, :_HARMONIC_BANDS]),
        clipping=_clipping(spectrum.windows(speech.sound, spectrum.HOP, spectrum.HOP)[speech.spoken, ::3]),
        treble=float(_decibels(usual[-1] / usual.sum())),
        dynamic_range=float(np.mean(ranked[len(ranked) * 9 // 10] - ranked[len(ranked) // 10])),
        decay=float(falls[len(falls) * 93 // 100].mean()),
        steady_noise=_steady_noise(speech.powers[speech.spoken, :NARROW_BANDS]),
    )


def _steady_noise(powers: Bands) -> float:
    weights, floor = spectrum.deemphasis()[:NARROW_BANDS], np.sort(powers, axis=0)[len(powers) // 10]
    return float(_decibels(floor @ weights / (powers.mean(axis=0) @ weights)))


def _voicing(powers: Bands) -> float:
    logs = np.log(powers + 1e-5 * powers.mean())
    ripple = logs[:, 3:-3] - sum(logs[:, shift : shift + _HARMONIC_BANDS - 6] for shift in range(7)) / 7
    # A hum's harmonics stand still. So do those of a single word, so less of the mean is taken from short speech.
    ripple -= ripple.sum(axis=0) / (len(ripple) + spectrum.FRAMES_PER_SECOND)
    level = powers[:-2, _ZONES[0] :].sum(axis=1)
    loud = np.flatnonzero(level >= np.sort(level)[len(level) // 2])
    now, later = ripple[loud].ravel(), ripple[loud + 2].ravel()
    return float(now @ later / np.sqrt((now @ now) * (later @ later) + 1e-12))


def _clipping(frames: Sound) -> float:
    """A codec or a resampler rounds a clipped wave's flat tops, so samples within 3 dB of the peak count."""
    sizes = np.abs(frames).ravel()
    rank = len(sizes) * 995 // 1000
    return float(np.mean(sizes > 0.7 * np.partition(sizes, rank)[rank]))


def _decibels(powers: Bands) -> Bands:
    decibels: Bands = 10 * np.log10(powers + 1e-20)
    return decibels
