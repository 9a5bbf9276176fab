"""The sample speakers, answering the prompts of a live attempt or enrolment.

with answering("cori"):          # In this process, with no sound server and faster than real time.
with answering("cori", room):    # In this process, through PulseAudio.
with reply(room, "cori", hint):  # To another process, given the line that it printed.
"""

import functools
import re
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from reguise.capture import microphone
from reguise.capture.recordings import Recording, read_recording
from reguise.errors import Cancelled
from reguise.voice.live.collector import Round

RATE = 16_000
BLOCK = RATE // 10


@functools.cache
def digit(speaker, value):
    sound = read_recording(Path(__file__).with_name("digits") / f"{speaker}.opus").at(RATE)
    word = sound[int(value) * RATE :][:RATE]
    loud = np.flatnonzero(np.abs(word) > 0.005)
    return word[loud[0] : loud[-1]]


def pause(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def reading(speaker, digits, gap=0.1):
    """Samples at 16 kHz."""
    return np.concatenate([pause(0.3), *(part for value in digits for part in (digit(speaker, value), pause(gap)))])


def digits_in(hint):
    """Those that a hint asks for, or none."""
    asked = re.search(r"Say these digits: ([\d ]+)", hint)
    return asked[1].replace(" ", "") if asked else ""


class Air:
    """What has been said and not yet heard, over a faint hiss."""

    def __init__(self, noise=None):
        self.waiting, self._heard = pause(0), 0
        self._noise = np.random.default_rng(0).normal(0, 3e-4, 5 * RATE) if noise is None else noise

    def say(self, sound):
        self.waiting = np.concatenate([self.waiting, sound])

    def block(self):
        said, self.waiting = self.waiting[:BLOCK], self.waiting[BLOCK:]
        noise = self._noise.take(np.arange(self._heard, self._heard + BLOCK), mode="wrap")
        self._heard += BLOCK
        return Recording(np.pad(said, (0, BLOCK - len(said))) + noise, RATE)


def converse(collector, answer, air=None):
    """Feed a collector until it is done. `answer` makes the sound for each prompt. Returns all the guidance."""
    air, shown, guidance = air or Air(), "", []
    while not guidance or (guidance[-1].progress < 1 and len(guidance) / 10 <= collector.patience):
        guidance.append(collector.feed(air.block(), len(guidance) / 10))
        if guidance[-1].digits not in ("", shown):
            shown = guidance[-1].digits
            air.say(answer(shown))
    return guidance


def reply(room, speaker, hint):
    """A context in which the room hears the digits that the hint asks for."""
    return room.plays(np.concatenate([reading(speaker, digits_in(hint)), pause(1)]), RATE)


@contextmanager
def answering(speaker, room=None, says=lambda digits: digits):
    """Every prompt is answered. `says` turns the digits shown into those spoken."""
    air, shown, guide = Air(), [""], Round.guidance

    def listen(_, cancel):
        air.waiting = pause(0)
        while not cancel.is_set():
            time.sleep(0.005)
            yield air.block()
        raise Cancelled

    def watch(*arguments):
        guidance = guide(*arguments)
        if guidance.digits != shown[-1]:
            shown.append(guidance.digits)
            sound = reading(speaker, says(guidance.digits))
            held.enter_context(room.plays(np.concatenate([sound, pause(1)]), RATE)) if room else air.say(sound)
        return guidance

    with ExitStack() as held:
        held.enter_context(patch.object(Round, "guidance", watch))
        if not room:
            held.enter_context(patch.object(microphone, "listen", listen))
        yield
