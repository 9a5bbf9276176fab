import numpy as np
import pytest

from reguise.capture.recordings import Recording
from reguise.engines.base import Purpose, Terms
from reguise.engines.live import collector_for
from reguise.errors import NotAcquired
from reguise.voice.listening import NO_SIGNAL, NO_SPEECH, TOO_LOUD
from support.voices import RATE, joined, not_speech, said


@pytest.fixture
def builtin(engine_named):
    return engine_named("voice-builtin")


def listen(collector, recording):
    """Feed tenths of a second, as a microphone does, until the collector has enough."""
    block, guidance = recording.rate // 10, []
    for start in range(0, len(recording.samples), block):
        piece = Recording(recording.samples[start : start + block], recording.rate)
        guidance.append(collector.feed(piece, start / recording.rate))
        if guidance[-1].progress >= 1:
            break
    return guidance


def test_a_live_enrolment_ends_with_the_speech_that_it_promised(engine):
    collector = collector_for(engine, Terms(Purpose.ENROLL, challenge=False))
    guidance = listen(collector, joined(*(said("john", number) for number in range(1, 9))))
    progress = [step.progress for step in guidance]
    assert progress == sorted(progress)
    assert progress[0] == 0
    assert progress[-1] == 1
    assert len(guidance) / 10 < collector.patience
    assert {step.hint for step in guidance} == {""}
    samples = collector.samples()
    assert sum(sample.weight for sample in samples) >= engine.needs(Purpose.ENROLL).live
    assert np.isfinite(engine.features(samples, Purpose.ENROLL)).all()


def test_a_pause_brings_a_hint_and_no_progress_and_speech_clears_it(builtin):
    hiss = Recording(np.random.default_rng(0).normal(0, 1e-3, 4 * RATE), RATE)
    sound = joined(hiss, said("cori", 1), said("cori", 2))
    guidance = listen(
        collector_for(builtin, Terms(Purpose.VERIFY, challenge=False)), Recording(sound.at(44_100), 44_100)
    )
    assert (guidance[10].hint, guidance[38].hint, guidance[-1].hint) == ("", NO_SPEECH, "")
    assert (guidance[38].progress, guidance[-1].progress) == (0, 1)
    assert guidance[38].level < 0.1 < 0.5 < max(step.level for step in guidance) <= 1


@pytest.mark.parametrize(
    ("sound", "hint"),
    [(Recording(np.zeros(4 * RATE), RATE), NO_SIGNAL), (not_speech(4)["110 Hz buzz, in beeps"], NO_SPEECH)],
    ids=["muted", "buzz"],
)
def test_what_is_not_speech_makes_no_progress_and_is_not_acquired(builtin, sound, hint):
    collector = collector_for(builtin, Terms(Purpose.VERIFY, challenge=False))
    guidance = listen(collector, sound)
    assert max(step.progress for step in guidance) == 0
    assert guidance[-1].hint == hint
    with pytest.raises(NotAcquired, match=hint):
        collector.samples()


def test_clipping_brings_a_hint(builtin):
    loud = Recording(np.clip(30 * said("john", 1).samples, -1, 1), RATE)
    assert TOO_LOUD in {
        step.hint for step in listen(collector_for(builtin, Terms(Purpose.VERIFY, challenge=False)), loud)
    }


def test_a_capture_that_heard_nothing_is_not_acquired(builtin):
    with pytest.raises(NotAcquired, match="permission"):
        collector_for(builtin, Terms(Purpose.VERIFY, challenge=False)).samples()
