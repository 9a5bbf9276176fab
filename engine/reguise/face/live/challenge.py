"""The prompts of a live attempt, and the odds that a recording answers them by luck.

Each prompt is drawn evenly from a menu of movements, and of waiting. The answer is the first movement that the head
makes, or none, and is read without regard to what was drawn. An answer may fit several prompts of the menu: a movement
aslant fits two, and a late one also fits waiting. It multiplies the odds by a share of the menu's size, and the shares
of all the prompts that it fits add up to 1 at most. So each prompt is a fair bet, and a fixed clip reaches odds of N at
most 1 time in N. `MOST_LUCK` adds what the retry gives it.
"""

import math
import random
from collections import deque
from enum import Enum, auto
from statistics import fmean
from typing import NamedTuple


class Move(Enum):
    """The values are `Guidance.turn` and `Guidance.nod`. A person's own left is the picture's right."""

    LEFT, RIGHT, UP, DOWN = (-1, 0), (1, 0), (0, -1), (0, 1)


class Stumble(Enum):
    EARLY = auto()
    WRONG_WAY = auto()
    UNANSWERED = auto()


class Pose(NamedTuple):
    """Degrees towards the picture's right, and downwards."""

    yaw: float
    pitch: float


TURNS = (Move.LEFT, Move.RIGHT)
ODDS = 190
"""Four prompts reach this, if at most one is a wait."""
RETRY_ODDS = 2_000
"""Needed in all after a stumble. A clip can stumble at any of the prompts, and so has a few chances at these."""
MOST_LUCK = 1 / ODDS + math.log(ODDS * len(Move)) / RETRY_ODDS
"""No clip's chance is higher. A bet that multiplies the odds by m is lost with a chance of 1 - 1/m, which is under
log m, and a clip that loses it goes on to pass with a chance of at most its odds over `RETRY_ODDS`."""
SPARE_TURNS = 4
"""Asked for after the odds are reached, while the caller goes on watching."""

MIN_TURN, MIN_NOD = 5.8, 4.0
"""The degrees that count as a movement."""
SHARE_OF_REACH, MAX_RAISE = 0.3, 1.5
"""Wide movements end less exactly, so the degrees rise to this share of the widest, but at most by this factor."""
CONVINCING = 2.0
"""The sum of a movement's size over successive frames, in those degrees. A slight one must be seen twice."""
ASLANT = 0.72
"""Many nods drift sideways. A second movement of this share of the first's size is an answer too."""
TAKEOVER = 1.3
"""A new movement must be this many times what is left of the last."""
STAYING, MIN_ADDED = 0.25, 1.5
"""Unless the last stays, to within the first from frame to frame, and the new one has added the second to it."""

MIN_REACTION = 0.1
ANSWER_SECONDS = 3.5
MIN_WAIT, MAX_WAIT, WAIT_MARGIN = 1.4, 3.0, (0.4, 0.8)
"""A wait is longer than the person's slowest answer by a random margin, and within these limits."""
STEADY_SECONDS, STEADY = (0.2, 0.5), 0.6
"""Before the first prompt, the head stays within this share of a movement for a random time."""
MAX_RESTING_YAW = 22.0
RETURN_SECONDS, SETTLE_SECONDS = 1.4, 3.0
"""The least time to face the camera after a stumble, and the most that a head is given to come to rest."""


