"""What people share must not make them match: it is refused with its cause, left out, or allowed for."""

import dataclasses
import functools
import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import signal

from recipes.voice.conditions import beside
from reguise.capture.recordings import Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose, Reference
from reguise.engines.catalogue import LISTINGS, load_engine
from reguise.errors import NotAcquired
from reguise.protection.keys import PresentedKey
from reguise.voice.speech import find_speech
from reguise.voice.talkers import near_talker
from support.judging import judged
from support.voices import RATE, SPEAKERS, joined, said

GUARDS = [each for each in LISTINGS if each.modality == "voice" and not each.teaching]


@pytest.fixture(params=GUARDS, ids=lambda listing: listing.stem)
def guard(request, engine_named):
    engine_named(request.param.name)
    return load_engine(request.param.name, request.param.version)


def filtered(order, edges, kind):
    return lambda sound: signal.sosfilt(signal.butter(order, edges, kind, fs=RATE, output="sos"), sound)


def whispered(sound):
    """The spectrum, smoothed over its harmonics, with random phases."""
    powers = signal.convolve(np.abs(signal.stft(sound, nperseg=256)[2]) ** 2, np.ones((7, 1)), "same", "direct")
    return signal.istft(np.sqrt(powers) * np.exp(2j * np.pi * np.random.default_rng(0).random(powers.shape)))[1]


def with_television(sound):
    programme, padded = joined(*(said("john", n) for n in (6, 7, 8))).samples, np.pad(sound, 2 * RATE)
    return padded + programme[: len(padded)] * sound.std() / programme.std() / 10**0.5


def unchanged(sound):
    return sound


def changed(speaker, numbers, change=unchanged):
    return [Recording(change(said(speaker, number).samples), RATE) for number in numbers]


def reference(engine, recordings):
    matcher = engine.scheme.under(PresentedKey(bytes(32), bytes(32)))
    samples = acquire(engine, recordings, Purpose.ENROLL)
    return Reference(matcher, matcher.protect(engine.features(samples, Purpose.ENROLL)))


@functools.cache
def cori(engine, change=unchanged):
    return reference(engine, changed("cori", range(1, 6), change))


def compared(engine, recordings, claimed, with_pin=False):
    return judged(engine, acquire(engine, recordings, Purpose.VERIFY), claimed, with_pin)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (whispered, "whispered"),
        (lambda sound: np.clip(sound / np.quantile(np.abs(sound), 0.6), -1, 1), "clipped"),
        (filtered(6, 1200, "low"), "muffled"),
    ],
    ids=["whispered", "clipped", "muffled"],
)
@pytest.mark.parametrize("purpose", Purpose)
def test_sound_that_hides_the_speaker_is_refused_with_its_cause(guard, change, cause, purpose):
    for speaker in SPEAKERS:
        with pytest.raises(NotAcquired) as refusal:
            acquire(guard, changed(speaker, [1], change), purpose)
        assert refusal.value.cause.code == cause


def test_a_television_is_left_out_and_a_lone_speaker_is_kept_whole():
    for speaker in ("cori", "linda"):
        alone = find_speech(said(speaker, 1))
        assert near_talker(alone) is alone
        both = find_speech(*changed(speaker, [1], with_television))
        assert near_talker(both).seconds < alone.seconds + 1 < both.seconds - 1


def test_a_shared_television_lets_in_the_owner_and_no_stranger(guard):
    claimed = reference(guard, changed("cori", range(1, 6), with_television))
    assert compared(guard, changed("cori", [6], with_television), claimed, with_pin=True).matches
    assert not compared(guard, changed("linda", [6], with_television), claimed, with_pin=True).matches
    assert not compared(guard, changed("john", [1]), claimed, with_pin=True).matches


@pytest.mark.parametrize(("decibels_louder", "pause"), [(-5, 0), (0, 0), (0, 2), (6, 0), (6, 2), (12, 1)])
def test_a_television_is_not_enrolled_in_place_of_someone_who_speaks_over_it(engine_named, decibels_louder, pause):
    programme = joined(*(said("linda", number) for number in range(1, 9))).samples
    recordings = changed("cori", range(1, 5), beside(programme, -decibels_louder, pause))
    with pytest.raises(NotAcquired, match="Someone else can be heard"):
        reference(engine_named("voice-builtin"), recordings)


def test_a_shared_narrow_band_raises_the_threshold(guard):
    plain, narrow = (
        compared(guard, changed("linda", [6], change), cori(guard, change))
        for change in (unchanged, filtered(6, (400, 3400), "band"))
    )
    assert narrow.threshold > plain.threshold
    assert not narrow.matches


