"""A live verification that also decides whether the face is live. `docs/liveness.md` gives the rules."""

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
from reguise.face.live.challenge import MAX_RESTING_YAW, MIN_NOD, Challenge, Move, Pose, Stumble
from reguise.face.live.collector import BLINK_SECONDS, FaceCollector
from reguise.face.live.head_pose import DEGREES_PER_YAW_RATIO, HeadTracker, HeadView
from reguise.face.live.parallax import DepthCheck
from reguise.face.quality import IDEAL, TO_VERIFY, TURNED, Sighting
from reguise.models.catalogue import MINIFASNET

SURELY_FAKE = -6.0
"""MiniFASNet's mean log odds under which an attempt is refused."""
SAME_SITTING = 0.3
"""Frames that are matched together must be this share of the way from the engine's threshold to a cosine of 1."""
TURNED_DEGREES, TURNED_SHARES = (12.0, 30.0), (1.0, 0.55)
"""As a head turns between these angles, the share of the engine's threshold that its likeness must reach falls."""
OTHER_FACE, OTHER_FACE_FRAMES = 0.6, 3
"""So many frontal views in a row under this share of the threshold are of someone else."""
FRONTAL_SECONDS = 1.5
"""For this long a face that is turned away is asked to look at the camera before any frame is taken."""
FRAME_SECONDS = 0.06
"""A challenge looks at frames no closer together than this."""
ABSENT_SECONDS = 1.0
FOLLOW_THROUGH_SECONDS = 0.4
"""The last prompt stays this long if no depth has been seen yet, since the rest of that turn usually shows it."""
MAX_CHALLENGE_SECONDS = 40.0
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
    Move.LEFT: "Turn your head to your left.",
    Move.RIGHT: "Turn your head to your right.",
    Move.UP: "Tilt your head up.",
    Move.DOWN: "Tilt your head down.",
}
SLOWLY = " Slowly, please."
WAIT = "Face the camera and hold still."
RETRY = "Once more. Face the camera and hold still."


class LivenessCollector(FaceCollector):
    """Takes the frames to match, has that face answer a challenge, and takes more if the match would be narrow."""

    def __init__(
        self,
        engine: FaceEngine,
        terms: CaptureOptions,
        antispoof: Callable[[Frame, Face], float] | None,
        draw: random.Random | None = None,
    ) -> None:
        super().__init__(engine, Purpose.VERIFY)
        self._terms, self._antispoof, self._draw = terms, antispoof, draw
        # A paper's method cannot tell a turned face from a stranger's.
        self._judge = (
            cast(FaceEngine, load_engine(default_engine(engine.modality))) if engine.listing.teaching else engine
        )
        self._descriptions: list[Array] = []
        self._log_odds: list[float] = []
        self._examination: _Examination | None = None
        self._live = self._unsure = False
        self._refusal: Cause | None = None
        self._watched_at = self._unanswered_at = self._round_at = -math.inf
        self._rounds = self._wanted = 0

    def feed(self, piece: Frame, at: float) -> Guidance:
        if self._shown.progress >= 1 or not (self._examination or self._live):
            return super().feed(piece, at)
        if at - self._watched_at >= FRAME_SECONDS:
            sighting = None
            with suppress(NotAcquired):
                sighting, self._watched_at = self._sight(piece, at), at
            if self._examination and not self._live:
                guidance = self._examine(self._examination, sighting, at)
            else:
                guidance = self._gather_more(sighting, at)
            last_box = self._shown.box if at - self._seen_at < BLINK_SECONDS else None
            self._shown = replace(guidance, box=sighting.box if sighting else last_box)
        return self._shown

    def samples(self) -> list[Sample]:
        """Once a prompt has been shown every failure is a spoof, or leaving would draw new prompts for free."""
        if self._live:
            return super().samples()
        if self._refusal:
            raise Spoof(self._refusal)
        if self._examination and self._examination.challenge.begun:
            raise Spoof(STUMBLES[Stumble.UNANSWERED])
        raise NotAcquired(self._cause)

    def _consider(self, sighting: Sighting, at: float) -> Guidance:
        turned = abs(sighting.face.lean) * DEGREES_PER_YAW_RATIO > MAX_RESTING_YAW
        if turned and at - self._appeared_at < FRONTAL_SECONDS:
            raise NotAcquired(TURNED)
        guidance = super()._consider(sighting, at)
        description = self._description(sighting, self._samples[-1])
        if not self._of_one_sitting(description):
            # One face's frames must not vouch for another's, so the gathering starts again.
            del self._samples[:-1], self._descriptions[:], self._log_odds[:]
        self._descriptions.append(description)
        if self._antispoof and can_judge(sighting):
            self._log_odds.append(self._antispoof(sighting.frame, sighting.face))
        if len(self._samples) < self._plan.frames:
            return Guidance(guidance.hint, GATHERED * len(self._samples) / self._plan.frames)
        if 2 * len(self._log_odds) >= len(self._samples) and fmean(self._log_odds) < SURELY_FAKE:
            return self._refuse(NOT_LIVE)
        # Asked now, so that nothing is left to do after the last prompt.
        self._unsure = self._terms.is_near_miss(self._samples)
        if not self._terms.challenge:
            return self._admit(at)
        matched = unit(np.sum(self._descriptions, axis=0))
        self._examination = _Examination(self._judge, matched, sighting, Challenge(at, self._draw))
        self.patience = at + self._plan.patience
        return Guidance(WAIT, GATHERED, hold=True)

    def _examine(self, examination: "_Examination", sighting: Sighting | None, at: float) -> Guidance:
        challenge, begun = examination.challenge, examination.challenge.begun
        examination.watch(sighting, at)
        if challenge.begun and not begun:
            self.patience = at + MAX_CHALLENGE_SECONDS
        if examination.swapped:
            return self._refuse(SWAPPED)
        if challenge.answered and examination.deep:
            return self._admit(at)
        absent = at - self._seen_at > ABSENT_SECONDS
        if challenge.failed:
            stumbled = len(challenge.stumbles) > 1 or challenge.progress < 1
            return self._refuse(LEFT_VIEW if absent else STUMBLES[challenge.stumbles[-1]] if stumbled else NO_DEPTH)
        progress = GATHERED + (ANSWERED - GATHERED) * challenge.progress
        if not challenge.answered:
            self._unanswered_at = at
        elif self._shown.turn and at - self._unanswered_at < FOLLOW_THROUGH_SECONDS:
            return self._shown
        if challenge.asked:
            turn, nod = challenge.asked.value
            hint = PROMPTS[challenge.asked] + (SLOWLY if challenge.answered else "")
            return Guidance(hint, progress, turn=turn, nod=nod)
        return Guidance(RETRY if challenge.settling and challenge.begun else WAIT, progress, hold=True)

    def _admit(self, at: float) -> Guidance:
        """Finish, or begin another round of frames."""
        self._live = True
        if not self._unsure:
            return Guidance("", 1.0)
        self._rounds, self._round_at, self._wanted = self._rounds + 1, at, len(self._samples) + self._plan.frames
        self.patience = at + 2 * ROUND_SECONDS
        return Guidance(WAIT, ANSWERED, hold=True)

    def _gather_more(self, sighting: Sighting | None, at: float) -> Guidance:
        """For the first half of a round, only a view without faults is taken."""
        waited = at - self._round_at
        limits = IDEAL if waited < ROUND_SECONDS / 2 else TO_VERIFY
        if sighting and at - self._taken_at >= ROUND_GAP and not sighting.fault(replace(limits, lean=IDEAL.lean)):
            with suppress(NotAcquired):
                sample = self._sample_of(sighting)
                if self._of_one_sitting(self._description(sighting, sample)):
                    self._samples.append(sample)
                    self._taken_at = at
        if len(self._samples) < self._wanted and waited < ROUND_SECONDS:
            return Guidance(WAIT, ANSWERED, hold=True)
        self._unsure = self._rounds < MORE_ROUNDS and self._terms.is_near_miss(self._samples)
        return self._admit(at)

    def _description(self, sighting: Sighting, sample: Sample) -> Array:
        return sample.features if self._judge is self._engine else self._judge.describe(sighting)

    def _of_one_sitting(self, description: Array) -> bool:
        threshold = self._judge.rule.strict
        return all(
            np.vdot(description, other) >= threshold + SAME_SITTING * (1 - threshold) for other in self._descriptions
        )

    def _refuse(self, cause: Cause) -> Guidance:
        self._refusal = cause
        return Guidance("", 1.0)