class Challenge:
    """Give `watch` every frame's pose, show `asked`, and stop when it has `failed` or is `answered`."""

    def __init__(self, at: float, draw: random.Random | None = None) -> None:
        self._draw = draw or random.SystemRandom()
        self.asked: Move | None = None
        """None asks the person to face the camera and wait."""
        self.begun = False
        """Whether any prompt has been shown."""
        self.settling = True
        self.stumbles: list[Stumble] = []
        self.failed = False
        self._odds, self._spare_turns = 1.0, SPARE_TURNS
        self._moves = list(Move)
        self._rest = Pose(0.0, 0.0)
        self._reach = {True: 0.0, False: 0.0}
        """The widest movement so far, by whether it was a turn."""
        self._recent: deque[tuple[float, Pose]] = deque()
        self._steady_seconds = self._draw.uniform(*STEADY_SECONDS)
        self._asked_at, self._seconds, self._slowest = at, 0.0, 0.0
        self._menu: list[Move | None] = []
        self._held: list[Move] = []
        """The movements that the head was in when the prompt was drawn. They are neither asked for nor counted."""
        self._furthest: Pose | None = None
        """Where those movements peaked."""
        self._left = 0.0
        """What was left of them in the last frame."""
        self._glimpsed: tuple[Move | None, float] = None, 0.0

    @property
    def progress(self) -> float:
        return min(1.0, math.log(max(1.0, self._odds), RETRY_ODDS if self.stumbles else ODDS))

    @property
    def answered(self) -> bool:
        return self.progress >= 1 and not self.failed

    def watch(self, pose: Pose | None, at: float) -> None:
        """`pose` is None for a frame that does not show the right face."""
        if self.failed:
            return
        if self.settling:
            self._settle(pose, at)
        elif at - self._asked_at <= (ANSWER_SECONDS if self.asked else self._seconds):
            if pose and (move := self._movement(pose)):
                self._judge(move, pose, at)
        elif self.asked:
            self._stumble(Stumble.UNANSWERED, at)
        else:
            self._odds *= len(self._menu) - 1  # The last share is for a late movement.
            self._ask([move for move in self._held if not pose or self._size(move, pose) >= 1], at, may_wait=False)

    def _settle(self, pose: Pose | None, at: float) -> None:
        """Learn the head's resting pose, and then begin. Nothing is at stake here, since no prompt is showing."""
        waited, recent = at - self._asked_at, self._recent
        if pose is None:
            self.failed = self.begun and waited > SETTLE_SECONDS + RETURN_SECONDS
            return
        recent.append((at, pose))
        while len(recent) > 2 and at - recent[1][0] >= self._steady_seconds:
            recent.popleft()
        mean = Pose(fmean(each.yaw for _, each in recent), fmean(each.pitch for _, each in recent))
        sway = max(
            max(abs(each.yaw - pose.yaw) / MIN_TURN, abs(each.pitch - pose.pitch) / MIN_NOD) for _, each in recent
        )
        steady = sway < STEADY and at - recent[0][0] >= self._steady_seconds
        if self.begun:
            ready = waited >= RETURN_SECONDS and all(self._size(move, pose) < 1 for move in Move)
        else:
            ready = abs(pose.yaw) < MAX_RESTING_YAW
        if (steady and ready) or waited >= SETTLE_SECONDS:
            self._rest, self.settling, self.begun = mean, False, True
            self._ask([], at, may_wait=False)

    def _ask(self, held: list[Move], at: float, *, may_wait: bool) -> None:
        menu: list[Move | None] = [move for move in (TURNS if self.answered else self._moves) if move not in held]
        self._seconds = ANSWER_SECONDS
        if self.answered:
            self.failed, self._spare_turns = not self._spare_turns, self._spare_turns - 1
        elif may_wait:
            # A movement that takes longer than the wait would have is late.
            menu.append(None)
            self._seconds = min(MAX_WAIT, max(MIN_WAIT, self._slowest + self._draw.uniform(*WAIT_MARGIN)))
        self.asked, self._menu = self._draw.choice(menu), menu
        self._asked_at, self._held, self._furthest, self._glimpsed = at, held, None, (None, 0.0)

    def _size(self, move: Move, pose: Pose) -> float:
        """How far the head has gone that way, in the least degrees that count."""
        turn, nod = move.value
        return turn * (self._rest.yaw - pose.yaw) / MIN_TURN + nod * (pose.pitch - self._rest.pitch) / MIN_NOD

    def _movement(self, pose: Pose) -> Move | None:
        move = max((move for move in self._moves if move not in self._held), key=lambda move: self._size(move, pose))
        for each in self._moves:
            self._reach[each in TURNS] = max(self._size(each, pose), self._reach[each in TURNS])
        size, left = self._size(move, pose), self._left_of_held(pose)
        if self._furthest is None or left > self._left_of_held(self._furthest):
            self._furthest = pose
        stays, self._left = abs(left - self._left) < STAYING, left
        added = stays and size >= ASLANT * left and size - self._size(move, self._furthest) >= MIN_ADDED
        needed = min(MAX_RAISE, max(1.0, SHARE_OF_REACH * self._reach[move in TURNS]))
        if size < needed or not (size >= TAKEOVER * left or added):
            self._glimpsed = None, 0.0
            return None
        total = size / needed + (self._glimpsed[1] if self._glimpsed[0] is move else 0.0)
        self._glimpsed = move, total
        return move if total >= CONVINCING else None

    def _left_of_held(self, pose: Pose) -> float:
        return max((self._size(move, pose) for move in self._held), default=0.0)

    def _judge(self, move: Move, pose: Pose, at: float) -> None:
        taken = at - self._asked_at
        made = [each for each in self._moves if self._size(each, pose) >= ASLANT * self._size(move, pose)]
        fitting = [each for each in made if each in self._menu]
        if self.asked is None or taken < MIN_REACTION:
            self._stumble(Stumble.EARLY, at, move)
        elif self.asked not in fitting:
            self._stumble(Stumble.WRONG_WAY, at, move)
        else:
            self._odds *= (1 if taken > self._seconds else len(self._menu)) / len(fitting)
            self._slowest = max(self._slowest, taken)
            self._ask(made, at, may_wait=True)

    def _stumble(self, stumble: Stumble, at: float, seen: Move | None = None) -> None:
        """Some people's nods are too slight to see, or look like turns. One that went amiss is not asked for again."""
        self.stumbles.append(stumble)
        self.failed = len(self.stumbles) > 1
        self._moves = [move for move in self._moves if move in TURNS or move not in (self.asked, seen)]
        self.asked, self.settling, self._asked_at = None, True, at
        self._recent.clear()