def test_a_shared_hum_raises_the_threshold_of_an_engine_that_hears_the_room(engine_named):
    def humming(sound):
        phases = 2 * np.pi * 100 * np.arange(len(sound)) / RATE
        hum = sum(np.sin(k * phases + k * k) / k for k in range(1, 30))
        return sound + 0.3 * sound.std() * hum / hum.std()

    engine = engine_named("voice-builtin")
    plain, hummed = (
        compared(engine, changed("linda", [6], change), cori(engine, change)) for change in (unchanged, humming)
    )
    assert hummed.threshold > plain.threshold + 0.02
    assert not hummed.matches


@pytest.mark.parametrize("with_pin", [False, True])
def test_the_owner_cannot_carry_a_stranger_in(guard, with_pin):
    claimed = cori(guard)
    assert compared(guard, changed("cori", [6, 7, 8]), claimed, with_pin=with_pin).matches
    for stranger in ("john", "linda"):
        files = compared(guard, [*changed("cori", [1, 2, 3]), said(stranger, 6)], claimed, with_pin=with_pin)
        assert (files.matches, files.near_miss) == (False, False)
        assert str(files.objection).startswith("sample 4: This voice is unlike the rest")
        spliced = compared(guard, [joined(said("cori", 1), said(stranger, 6))], claimed, with_pin=with_pin)
        assert not spliced.matches


@pytest.mark.sweep
@pytest.mark.parametrize(("owner", "stranger"), list(itertools.permutations(SPEAKERS, 2)))
def test_the_odd_recording_of_an_enrolment_is_named(guard, owner, stranger):
    with pytest.raises(NotAcquired, match=r"^sample 3: This voice is unlike the rest"):
        reference(guard, [*changed(owner, [1, 2]), said(stranger, 3), *changed(owner, [4, 5])])


def test_only_a_near_miss_is_unsure(guard, monkeypatch):
    claimed = cori(guard)
    owner = compared(guard, changed("cori", [6]), claimed)
    assert (owner.matches, owner.near_miss) == (True, False)
    assert not compared(guard, changed("john", [6]), claimed).near_miss
    monkeypatch.setattr(guard, "rule", dataclasses.replace(guard.rule, strict=owner.score + 0.02))
    near = compared(guard, changed("cori", [6]), claimed)
    assert (near.matches, near.near_miss) == (False, True)


def test_a_shared_echo_raises_the_threshold_of_an_engine_that_hears_the_room(engine_named):
    time = np.arange(RATE // 2) / RATE
    tail = np.random.default_rng(0).normal(size=len(time)) * 1e-3 ** (time / 0.5)
    room, engine = np.append(1, tail / np.linalg.norm(tail)), engine_named("voice-builtin")
    plain, echoing = (
        compared(engine, changed("linda", [6], change), cori(engine, change))
        for change in (unchanged, lambda sound: signal.oaconvolve(sound, room))
    )
    assert echoing.threshold > plain.threshold + 0.02


def test_more_speech_than_five_seconds_does_not_raise_the_threshold(guard):
    claimed = cori(guard)
    six, fifteen = (compared(guard, [joined(*changed("cori", numbers))], claimed) for numbers in ([6, 7], [5, 6, 7, 8]))
    assert six.matches
    assert fifteen.matches
    assert fifteen.threshold == pytest.approx(six.threshold, abs=0.01)


def test_an_attempt_in_one_voice_is_described_once(engine_named, monkeypatch):
    engine, described = engine_named("voice-builtin"), []
    describe = engine.describe
    monkeypatch.setattr(engine, "describe", lambda speech: described.append(speech.seconds) or describe(speech))
    sample = engine.sample(joined(*changed("john", [6, 7])), Purpose.VERIFY)
    assert sum(described) == pytest.approx(sample.weight)


def test_a_short_recording_that_is_half_a_strangers_is_refused(guard):
    halves = [Recording(said(speaker, 6).samples[: int(2.8 * RATE)], RATE) for speaker in ("cori", "john")]
    assert not compared(guard, [joined(*halves)], cori(guard), with_pin=True).matches


def test_long_recordings_leave_little_in_memory_and_too_many_are_refused(engine_named):
    engine = engine_named("voice-builtin")
    sound = Recording(np.resize(joined(*changed("cori", range(1, 9))).samples, 120 * RATE), RATE)
    tracemalloc.start()
    sample = engine.sample(sound, Purpose.ENROLL)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 8e6
    with pytest.raises(NotAcquired, match="Use fewer recordings"):
        engine.features([sample] * 100, Purpose.ENROLL)
