"""Draws digits to be read, and weighs the evidence that the words heard are an answer to them.

The evidence is a bet on each digit before it is looked at. The words share a stake of 1 among all the ways of laying
them against a prompt: where the answer starts, which words are extra and which digits went unheard. A word laid against
a digit multiplies its stake by 9 times the probability that it gave that digit. Each digit is drawn from nine, so for
any sound that was made without knowing the prompt, the expected evidence is at most 1, however good or bad the
recogniser is. By Markov's inequality, such a sound reaches an evidence of N at most 1 time in N.
"""

import random
from dataclasses import dataclass

from reguise.voice.live.digits import Word

DIGITS = "0123456789"
LENGTH = 8

_CHOICES = len(DIGITS) - 1
_UNHEARD = 0.04
"""The share of a stake that goes on a digit's being skipped, or missed by the recogniser."""
_EXTRA = 0.06
"""The share that goes on a clear digit's being a slip or a repeat."""
_ASIDE = 0.5
"""The share that goes on any other word's being no part of the answer. It may be the "forty" of "forty-two"."""
_DOUBT = 0.1
"""The share that goes on the recogniser's being no better than a guess."""


def draw_prompt() -> str:
    """No digit follows itself, since two alike run together."""
    prompt, draw = "", random.SystemRandom()
    while len(prompt) < LENGTH:
        prompt += draw.choice(DIGITS.replace(prompt[-1], "") if prompt else DIGITS)
    return prompt


@dataclass(frozen=True)
class Reading:
    """One way of laying the words against the prompt."""

    evidence: float = 0.0
    words: tuple[Word, ...] = ()
    """Those that raised the evidence."""
    complete: bool = False
    """Whether its last word was heard as the prompt's last digit."""


class Answer:
    """Takes words one at a time. `best` never gets worse, so the bound holds whenever the caller stops."""

    def __init__(self, prompt: str) -> None:
        self.prompt = prompt
        self.best = Reading()
        self.digits_heard = 0.0
        """Of any value. A word that may not be a digit counts in part."""
        self._unstarted = 1.0
        self._partial = [Reading()] * len(prompt)
        """The best reading that has used up none of the digits, one of them, and so on."""

    def add(self, word: Word) -> None:
        # The stake on a late start falls off slowly, so that a false start or a greeting costs little.
        starting = self._unstarted * (1 - _ASIDE * word.other) / (1.5 + self.digits_heard)
        self._unstarted -= starting
        self.digits_heard += 1 - word.other
        waiting = [_better(self._partial[0], Reading(starting)), *self._partial[1:]]
        for place in range(1, len(waiting)):
            waiting[place] = _better(waiting[place], _scaled(waiting[place - 1], _UNHEARD))
        extra = _EXTRA + (_ASIDE - _EXTRA) * word.other
        self._partial = [_scaled(reading, (1 - _UNHEARD) * extra) for reading in waiting]
        for used, (digit, before) in enumerate(zip(self.prompt, waiting, strict=True), start=1):
            odds = _CHOICES * ((1 - _DOUBT) * float(word.digits[int(digit)]) + _DOUBT / len(DIGITS))
            evidence, left = before.evidence * (1 - _UNHEARD) * (1 - extra) * odds, len(self.prompt) - used
            words = (*before.words, word) if odds > 1 else before.words
            ending = _UNHEARD**left
            self.best = _better(self.best, Reading(evidence * ending, words, complete=not left and odds > 1))
            if left:
                self._partial[used] = _better(self._partial[used], Reading(evidence * (1 - ending), words))


def _better(first: Reading, second: Reading) -> Reading:
    return second if second.evidence > first.evidence else first


def _scaled(reading: Reading, share: float) -> Reading:
    return Reading(reading.evidence * share, reading.words)
