import itertools
from unittest.mock import patch

import numpy as np
import pytest

from reguise.capture.recordings import Recording
from reguise.engines.base import CaptureOptions, Purpose
from reguise.errors import Cause, NotAcquired, Spoof
from reguise.voice import speech
from reguise.voice.live import challenge
from reguise.voice.live.listening import TOO_LOUD
from support.speakers import Air, converse, digit, digits_in, pause, reading
from support.voices import RATE, joined, not_speech, said

NO_SIGNAL, NO_SPEECH = str(speech.NO_SIGNAL), str(speech.NO_SPEECH)


@pytest.fixture
def builtin(engine_named):
    return engine_named("voice-builtin")


@pytest.fixture(autouse=True)
def _same_prompts(monkeypatch):
    """Now and then a random prompt is misheard, and these tests count the rounds."""
    prompts = itertools.cycle(["73158624", "26473815", "58361742"])
    monkeypatch.setattr(challenge, "draw_prompt", lambda: next(prompts))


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
    collector = engine.collector(CaptureOptions(Purpose.ENROLL, challenge=False))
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
        builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=False)), Recording(sound.at(44_100), 44_100)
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
    collector = builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=False))
    guidance = listen(collector, sound)
    assert max(step.progress for step in guidance) == 0
    assert guidance[-1].hint == hint
    with pytest.raises(NotAcquired, match=hint):
        collector.samples()


def test_clipping_brings_a_hint(builtin):
    loud = Recording(np.clip(30 * said("john", 1).samples, -1, 1), RATE)
    assert TOO_LOUD in {
        step.hint for step in listen(builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=False)), loud)
    }


def test_a_capture_that_heard_nothing_is_not_acquired(builtin):
    with pytest.raises(NotAcquired, match="permission"):
        builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=False)).samples()


def attempt(engine, answer, air=None, **terms):
    """The collector after a whole attempt, and the prompts that it showed."""
    collector = engine.collector(CaptureOptions(Purpose.VERIFY, **terms))
    guidance = converse(collector, answer, air)
    assert guidance[-1].progress == 1
    return collector, list(dict.fromkeys(step.digits for step in guidance if step.digits))


def in_turn(*answers):
    answers = iter(answers)
    return lambda digits: next(answers)(digits)


def right(digits):
    return reading("john", digits)


def wrong(digits):
    return reading("john", "1212121212"[: len(digits)])


def silent(_):
    return pause(0)


def test_the_digits_are_shown_at_once_and_reading_them_ends_the_attempt_promptly(engine):
    collector = engine.collector(CaptureOptions(Purpose.VERIFY))
    guidance = converse(collector, right)
    first = guidance[0]
    assert first.hint == "Say these digits: " + " ".join(first.digits)
    assert {digits_in(step.hint) for step in guidance[:-1]} == {first.digits}
    assert -0.3 < len(guidance) / 10 - len(right(first.digits)) / RATE < 0.5
    (sample,) = collector.samples()
    assert sample.weight > 2
    assert sample.media.seconds >= sample.weight


@pytest.mark.parametrize(
    "answer",
    [
        lambda digits: np.concatenate([right(digits[:4]), pause(2.5), right(digits[4:])]),
        lambda digits: np.concatenate([right(digits[:3]), pause(1), right(digits)]),
        lambda digits: np.concatenate([pause(7), reading("john", digits, gap=0.8)]),
        lambda digits: reading("john", digits, gap=0),
    ],
    ids=["in groups", "a false start", "late and slow", "without a break"],
)
def test_people_may_read_in_their_own_way(builtin, answer):
    collector, prompts = attempt(builtin, answer)
    assert (len(prompts), len(collector.samples())) == (1, 1)


def test_a_misread_string_is_retried_with_new_digits(builtin):
    collector = builtin.collector(CaptureOptions(Purpose.VERIFY))
    advice = {step.digits: step.advice for step in converse(collector, in_turn(wrong, right)) if step.digits}
    assert (len(advice), len(collector.samples())) == (2, 1)
    assert "one by one" in list(advice.values())[1]


@pytest.mark.parametrize(
    "played",
    [
        lambda: joined(*(said("john", number) for number in range(1, 3))).samples,
        lambda: reading("john", "0123456789" * 6, gap=0),
        lambda: reading("john", "40291785"),
    ],
    ids=["other words", "counting", "an earlier answer"],
)
def test_a_recording_is_a_spoof(builtin, played):
    air = Air()
    air.say(played())
    collector, prompts = attempt(builtin, silent, air)
    assert len(prompts) >= 2
    with pytest.raises(Spoof, match="digits"):
        collector.samples()


@pytest.mark.parametrize(("noise", "code"), [(None, "no-speech"), (pause(1), "no-signal")])
def test_silence_is_not_a_spoof_and_is_not_asked_twice(builtin, noise, code):
    collector, prompts = attempt(builtin, silent, Air(noise))
    assert len(prompts) == 1
    with pytest.raises(NotAcquired) as refusal:
        collector.samples()
    assert refusal.value.cause.code == code


