"""Gathers a face from a camera, and tells the person what to mend meanwhile."""

import math
from dataclasses import dataclass, replace

from reguise.arrays import Frame
from reguise.engines.base import Guidance, Purpose, Sample
from reguise.errors import Cause, NotAcquired
from reguise.face.engines.base import FaceEngine
from reguise.face.geometry import Face
from reguise.face.quality import IDEAL, NO_FACE, TWO_FACES, Sighting

BLINK_SECONDS = 0.4
"""A face may vanish this long unremarked. An infrared camera's every other frame is black."""
NO_LIGHT = Cause("camera-black", "The picture is black. Uncover the camera, or turn on a light.")
BLACK = 24
CLOSE_RIVAL = 0.85
"""With another face this near in size, the dominant one could change from frame to frame."""
TOO_BRIEF = Cause("face-too-brief", "The face was not in view for long enough. Look at the camera and hold still.")
SEARCH_SECONDS = 0.3
"""A face is followed for this long before the whole frame is searched for others again."""


@dataclass(frozen=True)
class CapturePlan:
    frames: int
    least: int
    """Fewer frames are not acquired."""
    patience: float
    fussy_seconds: float
    """For this long after a face appears, only an ideal view of it is taken."""
    gap: float
    """The seconds between frames that are taken. A frame that shows nothing new waits twice as long."""


PLANS = {
    Purpose.ENROLL: CapturePlan(frames=6, least=3, patience=20.0, fussy_seconds=2.5, gap=0.2),
    Purpose.VERIFY: CapturePlan(frames=4, least=2, patience=8.0, fussy_seconds=0.0, gap=0.0),
}
NOTHING_NEW = 0.97
"""The cosine with the last frame that was taken."""


class FaceCollector:
    def __init__(self, engine: FaceEngine, purpose: Purpose) -> None:
        self._engine, self._purpose, self._plan = engine, purpose, PLANS[purpose]
        self.patience = self._plan.patience
        self._samples: list[Sample] = []
        self._shown, self._cause = Guidance("", 0.0), NO_FACE
        self._appeared_at = math.inf
        self._seen_at = self._usable_at = self._taken_at = self._searched_at = -math.inf
        self._followed: Face | None = None

    def feed(self, piece: Frame, at: float) -> Guidance:
        if self._shown.progress >= 1:
            return self._shown
        box = None
        try:
            sighting = self._sight(piece, at)
            box = sighting.box
            self._shown, self._usable_at = replace(self._consider(sighting, at), box=box), at
            self._cause = TOO_BRIEF
        except NotAcquired as cause:
            if at - (self._usable_at if box else self._seen_at) > BLINK_SECONDS:
                self._shown = replace(self._shown, hint=str(cause), box=box)
                # What was wrong with a face says more than that it then left.
                self._cause = cause.cause if box or self._seen_at < 0 else self._cause
        return self._shown

    def samples(self) -> list[Sample]:
        if len(self._samples) < self._plan.least:
            raise NotAcquired(self._cause)
        return list(self._samples)

    def _sight(self, frame: Frame, at: float) -> Sighting:
        if frame[::8, ::8].max() < BLACK:
            raise NotAcquired(NO_LIGHT)
        if at - self._searched_at >= SEARCH_SECONDS:
            self._followed, self._searched_at = None, at
        sighting = self._engine.sight(frame, thorough=False, near=self._followed)
        self._followed = None if sighting.rival > CLOSE_RIVAL else sighting.face
        self._appeared_at, self._seen_at = min(self._appeared_at, at), at
        return sighting

    def _consider(self, sighting: Sighting, at: float) -> Guidance:
        """Raises `NotAcquired` if the frame will not do."""
        plan, advice, waited = self._plan, sighting.fault(IDEAL), at - self._taken_at
        if sighting.rival > CLOSE_RIVAL:
            raise NotAcquired(TWO_FACES)
        if advice and at - self._appeared_at < plan.fussy_seconds:
            raise NotAcquired(advice)
        if waited >= plan.gap:
            sample = self._sample_of(sighting)
            if waited >= 2 * plan.gap or (sample.features * self._samples[-1].features).sum() < NOTHING_NEW:
                self._samples.append(sample)
                self._taken_at = at
        return Guidance(str(advice or ""), len(self._samples) / plan.frames)

    def _sample_of(self, sighting: Sighting) -> Sample:
        return replace(self._engine.sample_of(sighting, self._purpose), media=sighting.frame)
