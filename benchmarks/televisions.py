"""People enrol beside a television, at each level. Whose voice is enrolled, and how many are told to try again?

python benchmarks/televisions.py DATA [--engine NAME] [--people N] [--decibels N...] [--live]

The overlap detector learnt from none of these people. A programme has one reader or several in turn, and comes direct,
through a small loudspeaker or across a room. It is heard alone for 0, 1 or 4 s at each end of a file. Every third
person's files are joined into one, and every fifth's are MP3s. With `--live`, people read the digits instead.

An enrolment is wrong if the programme alone, or one of three strangers beside it, is then accepted with a PIN, and
that stranger is not accepted without the television too.
"""

import argparse
import itertools
from collections import Counter
from contextlib import suppress
from pathlib import Path

import common

import numpy as np
import real_readers
from scipy import signal

from recipes.people import Part, people
from recipes.voice import conditions, digit_data, rooms, trials
from recipes.voice.readers import readers
from reguise.capture.recordings import Recording
from reguise.engines.acquire import acquire
from reguise.engines.base import CaptureOptions, Purpose, Reference
from reguise.engines.rule import judge
from reguise.errors import NotAcquired
from reguise.voice.spectrum import RATE

DECIBELS_LOUDER = (-99, -20, -15, -10, -5, 0, 5, 10, 15, 20)
PAUSES = (0, 1, 0, 4)
LIVE_LEVEL = 0.045


def recordings_of(data, *sets):
    """The files of over two seconds, of a person from each set in turn."""
    groups = itertools.zip_longest(*(people(data, f"voice/{name}", Part.REPORT) for name in sets))
    everyone = ([rooms.read_sound(file) for file in person.files] for group in groups for person in group if person)
    return [own for sounds in everyone if len(own := [sound for sound in sounds if len(sound) > 2.2 * RATE]) > 5]


def programmes(data):
    room, random = rooms.read_sound(data / "voice/noise/room-impulse.wav"), np.random.default_rng(1)
    voices = [[sound / sound.std() for sound in own[-8:]] for own in recordings_of(data, "chapters", "days")]
    for place in itertools.count():
        cast = random.choice(len(voices), 3 if place % 3 == 1 else 1, replace=False)
        turns = [voices[one][n] * 10 ** random.uniform(-0.15, 0.15) for n in range(6) for one in cast]
        sound, way = rooms.as_sound(np.concatenate(turns)), random.integers(3)
        loudspeaker = signal.butter(2, (200, 6_000), "band", fs=RATE)
        yield (sound, rooms.as_sound(signal.lfilter(*loudspeaker, sound)), rooms.filtered(sound, room))[way]


def from_files(engine, own, place, programme, decibels):
    sounds = [np.concatenate(own[:4])] if place % 3 == 2 else own[:4]
    sounds = [conditions.beside(programme, -decibels, PAUSES[place % 4])(sound) for sound in sounds]
    if place % 5 == 4:
        sounds = [conditions.coded(sound, "mp3", "mp3", 48_000) for sound in sounds]
    return acquire(engine, [Recording(sound, RATE) for sound in sounds], Purpose.ENROLL)


def live(engine, reader, _, programme, decibels):
    background = programme * (LIVE_LEVEL / programme.std() * 10 ** (decibels / 20))
    return real_readers.capture(engine, reader, "digits", CaptureOptions(Purpose.ENROLL), background)[0]


def accepted(engine, sound, claimed):
    with suppress(NotAcquired):
        evidence = engine.measure([engine.sample(Recording(sound, RATE), Purpose.VERIFY)], claimed)
        return bool(judge(engine.rule, evidence, with_pin=True).accepted)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--engine", default="voice-neural")
    parser.add_argument("--people", type=int)
    parser.add_argument("--decibels", type=int, nargs="+", default=DECIBELS_LOUDER)
    parser.add_argument("--live", action="store_true")
    arguments = parser.parse_args()
    engine, data, rows = trials.voice_engine(arguments.engine, None), arguments.data, []
    matcher = engine.scheme.under(trials.KEY)
    if arguments.live:
        enroll, strangers = live, recordings_of(data, "phrases")
        everyone = [first for first, _ in readers(digit_data.aligned(data, "voice/an4", Part.REPORT)).values()]
    else:
        enroll, everyone = from_files, (strangers := recordings_of(data, "phrases", "an4", "digits"))
    for decibels in arguments.decibels:
        counts = Counter()
        for place, (own, programme) in enumerate(zip(everyone[: arguments.people], programmes(data), strict=False)):
            try:
                samples = enroll(engine, own, place, programme, decibels)
                claimed = Reference(matcher, matcher.protect(engine.features(samples, Purpose.ENROLL)))
            except NotAcquired:
                counts["refused"] += 1
                continue
            others = [strangers[(place + step) % len(strangers)][-1] for step in (1, 2, 3)]
            beside = conditions.beside(programme, -decibels)
            wrong = any(accepted(engine, sound, claimed) for sound in np.split(programme[: 12 * RATE], 3)) or any(
                accepted(engine, beside(sound), claimed) and not accepted(engine, sound, claimed) for sound in others
            )
            counts["wrong" if wrong else "right"] += 1
        rows.append((decibels, counts["right"], counts["refused"], counts["wrong"]))
    common.print_table(("Television louder by, dB", "Enrolled", "Refused", "Wrong"), rows)


if __name__ == "__main__":
    main()
