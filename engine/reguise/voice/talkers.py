"""Leaves out a far talker, such as a television, who is heard alone while the near one pauses.

People who share that background would otherwise share a voice. One person's level varies too, so quiet speech is
left out only if it also sounds like somebody else. The longer and quieter it is, the less unlike it has to sound.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reguise.arrays import Array, unit
from reguise.errors import Cause
from reguise.voice import spectrum
from reguise.voice.embedding import SpeakerNetwork
from reguise.voice.spectrum import FRAMES_PER_SECOND
from reguise.voice.speech import Speech

RIVAL_TALKER = Cause("rival-talker", "Someone else can be heard, or a television. Try again where it is quiet.")

NETWORK = SpeakerNetwork("voice-embedding-2.onnx", floor=1e-4)
"""Every released engine describes the speech that this network chooses. So it stays, as do the limits of `near_talker`,
whatever network a later engine uses."""
MIN_FAR_SECONDS = 1.0
MIN_NEAR_SECONDS = 0.6
MIN_EVIDENCE, FULL_EVIDENCE = 4.0, 10.0
"""Seconds of quiet speech times the root of the decibels by which it is quieter."""
SAME_TALKER = (0.1, 0.6)
"""The cosine between the loud and the quiet speech that shows one talker, at those two amounts of evidence."""

_FAR_DECIBELS = 12
"""Speech that is quieter still is no more likely to be another talker's."""
_SYLLABLE_FRAMES = 10
_PHRASE_FRAMES = 61
_MIN_RIVAL_SECONDS = 0.4
_MIN_ALONE_SECONDS = 0.7
_RIVAL_COSINE = 0.6


def near_talker(speech: Speech) -> Speech:
    levels = _phrase_levels(speech)[speech.spoken]
    below = np.sort(levels)[len(levels) * 9 // 10] - levels
    quiet = below > np.clip(_best_cut(np.minimum(below, _FAR_DECIBELS)), 2.5, 6)
    far, near = speech.spoken[quiet], speech.spoken[~quiet]
    if len(far) < MIN_FAR_SECONDS * FRAMES_PER_SECOND or len(near) < MIN_NEAR_SECONDS * FRAMES_PER_SECOND:
        return speech
    gap = min(np.median(below[quiet]) - np.median(below[~quiet]), _FAR_DECIBELS)
    evidence = len(far) / FRAMES_PER_SECOND * np.sqrt(gap)
    if evidence < MIN_EVIDENCE:
        return speech
    far_voice, near_voice = (NETWORK.embeddings(speech.powers[frames]).mean(axis=0) for frames in (far, near))
    same = far_voice @ near_voice >= np.interp(evidence, (MIN_EVIDENCE, FULL_EVIDENCE), SAME_TALKER)
    return speech if same else replace(speech, spoken=near, far=far)


def least_likeness(pieces: Sequence[Speech], parts: int) -> float:
    """The lowest cosine between one of so many equal parts of the speech and the rest of it."""
    rows = np.concatenate([piece.embeddings(NETWORK) for piece in pieces])
    sums = np.array([part.sum(axis=0) for part in np.array_split(rows, parts)])
    return float(np.min(np.sum(unit(sums) * unit(sums.sum(axis=0) - sums), axis=1)))


def has_rival(speech: Speech, decibels: float) -> bool:
    """Whether what was left out is a second person's speech, within so many decibels of the speaker's."""
    if min(len(speech.far), len(speech.spoken)) < _MIN_RIVAL_SECONDS * FRAMES_PER_SECOND or _lead(speech) > decibels:
        return False
    far_voice = NETWORK.embeddings(speech.powers[speech.far]).mean(axis=0)
    return bool(far_voice @ speech.embeddings(NETWORK).mean(axis=0) < _RIVAL_COSINE)


def has_background_talker(speech: Speech, decibels: float) -> bool:
    """Whether someone quieter by so many decibels is heard both before the speaker begins and after they end."""
    alone = min(np.sum(speech.far < speech.spoken[0]), np.sum(speech.far > speech.spoken[-1]))
    return bool(alone >= _MIN_ALONE_SECONDS * FRAMES_PER_SECOND and _lead(speech) > decibels)


def _lead(speech: Speech) -> float:
    """The decibels by which the speaker is louder than what was left out."""
    near, far = (speech.powers[rows].mean(axis=0) @ spectrum.deemphasis() for rows in (speech.spoken, speech.far))
    return float(10 * np.log10(near / far))


def _phrase_levels(speech: Speech) -> Array:
    """Each frame's level in decibels, with the dips between the syllables of a phrase filled in."""
    power = np.convolve(speech.powers @ spectrum.deemphasis(), np.ones(_SYLLABLE_FRAMES), "same")
    levels: Array = 10 * np.log10(power + 1e-9)
    for extreme in (np.max, np.min):
        levels = extreme(sliding_window_view(np.pad(levels, _PHRASE_FRAMES // 2, "edge"), _PHRASE_FRAMES), axis=1)
    return levels


def _best_cut(values: Array) -> float:
    """Otsu's threshold: the value that parts the rest into the two groups with the most variance between them."""
    ranked, counts = np.sort(values), np.arange(1, len(values))
    excess = np.cumsum(ranked - ranked.mean())[:-1]
    return float(ranked[np.argmax(excess**2 / (counts * counts[::-1]))])
