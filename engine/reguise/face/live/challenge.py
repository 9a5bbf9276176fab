"""The prompts of a live attempt, and the odds that a recording answers them by luck.

Each prompt is drawn evenly from a menu of movements, and of waiting. The answer is the first movement that the head
makes, or none, and is read without regard to what was drawn. It multiplies the odds by a payoff, and whatever the
answer, the payoffs over the whole menu average at most 1. So each prompt is a fair bet, and by Ville's inequality a
fixed clip reaches odds of N at most 1 time in N, however often it may stumble.
"""

import math
import random
from enum import Enum, auto

from reguise.face.live.movements import NODS, TURNS, Move, Movements, Pose, Rest


class Stumble(Enum):
    EARLY = auto()
    WRONG_WAY = auto()
    UNANSWERED = auto()


ODDS = 120
"""Four prompts usually reach this."""
STUMBLE_PAYOFF, LATE_PAYOFF = 0.04, 0.12
"""A movement is late if it comes after a wait would have ended."""
MOST_STUMBLES = 2
SPARE_PROMPTS = 6
"""Asked for after the odds are reached, while the caller goes on watching."""
FOLLOW_THROUGH_SECONDS = 0.4
"""A turn that reaches the odds stays this long, since the rest of it usually shows the caller all that it needs."""

ANSWER_SECONDS = 3.5
MIN_WAIT, MAX_WAIT, WAIT_MARGIN = 1.2, 3.0, (0.7, 1.0)
"""A wait is longer than the person's slowest answer by a random margin, and within these limits."""
MAX_READING_YAW, MAX_AWAY_SECONDS = 30.0, 4.0
"""A prompt's clock stands, for so long at most, while the head is too far round to read it, or is out of sight."""
RETURNING_SECONDS = 1.0
"""At least this much of a wait is left when the head comes back from its last movement."""
STEADY_SECONDS = (0.15, 0.3)
"""Before the first prompt, the head is at rest for a random time."""
MAX_RESTING_YAW = 22.0
RETRY_SECONDS, SETTLE_SECONDS = 1.2, 3.0
"""The least time to face the camera after a stumble, and the most that a head is given to come to rest."""


