"""However a recording was saved, it gives the decision that the plain one gives."""

import functools

import numpy as np
import pytest

from reguise import Recording
from reguise.capture import recordings
from reguise.capture.recordings import read_recording
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.errors import UnreadableInput
from reguise.protection.keys import Key
from support.sounds import write_sound
from support.stations import media

WAYS = {
    **{f"{rate} Hz.wav": {"rate": rate} for rate in (8_000, 11_025, 22_050, 44_100, 48_000, 96_000)},
    **{f"{form}.wav": {"codec": f"pcm_{form}"} for form in ("u8", "s24le", "s32le", "f32le", "f64le", "mulaw")},
    "left silent.wav": {"gains": [0, 1]},
    "right silent.WAV": {"gains": [1, 0], "rate": 44_100},
    "out of phase.wav": {"gains": [1, -1]},
    "quiet.wav": {"gains": [0.05]},
    "voice.flac": {"codec": "flac"},
    "voice.aiff": {"codec": "pcm_s16be"},
    "voice.mp3": {"codec": "libmp3lame", "rate": 44_100},
    "voice.ogg": {"codec": "vorbis", "gains": [1, 1], "rate": 44_100},
    "browser.webm": {"codec": "libopus", "rate": 48_000},
    "phone.m4a": {"codec": "aac", "rate": 44_100},
    "really an mp3.wav": {"codec": "libmp3lame", "container": "mp3"},
    "really a wav.mp3": {"container": "wav"},
    "김민준 Zoë عمر %d #1?": {"container": "wav"},
}


@functools.cache
def scorer(engine):
    """Scores a file or a recording against the first sample voice."""

    def features(sources, purpose):
        return engine.features(acquire(engine, sources, purpose), purpose)

    keyed = engine.scheme.under(Key.generate().derive())
    template = keyed.protect(features(media("voice", 0)[0], Purpose.ENROLL))
    return lambda source: keyed.scores([template], [features([source], Purpose.VERIFY)])[0, 0]


def saved(path, person, gains=(1,), **options):
    _, probe = media("voice", person)
    return write_sound(path, np.outer(gains, probe.samples), probe.rate, **options)


@pytest.mark.parametrize("name", WAYS)
@pytest.mark.parametrize("engine", ["voice-neural", "voice-builtin"])
def test_each_way_of_saving_gives_the_plain_recordings_decision(engine, name, engine_named, tmp_path):
    engine = engine_named(engine)
    own, strangers = (scorer(engine)(saved(tmp_path / name, person, **WAYS[name])) for person in (0, 1))
    assert own >= engine.rule.level(False) > strangers


def test_samples_in_memory_may_be_integers_or_have_channels():
    sound = np.sin(np.arange(16_000) / 10)
    for form in (np.int16(sound * 32_767), np.stack([0 * sound, sound], axis=1)):
        assert Recording(form, 16_000).samples == pytest.approx(sound, abs=1e-4)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        ([[0.0], [0.0, 0.1]], 16_000, "floats"),
        (np.zeros((2, 16_000)), 16_000, "a column for each"),
        ([0.0, np.nan], 16_000, "invalid samples"),
        ([0.0], 100, "sample rate"),
        (["a"], 16_000, "floats"),
    ],
)
def test_what_is_not_sound_is_refused(samples, rate, cause):
    with pytest.raises(UnreadableInput, match=cause):
        Recording(samples, rate)


def encoded(folder, name, codec, **options):
    return saved(folder / name, 0, codec=codec, **options).read_bytes()


def mp3(folder, rate=44_100, gains=(1,)):
    return encoded(folder, "part.mp3", "libmp3lame", rate=rate, gains=gains)


def spoiled(content):
    middle = len(content) // 2
    return content[:middle] + np.random.default_rng(0).bytes(600) + content[middle + 600 :]


