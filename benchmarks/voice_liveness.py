"""How often people pass the spoken challenge, and how often recordings do, on speakers that trained nothing.

python benchmarks/voice_liveness.py DATA [--engine NAME] [--only people|recognisers|recordings|strangers]...

A speaker answers with their own digits, cut from their recordings, so their prompts hold only digits that they said.
The adults are AN4's.

On whole strings, our recogniser makes 7.8% errors on AN4, 9.3% there in a cafe, and 19% on the children. PocketSphinx
with a digit grammar makes 3.2%, 10.7% and 45%.
"""

import argparse
import functools
import itertools
import random
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import common

import numpy as np
from pocketsphinx import Decoder

from recipes.people import Part, people
from recipes.voice import digit_data, rooms
from reguise.capture.recordings import Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import CaptureOptions, Purpose, Reference
from reguise.engines.catalogue import load_engine
from reguise.engines.rule import judge
from reguise.errors import NotAcquired, Spoof
from reguise.voice.live import challenge
from reguise.voice.live.collector import KEPT_STAKE, LIVE_EVIDENCE, MOST_ROUNDS
from reguise.voice.live.digits import OTHER_WORD, DigitRecogniser
from reguise.voice.spectrum import HOP
from support.speakers import BLOCK, RATE, Air, converse, pause

AN4, ACCENTED = digit_data.SETS
ATTEMPTS_EACH = 3
REPLAYS = 2_000
chance = random.Random(0)


@functools.cache
def utterances(data, set_name):
    return list(digit_data.aligned(data, set_name, Part.REPORT))


@functools.cache
def speakers(data, set_name):
    """Each person's takes of each digit, at one level."""
    takes = defaultdict(lambda: defaultdict(list))
    for utterance in utterances(data, set_name):
        for word in utterance.words:
            if word.label != OTHER_WORD:
                take = utterance.sound[word.first * HOP : word.last * HOP]
                takes[utterance.person][str(word.label)].append(take * (0.04 / utterance.sound.std()))
    return {person: dict(digits) for person, digits in takes.items()}


def prompt_from(digits):
    prompt = ""
    while len(prompt) < challenge.LENGTH:
        prompt += chance.choice([digit for digit in digits if not prompt.endswith(digit)])
    return prompt


def read(takes, digits):
    gap = chance.choice([0.0, 0.1, 0.3])
    words = [np.concatenate([chance.choice(takes[digit]), pause(gap * chance.random())]) for digit in digits]
    return np.concatenate([pause(0.5), *words])


def attempt(engine, takes, answer, noise=None):
    """The samples or the error, and the number of prompts."""
    with patch.object(challenge, "draw_prompt", lambda: prompt_from(takes)):
        collector = engine.collector(CaptureOptions(Purpose.VERIFY))
        prompts = len({step.digits for step in converse(collector, answer, Air(noise))} - {""})
    try:
        return collector.samples(), prompts
    except (Spoof, NotAcquired) as error:
        return error, prompts


def measure_people(data, engine):
    cafe, echo = (rooms.read_sound(data / "voice/noise" / name) for name in ("coffee-shop.opus", "room-impulse.wav"))
    conditions = {
        "AN4": (AN4, ATTEMPTS_EACH, None, [1]),
        "Accented children": (ACCENTED, ATTEMPTS_EACH, None, [1]),
        "AN4, cafe at 10 dB": (AN4, 1, cafe * (0.05 / cafe.std() / 10**0.5), [1]),
        "AN4, echoing room": (AN4, 1, None, echo / np.linalg.norm(echo)),
    }
    rows = []
    for name, (set_name, times, noise, room) in conditions.items():
        counts, everyone = Counter(), speakers(data, set_name)
        for takes in [*everyone.values()] * times:

            def answer(digits, takes=takes, room=room):
                return rooms.filtered(np.concatenate([read(takes, digits), pause(0.5)]), rooms.as_sound(room))

            result, prompts = attempt(engine, takes, answer, noise)
            counts.update([type(result), (type(result), prompts)])
        tried = len(everyone) * times
        rows.append((name, len(everyone), tried, counts[list], counts[list, 1], counts[Spoof], counts[NotAcquired]))
    common.print_table(("Speech", "People", "Attempts", "Passed", "On one prompt", "Spoof", "Not acquired"), rows)


def words_in(sound):
    recogniser = DigitRecogniser()
    blocks = np.split(sound, range(BLOCK, len(sound), BLOCK))
    return [word for block in blocks for word in recogniser.hear(Recording(block, RATE))]


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for place, mine in enumerate(one, 1):
        above, row = row, [place]
        for diagonal, over, theirs in zip(above, above[1:], other, strict=False):
            row.append(min(over + 1, row[-1] + 1, diagonal + (mine != theirs)))
    return row[-1]