class _Examination:
    """Shows the challenge and the depth check only those frames that are of the face that will be matched."""

    def __init__(self, engine: FaceEngine, matched: Array, first: Sighting, challenge: Challenge) -> None:
        self._engine, self._matched = engine, matched
        self._tracker, self.challenge = HeadTracker(first), challenge
        self._depth: DepthCheck | None = None
        self._rest: HeadView | None = None
        self._strange_frames = 0

    @property
    def swapped(self) -> bool:
        return self._strange_frames >= OTHER_FACE_FRAMES

    @property
    def deep(self) -> bool:
        return self._depth is not None and self._depth.shown

    def watch(self, sighting: Sighting | None, at: float) -> None:
        view, recognised = self._own_view(sighting) if sighting else (None, False)
        settling = self.challenge.settling and not self.challenge.begun
        self.challenge.watch(Pose(view.yaw, view.pitch) if view else None, at)
        if not (view and recognised):
            return
        if settling and (not self._rest or _degrees_between(view, self._rest) > MIN_NOD / 2):
            self._rest, self._depth = view, DepthCheck(view)
            self._tracker.refer_to(view)
        elif self._depth:
            self._depth.watch(view)

    def _own_view(self, sighting: Sighting) -> tuple[HeadView | None, bool]:
        """The view, if it is like enough for its angle, and whether it is so like that it would match alone."""
        view = self._tracker.view(sighting)
        if view is None:
            return None, False
        likeness = float(np.vdot(self._engine.describe(sighting), self._matched)) / self._engine.rule.strict
        degrees = _degrees_between(view, self._rest or view)
        if likeness >= np.interp(degrees, TURNED_DEGREES, TURNED_SHARES):
            self._strange_frames = 0
            return view, likeness >= 1
        # A profile, a blur or an unlit frame may be unlike its own owner.
        if likeness < OTHER_FACE and abs(view.yaw) < TURNED_DEGREES[0] and not sighting.fault(IDEAL):
            self._strange_frames += 1
        return None, False


def _degrees_between(view: HeadView, other: HeadView) -> float:
    """The tracker sees about two thirds of a nod."""
    return math.hypot(view.yaw - other.yaw, 1.5 * (view.pitch - other.pitch))


def face_collector(engine: FaceEngine, terms: CaptureOptions) -> FaceCollector:
    if terms.purpose is Purpose.ENROLL:
        return FaceCollector(engine, terms.purpose)
    return LivenessCollector(engine, terms, _antispoof() if MINIFASNET.installed else None)


_antispoof = functools.cache(AntiSpoof)
