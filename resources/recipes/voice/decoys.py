"""Invented sounds that are not speech: tones, buzzes, tunes, sirens, clicks and noise, steady or in bursts."""

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from recipes.voice import rooms
from reguise.arrays import Array, Sound
from reguise.voice.spectrum import RATE

CYCLE = 2048


def decoy(length: int, random: Generator) -> Sound:
    time = np.arange(length) / RATE
    sound = np.zeros(length)
    shared = _envelope(time, random)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        source = _noise(time, random) if random.random() < 0.3 else _note(time, random)
        sound += source / (source.std() + 1e-9) * (shared if random.random() < 0.6 else _envelope(time, random))
    response = rooms.colouring(random, random.uniform(0, 9))
    return rooms.filtered(rooms.as_sound(sound + 1e-5 * random.normal(size=length)), response)


def _between(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _steps(time: Array, random: Generator) -> tuple[Array, Array]:
    """A value from 0 to 1 that changes at even or uneven moments, and the time since it changed."""
    gaps = _between(0.06, 0.8, random) * np.exp(random.choice([0, 0.5]) * random.normal(size=400))
    starts = np.cumsum(gaps) - gaps[0]
    current = np.searchsorted(starts, time, "right") - 1
    return random.random(400)[current], time - starts[current]


def _wander(time: Array, random: Generator) -> Array:
    knots = np.arange(0, time[-1] + 1, _between(0.08, 0.8, random))
    return np.interp(time, knots, random.uniform(-1, 1, len(knots)))


def _envelope(time: Array, random: Generator) -> Array:
    phase = _between(0.4, 12, random) * time + random.random()
    values, since = _steps(time, random)
    shapes = (
        np.ones_like(time),
        1.0 * (phase % 1 < random.uniform(0.15, 0.85)),
        np.abs(np.sin(np.pi * phase)) ** _between(0.5, 4, random) + _between(0.001, 1, random),
        values * (values > 0.4),
        (0.2 + values) * np.exp(-since / _between(0.003, 0.4, random)),
        10 ** (_wander(time, random) * random.uniform(0.3, 1.5)),
    )
    return np.asarray(ndimage.uniform_filter1d(shapes[random.integers(len(shapes))], int(_between(1, 800, random))))


def _note(time: Array, random: Generator) -> Array:
    phase = _between(0.2, 9, random) * time + random.random()
    tunes = (0 * time, 0 * time, np.sin(2 * np.pi * phase), phase % 1, time / time[-1], -time / time[-1])
    tune = (*tunes, _steps(time, random)[0], _wander(time, random))[random.integers(len(tunes) + 2)]
    lowest = _between(70, 350, random) if random.random() < 0.5 else _between(20, 3500, random)
    pitch = lowest * np.exp(_between(0.02, 2.5, random) * tune)
    orders = np.arange(1, CYCLE // 2)
    strengths = orders ** -random.choice([0.0, 0.5, 1.0, 1.0, 2.0, 20.0]) * (orders <= random.choice([3, 10, 40, 999]))
    strengths *= np.where(orders % 2, 1, random.choice([0, 1, 1]))
    if random.random() < 0.7:  # The rest alias, as a simple generator's square wave does.
        strengths[1:] *= orders[1:] * pitch.mean() < RATE / 2
    if random.random() < 0.3:  # Fixed resonances make a buzz sound like one vowel.
        formants = random.uniform([300, 900, 2200], [900, 2200, 3400])
        strengths *= np.sum(1 / (1 + ((orders[:, None] * pitch.mean() - formants) / 80) ** 2), axis=1)
    cycle = fft.irfft(np.append(0, 1j * strengths), CYCLE)
    return np.asarray(cycle[(np.cumsum(pitch) * (CYCLE / RATE)).astype(int) % CYCLE])


def _noise(time: Array, random: Generator) -> Array:
    pitches = fft.rfftfreq(len(time), 1 / RATE) + 20
    gains = pitches ** random.uniform(-1.2, 0.3)
    if random.random() < 0.4:
        gains /= 1 + (np.log(pitches / _between(150, 4000, random)) / _between(0.03, 1, random)) ** 4
    return np.asarray(fft.irfft(fft.rfft(random.normal(size=len(time))) * gains, len(time)))
