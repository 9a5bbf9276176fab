import pytest
from scipy import signal

from reguise import Outcome, Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import Purpose
from support.voices import RATE, SPEAKERS, said


def headset(speaker, number):
    band = signal.butter(4, (200, 3400), "band", fs=8_000, output="sos")
    return Recording(signal.sosfilt(band, said(speaker, number).at(8_000)), 8_000)


def tinny(speaker, number):
    band = signal.butter(4, 500, "high", fs=RATE, output="sos")
    return Recording(signal.sosfilt(band, said(speaker, number).samples), RATE)


@pytest.mark.parametrize(
    ("enrolled", "presented", "hindered"),
    [(said, said, False), (headset, headset, False), (said, headset, True), (headset, said, True), (said, tinny, True)],
)
def test_another_microphone_is_told_from_the_sound_alone(engine_named, enrolled, presented, hindered):
    engine = engine_named("voice-builtin")
    facts = engine.facts_of(acquire(engine, [enrolled("john", number) for number in (1, 2, 3)], Purpose.ENROLL))
    for speaker in SPEAKERS:
        assert bool(engine.hindrance([engine.sample(presented(speaker, 6), Purpose.VERIFY)], facts)) is hindered


def test_an_enrolment_with_no_facts_is_taken_for_an_ordinary_microphones(engine_named):
    engine = engine_named("voice-builtin")
    assert not engine.hindrance([engine.sample(said("john", 6), Purpose.VERIFY)], {})
    assert engine.hindrance([engine.sample(headset("john", 6), Purpose.VERIFY)], {})


def test_a_refusal_through_a_headset_says_so_and_counts_no_failure(station):
    station.enroll("Ada", "voice", [said("john", number) for number in range(1, 6)], engine="voice-builtin")
    attempt = station.verify("Ada", "voice", headset("cori", 6))
    assert (attempt.outcome, attempt.cause) == (Outcome.NOT_ACQUIRED, "other-microphone")
    assert station.person("Ada").voice.failures == 0
    assert station.verify("Ada", "voice", said("cori", 6)).outcome is Outcome.REJECTED
