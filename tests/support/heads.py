"""A simulated visitor who answers the prompts of a live attempt, on a simulated clock."""

import functools
import time

import numpy as np

from reguise.engines.live import Live
from reguise.errors import Cancelled
from support.surfaces import head as head
from support.surfaces import printed as printed
from support.surfaces import texture as texture

RATE = 8
"""The frames in a simulated second of a `Visitor`'s camera."""


class Neck:
    """Where a head points, for a person who does as each `Guidance` says after a delay.

    `reaction` and `travel` are in seconds. `reaction` may be a function, which is called for each prompt. With a
    `dwell`, the head goes back to the front by itself so long after it arrives. It swings past the front by the
    share `overshoot` of the movement, and stays there unless it `corrects`. `obeys` is -1 for someone who moves the
    wrong way, and 0 for someone who keeps still.
    """

    def __init__(self, degrees=24.0, reaction=0.2, travel=0.4, dwell=None, obeys=1, overshoot=0.0, corrects=True):
        self._overshoot, self._corrects = overshoot, corrects
        self._reach, self._travel, self._dwell = obeys * degrees, travel, dwell
        self._reaction = reaction if callable(reaction) else lambda: reaction
        self._heard = (0, 0)
        self._moves = []
        """When each begins, how long it takes, and the yaw and pitch that it adds."""
        self._target, self._free_at = np.zeros(2), 0.0

    def hear(self, guidance, at):
        """To turn to one's own right is to turn to the picture's left."""
        if (asked := (-guidance.turn, guidance.nod)) != self._heard:
            self._heard = asked
            target, start = self._reach * np.array(asked), at + self._reaction()
            if target.any() or self._corrects or self._dwell is None:
                self._move(target, start)
            if target.any() and self._dwell is not None:
                self._move(-self._overshoot * target, self._free_at + self._dwell)
                if self._corrects:
                    self._move(np.zeros(2), self._free_at)

    def pose(self, at):
        """Each movement has the least jerk, as people's do."""
        shares = [(np.clip((at - start) / seconds, 0, 1), way) for start, seconds, way in self._moves]
        return sum((share**3 * (10 - 15 * share + 6 * share**2) * way for share, way in shares), np.zeros(2))

    def _move(self, target, start):
        if (way := target - self._target).any():
            start, seconds = max(start, self._free_at), self._travel * (np.abs(way).sum() / abs(self._reach)) ** 0.6
            self._moves.append((start, seconds, way))
            self._target, self._free_at = target, start + seconds


class Visitor:
    """A sample person's head, which does as the guidance says. It is grey, so the passive check leaves it alone.

    Pass `visitor.live()` to the station. For a window, which opens its own camera, call
    `visitor.sit_at_camera(monkeypatch)` first: the camera then shows this head, and it hears every challenge.
    """

    def __init__(self, person, show=head, obeys=1, degrees=24.0, step=None):
        """`show` draws a texture at a yaw and a pitch. `step` is ignored."""
        picture = texture(person) if isinstance(person, str) else person
        self._show = functools.lru_cache(64)(functools.partial(show, picture))
        self._new_neck = functools.partial(Neck, degrees, obeys=obeys)
        self._arrive()

    def hear(self, guidance):
        self._neck.hear(guidance, self.now)
        self.now += 1 / RATE

    def frame(self):
        return self._show(*np.round(self._neck.pose(self.now)).tolist()).copy()

    def frames(self, cancel):
        self._arrive()
        while not cancel.is_set():
            yield self.frame()
        raise Cancelled

    def live(self):
        return Live(on_guidance=self.hear, camera=self, clock=lambda: self.now)

    def sit_at_camera(self, monkeypatch):
        """The challenge gets this head's frames and time in place of the camera's, so a busy machine cannot fail it."""
        from reguise.capture import camera
        from reguise.face.live.liveness import LivenessCollector

        def film(_name, _stop):
            while True:
                yield self.frame()
                time.sleep(1 / 30)

        def overheard(collector, _piece, at):
            if not hasattr(collector, "overheard"):
                collector.overheard = True
                self._arrive()
            self.hear(guidance := _feed(collector, self.frame(), self.now))
            collector.patience = np.inf if self.now < 60 else 0
            return guidance

        _feed = getattr(LivenessCollector.feed, "original", LivenessCollector.feed)
        overheard.original = _feed
        monkeypatch.setattr(camera, "_film", film)
        monkeypatch.setattr(LivenessCollector, "feed", overheard)

    def _arrive(self):
        self._neck, self.now = self._new_neck(), 0.0


def attend(collector, frame_at, hear=None, rate=RATE):
    """Feed a collector as a live capture would, on a simulated clock. Returns all of its guidance."""
    shown = []
    while not shown or (shown[-1].progress < 1 and (len(shown) - 1) / rate <= collector.patience):
        shown.append(collector.feed(frame_at(len(shown)), len(shown) / rate))
        if hear:
            hear(shown[-1])
    return shown
