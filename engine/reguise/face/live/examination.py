"""Keeps a challenge and the depth check to the one face that will be matched."""

import math

import numpy as np

from reguise.arrays import Array
from reguise.face.engines.base import FaceEngine
from reguise.face.live.challenge import Challenge
from reguise.face.live.head_pose import HeadTracker, HeadView
from reguise.face.live.movements import MIN_NOD, Pose
from reguise.face.live.parallax import DepthCheck
from reguise.face.quality import IDEAL, Sighting
from reguise.threads import meanwhile

TURNED_DEGREES, TURNED_SHARES = (12.0, 30.0), (1.0, 0.55)
"""As a head turns between these angles, the share of the engine's threshold that its likeness must reach falls."""
OTHER_FACE, OTHER_FACE_FRAMES = 0.6, 3
"""So many views in a row under this share of the threshold are of someone else."""


class Examination:
    """`matched` describes the face. With `needs_depth`, its turns must show that it is not flat."""

    def __init__(
        self, engine: FaceEngine, matched: Array, first: Sighting, challenge: Challenge, *, needs_depth: bool
    ) -> None:
        self._engine, self._matched, self._needs_depth = engine, matched, needs_depth
        self._tracker, self.challenge = HeadTracker(first), challenge
        self._depth: DepthCheck | None = None
        self._rest: HeadView | None = None
        self._strange_frames = 0
        self._nodding = False
        """Whether the face was last known well into a nod."""

    @property
    def swapped(self) -> bool:
        return self._strange_frames >= OTHER_FACE_FRAMES

    @property
    def passed(self) -> bool:
        return self.challenge.answered and (not self._needs_depth or bool(self._depth and self._depth.shown))

    def watch(self, sighting: Sighting | None, at: float) -> None:
        view, recognised = self._own_view(sighting) if sighting else (None, False)
        begun = self.challenge.begun
        self.challenge.watch(Pose(view.yaw, view.pitch) if view else None, at)
        if not (view and recognised):
            return
        if not begun and (not self._rest or _degrees_between(view, self._rest) > MIN_NOD / 2):
            self._rest, self._depth = view, DepthCheck(view) if self._needs_depth else None
            self._tracker.refer_to(view)
        elif self._depth:
            self._depth.watch(view)

    def _own_view(self, sighting: Sighting) -> tuple[HeadView | None, bool]:
        """The view, if it is like enough for its angle, and whether it is so like that it would match alone."""
        description = meanwhile(self._engine.describe, sighting)
        view = self._tracker.view(sighting)
        likeness = float(np.vdot(description.result(), self._matched)) / self._engine.rule.strict
        if view and likeness >= np.interp(_degrees_between(view, self._rest or view), TURNED_DEGREES, TURNED_SHARES):
            self._strange_frames, self._nodding = 0, abs(view.pitch - (self._rest or view).pitch) > 2 * MIN_NOD
            return view, likeness >= 1
        # A profile, a bowed head, a blur or an unlit frame may be unlike its own owner. Before the head has moved,
        # taking it for someone else costs nothing.
        plain_view = view and abs(view.yaw) < TURNED_DEGREES[0] and not (self._nodding or sighting.fault(IDEAL))
        if likeness < OTHER_FACE and (plain_view or not self.challenge.moved):
            self._strange_frames += 1
        return None, False


def _degrees_between(view: HeadView, other: HeadView) -> float:
    """The tracker sees about two thirds of a nod."""
    return math.hypot(view.yaw - other.yaw, 1.5 * (view.pitch - other.pitch))
