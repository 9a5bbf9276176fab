"""Reading movements from a head's poses. Nothing here knows what was asked, which keeps each prompt a fair bet."""

from collections import deque
from enum import Enum
from statistics import fmean
from typing import NamedTuple


class Move(Enum):
    """The values are `Guidance.turn` and `Guidance.nod`. A person's own left is the right of an unmirrored picture."""

    LEFT, RIGHT, UP, DOWN = (-1, 0), (1, 0), (0, -1), (0, 1)

    @property
    def opposite(self) -> "Move":
        return Move((-self.value[0], -self.value[1]))


class Pose(NamedTuple):
    """Degrees towards the picture's right, and downwards."""

    yaw: float
    pitch: float


TURNS, NODS = (Move.LEFT, Move.RIGHT), (Move.UP, Move.DOWN)
MIN_TURN, MIN_NOD = 5.8, 3.6
"""The degrees that count as a movement. Every size below is a multiple of these."""
SHARE_OF_REACH, MAX_RAISE = 0.3, 1.5
"""Wide movements end less exactly, so the size needed rises to this share of the widest so far, up to `MAX_RAISE`."""
REBOUND, MAX_REBOUND = 0.6, 3.0
"""A head swings past the front on its way back. So a turn needs this share of the opposite one just before it."""
SLIGHT, CONVINCING = 0.8, 2.0
"""What a movement's size has over `SLIGHT` is summed over successive frames, up to `CONVINCING`. So a slight one must
last, which gives time to a larger one that begins with a drift."""
ASLANT = 0.72
"""Many nods drift sideways. A second movement of this share of the first's size counts as made too."""
TAKEOVER = 1.3
"""A new movement must be this many times what is left of the previous one."""
STAYING, MIN_ADDED = 0.25, 1.5
"""Accept a new move while the previous one is held, if that changes by under `STAYING` a frame and the new one grew by
`MIN_ADDED`."""
TURNED_AWAY = 2.0
"""A head that stays this far one way is not asked to go further."""
STEADY = 0.6
"""A head that sways by less is at rest."""


class Rest:
    """Finds where a head has come to rest: its mean pose over the last `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._recent: deque[tuple[float, Pose]] = deque()

    def watch(self, pose: Pose, at: float) -> bool:
        """Whether it has been steady for that long."""
        recent = self._recent
        recent.append((at, pose))
        while len(recent) > 2 and at - recent[1][0] >= self._seconds:
            recent.popleft()
        sway = max(abs(size_of(move, each, pose)) for _, each in recent for move in (Move.LEFT, Move.UP))
        return sway < STEADY and at - recent[0][0] >= self._seconds

    @property
    def pose(self) -> Pose:
        return Pose(fmean(each.yaw for _, each in self._recent), fmean(each.pitch for _, each in self._recent))


class Movements:
    """Tells each new movement from what is left of the one before."""

    def __init__(self, front: Pose) -> None:
        self._front = self._before = self._pose = front
        self._reach = {TURNS: 0.0, NODS: 0.0}
        self._peaks = dict.fromkeys(Move, 0.0)
        """How far the head has gone each way since its last movement was read."""
        self.held: list[Move] = []
        """The ways that the head may still be going by itself. A movement those ways is not read."""
        self._starts = dict.fromkeys(Move, 0.0)
        self._furthest = front
        """Where the held movements peaked."""
        self._glimpsed: tuple[Move | None, float] = None, 0.0

    def begin(self) -> None:
        """Judge the next movement from where the head is now, or from the front once it has come back there."""
        self._starts = {move: max(0.0, size_of(move, self._pose, self._front)) for move in Move}
        for move, size in self._starts.items():
            if size >= TURNED_AWAY and size_of(move, self._pose, self._before) > -STAYING and move not in self.held:
                self.held = [move, *(other for other in self.held if other is not move.opposite)]
        self._glimpsed = None, 0.0

    def release(self) -> None:
        """The head has had time to finish its last movement."""
        self.held = []
        self._peaks = dict.fromkeys(Move, 0.0)

    @property
    def away(self) -> bool:
        """Whether the head is still in a held movement."""
        return self._left(self._pose) >= MAX_RAISE

    def follow(self, pose: Pose) -> None:
        self._before, self._pose = self._pose, pose
        if self._left(pose) > self._left(self._furthest):
            self._furthest = pose
        for move in Move:
            self._peaks[move] = max(self._peaks[move], size := size_of(move, pose, self._front))
            self._starts[move] = min(self._starts[move], max(0.0, size))
            self._reach[_axis(move)] = max(self._reach[_axis(move)], size)

    def read(self, moves: list[Move]) -> list[Move]:
        """Which of these the head has now begun: none, one, or two if it moves aslant. The largest comes first."""
        sizes = {move: self._size(move, self._pose) for move in moves if move not in self.held}
        move = max(sizes, key=sizes.__getitem__)
        size, left, needed = sizes[move], self._left(self._pose), self._needed(move)
        stays = abs(left - self._left(self._before)) < STAYING
        added = stays and size >= ASLANT * left and size - self._size(move, self._furthest) >= MIN_ADDED
        if size < needed or not (size >= TAKEOVER * left or added):
            self._glimpsed = None, 0.0
            return []
        total = size / min(needed, MAX_RAISE) - SLIGHT + (self._glimpsed[1] if self._glimpsed[0] is move else 0.0)
        self._glimpsed = move, total
        if total < CONVINCING:
            return []
        made = [move, *(other for other in sizes if other is not move and sizes[other] >= ASLANT * size)]
        # Pitch is measured too unevenly to tell the swing back from one nod from the opposite nod.
        self.held = [*made, *(each.opposite for each in made if each in NODS)]
        self._peaks, self._furthest = dict.fromkeys(Move, 0.0), self._pose
        return made

    def _size(self, move: Move, pose: Pose) -> float:
        return size_of(move, pose, self._front) - self._starts[move]

    def _left(self, pose: Pose) -> float:
        return max((size_of(move, pose, self._front) for move in self.held), default=0.0)

    def _needed(self, move: Move) -> float:
        rebound = min(MAX_REBOUND, REBOUND * self._peaks[move.opposite]) if move.opposite in self.held else 0.0
        return max(1.0, min(MAX_RAISE, SHARE_OF_REACH * self._reach[_axis(move)]), rebound)


def size_of(move: Move, pose: Pose, start: Pose) -> float:
    """How far the head has gone that way."""
    turn, nod = move.value
    return turn * (start.yaw - pose.yaw) / MIN_TURN + nod * (pose.pitch - start.pitch) / MIN_NOD


def _axis(move: Move) -> tuple[Move, Move]:
    return TURNS if move in TURNS else NODS
