"""What rooms, microphones and file formats do to a voice, for training and for measuring.

Training uses invented rooms and never the cafe or the measured room, so those two stay unseen for measuring.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import fft, signal

from reguise.arrays import Sound
from reguise.capture.recordings import Recording, read_recording
from reguise.voice.spectrum import RATE

TRAINING_NOISES = ("boiler.opus", "city.opus", "washing_machine.opus")


def as_sound(samples: ArrayLike) -> Sound:
    return np.asarray(samples, np.float32)


def read_sound(path: Path) -> Sound:
    return read_recording(path).at(RATE)


def at_speed(sound: Sound, speed: float) -> Sound:
    """Pitch and formants move together, which makes another person's voice."""
    return Recording(sound, round(RATE * speed)).at(RATE)


def through_rate(sound: Sound, rate: int) -> Sound:
    return Recording(Recording(sound, RATE).at(rate), rate).at(RATE)


def stretch_of(sound: Sound, length: int, random: Generator) -> Sound:
    return np.resize(np.roll(sound, random.integers(len(sound))), length)


def with_noise(sound: Sound, noise: Sound, decibels: float, random: Generator) -> Sound:
    noise = stretch_of(noise, len(sound), random)
    return as_sound(sound + noise * (sound.std() / noise.std() * 10 ** (-decibels / 20)))


def filtered(sound: Sound, response: Sound) -> Sound:
    return as_sound(signal.oaconvolve(sound, response)[: len(sound)])


def colouring(random: Generator, decibels: float) -> Sound:
    """The response of a microphone with a random tilt, and peaks and dips of about this size."""
    mels = np.log1p(fft.rfftfreq(512, 1 / RATE) / 700)
    orders = np.arange(1, 25)
    gains = np.cos(np.pi * np.outer(mels / mels[-1], orders)) @ (random.normal(size=24) / (0.6 + 0.4 * orders))
    return as_sound(np.roll(fft.irfft(10 ** (decibels * gains / 20)), 64)[:256])


def reverberation(random: Generator) -> Sound:
    """The direct sound, a few early reflections and a tail whose high notes die first."""
    seconds = random.uniform(0.12, 1.0)
    time = np.arange(int(RATE * seconds)) / RATE
    bright = random.normal(size=len(time))
    dull = signal.lfilter([0.5], [1, -0.8], bright)
    tail = dull * 1e-3 ** (time / seconds) + bright * 1e-3 ** (time / seconds / random.uniform(0.4, 1))
    tail[: random.integers(30, 300)] = 0
    tail[random.integers(20, 600, 6)] += random.normal(0, 6, 6)
    tail *= 10 ** (random.uniform(-14, 8) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return as_sound(tail)


def training_noises(data: Path, voices: Sequence[Sound], random: Generator) -> list[Sound]:
    """Machines, a street, white noise, and small and large crowds made of these voices."""
    length = 30 * RATE
    talk = np.concatenate([voice / voice.std() for voice in voices[:100]])
    crowds = [as_sound(sum(stretch_of(talk, length, random) for _ in range(size))) for size in (4, 8, 20)]
    recorded = [read_sound(data / "voice/noise" / name) for name in TRAINING_NOISES]
    return [*recorded, as_sound(random.normal(size=length)), *crowds]
