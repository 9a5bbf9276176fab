"""A live capture in which the face answers prompts. `docs/liveness.md` gives the rules."""

import functools
import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import cast

import numpy as np

from reguise.arrays import Array, Frame, unit
from reguise.engines.base import CaptureOptions, Guidance, Purpose, Sample
from reguise.engines.catalogue import default_engine, load_engine
from reguise.errors import Cause, NotAcquired, Spoof
from reguise.face.engines.base import FaceEngine
from reguise.face.geometry import Face
from reguise.face.live.antispoof import AntiSpoof, can_judge
from reguise.face.live.challenge import MAX_RESTING_YAW, ODDS, Challenge, Stumble
from reguise.face.live.collector import BLINK_SECONDS, FaceCollector
from reguise.face.live.examination import Examination
from reguise.face.live.head_pose import DEGREES_PER_YAW_RATIO
from reguise.face.live.movements import Move
from reguise.face.quality import IDEAL, TO_VERIFY, TURNED, Sighting
from reguise.models.catalogue import MINIFASNET
from reguise.threads import meanwhile

SURELY_FAKE = -6.0
"""MiniFASNet's mean log odds under which an attempt is refused."""
SAME_SITTING = {Purpose.VERIFY: 0.3, Purpose.ENROLL: 0.0}
"""Frames that are used together must be this share of the way from the engine's threshold to a cosine of 1."""
ENROLMENT_ODDS = 6
"""Two prompts after the first turn. They show that the face is of the person who is reading them."""
FRONTAL_SECONDS = 1.5
"""For this long a face that is turned away is asked to look at the camera before any frame is taken."""
FRAME_SECONDS = 0.06
"""A challenge looks at frames no closer together than this."""
ABSENT_SECONDS = 1.0
MAX_STILL_SECONDS, MAX_CHALLENGE_SECONDS = 15.0, 45.0
"""From the first prompt: for a face that has not moved, and for one that has."""
MORE_ROUNDS, ROUND_SECONDS, ROUND_GAP = 2, 2.0, 0.12
GATHERED, ANSWERED = 0.1, 0.95
"""The progress shown at these points."""

NOT_LIVE = Cause("not-live", "The camera seems to see a photo or a screen, and not a live face.")
SWAPPED = Cause("face-changed", "The face changed during the attempt.")
LEFT_VIEW = Cause("left-view", "The face went out of view. Keep it in view until the prompts end.")
NO_DEPTH = Cause("no-depth", "The face looked flat as it moved. Turn your head slowly, and a little further.")
STUMBLES = {
    Stumble.EARLY: Cause("moved-early", "The head moved before it was asked to. Wait for each prompt."),
    Stumble.WRONG_WAY: Cause("wrong-way", "The head moved the wrong way. Follow the prompts, and try again."),
    Stumble.UNANSWERED: Cause("no-movement", "The head movements were not seen. Move your head as each prompt asks."),
}
PROMPTS = {
    Move.LEFT: "Turn your head a little to your left.",
    Move.RIGHT: "Turn your head a little to your right.",
    Move.UP: "Tilt your head up a little.",
    Move.DOWN: "Tilt your head down a little.",
}
SLOWLY = "Slowly, please."
WAIT = "Face the camera and hold still."
RETRY = "Once more. Face the camera and hold still."


