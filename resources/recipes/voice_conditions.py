"""The conditions that a voice threshold must hold in, and that `docs/accuracy-voice.md` reports on."""

import io
import zlib
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np

from recipes import voice_rooms as rooms
from reguise.capture.recordings import Recording
from reguise.engines.base import Purpose
from reguise.lab.cohort import Alteration
from reguise.voice.spectrum import FRAMES_PER_SECOND, RATE
from reguise.voice.speech import find_speech

Change = Callable[[Recording], Recording]
SETS = ("voice/phrases", "voice/digits", "voice/chapters")


def alterations(data: Path) -> dict[str, Alteration]:
    cafe, room = (rooms.read_sound(data / "voice/noise" / name) for name in ("coffee-shop.opus", "room-impulse.wav"))

    def in_cafe(recording: Recording) -> Recording:
        sound = recording.at(RATE)
        return Recording(rooms.with_noise(sound, cafe, 10, np.random.default_rng(zlib.crc32(sound.tobytes()))), RATE)

    def in_room(recording: Recording) -> Recording:
        return Recording(rooms.filtered(recording.at(RATE), room), RATE)

    return {
        "2 s probes": _probes(_two_seconds),
        "shortest probes": _probes(_least_speech),
        "44.1 kHz": _all(_at(44_100)),
        "8 kHz": _all(_at(8_000)),
        "8 kHz probes": _probes(_at(8_000)),
        "cafe at 10 dB": _all(in_cafe),
        "cafe probes": _probes(in_cafe),
        "echoing room": _all(in_room),
        "MP3 probes": _probes(_as_mp3),
    }


def _all(change: Change) -> Alteration:
    return lambda recording, _: change(recording)


def _probes(change: Change) -> Alteration:
    return lambda recording, purpose: change(recording) if purpose is Purpose.VERIFY else recording


def _at(rate: int) -> Change:
    return lambda recording: Recording(recording.at(rate), rate)


def _two_seconds(recording: Recording) -> Recording:
    """From the first word on."""
    start = next(iter(find_speech(recording).spoken), 0)
    return _frames(recording, start, start + 2 * FRAMES_PER_SECOND)


def _least_speech(recording: Recording) -> Recording:
    """One second of speech, which is about the least that a verification takes."""
    return _frames(recording, 0, max(find_speech(recording).spoken[:FRAMES_PER_SECOND], default=0))


def _frames(recording: Recording, start: int, end: int) -> Recording:
    step = recording.rate // FRAMES_PER_SECOND
    return Recording(recording.samples[start * step : end * step], recording.rate)


def _as_mp3(recording: Recording) -> Recording:
    frame = av.AudioFrame.from_ndarray(recording.at(RATE)[None], format="fltp", layout="mono")
    frame.sample_rate = RATE
    with av.open(encoded := io.BytesIO(), "w", format="mp3") as file:
        track = file.add_stream("mp3", rate=RATE, layout="mono", bit_rate=32_000)
        file.mux(track.encode(frame) + track.encode(None))
    with av.open(io.BytesIO(encoded.getvalue()), "r") as file:
        return Recording(np.concatenate([block.to_ndarray()[0] for block in file.decode(audio=0)]), RATE)
