"""Recorded people enrol live and then answer the digits, each in several habits, on a simulated clock.

python benchmarks/real_readers.py DATA [--engine NAME] [--rounds N]

They are the speakers of AN4 from whom the digit recogniser did not learn. Some takes of each digit enrol, and others
answer.

Habit                           Neural accepted   Built-in   Median seconds
One by one                      41 of 42          40         5
With long pauses                40 of 42          40         10
Run together                    40 of 42          40         4
In pairs ("forty-two")          17 of 40          16         5
In pairs, until told not to     39 of 40          40         12
"""

import argparse
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import common

import numpy as np

from recipes.people import Part
from recipes.voice import digit_data, trials
from recipes.voice.readers import HABITS, readers
from reguise.engines.base import CaptureOptions, Purpose, Reference
from reguise.engines.rule import judge
from reguise.errors import NotAcquired, Spoof
from reguise.voice.live import challenge
from support.speakers import Air, converse

HEEDS = "pairs, until told not to"
random = np.random.default_rng(0)


class CannotReadError(Exception):
    """This person's recordings hold no prompt that is read in this way."""


def capture(engine, reader, habit, options, background=None):
    """The samples, and the seconds that they took."""
    air, said = Air(background), []

    def draw():
        reading = reader.reading(("digits" if said else "pairs") if habit == HEEDS else habit, random)
        if reading is None:
            raise CannotReadError
        said.append(reading.digits)
        air.waiting = reading.sound
        return reading.digits

    with patch.object(challenge, "draw_prompt", draw):
        collector = engine.collector(options)
        seconds = len(converse(collector, lambda _: air.waiting[:0], air)) / 10
    return collector.samples(), seconds


def visit(engine, reader, habit, claimed):
    def verdict(samples):
        return judge(engine.rule, engine.measure(samples, claimed), with_pin=engine.listing.needs_pin)

    options = CaptureOptions(Purpose.VERIFY, is_near_miss=lambda samples: bool(verdict(samples).near_miss))
    try:
        samples, seconds = capture(engine, reader, habit, options)
        return "accepted" if verdict(samples).accepted else "no-match", seconds
    except (NotAcquired, Spoof) as error:
        return error.cause.code, 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--engine", default="voice-neural")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    engine, visits, speakers = trials.voice_engine(arguments.engine, None), defaultdict(list), []
    matcher = engine.scheme.under(trials.KEY)
    for enrolling, answering in readers(digit_data.aligned(arguments.data, "voice/an4", Part.REPORT)).values():
        try:
            samples, seconds = capture(engine, enrolling, "digits", CaptureOptions(Purpose.ENROLL))
            claimed = Reference(matcher, matcher.protect(engine.features(samples, Purpose.ENROLL)))
        except NotAcquired as error:
            visits["enrolment"].append((error.cause.code, 0))
            continue
        visits["enrolment"].append(("accepted", seconds))
        for habit in [*HABITS, HEEDS] * arguments.rounds:
            with suppress(CannotReadError):
                visits[habit].append(visit(engine, answering, habit, claimed))
        rounds, _ = capture(engine, answering, "digits", CaptureOptions(Purpose.VERIFY, is_near_miss=lambda _: True))
        speakers.append(trials.Speaker(samples, rounds, len(rounds)))
    rows = []
    for habit, each in visits.items():
        good = [seconds for outcome, seconds in each if outcome == "accepted"]
        causes = Counter(outcome for outcome, _ in each if outcome != "accepted")
        rows.append((habit, len(each), len(good), statistics.median(good or [0.0]), dict(causes) or ""))
    common.print_table(("Habit", "Tried", "Accepted", "Median seconds", "Refused"), rows)
    everyone = trials.run(engine, speakers)
    accepted = everyone.false_matches(engine.rule, engine.listing.needs_pin)
    print(f"\nStrangers accepted, who read three prompts: {accepted} of {everyone.strangers:,}")


if __name__ == "__main__":
    main()
