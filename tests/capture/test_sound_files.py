"""However a recording was saved, it gives the decision that the plain one gives."""

import functools

import numpy as np
import pytest

from reguise import Recording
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

    keyed = engine.scheme.under(Key.generate().present())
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
    assert own >= engine.threshold(False) > strangers


def test_samples_in_memory_may_be_integers_or_have_channels():
    sound = np.sin(np.arange(16_000) / 10)
    for form in (np.int16(sound * 32_767), np.stack([0 * sound, sound], axis=1)):
        assert Recording(form, 16_000).samples == pytest.approx(sound, abs=1e-4)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [([0.0, np.nan], 16_000, "invalid samples"), ([0.0], 100, "sample rate"), (["a"], 16_000, "floats")],
)
def test_what_is_not_sound_is_refused(samples, rate, cause):
    with pytest.raises(UnreadableInput, match=cause):
        Recording(samples, rate)
