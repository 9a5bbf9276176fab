"""A filmed person who answers the prompts of a live attempt, on a simulated clock.

A folder has clips and `moves.json`. For each clip that gives the frames of "rest", and for "left", "right", "up" and
"down" (the person's own) the frame at the front, the frame furthest round, and the rough degrees between them. Only
the few frames that join two real stretches are morphed.
"""

import itertools
import json
import random
from dataclasses import dataclass

import cv2
import numpy as np

from reguise.engines.live import Live
from support.faces import photo
from support.liveness_trials import video_frames

ASKED = {(-1, 0): "left", (1, 0): "right", (0, -1): "up", (0, 1): "down", (0, 0): None}
OPPOSITE = {"left": "right", "right": "left", "up": "down", "down": "up"}
JOINING_FRAMES, EXPOSURES = 3, 5
STALLED = 0.3
"""Degrees. A frame that adds less to a movement is left out."""
READS_WITHIN = 35
"""Degrees. Further round, the screen cannot be read."""


@dataclass(frozen=True)
class Habit:
    degrees: float = 30
    """Of a turn. A nod is two thirds of it."""
    spread: float = 0.1
    """The share by which one movement may be wider or narrower than that."""
    speed: float = 1.5
    """Times the filmed speed."""
    dwell: float | None = None
    """Seconds before the head goes back by itself. With None it stays until the prompt changes."""
    overshoot: float = 0
    """Degrees past the front on the way back."""
    corrects: bool = True
    """Whether it then finds the front."""
    lean: float = 0
    """Pixels that the body follows a movement by."""
    shift: float = 0
    mirrored: bool = False
    rate: float = 15
    blurred: bool = False
    passer: bool = False


HABITS = {
    "30": Habit(),
    "15": Habit(15),
    "uneven": Habit(25, spread=0.4),
    "30-and-back": Habit(dwell=0.3),
    "45-and-back": Habit(45, dwell=0.5),
    "60-and-back": Habit(60, dwell=0.5),
    "as-filmed": Habit(90, speed=1, dwell=0.7),
    "overshoot": Habit(dwell=0.3, overshoot=10),
    "lands-off": Habit(dwell=0.3, overshoot=8, corrects=False),
    "shoulders": Habit(lean=45),
    "off-centre": Habit(shift=0.3),
    "mirrored": Habit(mirrored=True),
    "10fps-blur": Habit(speed=2.5, rate=10, blurred=True),
    "passer-by": Habit(passer=True),
}


def _flow(one, other, scale):
    small = (cv2.resize(each, None, None, scale, scale, cv2.INTER_AREA) for each in (one, other))
    greys = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in small]
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(*greys, None) / scale


