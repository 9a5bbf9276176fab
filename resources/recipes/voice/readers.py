"""Recorded people who read whatever digits they are shown, with words cut from their own recordings."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from recipes.voice import rooms
from recipes.voice.digit_data import NAMES, Utterance
from reguise.arrays import Sound
from reguise.voice.live.challenge import LENGTH
from reguise.voice.spectrum import HOP, RATE

TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
HABITS = {
    "digits": (),
    "slow": (),
    "oh": ("oh",),
    "runs": ("run", "run"),
    "one-pair": ("pair",),
    "pairs": ("pair",) * 4,
}
"""The kinds of take that each habit puts in a reading. Single digits fill the rest."""

_LEVEL = 0.04
_RUN_SECONDS_A_DIGIT = 0.55


@dataclass(frozen=True)
class Take:
    digits: str
    sound: Sound


@dataclass(frozen=True)
class Reader:
    takes: dict[str, list[Take]] = field(default_factory=lambda: defaultdict(list))
    """By kind: a "digit", "oh" for zero, a "run" of digits in one breath, or a "pair" such as "forty-two"."""

    def reading(self, habit: str, random: Generator) -> Take | None:
        """A prompt that this person can read in this way, and its sound. None if their recordings hold none."""
        if not all(self.takes[kind] for kind in ("digit", *HABITS[habit])):
            return None
        for _ in range(1_000):
            takes = [self._any(kind, random) for kind in HABITS[habit]]
            while sum(len(take.digits) for take in takes) < LENGTH:
                takes.append(self._any("digit", random))
            takes = [takes[place] for place in random.permutation(len(takes))]
            prompt = "".join(take.digits for take in takes)
            if len(prompt) == LENGTH and all(one != other for one, other in itertools.pairwise(prompt)):
                gap = 1.2 if habit == "slow" else random.choice([0.0, 0.1, 0.3])
                words = [np.pad(take.sound, (0, int(RATE * gap * random.uniform(0.5, 1)))) for take in takes]
                return Take(prompt, np.pad(np.concatenate(words), (int(RATE * random.uniform(0.6, 1.5)), 0)))
        return None

    def _any(self, kind: str, random: Generator) -> Take:
        return self.takes[kind][random.integers(len(self.takes[kind]))]


def readers(utterances: Iterable[Utterance]) -> dict[str, tuple[Reader, Reader]]:
    """Each person twice: to enrol, with every second take of each digit, and to answer, with all their other takes."""
    found: dict[str, tuple[Reader, Reader]] = defaultdict(lambda: (Reader(), Reader()))
    seen = Counter[tuple[str, str]]()
    for utterance in utterances:
        enrolling, answering = found[utterance.person]
        sound = rooms.as_sound(utterance.sound * (_LEVEL / utterance.sound.std()))
        for place, first in enumerate(utterance.words):
            for count in range(1, min(5, len(utterance.words) - place) + 1):
                spans = utterance.words[place : place + count]
                said = sound[first.first * HOP : spans[-1].last * HOP]
                kind, digits = _meaning([span.text for span in spans])
                seen[utterance.person, digits] += kind == "digit"
                if kind == "digit" and seen[utterance.person, digits] % 2 == 0:
                    enrolling.takes[kind].append(Take(digits, said))
                elif kind and (kind != "run" or len(said) < RATE * _RUN_SECONDS_A_DIGIT * count):
                    answering.takes[kind].append(Take(digits, said))
    return dict(found)


def _meaning(words: Sequence[str]) -> tuple[str, str]:
    """The kind of take that these words make, if any, and its digits."""
    digits = "".join("0" if word == "oh" else str(NAMES.index(word)) if word in NAMES else "?" for word in words)
    match words:
        case ["oh"]:
            return "oh", digits
        case [word] if word in NAMES:
            return "digit", digits
        case [word] if word in TEENS:
            return "pair", f"1{TEENS.index(word)}"
        case [tens, unit] if tens in TENS and unit in NAMES[1:]:
            return "pair", f"{TENS.index(tens) + 2}{NAMES.index(unit)}"
    return ("run", digits) if len(words) >= 3 and "?" not in digits else ("", "")