class LivenessCollector(FaceCollector):
    """Takes the frames to use, has that face answer a challenge, and takes more if a match would be narrow.

    A face that has never moved may be a portrait on the wall. It gives way to any other, and is nobody's failure.
    """

    def __init__(
        self,
        engine: FaceEngine,
        options: CaptureOptions,
        antispoof: Callable[[Frame, Face], float] | None,
        draw: random.Random | None = None,
    ) -> None:
        super().__init__(engine, options.purpose)
        self._options, self._antispoof, self._draw = options, antispoof, draw
        self._enrolling = options.purpose is Purpose.ENROLL
        # A paper's method cannot tell a turned face from a stranger's.
        self._recogniser = (
            cast(FaceEngine, load_engine(default_engine(engine.modality))) if engine.listing.teaching else engine
        )
        self._descriptions: list[Array] = []
        self._log_odds: list[float] = []
        self._examination: Examination | None = None
        self._live = False
        self._refusal: NotAcquired | Spoof | None = None
        self._watched_at = self._round_at = -math.inf
        self._first_prompt_at = math.inf
        self._hint_changed_at = 0.0
        self._rounds = self._wanted = 0

    def feed(self, piece: Frame, at: float) -> Guidance:
        hint = self._shown.hint
        if self._shown.progress >= 1 or not (self._examination or self._live):
            super().feed(piece, at)
        elif at - self._watched_at >= FRAME_SECONDS:
            sighting = None
            with suppress(NotAcquired):
                sighting, self._watched_at = self._sight(piece, at), at
            if self._examination and not self._live:
                guidance = self._examine(self._examination, sighting, at)
            else:
                guidance = self._gather_more(sighting, at)
            last_box = self._shown.box if at - self._seen_at < BLINK_SECONDS else None
            self._shown = replace(guidance, box=sighting.box if sighting else last_box)
        if self._shown.hint not in ("", hint):
            self._hint_changed_at = at
        return self._shown

    def samples(self) -> list[Sample]:
        challenge = self._examination.challenge if self._examination else None
        if self._live:
            mirrored = challenge.mirrored if challenge and challenge.has_turned else None
            return [replace(sample, mirrored=mirrored) for sample in super().samples()]
        if self._refusal:
            raise self._refusal
        if challenge and challenge.begun:
            raise self._failure(challenge, STUMBLES[Stumble.UNANSWERED])
        raise NotAcquired(self._cause)

    def _consider(self, sighting: Sighting, at: float) -> Guidance:
        turned = abs(sighting.face.yaw_ratio) * DEGREES_PER_YAW_RATIO > MAX_RESTING_YAW
        if turned and at - self._appeared_at < FRONTAL_SECONDS:
            raise NotAcquired(TURNED)
        passive = meanwhile(self._passive_check, sighting)
        hint = super()._consider(sighting, at).hint
        if len(self._samples) > len(self._descriptions):
            self._note(sighting, passive.result())
        if len(self._samples) < self._plan.frames:
            return Guidance(hint, GATHERED * len(self._samples) / self._plan.frames)
        if 2 * len(self._log_odds) >= len(self._samples) and fmean(self._log_odds) < SURELY_FAKE:
            return self._refuse(Spoof(NOT_LIVE))
        return self._begin_challenge(sighting, at) if self._options.challenge else self._admit(at)

    def _passive_check(self, sighting: Sighting) -> float | None:
        return self._antispoof(sighting.frame, sighting.face) if self._antispoof and can_judge(sighting) else None

    def _note(self, sighting: Sighting, log_odds: float | None) -> None:
        """Check the sample that was just taken."""
        description = self._description(sighting, self._samples[-1])
        if not self._of_one_sitting(description):
            # One face's frames must not vouch for another's, so the gathering starts again.
            del self._samples[:-1], self._descriptions[:], self._log_odds[:]
        self._descriptions.append(description)
        if log_odds is not None:
            self._log_odds.append(log_odds)

    def _begin_challenge(self, sighting: Sighting, at: float) -> Guidance:
        """If another face has been prompted, the first prompt pays nothing, or a change of face would redraw it."""
        pace = self._options.hint_seconds
        challenge = Challenge(
            max(self._hint_changed_at, at - pace),
            self._draw,
            odds=ENROLMENT_ODDS if self._enrolling else ODDS,
            warm_up=self._enrolling or self._first_prompt_at < at,
            mirrored=self._options.mirrored,
            pace=pace,
        )
        matched = unit(np.sum(self._descriptions, axis=0))
        self._examination = Examination(self._recogniser, matched, sighting, challenge, needs_depth=not self._enrolling)
        self.patience = at + self._plan.patience
        return self._guidance(challenge)

    def _examine(self, examination: Examination, sighting: Sighting | None, at: float) -> Guidance:
        challenge = examination.challenge
        examination.watch(sighting, at)
        if challenge.begun:
            self._first_prompt_at = min(self._first_prompt_at, at)
            self.patience = self._first_prompt_at + (MAX_CHALLENGE_SECONDS if challenge.moved else MAX_STILL_SECONDS)
        if examination.swapped and not challenge.moved and at < MAX_CHALLENGE_SECONDS:
            self._examination, self._appeared_at, self.patience = None, at, at + self._plan.patience
            del self._samples[:], self._descriptions[:], self._log_odds[:]
            return Guidance("", 0.0)
        if examination.swapped:
            return self._refuse(self._failure(challenge, SWAPPED))
        if examination.passed:
            return self._admit(at)
        if challenge.failed or (self._options.unasked and challenge.stumbles and not challenge.moved):
            stumbled = STUMBLES[challenge.stumbles[-1] if challenge.stumbles else Stumble.WRONG_WAY]
            cause = NO_DEPTH if challenge.progress >= 1 and challenge.sure_of_camera else stumbled
            return self._refuse(self._failure(challenge, LEFT_VIEW if at - self._seen_at > ABSENT_SECONDS else cause))
        return self._guidance(challenge)

    def _guidance(self, challenge: Challenge) -> Guidance:
        progress = GATHERED + (ANSWERED - GATHERED) * challenge.progress
        if move := challenge.asked:
            hint = " ".join([PROMPTS[move], SLOWLY] if challenge.spare else [PROMPTS[move]])
            return Guidance(hint, progress, turn=move.value[0], nod=move.value[1])
        if not challenge.begun:  # On a slow display, a hint here would hold the first prompt back.
            return Guidance("" if self._options.hint_seconds else WAIT, progress, hold=True)
        return Guidance(RETRY if challenge.settling else WAIT, progress, hold=True)

    def _failure(self, challenge: Challenge, cause: Cause) -> NotAcquired | Spoof:
        """A spoof counts towards the lockout. It takes an attempt that someone has begun to answer, or has left."""
        begun = bool(challenge.answers) if self._options.unasked else challenge.moved or cause is LEFT_VIEW
        return Spoof(cause) if begun and not self._enrolling else NotAcquired(cause)

    def _admit(self, at: float) -> Guidance:
        """Finish, or begin another round of frames."""
        self._live = True
        if self._rounds >= MORE_ROUNDS or not self._options.is_near_miss(self._samples):
            return Guidance("", 1.0)
        self._rounds, self._round_at, self._wanted = self._rounds + 1, at, len(self._samples) + self._plan.frames
        self.patience = at + 2 * ROUND_SECONDS
        return Guidance(WAIT, ANSWERED, hold=True)

    def _gather_more(self, sighting: Sighting | None, at: float) -> Guidance:
        """For the first half of a round, only a view without faults is taken."""
        waited = at - self._round_at
        limits = replace(IDEAL if waited < ROUND_SECONDS / 2 else TO_VERIFY, yaw_ratio=IDEAL.yaw_ratio)
        if sighting and at - self._taken_at >= ROUND_GAP and not sighting.fault(limits):
            with suppress(NotAcquired):
                sample = self._sample_of(sighting)
                if self._of_one_sitting(self._description(sighting, sample)):
                    self._samples.append(sample)
                    self._taken_at = at
        if len(self._samples) < self._wanted and waited < ROUND_SECONDS:
            return Guidance(WAIT, ANSWERED, hold=True)
        return self._admit(at)

    def _description(self, sighting: Sighting, sample: Sample) -> Array:
        return sample.features if self._recogniser is self._engine else self._recogniser.describe(sighting)

    def _of_one_sitting(self, description: Array) -> bool:
        threshold = self._recogniser.rule.strict
        least = threshold + SAME_SITTING[self._purpose] * (1 - threshold)
        return all(np.vdot(description, other) >= least for other in self._descriptions)

    def _refuse(self, refusal: NotAcquired | Spoof) -> Guidance:
        self._refusal = refusal
        return Guidance("", 1.0)


def face_collector(engine: FaceEngine, options: CaptureOptions) -> FaceCollector:
    if options.purpose is Purpose.VERIFY:
        return LivenessCollector(engine, options, _antispoof() if MINIFASNET.installed else None)
    return LivenessCollector(engine, options, None) if options.challenge else FaceCollector(engine, options.purpose)


_antispoof = functools.cache(AntiSpoof)
