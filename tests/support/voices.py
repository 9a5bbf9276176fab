"""The sample speakers, and sounds that are not speech. None of these sounds is made by the detector's recipe."""

import functools

import numpy as np
from scipy import signal

from reguise.capture.recordings import Recording, read_recording
from reguise_resources import SAMPLE_VOICES

RATE = 16_000
SPEAKERS = ("cori", "john", "linda")


@functools.cache
def said(speaker, number):
    return Recording(read_recording(SAMPLE_VOICES / speaker / f"{number:02}.opus").at(RATE), RATE)


def joined(*recordings):
    return Recording(np.concatenate([recording.samples for recording in recordings]), RATE)


def not_speech(seconds=6, seed=0):
    """Each of many sources under each of several envelopes, by name."""
    random, time = np.random.default_rng(seed), np.arange(seconds * RATE) / RATE
    turns, white = 2 * np.pi * time, random.normal(size=len(time))
    notes = 220 * 2 ** (random.integers(0, 13, 4 * seconds)[(4 * time).astype(int)] / 12)
    keys = random.choice([697, 770, 852, 941], 5 * seconds)[(5 * time).astype(int)]
    wavering = np.cumsum(130 + 30 * np.sin(2 * turns)) * 2 * np.pi / RATE
    vowel = signal.sawtooth(120 * turns)
    for formant in (700, 1200, 2600):
        vowel = vowel + 8 * signal.lfilter(*signal.iirpeak(formant, 8, RATE), vowel)
    sources = {
        **{f"{pitch} Hz tone": np.sin(pitch * turns) for pitch in (120, 440, 1000, 3000)},
        **{f"{pitch} Hz buzz": signal.sawtooth(pitch * turns) for pitch in (50, 110, 220)},
        "square wave": signal.square(150 * turns),
        "pulses": 1.0 * (np.arange(len(time)) % 128 == 0),
        "wavering buzz": signal.sawtooth(wavering),
        "buzz with resonances": vowel,
        "sweep": signal.chirp(time, 100, seconds, 4000),
        "tune": signal.sawtooth(np.cumsum(notes) * 2 * np.pi / RATE, 0.8),
        "telephone keys": np.sin(keys * turns) + np.sin(1336 * turns),
        "white noise": white,
        "rumble": signal.lfilter([1], [1, -0.98], white),
        "noise in the speech band": signal.sosfilt(signal.butter(2, (200, 900), "band", fs=RATE, output="sos"), white),
    }
    envelopes = {
        "steady": 1,
        "after silence": time > 1,
        "in beeps": time % 0.5 < 0.3,
        "at the pace of syllables": np.sin(2 * turns) ** 2,
    }
    return {
        f"{source}, {envelope}": Recording(0.5 * sound / np.abs(sound).max() * gain + 1e-4 * white[::-1], RATE)
        for source, sound in sources.items()
        for envelope, gain in envelopes.items()
    }
