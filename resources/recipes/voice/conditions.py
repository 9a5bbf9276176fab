"""Conditions that speakers may share: those that the engines are told of, and others on which they are measured.

The two lists have no noise or room in common, and some kinds that are measured are not known at all.
"""

import io
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator
from scipy import signal

from recipes.voice import rooms
from reguise.arrays import Sound
from reguise.capture.recordings import Recording
from reguise.voice.lpcc import predictors
from reguise.voice.spectrum import RATE, windows
from reguise.voice.speech import find_speech

Change = Callable[[Sound], Sound]
TIME = np.arange(20 * RATE) / RATE


def known(data: Path) -> list[tuple[str, Change]]:
    """Each with the code of its cause. Real voices can resemble those called `natural`, which are never refused."""
    random = np.random.default_rng(0)
    white = random.normal(size=len(TIME))
    noises = [white, signal.lfilter([1], [1, -0.95], white), hum(120), music(random)]
    noises += [rooms.read_sound(data / "voice/noise" / name) for name in rooms.TRAINING_NOISES]
    return [
        ("whispered", _whispered),
        ("whispered", lambda sound: _whispered(sound, order=12) + 0.3 * _levelled(sound, _whispered(sound))),
        *(("clipped", clipped(share)) for share in (0.35, 0.12)),
        ("clipped", lambda sound: _filter(2, 2500, "low")(clipped(0.3)(sound))),
        *(("muffled", _filter(order, edge, "low")) for order, edge in ((6, 1300), (8, 2000), (3, 700))),
        *(("noisy", beside(np.asarray(noise, np.float32), 4)) for noise in noises),
        *(("echoing", _echo(seconds, decibels, random)) for seconds, decibels in ((0.4, -10), (0.9, -8), (1.6, -4))),
        *(("distorted", _filter(order, edge, "high")) for order, edge in ((6, 450), (2, 1200))),
        ("distorted", _filter(3, (500, 2500), "band")),
        *(("distorted", _ring_modulated(pitch)) for pitch in (35, 150)),
        ("distorted", lambda sound: rooms.as_sound(np.maximum(sound, 0))),
        ("distorted", lambda sound: rooms.as_sound(np.round(1.5 * sound / sound.std()))),
        ("distorted", lambda sound: sound + np.roll(sound, 130)),
        ("natural", lambda sound: rooms.through_rate(sound, 8_000)),
        ("natural", _filter(8, (250, 3600), "band")),
        ("natural", _filter(4, 250, "high")),
        ("natural", lambda sound: coded(sound, "mp3", "mp3", 16_000)),
        *(("natural", partial(rooms.at_speed, speed=speed)) for speed in (0.68, 0.8, 1.25, 1.5)),
        ("natural", lambda sound: coded(sound, "mp3", "mp3", 32_000)),
        ("natural", _opus(7_000)),
        ("distorted", partial(_robotic, hop=100)),
    ]