def measure_recognisers(data, _):
    """Whole strings of digits, as they were spoken. PocketSphinx has a grammar of digits, and hears a file at once."""
    decoder = Decoder(lm=None, loglevel="FATAL", bestpath=False, wip=1e-3)
    decoder.add_jsgf_string("d", f"#JSGF V1.0; grammar d; public <d> = ({' | '.join(digit_data.LABELS)})+;")
    decoder.activate_search("d")

    def pocketsphinx(sound):
        decoder.start_utt()
        decoder.process_raw((sound / np.abs(sound).max() * 16_000).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return [digit_data.LABELS[word] for word in (decoder.hyp().hypstr.split() if decoder.hyp() else ())]

    def ours(sound):
        return [word.digits.argmax() for word in words_in(np.concatenate([sound, pause(0.3)]))]

    cafe, rows, draw = rooms.read_sound(data / "voice/noise/coffee-shop.opus"), [], np.random.default_rng(0)
    for name, decibels in ((AN4, 99), (ACCENTED, 99), (AN4, 10)):
        strings = [
            (rooms.with_noise(utterance.sound, cafe, decibels, draw), [word.label for word in utterance.words])
            for utterance in utterances(data, name)
            if all(word.label != OTHER_WORD for word in utterance.words)
        ]
        said = sum(len(labels) for _, labels in strings)
        errors = (sum(edit_distance(hear(sound), labels) for sound, labels in strings) for hear in (ours, pocketsphinx))
        rows.append((name, decibels, said, *(100 * wrong / said for wrong in errors)))
    common.print_table(("Speech", "dB over a cafe", "Digits", "Our errors, %", "PocketSphinx's"), rows)


def replay_passes(words):
    """More lenient than an attempt: always three rounds, each as long as any can be, and all of them count."""
    first, evidence = chance.randrange(len(words)), 1.0
    stream = itertools.islice(itertools.cycle(words), first, None)
    for _ in range(MOST_ROUNDS):
        answer = challenge.Answer(challenge.draw_prompt())
        for word in itertools.islice(stream, 3 * challenge.LENGTH + 1):
            answer.add(word)
        evidence *= KEPT_STAKE + (1 - KEPT_STAKE) * answer.best.evidence
        if evidence >= LIVE_EVIDENCE:
            return True
    return False


def measure_recordings(data, _):
    complete = [takes for takes in speakers(data, AN4).values() if len(takes) == len(challenge.DIGITS)][:3]
    talkers = people(data, "voice/chapters", Part.REPORT)[:3]
    kinds = {
        "Other words": [np.concatenate([rooms.read_sound(file) for file in person.files[:6]]) for person in talkers],
        "An earlier answer, looped": [read(takes, prompt_from(takes)) for takes in complete],
        "Counting from 0 to 9, looped": [read(takes, challenge.DIGITS) for takes in complete],
        "Many digits": [read(takes, "".join(prompt_from(takes) for _ in range(6))) for takes in complete],
    }
    rows = []
    for name, sounds in kinds.items():
        heard = [words_in(np.concatenate([sound, pause(0.5)])) for sound in sounds]
        rows.append((name, REPLAYS, sum(replay_passes(chance.choice(heard)) for _ in range(REPLAYS))))
    common.print_table(("Recording", "Attempts", "Passed"), rows)


def mixed(way, recording, takes, digits):
    said = read(takes, digits)
    if way == "Between the digits":
        parts = zip((read(takes, digit)[RATE // 2 :] for digit in digits), np.split(recording, 8), strict=False)
        return np.concatenate([pause(0.5), *itertools.chain(*parts)])
    if way == "Over the digits":
        return said + np.resize(recording, len(said))
    return np.concatenate([recording, said] if way == "Before the digits" else [said, recording])


def measure_strangers(data, engine):
    """A stranger reads the digits, and plays four seconds of the recordings that the owner enrolled with."""
    everyone, matcher, owners = speakers(data, AN4), engine.scheme.unprotected(), people(data, AN4, Part.REPORT)
    counts = defaultdict(Counter)
    for owner, stranger in zip(owners, [*owners[1:], owners[0]], strict=True):
        try:
            enrolment = engine.features(acquire(engine, owner.files[:8], Purpose.ENROLL), Purpose.ENROLL)
        except NotAcquired:
            continue
        claimed, takes = Reference(matcher, matcher.protect(enrolment)), everyone[stranger.name]
        recording = np.concatenate([rooms.read_sound(file) for file in owner.files[:8]])[: 4 * RATE]
        for way in ("Before the digits", "After the digits", "Between the digits", "Over the digits"):
            answer = functools.partial(mixed, way, recording * (0.04 / recording.std()), takes)
            samples, _ = attempt(engine, takes, answer)
            live = isinstance(samples, list)
            counts[way].update(
                tried=1,
                live=live,
                accepted=live and bool(judge(engine.rule, engine.measure(samples, claimed)).accepted),
            )
    rows = [(way, count["tried"], int(count["live"]), int(count["accepted"])) for way, count in counts.items()]
    common.print_table(("The owner's recording", "Attempts", "Digits passed", "Accepted"), rows)


def main():
    parts = measure_people, measure_recognisers, measure_recordings, measure_strangers
    measures = {part.__name__.removeprefix("measure_"): part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--engine", default="voice-neural")
    parser.add_argument("--only", choices=measures, action="append")
    arguments = parser.parse_args()
    engine = load_engine(arguments.engine)
    for name in arguments.only or measures:
        measures[name](arguments.data, engine)


if __name__ == "__main__":
    main()
