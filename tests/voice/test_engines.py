import functools

import numpy as np
import pytest

from reguise.capture.recordings import Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from reguise.errors import NotAcquired, UnreadableInput
from reguise.protection.keys import Key, PresentedKey
from reguise.protection.layers import rewrap
from reguise.voice.spectrum import band_powers
from reguise.voice.speech import Speech
from support.voices import RATE, SPEAKERS, joined, not_speech, said

KEY = Key(b"s" * 32, b"w" * 32)


def features(engine, recordings, purpose=Purpose.VERIFY):
    return engine.features(acquire(engine, recordings, purpose), purpose)


@functools.cache
def enrolment(engine, speaker):
    return features(engine, [said(speaker, number) for number in range(1, 6)], Purpose.ENROLL)


def score(engine, speaker, recording, key=KEY):
    matcher = engine.scheme.under(key.derive())
    return matcher.scores([matcher.protect(enrolment(engine, speaker))], [features(engine, [recording])])[0, 0]


def test_each_sample_speaker_is_accepted_and_the_others_are_rejected_under_many_keys(engine):
    probes = [features(engine, [said(speaker, 6)]) for speaker in SPEAKERS]
    for seed in range(15):
        matcher = engine.scheme.under(PresentedKey(seed.to_bytes(32), KEY.wrap))
        scores = matcher.scores([matcher.protect(enrolment(engine, speaker)) for speaker in SPEAKERS], probes)
        assert np.diag(scores).min() >= engine.rule.level(with_pin=False)
        assert scores[~np.eye(3, dtype=bool)].max() < engine.rule.level(with_pin=True)


@pytest.mark.sweep
def test_hundreds_of_wrong_keys_are_rejected_with_the_right_voice(engine):
    template = engine.scheme.under(KEY.derive()).protect(enrolment(engine, "john"))
    probes = [features(engine, [said("john", 1)])]
    # A PIN changes only the secret, so a wrong secret under the right wrap is what any wrong PIN gives.
    wrong = [PresentedKey(n.to_bytes(32), KEY.wrap if n % 4 else n.to_bytes(32)) for n in range(200)]
    wrong += [PresentedKey(KEY.seed, n.to_bytes(32)) for n in range(40)]
    assert max(engine.scheme.under(key).scores([template], probes)[0, 0] for key in wrong) < -1


@pytest.mark.usefixtures("quick_argon2")
def test_only_the_right_pin_is_accepted(engine):
    template = engine.scheme.under(KEY.derive("482913")).protect(enrolment(engine, "cori"))
    probes = [features(engine, [said("cori", 6)])]
    right, *wrong = (
        engine.scheme.under(KEY.derive(pin)).scores([template], probes)[0, 0] for pin in ("482913", "482914", None)
    )
    assert right >= engine.rule.level(with_pin=True)
    assert max(wrong) < -1


def test_a_reissue_keeps_the_score_and_cancels_the_old_template(engine):
    old, key = engine.scheme.under(KEY.derive()).protect(enrolment(engine, "linda")), KEY.reissued()
    templates, probes = [rewrap(old, KEY.wrap, key.wrap), old], [features(engine, [said("linda", 6)])]
    kept, cancelled = engine.scheme.under(key.derive()).scores(templates, probes)[:, 0]
    assert kept == pytest.approx(score(engine, "linda", said("linda", 6)), abs=1e-6)
    assert cancelled < -1


@pytest.mark.parametrize("purpose", Purpose)
def test_tones_buzzes_and_noise_are_neither_enrolled_nor_compared(engine, purpose):
    for name, sound in list(not_speech().items())[purpose is Purpose.ENROLL :: 5]:
        with pytest.raises(NotAcquired, match="No speech"):
            pytest.fail(f"{name} gave {len(features(engine, [sound] * 3, purpose))} rows")


def test_a_tone_beside_a_stranger_does_not_help_them(engine):
    for name, sound in list(not_speech(3).items())[::9]:
        beside = joined(said("cori", 6), Recording(sound.samples / 4, RATE))
        assert score(engine, "john", beside) < engine.rule.level(with_pin=True), name


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(3 * RATE), "permission"),
        (np.zeros(0), "permission"),
        (np.full(3 * RATE, 0.2), "No speech"),
        (np.random.default_rng(0).normal(0, 1e-4, 3 * RATE), "No speech"),
        (np.random.default_rng(0).normal(0, 1e-40, 3 * RATE), "No speech"),
        (np.random.default_rng(0).normal(0, 1e30, 3 * RATE), "No speech"),
        (np.eye(1, 3 * RATE, RATE)[0], "No speech"),
        (np.linspace(-1, 1, 100), "No speech"),
    ],
    ids=["zeros", "empty", "offset", "hiss", "subnormal", "huge", "click", "short"],
)
@pytest.mark.filterwarnings("error")
def test_silence_is_not_acquired_and_the_cause_is_named(engine, samples, cause):
    with pytest.raises(NotAcquired, match=cause):
        features(engine, [Recording(samples, RATE)])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_invalid_samples_never_reach_an_engine(value):
    with pytest.raises(UnreadableInput, match="invalid samples"):
        Recording(np.append(said("john", 1).samples, value), RATE)