BLEMISHES = {
    "joined.mp3": (2, lambda folder: mp3(folder) * 2),
    "two rates.mp3": (2, lambda folder: mp3(folder, 22_050) + mp3(folder, 48_000)),
    "mono, then the right channel.mp3": (2, lambda folder: mp3(folder) + mp3(folder, gains=(0, 1))),
    "zeros after.mp3": (1, lambda folder: mp3(folder) + bytes(100_000)),
    "zeros before.mp3": (1, lambda folder: bytes(4096) + mp3(folder)),
    "chained.opus": (2, lambda folder: b"".join(encoded(folder, "a.opus", "libopus", rate=48_000) for _ in "ab")),
    "cut.aac": (1, lambda folder: encoded(folder, "a.aac", "aac")[:-70]),
    "cut.m4a": (1, lambda folder: encoded(folder, "a.m4a", "aac")[:-20]),
    "cut.flac": (1, lambda folder: encoded(folder, "a.flac", "flac")[:-70]),
    "cut.wav": (1, lambda folder: encoded(folder, "a.wav", "pcm_s24le")[:-1]),
    "bad packet.mp3": (1, lambda folder: spoiled(mp3(folder))),
    "bad packet.aac": (1, lambda folder: spoiled(encoded(folder, "a.aac", "aac"))),
    "bad packet.m4a": (1, lambda folder: spoiled(encoded(folder, "a.m4a", "aac"))),
    "bad packet.flac": (1, lambda folder: spoiled(encoded(folder, "a.flac", "flac"))),
}


@pytest.mark.parametrize("name", BLEMISHES)
def test_the_rest_of_a_blemished_file_is_used(name, engine_named, tmp_path):
    copies, make = BLEMISHES[name]
    (tmp_path / name).write_bytes(make(tmp_path))
    recording, engine = read_recording(tmp_path / name), engine_named("voice-builtin")
    assert recording.seconds == pytest.approx(copies * media("voice", 0)[1].seconds, abs=0.6)
    assert scorer(engine)(recording) >= engine.rule.level(False)


def hiss(times):
    return np.random.default_rng(0).normal(0, 0.25, len(times))


NOISES = {
    "hum": lambda times: 0.7 * np.sin(2 * np.pi * 50 * times),
    "buzz": lambda times: 1.4 * (times * 60 % 1) - 0.7,
    "whistle": lambda times: 0.7 * np.sin(2 * np.pi * 1000 * times),
    "hiss": hiss,
    "hiss that starts late": lambda times: hiss(times) * (times > 1),
    "offset": lambda times: np.full(len(times), 0.6),
}


@pytest.mark.parametrize("leak", [0, 0.03])
@pytest.mark.parametrize("noise", NOISES)
def test_speech_is_taken_from_beside_a_louder_channel(noise, leak, tmp_path):
    _, probe = media("voice", 0)
    speech = 0.1 * probe.samples
    channels = [NOISES[noise](np.arange(len(speech)) / probe.rate) + leak * speech, speech]
    for order in (channels, channels[::-1]):
        assert np.array_equal(Recording(np.stack(order, axis=1), probe.rate).samples, speech)
    path = write_sound(tmp_path / "two.wav", channels, probe.rate)
    np.testing.assert_allclose(read_recording(path).samples, speech, atol=1e-4)


def test_of_two_channels_with_speech_the_louder_is_kept():
    _, probe = media("voice", 0)
    both = np.stack([0.9 * np.roll(probe.samples, 40), probe.samples], axis=1)
    assert np.array_equal(Recording(both, probe.rate).samples, probe.samples)


def test_a_file_that_is_read_in_pieces_loses_nothing(tmp_path, monkeypatch):
    whole = read_recording(path := saved(tmp_path / "voice.wav", 0, gains=(0, 1)))
    monkeypatch.setattr(recordings, "PIECE_BYTES", 100_000)
    assert np.array_equal(read_recording(path).samples, whole.samples)
