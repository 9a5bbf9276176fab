"""A live verification that also decides whether the face is live. `docs/liveness.md` gives the rules."""

import functools
from collections.abc import Callable
from statistics import fmean

import numpy as np

from reguise.engines.base import Guidance, Purpose, Sample, Terms
from reguise.engines.face import FaceEngine
from reguise.engines.face_collector import FaceCollector
from reguise.errors import NotAcquired, Spoof
from reguise.face.antispoof import AntiSpoof, is_monochrome
from reguise.face.challenge import LEFT, RIGHT, Challenge
from reguise.face.quality import BACKLIT, TO_ENROLL, TURNED, Sighting
from reguise.models.catalogue import MINIFASNET

SURELY_LIVE, SURELY_FAKE = 0.0, -4.0
"""MiniFASNet's log odds. Between them it is unsure."""
SAME_FACE, OTHER_FACE = 0.45, 0.25
"""Cosines with the matched frames. A frame between them proves nothing either way."""
FRONTAL_LEAN, FRONTAL_WAIT = 0.15, 2.0
RECOGNISABLE_LEAN = 0.3
CHALLENGE_SECONDS = 10.0
ABSENT_SECONDS = 1.5

NOT_LIVE = "The camera seems to see a photo or a screen, and not a live face."
SWAPPED = "The face changed during the attempt."
WRONG_WAY = "The head turned the wrong way. Follow the prompts, and try again."
NO_TURN = "The head turns were not seen. Turn slowly to each side when asked."
LEFT_VIEW = "The face went out of view. Keep it in view while you turn."
PROMPTS = {LEFT: "Turn your head slowly to your left.", RIGHT: "Turn your head slowly to your right."}
TOO_SUDDEN = "Face the camera again, then turn more slowly."


class LivenessCollector(FaceCollector):
    """It gives up its samples only once they are shown to be of one live face."""

    def __init__(self, engine: FaceEngine, antispoof: AntiSpoof | None, challenge: bool) -> None:
        super().__init__(engine, Purpose.VERIFY)
        self._antispoof, self._must_turn = antispoof, challenge
        self._odds: list[float] = []
        self._backlit = self._live = False
        self._refusal: Spoof | NotAcquired | None = None
        self._step: Callable[[Sighting, float], Guidance] = self._gather

    def samples(self) -> list[Sample]:
        if self._live:
            return super().samples()
        if self._refusal:
            raise self._refusal
        if len(self._samples) < self._plan.frames:
            raise NotAcquired(self._cause)
        if self._seen_at < self.patience - ABSENT_SECONDS:
            raise NotAcquired(LEFT_VIEW)
        raise self._doubt(NO_TURN)

    def _consider(self, sighting: Sighting, at: float) -> Guidance:
        return self._step(sighting, at)

    def _gather(self, sighting: Sighting, at: float) -> Guidance:
        """Each frame that will be matched goes through the passive check."""
        guidance = super()._consider(sighting, at)
        self._backlit |= sighting.backlit
        if self._antispoof and not is_monochrome(sighting.frame):
            self._odds.append(self._antispoof(sighting.frame, sighting.face))
        else:
            self._must_turn = True
        least = min(self._likenesses(self._samples[-1]))
        if least < OTHER_FACE:
            return self._end(Spoof(SWAPPED))
        if least < SAME_FACE:
            # A look-alike's live frames must not vouch for a photo's, so the gathering starts again.
            del self._samples[:-1], self._odds[:-1]
            return Guidance(guidance.hint, 0.0)
        if guidance.progress < 1:
            return Guidance(guidance.hint, guidance.progress / 2)
        if self._odds and fmean(self._odds) < SURELY_FAKE:
            return self._end(self._doubt(NOT_LIVE))
        if not self._must_turn and fmean(self._odds) >= SURELY_LIVE and min(self._odds) >= SURELY_FAKE:
            return self._end(None)
        self._step, self.patience = self._await_front, at + CHALLENGE_SECONDS
        return self._await_front(sighting, at)

    def _await_front(self, sighting: Sighting, at: float) -> Guidance:
        """A head that starts at one side has no room to turn to it. Some cameras never see a front."""
        likeness = self._likeness(sighting)
        if self._is_another(sighting, likeness):
            return self._end(Spoof(SWAPPED))
        if likeness < SAME_FACE or (abs(sighting.face.lean) > FRONTAL_LEAN and at - self._taken_at < FRONTAL_WAIT):
            return Guidance(str(TURNED), 0.5)
        challenge = Challenge(sighting)
        self._step = lambda sighting, _: self._follow(challenge, sighting)
        return _prompt(challenge)

    def _follow(self, challenge: Challenge, sighting: Sighting) -> Guidance:
        """Only the face that was matched can make the turns."""
        likeness = self._likeness(sighting)
        if self._is_another(sighting, likeness):
            return self._end(Spoof(SWAPPED))
        if likeness >= SAME_FACE:
            challenge.watch(sighting)
        if challenge.disobeyed:
            return self._end(Spoof(WRONG_WAY))
        return _prompt(challenge) if challenge.turns else self._end(None)

    def _likenesses(self, sample: Sample) -> list[float]:
        return [float(np.vdot(sample.features, matched.features)) for matched in self._samples]

    def _likeness(self, sighting: Sighting) -> float:
        return fmean(self._likenesses(Sample(self._engine.describe(sighting))))

    def _is_another(self, sighting: Sighting, likeness: float) -> bool:
        """A profile, a blur or an unlit infrared frame may be unlike its own owner."""
        return likeness < OTHER_FACE and abs(sighting.face.lean) < RECOGNISABLE_LEAN and not sighting.fault(TO_ENROLL)

    def _doubt(self, reason: str) -> Spoof | NotAcquired:
        """Against a bright window the checks fail for honest people, so that is not held against them."""
        return NotAcquired(BACKLIT) if self._backlit else Spoof(reason)

    def _end(self, refusal: Spoof | NotAcquired | None) -> Guidance:
        self._live, self._refusal = refusal is None, refusal
        return Guidance("", 1.0)


def _prompt(challenge: Challenge) -> Guidance:
    turn = challenge.turns[0]
    return Guidance(TOO_SUDDEN if challenge.too_sudden else PROMPTS[turn], 1 - len(challenge.turns) / 4, turn=turn)


def face_collector(engine: FaceEngine, terms: Terms) -> FaceCollector:
    if terms.purpose is Purpose.ENROLL or not engine.listing.models:
        return FaceCollector(engine, terms.purpose)
    return LivenessCollector(engine, _antispoof() if MINIFASNET.installed else None, terms.challenge)


_antispoof = functools.cache(AntiSpoof)