def test_too_little_speech_is_refused_with_the_seconds_needed(engine):
    second = Recording(said("john", 1).samples[: 2 * RATE], RATE)
    with pytest.raises(NotAcquired, match=r"too little speech: [12]\.\d of the 5 seconds"):
        features(engine, [second], Purpose.ENROLL)
    with pytest.raises(NotAcquired, match="speech"):
        features(engine, [Recording(said("john", 1).samples[: RATE // 2], RATE)])


def test_an_enrolment_keeps_its_good_recordings(engine):
    good = [said("john", number) for number in range(1, 6)]
    mixed = [Recording(np.zeros(RATE), RATE), *good, not_speech()["440 Hz tone, in beeps"]]
    np.testing.assert_array_equal(features(engine, mixed, Purpose.ENROLL), enrolment(engine, "john"))


@pytest.mark.parametrize(
    "speakers",
    [("john", "linda", "john", "linda"), ("cori", "cori", "cori", "john"), ("cori", "cori", "linda", "linda")],
    ids="-".join,
)
def test_two_people_in_one_enrolment_are_refused(engine, speakers):
    recordings = [said(speaker, number) for number, speaker in enumerate(speakers, start=1)]
    with pytest.raises(NotAcquired, match="more than one person"):
        features(engine, recordings, Purpose.ENROLL)


@pytest.mark.parametrize(
    ("name", "speakers"),
    [
        *((name, ("john", "john", "linda")) for name in ("voice-neural", "voice-builtin", "voice-lpcc")),
        # The paper's method cannot follow quicker turns.
        *((name, ("john", "linda", "john", "linda")) for name in ("voice-neural", "voice-builtin")),
    ],
)
def test_two_people_who_take_turns_in_one_recording_are_refused(engine_named, name, speakers):
    engine = engine_named(name)
    recording = joined(*(said(speaker, number) for number, speaker in enumerate(speakers, start=1)))
    with pytest.raises(NotAcquired, match="more than one person"):
        features(engine, [recording], Purpose.ENROLL)


def test_a_held_vowel_is_not_scored_by_a_mixture(engine_named):
    """The gate behind the speech detector, given what the detector would not let through."""
    for name in ("voice-builtin", "voice-lpcc"):
        engine, sound = engine_named(name), not_speech(3)["buzz with resonances, steady"].samples
        powers = band_powers(sound)
        _, variety = engine.fit(engine.describe(Speech(sound, powers, np.arange(len(powers)))))
        assert variety < engine.min_variety < engine.fit(enrolment(engine, "john"))[1] / 2


def test_one_long_recording_enrols(engine):
    matcher = engine.scheme.under(KEY.derive())
    template = matcher.protect(features(engine, [joined(*(said("cori", n) for n in range(1, 6)))], Purpose.ENROLL))
    assert matcher.scores([template], [features(engine, [said("cori", 6)])]) >= engine.rule.level(with_pin=False)


def test_a_second_look_raises_its_own_score_and_keeps_the_first(engine):
    def by_telephone(number):
        return Recording(said("john", number).at(8_000), 8_000)

    matcher = engine.scheme.under(KEY.derive())
    first = matcher.protect(enrolment(engine, "john"))
    both, _ = matcher.add_look(first, 1, features(engine, [by_telephone(7), by_telephone(8)], Purpose.ENROLL))
    probes = [features(engine, [sound]) for sound in (by_telephone(8), said("john", 6), said("cori", 6))]
    before, after = matcher.scores([first, both], probes)
    assert after[0] > before[0]
    assert after[1] >= engine.rule.level(with_pin=False)
    assert after[2] < engine.rule.level(with_pin=True)


@pytest.mark.parametrize("rate", [8_000, 11_025, 44_100, 96_000])
def test_any_sample_rate_gives_the_same_decisions(engine, rate):
    own, other = (score(engine, "john", Recording(said(who, 6).at(rate), rate)) for who in ("john", "linda"))
    assert own >= engine.rule.level(with_pin=False)
    assert other < engine.rule.level(with_pin=True)


def test_loudness_offset_and_long_pauses_hardly_move_the_score(engine):
    sound, pause = said("linda", 6).samples, np.random.default_rng(0).normal(0, 1e-4, 10 * RATE)
    plain = score(engine, "linda", said("linda", 6))
    for changed in (sound / 300, sound + 0.3, np.concatenate([pause, sound, pause])):
        assert score(engine, "linda", Recording(changed, RATE)) == pytest.approx(plain, rel=0.1)


def test_thresholds_come_with_their_basis_and_cost(engine):
    thresholds = engine.rule
    assert 0 < thresholds.lenient < thresholds.strict
    assert 0 <= thresholds.lenient_misses <= thresholds.strict_misses <= 1
    assert "impostor trials" in thresholds.basis