class Challenge:
    """Give `watch` every frame's pose, show `asked`, and stop when it has `failed` or is `answered`.

    With `warm_up`, a turn is asked for first. It pays nothing, cannot be failed, and stays until it is answered.
    `mirrored` is what the camera is believed to be. Each prompt stays for at least `pace` seconds.
    """

    def __init__(
        self,
        at: float,
        draw: random.Random | None = None,
        *,
        odds: float = ODDS,
        warm_up: bool = False,
        mirrored: bool = False,
        pace: float = 0.0,
    ) -> None:
        self._draw, self._goal, self._pace = draw or random.SystemRandom(), odds, pace
        self.asked: Move | None = None
        """None asks the person to face the camera and wait."""
        self.spare = False
        """Whether the challenge was already answered when this prompt was drawn."""
        self.warming_up = warm_up
        self.begun = self.moved = self.failed = False
        """Whether a prompt has been shown, the head has ever moved, and the challenge is lost."""
        self.stumbles: list[Stumble] = []
        self.mirrored = self._believed_mirrored = mirrored
        self.answers: set[Move] = set()
        self.odds, self._spare_prompts = 1.0, SPARE_PROMPTS
        self._moves = list(Move)
        self._movements = Movements(Pose(0.0, 0.0))
        self._rest: Rest | None = Rest(self._draw.uniform(*STEADY_SECONDS))
        self._open = False
        """Whether the prompt that is showing has yet to be answered."""
        self._stumbled = False
        self._shown_at = self._readable_at = self._late_at = self._stays_until = at
        self._wait_seconds = self._slowest = 0.0
        self._menu: list[Move | None] = []
        self._drawn: Move | None = None
        """As an unmirrored camera shows it, like the menu."""

    @property
    def settling(self) -> bool:
        return self._rest is not None

    @property
    def progress(self) -> float:
        return min(1.0, math.log(max(1.0, self.odds), self._goal))

    @property
    def answered(self) -> bool:
        return self.odds >= self._goal and self.sure_of_camera and not self.failed

    @property
    def sure_of_camera(self) -> bool:
        """Turns alone cannot tell a mirrored camera from someone who does the opposite of all that is asked."""
        return self.mirrored == self._believed_mirrored or not self.answers.isdisjoint(NODS)

    @property
    def has_turned(self) -> bool:
        """Whether `mirrored` has been borne out."""
        return not self.answers.isdisjoint(TURNS)

    def watch(self, pose: Pose | None, at: float) -> None:
        """`pose` is None for a frame that does not show the right face."""
        if self.failed:
            return
        if pose:
            self._movements.follow(pose)
        if self._rest:
            self._settle(self._rest, pose, at)
            return
        if self._open:
            self._listen(pose, at)
        if self._open or self.failed or at < self._stays_until:
            return
        if self._stumbled:
            self.asked, self._rest, self._shown_at = None, Rest(STEADY_SECONDS[1]), at
        else:
            self._ask(at)

    def _settle(self, rest: Rest, pose: Pose | None, at: float) -> None:
        """Learn where the head rests, and then begin. Nothing is at stake here, since no prompt is showing."""
        waited = at - self._shown_at
        if pose is None:
            self.failed = self.begun and waited > SETTLE_SECONDS + RETRY_SECONDS
            return
        ready = rest.watch(pose, at) and abs(pose.yaw) < MAX_RESTING_YAW and not self._movements.away
        if waited >= max(self._pace, RETRY_SECONDS * self.begun) and (ready or waited >= SETTLE_SECONDS):
            self._movements, self._rest, self._stumbled, self.begun = Movements(rest.pose), None, False, True
            self._drawn = None
            self._ask(at)

    def _ask(self, at: float) -> None:
        self._movements.begin()
        self.spare, self._stays_until = self.answered, at + self._pace
        self._menu = [move for move in self._moves if move not in self._movements.held]
        if self.warming_up or self.odds >= self._goal:
            wanted = TURNS if self.warming_up or self.answered else NODS
            self._menu = [move for move in self._menu if move in wanted] or self._menu
            self._spare_prompts -= not self.warming_up
            self.failed = self._spare_prompts < 0
        elif self._drawn:
            self._menu.append(None)
        self._drawn = drawn = self._draw.choice(self._menu)
        self.asked = drawn.opposite if drawn and drawn in TURNS and self.mirrored else drawn
        wait = max(MIN_WAIT, self._pace, self._slowest + self._draw.uniform(*WAIT_MARGIN))
        self._wait_seconds = min(MAX_WAIT, wait) if None in self._menu else math.inf
        self._open, self._shown_at, self._readable_at, self._late_at = True, at, at, at + self._wait_seconds

    def _listen(self, pose: Pose | None, at: float) -> None:
        # Once it is too late it stays so, or a clip could both wait and move.
        if self._movements.held and at <= min(self._late_at, self._shown_at + MAX_AWAY_SECONDS):
            if pose is None or abs(pose.yaw) > MAX_READING_YAW:
                self._readable_at = at
            returning = at + RETURNING_SECONDS if self._movements.away else 0.0
            self._late_at = max(self._late_at, self._readable_at + self._wait_seconds, returning)
        if self._drawn is None and at > self._late_at:
            self._pay(len(self._menu) - LATE_PAYOFF - STUMBLE_PAYOFF * (len(self._menu) - 2))
            self._movements.release()
        elif pose and (made := self._movements.read(self._moves)):
            self._judge(made, at)
        elif self._drawn and at - self._readable_at > ANSWER_SECONDS + self._pace and not self.warming_up:
            self._stumble(Stumble.UNANSWERED, self._drawn)

    def _judge(self, made: list[Move], at: float) -> None:
        drawn, fitting = self._drawn, [move for move in made if move in self._menu]
        self.moved = True
        if drawn in fitting:
            stake = len(self._menu) - STUMBLE_PAYOFF * (len(self._menu) - len(fitting))
            self._pay(1.0 if self.warming_up else (LATE_PAYOFF if at > self._late_at else stake) / len(fitting))
            self.answers.add(drawn)
            self._slowest, self.warming_up = max(self._slowest, at - self._readable_at), False
            if self.answered and drawn in TURNS and not self.spare:
                self._stays_until = max(self._stays_until, at + FOLLOW_THROUGH_SECONDS)
        elif drawn in TURNS and made[0] is drawn.opposite and not self.has_turned:
            self.mirrored = not self.mirrored
            if self.warming_up or self.mirrored != self._believed_mirrored:
                self._pay(1.0 if self.warming_up else STUMBLE_PAYOFF)
            else:
                self._stumble(Stumble.WRONG_WAY)
        elif self.warming_up:
            self._movements.held = []
        elif drawn is None:
            self._stumble(Stumble.EARLY)
        else:
            self._stumble(Stumble.WRONG_WAY, *([] if made[0] is drawn.opposite else [drawn]))

    def _pay(self, payoff: float) -> None:
        self.odds, self._open = self.odds * payoff, False

    def _stumble(self, stumble: Stumble, *unseen: Move) -> None:
        """Some people's nods are too slight to see, or look like turns. Such a nod is not asked for again."""
        self._pay(STUMBLE_PAYOFF)
        self.stumbles.append(stumble)
        self._stumbled, self.failed = True, len(self.stumbles) > MOST_STUMBLES
        self._moves = [move for move in self._moves if move in TURNS or move not in unseen]
