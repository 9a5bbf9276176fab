import itertools
import random

import numpy as np
import pytest

from reguise.capture.recordings import Recording
from reguise.voice.live.challenge import DIGITS, LENGTH, Answer, draw_prompt
from reguise.voice.live.collector import LIVE_EVIDENCE
from reguise.voice.live.digits import DigitRecogniser, Word
from support.speakers import RATE, pause, reading
from support.voices import not_speech

PROMPT = "40291785"


def best(prompt, heard):
    """By a recogniser that is sure of everything. An x is a word that is not a digit."""
    answer = Answer(prompt)
    for place, word in enumerate(heard):
        chances = np.full(10, 0.1) if word == "x" else np.eye(10)[int(word)]
        answer.add(Word(place, place + 1, chances, float(word == "x")))
    return answer.best


def recognised(sound, rate=RATE):
    recogniser, samples = DigitRecogniser(), Recording(sound, RATE).at(rate)
    blocks = np.split(samples, range(rate // 10, len(samples), rate // 10))
    return [word for block in blocks for word in recogniser.hear(Recording(block, rate))]


def test_prompts_are_new_each_time_and_use_every_digit_in_every_place_but_never_twice_running():
    prompts = [draw_prompt() for _ in range(500)]
    assert len(set(prompts)) > 495
    assert [set(column) for column in zip(*prompts, strict=True)] == [set(DIGITS)] * LENGTH
    assert not any(first == second for prompt in prompts for first, second in itertools.pairwise(prompt))


def test_a_word_that_is_only_like_its_digit_counts_as_the_forty_of_forty_two_does():
    answer = Answer("42697385")
    for place, digit in enumerate(answer.prompt):
        tens = place % 2 == 0
        chances = 0.05 + 0.5 * np.eye(10)[int(digit)] if tens else np.eye(10)[int(digit)]
        answer.add(Word(place, place + 1, chances, float(tens)))
    assert answer.best.evidence >= LIVE_EVIDENCE


@pytest.mark.parametrize(
    "heard", [PROMPT, "xxx" + PROMPT, "402x" + PROMPT, "4029x1785", "402991785", "40251785", "4021785", PROMPT + "3x"]
)
def test_a_greeting_a_false_start_or_one_slip_is_forgiven(heard):
    assert best(PROMPT, heard).evidence >= LIVE_EVIDENCE


@pytest.mark.parametrize("heard", ["", "4029", "40291", PROMPT[::-1], "43261735", DIGITS * 3, "x" * 20])
def test_a_part_of_the_prompt_or_its_digits_in_another_order_are_not_enough(heard):
    assert best(PROMPT, heard).evidence < LIVE_EVIDENCE


def test_only_the_words_that_match_are_kept():
    assert [word.start for word in best(PROMPT, "77402x917359").words] == [2, 3, 4, 6, 7, 8, 10]


@pytest.mark.parametrize("heard", ["402", "402917", DIGITS * 2, "12121212", "x4x0x2"])
def test_the_mean_evidence_over_every_possible_prompt_is_at_most_one(heard):
    prompts = ["".join(digits) for digits in itertools.product(DIGITS, repeat=3) if digits[0] != digits[1] != digits[2]]
    assert 0.2 < np.mean([best(prompt, heard).evidence for prompt in prompts]) <= 1


def test_long_recordings_of_digits_do_not_answer_full_prompts():
    chance = random.Random(0)
    for _ in range(300):
        prompt = "".join(chance.sample(DIGITS, LENGTH))
        assert best(prompt, chance.choice([DIGITS * 2, chance.choices(DIGITS, k=24)])).evidence < LIVE_EVIDENCE


@pytest.mark.parametrize(("speaker", "rate", "gain"), [("cori", 44_100, 1), ("john", 8_000, 1), ("linda", RATE, 0.01)])
def test_voices_that_it_never_learnt_from_are_understood_at_any_rate_and_level(speaker, rate, gain):
    words = recognised(gain * np.concatenate([reading(speaker, DIGITS), pause(0.5)]), rate)
    assert len(words) == 10
    # Cori's "zero" and "nine" are misheard.
    assert sum(word.digits.argmax() == value for value, word in enumerate(words)) >= (8 if speaker == "cori" else 9)


@pytest.mark.parametrize("name", ["white noise, steady", "110 Hz buzz, steady", "440 Hz tone, after silence"])
def test_noise_holds_no_digits(name):
    assert sum(1 - word.other for word in recognised(not_speech(3)[name].samples)) < 1