def _joining(one, other):
    size = one.shape[1::-1]
    grid, moved = np.dstack(np.indices(size[::-1], np.float32)[::-1]), cv2.resize(_flow(one, other, 0.5), size)
    for share in np.arange(JOINING_FRAMES, dtype=np.float32) / JOINING_FRAMES:
        near = cv2.remap(one, grid - share * moved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        far = cv2.remap(other, grid + (1 - share) * moved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield cv2.addWeighted(near, float(1 - share), far, float(share), 0)


class Film:
    """One clip: its frames at rest, and for each movement the frames on the way out with their rough degrees."""

    rate = 25

    def __init__(self, clip, marks):
        frames, self.paths = video_frames(clip), {}
        self.rest = frames[slice(*marks["rest"])]
        self.rest += self.rest[::-1]
        for move in OPPOSITE:
            first, last, degrees = marks[move]
            path = frames[first : last + 1] or frames[last : first + 1][::-1]
            steps = [_flow(*pair, 0.25)[..., int(move in ("up", "down"))] for pair in itertools.pairwise(path)]
            height, width = steps[0].shape
            head = np.s_[height // 4 : height * 2 // 3, width // 3 : -width // 3]
            gone = np.cumsum([0, *(step[head].mean() for step in steps)])
            gone = np.maximum.accumulate(gone / gone[-1]) * degrees
            kept = [0, *np.flatnonzero(np.diff(gone) > STALLED) + 1]
            way_out = [*_joining(self.rest[len(self.rest) // 4], path[0]), *(path[at] for at in kept)]
            self.paths[move] = way_out, np.pad(gone[kept], (JOINING_FRAMES, 0))


def films(person):
    return [Film(person / clip, marks) for clip, marks in json.loads((person / "moves.json").read_text()).items()]


class FilmedVisitor:
    """A camera for `Live`, and the person in front of it."""

    def __init__(self, film, habit, seed):
        self._film, self._habit, self._draw = film, habit, random.Random(seed)
        self.now = 0.0
        self._usual_reaction = self._draw.lognormvariate(np.log(0.5), 0.3)
        self._move, self._place = "left", 0.0
        self._shown = self._read = None
        self._pending, self._plan = [], []
        self._passes_at = self._draw.uniform(0, 2)

    def live(self):
        return Live(on_guidance=self.hear, camera=self, clock=lambda: self.now)

    def hear(self, guidance):
        self._shown = ASKED[guidance.turn, guidance.nod]

    def frames(self, _cancel):
        while True:
            exposures = []
            for _ in range(EXPOSURES):
                self._live_for(1 / EXPOSURES / self._habit.rate)
                exposures.append(self._picture())
            blurred = self._habit.blurred
            yield self._filmed(np.mean(exposures, 0, np.float32).astype(np.uint8) if blurred else exposures[-1])

    @property
    def _degrees(self):
        angles = self._film.paths[self._move][1]
        return float(np.interp(self._place, range(len(angles)), angles))

    def _live_for(self, seconds):
        self.now += seconds
        if self._shown != self._read and self._degrees < READS_WITHIN:
            self._read = self._shown
            reaction = min(1.5, max(0.25, self._usual_reaction * self._draw.lognormvariate(0, 0.25)))
            self._pending.append((self.now + reaction, self._shown))
        if self._pending and self._pending[0][0] <= self.now and not (self._habit.dwell is not None and self._plan):
            due = [move for at, move in self._pending if at <= self.now]
            self._pending, self._plan = self._pending[len(due) :], self._answer(due[-1])
        if not self._plan:
            return
        move, goal, stay = self._plan[0]
        if self._place == 0:
            self._move = move
        goal, step = goal if move == self._move else 0, seconds * self._film.rate * self._habit.speed
        self._place = goal if abs(goal - self._place) <= step else self._place + np.sign(goal - self._place) * step
        if move == self._move and self._place == goal:
            self._plan[:1] = [(move, goal, stay - seconds)] if stay > 0 else []

    def _answer(self, move):
        """Where to go in turn, and how long to stay at each."""
        habit = self._habit
        if move is None:
            return [(self._move, 0, 0)] if habit.corrects else []
        degrees = habit.degrees * (1 + self._draw.uniform(-habit.spread, habit.spread))
        plan = [(move, self._frame_at(move, degrees), habit.dwell or 0)]
        if habit.overshoot:
            plan.append((OPPOSITE[move], self._frame_at(OPPOSITE[move], habit.overshoot), 0))
        return plan if habit.dwell is None or not habit.corrects else [*plan, (plan[-1][0], 0, 0)]

    def _frame_at(self, move, degrees):
        angles = self._film.paths[move][1]
        return float(np.interp(degrees * (2 / 3 if move in ("up", "down") else 1), angles, range(len(angles))))

    def _picture(self):
        if self._place:
            return self._film.paths[self._move][0][round(self._place)]
        return self._film.rest[int(self.now * self._film.rate) % len(self._film.rest)]

    def _filmed(self, frame):
        habit, (height, width) = self._habit, frame.shape[:2]
        if habit.lean or habit.shift:
            way = np.array({"left": (1, 0), "right": (-1, 0), "up": (0, -0.4), "down": (0, 0.4)}[self._move])
            share = min(1, self._degrees / habit.degrees)
            placing = cv2.getRotationMatrix2D((width / 2, height), -way[0] * share * habit.lean / 10, 1)
            placing[:, 2] += way * share * habit.lean / 2 + (habit.shift * width, habit.shift * height / 4)
            frame = cv2.warpAffine(frame, placing, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if habit.passer:
            other = cv2.resize(photo("s10"), (height // 4, height * 3 // 10))
            left = int((self.now + self._passes_at) % 4 / 4 * (width - other.shape[1]))
            behind, middle = frame.copy(), slice(width * 3 // 10, width * 7 // 10)
            behind[height // 6 :][: len(other), left : left + other.shape[1]] = other
            behind[:, middle], frame = frame[:, middle], behind
        return np.ascontiguousarray(frame[:, ::-1]) if habit.mirrored else frame.copy()