def measured(data: Path) -> dict[str, Change]:
    random = np.random.default_rng(1)
    cafe, room = (rooms.read_sound(data / "voice/noise" / name) for name in ("coffee-shop.opus", "room-impulse.wav"))
    programme = np.concatenate([rooms.read_sound(file) for file in sorted((data / "voice/chapters").glob("*/*"))[:8]])
    return {
        "clean": lambda sound: sound,
        "television 10 dB down": beside(programme, 10, pause=2),
        "television 5 dB down": beside(programme, 5, pause=2),
        "television 7 dB down, briefly alone": beside(programme, 7, pause=1),
        "television 5 dB down, never alone": beside(programme, 5),
        "announcement first": lambda sound: np.append(_levelled(programme[RATE : 5 * RATE // 2], sound), sound),
        "cafe 5 dB down": beside(cafe, 5),
        "music 8 dB down": beside(music(random), 8, pause=1),
        "hum 8 dB down": beside(hum(100), 8),
        "echoing room": lambda sound: rooms.filtered(sound, room),
        "telephone": lambda sound: _filter(6, (300, 3400), "band")(rooms.through_rate(sound, 8_000)),
        "headset": _headset,
        "8 kHz": partial(rooms.through_rate, rate=8_000),
        "MP3 at 32 kbit/s": lambda sound: coded(sound, "mp3", "mp3", 32_000),
        "1.3 s of speech": _shortest,
        "tinny": _filter(4, 600, "high"),
        "muffled": _filter(4, 1500, "low"),
        "clipped": clipped(0.08),
        "whispered": _whispered,
        "Opus at 6 kbit/s": _opus(6_000),
        "robot": _robotic,
        "sped up": lambda sound: rooms.at_speed(sound, 1.35),
        "dropouts": lambda sound: sound * (_random(sound).random(len(sound)) > 0.25)[np.arange(len(sound)) // 320],
    }


def _shortest(sound: Sound) -> Sound:
    """The first 1.3 seconds of speech, for which the threshold is lowest."""
    return sound[: max(find_speech(Recording(sound, RATE)).spoken[:130], default=0) * RATE // 100]


def _headset(sound: Sound) -> Sound:
    """A Bluetooth link's 200 to 3,400 Hz, with one packet in fifty lost."""
    sections = signal.butter(4, (200, 3400), "band", fs=8_000, output="sos")
    narrow = signal.sosfilt(sections, Recording(sound, RATE).at(8_000))
    kept = (_random(sound).random(len(narrow) // 30 + 1) > 0.02).repeat(30)[: len(narrow)]
    return Recording(narrow * kept, 8_000).at(RATE)


def _random(sound: Sound) -> Generator:
    return np.random.default_rng(zlib.crc32(sound.tobytes()))


def _levelled(sound: Sound, like: Sound) -> Sound:
    return rooms.as_sound(sound * like.std() / sound.std())


def beside(noise: Sound, decibels: float, pause: int = 0) -> Change:
    """The noise is also heard alone for `pause` seconds at each end."""

    def change(sound: Sound) -> Sound:
        padded = np.pad(sound, pause * RATE)
        added = _levelled(rooms.stretch_of(noise, len(padded), _random(sound)), sound)
        return rooms.as_sound(padded + added * 10 ** (-decibels / 20))

    return change


def _filter(order: int, edges: float | tuple[float, float], kind: str) -> Change:
    sections = signal.butter(order, edges, kind, fs=RATE, output="sos")
    return lambda sound: rooms.as_sound(signal.sosfilt(sections, sound))


def clipped(share: float) -> Change:
    return lambda sound: rooms.as_sound(np.clip(sound / np.quantile(np.abs(sound), 1 - share), -1, 1))


def _ring_modulated(pitch: float) -> Change:
    return lambda sound: rooms.as_sound(sound * np.sin(2 * np.pi * pitch * np.arange(len(sound)) / RATE))


def _echo(seconds: float, direct_decibels: float, random: Generator) -> Change:
    time = TIME[: int(seconds * RATE)]
    tail = random.normal(size=len(time)) * 1e-3 ** (time / seconds)
    response = np.append(10 ** (direct_decibels / 20), tail / np.linalg.norm(tail))
    return lambda sound: rooms.filtered(sound, rooms.as_sound(response))


def hum(pitch: float) -> Sound:
    return rooms.as_sound(sum(np.sin(2 * np.pi * pitch * k * TIME + k * k) / k for k in range(1, 30)))


def music(random: Generator) -> Sound:
    """Three plucked voices in a major key."""
    beats, fractions = np.divmod(3 * TIME, 1)
    notes = random.choice([0, 2, 4, 5, 7, 9, 11, 12], (3, 60))[:, beats.astype(int)]
    phases = np.cumsum([[110], [220], [330]] * 2 ** (notes / 12), axis=1) * 2 * np.pi / RATE
    return rooms.as_sound(signal.sawtooth(phases, 0.9).sum(axis=0) * np.exp(-fractions))


def _whispered(sound: Sound, order: int = 18) -> Sound:
    """Noise in the shape of each frame's linear prediction filter."""
    window, hop = np.hanning(512), 128
    frames = windows(signal.lfilter([1, -0.95], 1, sound), len(window), hop) * window
    correlations = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * len(window))) ** 2)[:, : order + 1]
    correlations[:, 0] = correlations[:, 0] * 1.0001 + 1e-9
    a = predictors(correlations)
    gains = np.sqrt(np.maximum(correlations[:, :1] - np.sum(a * correlations[:, 1:], axis=1, keepdims=True), 0))
    shapes = gains / np.fft.rfft(np.c_[np.ones(len(a)), -a], len(window))
    hiss = np.fft.irfft(np.fft.rfft(_random(sound).normal(size=frames.shape)) * shapes) * window
    places = hop * np.arange(len(frames))[:, None] + np.arange(len(window))
    return rooms.as_sound(np.bincount(places.ravel(), hiss.ravel(), len(sound)))


def _robotic(sound: Sound, hop: int = 128) -> Sound:
    """Without its phases, every frame starts a pulse, so that everyone speaks on one note."""
    spectra = signal.stft(sound, nperseg=512, noverlap=512 - hop)[2]
    return rooms.as_sound(signal.istft(np.abs(spectra) * (-1) ** np.arange(257)[:, None], noverlap=512 - hop)[1])


def _opus(bit_rate: int) -> Change:
    return lambda sound: Recording(coded(sound, "ogg", "libopus", bit_rate), 48_000).at(RATE)


def coded(sound: Sound, container: str, codec: str, bit_rate: int) -> Sound:
    frame = av.AudioFrame.from_ndarray(sound[None], format="fltp", layout="mono")
    frame.sample_rate = RATE
    with av.open(encoded := io.BytesIO(), "w", format=container) as file:
        track = file.add_stream(codec, rate=RATE, layout="mono", bit_rate=bit_rate)
        assert isinstance(track, av.AudioStream)
        file.mux(track.encode(frame) + track.encode(None))
    with av.open(io.BytesIO(encoded.getvalue()), "r") as file:
        return np.concatenate([block.to_ndarray()[0] for block in file.decode(audio=0)])