@pytest.mark.parametrize("order", ["before", "after", "between"])
def test_a_recording_of_the_owner_is_left_out_of_a_strangers_answer(builtin, order):
    owner = said("cori", 1).samples[: 3 * RATE]

    def answer(digits):
        parts = {
            "before": [owner, right(digits)],
            "after": [right(digits), owner],
            "between": [right(digits[:4]), owner[: 2 * RATE], right(digits[4:])],
        }
        return np.concatenate(parts[order])

    def likeness(speaker):
        enrolled = [builtin.sample(Recording(reading(speaker, "0123456789" * 2), RATE), Purpose.ENROLL)]
        matcher = builtin.scheme.unprotected()
        template = matcher.protect(builtin.features(enrolled, Purpose.ENROLL))
        return matcher.scores([template], [builtin.features(samples, Purpose.VERIFY)])[0, 0]

    collector, prompts = attempt(builtin, answer)
    try:
        samples = collector.samples()
    except Spoof:
        assert order == "between"  # The owner's words may be taken for wrong digits.
        return
    assert samples[-1].weight < sum(len(digit("john", value)) / RATE + 0.2 for value in prompts[-1])
    assert likeness("cori") < likeness("john") / 2


def test_an_unsure_attempt_goes_on_for_three_rounds_at_most(builtin):
    collector, prompts = attempt(builtin, right, is_near_miss=lambda _: True)
    assert (len(prompts), len(collector.samples())) == (3, 3)
    collector, prompts = attempt(builtin, right, is_near_miss=lambda samples: len(samples) < 2)
    assert (len(prompts), len(collector.samples())) == (2, 2)


def test_a_later_round_adds_nothing_unless_it_too_is_answered(builtin):
    collector, prompts = attempt(builtin, in_turn(right, wrong, silent), is_near_miss=lambda _: True)
    assert (len(prompts), len(collector.samples())) == (3, 1)


def test_the_right_digits_in_a_voice_that_cannot_be_used_give_that_cause(builtin, monkeypatch):
    def refuse(*_):
        raise NotAcquired(Cause("whisper", "Speak up."))

    monkeypatch.setattr(builtin, "sample", refuse)
    collector = builtin.collector(CaptureOptions(Purpose.VERIFY))
    assert converse(collector, right)[-2].hint.startswith("Speak up. Say these digits")
    with pytest.raises(NotAcquired, match="Speak up"):
        collector.samples()


def test_without_the_challenge_any_speech_will_do_and_an_unsure_attempt_listens_on(builtin):
    collector = builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=False, is_near_miss=lambda _: True))
    guidance = listen(collector, joined(*(said("john", number) for number in range(1, 9))))
    assert {step.digits for step in guidance} == {""}
    assert len(collector.samples()) == 3


@pytest.mark.parametrize("prompts", [True, False])
def test_a_slow_readers_soft_words_are_all_kept(builtin, prompts):
    def seconds_kept(gap):
        words = [digit("john", value) * (0.4 if place % 2 else 1) for place, value in enumerate("73158624")]
        sound = np.concatenate([np.pad(word, (round(gap * RATE), RATE // 20)) for word in words] + [pause(0.5)])
        collector = builtin.collector(CaptureOptions(Purpose.VERIFY, challenge=prompts))
        listen(collector, Recording(sound + np.random.default_rng(0).normal(0, 3e-4, len(sound)), RATE))
        return collector.samples()[0].weight

    with patch.object(challenge, "draw_prompt", lambda: "73158624"):
        assert seconds_kept(gap=1.2) > 0.9 * seconds_kept(gap=0.1)


def enrolment(engine, answer, air=None):
    collector = engine.collector(CaptureOptions(Purpose.ENROLL))
    guidance = converse(collector, answer, air)
    assert guidance[-1].progress == 1
    return collector, guidance


def television(loudness):
    programme = joined(*(said("cori", number) for number in range(1, 9))).samples
    return Air(programme * loudness * right("0123456789").std() / programme.std())


def test_an_enrolment_takes_about_twenty_seconds_and_keeps_the_recordings(builtin):
    collector, guidance = enrolment(builtin, right)
    assert len(guidance) / 10 < 22
    assert sum(sample.weight for sample in collector.samples()) >= builtin.needs(Purpose.ENROLL).live
    assert all(sample.media.seconds >= sample.weight for sample in collector.samples())


def test_an_enrolment_waits_for_someone_who_is_late_and_forgives_a_slip(builtin):
    collector, _ = enrolment(builtin, in_turn(silent, wrong, *[right] * 5))
    assert sum(sample.weight for sample in collector.samples()) >= builtin.needs(Purpose.ENROLL).live


@pytest.mark.parametrize(("answer", "loudness"), [(wrong, 0), (silent, 1), (right, 1)])
def test_nobody_is_enrolled_who_does_not_answer_or_whom_a_television_drowns(builtin, answer, loudness):
    collector, _ = enrolment(builtin, answer, television(loudness) if loudness else None)
    with pytest.raises(NotAcquired, match=r"digits|television"):
        collector.samples()


def test_the_speakers_own_asides_are_not_taken_for_a_television(builtin):
    aside = said("john", 1).samples[: int(1.5 * RATE)]
    collector, guidance = enrolment(builtin, lambda digits: np.concatenate([aside, right(digits)]))
    assert not any("television" in step.advice for step in guidance)
    assert collector.samples()


def test_a_quiet_television_does_not_stop_an_enrolment(builtin):
    samples = enrolment(builtin, right, television(0.15))[0].samples()
    assert len(builtin.features(samples, Purpose.ENROLL))
